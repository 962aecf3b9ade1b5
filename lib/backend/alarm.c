/* Records the first failure of a team. */
#include "backend/alarm.h"

#include <stdio.h>

void ryi_alarm_repeat(ryi_alarm *alarm, ry_status status)
{
    if (atomic_exchange(&alarm->is_claimed, true))
        return;
    alarm->status = status;
    snprintf(alarm->message, sizeof alarm->message, "%s", ry_error_message());
    alarm->is_raised = true;
}

ry_status ryi_alarm_raise(ryi_alarm *alarm, int rank, ry_status status)
{
    if (status == RY_OK)
        return RY_OK;
    ryi_error_set("this runtime can no longer use NCCL, since on rank %d of the communicator %s", rank,
                  ry_error_message());
    ryi_alarm_repeat(alarm, status);
    return status;
}
