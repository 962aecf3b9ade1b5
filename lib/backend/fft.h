/* The fft table. */
#ifndef RYI_BACKEND_FFT_H
#define RYI_BACKEND_FFT_H

#include "backend/backend.h"

typedef struct ryi_fft_ops {
    ry_status (*preload)(ryi_device *device);
} ryi_fft_ops;

#endif
