/* Products whose operands are elsewhere, sent through a device in tiles. */
#ifndef RYI_GEMM_STREAMED_H
#define RYI_GEMM_STREAMED_H

#include "backend/product.h"
#include "runtime/offload.h"

typedef struct ryi_streamed ryi_streamed;

/* Of one entry of a product of host operands. */
ryi_effort ryi_streaming_effort(const ryi_product *product);

/* The least that a plan across ranks spends on its steps through the GPU. */
#define RYI_SPREAD_STREAMING_SECONDS 1e-3

/*
 * For a product that is not empty. Every failure is a declined one, as when no tile fits the workspace limit.
 */
ry_status ryi_streamed_create(ryi_device *device, const ryi_product *product, ryi_streamed **created);

/* The most that a run would take from the pool. Declines as creation would. */
ry_status ryi_streamed_size(const ryi_product *product, size_t *bytes);

/* As the method of its tiles, but for the name "streamed" and the size of a tile. */
void ryi_streamed_describe(const ryi_streamed *plan, ry_gemm_operation *operation);

/*
 * Blocks until D is written. The scalars and any arrays of pointers are on the host. It has streams of its
 * own, and takes its memory from the pool.
 */
ry_status ryi_streamed_run(const ryi_streamed *plan, const ryi_product_arguments *arguments);

/* Takes NULL. */
void ryi_streamed_destroy(ryi_streamed *plan);

#endif
