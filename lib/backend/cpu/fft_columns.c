/*
 * Stockham's transform on AVX-512, of a tile of columns. The first step reads the matrix and the last writes
 * it, so nothing is gathered or scattered; between them the tile alternates between two buffers.
 */
#include "backend/cpu/fft_columns.h"

#include "backend/cpu/vectors.h"
#include "base/size.h"
#include "base/type.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { VECTOR_BYTES = 64, LARGEST_RADIX = 127, LEAST_ROWS = 16, LEAST_LARGE_PRIME = 29 };

/* Returns how many radices there are, or 0 if one is too large. Powers of two are shared out evenly. */
static int factorize(int rows, int *radices)
{
    int count = 0, twos = __builtin_ctz((unsigned)rows);
    rows >>= twos;
    for (int left = (twos + 3) / 4; left > 0; left--) {
        radices[count++] = 1 << twos / left;
        twos -= twos / left;
    }
    for (int radix = 3; radix <= LARGEST_RADIX; radix += 2)
        for (; rows % radix == 0; rows /= radix)
            radices[count++] = radix;
    return rows == 1 ? count : 0;
}

bool ryi_column_fft_suits(const ryi_fft_plan *plan, int64_t rows, int64_t columns)
{
    int radices[RYI_MOST_RADICES];
    return ryi_cpu_vector_bits(plan->device) == 512 && rows >= LEAST_ROWS && rows <= RYI_LONGEST_COLUMN &&
           columns * ryi_type(plan->shape.type)->bytes >= RYI_COLUMN_TILE_BYTES &&
           factorize((int)rows, radices) != 0;
}

bool ryi_column_fft_suits_rows(const ryi_fft_plan *plan, int64_t length, int64_t count)
{
    int radices[RYI_MOST_RADICES];
    return !(plan->shape.real && plan->shape.sign > 0) && ryi_column_fft_suits(plan, length, count) &&
           radices[factorize((int)length, radices) - 1] >= LEAST_LARGE_PRIME;
}

ry_status ryi_column_fft_create(const ryi_fft_shape *shape, int64_t rows, int64_t columns,
                                ryi_column_fft *fft)
{
    double *roots;
    RYI_NEW(roots, 2 * (size_t)rows);
    *fft = (ryi_column_fft){shape->type == RY_CF32, (size_t)rows,
                            (size_t)(columns * ryi_type(shape->type)->bytes), .roots = roots};
    fft->steps = factorize((int)rows, fft->radices);
    for (int64_t i = 0; i < 2 * rows; i++) {
        const int64_t power = i / 2;
        const long double angle = 2 * M_PIl * shape->sign * (long double)power / (long double)rows;
        const long double part = i % 2 == 0 ? cosl(angle) : sinl(angle);
        if (fft->single)
            ((float *)fft->roots)[i] = (float)part;
        else
            roots[i] = (double)part;
    }
    return RY_OK;
}

/* Inlining makes the sizes of the input's and the output's elements constants. */
static inline __attribute__((always_inline)) void run_rows(const ryi_column_fft *fft, size_t in_element,
                                                           size_t element, const char *in, char *out,
                                                           size_t count, char *matrix)
{
    const size_t modes = in_element < element ? fft->rows / 2 + 1 : fft->rows;
    if (in_element < element)
        memset(matrix, 0, fft->rows * RYI_COLUMN_TILE_BYTES);
    for (size_t row = 0; row < count; row++)
        for (size_t i = 0; i < fft->rows; i++, in += in_element)
            memcpy(matrix + i * RYI_COLUMN_TILE_BYTES + row * element, in, in_element);
    ryi_column_fft_run(fft, matrix, matrix, count * element, false,
                       matrix + fft->rows * RYI_COLUMN_TILE_BYTES);
    for (size_t row = 0; row < count; row++)
        for (size_t i = 0; i < modes; i++, out += element)
            memcpy(out, matrix + i * RYI_COLUMN_TILE_BYTES + row * element, element);
}

void ryi_column_fft_run_rows(const ryi_column_fft *fft, bool real, const char *in, char *out, size_t count,
                             char *buffers)
{
    if (fft->single && real)
        run_rows(fft, sizeof(float), 2 * sizeof(float), in, out, count, buffers);
    else if (fft->single)
        run_rows(fft, 2 * sizeof(float), 2 * sizeof(float), in, out, count, buffers);
    else if (real)
        run_rows(fft, sizeof(double), 2 * sizeof(double), in, out, count, buffers);
    else
        run_rows(fft, 2 * sizeof(double), 2 * sizeof(double), in, out, count, buffers);
}

void ryi_column_fft_destroy(ryi_column_fft *fft)
{
    free(fft->roots);
}

#ifdef __x86_64__
#include <immintrin.h>

/* Inlining makes the precision and the common radices constants. */
#define KERNEL static inline __attribute__((always_inline)) RYI_TARGET_AVX512

/* Complex numbers of the precision that `single` gives. */
typedef __m512 vector;

#define APPLY(call, a, b) \
    (single ? _mm512_##call##_ps(a, b) : (vector)_mm512_##call##_pd((__m512d)(a), (__m512d)(b)))
#define FUSE(call, a, b, c)               \
    (single ? _mm512_##call##_ps(a, b, c) \
            : (vector)_mm512_##call##_pd((__m512d)(a), (__m512d)(b), (__m512d)(c)))

KERNEL vector swap_parts(bool single, vector a)
{
    return single ? _mm512_permute_ps(a, 0xb1) : (vector)_mm512_permute_pd((__m512d)a, 0x55);
}

KERNEL vector root_part(bool single, const void *roots, size_t power, size_t part)
{
    return single ? _mm512_set1_ps(((const float *)roots)[2 * power + part])
                  : (vector)_mm512_set1_pd(((const double *)roots)[2 * power + part]);
}

KERNEL vector rotate(bool single, vector a, const void *roots, size_t power)
{
    const vector crossed = APPLY(mul, swap_parts(single, a), root_part(single, roots, power, 1));
    return FUSE(fmaddsub, a, root_part(single, roots, power, 0), crossed);
}

/* The radix's own root of unity is the `unit`th power. Halves `x` in place, which reverses the bits. */
KERNEL void even_butterfly(bool single, size_t radix, const void *roots, size_t unit, vector *x, vector *y)
{
#pragma GCC unroll 4
    for (int level = 0; level < __builtin_ctzl(radix); level++) {
        const size_t half = radix / 2 >> level;
#pragma GCC unroll 8
        for (size_t pair = 0; pair < radix / 2; pair++) {
            const size_t k = pair & (half - 1), i = 2 * pair - k;
            const vector difference = APPLY(sub, x[i], x[i + half]);
            x[i] = APPLY(add, x[i], x[i + half]);
            x[i + half] = k == 0 ? difference : rotate(single, difference, roots, (k << level) * unit);
        }
    }
    static const size_t reversed[] = {0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15};
#pragma GCC unroll 16
    for (size_t k = 0; k < radix; k++)
        y[k] = x[reversed[k] * radix / 16];
}

enum { MODES_AT_ONCE = 4 }; /* Their independent sums hide the latency of a multiply-add. */

/* Sums directly, on the sums and differences of opposite points. */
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
    const vector one = root_part(single, roots, 0, 0);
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
                y[first + i] = FUSE(fmaddsub, even[i], one, odd[i]);
                y[radix - first - i] = FUSE(fmsubadd, even[i], one, odd[i]);
            }
        }
    }
}

typedef struct step {
    const void *roots;
    const char *from;
    char *to;
    size_t from_pitch, to_pitch, rows, bytes;
    size_t done; /* The product of the earlier radices. */
    bool streams;
} step;

/* One vector of each of `radix` rows. `x` and `y` have room for them. */
KERNEL void run_butterfly(bool single, size_t radix, const step *s, const char *from, char *to, size_t bytes,
                          size_t power, vector *x, vector *y)
{
    const size_t unit = s->rows / radix;
    const __mmask16 lanes = (__mmask16)(bytes >= VECTOR_BYTES ? 0xffff : (1 << bytes / sizeof(float)) - 1);
#pragma GCC unroll 16
    for (size_t j = 0; j < radix; j++, from += unit * s->from_pitch) {
        x[j] = _mm512_maskz_loadu_ps(lanes, from);
        /* The processor does not foresee the next tile across so many rows. */
        if (s->done == 1)
            __builtin_prefetch(from + RYI_COLUMN_TILE_BYTES, 0, 2);
    }
    if (radix % 2 == 0)
        even_butterfly(single, radix, s->roots, unit, x, y);
    else
        odd_butterfly(single, radix, s->roots, unit, x, y);
#pragma GCC unroll 16
    for (size_t k = 0; k < radix; k++, to += s->done * s->to_pitch) {
        const vector result = k == 0 || power == 0 ? y[k] : rotate(single, y[k], s->roots, k * power);
        if (s->streams)
            _mm512_stream_ps((void *)to, result);
        else
            _mm512_mask_storeu_ps(to, lanes, result);
    }
}

KERNEL void run_radix(bool single, size_t radix, step s, vector *x, vector *y)
{
    for (size_t power = 0; power < s.rows / radix; power += s.done)
        for (size_t i = 0; i < s.done; i++)
            for (size_t at = 0; at < s.bytes; at += VECTOR_BYTES)
                run_butterfly(single, radix, &s, s.from + (power + i) * s.from_pitch + at,
                              s.to + (radix * power + i) * s.to_pitch + at, s.bytes - at, power, x, y);
}

/* Arrays of its own let a radix stay in registers. */
#define RUN_RADIX(radix, room) run_radix(single, radix, *s, (vector[room]){0}, (vector[room]){0})

KERNEL void run_step(bool single, int radix, const step *s)
{
    switch (radix) {
    case 2:
        RUN_RADIX(2, 2);
        break;
    case 3:
        RUN_RADIX(3, 3);
        break;
    case 4:
        RUN_RADIX(4, 4);
        break;
    case 5:
        RUN_RADIX(5, 5);
        break;
    case 7:
        RUN_RADIX(7, 7);
        break;
    case 8:
        RUN_RADIX(8, 8);
        break;
    case 11:
        RUN_RADIX(11, 11);
        break;
    case 13:
        RUN_RADIX(13, 13);
        break;
    case 16:
        RUN_RADIX(16, 16);
        break;
    default:
        RUN_RADIX((size_t)radix | 1, LARGEST_RADIX);
    }
}

RYI_TARGET_AVX512 void ryi_column_fft_run(const ryi_column_fft *fft, const char *in, char *out, size_t bytes,
                                          bool past_cache, char *buffers)
{
    step s = {fft->roots, in, .from_pitch = fft->pitch, .rows = fft->rows, .bytes = bytes, .done = 1};
    for (int i = 0; i < fft->steps; i++) {
        const bool last = i == fft->steps - 1;
        s.to = last ? out : buffers + (size_t)(i % 2) * fft->rows * RYI_COLUMN_BUFFER_PITCH;
        s.to_pitch = last ? fft->pitch : RYI_COLUMN_BUFFER_PITCH;
        s.streams = last && past_cache && ((uintptr_t)out | fft->pitch | bytes) % VECTOR_BYTES == 0;
        if (fft->single)
            run_step(true, fft->radices[i], &s);
        else
            run_step(false, fft->radices[i], &s);
        s.from = s.to;
        s.from_pitch = s.to_pitch;
        s.done *= (size_t)fft->radices[i];
    }
    if (s.streams)
        _mm_sfence();
}
#else
/* No matrix suits other processors. */
void ryi_column_fft_run(const ryi_column_fft *fft, const char *in, char *out, size_t bytes, bool past_cache,
                        char *buffers)
{
    (void)fft, (void)in, (void)out, (void)bytes, (void)past_cache, (void)buffers;
    abort();
}
#endif
