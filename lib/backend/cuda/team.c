/* A team of GPUs, as an NCCL communicator. */
#include "backend/cuda/team.h"

#include "backend/cuda/gpu.h"
#include "backend/ledger.h"
#include "base/size.h"

#include <nccl.h>
#include <stdlib.h>

/* clang-format off */
#define NCCL_CALLS(X) \
    X(ncclGetUniqueId) X(ncclCommInitRank) X(ncclCommDestroy) X(ncclGetErrorString) X(ncclGetLastError) \
    X(ncclGroupStart) X(ncclGroupEnd) X(ncclAllReduce) X(ncclAllGather) X(ncclSend) X(ncclRecv)
/* clang-format on */

static struct {
    NCCL_CALLS(RYI_CALL_POINTER)
} nccl;

static RYI_LIBRARY(library, nccl, NCCL_CALLS, "libnccl.so.2", "libnccl.so.2");

#define NCCL(call, ...) nccl_status(nccl.call(__VA_ARGS__), #call)

typedef struct nccl_team {
    ryi_team common;
    ncclComm_t comm;
    bool in_graph;
} nccl_team;

static ry_status nccl_status(ncclResult_t result, const char *call)
{
    return result == ncclSuccess ? RY_OK
                                 : RYI_FAIL(RY_ERR_LIBRARY, "%s failed with %s: %s", call,
                                            nccl.ncclGetErrorString(result), nccl.ncclGetLastError(NULL));
}

static ry_status load(ryi_device *device)
{
    return ryi_library_load(&library, ryi_cuda_of(device)->driver_version);
}

static ry_status make_name(ryi_team_name *name)
{
    _Static_assert(sizeof *name == sizeof(ncclUniqueId), "a team's name is NCCL's identifier");
    return NCCL(ncclGetUniqueId, (ncclUniqueId *)name);
}

static ry_status create(ryi_device *device, int rank, int size, ryi_team **made)
{
    nccl_team *team;
    RYI_NEW(team, 1);
    team->common = (ryi_team){rank, size, device};
    *made = &team->common;
    return RY_OK;
}

static ry_status join(ryi_team *team, const ryi_team_name *name)
{
    ncclComm_t comm;
    ryi_wait_begin();
    const ry_status status =
        NCCL(ncclCommInitRank, &comm, team->size, *(const ncclUniqueId *)name, team->rank);
    ryi_wait_end();
    if (status == RY_OK)
        ((nccl_team *)team)->comm = comm;
    return status;
}

/* NCCL would wait for every graph that uses the communicator to be destroyed, which may be never. */
static void leave(ryi_team *common)
{
    nccl_team *team = (nccl_team *)common;
    ryi_wait_begin();
    if (team->comm != NULL && !team->in_graph)
        nccl.ncclCommDestroy(team->comm);
    ryi_wait_end();
    free(team);
}

/*
 * The peers wait for every call of a group, so each is made, and the group ended, whatever became of those
 * that were `queued` before.
 */
static ry_status end_group(ry_status queued)
{
    const ncclResult_t ended = nccl.ncclGroupEnd();
    RYI_TRY(queued);
    return nccl_status(ended, "ncclGroupEnd");
}

static ry_status send_receive(ryi_team *team, ryi_team_message out, ryi_team_message in, ry_stream stream)
{
    ncclComm_t comm = ((nccl_team *)team)->comm;
    RYI_TRY(nccl_status(nccl.ncclGroupStart(), "ncclGroupStart"));
    const ry_status sent =
        out.bytes != 0 ? NCCL(ncclSend, out.data, out.bytes, ncclInt8, out.peer, comm, stream) : RY_OK;
    const ry_status received =
        in.bytes != 0 ? NCCL(ncclRecv, in.data, in.bytes, ncclInt8, in.peer, comm, stream) : RY_OK;
    return end_group(sent != RY_OK ? sent : received);
}

const ryi_team_ops ryi_cuda_team = {.load = load,
                                    .name = make_name,
                                    .create = create,
                                    .join = join,
                                    .leave = leave,
                                    .send_receive = send_receive};

static ry_status queue_merge(const nccl_team *team, ryi_layout layout, int64_t *partial, ry_stream stream)
{
    const int summed = ryi_extreme_word(layout, 0);
    const ry_status added = NCCL(ncclAllReduce, partial, partial, (size_t)summed,
                                 layout.exact ? ncclInt64 : ncclFloat64, ncclSum, team->comm, stream);
    if (layout.extremes == 0)
        return added;
    const int record = ryi_record_words(layout);
    const ry_status gathered = NCCL(ncclAllGather, partial + summed, partial + summed + record,
                                    (size_t)record, ncclInt64, team->comm, stream);
    return added != RY_OK ? added : gathered;
}

/* Bytes of 1 are an odd integer and a positive double, so no number of them adds up to zero. */
static ry_status flag_failure(ryi_layout layout, const int64_t *partial, ry_stream stream)
{
    const size_t bytes = ryi_team_partial_words(layout, 0) * sizeof *partial;
    RYI_TRY(RYI_CU(cuMemsetD8Async, ryi_device_address(partial), 0, bytes, stream));
    return RYI_CU(cuMemsetD8Async, ryi_device_address(partial + RYI_WORD_FAILURES), 1, sizeof *partial,
                  stream);
}

ry_status ryi_team_merge(ryi_team *team, ryi_layout layout, ry_status status, int64_t *partial,
                         ry_stream stream)
{
    bool capturing = false;
    const ry_status asked = ryi_cuda_stream.is_capturing(NULL, stream, &capturing);
    status = status != RY_OK ? status : asked;
    if (status != RY_OK)
        RYI_TRY(flag_failure(layout, partial, stream));

    ((nccl_team *)team)->in_graph |= capturing;
    RYI_TRY(nccl_status(nccl.ncclGroupStart(), "ncclGroupStart"));
    ryi_talk_begin(team->device, stream);
    const ry_status queued = end_group(queue_merge((nccl_team *)team, layout, partial, stream));
    ryi_talk_end();
    return queued != RY_OK ? queued : status;
}
