/* The memory that a matrix of a product covers. */
#ifndef RYI_GEMM_FOOTPRINT_H
#define RYI_GEMM_FOOTPRINT_H

#include "backend/product.h"
#include "runtime/operands.h"

enum { RYI_FOOTPRINT_LEVELS = 6 };

/* An element, repeated `count` times at each level. Distances are in bits. */
typedef struct ryi_footprint {
    size_t bytes; /* From its first byte to its last; 0 if it is empty. */
    int64_t element;
    int levels;
    struct ryi_level {
        int64_t count, stride;
    } level[RYI_FOOTPRINT_LEVELS]; /* By rising stride. */
} ryi_footprint;

/* Refuses, naming the matrix, one whose bits cannot be counted in 63 bits. */
ry_status ryi_footprint_measure(const ryi_matrix *matrix, int64_t rows, int64_t columns, int64_t batch,
                                const char *name, ryi_footprint *footprint);

/* Whether each level's copies lie clear of one another, so that no two elements share an address. */
bool ryi_footprint_is_nested(const ryi_footprint *footprint);

/* Whether they share a bit, if y begins that far after x. Neither is empty. */
bool ryi_footprints_meet(const ryi_footprint *x, const ryi_footprint *y, ptrdiff_t bytes_ahead);

/* Whether they share a bit. Blocks of one array that only interleave do not. */
static inline bool ryi_footprints_overlap(const ryi_footprint *x, const void *x_start, const ryi_footprint *y,
                                          const void *y_start)
{
    return ryi_overlap(x_start, x->bytes, y_start, y->bytes) &&
           ryi_footprints_meet(x, y, (intptr_t)y_start - (intptr_t)x_start);
}

/* The same of two matrices that ryi_matrix_measure has measured. */
bool ryi_matrices_overlap(const ryi_operand *x, const ryi_operand *y);

#endif
