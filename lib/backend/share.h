/* The share table: a device's memory that the other processes of a node can write into. */
#ifndef RYI_BACKEND_SHARE_H
#define RYI_BACKEND_SHARE_H

#include "backend/backend.h"

enum { RYI_GPU_HANDLE_BYTES = 64 };

/* What another process needs to attach to a block. */
typedef struct ryi_share_name {
    char file[32], gpu_handle[RYI_GPU_HANDLE_BYTES];
} ryi_share_name;

/* A block as one process sees it. */
typedef struct ryi_block {
    char *start;
    size_t bytes;
    void *count; /* Of the processes attached, where the back end keeps one. */
} ryi_block;

typedef struct ryi_share_ops {
    const char *title;
    /* `bytes` is not 0. The block is aligned to 256 bytes, and all of it is backed by memory. */
    ry_status (*create)(size_t bytes, ryi_block *block, ryi_share_name *name);
    /* Once no more will attach. A process that dies after this leaves nothing behind. */
    void (*withdraw)(const ryi_share_name *name);
    /* Others may still be attached, but have stopped writing. */
    void (*destroy)(const ryi_block *block);
    ry_status (*attach)(const ryi_share_name *name, size_t bytes, ryi_block *block);
    void (*detach)(const ryi_block *block);
} ryi_share_ops;

#endif
