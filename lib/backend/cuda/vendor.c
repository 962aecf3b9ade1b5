/* The "cublas" method: cuBLAS on the caller's own matrices. */
#include "backend/cuda/passes.h"
#include "backend/general/setup.h"
#include "base/size.h"
#include "base/type.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* What cuBLAS assumes of the entries of an array of f16 or bf16 matrices. */
    VECTOR_BYTES = 16,
    /* Scaled s8 products are common, and larger blocks pack their operands fewer times. */
    S8_PACKING_BYTES = 128 << 20
};

/* The workspace is cuBLAS's, then what the guards need. A run that is packed instead has all of it. */
typedef struct vendor_plan {
    ryi_cuda *cuda;
    ryi_product product; /* Its workspace limit is the packed method's. */
    ryi_cublas_product call;
    ryi_guards guards;
    bool saves_c, diverts, may_pack;
    size_t cublas_bytes, workspace_bytes;
    unsigned blocks;
    CUfunction before, after;
    void *packed;
} vendor_plan;

static size_t array_bytes(const vendor_plan *plan)
{
    return ryi_workspace_round(3 * (size_t)plan->product.batch * sizeof(void *));
}

static double guard_bytes(const vendor_plan *plan)
{
    const ryi_cublas_product *call = &plan->call;
    const double column_bytes = (double)call->n * ryi_type(call->d.type)->bytes;
    if (plan->diverts)
        return (double)array_bytes(plan) + RYI_PASS_THREADS * sizeof(int) + (double)call->d.ld * column_bytes;
    return plan->saves_c ? (double)call->m * column_bytes * (double)call->batch : 0;
}

static ry_status plan_guards(vendor_plan *plan)
{
    const ryi_product *product = &plan->product;
    const ryi_type_info *input = ryi_type(product->a.type);
    const bool is_half = input->bytes == 2;
    /* Otherwise most entries would be diverted, which is slow. */
    if (product->pointers && is_half && (plan->call.a.ld | plan->call.b.ld | plan->call.d.ld) % 8 != 0)
        return RYI_FAIL(RY_ERR_UNSUPPORTED, "arrays of halves need leading dimensions in multiples of 8");
    plan->diverts = product->pointers && (product->device_scalars || is_half || input->is_complex);
    plan->saves_c = product->device_scalars && !product->pointers;
    plan->guards.alignment = is_half ? VECTOR_BYTES : (unsigned)input->bytes;
    const ryi_product turned = plan->call.swapped ? ryi_product_transposed(product) : *product;
    return ryi_pass_describe(&turned, &plan->guards.g);
}

static ry_status plan_workspace(vendor_plan *plan)
{
    ryi_product *product = &plan->product;
    const size_t limit = product->workspace_limit, wanted = ryi_cublas_workspace(product);
    if (guard_bytes(plan) + RYI_CUBLAS_LEAST_WORKSPACE > (double)limit)
        return RYI_FAIL(RY_ERR_UNSUPPORTED, "it needs more workspace than the limit of %zu bytes", limit);
    const size_t guards = (size_t)guard_bytes(plan), spare = limit - guards;
    plan->cublas_bytes = wanted < spare ? wanted : spare - spare % RYI_WORKSPACE_ALIGNMENT;
    plan->workspace_bytes = plan->cublas_bytes + guards;
    const bool is_s8 = product->a.type == RY_S8;
    plan->may_pack = is_s8 || ryi_type(product->a.type)->is_complex;
    if (!plan->may_pack)
        return RY_OK;
    ryi_offer packed;
    product->workspace_limit =
        is_s8 ? (limit < S8_PACKING_BYTES ? limit : S8_PACKING_BYTES) : plan->workspace_bytes;
    RYI_TRY(ryi_cuda_packed.offer(&plan->cuda->common, product, &packed));
    if (packed.workspace_bytes > plan->workspace_bytes)
        plan->workspace_bytes = packed.workspace_bytes;
    return RY_OK;
}

static ry_status design(ryi_device *device, const ryi_product *product, vendor_plan *plan)
{
    *plan = (vendor_plan){.cuda = ryi_cuda_of(device), .product = *product};
    RYI_TRY(ryi_cublas_describe(product, &plan->call));
    if (product->c.type != product->d.type || product->c.imaginary_stride != 0)
        return RYI_FAIL(RY_ERR_UNSUPPORTED, "cuBLAS needs C and D of one type");
    RYI_TRY(plan_guards(plan));
    plan->blocks = ryi_pass_blocks(plan->cuda, plan->call.m, plan->call.n, product->batch);
    return plan_workspace(plan);
}

static ry_status offer(ryi_device *device, const ryi_product *product, ryi_offer *offered)
{
    vendor_plan plan;
    RYI_TRY(design(device, product, &plan));
    *offered = (ryi_offer){.preferred = true, .variants = 1, .workspace_bytes = plan.workspace_bytes};
    return RY_OK;
}

static ry_status load_guards(vendor_plan *plan)
{
    if (plan->after != NULL)
        return RY_OK;
    const ryi_product *product = &plan->product;
    const ryi_pass_prelude prelude = ryi_pass_specialise(product, product->a.type, product->accumulator);
    const ryi_source source = {.file = "gemm_guards.cu", .prelude = prelude.text};
    RYI_TRY(ryi_kernel_get(plan->cuda, &source, "before", &plan->before));
    return ryi_kernel_get(plan->cuda, &source, "after", &plan->after);
}

static ry_status load_packed(vendor_plan *plan)
{
    if (plan->packed != NULL)
        return RY_OK;
    ry_gemm_operation chosen = ryi_cuda_packed.about;
    const ry_status status =
        ryi_cuda_packed.create(&plan->cuda->common, &plan->product, 0, &chosen, &plan->packed);
    if (status != RY_OK) {
        ryi_cuda_packed.destroy(plan->packed);
        plan->packed = NULL;
    }
    return status;
}

static ry_status create(ryi_device *device, const ryi_product *product, int variant,
                        ry_gemm_operation *chosen, void **state)
{
    (void)variant, (void)chosen;
    vendor_plan *plan;
    RYI_NEW(plan, 1);
    *state = plan;
    RYI_TRY(design(device, product, plan));
    RYI_TRY(ryi_cublas_open(plan->cuda));
    /* One-line calls seldom need the kernels, and may wait for them when they do. */
    if (product->hurried)
        return RY_OK;
    RYI_TRY(load_guards(plan));
    return plan->may_pack ? load_packed(plan) : RY_OK;
}

/* cuBLAS loads whole complex numbers and four s8 at once, and neither scales nor saturates integers. */
static bool needs_packing(const vendor_plan *plan, const ryi_product_arguments *with)
{
    const ryi_product *product = &plan->product;
    uintptr_t bits = product->pointers ? 0 : (uintptr_t)with->a | (uintptr_t)with->b | (uintptr_t)with->d;
    if (product->device_scalars)
        bits |= (uintptr_t)with->alpha | (uintptr_t)with->beta;
    if (product->a.type != RY_S8)
        return (bits & (plan->guards.alignment - 1)) != 0;
    const ryi_scalars *scalars = &plan->guards.g.host_scalars;
    return bits % sizeof(int32_t) != 0 || scalars->alpha.re.real != 1 || !ryi_is_zero(scalars->beta);
}

static bool c_is_d(const ryi_product *product, const ryi_product_arguments *with)
{
    const ryi_matrix *c = &product->c, *d = &product->d;
    return with->c == with->d && memcmp(&c->rows, &d->rows, sizeof c->rows) == 0 &&
           memcmp(&c->columns, &d->columns, sizeof c->columns) == 0 &&
           (c->batch_stride == d->batch_stride || product->batch == 1);
}

static ry_status launch(vendor_plan *plan, const CUfunction *kernel, ry_stream stream)
{
    RYI_TRY(load_guards(plan));
    return ryi_kernel_launch(*kernel, plan->blocks, RYI_PASS_THREADS, &plan->guards, stream);
}

/* Gives the guards their part of the workspace, and cuBLAS any arrays that they write. */
static void place_guards(vendor_plan *plan, ryi_product_arguments *with)
{
    ryi_guards *guards = &plan->guards;
    char *start = (char *)with->workspace + plan->cublas_bytes;
    if (plan->saves_c)
        guards->saved_c = start;
    if (!plan->diverts)
        return;
    const int64_t batch = plan->product.batch;
    guards->arrays = (void *)start;
    guards->diverted = (void *)(start + array_bytes(plan));
    guards->dump = guards->diverted + RYI_PASS_THREADS;
    with->a = guards->arrays;
    with->b = guards->arrays + batch;
    with->d = guards->arrays + 2 * batch;
}

static ry_status run(void *state, const ryi_product_arguments *arguments)
{
    vendor_plan *plan = state;
    ryi_guards *guards = &plan->guards;
    ryi_product_arguments with = ryi_arguments_turned(arguments, plan->call.swapped);
    ryi_general_bind(&guards->g, &with);
    const bool on_host = !plan->product.device_scalars;
    if (on_host && ryi_is_zero(guards->g.host_scalars.alpha))
        return launch(plan, &plan->after, with.stream);
    if (plan->may_pack && needs_packing(plan, arguments)) {
        RYI_TRY(load_packed(plan));
        return ryi_cuda_packed.run(plan->packed, arguments);
    }
    guards->copies_c =
        !(on_host && ryi_is_zero(guards->g.host_scalars.beta)) && !c_is_d(&plan->product, arguments);
    place_guards(plan, &with);
    const bool guarded = plan->saves_c || plan->diverts;
    if (guarded || guards->copies_c)
        RYI_TRY(launch(plan, &plan->before, with.stream));
    RYI_TRY(ryi_cublas_run(plan->cuda, &plan->call, &with, plan->cublas_bytes));
    return guarded ? launch(plan, &plan->after, with.stream) : RY_OK;
}

static void destroy(void *state)
{
    vendor_plan *plan = state;
    ryi_cuda_packed.destroy(plan->packed);
    free(plan);
}

#define FLOATS \
    (1ULL << RY_F16 | 1ULL << RY_BF16 | 1ULL << RY_F32 | 1ULL << RY_F64 | 1ULL << RY_CF32 | 1ULL << RY_CF64)

const ryi_method ryi_cuda_cublas = {
    .about = {.size = sizeof(ry_gemm_operation),
              .name = "cublas",
              .input_types = FLOATS | 1ULL << RY_S8,
              .output_types = FLOATS | 1ULL << RY_S32,
              .kinds = 1U << RY_GEMM_PLAIN | 1U << RY_GEMM_BATCHED | 1U << RY_GEMM_ARRAY,
              .layouts = 1U << RY_COLUMN_MAJOR | 1U << RY_ROW_MAJOR | 1U << RY_NHWC,
              .alignment = VECTOR_BYTES,
              .opcode_class = RY_TENSOR_OP},
    .offer = offer,
    .create = create,
    .run = run,
    .destroy = destroy,
};
