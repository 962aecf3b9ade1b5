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
    unsigned axes[RYI_MOST_STOPS]; /* Bit i is set where axis i is transformed; never for an extent of 1. */
} ryi_route;

/* For checked layouts. The route points into them and into `spare`, which has room for 3 x `ranks` boxes. */
ryi_route ryi_route_find(const int64_t *extents, int ranks, const ry_box *grid, const ry_box *spectrum,
                         ry_box *spare);

#endif
