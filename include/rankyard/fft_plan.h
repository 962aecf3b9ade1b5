/* Plans for Fourier transforms on one rank: complex or real, batched, strided and scaled. */
#ifndef RANKYARD_FFT_PLAN_H
#define RANKYARD_FFT_PLAN_H

#include "fft.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * As ry_fft, between a real array of `extents` and its half spectrum, whose last extent is n / 2 + 1. `type`
 * is RY_F32 or RY_F64. Forward takes the real array, and backward gives it.
 *
 * Backward needs no symmetry of its input: where the last index is 0 or n / 2, and the half spectrum holds
 * both X(k) and X(-k), it takes (X(k) + conj X(-k)) / 2. When `in` is `out`, the real rows lie 2 (n / 2 + 1)
 * numbers apart. A disjoint `in` is kept.
 *
 * Local, blocking, thread-safe.
 */
ry_status ry_fft_real(ry_runtime *rt, ry_type type, int ndims, const int64_t *extents, int sign,
                      const void *in, void *out);

typedef struct ry_fft_plan ry_fft_plan;

/**
 * Where an array's elements lie, counted in its own elements. A stride of 0 packs its dimension round the
 * next one, in the order batch[0], batch[1], extents[0], and so on. No two elements may share a place.
 */
typedef struct ry_fft_layout {
    int64_t strides[3];       /**< One for each of `extents`. */
    int64_t batch_strides[2]; /**< One for each of `batch`. */
} ry_fft_layout;

/** Start from RY_FFT_CONFIG_INIT. Any extent or batch count may be 0, and a run then does nothing. */
typedef struct ry_fft_config {
    size_t size;
    ry_type type;           /**< Of the grid: RY_CF32 or RY_CF64, or RY_F32 or RY_F64 as for ry_fft_real. */
    ry_space space;         /**< Where the arrays live. */
    int ndims;              /**< 1, 2 or 3. */
    int batch_levels;       /**< 0, 1 or 2. */
    int64_t extents[3];     /**< Of one grid. */
    int64_t batch[2];       /**< Such as samples, then channels. */
    ry_fft_layout grid;     /**< What a forward transform reads, and a backward one writes. */
    ry_fft_layout spectrum; /**< What a forward transform writes, and a backward one reads. */
    ry_fft_scaling scaling;
    int sign; /**< The only direction to plan, or 0 for both. */
    /**
     * Nonzero: `in` will be `out`, and packed real rows lie 2 (n / 2 + 1) numbers apart. Complex arrays of
     * one layout may be transformed in place without it.
     */
    int in_place;
    int overwrite_spectrum; /**< Nonzero: complex to real may spoil its input, which saves a copy. */
    /**
     * Nonzero: GPU arrays may not be aligned to whole complex elements, so the scratch has room to copy them.
     * Without it, a run on such arrays draws on the pool and cannot be captured.
     */
    int misaligned;
    int64_t modes[3]; /**< For dealiasing, as in ry_dist_fft_config. */
} ry_fft_config;

#define RY_FFT_CONFIG_INIT RY_SIZED(ry_fft_config)

/** The scratch that a plan would hold in its space. It allocates none. Local, blocking, thread-safe. */
ry_status ry_fft_scratch(ry_runtime *rt, const ry_fft_config *config, size_t *bytes);

/** Plans, on no array of the caller's, and allocates the scratch. Local, blocking, thread-safe. */
ry_status ry_fft_create(ry_runtime *rt, const ry_fft_config *config, ry_fft_plan **plan);

/**
 * Transforms `in` into `out`, which are equal or disjoint. Places between elements are left alone.
 *
 * On the GPU the work is queued on `stream`; the run allocates nothing and can be captured in a CUDA graph.
 * Runs on different streams take turns at the scratch, but the caller must keep a graph's launches apart from
 * the plan's other runs. On the host the run blocks. Local; one thread per plan at a time.
 */
ry_status ry_fft_run(ry_fft_plan *plan, int sign, const void *in, void *out, ry_stream stream);

/** NULL is allowed. The plan's runs must have finished. Local; it may follow runtime_finalize. */
void ry_fft_destroy(ry_fft_plan *plan);

#ifdef __cplusplus
}
#endif

#endif
