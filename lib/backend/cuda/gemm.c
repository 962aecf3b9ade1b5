/* Matrix products through cuBLAS. */
#include "backend/gemm.h"

#include "backend/cuda/gpu.h"

#include <cublas_v2.h>

/* clang-format off */
#define CUBLAS_CALLS(X) \
    X(cublasCreate) X(cublasDestroy) X(cublasSetStream) X(cublasSetMathMode) \
    X(cublasGetStatusName) X(cublasGetStatusString) \
    X(cublasSgemm_64) X(cublasDgemm_64) X(cublasCgemm_64) X(cublasZgemm_64) \
    X(cublasSgeam_64) X(cublasDgeam_64) X(cublasCgeam_64) X(cublasZgeam_64)
/* clang-format on */

static struct {
    CUBLAS_CALLS(RYI_CALL_POINTER)
} cublas;

static RYI_LIBRARY(library, cublas, CUBLAS_CALLS, "libcublas.so.13", "libcublas.so.12");

#define CUBLAS(call, ...) cublas_status(cublas.call(__VA_ARGS__), #call)

static ry_status cublas_status(cublasStatus_t result, const char *call)
{
    if (result == CUBLAS_STATUS_SUCCESS)
        return RY_OK;
    return RYI_FAIL(result == CUBLAS_STATUS_ALLOC_FAILED ? RY_ERR_MEMORY : RY_ERR_LIBRARY,
                    "%s failed with %s: %s", call, cublas.cublasGetStatusName(result),
                    cublas.cublasGetStatusString(result));
}

static ry_status preload(ryi_device *device)
{
    return ryi_library_load(&library, ryi_cuda_of(device)->driver_version);
}

static void engine_destroy(void *handle)
{
    cublas.cublasDestroy(handle);
}

static ry_status engine_create(ryi_device *device, void **engine)
{
    cublasHandle_t handle;
    RYI_TRY(preload(device));
    RYI_TRY(CUBLAS(cublasCreate, &handle));
    /* Full precision: neither TF32 nor emulation. */
    const ry_status status = CUBLAS(cublasSetMathMode, handle, CUBLAS_DEFAULT_MATH);
    if (status == RY_OK)
        *engine = handle;
    else
        engine_destroy(handle);
    return status;
}

/* Evaluates to CALL(routine) for the routine of `type`. */
#define BY_TYPE(type, CALL, name)              \
    ((type) == RY_F32    ? CALL(cublasS##name) \
     : (type) == RY_F64  ? CALL(cublasD##name) \
     : (type) == RY_CF32 ? CALL(cublasC##name) \
                         : CALL(cublasZ##name))

static ry_status multiply(cublasHandle_t handle, const ryi_gemm_shape *shape, const ryi_gemm_arguments *with)
{
    static const cublasOperation_t ops[] = {
        [RYI_OP_NONE] = CUBLAS_OP_N, [RYI_OP_TRANSPOSE] = CUBLAS_OP_T, [RYI_OP_ADJOINT] = CUBLAS_OP_C};
    const void *alpha = &with->alpha, *beta = &with->beta;
#define GEMM(routine)                                                                                \
    CUBLAS(routine, handle, ops[shape->op_a], ops[shape->op_b], shape->m, shape->n, shape->k, alpha, \
           with->a, shape->lda, with->b, shape->ldb, beta, with->c, shape->ldc)
    return BY_TYPE(shape->type, GEMM, gemm_64);
#undef GEMM
}

/* C = beta C + 0 C. geam promises not to read a matrix whose factor is 0. */
static ry_status scale(cublasHandle_t handle, const ryi_gemm_shape *shape, const ryi_gemm_arguments *with)
{
    const void *zero = &with->alpha, *beta = &with->beta;
#define GEAM(routine)                                                                                      \
    CUBLAS(routine, handle, CUBLAS_OP_N, CUBLAS_OP_N, shape->m, shape->n, beta, with->c, shape->ldc, zero, \
           with->c, shape->ldc, with->c, shape->ldc)
    return BY_TYPE(shape->type, GEAM, geam_64);
#undef GEAM
}

static ry_status run(ryi_device *device, void *handle, const ryi_gemm_shape *shape,
                     const ryi_gemm_arguments *arguments, ry_stream stream)
{
    (void)device;
    RYI_TRY(CUBLAS(cublasSetStream, handle, stream));
    return (shape->k > 0 ? multiply : scale)(handle, shape, arguments);
}

const ryi_gemm_ops ryi_cuda_gemm = {
    .preload = preload,
    .engine_create = engine_create,
    .engine_destroy = engine_destroy,
    .run = run,
};
