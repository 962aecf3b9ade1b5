/*
 * How a spectral operation is cut into passes over memory, and a pass into tiles and steps. Needs no GPU.
 *
 * An index is a number of mixed radix. A block keeps some of its digits in shared memory, and a step is a
 * butterfly over one of them, in place. The way back mirrors the way there, so a convolution never sorts its
 * modes, and its last pass goes there and back. A pass may end in the middle of an axis.
 */
#ifndef RYI_CUDA_SPECTRAL_SCHEDULE_H
#define RYI_CUDA_SPECTRAL_SCHEDULE_H

#include "backend/cuda/kernels/spectral_launch.h"
#include "backend/spectral.h"

enum {
    RYI_LARGEST_PRIME = 31,
    RYI_LARGEST_RADIX = 32,
    RYI_MOST_PASSES = 3,
    RYI_MOST_SWEEPS = 2 * RYI_MOST_PASSES - 1,
    RYI_MOST_AXIS_RUNS = RYI_FFT_DIMS + RYI_MOST_PASSES,
    RYI_MOST_DIGITS = 16 + 2 * RYI_MOST_AXIS_RUNS,
    RYI_LINE_BYTES = 128,
    RYI_SECTOR_BYTES = 32 /* The least that the caches move. */
};

/* The choices that differ only in speed. */
typedef struct ryi_spectral_style {
    int largest_radix;   /* Of a run that takes several steps. */
    int tile_bytes;      /* What a tile is filled up to. */
    int row_bytes;       /* What it has of each row if it transforms columns; 0 for a line or half of one. */
    int large_bytes;     /* What it may grow to, to save a pass. */
    int spare_registers; /* For a thread, beside its values. */
    int least_chunk_bytes; /* Smaller ones would cost more in launches than they save in memory. */
} ryi_spectral_style;

ryi_spectral_style ryi_spectral_style_of(int variant);

typedef enum ryi_spectral_array {
    RYI_ARRAY_IN,
    RYI_ARRAY_OUT,
    RYI_ARRAY_WORK,
    RYI_ARRAY_CHUNK /* Some columns of the work array, with room for its middle axis to grow. */
} ryi_spectral_array;

typedef struct ryi_gpu_view {
    ryi_spectral_array array;
    bool real;
    int64_t strides[RYI_FFT_DIMS];
} ryi_gpu_view;

/* A dimension, or the part of an axis that one pass transforms. */
typedef struct ryi_axis_run {
    int dim;
    int64_t count;
    int64_t span, weight; /* What it counts for in a position on the axis, and in a mode. */
    bool active;          /* This pass transforms it. */
    bool ragged;          /* Its digits can count past its end. */
    bool chunked;         /* Its end is the launch's `columns`. */
} ryi_axis_run;

typedef struct ryi_digit {
    int run;
    int64_t extent;
    int64_t span, weight; /* What it counts for in its run, before the pass and after it. */
    int shared_stride;
    int64_t multiplier_stride;
    int64_t twiddles; /* Where a step's table begins. */
} ryi_digit;

typedef struct ryi_gpu_step {
    int digit;
    int others[RYI_MOST_DIGITS]; /* The tile's other digits, as threads count them: fastest first. */
} ryi_gpu_step;

/* One kernel: a pass in one direction, or in both. */
typedef struct ryi_gpu_sweep {
    ryi_spectral_kind kind;
    ryi_gpu_view from, to;
    bool scales, chunked, reversed;
    bool begins[RYI_FFT_DIMS], ends[RYI_FFT_DIMS]; /* Whether it has an axis's first step, and its last. */
    int run_count;
    ryi_axis_run runs[RYI_MOST_AXIS_RUNS];
    /* Set by ryi_gpu_sweep_tile. The tile's digits come first, then those of the block's number. */
    int tile_digits, digit_count, step_count;
    ryi_digit digits[RYI_MOST_DIGITS];
    ryi_gpu_step steps[RYI_MOST_DIGITS]; /* In the forward order. */
    int tile, shared_bytes, threads, resident_blocks;
    int64_t blocks, multiplier_values;
    int64_t ahead; /* If not 0, a block prefetches for the one this much later. */
} ryi_gpu_sweep;

typedef struct ryi_gpu_schedule {
    ryi_spectral_spec spec;
    ryi_spectral_style style;
    int shared_bytes; /* The most that the GPU gives a block. */
    /* Set by ryi_gpu_schedule_make. */
    int element_bytes;
    bool is_roomy; /* No axis is too long for the style's tiles. */
    int sweep_count;
    ryi_gpu_sweep sweeps[RYI_MOST_SWEEPS];
    int64_t chunk_columns, chunks, twiddle_count;
    size_t chunk_offset, scratch_bytes, chunk_multiplier_bytes;
} ryi_gpu_schedule;

/* False if the own kernels cannot take the spec. */
bool ryi_gpu_schedule_make(ryi_gpu_schedule *schedule);

typedef ry_status ryi_gpu_sweep_launcher(void *state, int sweep, const ryi_spectral_launch *launch);

/* Calls `launcher` for each launch of a run, in order. */
ry_status ryi_gpu_schedule_run(const ryi_gpu_schedule *schedule, const ryi_spectral_arrays *arrays,
                               const void *twiddles, ryi_gpu_sweep_launcher *launcher, void *state);

/* The same for arranging a multiplier, as in ryi_spectral_ops. */
ry_status ryi_gpu_schedule_arrange(const ryi_gpu_schedule *schedule, const void *from, const int64_t *strides,
                                   void *multiplier, ryi_gpu_sweep_launcher *launcher, void *state);

/* Lays out the digits, steps and threads of a sweep whose runs and views are set. */
void ryi_gpu_sweep_tile(const ryi_gpu_schedule *schedule, ryi_gpu_sweep *sweep);

/* What a digit counts for along its dimension, before the sweep's transforms or after them. */
int64_t ryi_digit_factor(const ryi_gpu_sweep *sweep, int digit, bool transformed);

/* Gives each step room for its table. */
void ryi_twiddles_lay_out(ryi_gpu_schedule *schedule);

/* `table` has room for twiddle_count complex numbers of the spec's type. */
void ryi_twiddles_fill(const ryi_gpu_schedule *schedule, void *table);

/*
 * A step's table has a row for each of these powers, and a column for each position below its digit. Other
 * powers are the product of two. Past RYI_FINE_TWIDDLES columns, so are positions: a row then holds that many
 * positions, and after them their count's multiples.
 */
enum { RYI_FINE_TWIDDLES = 1024 };

static inline bool ryi_twiddle_is_stored(int power)
{
    return power < 4 || power % 4 == 0;
}

/* Of a stored power, which is not 0. */
int64_t ryi_twiddle_row(int64_t positions, int power);

/* exp(-2 pi i power / order), exactly on the axes. */
void ryi_root_of_unity(int64_t power, int64_t order, double root[2]);

/* The prelude for kernels/spectral.cu, to be freed. */
ry_status ryi_gpu_sweep_prelude(const ryi_gpu_schedule *schedule, const ryi_gpu_sweep *sweep, char **prelude);

#endif
