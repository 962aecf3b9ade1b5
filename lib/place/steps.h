/* The steps of a placement. */
#ifndef RYI_PLACE_STEPS_H
#define RYI_PLACE_STEPS_H

#include "place/place.h"

/* Sets each seat's gpu: first as evenly as the residents' choices allow, then as near their masks. */
ry_status ryi_assign_gpus(const ryi_node *node, const ryi_resident *residents, int count, ryi_seat *seats);

/* Cuts `mask` into each seat's cpus. With `toward_gpus`, each gets cores as near its GPU as can be. */
ry_status ryi_share_cores(const ryi_node *node, const ryi_set *mask, bool toward_gpus, int count,
                          ryi_seat *seats);

/* The cores that have a hardware thread in `cpus`. */
int ryi_count_cores(const ryi_node *node, const ryi_set *cpus);

/* Entry `local_rank` of a map such as "3,2,1,0". Every entry must be one of `gpu_count`. */
ry_status ryi_map_read(const char *map, int local_rank, int gpu_count, int *device);

#endif
