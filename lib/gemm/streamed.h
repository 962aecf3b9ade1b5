/* Products whose operands are elsewhere, sent through a device in tiles. */
#ifndef RYI_GEMM_STREAMED_H
#define RYI_GEMM_STREAMED_H

#include "backend/product.h"
#include "runtime/runtime.h"

typedef struct ryi_streamed ryi_streamed;

/* Whether the rank's GPU would finish a product of host operands before its cores, copies included. */
bool ryi_streaming_pays(const ry_runtime *rt, const ryi_product *product);

/*
 * The device memory that a run takes from the pool is within the product's workspace limit.
 * RY_ERR_UNSUPPORTED if the product cannot be cut to fit. Destroy the result even if this fails.
 */
ry_status ryi_streamed_create(ry_runtime *rt, const ryi_product *product, ryi_streamed **streamed);

/*
 * Blocks until D is written. The scalars and any arrays of pointers are on the host, and neither the stream
 * nor the workspace is used. With RY_ERR_MEMORY, nothing has been written.
 */
ry_status ryi_streamed_run(ryi_streamed *streamed, const ryi_product_arguments *arguments);

void ryi_streamed_destroy(ryi_streamed *streamed);

#endif
