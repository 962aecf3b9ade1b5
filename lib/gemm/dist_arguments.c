/* Checks the arguments of a distributed product's run, on every rank, before anything is written. */
#include "gemm/dist.h"

#include "base/size.h"
#include "base/type.h"

#include <string.h>

/* Leaves in `measured` the bytes of this rank's part of the submatrix. */
static ry_status check_operand(const ry_dist_gemm *plan, int x, const char *start, ryi_operand *measured)
{
    static const char *const names[] = {"args.a", "args.b", "args.c"};
    const ryi_cyclic_part *part = &plan->parts[x];
    const ryi_type_info *type = ryi_type(plan->schedule.type);
    *measured = (ryi_operand){.name = names[x], .type = plan->schedule.type};
    if (part->extents[0] == 0 || part->extents[1] == 0)
        return RY_OK;
    RYI_TRY(ryi_matrix_measure(measured, RYI_OP_NONE, part->extents[0], part->extents[1], part->ld));
    const size_t skipped = (size_t)((part->start[0] + part->start[1] * part->ld) * type->bytes);
    RYI_TRY(ryi_gemm_check_place(plan->rt, names[x], start, skipped + measured->bytes,
                                 (size_t)type->bytes >> type->is_complex,
                                 ryi_device_is_gpu(ryi_device_for(plan->rt, part->space))));
    measured->given = start + skipped;
    return RY_OK;
}

static ry_status check_locally(const ry_dist_gemm *plan, const ry_dist_gemm_args *given,
                               ryi_cyclic_call *call)
{
    ry_dist_gemm_args args;
    RYI_TRY(ryi_struct_read(&args, sizeof args, given, "args"));
    if (plan->position[0] < 0)
        return RY_OK;
    RYI_TRY(ryi_gemm_scalar_read(plan->rt, plan->schedule.type, "args.alpha", args.alpha, call->alpha));
    RYI_TRY(ryi_gemm_scalar_read(plan->rt, plan->schedule.type, "args.beta", args.beta, call->beta));
    call->operands[RYI_A] = (char *)args.a;
    call->operands[RYI_B] = (char *)args.b;
    call->operands[RYI_C] = args.c;
    ryi_operand c, input;
    RYI_TRY(check_operand(plan, RYI_C, args.c, &c));
    for (int x = RYI_A; x <= RYI_B && plan->schedule.steps != 0 && !ryi_gemm_scalar_is_zero(call->alpha);
         x++) {
        RYI_TRY(check_operand(plan, x, call->operands[x], &input));
        RYI_REQUIRE(!ryi_matrices_overlap(&c, &input),
                    "args.c overlaps %s; the result needs memory of its own", input.name);
    }
    RYI_TRY(ryi_refuse_capture(plan->rt, args.stream, "a distributed product waits for the other ranks"));
    ryi_time_on(plan->rt->device, args.stream);
    return plan->rt->device->backend->stream->finish(plan->rt->device, args.stream);
}

ry_status ryi_cyclic_read_args(const ry_dist_gemm *plan, const ry_dist_gemm_args *args, ryi_cyclic_call *call)
{
    enum { WORDS = 4 };
    *call = (ryi_cyclic_call){0};
    const ry_status status = check_locally(plan, args, call);
    /* One reduction finds any failure, and any bit of a scalar that differs between ranks. */
    struct {
        uint64_t failed, set[WORDS], clear[WORDS];
    } seen = {.failed = status != RY_OK};
    memcpy(seen.set, call->alpha, sizeof call->alpha);
    memcpy(seen.set + 2, call->beta, sizeof call->beta);
    for (int i = 0; i < WORDS && plan->position[0] >= 0; i++)
        seen.clear[i] = ~seen.set[i];
    if (plan->comm.size > 1)
        call->status = RYI_MPI(MPI_Allreduce, MPI_IN_PLACE, &seen, 1 + 2 * WORDS, MPI_UINT64_T, MPI_BOR,
                               plan->comm.handle);
    if (seen.failed)
        return ryi_transport_agree(plan->transport, status);
    for (int i = 0; i < WORDS; i++)
        RYI_REQUIRE((seen.set[i] & seen.clear[i]) == 0, "the ranks disagree on args.%s",
                    i < 2 ? "alpha" : "beta");
    memcpy(call->alpha, seen.set, sizeof call->alpha);
    return RY_OK;
}
