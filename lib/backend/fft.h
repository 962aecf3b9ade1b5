/* The fft table: transforms of packed arrays on one device. */
#ifndef RYI_BACKEND_FFT_H
#define RYI_BACKEND_FFT_H

#include "backend/backend.h"
#include "backend/fft_steps.h"

enum { RYI_FFT_AXES = 3 };

/* A complex array of outer x extents... x inner, last fastest, to be transformed along `extents`. */
typedef struct ryi_fft_shape {
    ry_type type;
    int sign;
    int64_t axes;
    int64_t outer, extents[RYI_FFT_AXES], inner;
    /*
     * Forward is real to complex, and backward complex to real, in which only the Hermitian part of the first
     * and middle modes of the last axis counts. The extents are the real array's, and `inner` is 1.
     */
    int real;
    int patient; /* Planning may take seconds. */
} ryi_fft_shape;

static inline int64_t ryi_fft_complex_extent(const ryi_fft_shape *shape, int64_t axis)
{
    return shape->real && axis == shape->axes - 1 ? shape->extents[axis] / 2 + 1 : shape->extents[axis];
}

/* Where each array of a batch lies within a larger one, in elements. */
typedef struct ryi_fft_embedding {
    int64_t extents[RYI_FFT_AXES], step, distance;
} ryi_fft_embedding;

/* Each back end's own plan begins with this. */
typedef struct ryi_fft_plan {
    ryi_device *device;
    ryi_fft_shape shape;
    size_t bytes;         /* Of the complex array. */
    size_t scratch_bytes; /* What a run needs. */
    bool is_hermitian;    /* The caller promises it of a complex-to-real input, to within rounding. */
    bool embedded;        /* Only for a complex shape whose `inner` is 1, on a back end that `embeds`. */
    ryi_fft_embedding in, out;
} ryi_fft_plan;

typedef struct ryi_fft_ops {
    /* Readies the vendor's library. The host's, which may be NULL, runs whenever the host is opened. */
    ry_status (*preload)(ryi_device *device);
    /*
     * `common` is copied, and scratch_bytes filled in. The array is not empty and has at least one axis, each
     * longer than 1 but a real shape's last. On failure, a `plan` that was set is still to be destroyed.
     */
    ry_status (*create)(const ryi_fft_plan *common, ryi_fft_plan **plan);
    /*
     * `in` is `out` or is kept, but a real shape's arrays are disjoint, and complex to real overwrites its
     * input. On a GPU both are aligned as complex elements. One thread at a time may run a plan.
     */
    ry_status (*run)(ryi_fft_plan *plan, const void *in, void *out, void *scratch, ry_stream stream);
    void (*destroy)(ryi_fft_plan *plan);
    /* Does the compiling that the steps below would otherwise do on first use. */
    ry_status (*prepare_moves)(ryi_device *device);
    ry_status (*move)(ryi_device *device, const ryi_fft_move *move, ry_stream stream);
    /*
     * Multiplies the complex elements of `to` by those of `from`, which have `parts` and may repeat. There is
     * no scale. On a GPU both are aligned as their elements.
     */
    ry_status (*multiply)(ryi_device *device, const ryi_fft_move *move, ry_stream stream);
    /* The packed array is aligned to 256. */
    ry_status (*pad)(ryi_device *device, const ryi_fft_padding *padding, ry_stream stream);
    /* Keeps the Hermitian part. NULL if a transform spends nothing on doing so. */
    ry_status (*make_hermitian)(ryi_device *device, const ryi_fft_spectra *spectra, ry_stream stream);
    bool embeds;
} ryi_fft_ops;

static inline bool ryi_has_prime_above(int64_t length, int largest)
{
    for (int factor = 2; factor <= largest && length > largest; factor++)
        while (length % factor == 0)
            length /= factor;
    return length > largest;
}

#endif
