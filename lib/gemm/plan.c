/* A product with its method chosen and made ready. */
#include "gemm/plan.h"

#include "base/size.h"
#include "base/text.h"
#include "gemm/choice.h"

#include <stdlib.h>

static const char EMULATED[] = "emulated";
static const size_t DEFAULT_EMULATION_LIMIT = (size_t)8 << 30;

static bool names_emulation(const char *operation)
{
    return operation != NULL && ryi_text_equals(ryi_text_of(operation), ryi_text_of(EMULATED));
}

size_t ryi_emulation_limit(const ryi_device *device, bool asked, const char *operation, size_t given_limit)
{
    const bool on = operation != NULL ? names_emulation(operation) : asked || device->options->emulate != 0;
    if (!on || !ryi_device_is_gpu(device))
        return 0;
    return given_limit != 0 ? given_limit : DEFAULT_EMULATION_LIMIT;
}

static ryi_product switched_on(ryi_product product, ryi_gemm_wishes wishes)
{
    product.emulate = true;
    product.workspace_limit = wishes.emulation_limit;
    return product;
}

bool ryi_emulation_applies(ryi_device *device, const ryi_product *product, ryi_gemm_wishes wishes)
{
    if (wishes.emulation_limit == 0)
        return false;
    const ryi_product switched = switched_on(*product, wishes);
    ryi_candidates found;
    return names_emulation(wishes.operation) ||
           (ryi_candidates_find(device, &switched, EMULATED, &found) == RY_OK &&
            found.list[0].offer.preferred);
}

static ryi_product as_wished(ryi_device *device, const ryi_product *product, ryi_gemm_wishes wishes)
{
    return ryi_emulation_applies(device, product, wishes) ? switched_on(*product, wishes) : *product;
}

ry_status ryi_multiplier_size(ryi_device *device, const ryi_product *product, ryi_gemm_wishes wishes,
                              size_t *host_bytes, size_t *workspace_bytes)
{
    ryi_candidates candidates;
    const ryi_product wished = as_wished(device, product, wishes);
    RYI_TRY(ryi_candidates_find(device, &wished, wishes.operation, &candidates));
    *workspace_bytes = ryi_candidates_workspace(&candidates);
    *host_bytes = sizeof(ryi_multiplier);
    for (int i = 0; i < candidates.count; i++)
        *host_bytes += candidates.list[i].offer.scratch_bytes;
    return RY_OK;
}

static ry_status prepare(ryi_multiplier *made, ryi_gemm_wishes wishes)
{
    ryi_device *device = made->device;
    ryi_candidates candidates;
    const ryi_candidate *picked;
    int variant;
    RYI_TRY(ryi_candidates_find(device, &made->product, wishes.operation, &candidates));
    RYI_TRY(ryi_candidates_pick(device, &made->product, &candidates, wishes.tune_seconds, &picked, &variant));
    made->method = picked->method;
    made->chosen = picked->method->about;
    made->workspace_bytes = picked->offer.workspace_bytes;
    if (ryi_product_is_empty(&made->product))
        return RY_OK;
    if (made->workspace_bytes != 0 && !wishes.callers_workspace)
        RYI_TRY(device->backend->memory->alloc(device, RYI_MEMORY_DEVICE, made->workspace_bytes,
                                               &made->workspace));
    return made->method->create(device, &made->product, variant, &made->chosen, &made->state);
}

static ry_status create(ryi_device *device, const ryi_product *product, ryi_gemm_wishes wishes,
                        ryi_multiplier **multiplier)
{
    ryi_multiplier *made;
    RYI_NEW(made, 1);
    made->device = device;
    made->product = *product;
    const ry_status status = prepare(made, wishes);
    if (status == RY_OK)
        *multiplier = made;
    else
        ryi_multiplier_destroy(made);
    return status;
}

ry_status ryi_multiplier_create(ryi_device *device, const ryi_product *product, ryi_gemm_wishes wishes,
                                ryi_multiplier **multiplier)
{
    const ryi_product wished = as_wished(device, product, wishes);
    const ry_status status = create(device, &wished, wishes, multiplier);
    const bool does_without = status == RY_ERR_MEMORY && wished.emulate && wishes.operation == NULL;
    return does_without ? create(device, product, wishes, multiplier) : status;
}

const char *ryi_multiplier_ran(const ryi_multiplier *multiplier)
{
    const bool hands_on = multiplier->method->ran != NULL && multiplier->state != NULL;
    return hands_on ? multiplier->method->ran(multiplier->state)->about.name : multiplier->chosen.name;
}

bool ryi_multiplier_emulated(const ryi_multiplier *multiplier)
{
    return multiplier->product.emulate && names_emulation(ryi_multiplier_ran(multiplier));
}

void ryi_multiplier_destroy(void *multiplier)
{
    ryi_multiplier *made = multiplier;
    if (made == NULL)
        return;
    if (made->state != NULL)
        made->method->destroy(made->state);
    if (made->workspace != NULL)
        made->device->backend->memory->free(made->device, RYI_MEMORY_DEVICE, made->workspace);
    free(made);
}
