/* Writes the prelude that makes kernels/reduce.cu one program's kernel. Needs no GPU. */
#ifndef RYI_CUDA_REDUCE_SOURCE_H
#define RYI_CUDA_REDUCE_SOURCE_H

#include "backend/reduce.h"

/* Where each operand is among a launch's words. */
typedef struct ryi_operand_map {
    int vectors[RY_REDUCE_MOST_VECTORS];
    int first_scalar, words;
} ryi_operand_map;

ryi_operand_map ryi_operand_map_of(const ryi_program *program);

typedef struct ryi_block_shape {
    int threads, rows;
    bool half_full; /* Launch half as many blocks as would fit. */
} ryi_block_shape;

enum { RYI_BLOCK_SHAPES = 18 };

/* Variant 0 has enough loads in flight to fill the bus, within the limits of registers and shared memory. */
ryi_block_shape ryi_block_shape_of(const ryi_program *program, int variant);

/* The text, to be freed, holds only numbers and names of our own. */
ry_status ryi_reduce_prelude(const ryi_program *program, ryi_delivery delivery, ryi_block_shape shape,
                             char **prelude);

#endif
