/* The gemm table. */
#ifndef RYI_BACKEND_GEMM_H
#define RYI_BACKEND_GEMM_H

#include "backend/backend.h"

typedef enum ryi_op { RYI_OP_NONE, RYI_OP_TRANSPOSE, RYI_OP_ADJOINT } ryi_op;

/* A value of any type, as its real and imaginary parts. It is aligned as the GPU's complex types are. */
typedef union ryi_scalar {
    _Alignas(16) double f64[2];
    float f32[2];
} ryi_scalar;

/* A checked, column-major product. m and n are positive; a k of 0 only scales C. */
typedef struct ryi_gemm_shape {
    ry_type type;
    ryi_op op_a, op_b;
    int64_t m, n, k, lda, ldb, ldc;
} ryi_gemm_shape;

/* The matrices are in the device's memory and aligned for it. alpha is 0 if and only if k is. */
typedef struct ryi_gemm_arguments {
    ryi_scalar alpha, beta;
    const void *a, *b;
    void *c;
} ryi_gemm_arguments;

typedef struct ryi_gemm_ops {
    ry_status (*preload)(ryi_device *device);
    /* An engine is the vendor's state, for one product at a time. Both are NULL where there is none. */
    ry_status (*engine_create)(ryi_device *device, void **engine);
    void (*engine_destroy)(void *engine);
    /* Queues the product on `stream`. The engine is busy until it is done. */
    ry_status (*run)(ryi_device *device, void *engine, const ryi_gemm_shape *shape,
                     const ryi_gemm_arguments *arguments, ry_stream stream);
} ryi_gemm_ops;

#endif
