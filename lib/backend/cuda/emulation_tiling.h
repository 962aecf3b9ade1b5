/* Cuts an emulated product into tiles and chunks that fit its workspace. Needs no GPU. */
#ifndef RYI_CUDA_EMULATION_TILING_H
#define RYI_CUDA_EMULATION_TILING_H

#include "backend/product.h"

/* A tile of D, with a panel of A and one of B in one chunk of k. Offsets are into the workspace. */
typedef struct ryi_tiles {
    int channels;
    int64_t lines[2]; /* Rows, then columns. */
    size_t packed[2], sums, end;
} ryi_tiles;

/* The workspace has the guard's flag, the lines of A and B for each chunk, cuBLAS's share, and the tiles. */
typedef struct ryi_emulation_tiling {
    int64_t terms, chunks;
    size_t lines[2], cublas, cublas_bytes;
    ryi_tiles guard, product;
    bool is_faster; /* Than the native product, by a model of Hopper. */
} ryi_emulation_tiling;

/* The fastest within the product's limit; false if none fits. */
bool ryi_emulation_tile(const ryi_product *product, ryi_emulation_tiling *tiling);

#endif
