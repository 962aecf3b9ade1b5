/* Strided, scaled copies on the host. */
#include "backend/cpu/fft_move.h"

#include "backend/cpu/team.h"

enum { BLOCK_POINTS = 4096 };

typedef float loose_float __attribute__((aligned(1)));
typedef double loose_double __attribute__((aligned(1)));

static inline void scale_numbers(const ryi_fft_move *move, char *to, const char *from, int64_t count)
{
    const double scale = move->scale;
    const float single_scale = (float)scale;
    if (move->single) {
#pragma omp simd
        for (int64_t i = 0; i < count; i++)
            ((loose_float *)to)[i] = ((const loose_float *)from)[i] * single_scale;
        return;
    }
#pragma omp simd
    for (int64_t i = 0; i < count; i++)
        ((loose_double *)to)[i] = ((const loose_double *)from)[i] * scale;
}

static void move_block(const ryi_fft_move *move, int64_t element_bytes, int64_t first)
{
    const int64_t end = ryi_min(first + BLOCK_POINTS, move->points);
    const int64_t to_step = move->to_strides[0], from_step = move->from_strides[0];
    while (first < end) {
        const int64_t count = ryi_min(end - first, move->extents[0] - first % move->extents[0]);
        char *to;
        const char *from;
        ryi_fft_move_find(move, first, &to, &from);
        if (to_step == element_bytes && from_step == element_bytes)
            scale_numbers(move, to, from, count * move->parts);
        else
            for (int64_t i = 0; i < count; i++)
                scale_numbers(move, to + i * to_step, from + i * from_step, move->parts);
        first += count;
    }
}

ry_status ryi_cpu_fft_move(ryi_device *device, const ryi_fft_move *move, ry_stream stream)
{
    (void)stream;
    const int64_t element_bytes = move->parts * (int64_t)(move->single ? sizeof(float) : sizeof(double));
    const int64_t blocks = ryi_ceil_div(move->points, BLOCK_POINTS);
#pragma omp parallel for schedule(static) \
    num_threads(ryi_cpu_team(device, blocks, move->points *element_bytes))
    for (int64_t block = 0; block < blocks; block++)
        move_block(move, element_bytes, block * BLOCK_POINTS);
    return RY_OK;
}
