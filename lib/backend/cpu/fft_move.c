/* Strided copies, products and clearing on the host. */
#include "backend/cpu/fft_move.h"

#include "backend/threads.h"

enum { BLOCK_POINTS = 4096, CLEARED_BYTES = 1 << 16 };

typedef float loose_float __attribute__((aligned(1)));
typedef double loose_double __attribute__((aligned(1)));

void ryi_cpu_scale_numbers(bool single, double scale, char *to, const char *from, int64_t count)
{
    const float single_scale = (float)scale;
    if (single) {
#pragma omp simd
        for (int64_t i = 0; i < count; i++)
            ((loose_float *)to)[i] = ((const loose_float *)from)[i] * single_scale;
        return;
    }
#pragma omp simd
    for (int64_t i = 0; i < count; i++)
        ((loose_double *)to)[i] = ((const loose_double *)from)[i] * scale;
}

/* Works on `count` points along the fastest dimension. */
typedef void row_step(const ryi_fft_move *move, char *to, const char *from, int64_t count);

static void move_row(const ryi_fft_move *move, char *to, const char *from, int64_t count)
{
    const int64_t to_step = move->to_strides[0], from_step = move->from_strides[0];
    if (to_step == ryi_fft_move_element_bytes(move, move->parts) && from_step == to_step)
        ryi_cpu_scale_numbers(move->single, move->scale, to, from, count * move->parts);
    else
        for (int64_t i = 0; i < count; i++)
            ryi_cpu_scale_numbers(move->single, move->scale, to + i * to_step, from + i * from_step,
                                  move->parts);
}

static inline void multiply_numbers(bool single, int parts, char *to, const char *from, int64_t count)
{
    if (single) {
#pragma omp simd
        for (int64_t i = 0; i < count; i++)
            RYI_FFT_MULTIPLY(float, (loose_float *)to + 2 * i, (const loose_float *)from + parts * i, parts);
        return;
    }
#pragma omp simd
    for (int64_t i = 0; i < count; i++)
        RYI_FFT_MULTIPLY(double, (loose_double *)to + 2 * i, (const loose_double *)from + parts * i, parts);
}

void ryi_cpu_multiply_numbers(bool single, int parts, char *to, const char *from, int64_t count)
{
    if (parts == 1)
        multiply_numbers(single, 1, to, from, count);
    else
        multiply_numbers(single, 2, to, from, count);
}

static void multiply_row(const ryi_fft_move *move, char *to, const char *from, int64_t count)
{
    const int64_t to_step = move->to_strides[0], from_step = move->from_strides[0];
    if (to_step != ryi_fft_move_element_bytes(move, 2) ||
        from_step != ryi_fft_move_element_bytes(move, move->parts))
        for (int64_t i = 0; i < count; i++)
            multiply_numbers(move->single, move->parts, to + i * to_step, from + i * from_step, 1);
    else
        ryi_cpu_multiply_numbers(move->single, move->parts, to, from, count);
}

static inline void step_block(const ryi_fft_move *move, row_step *step, int64_t first)
{
    const int64_t end = ryi_min(first + BLOCK_POINTS, move->points);
    while (first < end) {
        const int64_t count = ryi_min(end - first, move->extents[0] - first % move->extents[0]);
        char *to;
        const char *from;
        ryi_fft_move_find(move, first, &to, &from);
        step(move, to, from, count);
        first += count;
    }
}

typedef struct stepping {
    const ryi_fft_move *move;
    row_step *step;
    int64_t blocks;
} stepping;

static void step_share(const void *state, int share, int shares)
{
    const stepping *s = state;
    for (int64_t block = s->blocks * share / shares; block < s->blocks * (share + 1) / shares; block++)
        step_block(s->move, s->step, block * BLOCK_POINTS);
}

static void step_rows(const ryi_device *device, const ryi_fft_move *move, row_step *step)
{
    const stepping s = {move, step, ryi_ceil_div(move->points, BLOCK_POINTS)};
    ryi_cpu_share_out(
        device, ryi_cpu_team(device, s.blocks, ryi_fft_move_element_bytes(move, move->parts) * move->points),
        step_share, &s);
}

ry_status ryi_cpu_fft_move(ryi_device *device, const ryi_fft_move *move, ry_stream stream)
{
    (void)stream;
    step_rows(device, move, move_row);
    return RY_OK;
}

ry_status ryi_cpu_fft_multiply(ryi_device *device, const ryi_fft_move *move, ry_stream stream)
{
    (void)stream;
    step_rows(device, move, multiply_row);
    return RY_OK;
}

typedef struct clearing {
    char *array;
    int64_t bytes, blocks;
} clearing;

static void clear_share(const void *state, int share, int shares)
{
    const clearing *c = state;
    const int64_t first = c->blocks * share / shares * CLEARED_BYTES,
                  end = ryi_min(c->blocks * (share + 1) / shares * CLEARED_BYTES, c->bytes);
    memset(c->array + first, 0, (size_t)(end - first));
}

void ryi_cpu_fft_clear(const ryi_device *device, void *array, size_t bytes)
{
    const clearing c = {array, (int64_t)bytes, ryi_ceil_div((int64_t)bytes, CLEARED_BYTES)};
    ryi_cpu_share_out(device, ryi_cpu_team(device, c.blocks, c.bytes), clear_share, &c);
}

ry_status ryi_cpu_fft_pad(ryi_device *device, const ryi_fft_padding *padding, ry_stream stream)
{
    const ryi_fft_move *move = &padding->move;
    ryi_cpu_fft_clear(device, move->to,
                      (size_t)(padding->points * ryi_fft_move_element_bytes(move, move->parts)));
    return ryi_cpu_fft_move(device, move, stream);
}
