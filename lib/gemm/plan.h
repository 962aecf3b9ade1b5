/* A product with its method chosen and made ready. Its callers check the arguments. */
#ifndef RYI_GEMM_PLAN_H
#define RYI_GEMM_PLAN_H

#include "gemm/config.h"

/* Zeroed, it chooses by recalled tuning or by rule, and has a workspace of its own. */
typedef struct ryi_gemm_wishes {
    const char *operation;
    double tune_seconds;
    bool callers_workspace;
} ryi_gemm_wishes;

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

/* `product` is copied, and may be empty. */
ry_status ryi_multiplier_create(ryi_device *device, const ryi_product *product, ryi_gemm_wishes wishes,
                                ryi_multiplier **multiplier);

/* One run at a time. arguments.workspace counts only with callers_workspace. */
ry_status ryi_multiplier_run(const ryi_multiplier *multiplier, ryi_product_arguments arguments);

/* Takes NULL. It is a ryi_plan_destructor. */
void ryi_multiplier_destroy(void *multiplier);

#endif
