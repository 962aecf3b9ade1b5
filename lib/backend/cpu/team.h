/* How many threads a pass over host memory repays. */
#ifndef RYI_CPU_TEAM_H
#define RYI_CPU_TEAM_H

#include "backend/backend.h"
#include "base/size.h"

/* For `bytes` of work that divides into `tasks`; neither is 0. */
static inline int ryi_cpu_team(const ryi_device *device, int64_t tasks, int64_t bytes)
{
    const int64_t least_bytes_per_thread = 1 << 17;
    return (int)ryi_min(device->threads, ryi_min(tasks, ryi_ceil_div(bytes, least_bytes_per_thread)));
}

#endif
