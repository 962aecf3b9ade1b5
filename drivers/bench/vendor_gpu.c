/*
 * The peers on the GPU: the driver, cuBLAS and CUB, on the default stream of the runtime's context. They
 * are opened at run time and declared here, so that the benchmark builds without the CUDA Toolkit.
 */
#include "data.h"

enum { TYPES = RY_CF64 + 1 };
enum { HOST_POINTERS, DEVICE_POINTERS };
enum { COMPUTE_32F = 68, COMPUTE_32I = 72, DEFAULT_ALGORITHM = -1 };
enum { CAPTURE_RELAXED = 2, WORKSPACE_BYTES = 32 << 20 };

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
    int (*allocate)(void **memory, size_t bytes);
    int (*begin_capture)(void *stream, int mode);
    int (*end_capture)(void *stream, void **graph);
    int (*instantiate)(void **executable, void *graph, unsigned long long flags);
    int (*launch)(void *executable, void *stream);
    int (*destroy_graph)(void *graph);
    int (*destroy_executable)(void *executable);
} driver;

static struct {
    void *handle;
    void *workspace;
    int pointer_mode;
    int (*create)(void **handle);
    int (*dot[TYPES])(void *handle, int n, const void *x, int incx, const void *y, int incy, void *result);
    int (*nrm2[TYPES])(void *handle, int n, const void *x, int incx, void *result);
    int (*asum[TYPES])(void *handle, int n, const void *x, int incx, void *result);
    int (*iamax[TYPES])(void *handle, int n, const void *x, int incx, int *result);
    int (*gemm[TYPES])(void *handle, int op_a, int op_b, int m, int n, int k, const void *alpha,
                       const void *a, int lda, const void *b, int ldb, const void *beta, void *c, int ldc);
    int (*gemm_strided[TYPES])(void *handle, int op_a, int op_b, int m, int n, int k, const void *alpha,
                               const void *a, int lda, long long stride_a, const void *b, int ldb,
                               long long stride_b, const void *beta, void *c, int ldc, long long stride_c,
                               int count);
    int (*gemm_array[TYPES])(void *handle, int op_a, int op_b, int m, int n, int k, const void *alpha,
                             const void *a, int lda, const void *b, int ldb, const void *beta, void *c,
                             int ldc, int count);
    int (*gemm_mixed)(void *handle, int op_a, int op_b, int m, int n, int k, const void *alpha, const void *a,
                      int type_a, int lda, const void *b, int type_b, int ldb, const void *beta, void *c,
                      int type_c, int ldc, int compute_type, int algorithm);
    int (*set_stream)(void *handle, void *stream);
    int (*set_pointer_mode)(void *handle, int mode);
    int (*set_workspace)(void *handle, void *workspace, size_t bytes);
    int (*axpy[TYPES])(void *handle, int n, const void *a, const void *x, int incx, void *y, int incy);
    int (*geam[TYPES])(void *handle, int op_x, int op_y, int m, int n, const void *a, const void *x, int ldx,
                       const void *b, const void *y, int ldy, void *z, int ldz);
    int (*copy)(void *handle, int n, const double *x, int incx, double *y, int incy);
    int (*scal)(void *handle, int n, const double *a, double *x, int incx);
    int (*trsm)(void *handle, int side, int triangle, int op, int diagonal, int m, int n, const double *alpha,
                const double *a, int lda, double *b, int ldb);
} cublas;

static struct {
    int (*start)(void);
    int (*reduce)(bool single, int n, const void *x, const void *y, double *result);
} cub;

static const bench_symbol driver_symbols[] = {
    {"cuInit", &driver.init},
    {"cuDriverGetVersion", &driver.get_version},
    {"cuDeviceGet", &driver.get_device},
    {"cuDevicePrimaryCtxRetain", &driver.retain_context},
    {"cuCtxSetCurrent", &driver.set_context},
    {"cuMemcpyDtoDAsync_v2", &driver.copy},
    {"cuStreamSynchronize", &driver.synchronize},
    {"cuMemAlloc_v2", &driver.allocate},
    {"cuStreamBeginCapture_v2", &driver.begin_capture},
    {"cuStreamEndCapture", &driver.end_capture},
    {"cuGraphInstantiateWithFlags", &driver.instantiate},
    {"cuGraphLaunch", &driver.launch},
    {"cuGraphDestroy", &driver.destroy_graph},
    {"cuGraphExecDestroy", &driver.destroy_executable},
    {0},
};

static const bench_symbol cublas_symbols[] = {
    {"cublasCreate_v2", &cublas.create},
    {"cublasSdot_v2", &cublas.dot[RY_F32]},
    {"cublasDdot_v2", &cublas.dot[RY_F64]},
    {"cublasCdotc_v2", &cublas.dot[RY_CF32]},
    {"cublasZdotc_v2", &cublas.dot[RY_CF64]},
    {"cublasSnrm2_v2", &cublas.nrm2[RY_F32]},
    {"cublasDnrm2_v2", &cublas.nrm2[RY_F64]},
    {"cublasScnrm2_v2", &cublas.nrm2[RY_CF32]},
    {"cublasDznrm2_v2", &cublas.nrm2[RY_CF64]},
    {"cublasSasum_v2", &cublas.asum[RY_F32]},
    {"cublasDasum_v2", &cublas.asum[RY_F64]},
    {"cublasIsamax_v2", &cublas.iamax[RY_F32]},
    {"cublasIdamax_v2", &cublas.iamax[RY_F64]},
    {"cublasSgemm_v2", &cublas.gemm[RY_F32]},
    {"cublasDgemm_v2", &cublas.gemm[RY_F64]},
    {"cublasCgemm_v2", &cublas.gemm[RY_CF32]},
    {"cublasZgemm_v2", &cublas.gemm[RY_CF64]},
    {"cublasSgemmStridedBatched", &cublas.gemm_strided[RY_F32]},
    {"cublasDgemmStridedBatched", &cublas.gemm_strided[RY_F64]},
    {"cublasCgemmStridedBatched", &cublas.gemm_strided[RY_CF32]},
    {"cublasZgemmStridedBatched", &cublas.gemm_strided[RY_CF64]},
    {"cublasSgemmBatched", &cublas.gemm_array[RY_F32]},
    {"cublasDgemmBatched", &cublas.gemm_array[RY_F64]},
    {"cublasCgemmBatched", &cublas.gemm_array[RY_CF32]},
    {"cublasZgemmBatched", &cublas.gemm_array[RY_CF64]},
    {"cublasGemmEx", &cublas.gemm_mixed},
    {"cublasSetStream_v2", &cublas.set_stream},
    {"cublasSetPointerMode_v2", &cublas.set_pointer_mode},
    {"cublasSetWorkspace_v2", &cublas.set_workspace},
    {"cublasDaxpy_v2", &cublas.axpy[RY_F64]},
    {"cublasZaxpy_v2", &cublas.axpy[RY_CF64]},
    {"cublasDgeam", &cublas.geam[RY_F64]},
    {"cublasZgeam", &cublas.geam[RY_CF64]},
    {"cublasDcopy_v2", &cublas.copy},
    {"cublasDscal_v2", &cublas.scal},
    {"cublasDtrsm_v2", &cublas.trsm},
    {0},
};

static const bench_symbol cub_symbols[] = {
    {"bench_cub_start", &cub.start}, {"bench_cub_reduce", &cub.reduce}, {0}};

void bench_load_from_toolkit(const char *soname_13, const char *soname_12, const bench_symbol *symbols)
{
    if (!(driver.version >= 13000 && bench_load(soname_13, symbols)) && !bench_load(soname_12, symbols))
        bench_fail("cannot load %s or %s; add its directory to LD_LIBRARY_PATH", soname_13, soname_12);
}

static void start(int threads)
{
    (void)threads;
    if (!bench_load("libcuda.so.1", driver_symbols))
        bench_fail("cannot load libcuda.so.1");
    BENCH_CHECK(driver.get_version(&driver.version));
}

void bench_bare_context(void)
{
    int device;
    void *context;
    start(1);
    BENCH_CHECK(driver.init(0));
    BENCH_CHECK(driver.get_device(&device, 0));
    BENCH_CHECK(driver.retain_context(&context, device));
    BENCH_CHECK(driver.set_context(context));
}

static void copy(void *dst, const void *src, size_t bytes)
{
    BENCH_CHECK(driver.copy(dst, src, bytes, NULL));
    BENCH_CHECK(driver.synchronize(NULL));
}

static void need_cublas(void)
{
    if (cublas.handle == NULL) {
        bench_load_from_toolkit("libcublas.so.13", "libcublas.so.12", cublas_symbols);
        BENCH_CHECK(cublas.create(&cublas.handle));
    }
}

static void dot(ry_type type, int n, const void *x, const void *y, void *result)
{
    need_cublas();
    BENCH_CHECK(cublas.dot[type](cublas.handle, n, x, 1, y, 1, result));
}

static void nrm2(ry_type type, int n, const void *x, void *result)
{
    need_cublas();
    BENCH_CHECK(cublas.nrm2[type](cublas.handle, n, x, 1, result));
}

static void asum(ry_type type, int n, const void *x, void *result)
{
    need_cublas();
    BENCH_CHECK(cublas.asum[type](cublas.handle, n, x, 1, result));
}

static int iamax(ry_type type, int n, const void *x)
{
    int from_one;
    need_cublas();
    BENCH_CHECK(cublas.iamax[type](cublas.handle, n, x, 1, &from_one));
    return from_one - 1;
}

static int operation(char op)
{
    return op == 'N' ? 0 : op == 'T' ? 1 : 2;
}

static void queue_gemm(const bench_product *p)
{
    const bench_type *type = &bench_types[p->type];
    need_cublas();
    BENCH_CHECK(cublas.gemm[p->type](cublas.handle, operation(p->op_a), operation(p->op_b), p->m, p->n, p->k,
                                     type->one, p->a, p->lda, p->b, p->ldb, type->zero, p->c, p->m));
}

static void wait_for_queue(void)
{
    BENCH_CHECK(driver.synchronize(NULL));
}

static void gemm(const bench_product *p)
{
    queue_gemm(p);
    wait_for_queue();
}

/* Beyond the BLAS, single products of halves, and of bytes in the form that the tensor cores take. */
static bool takes(const bench_batch *p)
{
    if (bench_batch_is_blas(p))
        return true;
    if (p->count > 1 || p->pointers)
        return false;
    if (p->type == RY_F16 || p->type == RY_BF16)
        return p->scalar_type == RY_F32 && (p->result_type == p->type || p->result_type == RY_F32);
    return p->type == RY_S8 && p->result_type == RY_S32 && p->scalar_type == RY_S32 && p->op[0] == 'T' &&
           p->op[1] == 'N' && (p->m | p->k | p->ld[0] | p->ld[1] | p->ld[2]) % 4 == 0 &&
           *(const int32_t *)p->alpha == 1 && *(const uint32_t *)p->beta <= 1;
}

static void batch(const bench_batch *p)
{
    static const int data_types[] = {[RY_F32] = 0, [RY_F16] = 2, [RY_S8] = 3, [RY_S32] = 10, [RY_BF16] = 14};
    const int op_a = operation(p->op[0]), op_b = operation(p->op[1]), *ld = p->ld;
    void *a = p->data[0], *b = p->data[1], *c = p->data[2];
    need_cublas();
    if (!bench_batch_is_blas(p))
        BENCH_CHECK(cublas.gemm_mixed(cublas.handle, op_a, op_b, p->m, p->n, p->k, p->alpha, a,
                                      data_types[p->type], ld[0], b, data_types[p->type], ld[1], p->beta, c,
                                      data_types[p->result_type], ld[2],
                                      p->type == RY_S8 ? COMPUTE_32I : COMPUTE_32F, DEFAULT_ALGORITHM));
    else if (p->pointers)
        BENCH_CHECK(cublas.gemm_array[p->type](cublas.handle, op_a, op_b, p->m, p->n, p->k, p->alpha, a,
                                               ld[0], b, ld[1], p->beta, c, ld[2], p->count));
    else if (p->count > 1)
        BENCH_CHECK(cublas.gemm_strided[p->type](cublas.handle, op_a, op_b, p->m, p->n, p->k, p->alpha, a,
                                                 ld[0], p->stride[0], b, ld[1], p->stride[1], p->beta, c,
                                                 ld[2], p->stride[2], p->count));
    else
        BENCH_CHECK(cublas.gemm[p->type](cublas.handle, op_a, op_b, p->m, p->n, p->k, p->alpha, a, ld[0], b,
                                         ld[1], p->beta, c, ld[2]));
    wait_for_queue();
}

static void axpy(ry_type type, int n, const void *a, const void *x, void *y)
{
    need_cublas();
    BENCH_CHECK(cublas.axpy[type](cublas.handle, n, a, x, 1, y, 1));
}

/* geam works in tiles, which one long column would leave mostly empty. */
static void combine(ry_type type, int n, const void *a, const void *x, const void *b, const void *y, void *z)
{
    const int height = n > 1 << 20 ? 8192 : 256, m = n % height == 0 ? height : n;
    need_cublas();
    BENCH_CHECK(
        cublas.geam[type](cublas.handle, operation('N'), operation('N'), m, n / m, a, x, m, b, y, m, z, m));
}

static void queue_dot(ry_type type, int n, const void *x, const void *y, void *result)
{
    need_cublas();
    BENCH_CHECK(cublas.set_pointer_mode(cublas.handle, DEVICE_POINTERS));
    dot(type, n, x, y, result);
    BENCH_CHECK(cublas.set_pointer_mode(cublas.handle, cublas.pointer_mode));
}

static void copy_doubles(int n, const double *x, double *y)
{
    need_cublas();
    BENCH_CHECK(cublas.copy(cublas.handle, n, x, 1, y, 1));
}

static void scale(int n, const double *a, double *x)
{
    need_cublas();
    BENCH_CHECK(cublas.scal(cublas.handle, n, a, x, 1));
}

/* cuBLAS divides only in its triangular solves. */
static void scale_by_ratio(int n, const double *a, const double *b, double *x)
{
    enum { LEFT = 0, LOWER = 0, NOT_UNIT = 0 };
    need_cublas();
    BENCH_CHECK(cublas.trsm(cublas.handle, LEFT, LOWER, operation('N'), NOT_UNIT, 1, n, a, b, 1, x, 1));
}

static void direct_cublas(ry_stream stream, int pointer_mode)
{
    need_cublas();
    cublas.pointer_mode = pointer_mode;
    BENCH_CHECK(cublas.set_stream(cublas.handle, stream));
    BENCH_CHECK(cublas.set_pointer_mode(cublas.handle, pointer_mode));
}

static void *record(ry_stream stream, void (*work)(void *state), void *state)
{
    void *graph, *executable;
    direct_cublas(stream, DEVICE_POINTERS);
    /* Without a workspace of its own, cuBLAS would put allocations in the graph. */
    if (cublas.workspace == NULL)
        BENCH_CHECK(driver.allocate(&cublas.workspace, WORKSPACE_BYTES));
    BENCH_CHECK(cublas.set_workspace(cublas.handle, cublas.workspace, WORKSPACE_BYTES));
    work(state);
    BENCH_CHECK(driver.synchronize(stream));
    BENCH_CHECK(driver.begin_capture(stream, CAPTURE_RELAXED));
    work(state);
    BENCH_CHECK(driver.end_capture(stream, &graph));
    direct_cublas(NULL, HOST_POINTERS);
    BENCH_CHECK(driver.instantiate(&executable, graph, 0));
    BENCH_CHECK(driver.destroy_graph(graph));
    return executable;
}

static void run_graph(void *graph)
{
    BENCH_CHECK(driver.launch(graph, NULL));
    wait_for_queue();
}

static void destroy_graph(void *graph)
{
    BENCH_CHECK(driver.destroy_executable(graph));
}

const char *bench_cub_open(void)
{
    static const char *problem;
    if (cub.start != NULL)
        return problem;
    if (!bench_load("librankyard-bench-cub.so", cub_symbols))
        return "CUB, as librankyard-bench-cub.so was not found";
    if (cub.start() != 0)
        problem = "CUB, which was not built for this GPU or driver (see NVCCFLAGS)";
    return problem;
}

double bench_cub_sum(ry_type type, int n, const void *x, const void *y)
{
    double sum;
    BENCH_CHECK(cub.reduce(type == RY_F32, n, x, y, &sum));
    return sum;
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
    .takes = takes,
    .batch = batch,
    .queue = &(const bench_vendor_queue){axpy, combine, queue_dot, copy_doubles, scale, scale_by_ratio,
                                         queue_gemm, wait_for_queue},
    .graphs = &(const bench_vendor_graphs){record, run_graph, destroy_graph},
    .fft = &bench_cufft,
};
