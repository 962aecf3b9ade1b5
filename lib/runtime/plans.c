/* The plans behind one-line calls. */
#include "runtime/plans.h"

#include <sched.h>
#include <string.h>

/* It is held for a few nanoseconds, and a mutex would double the atomic instructions of every call. */
static void lock(ryi_plan_cache *cache)
{
    while (atomic_exchange_explicit(&cache->is_locked, true, memory_order_acquire))
        sched_yield();
}

static void unlock(ryi_plan_cache *cache)
{
    atomic_store_explicit(&cache->is_locked, false, memory_order_release);
}

static void *remove_at(ryi_plan_cache *cache, int index)
{
    void *plan = cache->idle[index].plan;
    if (index != --cache->count)
        memmove(&cache->idle[index], &cache->idle[index + 1],
                (size_t)(cache->count - index) * sizeof *cache->idle);
    return plan;
}

void *ryi_plan_take(ryi_plan_cache *cache, ryi_plan_destructor *destroy, const void *key, size_t key_bytes)
{
    void *plan = NULL;
    lock(cache);
    for (int i = cache->count - 1; i >= 0 && plan == NULL; i--)
        if (cache->idle[i].destroy == destroy && memcmp(cache->idle[i].key, key, key_bytes) == 0)
            plan = remove_at(cache, i);
    unlock(cache);
    return plan;
}

void ryi_plan_put(ryi_plan_cache *cache, ryi_plan_destructor *destroy, const void *key, size_t key_bytes,
                  void *plan)
{
    lock(cache);
    ryi_plan_destructor *destroy_oldest = cache->idle[0].destroy;
    void *oldest = cache->count == RYI_CACHED_PLANS ? remove_at(cache, 0) : NULL;
    ryi_cached_plan *newest = &cache->idle[cache->count++];
    newest->destroy = destroy;
    newest->plan = plan;
    memcpy(newest->key, key, key_bytes);
    unlock(cache);
    if (oldest != NULL)
        destroy_oldest(oldest);
}

void ryi_plans_clear(ryi_plan_cache *cache)
{
    for (; cache->count > 0; cache->count--)
        cache->idle[cache->count - 1].destroy(cache->idle[cache->count - 1].plan);
}
