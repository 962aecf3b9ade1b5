/* Gives each rank of a node its GPU, cores, NUMA node and NIC. Pure: the same input gives the same seats. */
#ifndef RYI_PLACE_H
#define RYI_PLACE_H

#include "topo/node.h"

#include <rankyard/options.h>

enum { RYI_MOST_LOCAL_RANKS = 2048 };

/* What is known of one of the node's ranks. */
typedef struct ryi_resident {
    ryi_set mask; /* Where its launcher lets it run; not empty. */
    ryi_set gpus; /* The node's GPUs that it may take; empty on the CPU back end. */
} ryi_resident;

/* One that may take `device`, or any of the first `gpu_count` for -1. */
ryi_resident ryi_resident_of(const ryi_set *mask, int gpu_count, int device);

/* How the node's GPUs are shared, as one rank sees it. Zeroed where it cannot know. */
typedef struct ryi_load {
    int gpu_ranks; /* The ranks on its GPU, itself among them. */
    int busy_gpus; /* The GPUs that have a rank. */
} ryi_load;

typedef struct ryi_seat {
    int gpu, nic; /* Positions in the node's lists, or -1. */
    int numa;
    int threads;
    int own_cpus; /* Its part of the hardware threads in `cpus`, which other masks may overlap. */
    ryi_load load;
    ryi_set cpus;
    bool is_share;     /* `cpus` is a share that we cut, not the launcher's mask. */
    bool is_near;      /* `cpus` holds a core of the GPU's package, or there is no GPU. */
    bool is_mask_near; /* The same for the launcher's mask. */
} ryi_seat;

/* Refuses a count of ranks that is past the limit. */
ry_status ryi_place_check_count(int count);

/* Seats all `count` ranks of the node, in the order of their local ranks. */
ry_status ryi_place_all(const ryi_node *node, const ryi_resident *residents, int count, ryi_seat *seats);

/* A rank that cannot ask the others. The node's GPUs are the ones that it sees, by device number. */
typedef struct ryi_loner {
    int local_rank;
    int local_size; /* -1 when unknown. */
    ryi_set mask;
    int device;      /* The one that it must take, or -1. */
    const char *map; /* Where `device` came from, if it tells every rank's; else NULL. */
} ryi_loner;

/* Seats one rank, such that the others, doing likewise, get other cores and an even spread of GPUs. */
ry_status ryi_place_alone(const ryi_node *node, const ryi_loner *loner, ryi_seat *seat);

/* The device that the options give to `local_rank`, or -1. Refuses any that is not one of `gpu_count`. */
ry_status ryi_place_override(const ry_options *options, int local_rank, int gpu_count, int *device);

#endif
