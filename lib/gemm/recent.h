/* The plans behind ry_gemm. */
#ifndef RYI_GEMM_RECENT_H
#define RYI_GEMM_RECENT_H

#include "gemm/matrix.h"

/* A checked, column-major product in place. m and n are positive; a k of 0 only scales C. */
typedef struct ryi_gemm_shape {
    int64_t m, n, k, lda, ldb, ldc;
    ry_type type;
    ryi_op op_a, op_b;
} ryi_gemm_shape;

ryi_product ryi_shape_product(const ryi_gemm_shape *shape, size_t workspace_limit);

/* Runs the product with a cached plan, and waits for it. If it `streams`, it is as ryi_streamed_run. */
ry_status ryi_shape_run(ry_runtime *rt, ryi_device *device, const ryi_gemm_shape *shape, bool streams,
                        const ryi_product_arguments *arguments);

#endif
