/* Sets the conditions of a graph's two branches from a flag in device memory. */
#include "backend/cuda/kernels/branch_launch.h"

extern "C" __device__ __cudart_builtin__ void cudaGraphSetConditional(unsigned long long handle,
                                                                      unsigned value);

extern "C" __global__ void decide(const ryi_branch_launch launch)
{
    const int way = *launch.flag != 0;
    cudaGraphSetConditional(launch.conditions[way], 1);
    *launch.taken = way;
}
