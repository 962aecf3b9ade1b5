/* Transforms of one rank's packed array, and the checks that every FFT call shares. */
#include "fft/local.h"

#include "base/size.h"
#include "base/type.h"

#include <inttypes.h>
#include <rankyard/fft.h>

ry_status ryi_fft_check_array(ry_type type, int axes, const int64_t *extents, size_t *bytes)
{
    RYI_TRY(ryi_type_check(type, "type"));
    RYI_REQUIRE(ryi_type(type)->is_complex,
                "type is %s, but the transform is complex to complex; use RY_CF32 or RY_CF64",
                ryi_type(type)->name);
    int64_t size = ryi_type(type)->bytes;
    for (int axis = 0; axis < axes; axis++) {
        RYI_REQUIRE(extents[axis] >= 0, "extents[%d] is negative (%" PRId64 ")", axis, extents[axis]);
        if (extents[axis] == 0)
            size = 0;
    }
    for (int axis = 0; axis < axes; axis++)
        RYI_TRY(ryi_size_multiply(size, extents[axis], "the product of extents", &size));
    *bytes = (size_t)size;
    return RY_OK;
}

ry_status ryi_fft_check_sign(int sign)
{
    RYI_REQUIRE(sign == RY_FFT_FORWARD || sign == RY_FFT_BACKWARD,
                "sign is %d; use -1 for forward or 1 for backward", sign);
    return RY_OK;
}

ry_status ryi_fft_check_overlap(const void *in, size_t in_bytes, const void *out, size_t out_bytes)
{
    RYI_REQUIRE(in == out || !ryi_overlap(in, in_bytes, out, out_bytes),
                "in and out overlap in part; they must be equal or disjoint");
    return RY_OK;
}

ryi_fft_shape ryi_fft_shape_of(ry_type type, int sign, int axes, const int64_t *extents, int first, int end)
{
    ryi_fft_shape shape = {.type = type, .sign = sign, .outer = 1, .inner = 1};
    for (int axis = 0; axis < axes; axis++) {
        if (axis < first)
            shape.outer *= extents[axis];
        else if (axis >= end)
            shape.inner *= extents[axis];
        else if (extents[axis] > 1)
            shape.extents[shape.axes++] = extents[axis];
    }
    return shape;
}

ry_status ryi_fft_plan_create(ryi_device *device, const ryi_fft_shape *shape, ryi_fft_plan **plan)
{
    return ryi_fft_plan_create_from((ryi_fft_plan){.device = device, .shape = *shape}, plan);
}

ry_status ryi_fft_plan_create_from(ryi_fft_plan common, ryi_fft_plan **plan)
{
    const ryi_fft_shape *shape = &common.shape;
    int64_t bytes = ryi_type(shape->type)->bytes * shape->outer * shape->inner;
    for (int axis = 0; axis < shape->axes; axis++)
        bytes *= ryi_fft_complex_extent(shape, axis);
    common.bytes = (size_t)bytes;
    ryi_fft_plan *created = NULL;
    const ry_status status = common.device->backend->fft->create(&common, &created);
    if (status == RY_OK)
        *plan = created;
    else
        ryi_fft_plan_destroy(created);
    return status;
}

void ryi_fft_plan_destroy(void *plan)
{
    if (plan != NULL)
        ((ryi_fft_plan *)plan)->device->backend->fft->destroy(plan);
}
