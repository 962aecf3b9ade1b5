/* The libraries that a program would call without Rankyard: one table for the CPU and one for the GPU. */
#ifndef BENCH_VENDOR_H
#define BENCH_VENDOR_H

#include <rankyard/types.h>

#include <stdbool.h>

/* Packed column-major operands of c = op(a) op(b). */
typedef struct bench_product {
    ry_type type;
    char op_a, op_b;
    int m, n, k, lda, ldb;
    const void *a, *b;
    void *c;
} bench_product;

typedef struct bench_transform {
    ry_type type;
    int ndims, extents[3];
    bool hurried; /* The first result matters, not the later ones. */
} bench_transform;

/* Out of place and forward. */
typedef struct bench_vendor_fft {
    const char *name;
    void *(*plan)(const bench_transform *transform);
    void (*run)(void *plan, ry_type type, void *in, void *out);
    void (*destroy)(void *plan, ry_type type);
} bench_vendor_fft;

/* Calls are local and blocking, and end the job on failure. A library is loaded by its first call. */
typedef struct bench_vendor {
    const char *blas_name;
    void (*start)(int threads);
    void (*copy)(void *dst, const void *src, size_t bytes);
    /* `result` is a host number of `type`, or of its real part for nrm2. asum and iamax take real types. */
    void (*dot)(ry_type type, int n, const void *x, const void *y, void *result);
    void (*nrm2)(ry_type type, int n, const void *x, void *result);
    void (*asum)(ry_type type, int n, const void *x, void *result);
    int (*iamax)(ry_type type, int n, const void *x); /* From 0. */
    void (*gemm)(const bench_product *product);
    const bench_vendor_fft *fft; /* NULL on the CPU in a build without FFTW. */
} bench_vendor;

extern const bench_vendor bench_cpu_vendor, bench_gpu_vendor;

extern const bench_vendor_fft bench_fftw;
void bench_fftw_start(int threads);

/* What any CUDA program does first: loads the driver and makes GPU 0's primary context current. */
void bench_bare_context(void);

#endif
