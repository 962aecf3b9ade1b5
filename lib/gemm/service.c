/* The public calls on GEMM plans and their manifest. */
#include "gemm/service.h"

#include "base/size.h"
#include "runtime/call.h"
#include "runtime/operands.h"
#include "runtime/public_plan.h"

#include <stdlib.h>

int ry_gemm_manifest_count(const ry_runtime *rt, ry_space space)
{
    int count = 0;
    if (rt != NULL && (space == RY_DEVICE || space == RY_HOST))
        while (ryi_device_for(rt, space)->backend->methods[count] != NULL)
            count++;
    return count;
}

static ry_status read_manifest(const ry_runtime *rt, ry_space space, int index, ry_gemm_operation *operation)
{
    const int count = ry_gemm_manifest_count(rt, space);
    RYI_REQUIRE(count != 0, "space is %d; use RY_DEVICE or RY_HOST", (int)space);
    RYI_REQUIRE(index >= 0 && index < count, "index is %d; it must be from 0 to %d", index, count - 1);
    return ryi_struct_write(operation, &ryi_device_for(rt, space)->backend->methods[index]->about,
                            sizeof *operation, "operation");
}

ry_status ry_gemm_manifest(const ry_runtime *rt, ry_space space, int index, ry_gemm_operation *operation)
{
    RYI_RETURN_CALL(read_manifest(rt, space, index, operation));
}

static ryi_gemm_wishes wishes_of(const ryi_device *device, const ry_gemm_config *config)
{
    return (ryi_gemm_wishes){
        config->operation, config->tune_seconds, config->own_workspace,
        ryi_emulation_limit(device, config->emulate != 0, config->operation, config->workspace_limit)};
}

static ry_status size_workspace(const ry_runtime *rt, const ry_gemm_config *given, size_t *host_bytes,
                                size_t *device_bytes)
{
    ry_gemm_config config;
    ryi_gemm_description description;
    size_t on_host, bytes;
    RYI_TRY(ryi_struct_read(&config, sizeof config, given, "config"));
    RYI_TRY(ryi_gemm_describe(&config, &description));
    ryi_device *device = ryi_device_for(rt, config.space);
    RYI_TRY(ryi_multiplier_size(device, &description.product, wishes_of(device, &config), &on_host, &bytes));
    if (host_bytes != NULL)
        *host_bytes = sizeof(ry_gemm_plan) + on_host;
    if (device_bytes != NULL)
        *device_bytes = bytes;
    return RY_OK;
}

ry_status ry_gemm_can_implement(ry_runtime *rt, const ry_gemm_config *config)
{
    RYI_RETURN_CALL(size_workspace(rt, config, NULL, NULL));
}

ry_status ry_gemm_workspace(ry_runtime *rt, const ry_gemm_config *config, size_t *host_bytes,
                            size_t *device_bytes)
{
    RYI_RETURN_CALL(size_workspace(rt, config, host_bytes, device_bytes));
}

static ry_status prepare(ry_gemm_plan *plan, const ry_gemm_config *config)
{
    RYI_TRY(ryi_gemm_describe(config, &plan->description));
    ryi_device *device = ryi_device_for(plan->rt, config->space);
    plan->demands = ryi_gemm_demands_of(&plan->description.product);
    plan->on_gpu = ryi_device_is_gpu(device);
    RYI_TRY(ryi_multiplier_create(device, &plan->description.product, wishes_of(device, config),
                                  &plan->multiplier));
    plan->workspace_bytes = config->own_workspace ? plan->multiplier->workspace_bytes : 0;
    const ryi_product *product = &plan->description.product;
    if (config->space != RY_HOST || config->operation != NULL || config->own_workspace ||
        ryi_product_is_empty(product) ||
        !ryi_offload_pays(plan->rt, ryi_streaming_effort(product), !product->pointers))
        return RY_OK;
    plan->needs_pinned = !ryi_offload_pays(plan->rt, ryi_streaming_effort(product), false);
    const ry_status status = ryi_streamed_create(plan->rt->device, product, &plan->streamed);
    plan->was_streamed = status == RY_OK && !plan->needs_pinned;
    if (plan->was_streamed)
        ryi_streamed_describe(plan->streamed, &plan->multiplier->chosen);
    return RY_OK;
}

static void release(void *made)
{
    ry_gemm_plan *plan = made;
    ryi_streamed_destroy(plan->streamed);
    ryi_multiplier_destroy(plan->multiplier);
    free(plan);
}

static ry_status create(ry_runtime *rt, const ry_gemm_config *given, ry_gemm_plan **plan)
{
    ry_gemm_config config;
    ry_gemm_plan *made;
    RYI_TRY(ryi_struct_read(&config, sizeof config, given, "config"));
    RYI_REQUIRE_POINTER(plan);
    RYI_NEW(made, 1);
    made->rt = rt;
    return ryi_plan_hand_over(rt, prepare(made, &config), made, release, plan);
}

ry_status ry_gemm_create(ry_runtime *rt, const ry_gemm_config *config, ry_gemm_plan **plan)
{
    RYI_RETURN_CALL(create(rt, config, plan));
}

ry_status ry_gemm_chosen(const ry_gemm_plan *plan, ry_gemm_operation *operation)
{
    RYI_RETURN_FRAMED(plan, plan->rt,
                      ryi_struct_write(operation, &plan->multiplier->chosen, sizeof *operation, "operation"));
}

static bool streams(const ry_gemm_plan *plan, const ry_gemm_args *args)
{
    const ry_runtime *rt = plan->rt;
    return plan->streamed != NULL &&
           (!plan->needs_pinned ||
            (ryi_is_pinned(rt, args->a) && ryi_is_pinned(rt, args->b) && ryi_is_pinned(rt, args->d)));
}

static ry_status run(ry_gemm_plan *plan, const ry_gemm_args *given)
{
    ry_gemm_args args;
    RYI_TRY(ryi_struct_read(&args, sizeof args, given, "args"));
    if (ryi_product_is_empty(&plan->description.product))
        return RY_OK;
    RYI_TRY(ryi_gemm_check_args(plan, &args));
    RYI_COUNT_WORK(ryi_product_work(&plan->description.product));
    if (plan->on_gpu)
        ryi_time_on(plan->rt->device, args.stream);
    const ryi_product_arguments arguments = {args.alpha, args.beta, args.a,         args.b,
                                             args.c,     args.d,    args.workspace, args.stream};
    const ry_status status =
        streams(plan, &args) ? ryi_streamed_run(plan->streamed, &arguments) : RY_ERR_UNSUPPORTED;
    plan->was_streamed = !ryi_offload_declined(status);
    return plan->was_streamed ? status : ryi_multiplier_run(plan->multiplier, arguments);
}

ry_status ry_gemm_run(ry_gemm_plan *plan, const ry_gemm_args *args)
{
    RYI_RETURN_FRAMED(plan, plan->rt, run(plan, args));
}

static ry_status name_last_run(const ry_gemm_plan *plan, const char **operation)
{
    RYI_REQUIRE_POINTER(operation);
    *operation = plan->was_streamed       ? "streamed"
                 : plan->streamed != NULL ? plan->multiplier->method->about.name
                                          : ryi_multiplier_ran(plan->multiplier);
    return RY_OK;
}

ry_status ry_gemm_ran(const ry_gemm_plan *plan, const char **operation)
{
    RYI_RETURN_FRAMED(plan, plan->rt, name_last_run(plan, operation));
}

void ry_gemm_destroy(ry_gemm_plan *plan)
{
    RYI_DESTROY_PLAN(plan, plan->rt, release);
}
