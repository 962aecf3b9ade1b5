/* Transforms down the columns of a matrix where it lies, with neighbouring columns in a vector's lanes. */
#ifndef RYI_CPU_FFT_COLUMNS_H
#define RYI_CPU_FFT_COLUMNS_H

#include "backend/fft.h"

enum {
    RYI_COLUMN_TILE_BYTES = 256,   /* Of each row: four cache lines. */
    RYI_COLUMN_BUFFER_PITCH = 320, /* A fifth spreads the rows over the cache's sets. */
    RYI_LONGEST_COLUMN = 2048,
    RYI_MOST_RADICES = 8
};

typedef struct ryi_column_fft {
    bool single;
    size_t rows, pitch;
    int steps, radices[RYI_MOST_RADICES];
    void *roots; /* Of unity, `rows` of them. */
} ryi_column_fft;

/* Whether the processor has the vectors, and the matrix a shape, that make this faster than FFTW. */
bool ryi_column_fft_suits(const ryi_fft_plan *plan, int64_t rows, int64_t columns);

/* The same for rows, which repay being turned into columns only if they have a large prime factor. */
bool ryi_column_fft_suits_rows(const ryi_fft_plan *plan, int64_t length, int64_t count);

ry_status ryi_column_fft_create(const ryi_fft_shape *shape, int64_t rows, int64_t columns,
                                ryi_column_fft *fft);

/*
 * Transforms the first `bytes` of each row, at most a tile's. `in` may be `out`. `buffers` has room for twice
 * the rows at their pitch, aligned to 64.
 */
void ryi_column_fft_run(const ryi_column_fft *fft, const char *in, char *out, size_t bytes, bool past_cache,
                        char *buffers);

/*
 * Transforms `count` packed rows, complex or real to complex, as the columns of a matrix one tile wide.
 * `buffers` has room for that matrix too.
 */
void ryi_column_fft_run_rows(const ryi_column_fft *fft, bool real, const char *in, char *out, size_t count,
                             char *buffers);

/* Accepts a zeroed one. */
void ryi_column_fft_destroy(ryi_column_fft *fft);

#endif
