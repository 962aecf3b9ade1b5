/* Transforms down the columns of a tile where it lies, with neighbouring columns in a vector's lanes. */
#ifndef RYI_CPU_FFT_COLUMNS_H
#define RYI_CPU_FFT_COLUMNS_H

#include "backend/cpu/fft_kernel.h"
#include "backend/fft.h"

enum {
    RYI_COLUMN_TILE_BYTES = 256, /* Of each row: four cache lines. */
    RYI_LONGEST_COLUMN = 8192,
    RYI_MOST_RADICES = 8,
    RYI_THERE_AND_BACK = 0 /* As a sign: forward, times a multiplier, and backward. */
};

/* The first `low` points of a line are stored, and straight after them the last `high`. The rest are 0. */
typedef struct ryi_stored {
    int64_t low, high;
} ryi_stored;

/* The transform of a line. */
typedef struct ryi_line_shape {
    ry_type type; /* The complex one. */
    int sign;
    int64_t length;
    ryi_stored in, out;
    double scale;
    bool real; /* The grid is; not for columns. */
    bool real_multiplier;
} ryi_line_shape;

static inline int64_t ryi_stored_count(ryi_stored stored)
{
    return stored.low + stored.high;
}

/* Which point of the line is stored at `index`. */
static inline int64_t ryi_stored_point(ryi_stored stored, int64_t length, int64_t index)
{
    return index < stored.low ? index : index + length - ryi_stored_count(stored);
}

typedef struct ryi_column_fft {
    ryi_line_shape shape;
    bool in_buffer;
    int radix_count, radices[RYI_MOST_RADICES];
    int step_count;
    ryi_radix_step steps[2 * RYI_MOST_RADICES];
    int64_t butterflies;
    int64_t buffer_bytes; /* For one vector. The last two rows are spare. */
    void *roots[2];       /* Of unity: forward and backward. */
    int16_t *stored_rows[2];
    struct ryi_chirp
        *chirp; /* If not NULL, it takes the place of the steps, and the one radix is the length. */
} ryi_column_fft;

/*
 * The largest radix of a length, which is the length itself if it needs a chirp; or 0 if the processor or the
 * length does not suit the kernel.
 */
int ryi_column_fft_radix(const ryi_device *device, int64_t length);

/*
 * With `in_buffer`, the tile is one vector wide and is transformed in the buffer itself, with every point
 * stored. Then, as for any multiplier, the rows are in the orders given below.
 */
ry_status ryi_column_fft_create(const ryi_line_shape *shape, bool in_buffer, ryi_column_fft *fft);

/* For a tile so many vectors wide, which a chirp takes one at a time. */
static inline int64_t ryi_column_fft_buffer_bytes(const ryi_column_fft *fft, int64_t vectors)
{
    return fft->buffer_bytes * (fft->chirp != NULL ? 1 : vectors);
}

/* The buffer's row for a point before the transform, and its row after it. */
int64_t ryi_column_fft_row_before(const ryi_column_fft *fft, int64_t point);
int64_t ryi_column_fft_row_after(const ryi_column_fft *fft, int64_t point);

/* The mode that a row of the multiplier is for. */
int64_t ryi_column_fft_mode(const ryi_column_fft *fft, int64_t row);

/* The job's tiles may be the same. `buffer` is aligned as a vector. */
void ryi_column_fft_run(const ryi_column_fft *fft, const ryi_tile_job *job, char *buffer);

/* Accepts a zeroed or half-built one. */
void ryi_column_fft_destroy(ryi_column_fft *fft);

/* Stores exp(2 pi i turns) as element `index` of an array of a complex type. */
void ryi_store_root(ry_type type, long double turns, void *roots, int64_t index);

#endif
