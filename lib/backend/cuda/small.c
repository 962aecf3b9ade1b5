/* Batches of small products, and tall or wide products as batches of small panels. */
#include "backend/cuda/module.h"
#include "backend/cuda/shaped.h"
#include "backend/cuda/small_shape.h"
#include "base/size.h"
#include "base/type.h"

#include <stdlib.h>

enum { LARGEST_PREFERRED = 32, LEAST_TALL = 8192 };

typedef struct batch {
    ryi_product product;
    ryi_small_shape shape;
    CUfunction kernel;
} batch;

static ry_status check(ryi_device *device, const ryi_product *product, ryi_small_shape *shape)
{
    RYI_TRY(ryi_shaped_check(product, RY_SPLIT_K_NONE));
    if (ryi_small_by_rows(&product->c) != ryi_small_by_rows(&product->d))
        return RYI_FAIL(RY_ERR_UNSUPPORTED, "it takes C and D in the same layout");
    if (!ryi_small_shape_of(product, ryi_cuda_of(device)->fast_doubles, 0, shape) ||
        product->batch / shape->entries >= INT32_MAX)
        return RYI_FAIL(RY_ERR_UNSUPPORTED, "an entry does not fit in a block's shared memory");
    return RY_OK;
}

static ry_status prepare(ryi_device *device, const ryi_product *product, int variant, batch *b)
{
    b->product = *product;
    if (!ryi_small_shape_of(product, ryi_cuda_of(device)->fast_doubles, variant, &b->shape))
        ryi_small_shape_of(product, ryi_cuda_of(device)->fast_doubles, 0, &b->shape);
    RYI_TRY(ryi_kernel_get(ryi_cuda_of(device), &(ryi_source){"gemm_small.cu", b->shape.prelude}, "small",
                           &b->kernel));
    /* Plans that share the kernel share its shape too. */
    const int bytes = (b->shape.inputs + b->shape.outputs) * ryi_type(product->d.type)->bytes;
    return RYI_CU(cuFuncSetAttribute, b->kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, bytes);
}

static bool is_zero(const ryi_type_info *type, const double scalar[2])
{
    float single[2];
    memcpy(single, scalar, sizeof single);
    return type->real == RY_F32 ? single[0] == 0 && single[1] == 0 : scalar[0] == 0 && scalar[1] == 0;
}

/* When C is known not to be read, D takes A's and B's place in shared memory, and more blocks fit. */
static ry_status launch_batch(const batch *b, ryi_gemm_launch launch, ry_stream stream)
{
    const ryi_type_info *type = ryi_type(b->product.d.type);
    launch.count = b->product.batch;
    const bool unread = !b->product.device_scalars && is_zero(type, launch.on_host[1]);
    launch.d_offset = unread || b->shape.late_c ? 0 : b->shape.inputs;
    const int64_t shared = ryi_max(b->shape.inputs, launch.d_offset + b->shape.outputs) * type->bytes;
    return RYI_CU(cuLaunchKernel, b->kernel, (unsigned)ryi_ceil_div(launch.count, b->shape.entries), 1, 1,
                  (unsigned)b->shape.threads, 1, 1, (unsigned)shared, stream, (void *[]){&launch}, NULL);
}

static void describe(const batch *b, ry_gemm_operation *chosen)
{
    chosen->tile[0] = b->shape.tile[0];
    chosen->tile[1] = b->shape.tile[1];
    chosen->tile[2] = (int)b->product.k;
    if (b->shape.tensor) {
        chosen->opcode_class = RY_TENSOR_OP;
        memcpy(chosen->instruction, (int[]){16, 8, 4}, sizeof chosen->instruction);
    }
}

static ry_status small_offer(ryi_device *device, const ryi_product *p, ryi_offer *offer)
{
    ryi_small_shape shape;
    RYI_TRY(check(device, p, &shape));
    /* A long k leaves a block too few threads, and cuBLAS is at its best from 64 by 64 by 64. */
    const int64_t largest = ryi_max(p->m, ryi_max(p->n, p->k)), smallest = ryi_min(p->m, ryi_min(p->n, p->k));
    const bool narrow = p->m + p->n + p->k - largest - smallest <= LARGEST_PREFERRED && p->k <= 64;
    const bool middling = shape.tensor && largest <= 64 && (smallest <= 48 || p->d.type == RY_F32);
    /* On little work, the two kernels that guard cuBLAS would cost more than it gains. */
    const bool is_guarded = p->device_scalars || (p->pointers && ryi_type(p->d.type)->is_complex);
    const bool brief = is_guarded && p->k <= 128 && p->batch <= ryi_cuda_of(device)->multiprocessors;
    *offer = (ryi_offer){.preferred = p->batch > 1 && (narrow || middling || brief) && ryi_shaped_repays(p),
                         .variants = RYI_SMALL_VARIANTS};
    return RY_OK;
}

static ry_status small_create(ryi_device *device, const ryi_product *product, int variant,
                              ry_gemm_operation *chosen, void **state)
{
    batch *b;
    RYI_NEW(b, 1);
    *state = b;
    RYI_TRY(prepare(device, product, variant, b));
    describe(b, chosen);
    return RY_OK;
}

static ry_status small_run(void *state, const ryi_product_arguments *arguments)
{
    const batch *b = state;
    return launch_batch(b, ryi_shaped_launch(&b->product, arguments), arguments->stream);
}

const ryi_method ryi_cuda_small = {
    {RYI_SHAPED_ABOUT("small", true), .instruction = {1, 1, 1}, .opcode_class = RY_SIMT},
    .offer = small_offer,
    .create = small_create,
    .run = small_run,
    .destroy = free,
};

/* The whole panels, and the shorter one after them if there is one. */
typedef struct panels {
    batch whole, rest;
} panels;

static int panel_length(const ryi_product *p)
{
    return p->d.type == RY_CF64 ? 32 : 64;
}

static ryi_product panels_of(const ryi_product *product, int64_t length, int64_t count)
{
    ryi_product cut = *product;
    const int panel = panel_length(product);
    const bool tall = product->m >= product->n;
    *(tall ? &cut.m : &cut.n) = length;
    cut.batch = count;
    cut.a.batch_stride = tall ? panel * cut.a.rows.stride : 0;
    cut.b.batch_stride = tall ? 0 : panel * cut.b.columns.stride;
    cut.c.batch_stride = panel * (tall ? cut.c.rows : cut.c.columns).stride;
    cut.d.batch_stride = panel * (tall ? cut.d.rows : cut.d.columns).stride;
    return cut;
}

static ry_status panels_offer(ryi_device *device, const ryi_product *p, ryi_offer *offer)
{
    const int64_t length = ryi_max(p->m, p->n);
    const int panel = panel_length(p);
    if (p->batch != 1 || p->pointers || length < panel)
        return RYI_FAIL(RY_ERR_UNSUPPORTED, "it takes one product with an m or n of at least %d", panel);
    ryi_small_shape shape;
    const ryi_product cut = panels_of(p, panel, length / panel);
    RYI_TRY(check(device, &cut, &shape));
    const bool skinny = length >= LEAST_TALL && ryi_max(ryi_min(p->m, p->n), p->k) <= LARGEST_PREFERRED;
    *offer = (ryi_offer){.preferred = skinny && ryi_shaped_repays(p), .variants = RYI_SMALL_VARIANTS};
    return RY_OK;
}

static ry_status panels_create(ryi_device *device, const ryi_product *product, int variant,
                               ry_gemm_operation *chosen, void **state)
{
    panels *all;
    RYI_NEW(all, 1);
    *state = all;
    const int64_t length = ryi_max(product->m, product->n);
    const int panel = panel_length(product);
    const ryi_product whole = panels_of(product, panel, length / panel),
                      rest = panels_of(product, length % panel, 1);
    RYI_TRY(prepare(device, &whole, variant, &all->whole));
    describe(&all->whole, chosen);
    return length % panel != 0 ? prepare(device, &rest, 0, &all->rest) : RY_OK;
}

static void *past(const void *matrix, const ryi_matrix *x, int64_t count)
{
    return matrix != NULL ? (char *)matrix + count * x->batch_stride * ryi_type(x->type)->bytes : NULL;
}

static ry_status panels_run(void *state, const ryi_product_arguments *arguments)
{
    const panels *all = state;
    const ryi_product *p = &all->whole.product;
    ryi_gemm_launch launch = ryi_shaped_launch(p, arguments);
    RYI_TRY(launch_batch(&all->whole, launch, arguments->stream));
    if (all->rest.kernel == NULL)
        return RY_OK;
    launch.a = past(launch.a, &p->a, p->batch);
    launch.b = past(launch.b, &p->b, p->batch);
    launch.c = past(launch.c, &p->c, p->batch);
    launch.d = past(launch.d, &p->d, p->batch);
    return launch_batch(&all->rest, launch, arguments->stream);
}

const ryi_method ryi_cuda_panels = {
    {RYI_SHAPED_ABOUT("panels", false), .instruction = {1, 1, 1}, .opcode_class = RY_SIMT},
    .offer = panels_offer,
    .create = panels_create,
    .run = panels_run,
    .destroy = free,
};
