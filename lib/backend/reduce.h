/* The reduce table: one pass of a program over this rank's elements. */
#ifndef RYI_BACKEND_REDUCE_H
#define RYI_BACKEND_REDUCE_H

#include "backend/backend.h"
#include "backend/reduce/program.h"

/* A program made ready for one device. It runs once at a time. */
typedef struct ryi_pass ryi_pass;

typedef struct ryi_pass_arguments {
    int64_t n;
    void *const *vectors;
    float *const *scales;
    const double *const *scalars;
    ry_stream stream;
    double *results; /* On the device, for a pass that finishes there. */
} ryi_pass_arguments;

/* Where a pass leaves its outcome. */
typedef enum ryi_delivery {
    RYI_PARTIAL_TO_HOST, /* For collect. */
    RYI_RESULTS_ON_DEVICE
} ryi_delivery;

typedef struct ryi_reduce_ops {
    /* `program` outlives the pass. Destroy the pass even if this fails. */
    ry_status (*create)(ryi_device *device, const ryi_program *program, ryi_delivery delivery,
                        ryi_pass **pass);
    void (*destroy)(ryi_pass *pass);
    /* Queues the pass. The host does the work at once. */
    ry_status (*start)(ryi_pass *pass, const ryi_pass_arguments *arguments);
    /* Waits for the partial, and gives the scalars' values as the pass read them, two doubles each. */
    ry_status (*collect)(ryi_pass *pass, int64_t *partial, double *scalars);
} ryi_reduce_ops;

#endif
