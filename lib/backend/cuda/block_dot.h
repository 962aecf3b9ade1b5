/* How a block dot is cut into tiles of pairs, and the prelude for kernels/block_dot.cu. Needs no GPU. */
#ifndef RYI_CUDA_BLOCK_DOT_H
#define RYI_CUDA_BLOCK_DOT_H

#include "backend/reduce.h"

typedef struct ryi_pair_tiling {
    int rows, columns, count;
    int step; /* The elements that a worker takes at once: a warp when exact, and otherwise a block. */
    char prelude[256];
} ryi_pair_tiling;

ryi_pair_tiling ryi_pair_tiling_of(const ryi_program *program, int variant);

#endif
