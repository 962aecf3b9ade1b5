/* The frame round every public call, and ending the job on a failure. */
#include "runtime/call.h"

#include "comm/ending.h"

#include <stdio.h>

void ry_check(ry_status status, const char *call, const char *file, int line)
{
    if (status == RY_OK)
        return;
    fprintf(stderr, "rankyard: %s:%d: %s returned %s\nrankyard: %s\n", file, line, call,
            ry_status_name(status), ry_error_message());
    ryi_end_job();
}

static bool has_gpu(const ry_runtime *rt)
{
    return rt != NULL && rt->device != NULL && ryi_device_is_gpu(rt->device);
}

ryi_call ryi_call_begin(const ry_runtime *rt, const char *name)
{
    const ryi_call call = {rt, name, has_gpu(rt) ? rt->device->backend->device->enter(rt->device) : NULL,
                           ryi_is_watched() && rt != NULL,
                           rt != NULL && ryi_waits_enter(&rt->listener, name)};
    if (call.is_watched)
        ryi_watch_begin(rt->ledger, name);
    return call;
}

ry_status ryi_call_end(const ryi_call *call, ry_status status)
{
    const ry_runtime *rt = call->rt;
    if (call->has_listener)
        ryi_waits_leave();
    if (call->is_watched)
        ryi_watch_end(status == RY_OK);
    if (call->entered != NULL)
        rt->device->backend->device->leave(call->entered);
    if (status == RY_OK)
        return RY_OK;
    if (rt != NULL && rt->world_rank >= 0)
        ryi_error_set("%s on rank %d: %s", call->name, rt->world_rank, ry_error_message());
    else
        ryi_error_set("%s: %s", call->name, ry_error_message());
    if (rt != NULL &&
        (rt->options.abort_on_error || (rt->options.abort_on_gpu_error && status == RY_ERR_DEVICE))) {
        fprintf(stderr, "rankyard: %s\n", ry_error_message());
        ryi_end_job();
    }
    return status;
}

ry_status ry_refuse(const ry_runtime *rt, const char *call, const char *cause)
{
    /* The profile keeps the name that a frame begins with, and `call` need not last. */
    ryi_call frame = ryi_call_begin(rt, __func__);
    frame.name = call != NULL ? call : __func__;
    return ryi_call_end(&frame, RYI_FAIL(RY_ERR_ARGUMENT, "%s", cause != NULL ? cause : "cause is NULL"));
}
