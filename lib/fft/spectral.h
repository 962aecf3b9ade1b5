/* Plans a spectral operation: on the back end's own kernels if it takes it, or else padded round its FFT. */
#ifndef RYI_FFT_SPECTRAL_H
#define RYI_FFT_SPECTRAL_H

#include "backend/spectral.h"

/*
 * Takes the variant that an earlier search chose. Unless that one tried them all, it first searches for up to
 * `tune_seconds`. The plan is then used through its `ops`.
 */
ry_status ryi_spectral_create(ryi_device *device, const ryi_spectral_spec *spec, double tune_seconds,
                              ryi_spectral_plan **plan);

/* The same for one variant of a table that takes the spec. */
ry_status ryi_spectral_create_variant(const ryi_spectral_ops *ops, ryi_device *device,
                                      const ryi_spectral_spec *spec, int variant, ryi_spectral_plan **plan);

/* Accepts NULL. */
void ryi_spectral_destroy(ryi_spectral_plan *plan);

/* Of the input, or else the output. */
ry_type ryi_spectral_element(const ryi_spectral_spec *spec, bool input);
int64_t ryi_spectral_extent(const ryi_spectral_spec *spec, bool input, int dim);
/* From its first element to its last. */
size_t ryi_spectral_bytes(const ryi_spectral_spec *spec, bool input);

/* Pads the array in scratch and uses the fft table. It takes everything, at any alignment. */
extern const ryi_spectral_ops ryi_spectral_padded;

#endif
