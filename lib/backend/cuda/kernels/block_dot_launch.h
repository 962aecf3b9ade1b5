/* What the host and the block dot kernels agree on. */
#ifndef RYI_BLOCK_DOT_LAUNCH_H
#define RYI_BLOCK_DOT_LAUNCH_H

#include "backend/reduce/partial.h"

/* The kernel defines this as the number that it uses. */
#ifndef VECTORS
#define VECTORS 256
#endif

enum { RYI_BLOCK_DOT_THREADS = 256, RYI_BLOCK_DOT_WARPS = 8 };

typedef struct ryi_block_dot_launch {
    int64_t n;
    int64_t *partial;
    double *slots; /* In fast mode, each slice's sums. */
    double *results;
    const volatile int *team_is_void; /* NULL without a team. */
    int slices;                       /* How many workers share the elements of each tile of pairs. */
    bool aligned;                     /* Every vector is, to 16 bytes. */
    const void *vectors[VECTORS];
} ryi_block_dot_launch;

#endif
