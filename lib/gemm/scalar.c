/* The alpha and beta of products across ranks. */
#include "gemm/scalar.h"

#include "base/type.h"
#include "runtime/operands.h"

#include <string.h>

ry_status ryi_gemm_scalar_read(const ry_runtime *rt, ry_type type, const char *name, const void *given,
                               double value[2])
{
    const ryi_type_info *info = ryi_type(type);
    ryi_memory_kind kind;
    ryi_gemm_scalar parts = {.f64 = {0, 0}};
    RYI_TRY(ryi_locate(rt, given, (size_t)info->bytes, name, &kind));
    RYI_REQUIRE(kind != RYI_MEMORY_DEVICE, "%s is on the GPU; it must be in host memory", name);
    memcpy(&parts, given, (size_t)info->bytes);
    for (int i = 0; i < 2; i++)
        value[i] = (info->real == RY_F64 ? parts.f64[i] : parts.f32[i]) + 0.0;
    return RY_OK;
}

ryi_gemm_scalar ryi_gemm_scalar_of(ry_type type, const double value[2])
{
    return ryi_type(type)->real == RY_F64 ? (ryi_gemm_scalar){.f64 = {value[0], value[1]}}
                                          : (ryi_gemm_scalar){.f32 = {(float)value[0], (float)value[1]}};
}
