/* The memory that a matrix of a product covers. */
#include "gemm/footprint.h"

#include "base/size.h"
#include "base/type.h"

/* These return false on overflow. */
static bool add_level(ryi_footprint *footprint, int64_t count, int64_t stride)
{
    if (count == 1)
        return true;
    if (__builtin_mul_overflow(stride, footprint->element, &stride))
        return false;
    int at = footprint->levels++;
    for (; at > 0 && footprint->level[at - 1].stride > stride; at--)
        footprint->level[at] = footprint->level[at - 1];
    footprint->level[at] = (struct ryi_level){count, stride};
    return true;
}

static bool advance(int64_t *last, int64_t steps, int64_t stride)
{
    return !__builtin_mul_overflow(steps, stride, &steps) && !__builtin_add_overflow(*last, steps, last);
}

static bool add_axis(ryi_footprint *footprint, ryi_axis axis, int64_t count, int64_t *last)
{
    return advance(last, (count - 1) / axis.group, axis.stride) &&
           advance(last, (count - 1) % axis.group, 1) &&
           add_level(footprint, ryi_min(count, axis.group), 1) &&
           add_level(footprint, ryi_ceil_div(count, axis.group), axis.stride);
}

ry_status ryi_footprint_measure(const ryi_matrix *matrix, int64_t rows, int64_t columns, int64_t batch,
                                const char *name, ryi_footprint *footprint)
{
    const bool planar = matrix->imaginary_stride != 0;
    *footprint = (ryi_footprint){.element = ryi_type(matrix->type)->bits >> planar};
    if (rows == 0 || columns == 0 || batch == 0)
        return RY_OK;
    int64_t elements = 1, bits;
    /* The factor of 4 leaves room for sums of distances. */
    RYI_REQUIRE(add_axis(footprint, matrix->rows, rows, &elements) &&
                    add_axis(footprint, matrix->columns, columns, &elements) &&
                    add_axis(footprint, (ryi_axis){1, matrix->batch_stride}, batch, &elements) &&
                    add_axis(footprint, (ryi_axis){1, matrix->imaginary_stride}, 1 + planar, &elements) &&
                    !__builtin_mul_overflow(elements, 4 * footprint->element, &bits),
                "%s is too large: its extents and strides overflow 64 bits", name);
    footprint->bytes = (size_t)ryi_ceil_div(elements * footprint->element, 8);
    return RY_OK;
}

bool ryi_footprint_is_nested(const ryi_footprint *footprint)
{
    int64_t extent = footprint->element;
    for (const struct ryi_level *l = footprint->level; l < footprint->level + footprint->levels; l++) {
        if (l->stride < extent)
            return false;
        extent += (l->count - 1) * l->stride;
    }
    return true;
}

__extension__ typedef __int128 distance;

/* The first `levels` of a footprint, and their extent. */
typedef struct piece {
    const ryi_footprint *of;
    int levels;
    distance extent;
} piece;

static piece whole(const ryi_footprint *footprint)
{
    piece all = {footprint, footprint->levels, footprint->element};
    for (const struct ryi_level *l = footprint->level; l < footprint->level + footprint->levels; l++)
        all.extent += (distance)(l->count - 1) * l->stride;
    return all;
}

static bool is_solid(piece x)
{
    distance extent = x.of->element;
    for (const struct ryi_level *l = x.of->level; l < x.of->level + x.levels && l->stride <= extent; l++)
        extent += (distance)(l->count - 1) * l->stride;
    return extent == x.extent;
}

static piece one_copy(piece x)
{
    const struct ryi_level top = x.of->level[x.levels - 1];
    return (piece){x.of, x.levels - 1, x.extent - (distance)(top.count - 1) * top.stride};
}

/* y begins `ahead` after x. The longer one that has gaps is cut into its copies, until neither has any. */
static bool meet(piece x, piece y, distance ahead) /* NOLINT(misc-no-recursion): once for each level. */
{
    if (ahead >= x.extent || -ahead >= y.extent)
        return false;
    const bool x_is_solid = is_solid(x), y_is_solid = is_solid(y);
    if (x_is_solid || (!y_is_solid && y.extent > x.extent))
        return y_is_solid || meet(y, x, -ahead);
    const struct ryi_level top = x.of->level[x.levels - 1];
    const piece copy = one_copy(x);
    /* Blocks of one array have one stride, so all pairs of copies that are equally far apart are alike. */
    int64_t least = 0;
    if (!y_is_solid && y.of->level[y.levels - 1].stride == top.stride) {
        least = 1 - y.of->level[y.levels - 1].count;
        y = one_copy(y);
    }
    distance i = (ahead - copy.extent) / top.stride;
    for (i = i > least ? i : least; i < top.count && i * top.stride < ahead + y.extent; i++)
        if (meet(copy, y, ahead - i * top.stride))
            return true;
    return false;
}

bool ryi_footprints_meet(const ryi_footprint *x, const ryi_footprint *y, ptrdiff_t bytes_ahead)
{
    return meet(whole(x), whole(y), 8 * (distance)bytes_ahead);
}

/* In bytes, since a matrix's bits may be too many to count. */
static ryi_footprint columns_of(const ryi_operand *x)
{
    return (ryi_footprint){x->bytes,
                           (int64_t)x->width,
                           1,
                           {{(int64_t)((x->bytes - x->width) / x->pitch + 1), (int64_t)x->pitch}}};
}

bool ryi_matrices_overlap(const ryi_operand *x, const ryi_operand *y)
{
    if (!ryi_overlap(x->given, x->bytes, y->given, y->bytes))
        return false;
    const ryi_footprint first = columns_of(x), second = columns_of(y);
    return meet(whole(&first), whole(&second), (intptr_t)y->given - (intptr_t)x->given);
}
