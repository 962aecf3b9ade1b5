/*
 * The "emulated" method: a product of floating-point matrices as exact products of residues on the 8-bit
 * tensor cores. A guard looks at all the operands first, and the device then takes either that way or
 * cuBLAS's.
 */
#include "backend/cuda/emulation.h"

#include "backend/cuda/branch.h"
#include "backend/cuda/emulation_tiling.h"
#include "backend/cuda/kernels/emulation_launch.h"
#include "backend/cuda/moduli.h"
#include "backend/cuda/passes.h"
#include "backend/cuda/shaped.h"
#include "backend/general/setup.h"
#include "base/size.h"
#include "base/type.h"

#include <stdio.h>
#include <stdlib.h>

enum { EMULATED, NATIVE };

/* With far fewer, the guard's bound and the last roundings would pass the native bound. */
enum { LEAST_TERMS = 16 };

enum { MEASURE, PACK_FOR_GUARD, PACK_FOR_PRODUCT, CHECK, FINISH, KERNELS };
static const char *const KERNEL_NAMES[KERNELS] = {"measure", "pack_for_guard", "pack_for_product", "check",
                                                  "finish"};

typedef struct emulation {
    ryi_cuda *cuda;
    ryi_product product; /* Transposed if that makes D column-major. */
    bool turned;
    ryi_emulation_tiling tiling;
    ryi_product native_product;
    const ryi_method *native;
    size_t workspace_bytes;
    /* Made by `create`. */
    void *native_state;
    ryi_branch *branch;
    CUfunction kernels[KERNELS];
    ryi_moduli moduli;
    /* The run in progress, or the last. */
    ryi_product_arguments given;

} emulation;

/* A pass over all the tiles, for the guard or for the product. */
typedef struct walk {
    const emulation *plan;
    const ryi_tiles *tiles;
    ryi_product_arguments with;
    ryi_emulation_launch launch;
} walk;

/* It gets no more workspace than emulation takes anyway, if that is enough for it. */
static ry_status choose_native(ryi_device *device, const ryi_product *product, emulation *plan)
{
    const size_t own_bytes = plan->tiling.product.end;

    ry_status status = RY_ERR_UNSUPPORTED;
    ryi_offer offered = {0};
    plan->native_product = *product;
    for (int i = 0; i < 4 && status == RY_ERR_UNSUPPORTED; i++) {
        plan->native = i < 2 ? &ryi_cuda_cublas : &ryi_cuda_packed;
        plan->native_product.workspace_limit = i % 2 == 0 ? own_bytes : product->workspace_limit;
        status = plan->native->offer(device, &plan->native_product, &offered);
    }
    plan->workspace_bytes = offered.workspace_bytes > own_bytes ? offered.workspace_bytes : own_bytes;
    return status;
}

static ry_status design(ryi_device *device, const ryi_product *product, emulation *plan)
{
    *plan = (emulation){ryi_cuda_of(device), .turned = product->d.rows.stride > product->d.columns.stride};
    plan->product = plan->turned ? ryi_product_transposed(product) : *product;
    if (!product->emulate)
        return RYI_FAIL(RY_ERR_UNSUPPORTED, "config.emulate is off");
    RYI_TRY(ryi_shaped_check(product, RY_SPLIT_K_AUTO));
    if (product->k < LEAST_TERMS)
        return RYI_FAIL(RY_ERR_UNSUPPORTED, "k is less than %d", LEAST_TERMS);
    RYI_TRY(ryi_branch_check(plan->cuda));
    if (!ryi_emulation_tile(&plan->product, &plan->tiling))
        return RYI_FAIL(RY_ERR_UNSUPPORTED, "no tile fits in the workspace limit of %zu bytes",
                        product->workspace_limit);
    return choose_native(device, product, plan);
}

static ry_status offer(ryi_device *device, const ryi_product *product, ryi_offer *offered)
{
    emulation plan;
    RYI_TRY(design(device, product, &plan));
    *offered = (ryi_offer){.preferred = plan.tiling.is_faster && plan.cuda->architecture == 90,
                           .variants = 1,
                           .workspace_bytes = plan.workspace_bytes};
    return RY_OK;
}

void ryi_emulation_prelude(const ryi_product *product, char prelude[RYI_EMULATION_PRELUDE_BYTES])
{
    const ryi_type_info *type = ryi_type(product->d.type);
    snprintf(prelude, RYI_EMULATION_PRELUDE_BYTES,
             "#define PART %s\n#define PARTS %d\n#define DEVICE_SCALARS %d\n#define MODULI %d\n",
             type->real == RY_F32 ? "float" : "double", type->is_complex ? 2 : 1, product->device_scalars,
             ryi_moduli_count(product->d.type));
}

static ry_status create(ryi_device *device, const ryi_product *product, int variant,
                        ry_gemm_operation *chosen, void **state)
{
    (void)variant;
    emulation *plan;
    RYI_NEW(plan, 1);
    *state = plan;
    RYI_TRY(design(device, product, plan));
    plan->moduli = ryi_moduli_for(product->d.type);
    chosen->tile[0] = (int)plan->tiling.product.lines[plan->turned];
    chosen->tile[1] = (int)plan->tiling.product.lines[!plan->turned];
    chosen->tile[2] = (int)plan->tiling.terms;
    char prelude[RYI_EMULATION_PRELUDE_BYTES];
    ryi_emulation_prelude(product, prelude);
    for (int i = 0; i < KERNELS; i++)
        RYI_TRY(ryi_kernel_get(plan->cuda, &(ryi_source){"emulation.cu", prelude}, KERNEL_NAMES[i],
                               &plan->kernels[i]));
    RYI_TRY(ryi_cublas_open(plan->cuda));
    RYI_TRY(ryi_branch_create(plan->cuda, &plan->branch));
    ry_gemm_operation about = plan->native->about;
    return plan->native->create(device, &plan->native_product, 0, &about, &plan->native_state);
}

static void *in_workspace(const walk *w, size_t offset)
{
    return (char *)w->with.workspace + offset;
}

/* Up to `most` lines of A (side 0) or B, from `first`. */
static ryi_lines panel_of(const walk *w, int side, int64_t chunk, int64_t first, int64_t most)
{
    const ryi_product *p = &w->plan->product;
    const ryi_emulation_tiling *tiling = &w->plan->tiling;
    const ryi_matrix matrix = side == 0 ? p->a : ryi_matrix_transposed(p->b);
    const int64_t lines = side == 0 ? p->m : p->n, first_term = chunk * tiling->terms;
    const int64_t skipped = first * matrix.rows.stride + first_term * matrix.columns.stride;
    const int64_t terms = ryi_min(tiling->terms, p->k - first_term), count = ryi_min(most, lines - first);
    const int64_t pitch = ryi_round_up(terms, RYI_PACKED_TERMS);
    return (ryi_lines){(const char *)(side == 0 ? w->with.a : w->with.b) +
                           skipped * ryi_type(matrix.type)->bytes,
                       matrix.rows.stride,
                       matrix.columns.stride,
                       (int)count,
                       (int)terms,
                       matrix.conjugate,
                       (ryi_line *)in_workspace(w, tiling->lines[side]) + chunk * lines + first,
                       in_workspace(w, w->tiles->packed[side]),
                       pitch,
                       pitch * ryi_round_up(count, RYI_PACKED_LINES)};
}

static ry_status launch(const walk *w, int kernel, int64_t blocks, const ryi_emulation_launch *argument)
{
    return ryi_kernel_launch(w->plan->kernels[kernel], (unsigned)blocks,
                             kernel == MEASURE ? 32 * RYI_MEASURED_LINES : RYI_EMULATION_THREADS, argument,
                             w->with.stream);
}

static bool is_guard(const walk *w)
{
    return w->tiles == &w->plan->tiling.guard;
}

/* Packs a panel unless it is the one in place. The guard measures its lines the first time. */
static ry_status bring_panel(walk *w, int side, ryi_lines panel, bool is_new)
{
    if (w->launch.panels[side].lines == panel.lines)
        return RY_OK;
    ryi_emulation_launch argument = w->launch;
    argument.panels[0] = w->launch.panels[side] = panel;
    if (is_guard(w) && is_new)
        RYI_TRY(launch(w, MEASURE, ryi_ceil_div(panel.count, RYI_MEASURED_LINES), &argument));
    return launch(w, is_guard(w) ? PACK_FOR_GUARD : PACK_FOR_PRODUCT,
                  panel.channel_bytes / RYI_PACKED_LINES / RYI_PACKED_TERMS, &argument);
}

/* One call for each channel, which cuBLAS runs up to a quarter faster than a batch. */
static ry_status multiply_panels(walk *w)
{
    const ryi_lines *a = &w->launch.panels[0], *b = &w->launch.panels[1];
    const int64_t m = a->channel_bytes / a->pitch, n = b->channel_bytes / b->pitch;
    const int32_t one = 1, zero = 0;
    const ryi_cublas_product call = {m,
                                     n,
                                     a->pitch,
                                     1,
                                     .a = {RY_S8, true, .ld = a->pitch},
                                     .b = {RY_S8, .ld = b->pitch},
                                     .d = {RY_S32, .ld = m},
                                     .accumulator = RY_S32};
    int32_t *sums = in_workspace(w, w->tiles->sums);
    w->launch.sums = sums;
    w->launch.sums_ld = m;
    w->launch.sums_stride = m * n;
    for (int channel = 0; channel < w->tiles->channels; channel++) {
        const ryi_product_arguments with = {&one,
                                            &zero,
                                            a->packed + channel * a->channel_bytes,
                                            b->packed + channel * b->channel_bytes,
                                            .d = sums + channel * m * n,
                                            .workspace = in_workspace(w, w->plan->tiling.cublas),
                                            .stream = w->with.stream};
        RYI_TRY(ryi_cublas_run(w->plan->cuda, &call, &with, w->plan->tiling.cublas_bytes));
    }
    return RY_OK;
}

static char *tile_start(const ryi_matrix *matrix, const void *start, int64_t row, int64_t column,
                        int64_t strides[2])
{
    strides[0] = matrix->rows.stride;
    strides[1] = matrix->columns.stride;
    return start == NULL
               ? NULL
               : (char *)start + (row * strides[0] + column * strides[1]) * ryi_type(matrix->type)->bytes;
}

static ry_status take_tile(walk *w, int64_t chunk, int64_t row, int64_t column)
{
    const ryi_product *p = &w->plan->product;
    ryi_emulation_launch *argument = &w->launch;
    RYI_TRY(bring_panel(w, 0, panel_of(w, 0, chunk, row, w->tiles->lines[0]), column == 0));
    RYI_TRY(bring_panel(w, 1, panel_of(w, 1, chunk, column, w->tiles->lines[1]), row == 0));
    RYI_TRY(multiply_panels(w));
    const int64_t down = ryi_ceil_div(argument->panels[0].count, RYI_EMULATION_THREADS),
                  columns = argument->panels[1].count;
    if (is_guard(w))
        return launch(w, CHECK, down * ryi_ceil_div(columns, RYI_CHECKED_COLUMNS), argument);
    argument->gemm.c = tile_start(&p->c, w->with.c, row, column, argument->c_strides);
    argument->gemm.d = tile_start(&p->d, w->with.d, row, column, argument->d_strides);
    argument->adds = chunk > 0;
    return launch(w, FINISH, down * columns, argument);
}

static ry_status walk_tiles(const emulation *plan, const ryi_tiles *tiles, ry_stream stream)
{
    walk w = {plan, tiles, .with = ryi_arguments_turned(&plan->given, plan->turned)};
    w.with.stream = stream;
    w.launch = (ryi_emulation_launch){.refused = w.with.workspace,
                                      .gemm = ryi_shaped_launch(&plan->product, &w.with),
                                      .moduli = plan->moduli};
    for (int64_t chunk = 0; chunk < plan->tiling.chunks; chunk++)
        for (int64_t column = 0; column < plan->product.n; column += tiles->lines[1])
            for (int64_t row = 0; row < plan->product.m; row += tiles->lines[0])
                RYI_TRY(take_tile(&w, chunk, row, column));
    return RY_OK;
}

static ry_status queue_way(void *state, int way, ry_stream stream)
{
    const emulation *plan = state;
    ryi_product_arguments with = plan->given;
    with.stream = stream;
    return way == EMULATED ? walk_tiles(plan, &plan->tiling.product, stream)
                           : plan->native->run(plan->native_state, &with);
}

static ry_status run(void *state, const ryi_product_arguments *arguments)
{
    emulation *plan = state;
    const ryi_product *p = &plan->product;
    plan->given = *arguments;
    const bool has_no_terms =
        !p->device_scalars &&
        ryi_is_zero(ryi_load_scalars(ryi_format_of(p->scalar), arguments->alpha, arguments->beta).alpha);

    RYI_TRY(RYI_CU(cuMemsetD8Async, ryi_device_address(arguments->workspace), has_no_terms, sizeof(int),
                   arguments->stream));
    if (!has_no_terms)
        RYI_TRY(walk_tiles(plan, &plan->tiling.guard, arguments->stream));
    ryi_gemm_launch operands = ryi_shaped_launch(p, arguments);
    if (!p->device_scalars)
        operands.on_device[0] = operands.on_device[1] = NULL;
    ryi_fork fork = {arguments->workspace, queue_way, .state = plan};
    _Static_assert(sizeof operands <= sizeof fork.key, "the operands make the key");
    memcpy(fork.key, &operands, sizeof operands);
    return ryi_branch_run(plan->branch, &fork, arguments->stream);
}

static const ryi_method *ran(const void *state)
{
    const emulation *plan = state;
    return ryi_branch_taken(plan->branch) == NATIVE ? plan->native : &ryi_cuda_emulated;
}

static void destroy(void *state)
{
    emulation *plan = state;
    ryi_branch_destroy(plan->branch);
    if (plan->native_state != NULL)
        plan->native->destroy(plan->native_state);
    free(plan);
}

const ryi_method ryi_cuda_emulated = {
    .about = {.size = sizeof(ry_gemm_operation),
              .name = "emulated",
              .input_types = RYI_SHAPED_TYPES,
              .output_types = RYI_SHAPED_TYPES,
              .kinds = 1U << RY_GEMM_PLAIN,
              .layouts = RYI_SHAPED_LAYOUTS,
              .alignment = 16,
              .opcode_class = RY_TENSOR_OP},
    .offer = offer,
    .create = create,
    .run = run,
    .destroy = destroy,
    .ran = ran,
};
