/* What the host and the kernels for small, tall and short products agree on. */
#ifndef RYI_GEMM_LAUNCH_H
#define RYI_GEMM_LAUNCH_H

#include "base/portable.h"

typedef struct ryi_gemm_launch {
    const void *a, *b, *c;
    void *d;
    double *slots;            /* Of a tall product: each slice's sums. */
    const void *on_device[2]; /* alpha and beta, or NULL. */
    double on_host[2][2];     /* Otherwise their bytes. */
    int64_t count;            /* Entries of a batch, or the k of a tall product. */
    int slices;
    int d_offset; /* In elements of shared memory; 0 when D reuses A's and B's. */
} ryi_gemm_launch;

/* In parts of elements. */
typedef struct ryi_direct_strides {
    int64_t row, column, entry;
} ryi_direct_strides;

/* A tile of "direct" is so many rows by so many real columns. A warp loads so much of k at once. */
enum { RYI_DIRECT_HEIGHT = 16, RYI_DIRECT_LINES = 16, RYI_DIRECT_DEPTH = 16, RYI_DIRECT_WARPS = 16 };

typedef struct ryi_direct_shape {
    ryi_direct_strides strides[4]; /* Of A, B, C and D. */
    int m, n, k, batch;
    int slices; /* The warps of a tile: a power of two. */
    int spread; /* The blocks of a tile. Several are a cluster, and have RYI_DIRECT_WARPS slices each. */
    bool conjugate[2], pointers;
} ryi_direct_shape;

typedef struct ryi_direct_launch {
    ryi_gemm_launch with;
    ryi_direct_shape shape;
} ryi_direct_launch;

#endif
