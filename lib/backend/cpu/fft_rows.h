/* Transforms along rows, which are turned into the columns of a tile one vector wide. */
#ifndef RYI_CPU_FFT_ROWS_H
#define RYI_CPU_FFT_ROWS_H

#include "backend/cpu/fft_columns.h"

typedef struct ryi_row_fft {
    ryi_line_shape shape;
    ryi_column_fft columns;      /* Half as long for real rows of even length, whose points go in pairs. */
    int64_t in_bytes, out_bytes; /* Of a row. */
    int16_t *before, *after;     /* The buffer's row for each point of the columns, and for one more. */
    int16_t *entering, *leaving; /* And for each complex number, or pair of reals, of the arrays. */
    void *pair_roots;
} ryi_row_fft;

/* As ryi_column_fft_radix. */
int ryi_row_fft_radix(const ryi_device *device, const ryi_line_shape *shape);

/* A real shape's modes are all `low`, and it does not go there and back. */
ry_status ryi_row_fft_create(const ryi_line_shape *shape, ryi_row_fft *fft);

/*
 * Transforms as many rows as the job's `bytes`, at most a vector's, have complex numbers. The tiles may be
 * the same. `buffer` is as the columns need it.
 */
void ryi_row_fft_run(const ryi_row_fft *fft, const ryi_tile_job *job, char *buffer);

/* Accepts a zeroed or half-built one. */
void ryi_row_fft_destroy(ryi_row_fft *fft);

#endif
