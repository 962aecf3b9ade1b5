/* Says that a team can no longer be used, and why. It may lie in memory that the team's ranks share. */
#ifndef RYI_BACKEND_ALARM_H
#define RYI_BACKEND_ALARM_H

#include "base/error.h"

#include <stdatomic.h>
#include <stdbool.h>

/* Zeroed, it is quiet. */
typedef struct ryi_alarm {
    atomic_bool is_claimed, is_raised;
    ry_status status;
    char message[RYI_MESSAGE_BYTES];
    atomic_int ranks_ready; /* Those that would no longer trust what the team delivers. */
} ryi_alarm;

/* Raises it with this thread's message, unless it has a cause already. */
void ryi_alarm_repeat(ryi_alarm *alarm, ry_status status);

/* If `status` is a failure, words it as the end of the team and raises the alarm. Returns `status`. */
ry_status ryi_alarm_raise(ryi_alarm *alarm, int rank, ry_status status);

static inline ry_status ryi_alarm_status(const ryi_alarm *alarm)
{
    return alarm->is_raised ? RYI_FAIL(alarm->status, "%s", alarm->message) : RY_OK;
}

#endif
