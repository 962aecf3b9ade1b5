/* Checks the arguments of a run, before anything is written. */
#include "backend/general/setup.h"
#include "base/size.h"
#include "base/type.h"
#include "gemm/matrix.h"
#include "gemm/service.h"

static size_t part_bytes(ry_type type)
{
    const ryi_type_info *info = ryi_type(type);
    return (size_t)ryi_max(info->bytes >> info->is_complex, 1);
}

static ry_status check_scalar(const ry_gemm_plan *plan, const char *name, const void *scalar,
                              const ry_gemm_args *args, bool *may_count)
{
    const ryi_product *p = &plan->description.product;
    const size_t part = part_bytes(p->scalar), bytes = (size_t)ryi_max(ryi_type(p->scalar)->bytes, 1);
    RYI_TRY(ryi_gemm_check_place(plan->rt, name, scalar, bytes, part, p->device_scalars && plan->on_gpu));
    RYI_REQUIRE(!p->device_scalars ||
                    !ryi_footprints_overlap(&plan->description.footprints[RYI_D], args->d,
                                            &(ryi_footprint){.bytes = bytes, .element = 8 * (int)bytes},
                                            scalar),
                "args.d overlaps %s, which would change while it is read", name);
    RYI_REQUIRE(!p->device_scalars || !ryi_overlap(args->workspace, plan->workspace_bytes, scalar, bytes),
                "args.workspace overlaps %s", name);
    *may_count = p->device_scalars || !ryi_is_zero(ryi_load_number(ryi_format_of(p->scalar), scalar, 0, 1));
    return RY_OK;
}

static bool same_axis(ryi_axis x, ryi_axis y, int64_t count)
{
    return count == 1 || (x.group == y.group && x.stride == y.stride);
}

static bool c_is_like_d(const ryi_product *p)
{
    const ryi_matrix *c = &p->c, *d = &p->d;
    return c->type == d->type && same_axis(c->rows, d->rows, p->m) &&
           same_axis(c->columns, d->columns, p->n) && (p->batch == 1 || c->batch_stride == d->batch_stride) &&
           c->imaginary_stride == d->imaginary_stride;
}

ry_status ryi_gemm_check_args(const ry_gemm_plan *plan, const ry_gemm_args *args)
{
    static const char *const names[RYI_OPERANDS] = {"args.a", "args.b", "args.c", "args.d"};
    const ryi_product *p = &plan->description.product;
    const ryi_footprint *footprints = plan->description.footprints;
    const void *const starts[RYI_OPERANDS] = {args->a, args->b, args->c, args->d};
    const ry_type types[RYI_OPERANDS] = {p->a.type, p->b.type, p->c.type, p->d.type};
    bool used[RYI_OPERANDS] = {[RYI_D] = true};
    RYI_TRY(check_scalar(plan, "args.alpha", args->alpha, args, &used[RYI_A]));
    RYI_TRY(check_scalar(plan, "args.beta", args->beta, args, &used[RYI_C]));
    used[RYI_A] = used[RYI_B] = used[RYI_A] && p->k != 0;
    if (plan->workspace_bytes != 0)
        RYI_TRY(ryi_gemm_check_place(plan->rt, "args.workspace", args->workspace, plan->workspace_bytes,
                                     RYI_WORKSPACE_ALIGNMENT, plan->on_gpu));
    for (int i = RYI_D; i >= RYI_A; i--) {
        if (!used[i])
            continue;
        if (i == RYI_C && args->c == args->d) {
            RYI_REQUIRE(c_is_like_d(p), "args.c is args.d, but config.c and config.d differ");
            continue;
        }
        RYI_TRY(ryi_gemm_check_place(plan->rt, names[i], starts[i], footprints[i].bytes,
                                     p->pointers ? sizeof(void *) : part_bytes(types[i]), plan->on_gpu));
        RYI_REQUIRE(i == RYI_D || p->pointers ||
                        !ryi_footprints_overlap(&footprints[RYI_D], args->d, &footprints[i], starts[i]),
                    "args.d overlaps %s; the result needs memory of its own", names[i]);
        RYI_REQUIRE(i == RYI_D || starts[i] != args->d, "args.d is %s; the result needs memory of its own",
                    names[i]);
        RYI_REQUIRE(!ryi_overlap(args->workspace, plan->workspace_bytes, starts[i], footprints[i].bytes),
                    "args.workspace overlaps %s", names[i]);
    }
    return RY_OK;
}
