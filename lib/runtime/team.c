/* The runtime's team of GPUs, formed when a plan first wants it. */
#include "runtime/team.h"

#include "backend/share.h"
#include "base/cache.h"
#include "base/size.h"
#include "runtime/binding.h"
#include "runtime/farewell.h"
#include "runtime/sentry.h"

#include <limits.h>
#include <stdlib.h>

typedef struct ryi_membership {
    ryi_farewell farewell;
    ryi_team *team;
    ryi_sentry sentry;
    ryi_shared_block shared_alarm;
    ryi_alarm own_alarm; /* Serves if there is no shared one. */
} ryi_membership;

/* What rank 0 tells the others. */
typedef struct invitation {
    ryi_team_name team;
    ryi_share_name alarm;
    bool has_alarm;
} invitation;

static ry_status on_every_rank(const ry_runtime *rt, int *holds)
{
    return RYI_TOGETHER(&rt->comm, MPI_Allreduce, MPI_IN_PLACE, holds, 1, MPI_INT, MPI_LAND);
}

/* The ranks on this GPU and on this node. */
static ry_status count_neighbours(const ry_runtime *rt, int *sharers, int *on_node)
{
    ryi_comm node = {0}, gpu = {0};
    ryi_key key = {0};
    ryi_key_add_string(&key, rt->binding->gpu);
    RYI_TRY(ryi_comm_open_node(&rt->comm, 0, &node));
    const ry_status status = ryi_comm_open_part(&node, (int)(key.low & INT_MAX), &gpu);
    *on_node = node.size;
    *sharers = gpu.size;
    ryi_comm_close(&gpu);
    ryi_comm_close(&node);
    return ryi_comm_agree(&rt->comm, status);
}

/* No rank passes this barrier while another's GPU is waiting. */
static ry_status start_farewell(ryi_farewell *farewell, MPI_Request *request)
{
    ryi_device *device = farewell->rt->device;
    void *entered = device->backend->device->enter(device);
    ryi_wait_begin();
    device->backend->stream->finish_all(device);
    ryi_wait_end();
    device->backend->device->leave(entered);
    return RYI_MPI(MPI_Ibarrier, farewell->rt->comm.handle, request);
}

static void note_rest(ryi_farewell *farewell, ry_status status)
{
    ryi_team *team = ((ryi_membership *)farewell)->team;
    team->is_at_rest = status == RY_OK && !team->in_graph;
}

static void resign(const ry_runtime *rt, ryi_membership *membership)
{
    if (membership == NULL)
        return;
    const ryi_share_ops *share = rt->host->backend->share;
    if (membership->sentry.is_on_duty)
        ryi_sentry_dismiss(&membership->sentry);
    else if (membership->team != NULL)
        rt->device->backend->team->leave(membership->team);
    if (membership->shared_alarm.start != NULL)
        (rt->comm.rank == 0 ? share->destroy : share->detach)(&membership->shared_alarm);
    free(membership);
}

static ry_status prepare(ry_runtime *rt, bool on_one_node, ryi_membership **made, invitation *offered)
{
    const ryi_team_ops *ops = rt->device->backend->team;
    RYI_NEW(*made, 1);
    ryi_membership *membership = *made;
    membership->farewell = (ryi_farewell){.rt = rt, .start = start_farewell, .finish = note_rest};
    RYI_TRY(ryi_farewell_prepare());
    RYI_TRY(ops->load(rt->device));
    RYI_TRY(ops->create(rt->device, rt->comm.rank, rt->comm.size, &membership->team));
    if (rt->comm.rank != 0)
        return RY_OK;
    offered->has_alarm =
        on_one_node && rt->host->backend->share->create(sizeof(ryi_alarm), false, &membership->shared_alarm,
                                                        &offered->alarm) == RY_OK;
    return ops->name(&offered->team);
}

/* The sentry comes first, since the peers of a rank that fails to join wait for it too. */
static ry_status join(const ry_runtime *rt, ryi_membership *membership, invitation *offered)
{
    ryi_team *team = membership->team;
    RYI_TRY(RYI_TOGETHER(&rt->comm, MPI_Bcast, offered, sizeof *offered, MPI_BYTE, 0));
    if (offered->has_alarm && team->rank != 0)
        rt->host->backend->share->attach(&offered->alarm, sizeof(ryi_alarm), &membership->shared_alarm);
    void *shared = membership->shared_alarm.start;
    team->alarm = shared != NULL ? shared : &membership->own_alarm;
    RYI_TRY(ryi_comm_agree(&rt->comm, ryi_sentry_post(&membership->sentry, team)));
    const ry_status status = rt->device->backend->team->join(team, &offered->team);
    if (status != RY_OK)
        ryi_alarm_repeat(team->alarm, status);
    membership->sentry.has_joined = true;
    return ryi_team_agree(team, &rt->comm, status);
}

static ry_status form(ry_runtime *rt)
{
    int sharers = 0, on_node = 0;
    RYI_TRY(count_neighbours(rt, &sharers, &on_node));
    if (rt->options.ranks_per_node != 0)
        on_node = (int)ryi_min(on_node, rt->options.ranks_per_node);
    const bool forced = rt->options.nccl == RY_ON;
    int usable = forced || (sharers == 1 && rt->device->backend->team->load(rt->device) == RY_OK);
    RYI_TRY(on_every_rank(rt, &usable));
    if (!usable)
        return RY_OK;
    invitation offered = {0};
    ryi_membership *membership = NULL;
    ry_status status =
        ryi_comm_agree(&rt->comm, prepare(rt, on_node == rt->comm.size, &membership, &offered));
    if (status == RY_OK && membership != NULL)
        status = join(rt, membership, &offered);
    if (offered.has_alarm && rt->comm.rank == 0)
        rt->host->backend->share->withdraw(&offered.alarm);
    if (status != RY_OK || membership == NULL) {
        resign(rt, membership);
        return status;
    }
    ryi_farewell_add(&membership->farewell);
    rt->membership = membership;
    rt->team = membership->team;
    return RY_OK;
}

ry_status ryi_runtime_team(ry_runtime *rt, bool wants, ryi_team **team)
{
    int wanted = wants && ryi_device_is_gpu(rt->device) && rt->options.nccl != RY_OFF && rt->comm.size > 1;
    *team = NULL;
    RYI_TRY(on_every_rank(rt, &wanted));
    if (!wanted)
        return RY_OK;
    if (rt->team_sought)
        RYI_TRY(ryi_team_agree(rt->team, &rt->comm, RY_OK));
    else if (form(rt) != RY_OK)
        return RYI_FAIL(RY_ERR_LIBRARY, "%s; RANKYARD_NCCL=off uses MPI instead", ry_error_message());
    rt->team_sought = true;
    *team = rt->team;
    return RY_OK;
}

ry_status ryi_team_agree(ryi_team *team, const ryi_comm *comm, ry_status status)
{
    if (team == NULL)
        return ryi_comm_agree(comm, status);
    status = ryi_comm_agree(comm, status != RY_OK ? status : ryi_alarm_status(team->alarm));
    if (status == RY_OK || status == RY_ERR_MPI) /* The agreement may have failed on this rank alone. */
        return status;
    const ry_status failure = ryi_comm_agree(comm, ryi_team_check(team));
    if (failure == RY_OK)
        return status;
    ryi_alarm_repeat(team->alarm, failure);
    *team->is_void = true;
    if (ryi_comm_agree(comm, RY_OK) == RY_OK)
        team->alarm->ranks_ready = team->size;
    return failure;
}

void ryi_runtime_leave_team(ry_runtime *rt)
{
    resign(rt, rt->membership);
}
