/* The runtime's life: read, discover, decide, apply; and the way back. */
#include "base/options.h"
#include "base/size.h"
#include "runtime/call.h"

#include <omp.h>
#include <stdlib.h>

static ry_status open_devices(ry_runtime *rt)
{
    ryi_device common = {ryi_backend_host(), &rt->options,
                         rt->options.threads ? rt->options.threads : omp_get_max_threads()};
    RYI_TRY(common.backend->device->open(&common, -1, &rt->host));
    rt->device = rt->host;
    common.backend = ryi_backend_gpu();
    ryi_gpu_list list = {0};
    if (common.backend != NULL && rt->options.backend != RY_BACKEND_CPU)
        RYI_TRY(common.backend->device->list(&list));
    free(list.gpus);
    if (list.count == 0)
        return rt->options.backend == RY_BACKEND_CUDA ? RYI_FAIL(RY_ERR_UNSUPPORTED, "no GPU") : RY_OK;
    return common.backend->device->open(&common, 0, &rt->device);
}

static ry_status start(ry_runtime *rt, const ry_options *options)
{
    RYI_TRY(ryi_options_resolve(options, &rt->options));
    rt->has_stream_key = pthread_key_create(&rt->stream, NULL) == 0;
    return open_devices(rt);
}

ry_status runtime_init(MPI_Comm comm, const ry_options *options, ry_runtime **rt)
{
    ry_runtime *created;
    RYI_NEW(created, 1);
    *created = (ry_runtime){
        .user_comm = comm, .world_rank = -1, .references = 1, .plans.lock = PTHREAD_MUTEX_INITIALIZER};
    RYI_TRY(start(created, options));
    *rt = created;
    return RY_OK;
}

void ryi_runtime_retain(ry_runtime *rt)
{
    atomic_fetch_add(&rt->references, 1);
}

void ryi_runtime_release(ry_runtime *rt)
{
    if (atomic_fetch_sub(&rt->references, 1) != 1)
        return;
    const ryi_call call = ryi_call_begin(rt, __func__);
    ryi_plans_clear(&rt->plans);
    ryi_call_end(&call, RY_OK);
    if (rt->device != rt->host)
        rt->device->backend->device->close(rt->device);
    if (rt->host != NULL)
        rt->host->backend->device->close(rt->host);
    if (rt->has_stream_key)
        pthread_key_delete(rt->stream);
    ryi_options_release(&rt->options);
    free(rt);
}

ry_status runtime_finalize(ry_runtime *rt)
{
    if (rt == NULL)
        return RY_OK;
    ryi_comm_close(&rt->comm);
    ryi_runtime_release(rt);
    return RY_OK;
}

ry_backend ry_get_backend(const ry_runtime *rt)
{
    return rt != NULL ? rt->device->backend->id : RY_BACKEND_AUTO;
}

ry_status ryi_collective_begin(ry_runtime *rt)
{
    RYI_TRY(ryi_mpi_check_usable());
    if (atomic_exchange(&rt->in_collective, true))
        return RYI_FAIL(RY_ERR_STATE, "another thread is in a collective call on this runtime; give each "
                                      "thread a plan or a runtime of its own");
    const ry_status status = rt->comm.size == 0 ? ryi_comm_open(rt->user_comm, &rt->comm) : RY_OK;
    if (status != RY_OK)
        ryi_collective_end(rt);
    return status;
}

void ryi_collective_end(ry_runtime *rt)
{
    atomic_store(&rt->in_collective, false);
}
