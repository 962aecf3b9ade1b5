/* Checks the config of a local plan, and turns it into transforms. */
#ifndef RYI_FFT_LOCAL_CONFIG_H
#define RYI_FFT_LOCAL_CONFIG_H

#include "backend/ledger.h"
#include "fft/spectral.h"
#include "fft/transform.h"

#include <rankyard/fft_plan.h>

typedef struct ryi_fft_direction {
    /* The same work said in two ways; but if it is pruned, only `spectral` knows of the modes. */
    ryi_transform_spec spec;
    ryi_spectral_spec spectral;
    bool pruned;
    /* From the first element to the last. Both are 0 if there is nothing to do. */
    size_t in_bytes, out_bytes;
} ryi_fft_direction;

ry_status ryi_fft_describe(const ry_fft_config *config, int sign, ryi_fft_direction *direction);

ryi_work ryi_fft_work(const ryi_fft_direction *direction);

#endif
