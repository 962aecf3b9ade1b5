/* Makes a plan's runs on different streams take turns at its scratch. */
#include "fft/turns.h"

#include "base/error.h"

ry_status ryi_turns_create(ryi_device *device, ryi_turns *turns)
{
    *turns = (ryi_turns){.device = device};
    return ryi_device_is_gpu(device) ? device->backend->stream->event_create(device, &turns->turn_over)
                                     : RY_OK;
}

ry_status ryi_turns_begin(ryi_turns *turns, ry_stream stream)
{
    if (turns->turn_over == NULL)
        return RY_OK;
    const ryi_stream_ops *streams = turns->device->backend->stream;
    RYI_TRY(streams->is_capturing(turns->device, stream, &turns->capturing));
    /* A graph cannot wait for an event from outside it. */
    if (turns->capturing)
        return RY_OK;
    /* Only the default stream's handle is sure to mean the same stream twice. */
    if (stream != NULL || turns->last_stream != NULL)
        RYI_TRY(streams->event_wait(turns->device, turns->turn_over, stream));
    turns->last_stream = stream;
    return RY_OK;
}

ry_status ryi_turns_end(ryi_turns *turns, ry_stream stream, ry_status status)
{
    if (turns->turn_over == NULL || turns->capturing)
        return status;
    const ry_status recorded =
        turns->device->backend->stream->event_record(turns->device, turns->turn_over, stream);
    return status != RY_OK ? status : recorded;
}

void ryi_turns_destroy(const ryi_turns *turns)
{
    if (turns->turn_over != NULL)
        turns->device->backend->stream->event_destroy(turns->device, turns->turn_over);
}
