/*
 * Short transforms of AVX-512 vectors of complex numbers, which stay in registers if the radix is a constant.
 */
#ifndef RYI_CPU_FFT_BUTTERFLY_H
#define RYI_CPU_FFT_BUTTERFLY_H

#include "backend/cpu/vectors.h"

#include <immintrin.h>

/* Inlining makes the precision and the common radices constants. */
#define KERNEL RYI_SPECIALISED RYI_TARGET_AVX512

/* Complex numbers of the precision that `single` gives. */
typedef __m512 vector;

#define APPLY(call, a, b) \
    (single ? _mm512_##call##_ps(a, b) : (vector)_mm512_##call##_pd((__m512d)(a), (__m512d)(b)))
#define FUSE(call, a, b, c)               \
    (single ? _mm512_##call##_ps(a, b, c) \
            : (vector)_mm512_##call##_pd((__m512d)(a), (__m512d)(b), (__m512d)(c)))

KERNEL vector splat(bool single, double value)
{
    return single ? _mm512_set1_ps((float)value) : (vector)_mm512_set1_pd(value);
}

KERNEL vector swap_parts(bool single, vector a)
{
    return single ? _mm512_permute_ps(a, 0xb1) : (vector)_mm512_permute_pd((__m512d)a, 0x55);
}

/* The real parts of `a` with the imaginary parts of `b`. */
KERNEL vector join_parts(bool single, vector a, vector b)
{
    return _mm512_mask_blend_ps(single ? 0xaaaa : 0xcccc, a, b);
}

KERNEL vector conjugate(bool single, vector a)
{
    return _mm512_xor_ps(a, join_parts(single, splat(single, 0), splat(single, -0.0)));
}

KERNEL vector root_part(bool single, const void *roots, size_t power, size_t part)
{
    return single ? _mm512_set1_ps(((const float *)roots)[2 * power + part])
                  : (vector)_mm512_set1_pd(((const double *)roots)[2 * power + part]);
}

KERNEL vector times(bool single, vector a, vector real, vector imaginary)
{
    return FUSE(fmaddsub, a, real, APPLY(mul, swap_parts(single, a), imaginary));
}

KERNEL vector rotate(bool single, vector a, const void *roots, size_t power)
{
    return times(single, a, root_part(single, roots, power, 0), root_part(single, roots, power, 1));
}

/* Times a row of a multiplier, whose rows are half as long if it is `real`. */
KERNEL vector times_factor(bool single, bool real, vector a, const char *multiplier, size_t row)
{
    if (real) {
        const __m512i twice = single ? _mm512_setr_epi32(0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7)
                                     : _mm512_setr_epi32(0, 1, 0, 1, 2, 3, 2, 3, 4, 5, 4, 5, 6, 7, 6, 7);
        return APPLY(mul, a,
                     _mm512_permutexvar_ps(twice, _mm512_castps256_ps512(((const __m256 *)multiplier)[row])));
    }
    const vector factor = ((const vector *)multiplier)[row];
    return single ? times(single, a, _mm512_moveldup_ps(factor), _mm512_movehdup_ps(factor))
                  : times(single, a, (vector)_mm512_movedup_pd((__m512d)factor),
                          (vector)_mm512_permute_pd((__m512d)factor, 0xff));
}

/* The lanes that hold the first `bytes`. */
KERNEL __mmask16 lanes_of(int64_t bytes)
{
    return (__mmask16)(bytes >= (int64_t)sizeof(vector) ? 0xffff : (1 << (size_t)bytes / sizeof(float)) - 1);
}

typedef struct unity {
    bool single;
    const void *roots; /* Of the whole butterfly. */
    size_t count;
    vector quarter; /* Swapped parts times this are a quarter turn in the transform's direction. */
} unity;

enum { MODES_AT_ONCE = 4 }; /* Their independent sums hide the latency of a multiply-add. */

/* Sums directly, on the sums and differences of opposite points. The radix's root is the `unit`th. */
KERNEL void odd_butterfly(bool single, size_t radix, const void *roots, size_t unit, vector *x, vector *y)
{
    y[0] = x[0];
#pragma GCC unroll 6
    for (size_t j = 1; j <= radix / 2; j++) {
        const vector difference = APPLY(sub, x[j], x[radix - j]);
        x[j] = APPLY(add, x[j], x[radix - j]);
        x[radix - j] = swap_parts(single, difference);
        y[0] = APPLY(add, y[0], x[j]);
    }
#pragma GCC unroll 2
    for (size_t first = 1; first <= radix / 2; first += MODES_AT_ONCE) {
        vector even[MODES_AT_ONCE] = {x[0], x[0], x[0], x[0]}, odd[MODES_AT_ONCE] = {0};
        size_t powers[MODES_AT_ONCE] = {0};
#pragma GCC unroll 6
        for (size_t j = 1; j <= radix / 2; j++) {
#pragma GCC unroll 4
            for (size_t i = 0; i < MODES_AT_ONCE; i++) {
                powers[i] += (first + i) * unit;
                powers[i] -= powers[i] >= radix * unit ? radix * unit : 0;
                even[i] = FUSE(fmadd, x[j], root_part(single, roots, powers[i], 0), even[i]);
                odd[i] = FUSE(fmadd, x[radix - j], root_part(single, roots, powers[i], 1), odd[i]);
            }
        }
#pragma GCC unroll 4
        for (size_t i = 0; i < MODES_AT_ONCE; i++) {
            if (first + i <= radix / 2) {
                y[first + i] = FUSE(fmaddsub, even[i], splat(single, 1), odd[i]);
                y[radix - first - i] = FUSE(fmsubadd, even[i], splat(single, 1), odd[i]);
            }
        }
    }
}

/* The radices below transform x[0], x[gap], x[2 gap] and so on in place. */
KERNEL void radix_2(unity u, vector *x, size_t gap)
{
    const bool single = u.single;
    const vector difference = APPLY(sub, x[0], x[gap]);
    x[0] = APPLY(add, x[0], x[gap]);
    x[gap] = difference;
}

/* Sets a and b to a + i b and a - i b, where i is a quarter turn times `size`. */
KERNEL void cross(bool single, vector size, vector *a, vector *b)
{
    const vector swapped = swap_parts(single, *b);
    *b = FUSE(fnmadd, swapped, size, *a);
    *a = FUSE(fmadd, swapped, size, *a);
}

KERNEL void radix_3(unity u, vector *x, size_t gap)
{
    const bool single = u.single;
    radix_2(u, x + gap, gap);
    const vector middle = FUSE(fmadd, x[gap], splat(single, -0.5), x[0]);
    x[0] = APPLY(add, x[0], x[gap]);
    x[gap] = middle;
    cross(single, APPLY(mul, u.quarter, splat(single, 0.86602540378443864676)), x + gap, x + 2 * gap);
}

KERNEL void radix_4(unity u, vector *x, size_t gap)
{
    radix_2(u, x, 2 * gap);
    radix_2(u, x + gap, 2 * gap);
    radix_2(u, x, gap);
    cross(u.single, u.quarter, x + 2 * gap, x + 3 * gap);
    const vector second = x[gap];
    x[gap] = x[2 * gap];
    x[2 * gap] = second;
}

KERNEL void radix_5(unity u, vector *x, size_t gap)
{
    const bool single = u.single;
    const vector cos1 = splat(single, 0.30901699437494742410), cos2 = splat(single, -0.80901699437494742410);
    const vector sin1 = APPLY(mul, u.quarter, splat(single, 0.95105651629515357212));
    const vector sine_ratio = splat(single, 0.61803398874989484820);
    radix_2(u, x + gap, 3 * gap);
    radix_2(u, x + 2 * gap, gap);
    const vector sum1 = x[gap], sum2 = x[2 * gap], difference1 = x[4 * gap], difference2 = x[3 * gap];
    x[gap] = FUSE(fmadd, sum2, cos2, FUSE(fmadd, sum1, cos1, x[0]));
    x[2 * gap] = FUSE(fmadd, sum2, cos1, FUSE(fmadd, sum1, cos2, x[0]));
    x[3 * gap] = FUSE(fmsub, difference1, sine_ratio, difference2);
    x[4 * gap] = FUSE(fmadd, difference2, sine_ratio, difference1);
    x[0] = APPLY(add, x[0], APPLY(add, sum1, sum2));
    cross(single, sin1, x + gap, x + 4 * gap);
    cross(single, sin1, x + 2 * gap, x + 3 * gap);
}

/* Of 1 to 5 points. */
KERNEL void small_radix(unity u, size_t radix, vector *x, size_t gap)
{
    if (radix == 2)
        radix_2(u, x, gap);
    else if (radix == 3)
        radix_3(u, x, gap);
    else if (radix == 4)
        radix_4(u, x, gap);
    else if (radix == 5)
        radix_5(u, x, gap);
}

/* Cooley and Tukey's step, for 8, 9 or 16 points. */
KERNEL void power_radix(unity u, size_t radix, vector *x, vector *y)
{
    const bool single = u.single;
    const size_t q = radix == 9 ? 3 : 4, p = radix / q;
#pragma GCC unroll 24
    for (size_t j = 0; j < q; j++)
        small_radix(u, p, x + j, q);
#pragma GCC unroll 24
    for (size_t i = q; i < radix; i++) {
        const size_t power = i / q * (i % q);
        if (4 * power == radix)
            x[i] = APPLY(mul, swap_parts(single, x[i]), u.quarter);
        else if (power != 0)
            x[i] = rotate(single, x[i], u.roots, power * (u.count / radix));
    }
#pragma GCC unroll 24
    for (size_t k = 0; k < p; k++)
        small_radix(u, q, x + k * q, 1);
#pragma GCC unroll 24
    for (size_t k = 0; k < radix; k++)
        y[k] = x[k % p * q + k / p];
}

KERNEL void prime_power_radix(unity u, size_t radix, vector *x, vector *y)
{
    if (radix == 8 || radix == 9 || radix == 16) {
        power_radix(u, radix, x, y);
    } else if (radix > 5) {
        odd_butterfly(u.single, radix, u.roots, u.count / radix, x, y);
    } else {
        small_radix(u, radix, x, 1);
#pragma GCC unroll 24
        for (size_t k = 0; k < radix; k++)
            y[k] = x[k];
    }
}

/*
 * Transforms `x`, which it spoils, into `y`. The count is a small radix `p` times a coprime prime power, so
 * that Good and Thomas's order of the points needs no twiddles.
 */
KERNEL void butterfly(unity u, size_t p, vector *x, vector *y)
{
    const size_t q = u.count / p;
    if (p == 1) {
        prime_power_radix(u, q, x, y);
        return;
    }
#pragma GCC unroll 24
    for (size_t i = 0; i < u.count; i++)
        y[i] = x[(i / q * q + i % q * p) % u.count];
#pragma GCC unroll 24
    for (size_t j = 0; j < q; j++)
        small_radix(u, p, y + j, q);
#pragma GCC unroll 24
    for (size_t k = 0; k < p; k++)
        prime_power_radix(u, q, y + k * q, x + k * q);
#pragma GCC unroll 24
    for (size_t k = 0; k < u.count; k++)
        y[k] = x[k % p * q + k % q];
}

#endif
