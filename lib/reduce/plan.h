/* A reduction plan, as its creation, its checks and its runs share it. */
#ifndef RYI_REDUCE_PLAN_H
#define RYI_REDUCE_PLAN_H

#include "reduce/engine.h"
#include "runtime/runtime.h"

/* A run between begin and end. */
typedef struct ryi_run {
    bool begun, merging;
    ry_status status; /* A failure in a global run waits here, with its message, for the other ranks. */
    char message[RYI_MESSAGE_BYTES];
    MPI_Request request;
    double *results;
    ry_stream stream;
    double scalars[2 * RY_REDUCE_MOST_SCALARS];
} ryi_run;

struct ry_reduce {
    ry_runtime *rt;
    ryi_engine *engine;
    int64_t n;
    bool device_results;
    bool needs_host; /* The results are finished there. */
    ryi_comm comm;   /* Open only if there are results to merge with other ranks. */
    int64_t *partial;
    ryi_run run;
};

/* Refuses missing, misplaced, misaligned and overlapping operands. */
ry_status ryi_reduce_check_args(const ry_reduce *plan, const ry_reduce_args *args);

/* Completes a run that was begun, without writing its results. */
void ryi_reduce_abandon(ry_reduce *plan);

#endif
