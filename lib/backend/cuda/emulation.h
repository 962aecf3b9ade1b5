/* The "emulated" method. */
#ifndef RYI_CUDA_EMULATION_H
#define RYI_CUDA_EMULATION_H

#include "backend/product.h"

extern const ryi_method ryi_cuda_emulated;

enum { RYI_EMULATION_PRELUDE_BYTES = 128 };

/* For kernels/emulation.cu. Needs no GPU. */
void ryi_emulation_prelude(const ryi_product *product, char prelude[RYI_EMULATION_PRELUDE_BYTES]);

#endif
