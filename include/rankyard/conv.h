/*
 * Convolutions: a forward transform, a product with a multiplier and a backward transform, as one operation.
 * A multiplier of 1 gives back the input.
 */
#ifndef RANKYARD_CONV_H
#define RANKYARD_CONV_H

#include "fft.h"

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ry_conv ry_conv;

typedef enum ry_boundary {
    RY_PERIODIC,
    RY_OPEN /**< The array is 0 beyond both ends of the axis. */
} ry_boundary;

/** What the values of a multiplier stand for. */
typedef enum ry_conv_form {
    RY_CONV_SPECTRUM, /**< A factor for each wavenumber. */
    RY_CONV_KERNEL    /**< A weight g for each offset: out(x) is the sum of g(x - y) in(y). */
} ry_conv_form;

/** Start from RY_CONV_CONFIG_INIT. The ranks of a distributed plan agree from `type` to `distributed`. */
typedef struct ry_conv_config {
    size_t size;
    ry_type type;       /**< Of the arrays: RY_F32, RY_F64, RY_CF32 or RY_CF64. */
    int ndims;          /**< 1, 2 or 3. What is given for later axes is ignored. */
    int64_t extents[3]; /**< Of the whole array, last fastest. Any may be 0. */
    ry_boundary boundaries[3];
    /**
     * The length to which an open axis is padded, at least its extent n. 0 means 2 n, or for a kernel, a fast
     * length of at least 2 n - 1. For a periodic axis, 0 or n.
     */
    int64_t lengths[3];
    int64_t fields; /**< Arrays that a run convolves with the one multiplier; 0 means 1. */
    ry_conv_form form;
    bool real_multiplier; /**< The factors are real, as an even kernel's are. They take half the memory. */
    bool distributed;     /**< Over the runtime's communicator, with `box` on this rank. */
    ry_space space;       /**< Where this rank's arrays live. */
    ry_box box;           /**< The ranks' boxes hold each point once; any may be empty. Unused if local. */
    ry_ghosts ghosts;     /**< Of both arrays; never read or written. */
    double tune_seconds;  /**< How long creation may search, on scratch; 0 is not at all. */
} ry_conv_config;

#define RY_CONV_CONFIG_INIT RY_SIZED(ry_conv_config)

/**
 * Gives one real number, or two for a complex type, for the signed wavenumbers or offsets in `at`. Wavenumber
 * k stands for exp(2 pi i k x / length). It is called on the caller's thread, in no set order.
 */
typedef void ry_conv_function(const int64_t *at, void *context, double *value);

/**
 * Start from RY_CONV_MULTIPLIER_INIT, and give either `function` or `array`.
 *
 * A spectrum has the plan's precision, and is real exactly if the plan has `real_multiplier`. Its extents are
 * those that ry_conv_query gives, in the order of a transform's modes. A kernel has the type of the plan's
 * arrays. Its extents are at most n on a periodic axis, round which it wraps, and at most the padded length
 * on an open one, where it is refused if it would alias. A kernel's function is asked for offsets from -(n -
 * 1) / 2 to n / 2, or up to n - 1 either way if open.
 */
typedef struct ry_conv_multiplier {
    size_t size;
    ry_type type;
    ry_conv_function *function;
    void *context;
    const void *array;  /**< Packed, last axis fastest, in host or device memory. */
    int64_t extents[3]; /**< Of the whole of `array`. */
    int64_t origin[3];  /**< The index of a kernel's offset 0 in the whole of `array`. */
    bool in_boxes;      /**< Each rank's `array` is only its `box`; the boxes hold each value once. */
    ry_box box;
} ry_conv_multiplier;

#define RY_CONV_MULTIPLIER_INIT RY_SIZED(ry_conv_multiplier)

/** Start from RY_CONV_INFO_INIT. */
typedef struct ry_conv_info {
    size_t size;
    int64_t lengths[3];      /**< Of the transforms. */
    int64_t modes[3];        /**< The lengths, but length / 2 + 1 on the last axis of real arrays. */
    size_t multiplier_bytes; /**< What this rank holds for the multiplier. */
    size_t scratch_bytes;    /**< And for everything else. */
} ry_conv_info;

#define RY_CONV_INFO_INIT RY_SIZED(ry_conv_info)

/** Compiles, tunes and allocates. Blocking. Collective, one thread per runtime, if `distributed`. */
ry_status ry_conv_create(ry_runtime *rt, const ry_conv_config *config, ry_conv **plan);

/** Local, thread-safe. */
ry_status ry_conv_query(const ry_conv *plan, ry_conv_info *info);

/**
 * Copies the multiplier into the plan, after the plan's earlier runs and the work on the default stream. A
 * plan needs one before it runs, and keeps its last one if this one is refused. As collective as creating.
 */
ry_status ry_conv_set_multiplier(ry_conv *plan, const ry_conv_multiplier *multiplier);

/**
 * Convolves every field of `in` into `out`. The arrays start at their first ghost cell, hold one field
 * straight after another, and are equal or disjoint; a disjoint `in` is kept. With real arrays, only the
 * Hermitian part of the product counts, as in ry_fft_real.
 *
 * A local plan runs as ry_fft_run does: on the GPU it is queued on `stream`, allocates nothing and can be
 * captured. A distributed one runs as ry_dist_fft_run does: collective and blocking. One thread per plan.
 */
ry_status ry_conv_run(ry_conv *plan, const void *in, void *out, ry_stream stream);

/** The plan's steps, as text that lives as long as it does; empty for NULL. Local, thread-safe. */
const char *ry_conv_describe(const ry_conv *plan);

/** NULL is allowed. As ry_fft_destroy, or as ry_dist_fft_destroy if `distributed`. */
void ry_conv_destroy(ry_conv *plan);

#ifdef __cplusplus
}
#endif

#endif
