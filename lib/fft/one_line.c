/* ry_fft and ry_fft_real: a local transform through a cached plan, with scratch from the pool. */
#include "base/size.h"
#include "base/type.h"
#include "fft/local.h"
#include "fft/local_config.h"
#include "runtime/call.h"
#include "runtime/operands.h"

typedef struct plan_key {
    const ryi_device *device;
    int64_t type, sign, real, in_place, extents[RYI_FFT_DIMS];
} plan_key;

_Static_assert(sizeof(plan_key) <= RYI_PLAN_KEY_BYTES, "the key must fit the plan cache");

static ry_status run_cached(ry_runtime *rt, const ryi_transform_spec *spec, const ryi_operands *operands)
{
    ryi_device *device = operands->device;
    plan_key key = {device, spec->type, spec->sign, spec->real, spec->in_place, {0}};
    memcpy(key.extents, spec->extents, sizeof key.extents);
    ryi_transform *plan = ryi_plan_take(&rt->plans, ryi_transform_destroy, &key, sizeof key);
    if (plan == NULL)
        RYI_TRY(ryi_transform_create(device, spec, &plan));
    ry_status status = ryi_transform_run_pooled(plan, operands->list[0].pointer, operands->list[1].pointer,
                                                operands->stream);
    /* Once the plan is back in the cache, another thread may run or destroy it. */
    if (status == RY_OK)
        status = device->backend->stream->finish(device, operands->stream);
    ryi_plan_put(&rt->plans, ryi_transform_destroy, &key, sizeof key, plan);
    return status;
}

static ry_status transform(ry_runtime *rt, const ryi_fft_direction *direction, const void *in, void *out)
{
    const ryi_transform_spec *spec = &direction->spec;
    ryi_operand list[] = {
        {.name = "in", .given = in, .bytes = direction->in_bytes, .read = true, .type = spec->type},
        /* The padding of real rows is not written, so a copy must bring it along. */
        {.name = "out",
         .given = out,
         .bytes = direction->out_bytes,
         .read = spec->in_place,
         .written = true,
         .type = spec->type}};
    ryi_operands operands = {.list = list, .count = RYI_COUNT(list)};
    ry_status status = ryi_operands_begin(rt, &operands);
    if (status == RY_OK)
        status = run_cached(rt, spec, &operands);
    RYI_TRY(ryi_operands_end(&operands, status));
    return list[1].pointer != out ? operands.device->backend->stream->finish(operands.device, operands.stream)
                                  : RY_OK;
}

static ry_status check_and_transform(ry_runtime *rt, bool real, ry_type type, int ndims,
                                     const int64_t *extents, int sign, const void *in, void *out)
{
    RYI_REQUIRE_POINTER(extents);
    ry_fft_config config = {.type = type, .ndims = ndims, .in_place = real && in == out};
    for (int axis = 0; axis < ndims && ndims <= RYI_FFT_AXES; axis++)
        config.extents[axis] = extents[axis];
    ryi_fft_direction direction;
    RYI_TRY(ryi_fft_describe(&config, sign, &direction));
    RYI_REQUIRE(direction.spec.real == real, "type is %s, but the transform is %s", ryi_type(type)->name,
                real ? "of real data; use RY_F32 or RY_F64, or ry_fft"
                     : "complex to complex; use RY_CF32 or RY_CF64, or ry_fft_real");
    if (direction.in_bytes == 0)
        return RY_OK;
    RYI_REQUIRE_POINTER(in);
    RYI_REQUIRE_POINTER(out);
    RYI_TRY(ryi_fft_check_overlap(in, direction.in_bytes, out, direction.out_bytes));
    RYI_COUNT_WORK(ryi_fft_work(&direction));
    return transform(rt, &direction, in, out);
}

ry_status ry_fft(ry_runtime *rt, ry_type type, int ndims, const int64_t *extents, int sign, const void *in,
                 void *out)
{
    RYI_RETURN_CALL(check_and_transform(rt, false, type, ndims, extents, sign, in, out));
}

ry_status ry_fft_real(ry_runtime *rt, ry_type type, int ndims, const int64_t *extents, int sign,
                      const void *in, void *out)
{
    RYI_RETURN_CALL(check_and_transform(rt, true, type, ndims, extents, sign, in, out));
}
