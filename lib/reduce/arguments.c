/* Checks the operands of a run, before anything is written. */
#include "base/size.h"
#include "base/type.h"
#include "reduce/plan.h"
#include "runtime/heap.h"
#include "runtime/operands.h"

/* `count` items of `width` bytes, a pitch apart. */
typedef struct region {
    const char *role, *name;
    const void *start;
    int64_t count, width, pitch;
    ry_type type;
    const void *partner; /* A fixed-point vector's scales, or the scales' vector. */
    bool written, on_device;
} region;

typedef struct regions {
    int count;
    bool any_written, writes_pinned;
    region list[RY_BLOCK_DOT_MOST_VECTORS + 1];
} regions;

static size_t span(const region *r)
{
    return (size_t)((r->count - 1) * r->pitch + r->width);
}

static int64_t common_divisor(int64_t a, int64_t b)
{
    while (b != 0) {
        const int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* Strided vectors may interleave without sharing a byte. */
static bool overlap(const region *a, const region *b)
{
    if (!ryi_overlap(a->start, span(a), b->start, span(b)))
        return false;
    const int64_t period = common_divisor(a->count > 1 ? a->pitch : 0, b->count > 1 ? b->pitch : 0);
    if (period == 0)
        return true;
    const int64_t shift = (((intptr_t)b->start - (intptr_t)a->start) % period + period) % period;
    return shift < a->width || period - shift < b->width;
}

static bool same_vector(const region *a, const region *b)
{
    return a->start == b->start && a->type == b->type && a->type != RY_TYPE_INVALID && a->pitch == b->pitch &&
           a->role == b->role && a->partner == b->partner;
}

static ry_status check_apart(const region *a, const region *b)
{
    if ((!a->written && !b->written) || !overlap(a, b))
        return RY_OK;
    RYI_REQUIRE(same_vector(a, b), "%s%s overlaps %s%s, and one of them is written", a->role, a->name,
                b->role, b->name);
    RYI_REQUIRE(!a->written || !b->written, "%s%s and %s%s are the same, and both are updated", a->role,
                a->name, b->role, b->name);
    return RY_OK;
}

static ry_status check_place(const ry_reduce *plan, const region *r, size_t alignment, ryi_memory_kind *kind)
{
    RYI_REQUIRE(r->start != NULL, "%s%s is NULL", r->role, r->name);
    RYI_REQUIRE(((uintptr_t)r->start & (alignment - 1)) == 0, "%s%s is not aligned to %zu bytes", r->role,
                r->name, alignment);
    RYI_TRY(ryi_locate(plan->rt, r->start, span(r), *r->name != '\0' ? r->name : r->role, kind));
    RYI_REQUIRE(*kind != RYI_MEMORY_HOST || !r->on_device,
                "%s%s is in host memory, but the plan's configuration puts it on the GPU", r->role, r->name);
    RYI_REQUIRE(*kind != RYI_MEMORY_DEVICE || r->on_device,
                "%s%s is on the GPU, but the plan's configuration puts it in host memory", r->role, r->name);
    return RY_OK;
}

/* Checks the region after the last one, and takes it in. It is built there because copying it is slow. */
static ry_status add(const ry_reduce *plan, regions *all, size_t alignment)
{
    const region *r = &all->list[all->count];
    ryi_memory_kind kind;
    RYI_TRY(check_place(plan, r, alignment, &kind));
    all->writes_pinned |= r->written && kind == RYI_MEMORY_PINNED;
    all->any_written |= r->written;
    for (int i = 0; i < all->count && all->any_written; i++)
        RYI_TRY(check_apart(&all->list[i], r));
    all->count++;
    return RY_OK;
}

static ry_status add_vector(const ry_reduce *plan, const ryi_pass_arguments *args, int v, regions *all)
{
    const ryi_program *program = &plan->engine->program;
    const ryi_vector *vector = &program->vectors[v];
    const ryi_type_info *type = ryi_type(vector->type);
    RYI_REQUIRE(args->vectors != NULL, "args.vectors is NULL");
    RYI_REQUIRE(type->steps == 0 || args->scales != NULL, "args.scales is NULL");
    region *r = &all->list[all->count];
    *r = (region){.role = "vector ",
                  .name = plan->engine->names.vectors[v],
                  .start = args->vectors[v],
                  .count = plan->n,
                  .width = type->bytes,
                  .pitch = type->bytes * vector->stride,
                  .type = vector->type,
                  .partner = type->steps != 0 ? args->scales[v] : NULL,
                  .written = vector->written,
                  .on_device = ryi_device_is_gpu(plan->engine->device)};
    RYI_TRY(add(plan, all, (size_t)type->bytes >> type->is_complex));
    if (type->steps == 0)
        return RY_OK;
    region *scales = r + 1;
    *scales = *r;
    scales->role = "args.scales of ";
    scales->start = r->partner;
    scales->partner = r->start;
    scales->count = plan->n / program->site;
    scales->width = scales->pitch = sizeof(float);
    return add(plan, all, sizeof(float));
}

static region doubles(const char *role, const char *name, const double *start, size_t bytes, bool written,
                      bool on_device)
{
    return (region){role, name,    start,    1, (int64_t)bytes, (int64_t)bytes, RY_TYPE_INVALID,
                    NULL, written, on_device};
}

static ry_status check_operands(const ry_reduce *plan, ryi_pass_arguments *args)
{
    const ryi_program *program = &plan->engine->program;
    const bool gpu = ryi_device_is_gpu(plan->engine->device);
    regions all;
    all.count = 0;
    all.any_written = all.writes_pinned = false;
    for (int v = 0; v < program->vector_count && plan->n != 0; v++)
        if (program->vectors[v].read || program->vectors[v].written)
            RYI_TRY(add_vector(plan, args, v, &all));
    args->updates_host = all.writes_pinned;
    /* Scalars are read before the results are written, so those two may share memory. */
    const int vector_regions = all.count;
    RYI_REQUIRE(program->scalar_count == 0 || args->scalars != NULL, "args.scalars is NULL");
    for (int s = 0; s < program->scalar_count; s++) {
        const ryi_scalar *scalar = &program->scalars[s];
        all.list[all.count] = doubles("scalar ", plan->engine->names.scalars[s], args->scalars[s],
                                      ryi_scalar_bytes(scalar), false, gpu && scalar->on_device);
        RYI_TRY(add(plan, &all, sizeof(double)));
        all.count = vector_regions;
    }
    if (program->result_count == 0)
        return RY_OK;
    all.list[all.count] =
        doubles("args.results", "", args->results, (size_t)program->result_count * sizeof(double), true,
                gpu && plan->device_results);
    return add(plan, &all, sizeof(double));
}

static bool replace(const void **noted, const void *pointer)
{
    const bool differs = *noted != pointer;
    *noted = pointer;
    return differs;
}

/* Notes every pointer that the checks look at, and returns whether any is not the last run's. */
static bool note_operands(ry_reduce *plan, const ryi_pass_arguments *args)
{
    const ryi_program *program = &plan->engine->program;
    const void **noted = plan->operands;
    bool changed = program->result_count != 0 && replace(noted++, args->results);
    for (int s = 0; s < program->scalar_count; s++)
        changed |= replace(noted++, args->scalars != NULL ? args->scalars[s] : NULL);
    for (int v = 0; v < program->vector_count && plan->n != 0; v++) {
        const ryi_vector *vector = &program->vectors[v];
        if (!vector->read && !vector->written)
            continue;
        changed |= replace(noted++, args->vectors != NULL ? args->vectors[v] : NULL);
        if (ryi_type(vector->type)->steps != 0)
            changed |= replace(noted++, args->scales != NULL ? args->scales[v] : NULL);
    }
    return changed;
}

ry_status ryi_reduce_read_args(ry_reduce *plan, const ry_reduce_args *given, ryi_pass_arguments *args)
{
    ry_reduce_args read;
    RYI_TRY(ryi_struct_read(&read, sizeof read, given, "args"));
    *args = (ryi_pass_arguments){plan->n,      read.vectors, read.scales,
                                 read.scalars, read.stream,  .results = read.results};
    /* Beside a GPU, an address can become another kind of memory without our knowing. */
    if (ryi_device_is_gpu(plan->rt->device))
        return check_operands(plan, args);
    const unsigned long heap_version = ryi_heap_version();
    if (!note_operands(plan, args) && plan->accepted_at == heap_version)
        return RY_OK;
    const ry_status status = check_operands(plan, args);
    plan->accepted_at = status == RY_OK ? heap_version : 0;
    return status;
}
