/* A product with its method chosen and made ready. */
#include "gemm/plan.h"

#include "base/size.h"
#include "gemm/choice.h"

#include <stdlib.h>

ry_status ryi_multiplier_size(ryi_device *device, const ryi_product *product, ryi_gemm_wishes wishes,
                              size_t *host_bytes, size_t *workspace_bytes)
{
    ryi_candidates candidates;
    RYI_TRY(ryi_candidates_find(device, product, wishes.operation, &candidates));
    *workspace_bytes = ryi_candidates_workspace(&candidates);
    *host_bytes = sizeof(ryi_multiplier);
    for (int i = 0; i < candidates.count && !ryi_product_is_empty(product); i++)
        if (candidates.list[i].method == &ryi_cpu_general)
            *host_bytes += ryi_cpu_general_scratch(device, product);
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

ry_status ryi_multiplier_create(ryi_device *device, const ryi_product *product, ryi_gemm_wishes wishes,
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

ry_status ryi_multiplier_run(const ryi_multiplier *multiplier, ryi_product_arguments arguments)
{
    if (ryi_product_is_empty(&multiplier->product))
        return RY_OK;
    if (multiplier->workspace != NULL)
        arguments.workspace = multiplier->workspace;
    return multiplier->method->run(multiplier->state, &arguments);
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
