/* A reduction plan, as its creation, its checks and its runs share it. */
#ifndef RYI_REDUCE_PLAN_H
#define RYI_REDUCE_PLAN_H

#include "base/cache.h"
#include "reduce/engine.h"
#include "runtime/runtime.h"
#include "tune/tune.h"

/* A run between begin and end. */
typedef struct ryi_reduce_progress {
    bool begun, merging;
    ry_status status; /* A failure in a global run waits here, with its message, for the other ranks. */
    char message[RYI_MESSAGE_BYTES];
    MPI_Request request;
    double *results;
    ry_stream stream;
    double scalars[2 * RY_REDUCE_MOST_SCALARS];
} ryi_reduce_progress;

struct ry_reduce {
    ry_runtime *rt;
    ryi_engine *engine;
    int64_t n;
    bool device_results;
    ryi_key meaning; /* Equal on ranks whose totals can be merged. */
    ryi_comm comm;   /* Open only if MPI merges the results with other ranks'. */
    ryi_merger merger;
    int64_t *partial;
    double *results; /* On their way to the device, or waiting for ry_reduce_end. */
    ryi_reduce_progress run;
    /* The last run's pointers, and the heap's version when they passed the checks, or 0. */
    const void *operands[RY_BLOCK_DOT_MOST_VECTORS + 1];
    unsigned long accepted_at;
    char description[2 * RYI_PASS_TEXT_BYTES];
};

ry_status ryi_reduce_compile(ry_reduce *plan, ryi_pass_options options);

ryi_tune_key ryi_reduce_tune_key(const ry_reduce *plan);

/* Refuses missing, misplaced, misaligned and overlapping operands. */
ry_status ryi_reduce_read_args(ry_reduce *plan, const ry_reduce_args *given, ryi_pass_arguments *args);

static inline ry_status ryi_reduce_check_idle(const ry_reduce *plan)
{
    return plan->run.begun
               ? RYI_FAIL(RY_ERR_STATE, "the plan's last run has not ended; call ry_reduce_end first")
               : RY_OK;
}

/* Completes a run that was begun, without writing its results. */
void ryi_reduce_abandon(ry_reduce *plan);

#endif
