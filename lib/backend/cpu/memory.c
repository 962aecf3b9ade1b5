/* Host memory, and its pool. */
#include "backend/cpu/cpu.h"
#include "base/error.h"

#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 256 };

static ry_status allocate(ryi_device *device, ryi_memory_kind kind, size_t bytes, void **pointer)
{
    (void)device, (void)kind;
    if (posix_memalign(pointer, ALIGNMENT, bytes) != 0)
        return RYI_FAIL(RY_ERR_MEMORY, "cannot allocate %zu bytes of host memory", bytes);
    return RY_OK;
}

static ry_status release(ryi_device *device, ryi_memory_kind kind, void *pointer)
{
    (void)device, (void)kind;
    free(pointer);
    return RY_OK;
}

static ry_status locate(ryi_device *device, const void *pointer, const char *argument, ryi_memory_kind *kind)
{
    (void)device, (void)pointer, (void)argument;
    *kind = RYI_MEMORY_HOST;
    return RY_OK;
}

static ry_status copy(ryi_device *device, void *to, const void *from, size_t bytes, ry_stream stream)
{
    (void)device, (void)stream;
    memcpy(to, from, bytes);
    return RY_OK;
}

static ry_status copy_columns(ryi_device *device, void *to, const void *from, ryi_columns columns,
                              ry_stream stream)
{
    (void)device, (void)stream;
    for (size_t j = 0; j < columns.count; j++)
        memcpy((char *)to + j * columns.to_pitch, (const char *)from + j * columns.from_pitch, columns.width);
    return RY_OK;
}

static ryi_cpu_pool *pool_of(ryi_device *device)
{
    return &((ryi_cpu *)device)->pool;
}

static void *take_idle(ryi_cpu_pool *pool, int index)
{
    void *start = pool->idle[index].start;
    pool->idle_bytes -= pool->idle[index].bytes;
    pool->idle_count--;
    memmove(pool->idle + index, pool->idle + index + 1,
            (size_t)(pool->idle_count - index) * sizeof *pool->idle);
    return start;
}

static void shrink(ryi_cpu_pool *pool, size_t keep)
{
    while (pool->idle_count > 0 && pool->meter.used + pool->idle_bytes > keep)
        free(take_idle(pool, 0));
}

/* Without a limit, a program whose sizes keep changing must still not pile up idle blocks. */
static void shrink_to_limit(ryi_cpu_pool *pool)
{
    const size_t limit = pool->meter.limit;
    shrink(pool, limit != 0 ? limit : 2 * pool->meter.peak);
}

static ry_status pool_alloc(ryi_device *device, size_t bytes, ry_stream stream, void **pointer)
{
    (void)stream;
    ryi_cpu_pool *pool = pool_of(device);
    RYI_TRY(ryi_meter_charge(&pool->meter, bytes));
    void *reused = NULL;
    pthread_mutex_lock(&pool->lock);
    for (int i = pool->idle_count - 1; i >= 0 && reused == NULL; i--)
        if (pool->idle[i].bytes == bytes)
            reused = take_idle(pool, i);
    shrink_to_limit(pool);
    pthread_mutex_unlock(&pool->lock);
    if (reused != NULL)
        *pointer = reused;
    return ryi_meter_settle(&pool->meter, bytes,
                            reused != NULL ? RY_OK : allocate(device, RYI_MEMORY_HOST, bytes, pointer));
}

static ry_status pool_free(ryi_device *device, void *pointer, size_t bytes, ry_stream stream)
{
    (void)stream;
    ryi_cpu_pool *pool = pool_of(device);
    pthread_mutex_lock(&pool->lock);
    if (pool->idle_count == RYI_CPU_IDLE_BLOCKS)
        free(take_idle(pool, 0));
    pool->idle[pool->idle_count].start = pointer;
    pool->idle[pool->idle_count++].bytes = bytes;
    pool->idle_bytes += bytes;
    ryi_meter_refund(&pool->meter, bytes);
    shrink_to_limit(pool);
    pthread_mutex_unlock(&pool->lock);
    return RY_OK;
}

static ry_status pool_query(ryi_device *device, ry_pool_info *info)
{
    ryi_cpu_pool *pool = pool_of(device);
    pthread_mutex_lock(&pool->lock);
    ryi_meter_read(&pool->meter, info);
    info->held = info->used + pool->idle_bytes;
    pthread_mutex_unlock(&pool->lock);
    return RY_OK;
}

static ry_status pool_trim(ryi_device *device, size_t keep)
{
    ryi_cpu_pool *pool = pool_of(device);
    pthread_mutex_lock(&pool->lock);
    shrink(pool, keep);
    pthread_mutex_unlock(&pool->lock);
    return RY_OK;
}

static ry_status pool_set_limit(ryi_device *device, size_t limit)
{
    pool_of(device)->meter.limit = limit;
    return RY_OK;
}

const ryi_memory_ops ryi_cpu_memory = {
    .alloc = allocate,
    .free = release,
    .locate = locate,
    .copy = copy,
    .copy_columns = copy_columns,
    .pool_alloc = pool_alloc,
    .pool_free = pool_free,
    .pool_query = pool_query,
    .pool_set_limit = pool_set_limit,
    .pool_trim = pool_trim,
};
