/* The host's vector instruction sets, for code that is compiled once for each and chosen at run time. */
#ifndef RYI_CPU_VECTORS_H
#define RYI_CPU_VECTORS_H

#include "backend/backend.h"

#define RYI_TARGET_AVX512 __attribute__((target("avx512f,avx512dq,avx512bw,avx512vl,fma")))
#define RYI_TARGET_AVX2 __attribute__((target("avx2,fma")))

/*
 * For kernels that are specialised by inlining. With sanitizers, their copies would take minutes to compile.
 */
#ifdef SANITIZED
#define RYI_SPECIALISED static inline
#else
#define RYI_SPECIALISED static inline __attribute__((always_inline))
#endif

/* The widest that the processor has and the options allow: 512, 256, or 128 for the baseline. */
static inline int ryi_cpu_vector_bits(const ryi_device *device)
{
#ifdef __x86_64__
    const int most = device->options->vector_bits;
    if ((most == 0 || most >= 512) && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl"))
        return 512;
    if (most != 128 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return 256;
#endif
    (void)device;
    return 128;
}

/* Of `name`_avx512, `name`_avx2 and `name`_baseline, the one for this device. */
#ifdef __x86_64__
#define RYI_CPU_WIDEST(device, name)                      \
    (ryi_cpu_vector_bits(device) == 512   ? name##_avx512 \
     : ryi_cpu_vector_bits(device) == 256 ? name##_avx2   \
                                          : name##_baseline)
#else
#define RYI_CPU_WIDEST(device, name) ((void)(device), name##_baseline)
#endif

#endif
