/* One step of a transform down a tile's columns: butterflies on whole vectors, bound by arithmetic. */
#include "backend/cpu/fft_kernel.h"

#include <stdlib.h>

#ifdef __x86_64__
#include "backend/cpu/fft_butterfly.h"

/* Hides a value's origin, or the compiler works out every leg's offset early and keeps them on the stack. */
#define SETTLE(value) __asm__("" : "+r"(value))

KERNEL void load_legs(size_t radix, ryi_legs legs, const char *at, int64_t pitch, int64_t row,
                      __mmask16 lanes, vector *x)
{
    if (legs.rows == NULL) {
        at += row * pitch;
#pragma GCC unroll 24
        for (size_t j = 0; j < radix; j++, at += legs.gap * pitch) {
            x[j] = _mm512_maskz_loadu_ps(lanes, at);
            SETTLE(at);
        }
        return;
    }
#pragma GCC unroll 24
    for (size_t j = 0; j < radix; j++, row += legs.gap) {
        x[j] = legs.rows[row] < 0 ? _mm512_setzero_ps()
                                  : _mm512_maskz_loadu_ps(lanes, at + legs.rows[row] * pitch);
        SETTLE(row);
    }
}

KERNEL void store_legs(size_t radix, ryi_legs legs, char *at, int64_t pitch, int64_t row, __mmask16 lanes,
                       bool streams, const vector *y)
{
    if (legs.rows != NULL) {
#pragma GCC unroll 24
        for (size_t k = 0; k < radix; k++, row += legs.gap) {
            if (legs.rows[row] >= 0)
                _mm512_mask_storeu_ps(at + legs.rows[row] * pitch, lanes, y[k]);
            SETTLE(row);
        }
        return;
    }
    at += row * pitch;
    if (streams) {
#pragma GCC unroll 24
        for (size_t k = 0; k < radix; k++, at += legs.gap * pitch) {
            _mm512_stream_ps((void *)at, y[k]);
            SETTLE(at);
        }
        return;
    }
#pragma GCC unroll 24
    for (size_t k = 0; k < radix; k++, at += legs.gap * pitch) {
        _mm512_mask_storeu_ps(at, lanes, y[k]);
        SETTLE(at);
    }
}

/* Leaves the products in reverse order, so that another forward butterfly is a backward one. */
KERNEL void multiply(bool single, size_t radix, bool real, const char *multiplier, size_t row,
                     const vector *y, vector *x)
{
    multiplier += row * (real ? sizeof(__m256) : sizeof(vector));
    SETTLE(multiplier);
    if (real) {
#pragma GCC unroll 24
        for (size_t k = 0; k < radix; k++)
            x[k == 0 ? 0 : radix - k] = times_factor(single, true, y[k], multiplier, k);
        return;
    }
#pragma GCC unroll 24
    for (size_t k = 0; k < radix; k++)
        x[k == 0 ? 0 : radix - k] = times_factor(single, false, y[k], multiplier, k);
}

/* Into the buffer. Each store follows its product at once, so that the two kinds of work overlap. */
KERNEL void store_twiddled(bool single, size_t radix, const char *root, size_t power, char *at,
                           int64_t distance, const vector *y)
{
    *(vector *)at = y[0];
#pragma GCC unroll 24
    for (size_t k = 1; k < radix; k++) {
        root += power * 2 * (single ? sizeof(float) : sizeof(double));
        at += distance;
        SETTLE(root);
        SETTLE(at);
        *(vector *)at = rotate(single, y[k], root, 0);
    }
}

/* On vector `v` of its rows. */
KERNEL void run_butterfly(unity u, size_t coprime, const ryi_radix_step *step, const ryi_tile_job *job,
                          int64_t index, int64_t v, vector *x, vector *y)
{
    const bool single = u.single;
    const size_t radix = u.count;
    const ryi_butterfly each = step->butterflies[index];
    const int64_t left = job->bytes - v * RYI_VECTOR_BYTES;
    const __mmask16 lanes = lanes_of(left);
    ryi_ahead_advance(job->ahead);
    load_legs(radix, step->from, job->from.at + v * job->from.step, job->from.pitch, each.from, lanes, x);
    butterfly(u, coprime, x, y);
    if (step->multiplies) {
        multiply(single, radix, step->real_multiplier, job->multiplier.at + v * job->multiplier.step,
                 (size_t)index * radix, y, x);
        butterfly(u, coprime, x, y);
    }
    char *to = job->to.at + v * job->to.step;
    if (each.power != 0) {
        store_twiddled(single, radix, step->roots, (size_t)each.power,
                       to + (int64_t)each.to * RYI_VECTOR_BYTES, step->to.gap * RYI_VECTOR_BYTES, y);
        return;
    }
    if (step->scale != 1) {
#pragma GCC unroll 24
        for (size_t k = 0; k < radix; k++)
            y[k] = APPLY(mul, y[k], splat(single, step->scale));
    }
    store_legs(radix, step->to, to, job->to.pitch, each.to, lanes, job->streams && left >= RYI_VECTOR_BYTES,
               y);
}

/* `x` and `y` have room for the radix. */
KERNEL void run_radix(bool single, size_t radix, size_t coprime, const ryi_radix_step *step,
                      const ryi_tile_job *job, int64_t first, int64_t end, vector *x, vector *y)
{
    const unity u = {single, step->own_roots, radix, conjugate(single, splat(single, -step->sign))};
    if (step->in_buffer && !step->multiplies) {
        /* Copies whose constants spare the butterflies their masks and branches. */
        const ryi_legs legs = {step->from.gap, NULL};
        const ryi_fft_tile tile = {job->from.at, RYI_VECTOR_BYTES, 0};
        const ryi_radix_step plain = {.butterflies = step->butterflies,
                                      .from = legs,
                                      .to = legs,
                                      .scale = step->scale,
                                      .roots = step->roots};
        const ryi_tile_job whole = {tile, tile, RYI_VECTOR_BYTES, .ahead = job->ahead};
        for (int64_t i = first; i < end; i++)
            run_butterfly(u, coprime, &plain, &whole, i, 0, x, y);
        return;
    }
    for (int64_t i = first; i < end; i++)
        for (int64_t v = 0; v * RYI_VECTOR_BYTES < job->bytes; v++)
            run_butterfly(u, coprime, step, job, i, v, x, y);
}

typedef void step_function(const ryi_radix_step *step, const ryi_tile_job *job, int64_t first, int64_t end);

/* Arrays of its own let a radix stay in registers. */
#define DEFINE_STEP(name, single, radix, coprime, room)                                                    \
    RYI_TARGET_AVX512 static void name(const ryi_radix_step *step, const ryi_tile_job *job, int64_t first, \
                                       int64_t end)                                                        \
    {                                                                                                      \
        vector x[room], y[room];                                                                           \
        run_radix(single, radix, coprime, step, job, first, end, x, y);                                    \
    }
#define DEFINE_STEPS(radix, coprime)                          \
    DEFINE_STEP(double_##radix, false, radix, coprime, radix) \
    DEFINE_STEP(single_##radix, true, radix, coprime, radix)
#define LIST_STEPS(radix, coprime) [radix] = {double_##radix, single_##radix},

RYI_UNROLLED_RADICES(DEFINE_STEPS)
DEFINE_STEP(double_prime, false, (size_t)ryi_max(step->radix | 1, 17), 1, RYI_LARGEST_RADIX)
DEFINE_STEP(single_prime, true, (size_t)ryi_max(step->radix | 1, 17), 1, RYI_LARGEST_RADIX)

void ryi_radix_step_run(const ryi_radix_step *step, const ryi_tile_job *job, int64_t first, int64_t end)
{
    static step_function *const unrolled[RYI_LARGEST_RADIX + 1][2] = {RYI_UNROLLED_RADICES(LIST_STEPS)};
    step_function *run = unrolled[step->radix][step->single];
    (run != NULL ? run : step->single ? single_prime : double_prime)(step, job, first, end);
}
#else
void ryi_radix_step_run(const ryi_radix_step *step, const ryi_tile_job *job, int64_t first, int64_t end)
{
    (void)step, (void)job, (void)first, (void)end;
    abort();
}
#endif
