/* The plans behind one-line calls. */
#include "runtime/plans.h"

#include <string.h>

static ryi_cached_plan remove_at(ryi_plan_cache *cache, int index)
{
    const ryi_cached_plan removed = cache->idle[index];
    cache->count--;
    memmove(&cache->idle[index], &cache->idle[index + 1], (size_t)(cache->count - index) * sizeof removed);
    return removed;
}

void *ryi_plan_take(ryi_plan_cache *cache, ryi_plan_destructor *destroy, const void *key, size_t key_bytes)
{
    void *plan = NULL;
    pthread_mutex_lock(&cache->lock);
    for (int i = cache->count - 1; i >= 0 && plan == NULL; i--)
        if (cache->idle[i].destroy == destroy && memcmp(cache->idle[i].key, key, key_bytes) == 0)
            plan = remove_at(cache, i).plan;
    pthread_mutex_unlock(&cache->lock);
    return plan;
}

void ryi_plan_put(ryi_plan_cache *cache, ryi_plan_destructor *destroy, const void *key, size_t key_bytes,
                  void *plan)
{
    ryi_cached_plan oldest = {0};
    pthread_mutex_lock(&cache->lock);
    if (cache->count == RYI_CACHED_PLANS)
        oldest = remove_at(cache, 0);
    ryi_cached_plan *newest = &cache->idle[cache->count++];
    newest->destroy = destroy;
    newest->plan = plan;
    memcpy(newest->key, key, key_bytes);
    pthread_mutex_unlock(&cache->lock);
    if (oldest.destroy != NULL)
        oldest.destroy(oldest.plan);
}

void ryi_plans_clear(ryi_plan_cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    for (; cache->count > 0; cache->count--)
        cache->idle[cache->count - 1].destroy(cache->idle[cache->count - 1].plan);
    pthread_mutex_unlock(&cache->lock);
}
