/* Plans a spectral operation: on the back end's own kernels if it takes it, or else padded round its FFT. */
#ifndef RYI_FFT_SPECTRAL_H
#define RYI_FFT_SPECTRAL_H

#include "backend/spectral.h"

/*
 * Takes the variant that an earlier search chose, or searches for up to `tune_seconds`. The plan is then used
 * through its `ops`.
 */
ry_status ryi_spectral_create(ryi_device *device, const ryi_spectral_spec *spec, double tune_seconds,
                              ryi_spectral_plan **plan);

/* Accepts NULL. */
void ryi_spectral_destroy(ryi_spectral_plan *plan);

/* Pads the array in scratch and uses the fft table. It takes everything, on any device. */
extern const ryi_spectral_ops ryi_spectral_padded;

#endif
