/* Makes a GPU fault, for a test of one file. CUDA never recovers. */
#ifndef TEST_FAULT_KERNEL_H
#define TEST_FAULT_KERNEL_H

#include "backend/cuda/module.h"
#include "runtime/runtime.h"

#include <stdio.h>

static CUfunction fault_kernel;

/* False, with a line that says why, where a fault would reach other processes. */
static inline bool prepare_fault(const ry_runtime *rt, const char *test)
{
    static const ryi_source source = {"branch_launch.h",
                                      "extern \"C\" __global__ void fault(long long cycles) {\n"
                                      "    const long long end = clock64() + cycles;\n"
                                      "    while (clock64() < end) {}\n"
                                      "    __trap();\n"
                                      "}\n"};
    ry_gpu_info gpu = RY_GPU_INFO_INIT;
    RY_CHECK(ry_get_gpu_info(rt, &gpu));
    RY_CHECK(ryi_kernel_get(ryi_cuda_of(rt->device), &source, "fault", &fault_kernel));
    if (gpu.mps > 0)
        printf("SKIPPED 1 cases of %s: under MPS a fault would reach other processes\n", test);
    return gpu.mps <= 0;
}

/* It comes about a tenth of a second later. */
static inline void queue_fault(ry_stream stream)
{
    RY_CHECK(ryi_kernel_launch(fault_kernel, 1, 1, &(long long){200000000}, stream));
}

#endif
