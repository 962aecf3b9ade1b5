/* Matrix products. */
#ifndef RANKYARD_GEMM_H
#define RANKYARD_GEMM_H

#include "status.h"
#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * C = alpha op(A) op(B) + beta C, where C is m x n and op(A) is m x k. Matrices are column-major. An op is
 * 'N', 'T' (transpose) or 'C' (conjugate transpose), in either case. alpha and beta point to values of
 * `type`.
 *
 * When beta is 0, C is not read. When alpha or k is 0, A and B are not read and may be NULL. C must share no
 * element with an A or B that is read. Every pointer may be to host or device memory.
 *
 * Local, blocking, thread-safe.
 */
ry_status ry_gemm(ry_runtime *rt, ry_type type, char op_a, char op_b, int64_t m, int64_t n, int64_t k,
                  const void *alpha, const void *a, int64_t lda, const void *b, int64_t ldb, const void *beta,
                  void *c, int64_t ldc);

#ifdef __cplusplus
}
#endif

#endif
