/* Kernels loaded on a GPU. */
#ifndef RYI_CUDA_MODULE_H
#define RYI_CUDA_MODULE_H

#include "backend/cuda/compile.h"
#include "backend/cuda/gpu.h"

/* The extern "C" kernel `name` of `source`, compiled and loaded on first use; valid until the GPU closes. */
ry_status ryi_kernel_get(ryi_cuda *cuda, const ryi_source *source, const char *name, CUfunction *kernel);

/* Launches a kernel that takes one struct by value, on a one-dimensional grid. */
ry_status ryi_kernel_launch(CUfunction kernel, unsigned blocks, unsigned threads, const void *argument,
                            ry_stream stream);

void ryi_modules_unload(ryi_cuda *cuda);

#endif
