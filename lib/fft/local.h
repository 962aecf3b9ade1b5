/* Transforms of one rank's packed array, and the checks that every FFT call shares. */
#ifndef RYI_FFT_LOCAL_H
#define RYI_FFT_LOCAL_H

#include "backend/fft.h"

/* Checks the type and extents of an array, and gives its size. */
ry_status ryi_fft_check_array(ry_type type, int axes, const int64_t *extents, size_t *bytes);

ry_status ryi_fft_check_sign(int sign);

/* Refuses arrays that overlap without being the same. */
ry_status ryi_fft_check_overlap(const void *in, size_t in_bytes, const void *out, size_t out_bytes);

/*
 * The shape that transforms axes `first` to `end` - 1 of a checked array that is not empty. It leaves out
 * extents of 1, so it may have no axes. Equal shapes have equal bytes.
 */
ryi_fft_shape ryi_fft_shape_of(ry_type type, int sign, int axes, const int64_t *extents, int first, int end);

/* For a shape with at least one axis. */
ry_status ryi_fft_plan_create(ryi_device *device, const ryi_fft_shape *shape, ryi_fft_plan **plan);

/* The same, with an embedding. The sizes are filled in. */
ry_status ryi_fft_plan_create_from(ryi_fft_plan common, ryi_fft_plan **plan);

/* Takes an ryi_fft_plan, or NULL. */
void ryi_fft_plan_destroy(void *plan);

#endif
