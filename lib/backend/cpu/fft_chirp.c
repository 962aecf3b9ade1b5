/*
 * Bluestein's identity, 2 j k = j^2 + k^2 - (k - j)^2, makes a transform into a product with a chirp, a
 * convolution with its conjugate, and the product again. One vector of columns goes through at a time.
 */
#include "backend/cpu/fft_chirp.h"

#include "base/type.h"

#include <stdlib.h>
#include <string.h>

static long double turns_of(const ryi_line_shape *shape, int64_t point)
{
    return (shape->sign > 0 ? 1 : -1) * (long double)(point * point % (2 * shape->length)) /
           (long double)(2 * shape->length);
}

/* Transforms the conjugate chirp in the first lane of a zeroed buffer, which is of doubles. */
static void fill_multiplier(const ryi_line_shape *shape, const ryi_column_fft *transform, char *buffer,
                            const ryi_chirp *chirp)
{
    const int64_t padded = transform->shape.length;
    for (int64_t offset = 1 - shape->length; offset < shape->length; offset++)
        ryi_store_root(
            RY_CF64, -turns_of(shape, offset),
            buffer + ryi_column_fft_row_before(transform, (offset + padded) % padded) * RYI_VECTOR_BYTES, 0);
    ryi_column_fft_run(transform, &(ryi_tile_job){.bytes = RYI_VECTOR_BYTES, .ahead = &(ryi_ahead){0}},
                       buffer);
    for (int64_t row = 0; row < padded; row++) {
        const int64_t place =
            ryi_column_fft_row_after(transform, ryi_column_fft_mode(&chirp->convolution, row));
        const double *mode = (const double *)(buffer + place * RYI_VECTOR_BYTES);
        char *lanes = chirp->multiplier + row * RYI_VECTOR_BYTES;
        for (size_t part = 0; part < RYI_VECTOR_BYTES / sizeof(double) && shape->type == RY_CF64; part++)
            ((double *)lanes)[part] = mode[part % 2];
        for (size_t part = 0; part < RYI_VECTOR_BYTES / sizeof(float) && shape->type == RY_CF32; part++)
            ((float *)lanes)[part] = (float)mode[part % 2];
    }
}

static ry_status allocate_rows(int64_t bytes, char **rows)
{
    *rows = aligned_alloc(RYI_VECTOR_BYTES, (size_t)bytes);
    return *rows != NULL ? RY_OK : RYI_FAIL(RY_ERR_MEMORY, "out of host memory for a transform's tables");
}

static ry_status make_multiplier(const ryi_line_shape *shape, ryi_chirp *chirp)
{
    const int64_t padded = chirp->convolution.shape.length;
    RYI_TRY(allocate_rows(padded * RYI_VECTOR_BYTES, &chirp->multiplier));
    const ryi_line_shape forward = {RY_CF64, -1, padded, .scale = 1 / (double)padded};
    ryi_column_fft transform;
    char *buffer = NULL;
    ry_status status = ryi_column_fft_create(&forward, true, &transform);
    if (status == RY_OK)
        status = allocate_rows(transform.buffer_bytes, &buffer);
    if (status == RY_OK)
        fill_multiplier(shape, &transform, memset(buffer, 0, (size_t)transform.buffer_bytes), chirp);
    free(buffer);
    ryi_column_fft_destroy(&transform);
    return status;
}

ry_status ryi_chirp_create(const ryi_line_shape *shape, int64_t padded_length, ryi_chirp **chirp)
{
    RYI_NEW(*chirp, 1);
    const ryi_stored points = {shape->length, 0};
    const ryi_line_shape padded = {shape->type, RYI_THERE_AND_BACK, padded_length, points,
                                   points,      .scale = 1};
    RYI_TRY(ryi_column_fft_create(&padded, false, &(*chirp)->convolution));
    char *factors;
    RYI_NEW(factors, shape->length * ryi_type(shape->type)->bytes);
    (*chirp)->factors = factors;
    for (int64_t point = 0; point < shape->length; point++)
        ryi_store_root(shape->type, turns_of(shape, point), factors, point);
    return make_multiplier(shape, *chirp);
}

void ryi_chirp_destroy(ryi_chirp *chirp)
{
    if (chirp == NULL)
        return;
    ryi_column_fft_destroy(&chirp->convolution);
    free(chirp->factors);
    free(chirp->multiplier);
    free(chirp);
}

#ifdef __x86_64__
#include "backend/cpu/fft_butterfly.h"

static void convolve(const ryi_column_fft *fft, ryi_ahead *ahead, char *buffer)
{
    const ryi_fft_tile points = {buffer, RYI_VECTOR_BYTES, 0};
    const ryi_tile_job job = {
        points, points, RYI_VECTOR_BYTES, {.at = fft->chirp->multiplier}, .ahead = ahead};
    ryi_column_fft_run(&fft->chirp->convolution, &job, buffer + fft->shape.length * RYI_VECTOR_BYTES);
}

/* Of vector `v` of the rows. */
KERNEL void run_vector(bool single, const ryi_column_fft *fft, const ryi_tile_job *job, int64_t v,
                       vector *points)
{
    const ryi_line_shape *shape = &fft->shape;
    const int64_t length = shape->length;
    const ryi_stored whole = {length, 0}, in = fft->in_buffer ? whole : shape->in,
                     out = fft->in_buffer ? whole : shape->out;
    const ryi_fft_tile buffer = {(char *)points, RYI_VECTOR_BYTES, 0};
    const ryi_fft_tile from = fft->in_buffer ? buffer : job->from, to = fft->in_buffer ? buffer : job->to;
    const __mmask16 lanes = lanes_of(job->bytes - v * RYI_VECTOR_BYTES);
    const void *factors = fft->chirp->factors;
    for (int64_t i = 0; i < ryi_stored_count(in); i++) {
        const int64_t point = ryi_stored_point(in, length, i);
        points[point] = rotate(single, _mm512_maskz_loadu_ps(lanes, from.at + v * from.step + i * from.pitch),
                               factors, (size_t)point);
    }
    for (int64_t point = in.low; point < length - in.high; point++)
        points[point] = _mm512_setzero_ps();
    convolve(fft, job->ahead, buffer.at);
    const bool returns = shape->sign == RYI_THERE_AND_BACK;
    if (returns) {
        /* The way back is the conjugate of a way there, and the two chirps between them cancel. */
        const char *multiplier = job->multiplier.at + v * job->multiplier.step;
        for (int64_t mode = 0; mode < length; mode++)
            points[mode] = conjugate(
                single, times_factor(single, shape->real_multiplier, points[mode], multiplier, (size_t)mode));
        convolve(fft, job->ahead, buffer.at);
    }
    const vector scale =
        returns ? conjugate(single, splat(single, shape->scale)) : splat(single, shape->scale);
    for (int64_t i = 0; i < ryi_stored_count(out); i++) {
        const int64_t point = ryi_stored_point(out, length, i);
        _mm512_mask_storeu_ps(to.at + v * to.step + i * to.pitch, lanes,
                              APPLY(mul, rotate(single, points[point], factors, (size_t)point), scale));
    }
}

RYI_TARGET_AVX512 void ryi_chirp_run(const ryi_column_fft *fft, const ryi_tile_job *job, char *buffer)
{
    for (int64_t v = 0; v * RYI_VECTOR_BYTES < job->bytes; v++) {
        if (fft->shape.type == RY_CF32)
            run_vector(true, fft, job, v, (vector *)buffer);
        else
            run_vector(false, fft, job, v, (vector *)buffer);
    }
}
#else
void ryi_chirp_run(const ryi_column_fft *fft, const ryi_tile_job *job, char *buffer)
{
    (void)fft, (void)job, (void)buffer;
    abort();
}
#endif
