/* What the host and the kernels for small and tall products agree on. */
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

#endif
