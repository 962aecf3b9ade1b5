/* libxsmm as a peer for batches of small matrices: a threaded loop over its kernel for the shape. */
#include "data.h"

#include <libxsmm.h>

static libxsmm_xmmfunction kernel_for(const bench_batch *p)
{
    const int flags = p->op[1] == 'N' ? LIBXSMM_GEMM_FLAG_NONE : LIBXSMM_GEMM_FLAG_TRANS_B;
    const int prefetch = LIBXSMM_GEMM_PREFETCH_NONE;
    const int *ld = p->ld;
    if (p->type == RY_F32)
        return (libxsmm_xmmfunction){.smm = libxsmm_smmdispatch(p->m, p->n, p->k, &ld[0], &ld[1], &ld[2],
                                                                p->alpha, p->beta, &flags, &prefetch)};
    return (libxsmm_xmmfunction){.dmm = libxsmm_dmmdispatch(p->m, p->n, p->k, &ld[0], &ld[1], &ld[2],
                                                            p->alpha, p->beta, &flags, &prefetch)};
}

/* It has no complex kernels and none for a transposed A, and gives none unless alpha is 1 and beta 0 or 1. */
static bool takes(const bench_batch *p)
{
    return (p->type == RY_F32 || p->type == RY_F64) && p->op[0] == 'N' && p->count > 1 &&
           (double)p->m * p->n * p->k <= LIBXSMM_MAX_MNK && kernel_for(p).xmm != NULL;
}

static void run(const bench_batch *p)
{
    const libxsmm_xmmfunction kernel = kernel_for(p);
    const int bytes = bench_types[p->type].bytes;
#pragma omp parallel for schedule(static)
    for (int i = 0; i < p->count; i++)
        kernel.xmm(bench_batch_entry(p, 0, i, bytes), bench_batch_entry(p, 1, i, bytes),
                   bench_batch_entry(p, 2, i, bytes));
}

const bench_vendor_small bench_xsmm = {"libxsmm", takes, run};
