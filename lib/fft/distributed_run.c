/* Runs a distributed plan: forward along its route, or backward from the far end. */
#include "fft/distributed.h"
#include "runtime/call.h"
#include "runtime/operands.h"

typedef struct run {
    ry_dist_fft *plan;
    bool back;
    const void *in;
    void *out;
    ry_stream stream;
} run;

static const ryi_stop *nth_stop(const run *asked, int turn)
{
    return &asked->plan->stops[asked->back ? asked->plan->stop_count - 1 - turn : turn];
}

/* Where the array is left at the end of a turn. */
static void *home_of(const run *asked, int turn)
{
    return turn == asked->plan->stop_count - 1 ? asked->out
                                               : ryi_transport_buffer(asked->plan->transport, turn % 2);
}

static ry_status admit_array(const run *asked, const void *array, size_t bytes, const char *name)
{
    const ry_dist_fft *plan = asked->plan;
    if (bytes == 0)
        return RY_OK;
    ryi_memory_kind kind;
    RYI_TRY(ryi_locate(plan->rt, array, bytes, name, &kind));
    const bool on_gpu = kind == RYI_MEMORY_DEVICE;
    RYI_REQUIRE(on_gpu == ryi_device_is_gpu(plan->device), "%s is in %s memory; plan with space %s", name,
                on_gpu ? "GPU" : "host", on_gpu ? "RY_DEVICE" : "RY_HOST");
    /* A plan on the host has no streams, yet work queued on this one may still be using pinned memory. */
    ryi_device *device = plan->rt->device;
    return kind == RYI_MEMORY_PINNED ? device->backend->stream->finish(device, asked->stream) : RY_OK;
}

static ry_status check_arguments(const run *asked, int sign)
{
    const ry_dist_fft *plan = asked->plan;
    const size_t in_bytes = nth_stop(asked, 0)->bytes,
                 out_bytes = nth_stop(asked, plan->stop_count - 1)->bytes;
    RYI_TRY(ryi_fft_check_sign(sign));
    RYI_TRY(ryi_refuse_capture(plan->rt, asked->stream, "a distributed transform needs the host"));
    RYI_TRY(admit_array(asked, asked->in, in_bytes, "in"));
    RYI_TRY(admit_array(asked, asked->out, out_bytes, "out"));
    return ryi_fft_check_overlap(asked->in, in_bytes, asked->out, out_bytes);
}

/* One reduction finds the lowest rank that failed, and the lowest that asked for each direction. */
static ry_status agree_to_start(const ryi_comm *comm, ry_status status, bool back)
{
    enum { FORWARD, BACKWARD, FAILED, KINDS };
    int lowest[KINDS] = {comm->size, comm->size, comm->size};
    lowest[status != RY_OK ? FAILED : back ? BACKWARD : FORWARD] = comm->rank;
    RYI_TRY(RYI_MPI(MPI_Allreduce, MPI_IN_PLACE, lowest, KINDS, MPI_INT, MPI_MIN, comm->handle));
    if (lowest[FAILED] != comm->size)
        return ryi_comm_agree(comm, status);
    RYI_REQUIRE(lowest[FORWARD] == comm->size || lowest[BACKWARD] == comm->size,
                "sign is forward on rank %d and backward on rank %d", lowest[FORWARD], lowest[BACKWARD]);
    return RY_OK;
}

/* Takes the array at `from` through a stop's transforms, of which there may be none, to its home. */
static ry_status transform(const run *asked, int turn, const void *from)
{
    ryi_device *device = asked->plan->device;
    const ryi_stop *stop = nth_stop(asked, turn);
    void *to = home_of(asked, turn);
    if (stop->transform_count == 0 && stop->bytes != 0 && from != to)
        return device->backend->memory->copy(device, to, from, stop->bytes, asked->stream);
    for (int i = 0; i < stop->transform_count; i++)
        RYI_TRY(device->backend->fft->run(stop->transforms[i][asked->back], i == 0 ? from : to, to,
                                          asked->plan->scratch, asked->stream));
    return RY_OK;
}

/* After a failure the exchanges still happen, so that no other rank waits for ever. */
static ry_status follow_route(const run *asked)
{
    const int stops = asked->plan->stop_count;
    const bool send_input = stops > 1 && nth_stop(asked, 0)->transform_count == 0;
    ry_status status = send_input ? RY_OK : transform(asked, 0, asked->in);
    const void *from = send_input ? asked->in : home_of(asked, 0);
    for (int turn = 1; turn < stops; turn++) {
        ryi_exchange *exchange = nth_stop(asked, asked->back ? turn : turn - 1)->onward[asked->back];
        ryi_exchange_begin(exchange, asked->stream);
        if (status == RY_OK)
            ryi_exchange_send(exchange, &(ryi_part){.box = nth_stop(asked, turn - 1)->box, .data = from});
        RYI_TRY(ryi_exchange_finish(exchange, status));
        status = transform(asked, turn, ryi_transport_buffer(asked->plan->transport, turn % 2));
        from = home_of(asked, turn);
    }
    return status;
}

static ry_status check_and_run(ry_dist_fft *plan, int sign, const void *in, void *out, ry_stream stream)
{
    const run asked = {plan, sign == RY_FFT_BACKWARD, in, out, stream};
    RYI_TRY(ryi_mpi_check_usable());
    RYI_TRY(agree_to_start(&plan->comm, check_arguments(&asked, sign), asked.back));
    ryi_transport_mark_idle(plan->transport);
    const ry_status status = follow_route(&asked);
    const ry_status finished = plan->device->backend->stream->finish(plan->device, stream);
    return ryi_comm_agree(&plan->comm, status != RY_OK ? status : finished);
}

ry_status ry_dist_fft_run(ry_dist_fft *plan, int sign, const void *in, void *out, ry_stream stream)
{
    RYI_RETURN_FRAMED(plan, plan->rt, check_and_run(plan, sign, in, out, stream));
}
