/* Operands of one-line calls, which may each be in host or device memory. */
#include "runtime/operands.h"

#include "base/type.h"
#include "runtime/heap.h"

#include <string.h>

static const char ONE_LINE_CALLS_WAIT[] = "a one-line call waits for its result; use a plan";

ry_status ryi_refuse_capture(const ry_runtime *rt, ry_stream stream, const char *reason)
{
    bool capturing;
    RYI_TRY(rt->device->backend->stream->is_capturing(rt->device, stream, &capturing));
    return capturing ? RYI_FAIL(RY_ERR_STATE, "the call cannot be captured in a graph: %s", reason) : RY_OK;
}

ry_status ryi_locate(const ry_runtime *rt, const void *pointer, size_t bytes, const char *name,
                     ryi_memory_kind *kind)
{
    RYI_REQUIRE(pointer != NULL, "%s is NULL", name);
    ryi_heap_block block;
    if (!ryi_heap_find_block(rt, pointer, &block))
        return rt->device->backend->memory->locate(rt->device, pointer, name, kind);
    const size_t room = block.bytes - (size_t)((const char *)pointer - (const char *)block.start);
    RYI_REQUIRE(bytes <= room, "%s needs %zu bytes, but its allocation ends after %zu", name, bytes, room);
    *kind = !ryi_device_is_gpu(rt->device)   ? RYI_MEMORY_HOST
            : block.kind == RYI_BLOCK_PINNED ? RYI_MEMORY_PINNED
                                             : RYI_MEMORY_DEVICE;
    return RY_OK;
}

bool ryi_is_pinned(const ry_runtime *rt, const void *pointer)
{
    ryi_memory_kind kind;
    return pointer != NULL && ryi_locate(rt, pointer, 0, "an operand", &kind) == RY_OK &&
           kind == RYI_MEMORY_PINNED;
}

ry_status ryi_scalar_fetch(const ry_runtime *rt, const void *scalar, size_t bytes, const char *name,
                           void *value)
{
    const ryi_backend *backend = rt->device->backend;
    ryi_memory_kind kind;
    RYI_REQUIRE(scalar != NULL, "%s is NULL", name);
    RYI_TRY(backend->memory->locate(rt->device, scalar, name, &kind));
    if (kind == RYI_MEMORY_HOST) {
        memcpy(value, scalar, bytes);
        return RY_OK;
    }
    ry_stream stream = ryi_thread_stream(rt);
    RYI_TRY(ryi_refuse_capture(rt, stream, ONE_LINE_CALLS_WAIT));
    RYI_TRY(backend->memory->copy(rt->device, value, scalar, bytes, stream));
    return backend->stream->finish(rt->device, stream);
}

/* The copy from the caller's memory to the packed one. */
static ryi_columns columns_of(const ryi_operand *operand)
{
    if (operand->pitch == 0)
        return (ryi_columns){operand->bytes, 1, operand->bytes, operand->bytes};
    return (ryi_columns){.width = operand->width,
                         .count = (operand->bytes - operand->width) / operand->pitch + 1,
                         .to_pitch = operand->width,
                         .from_pitch = operand->pitch};
}

/* The GPU loads whole elements, and the host their parts. */
static bool needs_copy(const ryi_device *device, const ryi_operand *operand)
{
    const bool gpu = ryi_device_is_gpu(device);
    if (operand->bytes == 0)
        return false;
    if (gpu && !operand->on_device)
        return true;
    if (operand->type == RY_TYPE_INVALID)
        return false;
    const ry_type unit = gpu ? operand->type : ryi_type(operand->type)->real;
    return ((uintptr_t)operand->given & ((uintptr_t)ryi_type(unit)->bytes - 1)) != 0;
}

static ry_status stage(const ryi_operands *operands, ryi_operand *operand)
{
    const ryi_memory_ops *memory = operands->device->backend->memory;
    const ryi_columns in = columns_of(operand);
    RYI_TRY(memory->pool_alloc(operands->device, in.width * in.count, operands->stream, &operand->pointer));
    return operand->read ? memory->copy_columns(operands->device, operand->pointer, operand->given, in,
                                                operands->stream)
                         : RY_OK;
}

ry_status ryi_operands_locate(ry_runtime *rt, ryi_operands *operands)
{
    operands->are_pinned = true;
    operands->stream = ryi_thread_stream(rt);
    operands->device = rt->host;
    for (int i = 0; i < operands->count; i++)
        operands->list[i].pointer = (void *)operands->list[i].given;
    bool any_on_device = false, any_pinned = false;
    for (int i = 0; i < operands->count; i++) {
        ryi_operand *operand = &operands->list[i];
        ryi_memory_kind kind = RYI_MEMORY_HOST;
        if (operand->bytes != 0)
            RYI_TRY(ryi_locate(rt, operand->given, operand->bytes, operand->name, &kind));
        operand->on_device = kind == RYI_MEMORY_DEVICE;
        any_on_device |= operand->on_device;
        any_pinned |= kind == RYI_MEMORY_PINNED;
        operands->are_pinned &= kind != RYI_MEMORY_HOST || operand->bytes == 0;
    }
    RYI_TRY(ryi_refuse_capture(rt, operands->stream, ONE_LINE_CALLS_WAIT));
    if (any_on_device)
        operands->device = rt->device;
    else if (any_pinned) /* Work queued on the stream may still be writing it. */
        RYI_TRY(rt->device->backend->stream->finish(rt->device, operands->stream));
    return RY_OK;
}

ry_status ryi_operands_stage(const ryi_operands *operands)
{
    ryi_time_on(operands->device, operands->stream);
    for (int i = 0; i < operands->count; i++)
        if (needs_copy(operands->device, &operands->list[i]))
            RYI_TRY(stage(operands, &operands->list[i]));
    return RY_OK;
}

ry_status ryi_operands_begin(ry_runtime *rt, ryi_operands *operands)
{
    RYI_TRY(ryi_operands_locate(rt, operands));
    return ryi_operands_stage(operands);
}

ry_status ryi_operands_end(const ryi_operands *operands, ry_status status)
{
    const ryi_memory_ops *memory = operands->device->backend->memory;
    for (int i = 0; i < operands->count; i++) {
        const ryi_operand *operand = &operands->list[i];
        if (operand->pointer == operand->given)
            continue;
        const ryi_columns in = columns_of(operand), out = {in.width, in.count, in.from_pitch, in.to_pitch};
        if (status == RY_OK && operand->written)
            status = memory->copy_columns(operands->device, (void *)operand->given, operand->pointer, out,
                                          operands->stream);
        const ry_status freed =
            memory->pool_free(operands->device, operand->pointer, in.width * in.count, operands->stream);
        status = status != RY_OK ? status : freed;
    }
    return status;
}
