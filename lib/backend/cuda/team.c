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
    X(ncclGetVersion) X(ncclCommGetAsyncError) X(ncclCommAbort) \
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
    bool is_halted;
} nccl_team;

static ry_status nccl_status(ncclResult_t result, const char *call)
{
    return result == ncclSuccess ? RY_OK
                                 : RYI_FAIL(RY_ERR_LIBRARY, "%s failed with %s: %s", call,
                                            nccl.ncclGetErrorString(result), nccl.ncclGetLastError(NULL));
}

static ry_status load(ryi_device *device)
{
    int version = 0;
    RYI_TRY(ryi_library_load(&library, ryi_cuda_of(device)->driver_version));
    RYI_TRY(NCCL(ncclGetVersion, &version));
    if (version < NCCL_VERSION(2, 22, 0)) /* For `halt`. */
        return RYI_FAIL(RY_ERR_UNSUPPORTED, "NCCL is %d.%d; Rankyard needs NCCL 2.22 or newer",
                        version / 10000, version / 100 % 100);
    return RY_OK;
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
    team->common = (ryi_team){.rank = rank, .size = size, .device = device};
    *made = &team->common;
    void *mapped;
    RYI_TRY(RYI_CU(cuMemHostAlloc, &mapped, sizeof *team->common.is_void,
                   CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP));
    team->common.is_void = mapped;
    *team->common.is_void = false;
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

/*
 * Any call on a stream reports a fault. This one neither spoils a capture nor waits for a thread that is
 * blocked in the driver. It may lack memory for the thread's stream, and the program may have ended CUDA.
 */
static ry_status check(ryi_team *team)
{
    CUstreamCaptureStatus capture;
    const CUresult state = ryi_driver.cuStreamIsCapturing(CU_STREAM_PER_THREAD, &capture);
    if (state == CUDA_ERROR_DEINITIALIZED || state == CUDA_ERROR_CONTEXT_IS_DESTROYED ||
        state == CUDA_ERROR_OUT_OF_MEMORY)
        return RY_OK;
    RYI_TRY(ryi_driver_status(state, "the GPU"));
    ncclComm_t comm = ((nccl_team *)team)->comm;
    ncclResult_t links = ncclSuccess;
    if (comm != NULL)
        RYI_TRY(NCCL(ncclCommGetAsyncError, comm, &links));
    return links == ncclInProgress ? RY_OK : nccl_status(links, "a transfer");
}

/* In a group, an abort stops kernels and calls at once, but frees nothing until the group ends, in `leave`.
 */
static void halt(ryi_team *common)
{
    nccl_team *team = (nccl_team *)common;
    if (team->comm == NULL)
        return;
    nccl.ncclGroupStart();
    nccl.ncclCommAbort(team->comm);
    team->is_halted = true;
}

/* NCCL would wait for every graph that uses the communicator to be destroyed, which may be never. */
static void leave(ryi_team *common)
{
    nccl_team *team = (nccl_team *)common;
    if (team->comm != NULL && !common->in_graph)
        (void)(team->is_halted ? nccl.ncclGroupEnd() : nccl.ncclCommDestroy(team->comm));
    if (common->is_void != NULL)
        ryi_driver.cuMemFreeHost(common->is_void);
    free(team);
}

/* The peers wait for whatever this rank fails to queue. */
static ry_status alarm_unless_ok(const ryi_team *team, ry_status status)
{
    return ryi_alarm_raise(team->alarm, team->rank, status);
}

static ry_status start_group(const ryi_team *team)
{
    RYI_TRY(ryi_alarm_status(team->alarm));
    return alarm_unless_ok(team, nccl_status(nccl.ncclGroupStart(), "ncclGroupStart"));
}

static ry_status end_group(const ryi_team *team, ry_status queued)
{
    const ncclResult_t ended = nccl.ncclGroupEnd();
    return alarm_unless_ok(team, queued != RY_OK ? queued : nccl_status(ended, "ncclGroupEnd"));
}

static ry_status send_receive(ryi_team *team, ryi_team_message out, ryi_team_message in, ry_stream stream)
{
    ncclComm_t comm = ((nccl_team *)team)->comm;
    team->is_at_rest = false;
    RYI_TRY(start_group(team));
    ry_status status =
        out.bytes != 0 ? NCCL(ncclSend, out.data, out.bytes, ncclInt8, out.peer, comm, stream) : RY_OK;
    if (status == RY_OK && in.bytes != 0)
        status = NCCL(ncclRecv, in.data, in.bytes, ncclInt8, in.peer, comm, stream);
    return end_group(team, status);
}

const ryi_team_ops ryi_cuda_team = {.load = load,
                                    .name = make_name,
                                    .create = create,
                                    .join = join,
                                    .check = check,
                                    .halt = halt,
                                    .leave = leave,
                                    .send_receive = send_receive};

static ry_status queue_merge(const nccl_team *team, ryi_layout layout, int64_t *partial, ry_stream stream)
{
    const int summed = ryi_extreme_word(layout, 0), record = ryi_record_words(layout);
    RYI_TRY(NCCL(ncclAllReduce, partial, partial, (size_t)summed, layout.exact ? ncclInt64 : ncclFloat64,
                 ncclSum, team->comm, stream));
    if (layout.extremes == 0)
        return RY_OK;
    return NCCL(ncclAllGather, partial + summed, partial + summed + record, (size_t)record, ncclInt64,
                team->comm, stream);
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
    team->is_at_rest = false;
    const ry_status asked = ryi_cuda_stream.is_capturing(NULL, stream, &capturing);
    status = status != RY_OK ? status : asked;
    const ry_status flagged = status != RY_OK ? flag_failure(layout, partial, stream) : RY_OK;
    /* Nobody is waiting for a capture that has been spoiled. */
    RYI_TRY(capturing ? flagged : alarm_unless_ok(team, flagged));

    RYI_TRY(start_group(team));
    if (capturing)
        team->in_graph = true;
    ryi_talk_begin(team->device, stream);
    const ry_status queued = end_group(team, queue_merge((nccl_team *)team, layout, partial, stream));
    ryi_talk_end();
    return queued != RY_OK ? queued : status;
}
