/* The checks and formulas that every FFT call shares. */
#include "fft/local.h"

#include "base/size.h"
#include "base/type.h"
#include "runtime/operands.h"

#include <inttypes.h>
#include <math.h>

ry_type ryi_fft_complex_type(ry_type type)
{
    return ryi_type(type)->real == RY_F32 ? RY_CF32 : RY_CF64;
}

ry_status ryi_fft_check_config(ry_type type, ry_space space, ry_fft_scaling scaling, int ndims,
                               const int64_t *extents)
{
    RYI_TRY(ryi_type_check(type, "type"));
    RYI_REQUIRE(space == RY_DEVICE || space == RY_HOST, "space is %d; use RY_DEVICE or RY_HOST", (int)space);
    RYI_REQUIRE((unsigned)scaling <= RY_FFT_SCALE_UNITARY, "scaling is %d; use a member of ry_fft_scaling",
                (int)scaling);
    for (int axis = 0; axis < ndims; axis++)
        RYI_REQUIRE(extents[axis] >= 0, "extents[%d] is negative (%" PRId64 ")", axis, extents[axis]);
    return RY_OK;
}

ry_status ryi_fft_check_modes(int ndims, const int64_t *extents, const int64_t *modes)
{
    for (int axis = 0; axis < ndims; axis++)
        RYI_REQUIRE(modes[axis] >= 0 && modes[axis] <= extents[axis],
                    "modes[%d] is %" PRId64 "; it must be from 0 to extents[%d], which is %" PRId64, axis,
                    modes[axis], axis, extents[axis]);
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

double ryi_fft_scale(ry_fft_scaling scaling, int sign, double points)
{
    if (scaling == RY_FFT_SCALE_UNITARY)
        return 1 / sqrt(points);
    return scaling == (sign == RY_FFT_FORWARD ? RY_FFT_SCALE_FORWARD : RY_FFT_SCALE_BACKWARD) ? 1 / points
                                                                                              : 1;
}

ry_status ryi_fft_admit_array(const ry_runtime *rt, const ryi_device *device, const void *array, size_t bytes,
                              const char *name, ry_stream stream)
{
    if (bytes == 0)
        return RY_OK;
    ryi_memory_kind kind;
    RYI_TRY(ryi_locate(rt, array, bytes, name, &kind));
    const bool on_gpu = kind == RYI_MEMORY_DEVICE;
    RYI_REQUIRE(on_gpu == ryi_device_is_gpu(device), "%s is in %s memory; plan with space %s", name,
                on_gpu ? "GPU" : "host", on_gpu ? "RY_DEVICE" : "RY_HOST");
    return kind == RYI_MEMORY_PINNED ? rt->device->backend->stream->finish(rt->device, stream) : RY_OK;
}

double ryi_fft_flops(double points, bool real)
{
    return points > 1 ? (real ? 2.5 : 5) * points * log2(points) : 0;
}
