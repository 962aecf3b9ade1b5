/* Fourier transforms. They are unnormalised: forward then backward multiplies by the number of points. */
#ifndef RANKYARD_FFT_H
#define RANKYARD_FFT_H

#include "box.h"
#include "status.h"
#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/** The sign of the exponent. */
enum { RY_FFT_FORWARD = -1, RY_FFT_BACKWARD = 1 };

/**
 * Transforms a packed complex array of 1 to 3 dimensions, last extent fastest. An extent may be 0.
 *
 * `type` is RY_CF32 or RY_CF64. RY_F32 and RY_F64 are refused, because the spectrum of a real array has
 * another type and shape than the array. `in` and `out` may each be in host or device memory, at any
 * alignment. They are either equal or disjoint, and a disjoint `in` is kept.
 *
 * Local, blocking, thread-safe.
 */
ry_status ry_fft(ry_runtime *rt, ry_type type, int ndims, const int64_t *extents, int sign, const void *in,
                 void *out);

/** A plan for 3-D complex transforms of an array that is spread over the runtime's communicator. */
typedef struct ry_dist_fft ry_dist_fft;

/**
 * Start from RY_DIST_FFT_CONFIG_INIT. The ranks' `grid` boxes hold each point of the array exactly once, and
 * so do their `spectrum` boxes; any may be empty. Slabs along axis 0 for the grid and along axis 1 for the
 * spectrum need only one exchange.
 */
typedef struct ry_dist_fft_config {
    size_t size;
    ry_type type;       /**< RY_CF32 or RY_CF64, the same on every rank. */
    ry_space space;     /**< Where this rank's arrays live. */
    int64_t extents[3]; /**< Of the whole array, last fastest, the same on every rank. */
    ry_box grid;        /**< What this rank holds before a forward transform, and after a backward one. */
    ry_box spectrum;    /**< What it holds after a forward transform, and before a backward one. */
} ry_dist_fft_config;

#define RY_DIST_FFT_CONFIG_INIT RY_SIZED(ry_dist_fft_config)

/** Plans both directions and allocates their work space. Collective, blocking; one thread per runtime. */
ry_status ry_dist_fft_create(ry_runtime *rt, const ry_dist_fft_config *config, ry_dist_fft **plan);

/**
 * Transforms `in` into `out`, after the work queued on `stream`. The arrays may have any alignment, and the
 * array of an empty box may be NULL. They are either disjoint, and `in` is kept, or equal, with room for the
 * larger box. Every rank passes the same `sign`, and if one rank fails, all do.
 *
 * Collective, blocking; one thread per plan. It cannot be captured in a CUDA graph.
 */
ry_status ry_dist_fft_run(ry_dist_fft *plan, int sign, const void *in, void *out, ry_stream stream);

/**
 * The steps of a forward run, such as "transform 1 2, exchange, transform 0; staged through pinned memory".
 * The text lives as long as the plan, and is empty for NULL. Local, thread-safe.
 */
const char *ry_dist_fft_describe(const ry_dist_fft *plan);

/** NULL is allowed. Collective while MPI is up; it may follow runtime_finalize or MPI_Finalize. */
void ry_dist_fft_destroy(ry_dist_fft *plan);

#ifdef __cplusplus
}
#endif

#endif
