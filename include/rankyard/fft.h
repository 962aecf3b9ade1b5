/* Fourier transforms. */
#ifndef RANKYARD_FFT_H
#define RANKYARD_FFT_H

#include "status.h"
#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __cplusplus
}
#endif

#endif
