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

/* The extent of what is left when addresses are taken modulo `period`. */
static int64_t extent_within(const ryi_footprint *footprint, int64_t period)
{
    int64_t extent = footprint->element;
    for (const struct ryi_level *l = footprint->level; l < footprint->level + footprint->levels; l++)
        extent += (l->count - 1) * (l->stride % period);
    return extent;
}

/* Whether, modulo one of x's strides, x ends before y begins and y before x begins again. */
static bool interleave(const ryi_footprint *x, const ryi_footprint *y, int64_t distance)
{
    for (const struct ryi_level *l = x->level; l < x->level + x->levels; l++) {
        if (l->stride == 0)
            continue;
        const int64_t shift = (distance % l->stride + l->stride) % l->stride;
        if (extent_within(x, l->stride) <= shift && extent_within(y, l->stride) <= l->stride - shift)
            return true;
    }
    return false;
}

bool ryi_footprints_overlap(const ryi_footprint *x, const void *x_start, const ryi_footprint *y,
                            const void *y_start)
{
    if (!ryi_overlap(x_start, x->bytes, y_start, y->bytes))
        return false;
    const int64_t distance = 8 * ((intptr_t)y_start - (intptr_t)x_start);
    return !interleave(x, y, distance) && !interleave(y, x, -distance);
}
