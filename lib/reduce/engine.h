/* A program that is parsed and ready on one device: what plans and one-line calls share. */
#ifndef RYI_REDUCE_ENGINE_H
#define RYI_REDUCE_ENGINE_H

#include "backend/ledger.h"
#include "backend/reduce.h"
#include "reduce/parser.h"

typedef struct ryi_engine {
    ryi_device *device;
    const ryi_reduce_ops *ops;
    ryi_pass *pass;
    ryi_pass_options options;
    ryi_program program;
    ryi_names names;
} ryi_engine;

/* Parses the program, or with a `block` describes that. Destroy the engine even if this fails. */
ry_status ryi_engine_create(ryi_device *device, const ry_reduce_config *config, const ryi_block_size *block,
                            ryi_engine **made);

/* Replaces the engine's pass, or on failure keeps it. */
ry_status ryi_engine_compile(ryi_engine *engine, ryi_pass_options options);

/* Of a pass over `n` elements: the real operations, and the vectors read and written. */
ryi_work ryi_engine_work(const ryi_engine *engine, int64_t n);

void ryi_engine_destroy(void *engine);

#endif
