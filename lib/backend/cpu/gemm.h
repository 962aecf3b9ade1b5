/* Matrix products through the CBLAS. */
#ifndef RYI_CPU_GEMM_H
#define RYI_CPU_GEMM_H

#include "backend/gemm.h"

/* The product, in CBLAS calls of which no size or leading dimension is above `largest`. */
void ryi_cblas_gemm(const ryi_gemm_shape *shape, const ryi_gemm_arguments *arguments, int largest);

#endif
