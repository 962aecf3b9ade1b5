/* The back ends in this build. */
#include "backend/backend.h"

extern const ryi_backend ryi_cpu_backend, ryi_cuda_backend;

const ryi_backend *ryi_backend_host(void)
{
    return &ryi_cpu_backend;
}

const ryi_backend *ryi_backend_gpu(void)
{
#ifdef HAVE_CUDA
    return &ryi_cuda_backend;
#else
    return NULL;
#endif
}
