/* The record of what the caller holds, as search trees of ranges that do not overlap. */
#include "runtime/heap.h"

#include "base/log.h"
#include "base/size.h"

#include <search.h>
#include <stdlib.h>

/* Blocks and attachments are ranges of addresses; a handle is the range of its one id. */
typedef enum tree { BLOCKS, ATTACHMENTS, HANDLES, TREES } tree;

typedef struct item {
    uint64_t first, last;
    union {
        ryi_heap_block block;
        ry_sync sync;
        ryi_handle handle;
    };
} item;

typedef struct ryi_heap {
    void *roots[TREES];
} ryi_heap;

/* One for all runtimes, because it also guards the making of a runtime's heap. */
static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;

/* Counts the changes to every runtime's blocks. */
static atomic_ulong block_changes = 1;

/* A thread's latest look-ups of blocks, which spare a short call the lock and the search. */
enum { REMEMBERED_BITS = 5 };
static _Thread_local struct remembered {
    const ry_runtime *rt;
    const void *pointer;
    unsigned long changes;
    bool found;
    ryi_heap_block block;
} remembered[1 << REMEMBERED_BITS];

static const struct {
    const char *maker, *freer;
} calls[] = {
    [RYI_BLOCK_DEVICE] = {"ry_alloc", "ry_free"},
    [RYI_BLOCK_PINNED] = {"ry_alloc_pinned", "ry_free_pinned"},
    [RYI_BLOCK_POOL] = {"ry_pool_alloc", "ry_pool_free"},
};

static item range_of(const void *start, size_t bytes)
{
    return (item){.first = (uintptr_t)start, .last = (uintptr_t)start + (bytes - 1)};
}

/* Ranges that overlap are equal, so a search for one byte finds the range round it. */
static int compare(const void *left, const void *right)
{
    const item *a = left, *b = right;
    return (a->first > b->last) - (a->last < b->first);
}

static item *find(const ry_runtime *rt, tree which, item range)
{
    item *const *node = rt->heap != NULL ? tfind(&range, &rt->heap->roots[which], compare) : NULL;
    return node != NULL ? *node : NULL;
}

static void erase(ry_runtime *rt, tree which, item *found)
{
    block_changes += which == BLOCKS;
    tdelete(found, &rt->heap->roots[which], compare);
    free(found);
}

/* Nothing in the tree may overlap `wanted`. */
static ry_status insert(ry_runtime *rt, tree which, item wanted)
{
    if (rt->heap == NULL)
        RYI_NEW(rt->heap, 1);
    item *copy;
    RYI_NEW(copy, 1);
    *copy = wanted;
    block_changes += which == BLOCKS;
    if (tsearch(copy, &rt->heap->roots[which], compare) != NULL)
        return RY_OK;
    free(copy);
    return RYI_FAIL(RY_ERR_MEMORY, "the host has no memory left for the record of allocations");
}

static bool look_up(const ry_runtime *rt, tree which, uint64_t position, item *copy)
{
    pthread_rwlock_rdlock(&lock);
    const item *found = find(rt, which, (item){.first = position, .last = position});
    if (found != NULL)
        *copy = *found;
    pthread_rwlock_unlock(&lock);
    return found != NULL;
}

/* Attachments keep their parts outside `range`. */
static ry_status detach(ry_runtime *rt, item range)
{
    for (item *found; (found = find(rt, ATTACHMENTS, range)) != NULL;) {
        item before = *found, after = *found;
        erase(rt, ATTACHMENTS, found);
        before.last = range.first - 1;
        after.first = range.last + 1;
        if (before.first < range.first)
            RYI_TRY(insert(rt, ATTACHMENTS, before));
        if (after.last > range.last)
            RYI_TRY(insert(rt, ATTACHMENTS, after));
    }
    return RY_OK;
}

ry_status ryi_heap_attach(ry_runtime *rt, const void *start, size_t bytes, const ry_sync *sync)
{
    item attachment = range_of(start, bytes);
    pthread_rwlock_wrlock(&lock);
    ry_status status = detach(rt, attachment);
    if (status == RY_OK && sync != NULL) {
        attachment.sync = *sync;
        status = insert(rt, ATTACHMENTS, attachment);
    }
    pthread_rwlock_unlock(&lock);
    return status;
}

bool ryi_heap_find_attached(ry_runtime *rt, const void *pointer, ry_sync *sync)
{
    item found;
    if (!look_up(rt, ATTACHMENTS, (uintptr_t)pointer, &found))
        return false;
    *sync = found.sync;
    return true;
}

ry_status ryi_heap_add_block(ry_runtime *rt, const ryi_heap_block *block)
{
    item added = range_of(block->start, block->bytes);
    added.block = *block;
    pthread_rwlock_wrlock(&lock);
    /* Whatever is recorded at these addresses is of memory that the program freed by its own means. */
    for (item *stale; (stale = find(rt, BLOCKS, added)) != NULL;)
        erase(rt, BLOCKS, stale);
    ry_status status = detach(rt, added);
    if (status == RY_OK)
        status = insert(rt, BLOCKS, added);
    pthread_rwlock_unlock(&lock);
    return status;
}

unsigned long ryi_heap_version(void)
{
    return block_changes;
}

bool ryi_heap_find_block(const ry_runtime *rt, const void *pointer, ryi_heap_block *block)
{
    const unsigned long changes = block_changes;
    if (changes == 1) /* The program has only arrays of its own. */
        return false;
    struct remembered *last =
        &remembered[(uint64_t)(uintptr_t)pointer * 0x9e3779b97f4a7c15 >> (64 - REMEMBERED_BITS)];
    if (last->changes != changes || last->pointer != pointer || last->rt != rt) {
        item found = {0};
        const bool is_found = look_up(rt, BLOCKS, (uintptr_t)pointer, &found);
        *last = (struct remembered){rt, pointer, changes, is_found, found.block};
    }
    if (last->found)
        *block = last->block;
    return last->found;
}

static ry_status take_block(ry_runtime *rt, const void *pointer, ryi_heap_kind kind, ryi_heap_block *block)
{
    item *found = find(rt, BLOCKS, range_of(pointer, 1));
    RYI_REQUIRE(found != NULL, "ptr (%p) did not come from %s on this runtime, or is already freed", pointer,
                calls[kind].maker);
    RYI_REQUIRE(found->block.start == pointer, "ptr is %zu bytes into a block; pass the block's start",
                (size_t)((uintptr_t)pointer - found->first));
    RYI_REQUIRE(found->block.kind == kind, "ptr came from %s; free it with %s",
                calls[found->block.kind].maker, calls[found->block.kind].freer);
    RYI_TRY(detach(rt, *found));
    *block = found->block;
    erase(rt, BLOCKS, found);
    return RY_OK;
}

ry_status ryi_heap_take_block(ry_runtime *rt, const void *pointer, ryi_heap_kind kind, ryi_heap_block *block)
{
    pthread_rwlock_wrlock(&lock);
    const ry_status status = take_block(rt, pointer, kind, block);
    pthread_rwlock_unlock(&lock);
    return status;
}

ry_status ryi_heap_free_block(ry_runtime *rt, const ryi_heap_block *block, ry_stream stream)
{
    const ryi_memory_ops *memory = rt->device->backend->memory;
    if (block->kind == RYI_BLOCK_POOL)
        return memory->pool_free(rt->device, block->start, block->bytes, stream);
    return memory->free(rt->device, block->kind == RYI_BLOCK_PINNED ? RYI_MEMORY_PINNED : RYI_MEMORY_DEVICE,
                        block->start);
}

ry_status ryi_heap_add_handle(ry_runtime *rt, ryi_handle handle, uint64_t *id)
{
    static uint64_t last_id;
    pthread_rwlock_wrlock(&lock);
    last_id++;
    const ry_status status = insert(rt, HANDLES, (item){.first = last_id, .last = last_id, .handle = handle});
    if (status == RY_OK)
        *id = last_id;
    pthread_rwlock_unlock(&lock);
    return status;
}

bool ryi_heap_has_handle(ry_runtime *rt, uint64_t id)
{
    item found;
    return look_up(rt, HANDLES, id, &found);
}

ry_status ryi_handle_destroy(ry_runtime *rt, ryi_handle handle)
{
    const ryi_stream_ops *streams = rt->device->backend->stream;
    if (!handle.is_stream)
        return streams->event_destroy(rt->device, handle.value);
    if (ryi_thread_stream(rt) == handle.value)
        pthread_setspecific(rt->stream, NULL);
    return streams->destroy(rt->device, handle.value);
}

ry_status ryi_heap_destroy_handle(ry_runtime *rt, uint64_t id)
{
    pthread_rwlock_wrlock(&lock);
    item *found = find(rt, HANDLES, (item){.first = id, .last = id});
    ry_status status = RY_OK;
    if (found != NULL) {
        status = ryi_handle_destroy(rt, found->handle);
        erase(rt, HANDLES, found);
    }
    pthread_rwlock_unlock(&lock);
    return status;
}

void ryi_heap_release(ry_runtime *rt)
{
    if (rt->heap == NULL)
        return;
    const item everything = {.first = 0, .last = UINT64_MAX};
    /* Work on any stream may still be using the blocks. */
    if (rt->heap->roots[BLOCKS] != NULL)
        rt->device->backend->stream->finish_all(rt->device);
    for (item *left; (left = find(rt, BLOCKS, everything)) != NULL; erase(rt, BLOCKS, left)) {
        ryi_log(&rt->options, RY_LOG_INFO, "freeing %zu bytes left from %s", left->block.bytes,
                calls[left->block.kind].maker);
        ryi_heap_free_block(rt, &left->block, NULL);
    }
    for (item *left; (left = find(rt, HANDLES, everything)) != NULL; erase(rt, HANDLES, left))
        ryi_handle_destroy(rt, left->handle);
    detach(rt, everything);
    free(rt->heap);
    rt->heap = NULL;
}
