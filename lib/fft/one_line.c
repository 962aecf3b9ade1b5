/* ry_fft: a local transform through a cached plan, with scratch from the pool. */
#include "base/size.h"
#include "fft/local.h"
#include "runtime/call.h"
#include "runtime/operands.h"

#include <rankyard/fft.h>

typedef struct plan_key {
    const ryi_device *device;
    ryi_fft_shape shape;
} plan_key;

_Static_assert(sizeof(plan_key) <= RYI_PLAN_KEY_BYTES, "the key must fit the plan cache");

static ry_status run_and_wait(ryi_fft_plan *plan, const void *in, void *out, ry_stream stream)
{
    ryi_device *device = plan->device;
    const ryi_backend *backend = device->backend;
    void *scratch = NULL;
    if (plan->scratch_bytes != 0)
        RYI_TRY(backend->memory->pool_alloc(device, plan->scratch_bytes, stream, &scratch));
    const ry_status status = backend->fft->run(plan, in, out, scratch, stream);
    if (scratch != NULL)
        RYI_TRY(backend->memory->pool_free(device, scratch, plan->scratch_bytes, stream));
    /* Once the plan is back in the cache, another thread may run or destroy it. */
    return status == RY_OK ? backend->stream->finish(device, stream) : status;
}

static ry_status run_cached(ry_runtime *rt, const ryi_fft_shape *shape, const ryi_operands *operands,
                            const void *in, void *out)
{
    const plan_key key = {operands->device, *shape};
    ryi_fft_plan *plan = ryi_plan_take(&rt->plans, ryi_fft_plan_destroy, &key, sizeof key);
    if (plan == NULL)
        RYI_TRY(ryi_fft_plan_create(operands->device, shape, &plan));
    const ry_status status = run_and_wait(plan, in, out, operands->stream);
    ryi_plan_put(&rt->plans, ryi_fft_plan_destroy, &key, sizeof key, plan);
    return status;
}

static ry_status transform(ry_runtime *rt, const ryi_fft_shape *shape, size_t bytes, const void *in,
                           void *out)
{
    ryi_operand list[] = {{.name = "in", .given = in, .bytes = bytes, .read = true},
                          {.name = "out", .given = out, .bytes = bytes, .written = true}};
    ryi_operands operands = {.list = list, .count = RYI_COUNT(list)};
    ry_status status = ryi_operands_begin(rt, &operands);
    const ryi_backend *backend = operands.device->backend;
    if (status == RY_OK && shape->axes > 0)
        status = run_cached(rt, shape, &operands, list[0].pointer, list[1].pointer);
    else if (status == RY_OK && in != out)
        status =
            backend->memory->copy(operands.device, list[1].pointer, list[0].pointer, bytes, operands.stream);
    RYI_TRY(ryi_operands_end(&operands, status));
    const bool copied = shape->axes == 0 || list[1].pointer != out;
    return copied ? backend->stream->finish(operands.device, operands.stream) : RY_OK;
}

static ry_status check_and_transform(ry_runtime *rt, ry_type type, int ndims, const int64_t *extents,
                                     int sign, const void *in, void *out)
{
    size_t bytes;
    RYI_REQUIRE(ndims >= 1 && ndims <= RYI_FFT_AXES, "ndims is %d; it must be 1, 2 or 3", ndims);
    RYI_REQUIRE_POINTER(extents);
    RYI_TRY(ryi_fft_check_array(type, ndims, extents, &bytes));
    RYI_TRY(ryi_fft_check_sign(sign));
    if (bytes == 0)
        return RY_OK;
    RYI_REQUIRE_POINTER(in);
    RYI_REQUIRE_POINTER(out);
    RYI_TRY(ryi_fft_check_overlap(in, bytes, out, bytes));
    const ryi_fft_shape shape = ryi_fft_shape_of(type, sign, ndims, extents, 0, ndims);
    return transform(rt, &shape, bytes, in, out);
}

ry_status ry_fft(ry_runtime *rt, ry_type type, int ndims, const int64_t *extents, int sign, const void *in,
                 void *out)
{
    RYI_RETURN_CALL(check_and_transform(rt, type, ndims, extents, sign, in, out));
}
