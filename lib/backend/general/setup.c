/* What the back ends' general methods share on the host. */
#include "backend/general/setup.h"

#include "base/size.h"
#include "base/type.h"

#include <inttypes.h>

/* A shallower slice costs more to add up than it gains. */
enum { LEAST_CHOSEN_DEPTH = 256 };

ryi_format ryi_format_of(ry_type type)
{
    const ryi_type_info *info = ryi_type(type);
    const int floating = info->real == RY_BF16 ? RYI_AS_BFLOAT : RYI_AS_FLOAT;
    const int integer = info->number == RYI_SIGNED ? RYI_AS_SIGNED : RYI_AS_UNSIGNED;
    return (ryi_format){info->number == RYI_FLOAT ? floating : integer, ryi_type(info->real)->bits,
                        info->is_complex ? 2 : 1};
}

int ryi_sum_bytes(const ryi_general *g)
{
    return g->accumulator.bits == 64 ? 8 : 4;
}

static ryi_view view_of(const ryi_matrix *matrix)
{
    const ryi_format format = ryi_format_of(matrix->type);
    const bool planar = matrix->imaginary_stride != 0;
    const int64_t step = planar ? 1 : format.parts;
    return (ryi_view){.format = format,
                      .conjugate = matrix->conjugate,
                      .rows = {matrix->rows.group, matrix->rows.stride * step, step},
                      .columns = {matrix->columns.group, matrix->columns.stride * step, step},
                      .batch_stride = matrix->batch_stride * step,
                      .imaginary_stride = planar ? matrix->imaginary_stride : 1};
}

static size_t lane_bytes(const ryi_general *g)
{
    size_t bytes;
    return __builtin_mul_overflow(g->m * g->n * g->batch, g->accumulator.parts * ryi_sum_bytes(g), &bytes)
               ? SIZE_MAX
               : bytes;
}

static int64_t count_slices(const ryi_product *product, int64_t wanted, int64_t room)
{
    if (product->split_k == RY_SPLIT_K_NONE)
        return 1;
    if (product->split_k_slices != 0)
        return product->split_k_slices;
    const int64_t useful = ryi_max(ryi_min(ryi_min(wanted, room), product->k / LEAST_CHOSEN_DEPTH), 1);
    return product->split_k == RY_SPLIT_K_AUTO ? useful : ryi_max(useful, 2);
}

static ry_status split(const ryi_product *product, int64_t wanted, ryi_general *g)
{
    const int64_t k = ryi_max(g->k, 1);
    const int64_t room = (int64_t)(product->workspace_limit / lane_bytes(g));
    g->slice_depth = ryi_ceil_div(k, count_slices(product, wanted, room));
    const int64_t slices = ryi_ceil_div(k, g->slice_depth);
    int64_t lanes = ryi_min(slices, room);
    if (product->split_k == RY_SPLIT_K_SERIAL)
        lanes = 1;
    else if (product->split_k == RY_SPLIT_K_PARALLEL_SERIAL)
        lanes = ryi_min(lanes, (int64_t)ceil(sqrt((double)slices)));
    else if (product->split_k == RY_SPLIT_K_PARALLEL && slices > ryi_max(room, 1))
        return RYI_FAIL(RY_ERR_UNSUPPORTED,
                        "%" PRId64 " parallel slices of %zu bytes exceed config.workspace_limit, %zu", slices,
                        lane_bytes(g), product->workspace_limit);
    g->lane_depth = ryi_ceil_div(slices, ryi_max(lanes, 1)) * g->slice_depth;
    g->lanes = ryi_ceil_div(k, g->lane_depth);
    return RY_OK;
}

ry_status ryi_general_describe(const ryi_product *product, int tile_m, int tile_n, int64_t tasks,
                               ryi_general *g)
{
    *g = (ryi_general){.m = product->m,
                       .n = product->n,
                       .k = product->k,
                       .batch = product->batch,
                       .a = view_of(&product->a),
                       .b = view_of(&product->b),
                       .c = view_of(&product->c),
                       .d = view_of(&product->d),
                       .accumulator = ryi_format_of(product->accumulator),
                       .scalar = ryi_format_of(product->scalar),
                       .pointers = product->pointers,
                       .xor_form = product->xor_form,
                       .device_scalars = product->device_scalars};
    const int64_t tiles = ryi_ceil_div(g->m, tile_m) * ryi_ceil_div(g->n, tile_n) * g->batch;
    return split(product, tasks / tiles, g);
}

ryi_offer ryi_general_offer(const ryi_general *g)
{
    return (ryi_offer){.variants = 1, .workspace_bytes = g->lanes > 1 ? (size_t)g->lanes * lane_bytes(g) : 0};
}

void ryi_general_bind(ryi_general *g, const ryi_product_arguments *arguments)
{
    g->a.start = (void *)arguments->a;
    g->b.start = (void *)arguments->b;
    g->c.start = (void *)arguments->c;
    g->d.start = arguments->d;
    g->workspace = arguments->workspace;
    g->alpha = arguments->alpha;
    g->beta = arguments->beta;
    if (!g->device_scalars)
        g->host_scalars = ryi_load_scalars(g->scalar, arguments->alpha, arguments->beta);
}
