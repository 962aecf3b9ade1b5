/* What the caller holds: blocks of memory, streams, events, and sync infos attached to memory. */
#ifndef RYI_HEAP_H
#define RYI_HEAP_H

#include "runtime/runtime.h"

#include <rankyard/sync.h>

typedef enum ryi_heap_kind { RYI_BLOCK_DEVICE, RYI_BLOCK_PINNED, RYI_BLOCK_POOL } ryi_heap_kind;

typedef struct ryi_heap_block {
    void *start;
    size_t bytes; /* Not 0. */
    ryi_heap_kind kind;
    ry_stream stream; /* The one that a pool block was allocated on. */
} ryi_heap_block;

/* A stream or an event that the runtime made for the caller. */
typedef struct ryi_handle {
    void *value;
    bool is_stream;
} ryi_handle;

/* All of these are thread-safe. */
ry_status ryi_heap_add_block(ry_runtime *rt, const ryi_heap_block *block);

/* Never 0. It changes whenever a block is added or forgotten. */
unsigned long ryi_heap_version(void);

/* The block that holds the byte at `pointer`, if any. */
bool ryi_heap_find_block(const ry_runtime *rt, const void *pointer, ryi_heap_block *block);

/* Forgets the block that starts at `pointer`, and what is attached to it. Refuses any other pointer. */
ry_status ryi_heap_take_block(ry_runtime *rt, const void *pointer, ryi_heap_kind kind, ryi_heap_block *block);

/* Gives a block's memory back to the back end. `stream` matters only to the pool. */
ry_status ryi_heap_free_block(ry_runtime *rt, const ryi_heap_block *block, ry_stream stream);

/* `id` is never 0, and is never used again in this process. */
ry_status ryi_heap_add_handle(ry_runtime *rt, ryi_handle handle, uint64_t *id);

bool ryi_heap_has_handle(ry_runtime *rt, uint64_t id);

/* Forgets and destroys a handle. An id that is not held is ignored. */
ry_status ryi_heap_destroy_handle(ry_runtime *rt, uint64_t id);

ry_status ryi_handle_destroy(ry_runtime *rt, ryi_handle handle);

/* Replaces what is attached to these bytes with `sync`, or with nothing if that is NULL. */
ry_status ryi_heap_attach(ry_runtime *rt, const void *start, size_t bytes, const ry_sync *sync);

bool ryi_heap_find_attached(ry_runtime *rt, const void *pointer, ry_sync *sync);

/* Frees whatever the caller still holds, and the record. Call it inside a call's frame. */
void ryi_heap_release(ry_runtime *rt);

#endif
