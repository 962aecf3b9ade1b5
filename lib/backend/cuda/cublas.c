/* Products in cuBLAS's terms, and the calls that run them, with guards against its known defects. */
#include "backend/cuda/cublas.h"

#include "base/log.h"
#include "base/options.h"
#include "base/size.h"
#include "base/type.h"

#include <cublas_v2.h>
#include <stdlib.h>
#include <string.h>

/* clang-format off */
#define CUBLAS_CALLS(X) \
    X(cublasCreate) X(cublasDestroy) X(cublasGetStatusName) X(cublasGetStatusString) \
    X(cublasSetMathMode) X(cublasSetStream) X(cublasSetWorkspace) X(cublasSetPointerMode) \
    X(cublasGemmEx_64) X(cublasGemmStridedBatchedEx_64) X(cublasGemmBatchedEx_64)
/* clang-format on */

static struct {
    CUBLAS_CALLS(RYI_CALL_POINTER)
} cublas;

static RYI_LIBRARY(library, cublas, CUBLAS_CALLS, "libcublas.so.13", "libcublas.so.12");

#define CUBLAS(call, ...) cublas_status(cublas.call(__VA_ARGS__), #call)

enum {
    /* Some kernels fail from 65536 entries. A multiple of 16 keeps each call as aligned as the first. */
    ENTRIES_PER_CALL = 65520,
    /* Wider s8 products may be refused. */
    S8_COLUMNS_PER_CALL = 65536,
    /* No shorter sum of s8 products overflows. The tensor cores may saturate one that does. */
    S8_TERMS = 1 << 17
};

typedef struct settings {
    ry_stream stream;
    void *workspace;
    size_t workspace_bytes;
    bool device_scalars, are_known;
} settings;

/* A handle takes milliseconds to make, so plans share one. Each call brings its own stream and workspace. */
typedef struct ryi_cublas {
    cublasHandle_t handle;
    pthread_mutex_t lock;
    settings last; /* A call that repeats them is spared setting them. */
} ryi_cublas;

/* Only these are asked for: cuBLAS may misread other combinations instead of refusing them. */
static const struct {
    ry_type input, accumulator, output;
} combinations[] = {
    {RY_F32, RY_F32, RY_F32},    {RY_F64, RY_F64, RY_F64},  {RY_CF32, RY_CF32, RY_CF32},
    {RY_CF64, RY_CF64, RY_CF64}, {RY_F16, RY_F32, RY_F16},  {RY_F16, RY_F32, RY_F32},
    {RY_BF16, RY_F32, RY_BF16},  {RY_BF16, RY_F32, RY_F32}, {RY_S8, RY_S32, RY_S32},
};

static const cudaDataType data_types[RYI_TYPE_COUNT] = {
    [RY_F16] = CUDA_R_16F,  [RY_BF16] = CUDA_R_16BF, [RY_F32] = CUDA_R_32F, [RY_F64] = CUDA_R_64F,
    [RY_CF32] = CUDA_C_32F, [RY_CF64] = CUDA_C_64F,  [RY_S8] = CUDA_R_8I,   [RY_S32] = CUDA_R_32I};

static const cublasComputeType_t compute_types[RYI_TYPE_COUNT] = {[RY_F32] = CUBLAS_COMPUTE_32F,
                                                                  [RY_CF32] = CUBLAS_COMPUTE_32F,
                                                                  [RY_F64] = CUBLAS_COMPUTE_64F,
                                                                  [RY_CF64] = CUBLAS_COMPUTE_64F,
                                                                  [RY_S32] = CUBLAS_COMPUTE_32I};

static ry_status cublas_status(cublasStatus_t result, const char *call)
{
    if (result == CUBLAS_STATUS_SUCCESS)
        return RY_OK;
    return RYI_FAIL(result == CUBLAS_STATUS_ALLOC_FAILED       ? RY_ERR_MEMORY
                    : result == CUBLAS_STATUS_EXECUTION_FAILED ? RY_ERR_DEVICE
                                                               : RY_ERR_LIBRARY,
                    "%s failed with %s: %s", call, cublas.cublasGetStatusName(result),
                    cublas.cublasGetStatusString(result));
}

ry_status ryi_cublas_load(const ryi_cuda *cuda)
{
    return ryi_library_load(&library, cuda->driver_version);
}

static void log_precision_variables(const ry_options *options)
{
    static const char *const names[] = {"NVIDIA_TF32_OVERRIDE", "CUBLAS_EMULATE_SINGLE_PRECISION",
                                        "CUBLAS_EMULATE_DOUBLE_PRECISION", "CUBLAS_EMULATION_STRATEGY",
                                        "CUBLAS_FIXEDPOINT_EMULATION_MANTISSA_BIT_COUNT"};
    for (size_t i = 0; i < RYI_COUNT(names); i++) {
        const ryi_text value = ryi_options_foreign(names[i]);
        if (value.length != 0 && !ryi_text_equals(value, ryi_text_of("0")))
            ryi_log(options, RY_LOG_WARNING,
                    "%s is '%.*s', which can change the precision of cuBLAS's products", names[i],
                    value.length, value.start);
    }
}

static ry_status open_handle(ryi_cuda *cuda)
{
    RYI_TRY(ryi_cublas_load(cuda));
    RYI_NEW(cuda->cublas, 1);
    *cuda->cublas = (ryi_cublas){.lock = PTHREAD_MUTEX_INITIALIZER};
    log_precision_variables(cuda->common.options);
    cublasHandle_t handle;
    RYI_TRY(CUBLAS(cublasCreate, &handle));
    cuda->cublas->handle = handle;
    /* The default mode, with neither TF32 nor emulation, and partial sums kept in the accumulator's type. */
    return CUBLAS(cublasSetMathMode, handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
}

ry_status ryi_cublas_open(ryi_cuda *cuda)
{
    pthread_mutex_lock(&cuda->lock);
    const ry_status status = cuda->cublas == NULL ? open_handle(cuda) : RY_OK;
    if (status != RY_OK)
        ryi_cublas_close(cuda);
    pthread_mutex_unlock(&cuda->lock);
    return status;
}

void ryi_cublas_close(ryi_cuda *cuda)
{
    if (cuda->cublas != NULL && cuda->cublas->handle != NULL)
        cublas.cublasDestroy(cuda->cublas->handle);
    free(cuda->cublas);
    cuda->cublas = NULL;
}

/* The leading dimension with `inner` contiguous, or 0. An axis of one element has no stride to speak of. */
static int64_t leading_dimension(ryi_axis inner, int64_t height, ryi_axis outer, int64_t count)
{
    if (inner.stride != 1 && height > 1)
        return 0;
    return count == 1 ? height : outer.stride >= height ? outer.stride : 0;
}

/* Its ld is 0 if cuBLAS has no way to read it. */
static ryi_cublas_matrix view(const ryi_matrix *matrix, int64_t rows, int64_t columns)
{
    const int64_t by_columns = leading_dimension(matrix->rows, rows, matrix->columns, columns);
    const int64_t by_rows = leading_dimension(matrix->columns, columns, matrix->rows, rows);
    const bool transposed = matrix->conjugate || by_columns == 0;
    return (ryi_cublas_matrix){matrix->type, transposed, matrix->conjugate, transposed ? by_rows : by_columns,
                               matrix->batch_stride};
}

static bool orient(const ryi_product *given, bool swapped, ryi_cublas_product *described)
{
    const ryi_product product = swapped ? ryi_product_transposed(given) : *given;
    *described = (ryi_cublas_product){.m = product.m,
                                      .n = product.n,
                                      .k = product.k,
                                      .batch = product.batch,
                                      .a = view(&product.a, product.m, product.k),
                                      .b = view(&product.b, product.k, product.n),
                                      .d = view(&product.d, product.m, product.n),
                                      .accumulator = product.accumulator,
                                      .pointers = product.pointers,
                                      .device_scalars = product.device_scalars,
                                      .swapped = swapped};
    return described->a.ld != 0 && described->b.ld != 0 && described->d.ld != 0 && !described->d.transposed;
}

static bool has_types(const ryi_product *product)
{
    for (size_t i = 0; i < RYI_COUNT(combinations); i++)
        if (combinations[i].input == product->a.type && combinations[i].input == product->b.type &&
            combinations[i].accumulator == product->accumulator && combinations[i].output == product->d.type)
            return product->scalar == product->accumulator;
    return false;
}

static bool suits_s8(const ryi_cublas_product *product)
{
    const int64_t strides = product->batch > 1 ? product->a.batch_stride | product->b.batch_stride : 0;
    return product->a.transposed && !product->b.transposed && product->k < S8_TERMS &&
           (product->m | product->k | product->a.ld | product->b.ld | product->d.ld | strides) % 4 == 0 &&
           !product->pointers && !product->device_scalars;
}

static bool exceeds_int(int64_t elements, ry_type type)
{
    return elements > INT32_MAX / ryi_type(type)->bytes;
}

ry_status ryi_cublas_describe(const ryi_product *product, ryi_cublas_product *described)
{
    if (!has_types(product))
        return RYI_FAIL(RY_ERR_UNSUPPORTED, "cuBLAS lacks this combination of types");
    if (product->k == 0)
        return RYI_FAIL(RY_ERR_UNSUPPORTED, "k is 0");
    if (!ryi_matrix_is_plain(&product->a) || !ryi_matrix_is_plain(&product->b) ||
        !ryi_matrix_is_plain(&product->d))
        return RYI_FAIL(RY_ERR_UNSUPPORTED, "cuBLAS takes only column- and row-major matrices");
    if (!orient(product, false, described) && !orient(product, true, described))
        return RYI_FAIL(RY_ERR_UNSUPPORTED, "cuBLAS conjugates only a matrix that lies across D's order");
    /* One of its Hopper kernels gives wrong results beyond this. */
    if (exceeds_int(described->a.ld, described->a.type) || exceeds_int(described->b.ld, described->b.type) ||
        exceeds_int(described->d.ld, described->d.type))
        return RYI_FAIL(RY_ERR_UNSUPPORTED, "cuBLAS is unsafe with a leading dimension of 2 GiB or more");
    if (product->a.type == RY_S8 && !suits_s8(described))
        return RYI_FAIL(RY_ERR_UNSUPPORTED,
                        "cuBLAS takes s8 only with k contiguous and below %d, sizes and strides in "
                        "multiples of 4, scalars on the host and no pointer arrays",
                        S8_TERMS);
    return RY_OK;
}

size_t ryi_cublas_workspace(const ryi_product *product)
{
    /* With less, cuBLAS 13.1 is up to a third slower on a long k, and on f32 with one operand transposed. */
    if (product->k >= 512 ||
        (product->a.type == RY_F32 && (product->a.columns.stride == 1) == (product->b.rows.stride == 1)))
        return RYI_CUBLAS_MOST_WORKSPACE;
    /* It holds the partial sums of a split k, which do not pay once they far outweigh the operands. */
    const double m = (double)product->m, n = (double)product->n, k = (double)product->k;
    const double mebibytes = 1 + 4 * (m * k + k * n + m * n) * (double)product->batch *
                                     ryi_type(product->accumulator)->bytes / (1 << 20);
    return mebibytes < RYI_CUBLAS_MOST_WORKSPACE >> 20 ? (size_t)mebibytes << 20 : RYI_CUBLAS_MOST_WORKSPACE;
}

static cublasOperation_t operation_of(const ryi_cublas_matrix *matrix)
{
    return matrix->conjugate ? CUBLAS_OP_C : matrix->transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

/* The part of a product that goes into one call. */
typedef struct piece {
    int64_t first_entry, entries, first_column, columns;
} piece;

static void *start_of(const ryi_cublas_product *product, const ryi_cublas_matrix *matrix, const void *given,
                      int64_t entry, int64_t column)
{
    if (product->pointers)
        return (void **)given + entry;
    return (char *)given +
           (entry * matrix->batch_stride + column * matrix->ld) * ryi_type(matrix->type)->bytes;
}

static cublasStatus_t call(cublasHandle_t handle, const ryi_cublas_product *product,
                           const ryi_product_arguments *with, piece part)
{
    const ryi_cublas_matrix *a = &product->a, *b = &product->b, *d = &product->d;
    const void *first = start_of(product, a, with->a, part.first_entry, 0);
    const void *second = start_of(product, b, with->b, part.first_entry, part.first_column);
    void *result = start_of(product, d, with->d, part.first_entry, part.first_column);
    const cublasOperation_t op_a = operation_of(a), op_b = operation_of(b);
    const cudaDataType input = data_types[a->type], output = data_types[d->type];
    const cublasComputeType_t compute = compute_types[product->accumulator];
    const int64_t m = product->m, n = part.columns, k = product->k;
    if (product->pointers)
        return cublas.cublasGemmBatchedEx_64(handle, op_a, op_b, m, n, k, with->alpha, first, input, a->ld,
                                             second, input, b->ld, with->beta, result, output, d->ld,
                                             part.entries, compute, CUBLAS_GEMM_DEFAULT);
    if (part.entries == 1)
        return cublas.cublasGemmEx_64(handle, op_a, op_b, m, n, k, with->alpha, first, input, a->ld, second,
                                      input, b->ld, with->beta, result, output, d->ld, compute,
                                      CUBLAS_GEMM_DEFAULT);
    return cublas.cublasGemmStridedBatchedEx_64(handle, op_a, op_b, m, n, k, with->alpha, first, input, a->ld,
                                                a->batch_stride, second, input, b->ld, b->batch_stride,
                                                with->beta, result, output, d->ld, d->batch_stride,
                                                part.entries, compute, CUBLAS_GEMM_DEFAULT);
}

static ry_status call_in_pieces(cublasHandle_t handle, const ryi_cublas_product *product,
                                const ryi_product_arguments *with)
{
    const bool far_apart = !product->pointers && (exceeds_int(product->a.batch_stride, product->a.type) ||
                                                  exceeds_int(product->b.batch_stride, product->b.type) ||
                                                  exceeds_int(product->d.batch_stride, product->d.type));
    const int64_t width = product->a.type == RY_S8 ? S8_COLUMNS_PER_CALL : product->n;
    int64_t entries = far_apart ? 1 : ENTRIES_PER_CALL;
    for (int64_t column = 0; column < product->n; column += width)
        for (int64_t entry = 0; entry < product->batch;) {
            const piece part = {entry, ryi_min(entries, product->batch - entry), column,
                                ryi_min(width, product->n - column)};
            const cublasStatus_t result = call(handle, product, with, part);
            /* It refuses some s8 batches, before any work, whose entries it takes one by one. */
            if (result == CUBLAS_STATUS_NOT_SUPPORTED && part.entries > 1) {
                entries = 1;
                continue;
            }
            RYI_TRY(cublas_status(result, "cublasGemmEx"));
            entry += part.entries;
        }
    return RY_OK;
}

/* With a shared A, entries of B and D that lie end to end are the columns of one product, which is faster. */
static ryi_cublas_product joined(ryi_cublas_product p)
{
    if (!p.pointers && p.a.batch_stride == 0 && !p.b.transposed && p.b.batch_stride == p.b.ld * p.n &&
        p.d.batch_stride == p.d.ld * p.n) {
        p.n *= p.batch;
        p.batch = 1;
    }
    return p;
}

static ry_status set_up(ryi_cublas *shared, settings wanted)
{
    const settings last = shared->last;
    if (last.are_known && last.stream == wanted.stream && last.workspace == wanted.workspace &&
        last.workspace_bytes == wanted.workspace_bytes && last.device_scalars == wanted.device_scalars)
        return RY_OK;
    shared->last.are_known = false;
    /* In this order: setting the stream forgets the workspace. */
    RYI_TRY(CUBLAS(cublasSetStream, shared->handle, wanted.stream));
    RYI_TRY(CUBLAS(cublasSetWorkspace, shared->handle, wanted.workspace, wanted.workspace_bytes));
    RYI_TRY(CUBLAS(cublasSetPointerMode, shared->handle,
                   wanted.device_scalars ? CUBLAS_POINTER_MODE_DEVICE : CUBLAS_POINTER_MODE_HOST));
    shared->last = wanted;
    return RY_OK;
}

ry_status ryi_cublas_run(ryi_cuda *cuda, const ryi_cublas_product *product,
                         const ryi_product_arguments *arguments, size_t workspace_bytes)
{
    /* cuBLAS may take a complex scalar to be aligned as a whole. */
    _Alignas(16) unsigned char alpha[16], beta[16];
    ryi_product_arguments with = *arguments;
    if (!product->device_scalars) {
        with.alpha = memcpy(alpha, with.alpha, (size_t)ryi_type(product->accumulator)->bytes);
        with.beta = memcpy(beta, with.beta, (size_t)ryi_type(product->accumulator)->bytes);
    }
    const ryi_cublas_product called = joined(*product);
    pthread_mutex_lock(&cuda->cublas->lock);
    ry_status status = set_up(cuda->cublas, (settings){with.stream, with.workspace, workspace_bytes,
                                                       product->device_scalars, true});
    if (status == RY_OK)
        status = call_in_pieces(cuda->cublas->handle, &called, &with);
    pthread_mutex_unlock(&cuda->cublas->lock);
    return status;
}
