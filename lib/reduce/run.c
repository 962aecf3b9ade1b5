/* Runs a reduction plan: the pass, the merge with other ranks, and the results. */
#include "base/size.h"
#include "reduce/global.h"
#include "reduce/plan.h"
#include "runtime/call.h"
#include "runtime/operands.h"

#include <stdio.h>

static bool is_global(const ry_reduce *plan)
{
    return plan->comm.size > 1;
}

static bool on_gpu(const ry_reduce *plan)
{
    return ryi_device_is_gpu(plan->engine->device);
}

static bool needs_host(const ry_reduce *plan)
{
    return plan->engine->options.delivery == RYI_PARTIAL_TO_HOST;
}

/* The host finishes its pass at once, but a split run writes its results when it ends. */
static bool holds_results_back(const ry_reduce *plan, bool split)
{
    return split && !needs_host(plan) && !plan->device_results && plan->engine->program.result_count != 0;
}

static ry_status start_pass(ry_reduce *plan, const ry_reduce_args *given, bool split)
{
    const ryi_engine *engine = plan->engine;
    ryi_pass_arguments args = {0};
    const ry_status status = ryi_reduce_read_args(plan, given, &args);
    if (status != RY_OK && engine->options.team != NULL)
        return engine->ops->forfeit(engine->pass, status, args.stream);
    RYI_TRY(status);
    if (needs_host(plan) && on_gpu(plan))
        RYI_TRY(
            ryi_refuse_capture(plan->rt, args.stream,
                               "its results pass through the host; a graph needs device_results, and either "
                               "a local plan or NCCL and a GPU for each rank"));
    RYI_COUNT_WORK(ryi_engine_work(engine, plan->n));
    ryi_time_on(engine->device, args.stream);
    plan->run.results = args.results;
    plan->run.stream = args.stream;
    if (holds_results_back(plan, split))
        args.results = plan->results;
    return engine->ops->start(engine->pass, &args);
}

/* The runtime's plans share its team, so only one thread may be queueing on it. */
static ry_status start_with_team(ry_reduce *plan, const ry_reduce_args *args, bool split)
{
    RYI_TRY(ryi_collective_begin(plan->rt));
    const ry_status status = start_pass(plan, args, split);
    ryi_collective_end(plan->rt);
    return status;
}

static void note(ryi_reduce_progress *run, ry_status status)
{
    run->status = status;
    if (status != RY_OK)
        snprintf(run->message, sizeof run->message, "%s", ry_error_message());
}

static void collect(ry_reduce *plan)
{
    if (plan->run.status == RY_OK)
        note(&plan->run, plan->engine->ops->collect(plan->engine->pass, plan->partial, plan->run.scalars));
}

static void start_merge(ry_reduce *plan, MPI_Request *request)
{
    collect(plan);
    const ry_status started = ryi_merge_start(&plan->comm, &plan->merger, plan->engine->program.layout,
                                              plan->run.status, plan->partial, request);
    if (plan->run.status == RY_OK)
        note(&plan->run, started);
}

/* When `split`, the host's partial is ready at once, so its merge overlaps what the caller does next. */
static ry_status begin(ry_reduce *plan, const ry_reduce_args *args, bool split)
{
    ryi_reduce_progress *run = &plan->run;
    RYI_TRY(ryi_reduce_check_idle(plan));
    if (is_global(plan))
        RYI_TRY(ryi_mpi_check_usable());
    note(run, plan->engine->options.team != NULL ? start_with_team(plan, args, split)
                                                 : start_pass(plan, args, split));
    if (!is_global(plan))
        RYI_TRY(run->status);
    run->merging = split && is_global(plan) && !on_gpu(plan);
    if (run->merging)
        start_merge(plan, &run->request);
    run->begun = true;
    return RY_OK;
}

/* MPI does not match a blocking collective with a split one, so a split run is split on every rank. */
static ry_status merge(ry_reduce *plan, bool split)
{
    ryi_reduce_progress *run = &plan->run;
    if (!run->merging)
        start_merge(plan, split ? &run->request : NULL);
    if (split) /* NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker) */
        RYI_TRY(RYI_MPI(MPI_Wait, &run->request, MPI_STATUS_IGNORE));
    if (run->status != RY_OK)
        ryi_error_set("%s", run->message);
    return ryi_merge_outcome(&plan->comm, run->status, plan->partial);
}

static ry_status gather(ry_reduce *plan, bool split)
{
    if (is_global(plan))
        return merge(plan, split);
    collect(plan);
    return plan->run.status;
}

static ry_status deliver(const ry_reduce *plan)
{
    const ryi_program *program = &plan->engine->program;
    const ryi_reduce_progress *run = &plan->run;
    const bool to_gpu = plan->device_results && on_gpu(plan);
    double *results = plan->results;
    ryi_program_finish(program, plan->partial, run->scalars, to_gpu ? results : run->results);
    if (!to_gpu)
        return RY_OK;
    ryi_device *device = plan->engine->device;
    return device->backend->memory->copy(device, run->results, results,
                                         (size_t)program->result_count * sizeof *results, run->stream);
}

static ry_status end(ry_reduce *plan, bool split)
{
    if (!plan->run.begun)
        return RYI_FAIL(RY_ERR_STATE, "the plan has no run to end; call ry_reduce_begin first");
    if (split && is_global(plan))
        RYI_TRY(ryi_mpi_check_usable());
    plan->run.begun = false;
    if (holds_results_back(plan, split))
        memcpy(plan->run.results, plan->results, (size_t)plan->engine->program.result_count * sizeof(double));
    if (!needs_host(plan))
        return RY_OK;
    if (split && plan->run.status == RY_OK) /* The wait for the pass belongs to the call that began it. */
        ryi_time_on(plan->engine->device, plan->run.stream);
    RYI_TRY(gather(plan, split));
    return deliver(plan);
}

void ryi_reduce_abandon(ry_reduce *plan)
{
    if (plan->run.begun && is_global(plan) && ryi_mpi_is_up())
        merge(plan, true);
}

static ry_status run_whole(ry_reduce *plan, const ry_reduce_args *args)
{
    RYI_TRY(begin(plan, args, false));
    return end(plan, false);
}

ry_status ry_reduce_run(ry_reduce *plan, const ry_reduce_args *args)
{
    RYI_RETURN_FRAMED(plan, plan->rt, run_whole(plan, args));
}

ry_status ry_reduce_begin(ry_reduce *plan, const ry_reduce_args *args)
{
    RYI_RETURN_FRAMED(plan, plan->rt, begin(plan, args, true));
}

ry_status ry_reduce_end(ry_reduce *plan)
{
    RYI_RETURN_FRAMED(plan, plan->rt, end(plan, true));
}
