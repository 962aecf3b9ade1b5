/*
 * Runs a distributed product as a pipeline. In one beat, a step's inputs travel, the step before is
 * multiplied, and if C moves, the one before that travels to its owners and a fourth is summed. Then the
 * ranks meet.
 */
#include "gemm/dist.h"

#include "backend/pack.h"
#include "base/type.h"

/* How many beats after a step's first each of these comes. */
enum { MULTIPLY = 1, RETURN, SUM };

static const double ONE[2] = {1, 0};

/* Some of this rank's part of an operand, in the caller's memory. */
typedef struct region {
    ryi_cyclic_view view;
    int64_t extents[2];
} region;

/* What the rank owns of a step if the operand moves, and otherwise what it works on. False if empty. */
static bool find_region(const ry_dist_gemm *plan, const ryi_cyclic_call *call, int x,
                        const ryi_cyclic_step *step, region *found)
{
    const ryi_cyclic_schedule *s = &plan->schedule;
    const ryi_cyclic_operand *operand = &s->operands[x];
    int64_t start[2];
    for (int axis = 0; axis < 2; axis++) {
        const int index = operand->indices[axis];
        const ryi_hand own = ryi_hand_at(operand->own[axis], plan->position);
        const ryi_hand hand = operand->moves ? own : ryi_hand_at(s->work[index], plan->position);
        found->extents[axis] = ryi_hand_count(hand, step->ranges[index]);
        if (found->extents[axis] == 0)
            return false;
        start[axis] = ryi_hand_place(own, ryi_hand_next(hand, step->ranges[index].start).start);
    }
    const int64_t ld = plan->parts[x].ld;
    found->view = (ryi_cyclic_view){call->operands[x] + (start[0] + start[1] * ld) * s->element_bytes, ld};
    return true;
}

static ry_status copy(const ry_dist_gemm *plan, ryi_cyclic_view to, ryi_cyclic_view from,
                      const int64_t extents[2], ry_stream stream)
{
    const size_t element = (size_t)plan->schedule.element_bytes;
    const ryi_columns columns = {(size_t)extents[0] * element, (size_t)extents[1], (size_t)to.ld * element,
                                 (size_t)from.ld * element};
    return plan->device->backend->memory->copy_columns(plan->device, to.start, from.start, columns, stream);
}

static ryi_update update_of(ry_type type, ryi_cyclic_view to, const double factor[2], ryi_cyclic_view from,
                            const int64_t extents[2])
{
    return (ryi_update){to.start,
                        from.start,
                        to.ld,
                        from.ld,
                        extents[0],
                        extents[1],
                        {factor[0], factor[1]},
                        ryi_type(type)->real == RY_F64,
                        ryi_type(type)->is_complex};
}

/* Where the product finds an operand that moves or is staged. */
static ryi_cyclic_view panel_of(const ry_dist_gemm *plan, int x, const ryi_cyclic_step *step)
{
    const ryi_cyclic_operand *operand = &plan->schedule.operands[x];
    const bool arrives = operand->moves && x != RYI_C;
    return ryi_cyclic_slot(arrives ? ryi_transport_buffer(plan->transport, 0) : plan->memory, operand->panels,
                           step->number);
}

/* C is scaled with the first terms that reach it. */
static const double *factor_of_c(const ryi_cyclic_call *call, const ryi_cyclic_step *step)
{
    return step->ranges[RYI_K].start == 0 ? call->beta : ONE;
}

/* Brings this rank's share of an input to the device, if it is not there. */
static ry_status present_input(const ry_dist_gemm *plan, const ryi_cyclic_call *call, ryi_cyclic_move *move)
{
    const int x = move->operand;
    const ryi_cyclic_operand *operand = &plan->schedule.operands[x];
    int64_t counts[RYI_INDICES];
    region own;
    if (plan->position[0] < 0 || !find_region(plan, call, x, &move->step, &own))
        return RY_OK;
    move->from = own.view;
    if (!plan->parts[x].staged ||
        (!operand->moves && !ryi_cyclic_schedule_work(&plan->schedule, &move->step, plan->position, counts)))
        return RY_OK;
    move->from =
        operand->moves ? ryi_cyclic_slot(plan->memory, operand->stage, 0) : panel_of(plan, x, &move->step);
    return copy(plan, move->from, own.view, own.extents, plan->copies);
}

static ry_status multiply(ry_dist_gemm *plan, const ryi_cyclic_call *call, const ryi_cyclic_step *step)
{
    const ryi_cyclic_schedule *s = &plan->schedule;
    int64_t counts[RYI_INDICES];
    char *starts[RYI_CYCLIC_OPERANDS];
    if (!ryi_cyclic_schedule_work(s, step, plan->position, counts))
        return RY_OK;
    const double *factor = s->stays == RYI_C ? factor_of_c(call, step) : (const double[]){0, 0};
    for (int x = 0; x < RYI_CYCLIC_OPERANDS; x++) {
        region own = {0};
        const bool staged = plan->parts[x].staged;
        find_region(plan, call, x, step, &own);
        const ryi_cyclic_view view = s->operands[x].moves || staged ? panel_of(plan, x, step) : own.view;
        starts[x] = view.start;
        if (x == s->stays && staged && step->ranges[s->walked].start == 0 &&
            (x != RYI_C || !ryi_gemm_scalar_is_zero(factor)))
            RYI_TRY(copy(plan, view, own.view, own.extents, plan->products));
    }
    const ryi_gemm_scalar alpha = ryi_gemm_scalar_of(s->type, call->alpha),
                          beta = ryi_gemm_scalar_of(s->type, factor);
    RYI_TRY(ryi_cyclic_local_find(plan, counts, &plan->running));
    return ryi_multiplier_run(
        plan->running, (ryi_product_arguments){
                           &alpha, &beta, starts[RYI_A], starts[RYI_B], starts[RYI_C], starts[RYI_C],
                           plan->method_bytes != 0 ? plan->memory + s->private_bytes : NULL, plan->products});
}

/* Brings back a tile of a C that stays, once it is complete. */
static ry_status fetch_tile(const ry_dist_gemm *plan, const ryi_cyclic_call *call,
                            const ryi_cyclic_step *step)
{
    const ryi_cyclic_schedule *s = &plan->schedule;
    region own;
    if (s->stays != RYI_C || !plan->parts[RYI_C].staged || step->ranges[RYI_K].end != s->extents[RYI_K] ||
        !find_region(plan, call, RYI_C, step, &own))
        return RY_OK;
    return copy(plan, own.view, panel_of(plan, RYI_C, step), own.extents, plan->products);
}

/* Adds the terms that have arrived to this rank's C, always in the same order. */
static ry_status sum_terms(const ry_dist_gemm *plan, const ryi_cyclic_call *call, const ryi_cyclic_step *step)
{
    const ryi_cyclic_schedule *s = &plan->schedule;
    const ryi_cyclic_operand *c = &s->operands[RYI_C];
    const bool staged = plan->parts[RYI_C].staged;
    const double *factor = factor_of_c(call, step);
    region own;
    if (plan->position[0] < 0 || !find_region(plan, call, RYI_C, step, &own))
        return RY_OK;
    const ryi_cyclic_view sums = staged ? ryi_cyclic_slot(plan->memory, c->stage, 0) : own.view;
    if (staged && !ryi_gemm_scalar_is_zero(factor))
        RYI_TRY(copy(plan, sums, own.view, own.extents, plan->copies));
    for (ryi_hand terms = {s->work[RYI_K], 0}; terms.part < terms.deal.parts; terms.part++) {
        if (ryi_hand_count(terms, step->ranges[RYI_K]) == 0)
            continue;
        const ryi_cyclic_view from = ryi_cyclic_slot(ryi_transport_buffer(plan->transport, 0), c->terms,
                                                     step->number % 2 * terms.deal.parts + terms.part);
        const ryi_update update = update_of(s->type, sums, factor, from, own.extents);
        RYI_TRY(plan->device->backend->pack->update(plan->device, &update, plan->copies));
        factor = ONE;
    }
    return staged ? copy(plan, own.view, sums, own.extents, plan->copies) : RY_OK;
}

static bool step_at(const ryi_cyclic_schedule *s, int64_t number, ryi_cyclic_step *step)
{
    const bool exists = number >= 0 && number < s->steps;
    if (exists)
        *step = ryi_cyclic_schedule_step(s, number);
    return exists;
}

/* Lists a beat's moves, which are the same on every rank, whether it has failed or not. */
static int list_moves(const ry_dist_gemm *plan, const ryi_cyclic_call *call, int64_t beat,
                      ryi_cyclic_move *moves, ry_status *status)
{
    const ryi_cyclic_schedule *s = &plan->schedule;
    int count = 0;
    for (int x = 0; x < RYI_CYCLIC_OPERANDS; x++) {
        ryi_cyclic_move move = {.operand = x};
        if (x == s->stays || !step_at(s, x == RYI_C ? beat - RETURN : beat, &move.step))
            continue;
        if (x == RYI_C && plan->position[0] >= 0)
            move.from = panel_of(plan, x, &move.step);
        else if (*status == RY_OK)
            *status = present_input(plan, call, &move);
        if (s->operands[x].moves)
            moves[count++] = move;
    }
    return count;
}

/*
 * Even after a failure, nothing may be left to land in a peer's memory or the caller's. A stream that the
 * beat has not used is not asked, which would take a microsecond.
 */
static ry_status finish_streams(const ry_dist_gemm *plan, bool moved, bool multiplies, ry_status status)
{
    const ryi_stream_ops *streams = plan->device->backend->stream;
    const bool copies =
        moved || plan->schedule.stays != RYI_C || plan->parts[RYI_A].staged || plan->parts[RYI_B].staged;
    ryi_wait_begin(); /* NCCL's messages are on this stream. */
    const ry_status copied = copies ? streams->finish(plan->device, plan->copies) : RY_OK;
    ryi_wait_end();
    const ry_status multiplied = multiplies ? streams->finish(plan->device, plan->products) : RY_OK;
    return status != RY_OK ? status : copied != RY_OK ? copied : multiplied;
}

/* Returns whether data moved. A GPU's product is queued before the copies, which may block the host. The
 * host's comes after them, so that messages travel meanwhile. */
static bool run_beat(ry_dist_gemm *plan, const ryi_cyclic_call *call, int64_t beat, ry_status *status)
{
    const ryi_cyclic_schedule *s = &plan->schedule;
    ryi_cyclic_step step, summed;
    ryi_cyclic_move moves[RYI_CYCLIC_OPERANDS];
    const bool multiplies = step_at(s, beat - MULTIPLY, &step), queues = ryi_device_is_gpu(plan->device);
    if (*status == RY_OK && multiplies && queues)
        *status = multiply(plan, call, &step);
    const int count = list_moves(plan, call, beat, moves, status);
    if (count != 0) {
        ryi_talk_begin(plan->device, plan->copies);
        *status = ryi_cyclic_send(plan, moves, count, *status);
        ryi_talk_end();
    }
    if (*status == RY_OK && multiplies && !queues)
        *status = multiply(plan, call, &step);
    if (*status == RY_OK && s->stays != RYI_C && step_at(s, beat - SUM, &summed))
        *status = sum_terms(plan, call, &summed);
    if (count != 0) {
        ryi_talk_begin(plan->device, plan->copies);
        *status = ryi_cyclic_receive(plan, moves, count, *status);
        ryi_talk_end();
    }
    if (*status == RY_OK && multiplies)
        *status = fetch_tile(plan, call, &step);
    *status = finish_streams(plan, count != 0, multiplies, *status);
    plan->emulated += *status == RY_OK && plan->running != NULL && ryi_multiplier_emulated(plan->running);
    plan->running = NULL;
    return count != 0;
}

/* With no terms to add, C is scaled where it lives. */
static ry_status scale(const ry_dist_gemm *plan, const ryi_cyclic_call *call)
{
    const ryi_cyclic_part *c = &plan->parts[RYI_C];
    ryi_device *device = ryi_device_for(plan->rt, c->space);
    if (c->extents[0] == 0 || c->extents[1] == 0 || (call->beta[0] == 1 && call->beta[1] == 0))
        return RY_OK;
    const int64_t skipped = (c->start[0] + c->start[1] * c->ld) * plan->schedule.element_bytes;
    const ryi_update update =
        update_of(plan->schedule.type, (ryi_cyclic_view){call->operands[RYI_C] + skipped, c->ld}, call->beta,
                  (ryi_cyclic_view){0}, c->extents);
    RYI_TRY(device->backend->pack->update(device, &update, plan->products));
    return device->backend->stream->finish(device, plan->products);
}

static ry_status compute(ry_dist_gemm *plan, const ryi_cyclic_call *call)
{
    const ryi_cyclic_schedule *s = &plan->schedule;
    ry_status status = call->status;
    if (s->steps == 0 || ryi_gemm_scalar_is_zero(call->alpha))
        return ryi_transport_agree(plan->transport, status == RY_OK ? scale(plan, call) : status);
    for (int64_t beat = 0; beat < s->steps + (s->stays == RYI_C ? MULTIPLY : SUM); beat++)
        /* The agreement also tells each rank that what it was sent is complete, and what it sent is used. */
        if (run_beat(plan, call, beat, &status))
            RYI_TRY(ryi_transport_agree(plan->transport, status));
    return ryi_transport_agree(plan->transport, status);
}

ry_status ryi_cyclic_run(ry_dist_gemm *plan, const ry_dist_gemm_args *args)
{
    ryi_cyclic_call call;
    RYI_TRY(ryi_mpi_check_usable());
    RYI_TRY(ryi_cyclic_read_args(plan, args, &call));
    const int64_t *extents = plan->schedule.extents;
    RYI_COUNT_WORK(ryi_work_share(
        ryi_gemm_work(plan->schedule.type, extents[RYI_M], extents[RYI_N], extents[RYI_K]), plan->comm.size));
    plan->emulated = 0;
    const ry_status status = compute(plan, &call);
    /* Callers take RY_ERR_ARGUMENT to mean that C is as it was. */
    return status == RY_ERR_ARGUMENT ? RY_ERR_STATE : status;
}
