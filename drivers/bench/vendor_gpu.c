/*
 * The peers on the GPU: the driver, cuBLAS and cuFFT, on the default stream of the runtime's context. They
 * are opened at run time and declared here, so that the benchmark builds without the CUDA Toolkit.
 */
#include "data.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TYPES = RY_CF64 + 1, CUFFT_C2C = 0x29, CUFFT_Z2Z = 0x69, CUFFT_FORWARD = -1 };

/* Each call returns 0 for success. Arrays are indexed by ry_type. */
static struct {
    int version;
    int (*init)(unsigned flags);
    int (*get_version)(int *version);
    int (*get_device)(int *device, int number);
    int (*retain_context)(void **context, int device);
    int (*set_context)(void *context);
    int (*copy)(void *dst, const void *src, size_t bytes, void *stream);
    int (*synchronize)(void *stream);
} driver;

static struct {
    void *handle;
    int (*create)(void **handle);
    int (*dot[TYPES])(void *handle, int n, const void *x, int incx, const void *y, int incy, void *result);
    int (*nrm2[TYPES])(void *handle, int n, const void *x, int incx, void *result);
    int (*asum[TYPES])(void *handle, int n, const void *x, int incx, void *result);
    int (*iamax[TYPES])(void *handle, int n, const void *x, int incx, int *result);
    int (*gemm[TYPES])(void *handle, int op_a, int op_b, int m, int n, int k, const void *alpha,
                       const void *a, int lda, const void *b, int ldb, const void *beta, void *c, int ldc);
} cublas;

static struct {
    int (*plan)(int *plan, int ndims, const int *extents, const int *in_embed, int in_stride, int in_distance,
                const int *out_embed, int out_stride, int out_distance, int type, int batch);
    int (*run[TYPES])(int plan, void *in, void *out, int sign);
    int (*destroy)(int plan);
} cufft;

typedef struct symbol {
    const char *name;
    void *pointer;
} symbol;

static const symbol driver_symbols[] = {
    {"cuInit", &driver.init},
    {"cuDriverGetVersion", &driver.get_version},
    {"cuDeviceGet", &driver.get_device},
    {"cuDevicePrimaryCtxRetain", &driver.retain_context},
    {"cuCtxSetCurrent", &driver.set_context},
    {"cuMemcpyDtoDAsync_v2", &driver.copy},
    {"cuStreamSynchronize", &driver.synchronize},
    {0},
};

static const symbol cublas_symbols[] = {
    {"cublasCreate_v2", &cublas.create},        {"cublasSdot_v2", &cublas.dot[RY_F32]},
    {"cublasDdot_v2", &cublas.dot[RY_F64]},     {"cublasCdotc_v2", &cublas.dot[RY_CF32]},
    {"cublasZdotc_v2", &cublas.dot[RY_CF64]},   {"cublasSnrm2_v2", &cublas.nrm2[RY_F32]},
    {"cublasDnrm2_v2", &cublas.nrm2[RY_F64]},   {"cublasScnrm2_v2", &cublas.nrm2[RY_CF32]},
    {"cublasDznrm2_v2", &cublas.nrm2[RY_CF64]}, {"cublasSasum_v2", &cublas.asum[RY_F32]},
    {"cublasDasum_v2", &cublas.asum[RY_F64]},   {"cublasIsamax_v2", &cublas.iamax[RY_F32]},
    {"cublasIdamax_v2", &cublas.iamax[RY_F64]}, {"cublasSgemm_v2", &cublas.gemm[RY_F32]},
    {"cublasDgemm_v2", &cublas.gemm[RY_F64]},   {"cublasCgemm_v2", &cublas.gemm[RY_CF32]},
    {"cublasZgemm_v2", &cublas.gemm[RY_CF64]},  {0},
};

static const symbol cufft_symbols[] = {
    {"cufftPlanMany", &cufft.plan},
    {"cufftExecC2C", &cufft.run[RY_CF32]},
    {"cufftExecZ2Z", &cufft.run[RY_CF64]},
    {"cufftDestroy", &cufft.destroy},
    {0},
};

#define CHECK(call) check((call), #call)

static void check(int status, const char *call)
{
    if (status != 0)
        bench_fail("%s failed with status %d", call, status);
}

static bool load(const char *soname, const symbol *symbols)
{
    char in_toolkit[PATH_MAX];
    snprintf(in_toolkit, sizeof in_toolkit, "%s/%s", CUDA_LIBRARY_DIR, soname);
    void *library = dlopen(soname, RTLD_LAZY);
    if (library == NULL && (library = dlopen(in_toolkit, RTLD_LAZY)) == NULL)
        return false;
    for (; symbols->name != NULL; symbols++) {
        const void *address = dlsym(library, symbols->name);
        if (address == NULL)
            bench_fail("%s", dlerror());
        memcpy(symbols->pointer, &address, sizeof address);
    }
    return true;
}

static void load_from_toolkit(const char *soname_13, const char *soname_12, const symbol *symbols)
{
    if (!(driver.version >= 13000 && load(soname_13, symbols)) && !load(soname_12, symbols))
        bench_fail("cannot load %s or %s; add its directory to LD_LIBRARY_PATH", soname_13, soname_12);
}

static void start(int threads)
{
    (void)threads;
    if (!load("libcuda.so.1", driver_symbols))
        bench_fail("cannot load libcuda.so.1");
    CHECK(driver.get_version(&driver.version));
}

void bench_bare_context(void)
{
    int device;
    void *context;
    start(1);
    CHECK(driver.init(0));
    CHECK(driver.get_device(&device, 0));
    CHECK(driver.retain_context(&context, device));
    CHECK(driver.set_context(context));
}

static void copy(void *dst, const void *src, size_t bytes)
{
    CHECK(driver.copy(dst, src, bytes, NULL));
    CHECK(driver.synchronize(NULL));
}

static void need_cublas(void)
{
    if (cublas.handle == NULL) {
        load_from_toolkit("libcublas.so.13", "libcublas.so.12", cublas_symbols);
        CHECK(cublas.create(&cublas.handle));
    }
}

static void dot(ry_type type, int n, const void *x, const void *y, void *result)
{
    need_cublas();
    CHECK(cublas.dot[type](cublas.handle, n, x, 1, y, 1, result));
}

static void nrm2(ry_type type, int n, const void *x, void *result)
{
    need_cublas();
    CHECK(cublas.nrm2[type](cublas.handle, n, x, 1, result));
}

static void asum(ry_type type, int n, const void *x, void *result)
{
    need_cublas();
    CHECK(cublas.asum[type](cublas.handle, n, x, 1, result));
}

static int iamax(ry_type type, int n, const void *x)
{
    int from_one;
    need_cublas();
    CHECK(cublas.iamax[type](cublas.handle, n, x, 1, &from_one));
    return from_one - 1;
}

static int operation(char op)
{
    return op == 'N' ? 0 : op == 'T' ? 1 : 2;
}

static void gemm(const bench_product *p)
{
    const bench_type *type = &bench_types[p->type];
    need_cublas();
    CHECK(cublas.gemm[p->type](cublas.handle, operation(p->op_a), operation(p->op_b), p->m, p->n, p->k,
                               type->one, p->a, p->lda, p->b, p->ldb, type->zero, p->c, p->m));
    CHECK(driver.synchronize(NULL));
}

static void *plan_fft(const bench_transform *transform)
{
    if (cufft.plan == NULL)
        load_from_toolkit("libcufft.so.12", "libcufft.so.11", cufft_symbols);
    int *plan = bench_allocate(sizeof *plan);
    CHECK(cufft.plan(plan, transform->ndims, transform->extents, NULL, 1, 0, NULL, 1, 0,
                     transform->type == RY_CF32 ? CUFFT_C2C : CUFFT_Z2Z, 1));
    return plan;
}

static void run_fft(void *plan, ry_type type, void *in, void *out)
{
    CHECK(cufft.run[type](*(const int *)plan, in, out, CUFFT_FORWARD));
    CHECK(driver.synchronize(NULL));
}

static void destroy_fft(void *plan, ry_type type)
{
    (void)type;
    CHECK(cufft.destroy(*(const int *)plan));
    free(plan);
}

const bench_vendor bench_gpu_vendor = {
    .blas_name = "cuBLAS",
    .start = start,
    .copy = copy,
    .dot = dot,
    .nrm2 = nrm2,
    .asum = asum,
    .iamax = iamax,
    .gemm = gemm,
    .fft = &(const bench_vendor_fft){"cuFFT", plan_fft, run_fft, destroy_fft},
};
