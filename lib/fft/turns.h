/* Makes a plan's runs on different streams take turns at its scratch. */
#ifndef RYI_FFT_TURNS_H
#define RYI_FFT_TURNS_H

#include "backend/backend.h"

/* Zeroed, or on the host, it orders nothing. One thread at a time. */
typedef struct ryi_turns {
    ryi_device *device;
    void *turn_over; /* An event, on a GPU. */
    ry_stream last_stream;
    bool capturing;
} ryi_turns;

ry_status ryi_turns_create(ryi_device *device, ryi_turns *turns);

/* Makes `stream` wait for the last turn, unless it is being captured. If this succeeds, the turn must end. */
ry_status ryi_turns_begin(ryi_turns *turns, ry_stream stream);

/* Takes the status of the turn's work, and returns it if it is a failure. */
ry_status ryi_turns_end(ryi_turns *turns, ry_stream stream, ry_status status);

void ryi_turns_destroy(const ryi_turns *turns);

#endif
