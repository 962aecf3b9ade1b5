/* Chooses the layouts that a distributed transform passes through. A pure function of the caller's boxes. */
#ifndef RYI_FFT_ROUTE_H
#define RYI_FFT_ROUTE_H

#include "comm/layout.h"

/* The caller's two, and pencils along each axis. */
enum { RYI_MOST_STOPS = 2 + RYI_BOX_AXES };

/* There is an exchange between each stop and the next. */
typedef struct ryi_route {
    int stops;
    const ry_box *layouts[RYI_MOST_STOPS];
    /* Bit i is set where axis i is transformed; for an extent of 1, only if it turns real data complex. */
    unsigned axes[RYI_MOST_STOPS];
    int real_stop;  /* Where real data turns complex, or -1. */
    int64_t length; /* Of the grid's last axis. */
} ryi_route;

/* For checked layouts. The route points into them and into `spare`, which has room for 3 x `ranks` boxes. */
ryi_route ryi_route_find(const int64_t *extents, bool real, int ranks, const ry_box *grid,
                         const ry_box *spectrum, ry_box *spare);

/* A rank's box at a stop, before or after its forward transforms. They differ only at the real stop. */
ry_box ryi_route_box(const ryi_route *route, int stop, int rank, bool transformed);

/* The spectrum's extent on the last axis. */
static inline int64_t ryi_spectrum_length(int64_t length, bool real)
{
    return real && length != 0 ? length / 2 + 1 : length;
}

#endif
