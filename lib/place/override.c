/* The user's own choice of GPU. */
#include "base/size.h"
#include "base/text.h"
#include "place/steps.h"

#include <limits.h>

static ry_status check_device(const char *option, int device, int gpu_count)
{
    if (device < gpu_count)
        return RY_OK;
    return RYI_FAIL(RY_ERR_OPTION, "%s names device %d, but this rank sees %d GPU%s; devices count from 0",
                    option, device, gpu_count, gpu_count == 1 ? "" : "s");
}

ry_status ryi_map_read(const char *map, int local_rank, int gpu_count, int *device)
{
    ryi_text rest = ryi_text_of(map), entry;
    int entries = 0;
    for (int64_t number; ryi_text_split(&rest, ',', &entry); entries++) {
        if (!ryi_text_number(entry, INT_MAX - 1, &number))
            return RYI_FAIL(RY_ERR_OPTION,
                            "RANKYARD_DEVICE_MAP is \"%.80s\"; it takes device numbers, such as 3,2,1,0",
                            map);
        if (check_device("it", (int)number, gpu_count) != RY_OK)
            return RYI_FAIL(RY_ERR_OPTION, "RANKYARD_DEVICE_MAP is \"%.80s\"; %s", map, ry_error_message());
        if (entries == local_rank)
            *device = (int)number;
    }
    if (local_rank >= entries)
        return RYI_FAIL(RY_ERR_OPTION,
                        "RANKYARD_DEVICE_MAP is \"%.80s\", which has no entry for local rank %d", map,
                        local_rank);
    return RY_OK;
}

ry_status ryi_place_override(const ry_options *options, int local_rank, int gpu_count, int *device)
{
    const bool on_cpu = options->backend == RY_BACKEND_CPU;
    int mapped = -1;
    /* A map is checked even where it goes unused. */
    if (options->device_map != NULL)
        RYI_TRY(ryi_map_read(options->device_map, on_cpu || options->use_device ? 0 : local_rank,
                             on_cpu ? INT_MAX : gpu_count, &mapped));
    if (on_cpu) {
        *device = -1;
        return RY_OK;
    }
    *device = options->use_device ? options->device : mapped;
    return check_device("RANKYARD_DEVICE", *device, gpu_count);
}
