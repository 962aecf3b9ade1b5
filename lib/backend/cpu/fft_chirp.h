/* Transforms down a tile's columns of a length with a large prime, as a convolution of a smooth length. */
#ifndef RYI_CPU_FFT_CHIRP_H
#define RYI_CPU_FFT_CHIRP_H

#include "backend/cpu/fft_columns.h"

typedef struct ryi_chirp {
    ryi_column_fft convolution;
    void *factors;    /* exp(sign pi i j^2 / length) */
    char *multiplier; /* The convolution's, alike in every lane. */
} ryi_chirp;

/* Of a length whose convolution is short enough for the kernel. Destroy it even if this fails. */
ry_status ryi_chirp_create(const ryi_line_shape *shape, int64_t padded_length, ryi_chirp **chirp);

/* The buffer has a row for each point, in order, and then the convolution's own. */
void ryi_chirp_run(const ryi_column_fft *fft, const ryi_tile_job *job, char *buffer);

/* Accepts NULL. */
void ryi_chirp_destroy(ryi_chirp *chirp);

#endif
