/* Queues one of two pieces of work, as a flag in device memory will say, without waiting for the flag. */
#ifndef RYI_CUDA_BRANCH_H
#define RYI_CUDA_BRANCH_H

#include "backend/cuda/gpu.h"

enum { RYI_BRANCH_KEY_BYTES = 128 };

typedef struct ryi_branch ryi_branch;

typedef struct ryi_fork {
    const int *flag; /* Way 0 is taken if it is 0, and otherwise way 1. */
    /* Queues a way's work, which is only kernels and copies on the device. */
    ry_status (*queue)(void *state, int way, ry_stream stream);
    void *state;
    unsigned char key[RYI_BRANCH_KEY_BYTES]; /* Forks with the same key queue the same work. */
} ryi_fork;

/* RY_ERR_UNSUPPORTED, with the reason, if the toolkit or the driver is too old. */
ry_status ryi_branch_check(const ryi_cuda *cuda);

/* Destroy the branch even if this fails. */
ry_status ryi_branch_create(ryi_cuda *cuda, ryi_branch **branch);

/* It can be captured in a graph. One thread at a time. */
ry_status ryi_branch_run(ryi_branch *branch, const ryi_fork *fork, ry_stream stream);

/* The way of the last fork that the GPU has reached; 0 before any. */
int ryi_branch_taken(const ryi_branch *branch);

/* Accepts NULL. */
void ryi_branch_destroy(ryi_branch *branch);

#endif
