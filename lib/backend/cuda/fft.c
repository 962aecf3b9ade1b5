/* Transforms through cuFFT. */
#include "backend/fft.h"

#include "backend/cuda/module.h"
#include "base/size.h"
#include "base/type.h"

#include <cufft.h>
#include <stdlib.h>

/* clang-format off */
#define CUFFT_CALLS(X) \
    X(cufftCreate) X(cufftDestroy) X(cufftSetAutoAllocation) X(cufftMakePlanMany64) \
    X(cufftSetStream) X(cufftSetWorkArea) X(cufftExecC2C) X(cufftExecZ2Z) \
    X(cufftExecR2C) X(cufftExecD2Z) X(cufftExecC2R) X(cufftExecZ2D)
/* clang-format on */

static struct {
    CUFFT_CALLS(RYI_CALL_POINTER)
} cufft;

static RYI_LIBRARY(library, cufft, CUFFT_CALLS, "libcufft.so.12", "libcufft.so.11");

/* By number, since neither CUDA 12 nor CUDA 13 names them all. */
static const struct {
    const char *name, *meaning;
    ry_status status;
} results[] = {
    [1] = {"CUFFT_INVALID_PLAN", "the plan handle is not valid", RY_ERR_LIBRARY},
    [2] = {"CUFFT_ALLOC_FAILED", "GPU or host memory ran out", RY_ERR_MEMORY},
    [3] = {"CUFFT_INVALID_TYPE", "the transform type is not valid", RY_ERR_LIBRARY},
    [4] = {"CUFFT_INVALID_VALUE", "a pointer or parameter is not valid", RY_ERR_LIBRARY},
    [5] = {"CUFFT_INTERNAL_ERROR", "the driver or cuFFT itself failed", RY_ERR_LIBRARY},
    [6] = {"CUFFT_EXEC_FAILED", "the transform could not run on the GPU", RY_ERR_DEVICE},
    [7] = {"CUFFT_SETUP_FAILED", "cuFFT could not start", RY_ERR_LIBRARY},
    [8] = {"CUFFT_INVALID_SIZE", "cuFFT does not take these extents", RY_ERR_UNSUPPORTED},
    [9] = {"CUFFT_UNALIGNED_DATA", "an array is not aligned to its elements", RY_ERR_LIBRARY},
    [10] = {"CUFFT_INCOMPLETE_PARAMETER_LIST", "a parameter is missing", RY_ERR_LIBRARY},
    [11] = {"CUFFT_INVALID_DEVICE", "the plan belongs to another GPU", RY_ERR_DEVICE},
    [12] = {"CUFFT_PARSE_ERROR", "cuFFT's plan database is damaged", RY_ERR_LIBRARY},
    [13] = {"CUFFT_NO_WORKSPACE", "the plan has no work area", RY_ERR_LIBRARY},
    [14] = {"CUFFT_NOT_IMPLEMENTED", "cuFFT lacks this kind of transform", RY_ERR_UNSUPPORTED},
    [15] = {"CUFFT_LICENSE_ERROR", "cuFFT's licence check failed", RY_ERR_LIBRARY},
    [16] = {"CUFFT_NOT_SUPPORTED", "cuFFT does not support these parameters", RY_ERR_UNSUPPORTED},
    [17] = {"CUFFT_MISSING_DEPENDENCY", "cuFFT cannot load NVRTC or nvJitLink", RY_ERR_LIBRARY},
    [18] = {"CUFFT_NVRTC_FAILURE", "cuFFT could not compile a kernel", RY_ERR_LIBRARY},
    [19] = {"CUFFT_NVJITLINK_FAILURE", "cuFFT could not link a kernel", RY_ERR_LIBRARY},
    [20] = {"CUFFT_NVSHMEM_FAILURE", "NVSHMEM failed inside cuFFT", RY_ERR_LIBRARY},
};

static ry_status status_of(cufftResult result, const char *call)
{
    if (result == CUFFT_SUCCESS)
        return RY_OK;
    if ((size_t)result >= RYI_COUNT(results))
        return RYI_FAIL(RY_ERR_LIBRARY, "%s failed with unknown status %d", call, (int)result);
    return RYI_FAIL(results[result].status, "%s failed with %s (%d): %s", call, results[result].name,
                    (int)result, results[result].meaning);
}

#define CUFFT(call, ...) status_of(cufft.call(__VA_ARGS__), #call)

/*
 * Past 2^32 elements in one call, cuFFT may refuse prime factors above 127 and odd real rows, and its work
 * area grows with the batch. So a long batch is cut into shares.
 */
static const int64_t MOST_UNCUT_POINTS = INT64_C(1) << 31, SHARE_POINTS = INT64_C(1) << 28;

typedef struct cuda_plan {
    ryi_fft_plan common;
    cufftHandle handles[2]; /* For a whole share, and for a shorter one at the end. */
    int handle_count;
    CUfunction make_hermitian;   /* NULL if a run needs none. */
    int64_t share;               /* How much of `outer` one call takes. */
    int64_t in_bytes, out_bytes; /* From one of `outer` to the next. */
} cuda_plan;

static ry_status preload(ryi_device *device)
{
    return ryi_library_load(&library, ryi_cuda_of(device)->driver_version);
}

static ry_status get_kernel(ryi_device *device, const char *name, CUfunction *kernel)
{
    static const ryi_source source = {.file = "fft.cu", .prelude = ""};
    return ryi_kernel_get(ryi_cuda_of(device), &source, name, kernel);
}

static ry_status launch(CUfunction kernel, int64_t threads, const void *argument, ry_stream stream)
{
    enum { THREADS = 256, MOST_BLOCKS = 1 << 14 };
    const int64_t blocks = ryi_min(ryi_ceil_div(threads, THREADS), MOST_BLOCKS);
    return ryi_kernel_launch(kernel, (unsigned)blocks, THREADS, argument, stream);
}

static ry_status prepare_moves(ryi_device *device)
{
    static const char *const names[] = {"move_array", "multiply_array", "pad_array", "make_hermitian"};
    CUfunction kernel;
    for (size_t i = 0; i < RYI_COUNT(names); i++)
        RYI_TRY(get_kernel(device, names[i], &kernel));
    return RY_OK;
}

static ry_status launch_named(ryi_device *device, const char *name, int64_t threads, const void *argument,
                              ry_stream stream)
{
    CUfunction kernel;
    RYI_TRY(get_kernel(device, name, &kernel));
    return launch(kernel, threads, argument, stream);
}

static ry_status move(ryi_device *device, const ryi_fft_move *asked, ry_stream stream)
{
    return launch_named(device, "move_array", asked->points, asked, stream);
}

static ry_status multiply(ryi_device *device, const ryi_fft_move *asked, ry_stream stream)
{
    return launch_named(device, "multiply_array", asked->points, asked, stream);
}

/* One launch does it all, but divides at each point; so a large array is cleared first. */
static ry_status pad(ryi_device *device, const ryi_fft_padding *padding, ry_stream stream)
{
    enum { MOST_POINTS_AT_ONCE = 1 << 20 };
    const ryi_fft_move *copy = &padding->move;
    if (padding->points <= MOST_POINTS_AT_ONCE)
        return launch_named(device, "pad_array", padding->points, padding, stream);
    const int64_t bytes = padding->points * ryi_fft_move_element_bytes(copy, copy->parts);
    RYI_TRY(RYI_CU(cuMemsetD8Async, ryi_device_address(copy->to), 0, (size_t)bytes, stream));
    return move(device, copy, stream);
}

static int64_t count_rows(const ryi_fft_spectra *spectra)
{
    return spectra->count * spectra->planes * spectra->rows;
}

static ry_status make_hermitian(ryi_device *device, const ryi_fft_spectra *spectra, ry_stream stream)
{
    return launch_named(device, "make_hermitian", count_rows(spectra), spectra, stream);
}

static cufftType type_of(const ryi_fft_shape *shape)
{
    const bool single = shape->type == RY_CF32;
    if (!shape->real)
        return single ? CUFFT_C2C : CUFFT_Z2Z;
    if (shape->sign < 0)
        return single ? CUFFT_R2C : CUFFT_D2Z;
    return single ? CUFFT_C2R : CUFFT_Z2D;
}

static ry_status add_handle(cuda_plan *plan, int64_t outer)
{
    const ryi_fft_plan *common = &plan->common;
    const ryi_fft_shape *shape = &common->shape;
    const bool strided = shape->inner > 1, packed = !strided && !common->embedded;
    ryi_fft_embedding plain = {.step = shape->inner, .distance = 1};
    const ryi_fft_embedding *in = common->embedded ? &common->in : &plain;
    const ryi_fft_embedding *out = common->embedded ? &common->out : &plain;
    long long extents[RYI_FFT_AXES], in_extents[RYI_FFT_AXES], out_extents[RYI_FFT_AXES];
    for (int axis = 0; axis < shape->axes; axis++) {
        extents[axis] = plain.extents[axis] = shape->extents[axis];
        plain.distance *= strided ? 1 : shape->extents[axis];
        in_extents[axis] = in->extents[axis];
        out_extents[axis] = out->extents[axis];
    }
    RYI_TRY(CUFFT(cufftCreate, &plan->handles[plan->handle_count]));
    const cufftHandle handle = plan->handles[plan->handle_count++];
    size_t scratch_bytes;
    RYI_TRY(CUFFT(cufftSetAutoAllocation, handle, 0));
    RYI_TRY(CUFFT(cufftMakePlanMany64, handle, (int)shape->axes, extents, packed ? NULL : in_extents,
                  in->step, in->distance, packed ? NULL : out_extents, out->step, out->distance,
                  type_of(shape), strided ? shape->inner : outer, &scratch_bytes));
    if (scratch_bytes > common->scratch_bytes)
        plan->common.scratch_bytes = scratch_bytes;
    return RY_OK;
}

static void cut_batch(cuda_plan *plan)
{
    const ryi_fft_plan *common = &plan->common;
    const ryi_fft_shape *shape = &common->shape;
    const int64_t element = ryi_type(shape->type)->bytes;
    int64_t points = shape->inner;
    for (int axis = 0; axis < shape->axes; axis++)
        points *= shape->extents[axis];
    const int64_t grid_bytes = points * element / (shape->real ? 2 : 1);
    const int64_t spectrum_bytes = (int64_t)common->bytes / shape->outer;
    plan->in_bytes = common->embedded  ? common->in.distance * element
                     : shape->sign < 0 ? grid_bytes
                                       : spectrum_bytes;
    plan->out_bytes = common->embedded  ? common->out.distance * element
                      : shape->sign < 0 ? spectrum_bytes
                                        : grid_bytes;
    /* cuFFT has one batch level, which `inner` takes if there is one. An even share keeps real arrays
     * aligned. */
    plan->share = shape->inner > 1 ? 1
                  : points * shape->outer <= MOST_UNCUT_POINTS
                      ? shape->outer
                      : ryi_min(ryi_max(SHARE_POINTS / points / 2 * 2, 1 + points % 2), shape->outer);
}

static ry_status create(const ryi_fft_plan *common, ryi_fft_plan **created)
{
    RYI_TRY(preload(common->device));
    cuda_plan *plan;
    RYI_NEW(plan, 1);
    plan->common = *common;
    *created = &plan->common;
    if (common->shape.real && common->shape.sign > 0 && !common->is_hermitian)
        RYI_TRY(get_kernel(common->device, "make_hermitian", &plan->make_hermitian));
    cut_batch(plan);
    RYI_TRY(add_handle(plan, plan->share));
    const int64_t rest = common->shape.outer % plan->share;
    return rest != 0 ? add_handle(plan, rest) : RY_OK;
}

/* What cuFFT makes of a spectrum that is not Hermitian depends on the extents. */
static ry_status keep_hermitian_part(const cuda_plan *plan, void *in, ry_stream stream)
{
    const ryi_fft_shape *shape = &plan->common.shape;
    const ryi_fft_spectra spectra = {.data = in,
                                     .count = shape->outer,
                                     .planes = shape->axes > 2 ? shape->extents[0] : 1,
                                     .rows = shape->axes > 1 ? shape->extents[shape->axes - 2] : 1,
                                     .length = shape->extents[shape->axes - 1],
                                     .single = shape->type == RY_CF32,
                                     .parts = 2};
    return launch(plan->make_hermitian, count_rows(&spectra), &spectra, stream);
}

static ry_status execute(const ryi_fft_shape *shape, cufftHandle handle, void *in, void *out)
{
    const bool single = shape->type == RY_CF32;
    if (!shape->real)
        return single ? CUFFT(cufftExecC2C, handle, in, out, shape->sign)
                      : CUFFT(cufftExecZ2Z, handle, in, out, shape->sign);
    if (shape->sign < 0)
        return single ? CUFFT(cufftExecR2C, handle, in, out) : CUFFT(cufftExecD2Z, handle, in, out);
    return single ? CUFFT(cufftExecC2R, handle, in, out) : CUFFT(cufftExecZ2D, handle, in, out);
}

static ry_status run(ryi_fft_plan *common, const void *in, void *out, void *scratch, ry_stream stream)
{
    const cuda_plan *plan = (const cuda_plan *)common;
    const ryi_fft_shape *shape = &common->shape;
    for (int i = 0; i < plan->handle_count; i++) {
        RYI_TRY(CUFFT(cufftSetStream, plan->handles[i], stream));
        if (common->scratch_bytes != 0)
            RYI_TRY(CUFFT(cufftSetWorkArea, plan->handles[i], scratch));
    }
    if (plan->make_hermitian != NULL)
        RYI_TRY(keep_hermitian_part(plan, (void *)in, stream));
    for (int64_t first = 0; first < shape->outer; first += plan->share)
        RYI_TRY(execute(shape, plan->handles[shape->outer - first < plan->share],
                        (char *)in + first * plan->in_bytes, (char *)out + first * plan->out_bytes));
    return RY_OK;
}

static void destroy(ryi_fft_plan *common)
{
    cuda_plan *plan = (cuda_plan *)common;
    for (int i = 0; i < plan->handle_count; i++)
        cufft.cufftDestroy(plan->handles[i]);
    free(plan);
}

const ryi_fft_ops ryi_cuda_fft = {.preload = preload,
                                  .create = create,
                                  .run = run,
                                  .destroy = destroy,
                                  .prepare_moves = prepare_moves,
                                  .move = move,
                                  .multiply = multiply,
                                  .pad = pad,
                                  .make_hermitian = make_hermitian,
                                  .embeds = true};
