/* The share table: a device's memory that the other processes of a node can write into. */
#ifndef RYI_BACKEND_SHARE_H
#define RYI_BACKEND_SHARE_H

#include "backend/backend.h"

/* What another process needs to attach to a block. */
typedef struct ryi_share_name {
    char bytes[64];
} ryi_share_name;

typedef struct ryi_share_ops {
    const char *title;
    /* `bytes` is not 0. The block is aligned to 256 bytes, and all of it is backed by memory. */
    ry_status (*create)(ryi_device *device, size_t bytes, void **block, ryi_share_name *name);
    /* Once no more will attach. A process that dies after this leaves nothing behind. */
    void (*withdraw)(const ryi_share_name *name);
    /* Others may still be attached, but have stopped writing. */
    void (*destroy)(ryi_device *device, void *block, size_t bytes);
    ry_status (*attach)(ryi_device *device, const ryi_share_name *name, size_t bytes, void **block);
    void (*detach)(void *block, size_t bytes);
} ryi_share_ops;

#endif
