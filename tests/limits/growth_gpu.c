/* Counts the library's own requests, since the GPU's free memory also follows other ranks and programs. */
#include "tests/limits/growth_gpu.h"

#include "backend/cuda/driver.h"

static ryi_driver_api real;
static size_t allocated;

static CUresult on_device(CUdeviceptr *made, size_t bytes)
{
    allocated += bytes;
    return real.cuMemAlloc(made, bytes);
}

static CUresult from_pool(CUdeviceptr *made, size_t bytes, CUmemoryPool pool, CUstream stream)
{
    allocated += bytes;
    return real.cuMemAllocFromPoolAsync(made, bytes, pool, stream);
}

static CUresult pinned(void **made, size_t bytes, unsigned flags)
{
    allocated += bytes;
    return real.cuMemHostAlloc(made, bytes, flags);
}

size_t gpu_bytes_allocated(void)
{
    if (real.cuMemAlloc == NULL) {
        real = ryi_driver;
        ryi_driver.cuMemAlloc = on_device;
        ryi_driver.cuMemAllocFromPoolAsync = from_pool;
        ryi_driver.cuMemHostAlloc = pinned;
    }
    return allocated;
}
