/*
 * VkFFT's convolution, in a shared object that the benchmark opens after the driver and NVRTC, whose calls it
 * leaves unresolved.
 */
#include "vkfft_module.h"

#include <cuda.h>
#include <nvrtc.h>
#include <stdio.h>

/* VkFFT passes no options, and would leave the driver to compile PTX for the oldest GPUs. */
static nvrtcResult compile_natively(nvrtcProgram program)
{
    CUdevice device = 0;
    int major = 0, minor = 0;
    cuCtxGetDevice(&device);
    cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
    cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
    char architecture[48];
    snprintf(architecture, sizeof architecture, "--gpu-architecture=sm_%d%d", major, minor);
    return nvrtcCompileProgram(program, 1, (const char *[]){architecture});
}

#define nvrtcCompileProgram(program, count, options) compile_natively(program)
#define nvrtcGetPTXSize nvrtcGetCUBINSize
#define nvrtcGetPTX nvrtcGetCUBIN

/* VkFFT prints its failures, which must stay out of the results. */
#define printf(...) fprintf(stderr, __VA_ARGS__)
#define VKFFT_BACKEND 1
#include <vkFFT.h>

/* VkFFT keeps the addresses of the first four members. */
struct bench_vkfft {
    CUdevice device;
    uint64_t bytes;
    void *array, *kernel;
    VkFFTApplication preparation, convolution;
};

/*
 * Fields are VkFFT's coordinates, as the backward half of its convolution leaves out all but the first batch.
 */
static VkFFTConfiguration configure(const bench_vkfft_shape *shape, bench_vkfft *plan)
{
    VkFFTConfiguration config = {.FFTdim = (uint64_t)shape->ndims,
                                 .device = &plan->device,
                                 .bufferSize = &plan->bytes,
                                 .doublePrecision = !shape->single,
                                 .performR2C = shape->real,
                                 .normalize = 1,
                                 .coordinateFeatures = (uint64_t)shape->fields};
    for (int axis = 0; axis < shape->ndims; axis++)
        config.size[axis] = (uint64_t)shape->length;
    return config;
}

/* Only VkFFT knows the order in which it leaves the modes of a long axis, so it transforms the kernel. */
static VkFFTResult plan_preparation(const bench_vkfft_shape *shape, bench_vkfft *plan)
{
    VkFFTConfiguration config = configure(shape, plan);
    config.kernelConvolution = config.makeForwardPlanOnly = 1;
    config.buffer = &plan->kernel;
    return initializeVkFFT(&plan->preparation, config);
}

static VkFFTResult plan_convolution(const bench_vkfft_shape *shape, bench_vkfft *plan)
{
    VkFFTConfiguration config = configure(shape, plan);
    config.performConvolution = 1;
    config.buffer = &plan->array;
    config.kernel = &plan->kernel;
    config.kernelSize = &plan->bytes;
    for (int axis = 0; shape->open && axis < shape->ndims; axis++) {
        config.performZeropadding[axis] = 1;
        config.fft_zeropad_left[axis] = config.size[axis] / 2;
        config.fft_zeropad_right[axis] = config.size[axis];
    }
    return initializeVkFFT(&plan->convolution, config);
}

/* An application that fails deletes itself. */
static int create(const bench_vkfft_shape *shape, bench_vkfft **made)
{
    bench_vkfft *plan = calloc(1, sizeof *plan);
    if (plan == NULL)
        return VKFFT_ERROR_MALLOC_FAILED;
    plan->bytes = shape->bytes;
    VkFFTResult status = cuCtxGetDevice(&plan->device) == CUDA_SUCCESS ? plan_preparation(shape, plan)
                                                                       : VKFFT_ERROR_INVALID_DEVICE;
    if (status == VKFFT_SUCCESS && (status = plan_convolution(shape, plan)) != VKFFT_SUCCESS)
        deleteVkFFT(&plan->preparation);
    if (status == VKFFT_SUCCESS)
        *made = plan;
    else
        free(plan);
    return status;
}

static int transform_kernel(bench_vkfft *plan, void *kernel)
{
    plan->kernel = kernel;
    return VkFFTAppend(&plan->preparation, -1, &(VkFFTLaunchParams){0});
}

static int convolve(bench_vkfft *plan, void *array, void *kernel)
{
    plan->array = array;
    plan->kernel = kernel;
    return VkFFTAppend(&plan->convolution, -1, &(VkFFTLaunchParams){0});
}

static void destroy(bench_vkfft *plan)
{
    deleteVkFFT(&plan->preparation);
    deleteVkFFT(&plan->convolution);
    free(plan);
}

const bench_vkfft_calls *bench_vkfft_open(void)
{
    static const bench_vkfft_calls calls = {VkFFTGetVersion, create, transform_kernel, convolve, destroy};
    return &calls;
}
