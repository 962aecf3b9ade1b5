/* Products in cuBLAS's terms, and the calls that run them, with guards against its known defects. */
#ifndef RYI_CUDA_CUBLAS_H
#define RYI_CUDA_CUBLAS_H

#include "backend/cuda/gpu.h"
#include "backend/product.h"

/* With less workspace, cuBLAS may fail; with more, it is no faster. */
enum { RYI_CUBLAS_LEAST_WORKSPACE = 16 << 10, RYI_CUBLAS_MOST_WORKSPACE = 32 << 20 };

/* Column-major. */
typedef struct ryi_cublas_matrix {
    ry_type type;
    bool transposed, conjugate;
    int64_t ld, batch_stride;
} ryi_cublas_matrix;

/* D = alpha op(A) op(B) + beta D. */
typedef struct ryi_cublas_product {
    int64_t m, n, k, batch;
    ryi_cublas_matrix a, b, d;
    ry_type accumulator; /* Of the scalars too. */
    bool pointers, device_scalars;
    bool swapped; /* D is row-major, so this is the product of the transposes, and A and B change places. */
} ryi_cublas_product;

ry_status ryi_cublas_load(const ryi_cuda *cuda);

/* Makes the GPU's handle, if it has none yet. */
ry_status ryi_cublas_open(ryi_cuda *cuda);

void ryi_cublas_close(ryi_cuda *cuda);

/* RY_ERR_UNSUPPORTED, with the reason, if cuBLAS cannot take the product. Its C plays no part. */
ry_status ryi_cublas_describe(const ryi_product *product, ryi_cublas_product *described);

/* As much workspace as cuBLAS has a use for. */
size_t ryi_cublas_workspace(const ryi_product *product);

/* Queues the product. Everything is aligned to whole elements, and s8 to 4 bytes; `c` is ignored. */
ry_status ryi_cublas_run(ryi_cuda *cuda, const ryi_cublas_product *product,
                         const ryi_product_arguments *arguments, size_t workspace_bytes);

#endif
