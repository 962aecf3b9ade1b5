/* A product with its method chosen and made ready. Its callers check the arguments. */
#ifndef RYI_GEMM_PLAN_H
#define RYI_GEMM_PLAN_H

#include "gemm/config.h"

/* Zeroed, it chooses by recalled tuning or by rule, and has a workspace of its own. */
typedef struct ryi_gemm_wishes {
    const char *operation;
    double tune_seconds;
    bool callers_workspace;
    size_t emulation_limit; /* Unless 0, it replaces the product's limit wherever emulation pays within it. */
} ryi_gemm_wishes;

/* The switch: a wish's emulation_limit, from what the caller asked and the limit that it gave, if any. */
size_t ryi_emulation_limit(const ryi_device *device, bool asked, const char *operation, size_t given_limit);

/* Whether the product would be emulated. If not, the wish for emulation changes nothing about its plan. */
bool ryi_emulation_applies(ryi_device *device, const ryi_product *product, ryi_gemm_wishes wishes);

typedef struct ryi_multiplier {
    ryi_device *device;
    ryi_product product;
    const ryi_method *method;
    ry_gemm_operation chosen;
    void *state, *workspace;
    size_t workspace_bytes;
} ryi_multiplier;

/* Enough host memory and device workspace for whichever method creation would choose. Fails as creation
 * would. */
ry_status ryi_multiplier_size(ryi_device *device, const ryi_product *product, ryi_gemm_wishes wishes,
                              size_t *host_bytes, size_t *workspace_bytes);

/* `product` is copied, and may be empty. With no memory for emulation, it is native unless that was named. */
ry_status ryi_multiplier_create(ryi_device *device, const ryi_product *product, ryi_gemm_wishes wishes,
                                ryi_multiplier **multiplier);

/* One run at a time. arguments.workspace counts only with callers_workspace. */
static inline ry_status ryi_multiplier_run(const ryi_multiplier *multiplier, ryi_product_arguments arguments)
{
    if (ryi_product_is_empty(&multiplier->product))
        return RY_OK;
    if (multiplier->workspace != NULL)
        arguments.workspace = multiplier->workspace;
    return multiplier->method->run(multiplier->state, &arguments);
}

/* The name of the operation that did the last run, which has finished. */
const char *ryi_multiplier_ran(const ryi_multiplier *multiplier);

/* Whether that run was emulated. */
bool ryi_multiplier_emulated(const ryi_multiplier *multiplier);

/* Takes NULL. It is a ryi_plan_destructor. */
void ryi_multiplier_destroy(void *multiplier);

#endif
