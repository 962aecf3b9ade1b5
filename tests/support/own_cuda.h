/* The CUDA calls that a program would make beside Rankyard's, for a test of one file. */
#ifndef TEST_OWN_CUDA_H
#define TEST_OWN_CUDA_H

#include "backend/cuda/gpu.h"
#include "tests/support/support.h"

/* clang-format off */
#define OWN_CALLS(X) \
    X(cuMemAllocManaged) X(cuLaunchHostFunc) X(cuStreamBeginCapture) X(cuStreamEndCapture) \
    X(cuGraphInstantiateWithFlags) X(cuGraphLaunch) X(cuGraphExecDestroy) X(cuGraphDestroy)
/* clang-format on */

static struct {
    OWN_CALLS(RYI_CALL_POINTER)
} cuda;

#define assert_cuda(call) assert_int_equal((call), CUDA_SUCCESS)

/* Loads those calls, or skips the test on the CPU back end. */
static inline void need_gpu(void)
{
    RYI_LIBRARY(library, cuda, OWN_CALLS, "libcuda.so.1", "libcuda.so.1");
    if (ry_get_backend(test_rt) != RY_BACKEND_CUDA)
        skip();
    assert_ok(ryi_library_load(&library, 0));
}

#endif
