/* The memory that a matrix of a product covers. */
#ifndef RYI_GEMM_FOOTPRINT_H
#define RYI_GEMM_FOOTPRINT_H

#include "backend/product.h"

enum { RYI_FOOTPRINT_LEVELS = 6 };

/* An element, repeated `count` times at each level. Distances are in bits. */
typedef struct ryi_footprint {
    size_t bytes; /* From its first byte to its last; 0 if it is empty. */
    int element, levels;
    struct ryi_level {
        int64_t count, stride;
    } level[RYI_FOOTPRINT_LEVELS]; /* By rising stride. */
} ryi_footprint;

/* Refuses, naming the matrix, one whose bits cannot be counted in 63 bits. */
ry_status ryi_footprint_measure(const ryi_matrix *matrix, int64_t rows, int64_t columns, int64_t batch,
                                const char *name, ryi_footprint *footprint);

/* Whether each level's copies lie clear of one another, so that no two elements share an address. */
bool ryi_footprint_is_nested(const ryi_footprint *footprint);

/* False if they lie apart, or interleave as blocks of one array do. */
bool ryi_footprints_overlap(const ryi_footprint *x, const void *x_start, const ryi_footprint *y,
                            const void *y_start);

#endif
