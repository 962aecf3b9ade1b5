/* The peers on the CPU: the system's CBLAS, and FFTW where it is built in. */
#include "data.h"

#include <cblas.h>
#include <dlfcn.h>
#include <omp.h>
#include <string.h>

static void start(int threads)
{
    /* OpenBLAS's pthread build does not follow OpenMP's count. */
    void (*const set_threads)(int) = (void (*)(int))dlsym(RTLD_DEFAULT, "openblas_set_num_threads");
    if (set_threads != NULL)
        set_threads(threads);
#ifdef HAVE_FFTW
    bench_fftw_start(threads);
#endif
}

static void copy(void *dst, const void *src, size_t bytes)
{
#pragma omp parallel
    {
        const size_t threads = (size_t)omp_get_num_threads(), thread = (size_t)omp_get_thread_num();
        const size_t first = bytes * thread / threads, last = bytes * (thread + 1) / threads;
        memcpy((char *)dst + first, (const char *)src + first, last - first);
    }
}

static void dot(ry_type type, int n, const void *x, const void *y, void *result)
{
    if (type == RY_F32)
        *(float *)result = cblas_sdot(n, x, 1, y, 1);
    else if (type == RY_F64)
        *(double *)result = cblas_ddot(n, x, 1, y, 1);
    else
        (type == RY_CF32 ? cblas_cdotc_sub : cblas_zdotc_sub)(n, x, 1, y, 1, result);
}

static void nrm2(ry_type type, int n, const void *x, void *result)
{
    if (bench_types[type].real == RY_F32)
        *(float *)result = type == RY_F32 ? cblas_snrm2(n, x, 1) : cblas_scnrm2(n, x, 1);
    else
        *(double *)result = type == RY_F64 ? cblas_dnrm2(n, x, 1) : cblas_dznrm2(n, x, 1);
}

static void asum(ry_type type, int n, const void *x, void *result)
{
    if (type == RY_F32)
        *(float *)result = cblas_sasum(n, x, 1);
    else
        *(double *)result = cblas_dasum(n, x, 1);
}

static int iamax(ry_type type, int n, const void *x)
{
    return (int)(type == RY_F32 ? cblas_isamax(n, x, 1) : cblas_idamax(n, x, 1));
}

static enum CBLAS_TRANSPOSE transpose(char op)
{
    return op == 'N' ? CblasNoTrans : op == 'T' ? CblasTrans : CblasConjTrans;
}

static void gemm(const bench_product *p)
{
    const enum CBLAS_TRANSPOSE op_a = transpose(p->op_a), op_b = transpose(p->op_b);
    const bench_type *type = &bench_types[p->type];
    if (p->type == RY_F32)
        cblas_sgemm(CblasColMajor, op_a, op_b, p->m, p->n, p->k, 1, p->a, p->lda, p->b, p->ldb, 0, p->c,
                    p->m);
    else if (p->type == RY_F64)
        cblas_dgemm(CblasColMajor, op_a, op_b, p->m, p->n, p->k, 1, p->a, p->lda, p->b, p->ldb, 0, p->c,
                    p->m);
    else
        (p->type == RY_CF32 ? cblas_cgemm : cblas_zgemm)(CblasColMajor, op_a, op_b, p->m, p->n, p->k,
                                                         type->one, p->a, p->lda, p->b, p->ldb, type->zero,
                                                         p->c, p->m);
}

const bench_vendor bench_cpu_vendor = {
    .blas_name = "CBLAS",
    .start = start,
    .copy = copy,
    .dot = dot,
    .nrm2 = nrm2,
    .asum = asum,
    .iamax = iamax,
    .gemm = gemm,
#ifdef HAVE_FFTW
    .fft = &bench_fftw,
#endif
};
