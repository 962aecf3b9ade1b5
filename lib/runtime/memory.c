/* The public memory calls. */
#include "runtime/call.h"

#include <rankyard/memory.h>

ry_status ry_alloc(ry_runtime *rt, size_t bytes, void **ptr)
{
    RYI_RETURN_CALL(
        rt->device->backend->memory->alloc(rt->device, RYI_MEMORY_DEVICE, bytes ? bytes : 1, ptr));
}

ry_status ry_free(ry_runtime *rt, void *ptr)
{
    RYI_RETURN_CALL(rt->device->backend->memory->free(rt->device, RYI_MEMORY_DEVICE, ptr));
}

static ry_status copy(ry_runtime *rt, void *dst, const void *src, size_t bytes)
{
    RYI_TRY(rt->device->backend->memory->copy(rt->device, dst, src, bytes, ryi_thread_stream(rt)));
    return rt->device->backend->stream->finish(rt->device, ryi_thread_stream(rt));
}

ry_status ry_copy(ry_runtime *rt, void *dst, const void *src, size_t bytes)
{
    RYI_RETURN_CALL(copy(rt, dst, src, bytes));
}
