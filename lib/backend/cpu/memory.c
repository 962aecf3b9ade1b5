/* Host memory. */
#include "backend/cpu/cpu.h"
#include "base/error.h"

#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 256 };

static ry_status allocate(ryi_device *device, ryi_memory_kind kind, size_t bytes, void **pointer)
{
    (void)device, (void)kind;
    if (posix_memalign(pointer, ALIGNMENT, bytes) != 0)
        return RYI_FAIL(RY_ERR_MEMORY, "cannot allocate %zu bytes of host memory", bytes);
    return RY_OK;
}

static ry_status release(ryi_device *device, ryi_memory_kind kind, void *pointer)
{
    (void)device, (void)kind;
    free(pointer);
    return RY_OK;
}

static ry_status locate(ryi_device *device, const void *pointer, const char *argument, ryi_memory_kind *kind)
{
    (void)device, (void)pointer, (void)argument;
    *kind = RYI_MEMORY_HOST;
    return RY_OK;
}

static ry_status copy(ryi_device *device, void *to, const void *from, size_t bytes, ry_stream stream)
{
    (void)device, (void)stream;
    memcpy(to, from, bytes);
    return RY_OK;
}

static ry_status pool_alloc(ryi_device *device, size_t bytes, ry_stream stream, void **pointer)
{
    (void)stream;
    return allocate(device, RYI_MEMORY_HOST, bytes, pointer);
}

static ry_status pool_free(ryi_device *device, void *pointer, size_t bytes, ry_stream stream)
{
    (void)bytes, (void)stream;
    return release(device, RYI_MEMORY_HOST, pointer);
}

const ryi_memory_ops ryi_cpu_memory = {
    .alloc = allocate,
    .free = release,
    .locate = locate,
    .copy = copy,
    .pool_alloc = pool_alloc,
    .pool_free = pool_free,
};
