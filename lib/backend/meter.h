/* Counts the bytes of a pool that are in use, and holds them under its cap. Thread-safe. */
#ifndef RYI_METER_H
#define RYI_METER_H

#include <rankyard/memory.h>

#include <stdatomic.h>
#include <stddef.h>

typedef struct ryi_meter {
    atomic_size_t limit; /* 0 is none. */
    atomic_size_t used, peak;
} ryi_meter;

/* Refuses bytes that would pass the limit. */
ry_status ryi_meter_charge(ryi_meter *meter, size_t bytes);

/* Ends a charge: an allocation that succeeded counts towards the peak, and one that failed is refunded. */
ry_status ryi_meter_settle(ryi_meter *meter, size_t bytes, ry_status allocated);

void ryi_meter_refund(ryi_meter *meter, size_t bytes);

/* Fills all but `held`. */
void ryi_meter_read(const ryi_meter *meter, ry_pool_info *info);

#endif
