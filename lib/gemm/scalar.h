/* The alpha and beta of products across ranks, which work on them as pairs of doubles. */
#ifndef RYI_GEMM_SCALAR_H
#define RYI_GEMM_SCALAR_H

#include "runtime/runtime.h"

/* A value of f32, f64, cf32 or cf64. */
typedef union ryi_gemm_scalar {
    _Alignas(16) float f32[2];
    double f64[2];
} ryi_gemm_scalar;

/* Reads a caller's scalar, which must be on the host. Both zeros come out as +0, so that bits can be
 * compared. */
ry_status ryi_gemm_scalar_read(const ry_runtime *rt, ry_type type, const char *name, const void *given,
                               double value[2]);

ryi_gemm_scalar ryi_gemm_scalar_of(ry_type type, const double value[2]);

static inline bool ryi_gemm_scalar_is_zero(const double value[2])
{
    return value[0] == 0 && value[1] == 0;
}

#endif
