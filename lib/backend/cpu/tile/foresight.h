/*
 * Prefetches for a program of several steps on vectors that no cache holds. Memory would be idle while later
 * steps work on a tile, and the processor's own prefetcher loses streams that come in short bursts. So each
 * step first asks for its part of a tile, a page ahead, in every vector.
 */
#ifndef RYI_CPU_FORESIGHT_H
#define RYI_CPU_FORESIGHT_H

#include "backend/cpu/tile/steps.h"
#include "base/size.h"

enum { RYI_FORESEEN_LINE = 64, RYI_FORESEEN_DISTANCE = 4096 };

typedef struct ryi_foresight {
    int count;
    struct {
        int vector, step_bytes;
    } streams[RY_BLOCK_DOT_MOST_VECTORS];
} ryi_foresight;

/* `pitches` are the bytes between each vector's elements. Unused vectors, and sparse ones, are left out. */
static inline void ryi_foresight_add(ryi_foresight *ahead, int vectors, const int64_t *pitches, int64_t tile,
                                     int steps)
{
    for (int v = 0; v < vectors; v++)
        if (pitches[v] != 0 && pitches[v] <= RYI_FORESEEN_LINE) {
            ahead->streams[ahead->count].vector = v;
            ahead->streams[ahead->count++].step_bytes =
                (int)ryi_round_up(ryi_ceil_div(tile * pitches[v], steps), RYI_FORESEEN_LINE);
        }
}

/* Unless it is inlined, GCC drops a function that only prefetches, as having no effect. */
static inline __attribute__((always_inline)) void ryi_foresee(const ryi_foresight *ahead,
                                                              const ryi_step_tile *tile, int step)
{
    for (int s = 0; s < ahead->count; s++) {
        const ptrdiff_t bytes = ahead->streams[s].step_bytes;
        const char *first =
            (const char *)tile->slots[ahead->streams[s].vector] + RYI_FORESEEN_DISTANCE + step * bytes;
        for (ptrdiff_t at = 0; at < bytes; at += RYI_FORESEEN_LINE)
            __builtin_prefetch(first + at);
    }
}

#endif
