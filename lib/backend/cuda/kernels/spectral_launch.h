/* The argument of the kernels in spectral.cu. */
#ifndef RYI_CUDA_SPECTRAL_LAUNCH_H
#define RYI_CUDA_SPECTRAL_LAUNCH_H

#include "backend/fft_steps.h"

typedef struct ryi_spectral_launch {
    const void *from;
    void *to;
    const void *multiplier, *twiddles;
    int64_t columns;               /* Of this chunk. */
    int64_t strides[RYI_FFT_DIMS]; /* Of a multiplier that is being arranged. */
    double scale;
} ryi_spectral_launch;

#endif
