/* The reduce table: one pass of a program over this rank's elements. */
#ifndef RYI_BACKEND_REDUCE_H
#define RYI_BACKEND_REDUCE_H

#include "backend/reduce/program.h"
#include "backend/team.h"

/* A program made ready for one device. It runs once at a time. */
typedef struct ryi_pass ryi_pass;

typedef struct ryi_pass_arguments {
    int64_t n;
    void *const *vectors;
    float *const *scales;
    const double *const *scalars;
    ry_stream stream;
    double *results;   /* On the device, for a pass that finishes there. */
    bool updates_host; /* A vector that the GPU updates is in pinned host memory. */
} ryi_pass_arguments;

/* Where a pass leaves its outcome. */
typedef enum ryi_delivery {
    RYI_PARTIAL_TO_HOST, /* For collect. */
    RYI_RESULTS_ON_DEVICE,
    RYI_RESULTS_OF_TEAM /* On the device, after a merge with the team's other GPUs. */
} ryi_delivery;

typedef struct ryi_pass_options {
    ryi_delivery delivery;
    ryi_team *team;
    int variant; /* Variants differ only in speed. 0 is a good one. */
} ryi_pass_options;

enum { RYI_PASS_TEXT_BYTES = 96 };

typedef struct ryi_reduce_ops {
    int variants;
    /* `program` outlives the pass. Destroy the pass even if this fails. */
    ry_status (*create)(ryi_device *device, const ryi_program *program, ryi_pass_options options,
                        ryi_pass **pass);
    void (*destroy)(ryi_pass *pass);
    void (*describe)(const ryi_pass *pass, char text[RYI_PASS_TEXT_BYTES]);
    /* Queues the pass. The host does the work at once. */
    ry_status (*start)(ryi_pass *pass, const ryi_pass_arguments *arguments);
    /* Waits for the partial, and gives the scalars' values as the pass read them, two doubles each. */
    ry_status (*collect)(ryi_pass *pass, int64_t *partial, double *scalars);
    /* Takes part in the team's merge in place of a pass, which makes every other GPU's results NaN. */
    ry_status (*forfeit)(ryi_pass *pass, ry_status failure, ry_stream stream);
} ryi_reduce_ops;

#endif
