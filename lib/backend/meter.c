/* Counts the bytes of a pool that are in use, and holds them under its cap. */
#include "backend/meter.h"

#include "base/error.h"

ry_status ryi_meter_charge(ryi_meter *meter, size_t bytes)
{
    const size_t limit = meter->limit;
    size_t used = meter->used, wanted;
    do {
        if (__builtin_add_overflow(used, bytes, &wanted))
            return RYI_FAIL(RY_ERR_MEMORY, "cannot allocate %zu bytes of scratch", bytes);
        if (limit != 0 && wanted > limit)
            return RYI_FAIL(
                RY_ERR_MEMORY,
                "%zu bytes of scratch, with %zu in use, would pass the pool's limit of %zu; raise "
                "it with ry_pool_set_limit or RANKYARD_POOL_LIMIT",
                bytes, used, limit);
    } while (!atomic_compare_exchange_weak(&meter->used, &used, wanted));
    return RY_OK;
}

ry_status ryi_meter_settle(ryi_meter *meter, size_t bytes, ry_status allocated)
{
    if (allocated != RY_OK) {
        ryi_meter_refund(meter, bytes);
        return allocated;
    }
    const size_t used = meter->used;
    size_t peak = meter->peak;
    while (peak < used && !atomic_compare_exchange_weak(&meter->peak, &peak, used))
        continue;
    return RY_OK;
}

void ryi_meter_refund(ryi_meter *meter, size_t bytes)
{
    meter->used -= bytes;
}

void ryi_meter_read(const ryi_meter *meter, ry_pool_info *info)
{
    *info =
        (ry_pool_info){.size = sizeof *info, .used = meter->used, .peak = meter->peak, .limit = meter->limit};
}
