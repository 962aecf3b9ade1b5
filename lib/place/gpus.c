/* Assigns GPUs to ranks: a matching of least cost, built one rank at a time. */
#include "base/size.h"
#include "place/steps.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { FORBIDDEN = INT_MAX / 2 };

typedef struct gpu_state {
    int position; /* Among the GPUs, in the order of their cores. */
    int load;
    int reach; /* The least that it costs to bring one more rank here, */
    int mover; /* and the rank that would come. */
} gpu_state;

typedef struct matching {
    int gpu_count;
    gpu_state *gpus;
    int *costs; /* A row for each rank. */
    ryi_seat *seats;
} matching;

static int first_core(const ryi_node *node, const ryi_card *gpu)
{
    int core = 0;
    while (core < node->core_count && !ryi_set_meets(&node->cores[core].cpus, &gpu->within[RYI_ATTACHED]))
        core++;
    return core;
}

/* By location, not by device number, which may differ from rank to rank. */
static int position_of(const ryi_node *node, int gpu)
{
    const int core = first_core(node, &node->gpus[gpu]);
    int position = 0;
    for (int other = 0; other < node->gpu_count; other++) {
        int order = first_core(node, &node->gpus[other]) - core;
        if (order == 0)
            order = strcmp(node->gpus[other].pci, node->gpus[gpu].pci);
        position += order < 0 || (order == 0 && other < gpu);
    }
    return position;
}

/*
 * Ranks are dealt to the GPUs in blocks, as cores are, so that neighbours share a socket. One step of
 * distance outweighs every rank's leaving the GPU that it was dealt.
 */
static void price(const ryi_node *node, const ryi_resident *residents, int count, const matching *match)
{
    for (int gpu = 0; gpu < node->gpu_count; gpu++) {
        match->gpus[gpu].position = position_of(node, gpu);
        for (int rank = 0; rank < count; rank++) {
            const int distance = (int)ryi_card_distance(&node->gpus[gpu], &residents[rank].mask);
            const bool is_dealt = match->gpus[gpu].position == rank * node->gpu_count / count;
            match->costs[rank * node->gpu_count + gpu] =
                ryi_set_has(&residents[rank].gpus, gpu) ? distance * (count + 1) + !is_dealt : FORBIDDEN;
        }
    }
}

/* Tries `rank` on every GPU, where freeing it has cost `so_far`. True if any became cheaper to reach. */
static bool try_moves(const matching *match, int rank, int so_far)
{
    bool improved = false;
    for (int gpu = 0; gpu < match->gpu_count; gpu++) {
        const int cost = match->costs[rank * match->gpu_count + gpu];
        if (cost != FORBIDDEN && so_far + cost < match->gpus[gpu].reach) {
            match->gpus[gpu].reach = so_far + cost;
            match->gpus[gpu].mover = rank;
            improved = true;
        }
    }
    return improved;
}

/* Bellman-Ford over chains in which the newcomer takes a GPU, a rank on that moves to another, and so on. */
static void explore(const matching *match, int newcomer)
{
    for (int gpu = 0; gpu < match->gpu_count; gpu++)
        match->gpus[gpu].reach = FORBIDDEN;
    for (bool improved = try_moves(match, newcomer, 0); improved;) {
        improved = false;
        for (int rank = 0; rank < newcomer; rank++) {
            const int from = match->seats[rank].gpu;
            if (from >= 0 && match->gpus[from].reach != FORBIDDEN)
                improved |= try_moves(match, rank,
                                      match->gpus[from].reach - match->costs[rank * match->gpu_count + from]);
        }
    }
}

static bool is_better_end(const gpu_state *gpu, const gpu_state *other)
{
    if (gpu->load != other->load)
        return gpu->load < other->load;
    return gpu->reach != other->reach ? gpu->reach < other->reach : gpu->position < other->position;
}

static void admit(const matching *match, int newcomer)
{
    match->seats[newcomer].gpu = -1;
    explore(match, newcomer);
    int end = -1;
    for (int gpu = 0; gpu < match->gpu_count; gpu++)
        if (match->gpus[gpu].reach != FORBIDDEN &&
            (end < 0 || is_better_end(&match->gpus[gpu], &match->gpus[end])))
            end = gpu;
    if (end >= 0)
        match->gpus[end].load++;
    while (end >= 0) {
        ryi_seat *mover = &match->seats[match->gpus[end].mover];
        const int vacated = mover->gpu;
        mover->gpu = end;
        end = vacated;
    }
}

ry_status ryi_assign_gpus(const ryi_node *node, const ryi_resident *residents, int count, ryi_seat *seats)
{
    const matching match = {node->gpu_count, ryi_calloc((size_t)node->gpu_count, sizeof(gpu_state)),
                            ryi_calloc((size_t)count * (size_t)node->gpu_count, sizeof(int)), seats};
    const bool allocated = match.gpus != NULL && match.costs != NULL;
    if (allocated) {
        price(node, residents, count, &match);
        for (int rank = 0; rank < count; rank++)
            admit(&match, rank);
    }
    free(match.gpus);
    free(match.costs);
    return allocated ? RY_OK : RY_ERR_MEMORY;
}
