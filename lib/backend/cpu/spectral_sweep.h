/* The transforms along one axis of a box, a tile of neighbouring lines at a time. */
#ifndef RYI_CPU_SPECTRAL_SWEEP_H
#define RYI_CPU_SPECTRAL_SWEEP_H

#include "backend/cpu/fft_piece.h"
#include "backend/cpu/fft_rows.h"
#include "backend/spectral.h"

/* How an array lies, in bytes. */
typedef struct ryi_sweep_view {
    int64_t strides[RYI_FFT_DIMS], element;
    /*
     * Along the innermost dimension, each vector's elements are packed whatever the stride, which then holds
     * only from one vector's first element to another's.
     */
    bool blocked;
    bool cached;  /* It needs no prefetching. */
    bool streams; /* It is best written past the cache. */
} ryi_sweep_view;

typedef enum ryi_sweep_method { RYI_SWEEP_COLUMNS, RYI_SWEEP_ROWS, RYI_SWEEP_FFTW } ryi_sweep_method;

typedef struct ryi_sweep {
    ryi_line_shape line;
    int axis, innermost;
    ryi_sweep_view from, to;
    bool prefetches;
    int threads; /* That would share a box. */
    /* Set by ryi_sweep_plan. */
    ryi_sweep_method method;
    int across;    /* The dimension along which a tile's lines are neighbours. */
    int64_t width; /* A tile's lines. */
    int64_t group; /* How many lines are interleaved, in the buffer and in the multiplier. */
    int64_t buffer_bytes;
    ryi_column_fft columns;
    ryi_row_fft rows;
    ryi_piece pieces[2]; /* Forward and backward. */
    /* Set by ryi_sweep_lay_out_multiplier. */
    ryi_sweep_view multiplier;
    int64_t multiplier_extents[RYI_FFT_DIMS];
} ryi_sweep;

/* A box's first element in each array, and its extents. That of the axis is ignored. */
typedef struct ryi_sweep_box {
    const char *from;
    char *to;
    const char *multiplier;
    int64_t extents[RYI_FFT_DIMS];
} ryi_sweep_box;

static inline int64_t ryi_offset_of(const int64_t *strides, const int64_t *point)
{
    int64_t offset = 0;
#pragma GCC unroll 8
    for (int dim = 0; dim < RYI_FFT_DIMS; dim++)
        offset += strides[dim] * point[dim];
    return offset;
}

/* The own kernel cannot convolve real lines in one sweep. */
bool ryi_sweep_needs_fftw(const ryi_line_shape *line);

/* For boxes of about these extents, which begin at whole vectors along the innermost dimension. */
ry_status ryi_sweep_plan(const ryi_device *device, const int64_t *extents, ryi_sweep *sweep);

/* The spectral table's `trails_fft`. */
bool ryi_sweeps_trail_fft(const ryi_spectral_spec *spec);

/* Returns its size. An extent is 1 where the multiplier does not vary. */
int64_t ryi_sweep_lay_out_multiplier(ryi_sweep *sweep, const int64_t *extents);

/* `strides` count elements of `from`. */
void ryi_sweep_arrange(const ryi_device *device, const ryi_sweep *sweep, const char *from,
                       const int64_t *strides, double scale, char *multiplier);

int64_t ryi_sweep_tiles(const ryi_sweep *sweep, const int64_t *extents);

/*
 * Runs the tiles from `first` to before `end`. The box's arrays may be the same, with the same view. The
 * start of `following`, a box as large, is only prefetched, so it need not exist.
 */
void ryi_sweep_run(const ryi_sweep *sweep, const ryi_sweep_box *box, const ryi_sweep_box *following,
                   int64_t first, int64_t end, char *buffer);

/* Accepts one that is not planned, or half. */
void ryi_sweep_destroy(ryi_sweep *sweep);

#endif
