/* The moduli for emulating products of a type. Needs no GPU. */
#ifndef RYI_CUDA_MODULI_H
#define RYI_CUDA_MODULI_H

#include "backend/cuda/kernels/residues.h"

#include <rankyard/types.h>

/* For f32, f64, cf32 or cf64: the fewest with which the guard accepts Gaussian data. */
int ryi_moduli_count(ry_type type);

ryi_moduli ryi_moduli_for(ry_type type);

#endif
