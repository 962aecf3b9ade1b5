/*
 * Rows are transposed in registers, a square of complex numbers at a time, straight to and from the places
 * where the columns' transform has them. No two rows are ever mixed, so one's errors never reach another.
 */
#include "backend/cpu/fft_rows.h"

#include "base/type.h"

#include <stdlib.h>

enum { MOST_LANES = 8 };

static bool is_paired(const ryi_line_shape *shape)
{
    return shape->real && shape->length % 2 == 0;
}

int ryi_row_fft_radix(const ryi_device *device, const ryi_line_shape *shape)
{
    return ryi_column_fft_radix(device, is_paired(shape) ? shape->length / 2 : shape->length);
}

/*
 * Lists the buffer's rows for one side of the transform. What a last square has too many goes to the spare.
 */
static ry_status list_rows(const ryi_row_fft *fft, bool entering, int16_t **points, int16_t **listed,
                           int64_t *bytes)
{
    const ryi_line_shape *shape = &fft->shape;
    const int64_t length = fft->columns.shape.length, element = ryi_type(shape->type)->bytes;
    const int16_t spare = (int16_t)(fft->columns.buffer_bytes / RYI_VECTOR_BYTES - 1);
    const bool reversed = !entering && shape->sign != RYI_THERE_AND_BACK;
    const bool real = shape->real && entering == (shape->sign < 0);
    const ryi_stored stored = entering ? shape->in : shape->out;
    RYI_NEW(*points, length + 1);
    for (int64_t i = 0; i < length; i++)
        (*points)[i] =
            (int16_t)(reversed ? ryi_column_fft_row_after : ryi_column_fft_row_before)(&fft->columns, i);
    (*points)[length] = (int16_t)(spare - 1);
    *bytes = ryi_stored_count(stored) * (real ? element / 2 : element);
    const int64_t count = ryi_ceil_div(*bytes, element);
    RYI_NEW(*listed, count + MOST_LANES);
    for (int64_t i = 0; i < count + MOST_LANES; i++) {
        const int64_t point = real && !is_paired(shape) ? 2 * i : ryi_stored_point(stored, length, i);
        (*listed)[i] = (int16_t)(i < count ? (*points)[point] : spare);
    }
    return RY_OK;
}

ry_status ryi_row_fft_create(const ryi_line_shape *shape, ryi_row_fft *fft)
{
    ryi_line_shape columns = *shape;
    fft->shape = *shape;
    if (is_paired(shape)) {
        columns.length /= 2;
        columns.scale /= shape->sign < 0 ? 2 : 1;
        char *roots;
        RYI_NEW(roots, (columns.length / 2 + 1) * ryi_type(shape->type)->bytes);
        fft->pair_roots = roots;
        for (int64_t k = 0; k <= columns.length / 2; k++)
            ryi_store_root(shape->type, shape->sign * (0.25L + (long double)k / (long double)shape->length),
                           roots, k);
    }
    RYI_TRY(ryi_column_fft_create(&columns, true, &fft->columns));
    RYI_TRY(list_rows(fft, true, &fft->before, &fft->entering, &fft->in_bytes));
    return list_rows(fft, false, &fft->after, &fft->leaving, &fft->out_bytes);
}

void ryi_row_fft_destroy(ryi_row_fft *fft)
{
    ryi_column_fft_destroy(&fft->columns);
    free(fft->before);
    free(fft->after);
    free(fft->entering);
    free(fft->leaving);
    free(fft->pair_roots);
}

#ifdef __x86_64__
#include "backend/cpu/fft_butterfly.h"

/* Transposes the quarters of x[0], x[gap], x[2 gap] and x[3 gap]. */
KERNEL void transpose_quarters(vector *x, size_t gap)
{
    const vector a = _mm512_shuffle_f32x4(x[0], x[gap], 0x44), b = _mm512_shuffle_f32x4(x[0], x[gap], 0xee);
    const vector c = _mm512_shuffle_f32x4(x[2 * gap], x[3 * gap], 0x44);
    const vector d = _mm512_shuffle_f32x4(x[2 * gap], x[3 * gap], 0xee);
    x[0] = _mm512_shuffle_f32x4(a, c, 0x88);
    x[gap] = _mm512_shuffle_f32x4(a, c, 0xdd);
    x[2 * gap] = _mm512_shuffle_f32x4(b, d, 0x88);
    x[3 * gap] = _mm512_shuffle_f32x4(b, d, 0xdd);
}

KERNEL void transpose(bool single, vector *x)
{
    if (!single) {
        transpose_quarters(x, 1);
        return;
    }
#pragma GCC unroll 24
    for (size_t i = 0; i < MOST_LANES; i += 2) {
        const __m512d a = (__m512d)x[i], b = (__m512d)x[i + 1];
        x[i] = (vector)_mm512_unpacklo_pd(a, b);
        x[i + 1] = (vector)_mm512_unpackhi_pd(a, b);
    }
    transpose_quarters(x, 2);
    transpose_quarters(x + 1, 2);
}

KERNEL void turn_in(bool single, ryi_fft_tile from, int64_t rows, int64_t bytes, const int16_t *places,
                    vector *buffer)
{
    const int64_t side = single ? MOST_LANES : MOST_LANES / 2;
    for (; bytes > 0; bytes -= RYI_VECTOR_BYTES, from.at += from.step, places += side) {
        vector x[MOST_LANES];
#pragma GCC unroll 24
        for (int64_t i = 0; i < side; i++)
            x[i] = i < rows ? _mm512_maskz_loadu_ps(lanes_of(bytes), from.at + i * from.pitch)
                            : _mm512_setzero_ps();
        transpose(single, x);
#pragma GCC unroll 24
        for (int64_t i = 0; i < side; i++)
            buffer[places[i]] = x[i];
    }
}

KERNEL void turn_out(bool single, ryi_fft_tile to, int64_t rows, int64_t bytes, bool streams,
                     const int16_t *places, const vector *buffer)
{
    const int64_t side = single ? MOST_LANES : MOST_LANES / 2;
    for (; bytes > 0; bytes -= RYI_VECTOR_BYTES, to.at += to.step, places += side) {
        vector x[MOST_LANES];
#pragma GCC unroll 24
        for (int64_t i = 0; i < side; i++)
            x[i] = buffer[places[i]];
        transpose(single, x);
#pragma GCC unroll 24
        for (int64_t i = 0; i < side; i++) {
            if (i < rows && streams && bytes >= RYI_VECTOR_BYTES)
                _mm512_stream_ps((void *)(to.at + i * to.pitch), x[i]);
            else if (i < rows)
                _mm512_mask_storeu_ps(to.at + i * to.pitch, lanes_of(bytes), x[i]);
        }
    }
}

/* Goes between the modes of a real row and those of its pairs. The roots' sign says which way. */
KERNEL void mix_opposite_modes(bool single, const ryi_row_fft *fft, const int16_t *places, vector *buffer)
{
    const size_t half = (size_t)fft->columns.shape.length;
    const void *roots = fft->pair_roots;
    for (size_t k = 0; k <= half / 2; k++) {
        vector *low = &buffer[places[k]], *high = &buffer[places[half - k]];
        const vector mirrored = conjugate(single, *high), even = APPLY(add, *low, mirrored);
        const vector odd = rotate(single, APPLY(sub, *low, mirrored), roots, k);
        *low = APPLY(add, even, odd);
        *high = conjugate(single, APPLY(sub, even, odd));
    }
}

/* Makes whole complex columns of what was turned in. */
KERNEL void complete_input(bool single, const ryi_row_fft *fft, vector *buffer)
{
    const ryi_line_shape *shape = &fft->shape;
    const int64_t length = fft->columns.shape.length;
    const int16_t *places = fft->before;
    const vector zero = _mm512_setzero_ps();
    const bool paired = is_paired(shape), from_modes = shape->real && shape->sign > 0;
    const int64_t first_zero = paired && !from_modes ? (shape->in.low + 1) / 2 : shape->in.low;
    for (int64_t i = first_zero; i < length + paired - shape->in.high; i++)
        buffer[places[i]] = zero;
    if (from_modes && paired) {
        buffer[places[0]] = join_parts(single, buffer[places[0]], zero);
        buffer[places[length]] = join_parts(single, buffer[places[length]], zero);
        mix_opposite_modes(single, fft, places, buffer);
    } else if (from_modes) {
        buffer[places[0]] = join_parts(single, buffer[places[0]], zero);
        for (int64_t k = 1; k < shape->in.low; k++)
            buffer[places[length - k]] = conjugate(single, buffer[places[k]]);
    } else if (shape->real && !paired) {
        for (int64_t i = 0; i < shape->in.low; i += 2) {
            buffer[places[i + 1]] = join_parts(single, swap_parts(single, buffer[places[i]]), zero);
            buffer[places[i]] = join_parts(single, buffer[places[i]], zero);
        }
    }
}

KERNEL void finish_real_output(bool single, const ryi_row_fft *fft, vector *buffer)
{
    const ryi_line_shape *shape = &fft->shape;
    const int16_t *places = fft->after;
    if (is_paired(shape) && shape->sign < 0) {
        buffer[places[shape->length / 2]] = buffer[places[0]];
        mix_opposite_modes(single, fft, places, buffer);
    } else if (!is_paired(shape) && shape->sign > 0) {
        for (int64_t i = 0; i < shape->out.low; i += 2)
            buffer[places[i]] =
                join_parts(single, buffer[places[i]], swap_parts(single, buffer[places[i + 1]]));
    }
}

KERNEL void run_rows(bool single, const ryi_row_fft *fft, const ryi_tile_job *job, vector *buffer)
{
    const int64_t rows = job->bytes / (int64_t)(2 * (single ? sizeof(float) : sizeof(double)));
    turn_in(single, job->from, rows, fft->in_bytes, fft->entering, buffer);
    complete_input(single, fft, buffer);
    ryi_tile_job whole_vectors = *job;
    whole_vectors.bytes = RYI_VECTOR_BYTES;
    ryi_column_fft_run(&fft->columns, &whole_vectors, (char *)buffer);
    if (fft->shape.real)
        finish_real_output(single, fft, buffer);
    turn_out(single, job->to, rows, fft->out_bytes, job->streams, fft->leaving, buffer);
}

RYI_TARGET_AVX512 void ryi_row_fft_run(const ryi_row_fft *fft, const ryi_tile_job *job, char *buffer)
{
    if (fft->shape.type == RY_CF32)
        run_rows(true, fft, job, (vector *)buffer);
    else
        run_rows(false, fft, job, (vector *)buffer);
}
#else
void ryi_row_fft_run(const ryi_row_fft *fft, const ryi_tile_job *job, char *buffer)
{
    (void)fft, (void)job, (void)buffer;
    abort();
}
#endif
