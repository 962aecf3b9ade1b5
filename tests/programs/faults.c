/* Preloaded into rankyard-info: FAULT is "results", "allocation" or "hang", in this process alone. */
#include <rankyard.h>

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REAL(call) ((__typeof__(&(call)))dlsym(RTLD_NEXT, #call))

static bool is_faulty(const char *name)
{
    const char *fault = getenv("FAULT");
    return fault != NULL && strcmp(fault, name) == 0;
}

/* Moves the first number of a result in host memory a little. */
static ry_status spoil(ry_status status, void *result)
{
    if (status == RY_OK && is_faulty("results"))
        *(double *)result *= 1 + 1e-6;
    return status;
}

ry_status ry_alloc(ry_runtime *rt, size_t bytes, void **ptr)
{
    return REAL(ry_alloc)(rt, is_faulty("allocation") ? SIZE_MAX / 2 : bytes, ptr);
}

ry_status ry_copy_async(ry_runtime *rt, void *dst, const void *src, size_t bytes, ry_stream stream)
{
    return spoil(REAL(ry_copy_async)(rt, dst, src, bytes, stream), dst);
}

ry_status ry_dot(ry_runtime *rt, ry_type type, int64_t n, const void *x, const void *y, double *result)
{
    while (is_faulty("hang"))
        pause();
    return spoil(REAL(ry_dot)(rt, type, n, x, y, result), result);
}

ry_status ry_fft(ry_runtime *rt, ry_type type, int ndims, const int64_t *extents, int sign, const void *in,
                 void *out)
{
    return spoil(REAL(ry_fft)(rt, type, ndims, extents, sign, in, out), out);
}

ry_status ry_dist_fft_run(ry_dist_fft *plan, int sign, const void *in, void *out, ry_stream stream)
{
    return spoil(REAL(ry_dist_fft_run)(plan, sign, in, out, stream), out);
}

ry_status ry_conv_run(ry_conv *plan, const void *in, void *out, ry_stream stream)
{
    return spoil(REAL(ry_conv_run)(plan, in, out, stream), out);
}

ry_status ry_gemm(ry_runtime *rt, ry_type type, char op_a, char op_b, int64_t m, int64_t n, int64_t k,
                  const void *alpha, const void *a, int64_t lda, const void *b, int64_t ldb, const void *beta,
                  void *c, int64_t ldc)
{
    return spoil(REAL(ry_gemm)(rt, type, op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc), c);
}

ry_status ry_dist_gemm_run(ry_dist_gemm *plan, const ry_dist_gemm_args *args)
{
    return spoil(REAL(ry_dist_gemm_run)(plan, args), args->c);
}

ry_status ry_stripes_run(ry_stripes *plan, const ry_stripes_args *args)
{
    return spoil(REAL(ry_stripes_run)(plan, args), args->c);
}
