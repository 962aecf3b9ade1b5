/* Runs a distributed plan: forward along its route, backward from the far end, or there and back. */
#include "base/type.h"
#include "fft/distributed.h"
#include "fft/local.h"
#include "runtime/call.h"
#include "runtime/operands.h"

typedef struct run {
    ry_dist_fft *plan;
    bool back;
    const void *in;
    void *out;
    ry_stream stream;
    ry_status status; /* A failure that the other ranks have yet to hear of. */
} run;

static const ryi_stage *first_stage(const ry_dist_fft *plan, bool back)
{
    return &plan->stages[back ? plan->trip_stages : 0];
}

ry_status ryi_dist_check_arrays(const ry_dist_fft *plan, bool back, const void *in, const void *out,
                                ry_stream stream)
{
    const ryi_stage *first = first_stage(plan, back), *last = first + plan->trip_stages - 1;
    const size_t in_bytes = ryi_storage_bytes(&first->from, first->fields);
    const size_t out_bytes = ryi_storage_bytes(&last->to, last->fields);
    RYI_TRY(ryi_fft_admit_array(plan->rt, plan->device, in, in_bytes, "in", stream));
    RYI_TRY(ryi_fft_admit_array(plan->rt, plan->device, out, out_bytes, "out", stream));
    return ryi_fft_check_overlap(in, in_bytes, out, out_bytes);
}

static ry_status check_arguments(const run *asked, int sign)
{
    RYI_TRY(ryi_fft_check_sign(sign));
    RYI_TRY(ryi_refuse_capture(asked->plan->rt, asked->stream, "a distributed transform needs the host"));
    return ryi_dist_check_arrays(asked->plan, asked->back, asked->in, asked->out, asked->stream);
}

static ry_status agree(const ry_dist_fft *plan, ry_status status)
{
    return plan->transport != NULL ? ryi_transport_agree(plan->transport, status)
                                   : ryi_comm_agree(&plan->comm, status);
}

/* One reduction finds the lowest rank that failed, and the lowest that asked for each direction. */
static ry_status agree_to_start(run *asked, ry_status status)
{
    const ryi_comm *comm = &asked->plan->comm;
    enum { FORWARD, BACKWARD, FAILED, KINDS };
    if (comm->size == 1)
        return status;
    int lowest[KINDS] = {comm->size, comm->size, comm->size};
    lowest[status != RY_OK ? FAILED : asked->back ? BACKWARD : FORWARD] = comm->rank;
    asked->status = RYI_MPI(MPI_Allreduce, MPI_IN_PLACE, lowest, KINDS, MPI_INT, MPI_MIN, comm->handle);
    if (lowest[FAILED] != comm->size)
        return agree(asked->plan, status);
    RYI_REQUIRE(lowest[FORWARD] == comm->size || lowest[BACKWARD] == comm->size,
                "sign is forward on rank %d and backward on rank %d", lowest[FORWARD], lowest[BACKWARD]);
    return RY_OK;
}

static void *home_of(const run *asked, const ryi_stage *stage, const void *from)
{
    switch (stage->home) {
    case RYI_HOME_SOURCE:
        return (void *)from;
    case RYI_HOME_PART:
        return asked->plan->part;
    case RYI_HOME_SPARE:
        return ryi_transport_buffer(asked->plan->transport, RYI_SPARE_BUFFER);
    default:
        return asked->out;
    }
}

static ry_status run_stage(const run *asked, const ryi_stage *stage, const void *from)
{
    RYI_TRY(asked->status);
    const ryi_stage_arrays arrays = {from, home_of(asked, stage, from), asked->plan->scratch,
                                     asked->plan->multiplier};
    return ryi_stage_run(stage, &arrays, asked->stream);
}

/* Every rank leaves at the same exchange, since each one agrees on its outcome. */
static ry_status follow_route(const run *asked, const void *from)
{
    const ry_dist_fft *plan = asked->plan;
    const ryi_stage *stage = first_stage(plan, asked->back);
    for (int turn = 0; stage->exchange != NULL; turn++, stage++) {
        ryi_exchange_begin(stage->exchange, asked->stream);
        RYI_TRY(ryi_exchange_finish(stage->exchange, run_stage(asked, stage, from)));
        from = ryi_transport_buffer(plan->transport, turn % RYI_TRANSPORT_BUFFERS);
    }
    if (stage->is_last)
        return run_stage(asked, stage, from);
    /* The result is fetched. The agreement that ends the run then keeps the buffers until all are done. */
    RYI_TRY(agree(plan, run_stage(asked, stage, from)));
    return run_stage(asked, stage + 1, plan->part);
}

/* With no exchange in between, the output could overwrite input that has yet to be read. */
static ry_status protect_input_and_follow(const run *asked)
{
    const ryi_stage *stage = first_stage(asked->plan, asked->back);
    if (stage->exchange != NULL || asked->in != asked->out || stage->part_bytes == 0 ||
        ryi_stage_keeps_places(stage))
        return follow_route(asked, asked->in);
    const ryi_memory_ops *memory = stage->device->backend->memory;
    const size_t bytes = ryi_storage_bytes(&stage->from, stage->fields);
    void *copy;
    RYI_TRY(memory->pool_alloc(stage->device, bytes, asked->stream, &copy));
    ry_status status = memory->copy(stage->device, copy, asked->in, bytes, asked->stream);
    if (status == RY_OK)
        status = follow_route(asked, copy);
    const ry_status freed = memory->pool_free(stage->device, copy, bytes, asked->stream);
    return status != RY_OK ? status : freed;
}

/* An even share of the operations, and the bytes of this rank's two arrays. */
static ryi_work work_of(const ry_dist_fft *plan)
{
    const ryi_request *request = &plan->survey.request;
    const ryi_stage *first = plan->stages, *last = first + plan->trip_stages - 1;
    const double points =
        (double)request->lengths[0] * (double)request->lengths[1] * (double)request->lengths[2];
    const double transforms = (double)first->fields * (request->trips == RYI_THERE_AND_BACK ? 2 : 1);
    return (ryi_work){transforms * ryi_fft_flops(points, !ryi_type(request->config.type)->is_complex) /
                          plan->comm.size,
                      (double)(ryi_storage_bytes(&first->from, first->fields) +
                               ryi_storage_bytes(&last->to, last->fields))};
}

ry_status ryi_dist_run_alone(ry_dist_fft *plan, bool back, const void *in, void *out, ry_stream stream)
{
    RYI_COUNT_WORK(work_of(plan));
    ryi_time_on(plan->device, stream);
    return protect_input_and_follow(&(run){plan, back, in, out, stream, RY_OK});
}

ry_status ryi_dist_run(ry_dist_fft *plan, int sign, const void *in, void *out, ry_stream stream)
{
    run asked = {plan, sign == RY_FFT_BACKWARD, in, out, stream, RY_OK};
    if (plan->comm.size > 1)
        RYI_TRY(ryi_mpi_check_usable());
    RYI_COUNT_WORK(work_of(plan));
    ryi_time_on(plan->device, stream);
    RYI_TRY(agree_to_start(&asked, check_arguments(&asked, sign)));
    /* Every rank finished its stream in the last run, so its peers may write at once. */
    if (plan->transport != NULL)
        ryi_transport_mark_idle(plan->transport);
    const ry_status status = protect_input_and_follow(&asked);
    const ry_status finished = plan->device->backend->stream->finish(plan->device, stream);
    return agree(plan, status != RY_OK ? status : finished);
}

ry_status ry_dist_fft_run(ry_dist_fft *plan, int sign, const void *in, void *out, ry_stream stream)
{
    RYI_RETURN_FRAMED(plan, plan->rt, ryi_dist_run(plan, sign, in, out, stream));
}
