/* The fft table: transforms of packed arrays on one device. */
#ifndef RYI_BACKEND_FFT_H
#define RYI_BACKEND_FFT_H

#include "backend/backend.h"

enum { RYI_FFT_AXES = 3 };

/* A complex array of outer x extents... x inner, last fastest, to be transformed along `extents`. */
typedef struct ryi_fft_shape {
    ry_type type;
    int sign;
    int64_t axes;
    int64_t outer, extents[RYI_FFT_AXES], inner;
} ryi_fft_shape;

/* Each back end's own plan begins with this. */
typedef struct ryi_fft_plan {
    ryi_device *device;
    ryi_fft_shape shape;
    size_t bytes;         /* Of the array. */
    size_t scratch_bytes; /* What a run needs. */
} ryi_fft_plan;

typedef struct ryi_fft_ops {
    /* Readies the vendor's library. The host's, which may be NULL, runs whenever the host is opened. */
    ry_status (*preload)(ryi_device *device);
    /*
     * `common` is copied, and scratch_bytes filled in. The array is not empty and has at least one axis, each
     * longer than 1. On failure, a `plan` that was set is still to be destroyed.
     */
    ry_status (*create)(const ryi_fft_plan *common, ryi_fft_plan **plan);
    /* `in` is `out` or is kept; both may have any alignment. One thread at a time may run a plan. */
    ry_status (*run)(ryi_fft_plan *plan, const void *in, void *out, void *scratch, ry_stream stream);
    void (*destroy)(ryi_fft_plan *plan);
} ryi_fft_ops;

#endif
