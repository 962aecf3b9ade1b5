/* Fourier transforms. They are unnormalised: forward then backward multiplies by the number of points. */
#ifndef RANKYARD_FFT_H
#define RANKYARD_FFT_H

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

#ifdef __cplusplus
}
#endif

#endif
