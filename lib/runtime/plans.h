/* The plans behind one-line calls. A plan is out of the cache while in use, so threads never share one. */
#ifndef RYI_PLANS_H
#define RYI_PLANS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

enum { RYI_CACHED_PLANS = 64, RYI_PLAN_KEY_BYTES = 128 };

/* Also tells one service's keys from another's. */
typedef void ryi_plan_destructor(void *plan);

typedef struct ryi_cached_plan {
    ryi_plan_destructor *destroy;
    void *plan;
    unsigned char key[RYI_PLAN_KEY_BYTES];
} ryi_cached_plan;

typedef struct ryi_plan_cache {
    atomic_bool is_locked;
    int count;
    ryi_cached_plan idle[RYI_CACHED_PLANS]; /* Least recently used first. */
} ryi_plan_cache;

/* An idle plan with this key, or NULL. Keys are compared as bytes, so they must have no padding. */
void *ryi_plan_take(ryi_plan_cache *cache, ryi_plan_destructor *destroy, const void *key, size_t key_bytes);

/* Gives an idle plan to the cache, which may destroy its oldest. */
void ryi_plan_put(ryi_plan_cache *cache, ryi_plan_destructor *destroy, const void *key, size_t key_bytes,
                  void *plan);

/* No other thread may be using the cache. */
void ryi_plans_clear(ryi_plan_cache *cache);

#endif
