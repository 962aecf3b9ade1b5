/* Checks the arguments of a run, before anything is written. */
#include "base/size.h"
#include "base/type.h"
#include "gemm/matrix.h"
#include "gemm/service.h"
#include "runtime/heap.h"

static size_t part_bytes(ry_type type)
{
    const ryi_type_info *info = ryi_type(type);
    return (size_t)ryi_max(info->bytes >> info->is_complex, 1);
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

ryi_gemm_demands ryi_gemm_demands_of(const ryi_product *p)
{
    const ry_type types[RYI_OPERANDS] = {p->a.type, p->b.type, p->c.type, p->d.type};
    ryi_gemm_demands demands = {.scalar_alignment = part_bytes(p->scalar),
                                .scalar_bytes = (size_t)ryi_max(ryi_type(p->scalar)->bytes, 1),
                                .scalar = ryi_format_of(p->scalar),
                                .c_is_like_d = c_is_like_d(p)};
    for (int i = 0; i < RYI_OPERANDS; i++)
        demands.alignments[i] = p->pointers ? sizeof(void *) : part_bytes(types[i]);
    return demands;
}

static inline bool may_count(const ry_gemm_plan *plan, const void *scalar)
{
    return plan->description.product.device_scalars ||
           !ryi_is_zero(ryi_load_number(plan->demands.scalar, scalar, 0, 1));
}

static ry_status check_device_scalar(const ry_gemm_plan *plan, const char *name, const void *scalar,
                                     const ry_gemm_args *args)
{
    const size_t bytes = plan->demands.scalar_bytes;
    const ryi_footprint footprint = {.bytes = bytes, .element = 8 * (int)bytes};
    RYI_REQUIRE(!ryi_footprints_overlap(&plan->description.footprints[RYI_D], args->d, &footprint, scalar),
                "args.d overlaps %s, which would change while it is read", name);
    RYI_REQUIRE(!ryi_overlap(args->workspace, plan->workspace_bytes, scalar, bytes),
                "args.workspace overlaps %s", name);
    return RY_OK;
}

static inline ry_status check_scalar(const ry_gemm_plan *plan, const char *name, const void *scalar,
                                     const ry_gemm_args *args)
{
    const ryi_gemm_demands *demands = &plan->demands;
    const bool on_device = plan->description.product.device_scalars;
    RYI_TRY(ryi_gemm_check_place(plan->rt, name, scalar, demands->scalar_bytes, demands->scalar_alignment,
                                 on_device && plan->on_gpu));
    return on_device ? check_device_scalar(plan, name, scalar, args) : RY_OK;
}

static inline ry_status check_operand(const ry_gemm_plan *plan, int operand, const char *name,
                                      const void *start, const ry_gemm_args *args)
{
    const ryi_footprint *footprints = plan->description.footprints, *own = &footprints[operand];
    RYI_TRY(ryi_gemm_check_place(plan->rt, name, start, own->bytes, plan->demands.alignments[operand],
                                 plan->on_gpu));
    if (operand != RYI_D) {
        RYI_REQUIRE(plan->description.product.pointers ||
                        !ryi_footprints_overlap(&footprints[RYI_D], args->d, own, start),
                    "args.d overlaps %s; the result needs memory of its own", name);
        RYI_REQUIRE(start != args->d, "args.d is %s; the result needs memory of its own", name);
    }
    RYI_REQUIRE(!ryi_overlap(args->workspace, plan->workspace_bytes, start, own->bytes),
                "args.workspace overlaps %s", name);
    return RY_OK;
}

static ry_status check_buffers(const ry_gemm_plan *plan, const ry_gemm_args *args, bool multiplies,
                               bool reads_c)
{
    if (plan->workspace_bytes != 0)
        RYI_TRY(ryi_gemm_check_place(plan->rt, "args.workspace", args->workspace, plan->workspace_bytes,
                                     RYI_WORKSPACE_ALIGNMENT, plan->on_gpu));
    RYI_TRY(check_operand(plan, RYI_D, "args.d", args->d, args));
    if (reads_c && args->c == args->d)
        RYI_REQUIRE(plan->demands.c_is_like_d, "args.c is args.d, but config.c and config.d differ");
    else if (reads_c)
        RYI_TRY(check_operand(plan, RYI_C, "args.c", args->c, args));
    if (!multiplies || plan->description.product.k == 0)
        return RY_OK;
    RYI_TRY(check_operand(plan, RYI_B, "args.b", args->b, args));
    return check_operand(plan, RYI_A, "args.a", args->a, args);
}

static bool is_accepted(const ry_gemm_plan *plan, const ry_gemm_args *args)
{
    const ryi_gemm_accepted *last = &plan->accepted;
    return args->a == last->args.a && args->b == last->args.b && args->c == last->args.c &&
           args->d == last->args.d && args->alpha == last->args.alpha && args->beta == last->args.beta &&
           args->workspace == last->args.workspace && (last->multiplies || !may_count(plan, args->alpha)) &&
           (last->reads_c || !may_count(plan, args->beta));
}

ry_status ryi_gemm_check_args(ry_gemm_plan *plan, const ry_gemm_args *args)
{
    const unsigned long heap_version = ryi_heap_version();
    if (plan->accepted.heap_version == heap_version && is_accepted(plan, args))
        return RY_OK;
    RYI_TRY(check_scalar(plan, "args.alpha", args->alpha, args));
    RYI_TRY(check_scalar(plan, "args.beta", args->beta, args));
    const bool multiplies = may_count(plan, args->alpha), reads_c = may_count(plan, args->beta);
    RYI_TRY(check_buffers(plan, args, multiplies, reads_c));
    /* Beside a GPU, an address can become another kind of memory without our knowing. */
    if (!ryi_device_is_gpu(plan->rt->device))
        plan->accepted = (ryi_gemm_accepted){*args, multiplies, reads_c, heap_version};
    return RY_OK;
}
