/* The runtime as its services see it. */
#ifndef RYI_RUNTIME_H
#define RYI_RUNTIME_H

#include "backend/team.h"
#include "comm/comm.h"
#include "runtime/plans.h"

#include <rankyard/runtime.h>

#include <pthread.h>
#include <stdatomic.h>

struct ry_runtime {
    ry_options options;
    MPI_Comm user_comm;
    ryi_comm comm;  /* Our duplicate, open from the first collective call. */
    int world_rank; /* For messages; -1 when unknown. */
    ryi_listener listener;
    struct ryi_binding *binding;
    ryi_device *host;                  /* Always the CPU back end. */
    ryi_device *device;                /* The rank's GPU, or `host`. */
    struct ryi_heap *heap;             /* What the caller has allocated. */
    ryi_ledger *ledger;                /* NULL unless this rank is profiled. */
    bool merges_profile;               /* Some rank of several is. */
    struct ryi_membership *membership; /* Of `team`. */
    ryi_team *team;
    bool team_sought;
    ryi_plan_cache plans;
    ryi_merger amax_merger; /* Open from the first ry_amax. */
    pthread_key_t stream;   /* Each thread's stream for one-line calls. */
    bool has_stream_key;
    atomic_int threads_per_block;
    bool is_finalized; /* Only plans hold it now, and `comm` stays closed. */
    atomic_bool in_collective;
    atomic_int references; /* The caller's, and one for each of its live plans. */
};

/* A public plan holds a reference, so that it may be destroyed after runtime_finalize. */
void ryi_runtime_retain(ry_runtime *rt);
void ryi_runtime_release(ry_runtime *rt);

/* Claims rt->comm for a collective call, opening it on first use. On success, end it. */
ry_status ryi_collective_begin(ry_runtime *rt);
void ryi_collective_end(ry_runtime *rt);

static inline ry_stream ryi_thread_stream(const ry_runtime *rt)
{
    return pthread_getspecific(rt->stream);
}

static inline ryi_device *ryi_device_for(const ry_runtime *rt, ry_space space)
{
    return space == RY_HOST ? rt->host : rt->device;
}

#endif
