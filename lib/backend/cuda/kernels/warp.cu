/* What every kernel that works by warps needs. Every lane must make every call. */
#pragma once
#include "base/portable.h"

#define WHOLE_WARP 0xffffffffU
#define LANE ((int)threadIdx.x & 31)
#define UNROLLED _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")

static inline uint32_t warp_add(uint32_t value)
{
#if __CUDA_ARCH__ >= 800
    return __reduce_add_sync(WHOLE_WARP, value);
#else
    for (int other = 16; other > 0; other /= 2)
        value += __shfl_xor_sync(WHOLE_WARP, value, other);
    return value;
#endif
}

static inline uint32_t warp_max(uint32_t value)
{
#if __CUDA_ARCH__ >= 800
    return __reduce_max_sync(WHOLE_WARP, value);
#else
    for (int other = 16; other > 0; other /= 2)
        value = max(value, __shfl_xor_sync(WHOLE_WARP, value, other));
    return value;
#endif
}

static inline double warp_add_double(double value)
{
    for (int other = 16; other > 0; other /= 2)
        value += __shfl_xor_sync(WHOLE_WARP, value, other);
    return value;
}
