/* A convolution plan is a distributed plan that goes there and back. A local one has this rank alone. */
#ifndef RYI_FFT_CONV_H
#define RYI_FFT_CONV_H

#include "fft/distributed.h"
#include "fft/turns.h"

struct ry_conv {
    ry_conv_config config; /* With its defaults filled in, and one point on each axis past `ndims`. */
    ry_dist_fft *trip;
    ryi_turns turns; /* For a local plan. */
    bool has_multiplier;
};

/* The extent of a whole spectrum on one of the caller's axes. */
int64_t ryi_conv_modes(const ry_conv_config *config, int axis);

#endif
