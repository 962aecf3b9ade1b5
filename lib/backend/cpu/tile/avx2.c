/* The steps in AVX2. */
#include "backend/cpu/tile/steps.h"

#ifdef __x86_64__
#include <immintrin.h>

#define NAME "avx2"
#define TARGET __attribute__((target("avx2,fma")))
#define LANES 4
#define WIDEN(floats) _mm256_cvtps_pd(_mm_loadu_ps(floats))
#define NARROW(floats, a) _mm_storeu_ps(floats, _mm256_cvtpd_ps(a))
#define OR_DIFFERENCE(a, b, c) ((a) | ((b) ^ (c)))
#define LARGER_HALVES(a, b) ((words)_mm256_max_epi32((__m256i)(a), (__m256i)(b)))
#define ANY_BITS(a) (!_mm256_testz_si256((__m256i)(a), (__m256i)(a)))
#define FUSED _mm256_fmadd_pd
#define SWAP_PARTS(a) _mm256_permute_pd(a, 0x5)
#define EVEN_LANES _mm256_unpacklo_pd
#define ODD_LANES _mm256_unpackhi_pd
#include "backend/cpu/tile/table.inc"
#endif

const ryi_step_table *ryi_steps_avx2(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return &table;
#endif
    return NULL;
}
