/* The source of the general method's kernels. Needs no GPU. */
#ifndef RYI_CUDA_GENERAL_H
#define RYI_CUDA_GENERAL_H

#include "backend/cuda/compile.h"
#include "backend/general/setup.h"

enum { RYI_GENERAL_PRELUDE_BYTES = 2048 };

ry_status ryi_cuda_general_describe(const ryi_product *product, int multiprocessors, ryi_general *g);

/* Extents and strides are not in it, so that products which differ only in those share their kernels. */
ryi_source ryi_cuda_general_source(const ryi_general *g, char prelude[RYI_GENERAL_PRELUDE_BYTES]);

#endif
