/* The steps in AVX-512. */
#include "backend/cpu/tile/steps.h"

#ifdef __x86_64__
#include <immintrin.h>

#define NAME "avx512"
#define TARGET __attribute__((target("avx512f,avx512dq,avx512bw,avx512vl")))
#define LANES 8
#define WIDEN(floats) _mm512_cvtps_pd(_mm256_loadu_ps(floats))
#define LOAD_FEW(floats, at, count)                                                         \
    ((floats) ? _mm512_cvtps_pd(_mm256_maskz_loadu_ps((__mmask8)((1U << (count)) - 1), at)) \
              : _mm512_maskz_loadu_pd((__mmask8)((1U << (count)) - 1), at))
#define NARROW(floats, a) _mm256_storeu_ps(floats, _mm512_cvtpd_ps(a))
#define OR_DIFFERENCE(a, b, c) \
    ((words)_mm512_ternarylogic_epi64((__m512i)(a), (__m512i)(b), (__m512i)(c), 0xf6))
#define LARGER_HALVES(a, b) ((words)_mm512_max_epi32((__m512i)(a), (__m512i)(b)))
#define ANY_BITS(a) (_mm512_test_epi64_mask((__m512i)(a), (__m512i)(a)) != 0)
#define FUSED _mm512_fmadd_pd
#define SWAP_PARTS(a) _mm512_permute_pd(a, 0x55)
#define EVEN_LANES _mm512_unpacklo_pd
#define ODD_LANES _mm512_unpackhi_pd
#include "backend/cpu/tile/table.inc"
#endif

const ryi_step_table *ryi_steps_avx512(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512vl"))
        return &table;
#endif
    return NULL;
}
