/* The runtime's life: joining MPI, taking the process's place, opening the devices; and the way back. */
#include "base/options.h"
#include "base/size.h"
#include "comm/ending.h"
#include "runtime/binding.h"
#include "runtime/call.h"
#include "runtime/farewell.h"
#include "runtime/heap.h"
#include "runtime/profile.h"
#include "runtime/team.h"

#include <stdlib.h>
#include <string.h>

enum { DEFAULT_BLOCK_SIZE = 256 };

/* MPI that a runtime started ends with the last runtime. */
static struct {
    pthread_mutex_t lock;
    int runtimes;
    bool is_ours;
} mpi = {.lock = PTHREAD_MUTEX_INITIALIZER};

static ry_status start_mpi(void)
{
    int ended, provided;
    MPI_Finalized(&ended);
    if (ended)
        return RYI_FAIL(RY_ERR_STATE, "init_mpi is on, but MPI has been finalized and cannot start again");
    RYI_TRY(RYI_MPI(MPI_Init_thread, NULL, NULL, MPI_THREAD_MULTIPLE, &provided));
    mpi.is_ours = true;
    return RY_OK;
}

/* Opens rt->comm if MPI is up, or the options ask for it. */
static ry_status join_mpi(ry_runtime *rt)
{
    RYI_REQUIRE(rt->user_comm != MPI_COMM_NULL, "comm is MPI_COMM_NULL");
    pthread_mutex_lock(&mpi.lock);
    const ry_status status = rt->options.init_mpi && !ryi_mpi_is_up() ? start_mpi() : RY_OK;
    pthread_mutex_unlock(&mpi.lock);
    if (status != RY_OK || !ryi_mpi_is_up())
        return status;
    RYI_TRY(ryi_mpi_check_usable());
    RYI_TRY(RYI_MPI(MPI_Comm_rank, MPI_COMM_WORLD, &rt->world_rank));
    rt->listener.rank = rt->world_rank;
    return ryi_comm_open(rt->user_comm, &rt->comm);
}

static ry_status leave_mpi(void)
{
    pthread_mutex_lock(&mpi.lock);
    const bool is_last = --mpi.runtimes == 0 && mpi.is_ours;
    pthread_mutex_unlock(&mpi.lock);
    if (!is_last || !ryi_mpi_is_up())
        return RY_OK;
    ryi_wait_begin();
    const int code = MPI_Finalize();
    ryi_wait_end();
    return ryi_mpi_status(code, "MPI_Finalize");
}

static ry_status allocate(ry_runtime *rt)
{
    RYI_NEW(rt->binding, 1);
    const int failure = pthread_key_create(&rt->stream, NULL);
    rt->has_stream_key = failure == 0;
    return failure == 0 ? RY_OK : RYI_FAIL(RY_ERR_MEMORY, "pthread_key_create failed: %s", strerror(failure));
}

static ry_status open_devices(ry_runtime *rt)
{
    const ryi_binding *binding = rt->binding;
    ryi_device common = {ryi_backend_host(), &rt->options, .threads = binding->threads};
    RYI_TRY(common.backend->device->open(&common, -1, &rt->host));
    rt->device = rt->host;
    if (binding->device < 0)
        return RY_OK;
    common.backend = ryi_backend_gpu();
    const ry_status opened = common.backend->device->open(&common, binding->device, &rt->device);
    if (opened != RY_OK)
        return RYI_FAIL(opened == RY_ERR_MEMORY ? opened : RY_ERR_DEVICE,
                        "the GPU at %s cannot be used: %s; RANKYARD_BACKEND=cpu runs without it",
                        binding->gpu, ry_error_message());
    return rt->options.preload ? common.backend->device->preload(rt->device) : RY_OK;
}

/* A rank that has failed still joins in, so that the others fail with it and none is left waiting. */
static ry_status start(ry_runtime *rt, ry_status status, bool has_output)
{
    if (status == RY_OK)
        status = has_output ? allocate(rt) : RYI_FAIL(RY_ERR_ARGUMENT, "rt is NULL");
    RYI_TRY(join_mpi(rt));
    status = ryi_bind(&rt->options, &rt->comm, status, &rt->world_rank, rt->binding);
    rt->listener.rank = rt->world_rank;
    const int block_size = rt->options.threads_per_block;
    if (status == RY_OK && ryi_set_block_size(rt, "RANKYARD_THREADS_PER_BLOCK",
                                              block_size != 0 ? block_size : DEFAULT_BLOCK_SIZE) != RY_OK)
        status = RY_ERR_OPTION;
    if (status == RY_OK)
        status = open_devices(rt);
    RYI_TRY(ryi_comm_agree(&rt->comm, status));
    ryi_binding_report(&rt->options, rt->binding);
    RYI_TRY(ryi_advise(&rt->options, &rt->comm, rt->binding));
    return ryi_profile_join(rt);
}

static void dismantle(ry_runtime *rt)
{
    const ryi_call call = ryi_call_begin(rt, "runtime_finalize");
    ryi_plans_clear(&rt->plans);
    ryi_heap_release(rt);
    ryi_runtime_leave_team(rt);
    ryi_call_end(&call, RY_OK);
    ryi_listener_close(&rt->listener);
    ryi_ledger_destroy(rt->ledger);
    if (rt->device != rt->host)
        rt->device->backend->device->close(rt->device);
    if (rt->host != NULL)
        rt->host->backend->device->close(rt->host);
    if (rt->has_stream_key)
        pthread_key_delete(rt->stream);
    ryi_options_release(&rt->options);
    free(rt->binding);
}

ry_status runtime_init(MPI_Comm comm, const ry_options *options, ry_runtime **rt)
{
    /* A rank with no memory for a runtime tells the others from one on its stack. */
    ry_runtime stand_in, *allocated = ryi_calloc(1, sizeof *allocated);
    ry_runtime *created = allocated != NULL ? allocated : &stand_in;
    *created = (ry_runtime){.user_comm = comm, .world_rank = -1, .references = 1};
    ry_status status = ryi_options_resolve(options, &created->options);
    if (status == RY_OK)
        status = allocated != NULL ? ryi_profile_start(created) : RY_ERR_MEMORY;
    ryi_listener_open(&created->listener, &created->options, -1);
    ryi_countdown_configure(&created->options);
    const ryi_call call = ryi_call_begin(created, __func__);
    status = ryi_call_end(&call, start(created, status, rt != NULL));
    if (status != RY_OK || rt == NULL) {
        ryi_comm_close(&created->comm);
        dismantle(created);
        free(allocated);
        return status;
    }
    pthread_mutex_lock(&mpi.lock);
    mpi.runtimes++;
    pthread_mutex_unlock(&mpi.lock);
    *rt = allocated;
    return RY_OK;
}

ry_status ry_options_resolve(const ry_options *given, ry_options *resolved)
{
    const ryi_call call = ryi_call_begin(NULL, __func__);
    ry_options options;
    const ry_status status = ryi_options_resolve(given, &options);
    ryi_options_release(&options);
    return ryi_call_end(
        &call, status == RY_OK ? ryi_struct_write(resolved, &options, sizeof options, "resolved") : status);
}

void ryi_runtime_retain(ry_runtime *rt)
{
    atomic_fetch_add(&rt->references, 1);
}

void ryi_runtime_release(ry_runtime *rt)
{
    if (atomic_fetch_sub(&rt->references, 1) != 1)
        return;
    dismantle(rt);
    free(rt);
}

/* The runtime may be gone before the last wait, in MPI_Finalize, so the call has a listener of its own. */
static ry_status finish(ry_runtime *rt)
{
    ryi_listener listener = {0};
    ryi_listener_open(&listener, &rt->options, rt->world_rank);
    ryi_waits_enter(&listener, "runtime_finalize");
    rt->is_finalized = true;
    ryi_farewell_say(rt);
    ryi_profile_report_alone(rt);
    ryi_merger_close(&rt->amax_merger);
    ryi_comm_close(&rt->comm);
    ryi_runtime_release(rt);
    const ry_status status = leave_mpi();
    ryi_waits_leave();
    ryi_listener_close(&listener);
    return status;
}

ry_status runtime_finalize(ry_runtime *rt)
{
    if (rt == NULL)
        return RY_OK;
    const bool refused = rt->comm.size != 0 && ryi_mpi_is_up() && ryi_mpi_check_usable() != RY_OK;
    const ryi_call call = ryi_call_begin(refused ? rt : NULL, __func__);
    return ryi_call_end(&call, refused ? RY_ERR_STATE : finish(rt));
}

ry_backend ry_get_backend(const ry_runtime *rt)
{
    return rt != NULL ? rt->device->backend->id : RY_BACKEND_AUTO;
}

/* For a runtime made before MPI_Init: this is the first chance to check its launcher's story. */
static ry_status join_late(ry_runtime *rt)
{
    int size;
    RYI_TRY(RYI_MPI(MPI_Comm_size, MPI_COMM_WORLD, &size));
    RYI_TRY(ryi_comm_open(rt->user_comm, &rt->comm));
    ry_status status = ryi_comm_agree(&rt->comm, ryi_identity_check(&rt->binding->identity, size));
    if (status == RY_OK)
        status = ryi_advise(&rt->options, &rt->comm, rt->binding);
    if (status == RY_OK)
        status = ryi_profile_join(rt);
    if (status != RY_OK)
        ryi_comm_close(&rt->comm);
    return status;
}

ry_status ryi_collective_begin(ry_runtime *rt)
{
    RYI_TRY(ryi_mpi_check_usable());
    if (atomic_exchange(&rt->in_collective, true))
        return RYI_FAIL(RY_ERR_STATE, "another thread is in a collective call on this runtime; give each "
                                      "thread a plan or a runtime of its own");
    const ry_status status = rt->comm.size == 0 && !rt->is_finalized ? join_late(rt) : RY_OK;
    if (status != RY_OK)
        ryi_collective_end(rt);
    return status;
}

void ryi_collective_end(ry_runtime *rt)
{
    atomic_store_explicit(&rt->in_collective, false, memory_order_release);
}
