/* How one index of a matrix is dealt over an axis of a process grid, and what two such deals share. */
#ifndef RYI_GEMM_DIST_DEAL_H
#define RYI_GEMM_DIST_DEAL_H

#include "backend/runs.h"

#include <rankyard/gemm_dist.h>

/* Indices count from the submatrix's first. With one part, every rank along the axis holds them all. */
typedef struct ryi_deal {
    int64_t first, block, offset;
    int source, parts, axis;
    int columns; /* If not 0, it goes over the whole of a grid of this many columns, row by row. */
} ryi_deal;

#define RYI_DEAL_WHOLE ((ryi_deal){.first = 1, .block = 1, .parts = 1})

typedef struct ryi_range {
    int64_t start, end;
} ryi_range;

/* One part's indices. */
typedef struct ryi_hand {
    ryi_deal deal;
    int part;
} ryi_hand;

/* For a checked matrix. Axis 0 is its rows. */
ryi_deal ryi_deal_of(const ry_dist_matrix *matrix, const int grid[2], int axis);

static inline ryi_hand ryi_hand_at(ryi_deal deal, const int position[2])
{
    const int place = deal.columns != 0 ? position[0] * deal.columns + position[1] : position[deal.axis];
    return (ryi_hand){deal, deal.parts == 1 ? 0 : place};
}

/* Whether the two give each rank the same of the first `extent` indices. It may miss that they do. */
bool ryi_deals_match(ryi_deal x, ryi_deal y, int64_t extent);

/* The part that holds all of the first `extent` indices, or -1. */
int ryi_deal_sole_part(ryi_deal deal, int64_t extent);

/* Whether no part has more than one block of them. */
bool ryi_deal_is_one_round(ryi_deal deal, int64_t extent);

/* After the first block, owners repeat at this distance. It saturates. */
int64_t ryi_deal_period(ryi_deal deal);

/* The most that any part holds of the first `extent` indices. */
int64_t ryi_deal_largest(ryi_deal deal, int64_t extent);

/* No part holds more than this of any `length` adjacent indices. */
int64_t ryi_deal_bound(ryi_deal deal, int64_t length);

/* Where `index`, or else the next one that the hand holds, is stored. */
int64_t ryi_hand_place(ryi_hand hand, int64_t index);

int64_t ryi_hand_count(ryi_hand hand, ryi_range range);

/* The hand's first stretch of adjacent indices from `index` on. */
ryi_range ryi_hand_next(ryi_hand hand, int64_t index);

/* Lists the indices of a range that two hands share, by their places among each hand's in that range. */
typedef struct ryi_overlap_walk {
    ryi_hand to, from;
    int64_t to_base, from_base, at, end;
    int64_t cycle_start, cycle, cycles; /* One cycle is walked for them all. */
} ryi_overlap_walk;

ryi_overlap_walk ryi_overlap_begin(ryi_hand to, ryi_hand from, ryi_range range);

/* The next runs, in no particular order, or false if there are no more. */
bool ryi_overlap_next(ryi_overlap_walk *walk, ryi_runs *runs);

/* For a walk that has not begun. It stops at the first shared index. */
bool ryi_overlap_is_empty(const ryi_overlap_walk *walk);

int64_t ryi_overlap_count(ryi_overlap_walk walk);

#endif
