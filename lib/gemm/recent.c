/*
 * The plans behind ry_gemm. They are cheap and many, so they share one place in the runtime's cache, where
 * shapes that keep changing would otherwise drive out other services' costly plans.
 */
#include "gemm/recent.h"

#include "base/size.h"
#include "base/type.h"
#include "gemm/plan.h"
#include "gemm/streamed.h"
#include "runtime/spare.h"

#include <stdlib.h>

enum { SLOT_BITS = 6, WORKSPACE_LIMIT = 64 << 20 };

/* One thread has it at a time, and each run is waited for, so one workspace serves every plan. */
typedef struct recent {
    ryi_spare workspace;
    struct slot {
        ryi_gemm_shape shape;
        ryi_multiplier *multiplier; /* Native. */
        ryi_multiplier *emulator;   /* If the option is on, and emulation pays. */
        ryi_streamed *streamed;     /* For operands that are not on the device. */
    } slots[1 << SLOT_BITS];
} recent;

static ryi_matrix matrix_of(ry_type type, ryi_op op, int64_t ld)
{
    const ryi_matrix stored = {type, .rows = {1, 1}, .columns = {1, ld},
                               .conjugate = op == RYI_OP_ADJOINT && ryi_type(type)->is_complex};
    return op == RYI_OP_NONE ? stored : ryi_matrix_transposed(stored);
}

ryi_product ryi_shape_product(const ryi_gemm_shape *shape, size_t workspace_limit)
{
    const ryi_matrix c = matrix_of(shape->type, RYI_OP_NONE, shape->ldc);
    return (ryi_product){.m = shape->m,
                         .n = shape->n,
                         .k = shape->k,
                         .batch = 1,
                         .a = matrix_of(shape->type, shape->op_a, shape->lda),
                         .b = matrix_of(shape->type, shape->op_b, shape->ldb),
                         .c = c,
                         .d = c,
                         .accumulator = shape->type,
                         .scalar = shape->type,
                         .hurried = true,
                         .workspace_limit = workspace_limit};
}

static void empty_slot(struct slot *slot)
{
    ryi_multiplier_destroy(slot->multiplier);
    ryi_multiplier_destroy(slot->emulator);
    ryi_streamed_destroy(slot->streamed);
    *slot = (struct slot){0};
}

static void destroy(void *cached)
{
    recent *plans = cached;
    for (size_t i = 0; i < RYI_COUNT(plans->slots); i++)
        empty_slot(&plans->slots[i]);
    ryi_spare_drop(&plans->workspace);
    free(plans);
}

static bool same_shape(const ryi_gemm_shape *x, const ryi_gemm_shape *y)
{
    return x->m == y->m && x->n == y->n && x->k == y->k && x->lda == y->lda && x->ldb == y->ldb &&
           x->ldc == y->ldc && x->type == y->type && x->op_a == y->op_a && x->op_b == y->op_b;
}

/* The shape's slot, emptied of any other. */
static inline struct slot *slot_for(recent *plans, const ryi_gemm_shape *s)
{
    /* Fields that spill into their neighbours only make a collision likelier. */
    const uint64_t sizes = (uint64_t)s->m ^ (uint64_t)s->n << 16 ^ (uint64_t)s->k << 32 ^
                           (uint64_t)(s->type * 9 + s->op_a * 3 + s->op_b) << 48;
    const uint64_t strides = (uint64_t)s->lda ^ (uint64_t)s->ldb << 20 ^ (uint64_t)s->ldc << 40;
    const uint64_t hash = sizes * 0x9e3779b97f4a7c15 + strides * 0xc2b2ae3d27d4eb4f;
    struct slot *slot = &plans->slots[hash >> (64 - SLOT_BITS)];
    if (!same_shape(&slot->shape, s)) {
        empty_slot(slot);
        slot->shape = *s;
    }
    return slot;
}

static ry_status fill_slot(ryi_device *device, const ryi_gemm_shape *shape, struct slot *slot)
{
    const ryi_product product = ryi_shape_product(shape, WORKSPACE_LIMIT);
    ryi_gemm_wishes wishes = {.callers_workspace = true};

    RYI_TRY(ryi_multiplier_create(device, &product, wishes, &slot->multiplier));
    wishes.emulation_limit = ryi_emulation_limit(device, false, NULL, 0);
    return ryi_emulation_applies(device, &product, wishes)
               ? ryi_multiplier_create(device, &product, wishes, &slot->emulator)
               : RY_OK;
}

static inline ry_status run_to_end(const ryi_multiplier *multiplier, ryi_product_arguments arguments)
{
    ryi_device *device = multiplier->device;
    const ry_status status = ryi_multiplier_run(multiplier, arguments);
    const ry_status finished = device->backend->stream->finish(device, arguments.stream);
    return status != RY_OK ? status : finished;
}

static ry_status run_and_wait(recent *plans, const ryi_gemm_shape *shape, const ryi_product_arguments *given)
{
    ryi_product_arguments arguments = *given;
    ryi_device *device = plans->workspace.device;
    const ryi_memory_ops *memory = device->backend->memory;
    struct slot *slot = slot_for(plans, shape);
    if (slot->multiplier == NULL)
        RYI_TRY(fill_slot(device, shape, slot));
    /* Emulation's workspace is too large to keep, and a call does without it if the pool has no room. */
    const size_t lent = slot->emulator != NULL ? slot->emulator->workspace_bytes : 0;
    if (lent != 0 && memory->pool_alloc(device, lent, arguments.stream, &arguments.workspace) == RY_OK) {
        const ry_status status = run_to_end(slot->emulator, arguments);
        const ry_status freed = memory->pool_free(device, arguments.workspace, lent, arguments.stream);
        return status != RY_OK ? status : freed;
    }
    RYI_TRY(ryi_spare_reserve(&plans->workspace, slot->multiplier->workspace_bytes));
    arguments.workspace = plans->workspace.memory;
    return run_to_end(slot->multiplier, arguments);
}

static ry_status stream_and_wait(recent *plans, const ryi_gemm_shape *shape,
                                 const ryi_product_arguments *arguments)
{
    struct slot *slot = slot_for(plans, shape);
    if (slot->streamed == NULL) {
        const ryi_product product = ryi_shape_product(shape, RYI_DEFAULT_WORKSPACE_LIMIT);
        RYI_TRY(ryi_streamed_create(plans->workspace.device, &product, &slot->streamed));
    }
    return ryi_streamed_run(slot->streamed, arguments);
}

ry_status ryi_shape_run(ry_runtime *rt, ryi_device *device, const ryi_gemm_shape *shape, bool streams,
                        const ryi_product_arguments *arguments)
{
    const uintptr_t key = (uintptr_t)device;
    recent *plans = ryi_plan_take(&rt->plans, destroy, &key, sizeof key);
    if (plans == NULL) {
        RYI_NEW(plans, 1);
        plans->workspace.device = device;
    }
    const ry_status status =
        streams ? stream_and_wait(plans, shape, arguments) : run_and_wait(plans, shape, arguments);
    ryi_plan_put(&rt->plans, destroy, &key, sizeof key, plans);
    return status;
}
