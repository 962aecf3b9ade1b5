/* Operands of one-line calls, which may each be in host or device memory. */
#include "runtime/operands.h"

static ry_status locate(ry_runtime *rt, const ryi_operand *operand, ryi_memory_kind *kind)
{
    *kind = RYI_MEMORY_HOST;
    if (operand->bytes == 0)
        return RY_OK;
    RYI_REQUIRE(operand->given != NULL, "%s is NULL", operand->name);
    return rt->device->backend->memory->locate(rt->device, operand->given, operand->name, kind);
}

static ry_status stage(const ryi_operands *operands, ryi_operand *operand)
{
    const ryi_memory_ops *memory = operands->device->backend->memory;
    RYI_TRY(memory->pool_alloc(operands->device, operand->bytes, operands->stream, &operand->pointer));
    return operand->read ? memory->copy(operands->device, operand->pointer, operand->given, operand->bytes,
                                        operands->stream)
                         : RY_OK;
}

ry_status ryi_operands_begin(ry_runtime *rt, ryi_operands *operands)
{
    operands->stream = ryi_thread_stream(rt);
    operands->device = rt->host;
    for (int i = 0; i < operands->count; i++)
        operands->list[i].pointer = (void *)operands->list[i].given;
    unsigned on_device = 0;
    bool any_pinned = false, capturing;
    for (int i = 0; i < operands->count; i++) {
        ryi_memory_kind kind;
        RYI_TRY(locate(rt, &operands->list[i], &kind));
        on_device |= (unsigned)(kind == RYI_MEMORY_DEVICE) << i;
        any_pinned |= kind == RYI_MEMORY_PINNED;
    }
    RYI_TRY(rt->device->backend->stream->is_capturing(rt->device, operands->stream, &capturing));
    if (capturing)
        return RYI_FAIL(
            RY_ERR_STATE,
            "a one-line call waits for its result, so it cannot be captured in a graph; use a plan");
    /* Work queued on the stream may still be writing pinned memory. */
    if (on_device == 0)
        return any_pinned ? rt->device->backend->stream->finish(rt->device, operands->stream) : RY_OK;
    operands->device = rt->device;
    for (int i = 0; i < operands->count; i++)
        if (operands->list[i].bytes != 0 && (on_device >> i & 1) == 0)
            RYI_TRY(stage(operands, &operands->list[i]));
    return RY_OK;
}

ry_status ryi_operands_end(const ryi_operands *operands, ry_status status)
{
    const ryi_memory_ops *memory = operands->device->backend->memory;
    for (int i = 0; i < operands->count; i++) {
        const ryi_operand *operand = &operands->list[i];
        if (operand->pointer == operand->given)
            continue;
        if (status == RY_OK && operand->written)
            status = memory->copy(operands->device, (void *)operand->given, operand->pointer, operand->bytes,
                                  operands->stream);
        const ry_status freed =
            memory->pool_free(operands->device, operand->pointer, operand->bytes, operands->stream);
        status = status != RY_OK ? status : freed;
    }
    return status;
}
