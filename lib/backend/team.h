/* The team table: a communicator's GPUs, which exchange data in stream order without the host. */
#ifndef RYI_BACKEND_TEAM_H
#define RYI_BACKEND_TEAM_H

#include "backend/alarm.h"
#include "backend/backend.h"

/* Each back end's own struct begins with this. */
typedef struct ryi_team {
    int rank, size;
    ryi_device *device;
    ryi_alarm *alarm;       /* A call that may leave peers waiting raises it, and then none is made. */
    atomic_int *is_void;    /* The device reads it. Once it is set, what the team merges is NaN. */
    atomic_bool is_at_rest; /* No rank is waiting for it. Queueing anything clears this. */
    atomic_bool in_graph;   /* The program can then use it unseen. */
} ryi_team;

/* One rank makes it, and gives it to the others. */
typedef struct ryi_team_name {
    char bytes[128];
} ryi_team_name;

/* Device memory that goes to a peer or comes from it. With no bytes there is no message. */
typedef struct ryi_team_message {
    int peer;
    void *data;
    size_t bytes;
} ryi_team_message;

typedef struct ryi_team_ops {
    /* RY_ERR_UNSUPPORTED means that the library is not installed. */
    ry_status (*load)(ryi_device *device);
    ry_status (*name)(ryi_team_name *name);
    ry_status (*create)(ryi_device *device, int rank, int size, ryi_team **team);
    /* Collective. */
    ry_status (*join)(ryi_team *team, const ryi_team_name *name);
    /* Whether the device and its links still work. Any thread may ask, and it does not wait. */
    ry_status (*check)(ryi_team *team);
    /* Ends all of this rank's waits for its peers, even while another thread is in one of the team's calls.
     */
    void (*halt)(ryi_team *team);
    /* Destroys it, joined or not, on the thread that halted it if one did. */
    void (*leave)(ryi_team *team);
    /* Both at once, on `stream`. Each peer makes the matching call, with the same bytes. */
    ry_status (*send_receive)(ryi_team *team, ryi_team_message out, ryi_team_message in, ry_stream stream);
} ryi_team_ops;

/* The team's failure, whether it is this rank's or one that it has heard of. */
static inline ry_status ryi_team_check(ryi_team *team)
{
    RYI_TRY(ryi_alarm_status(team->alarm));
    return ryi_alarm_raise(team->alarm, team->rank, team->device->backend->team->check(team));
}

#endif
