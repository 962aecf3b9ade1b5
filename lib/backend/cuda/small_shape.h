/* How kernels/gemm_small.cu divides a batch among blocks and threads. Needs no GPU. */
#ifndef RYI_CUDA_SMALL_SHAPE_H
#define RYI_CUDA_SMALL_SHAPE_H

#include "backend/product.h"

typedef struct ryi_small_shape {
    int threads, entries; /* Of a block. */
    bool tensor;          /* Warps multiply on the tensor cores. */
    int tile[2],
        workers[2];      /* A thread's or a warp's rows and columns, and how many of them share an entry. */
    int inputs, outputs; /* The elements of shared memory that A with B, and D, take. */
    bool late_c;         /* A large entry's C is loaded only once A and B have made room for it. */
    char prelude[1024];
} ryi_small_shape;

enum { RYI_SMALL_VARIANTS = 15 };

/* Whether a plain matrix's columns are its contiguous runs. */
static inline bool ryi_small_by_rows(const ryi_matrix *x)
{
    return x->rows.stride == 1;
}

/* For plain matrices of one floating-point type. A GPU with `fast_tensors` has 160 KiB of shared memory for a
 * block, and any other 64. False if an entry is too large for a block. */
bool ryi_small_shape_of(const ryi_product *product, bool fast_tensors, int variant, ryi_small_shape *shape);

#endif
