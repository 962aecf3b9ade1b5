/* Boxes: the part of a 3-D array that one rank holds. */
#ifndef RANKYARD_BOX_H
#define RANKYARD_BOX_H

#include "status.h"
#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * The points from `start` up to `start + extents` on each axis, stored packed with the last axis fastest.
 * A box with an extent of 0 is empty, wherever it starts.
 */
typedef struct ry_box {
    int64_t start[3], extents[3];
} ry_box;

/** The planes of ghost cells that an array has before and after its box, on each axis. */
typedef struct ry_ghosts {
    int64_t before[3], after[3];
} ry_ghosts;

/**
 * Narrows `box` to part number `part` of `parts` along `axis`. Parts differ by at most one plane, and the
 * last ones are empty when there are too few planes. One split gives slabs, two give pencils.
 * Local, thread-safe.
 */
ry_status ry_box_split(ry_box *box, int axis, int part, int parts);

/** The number of points in a box. Local, thread-safe. */
static inline int64_t ry_box_points(const ry_box *box)
{
    const int64_t *extents = box->extents;
    return extents[2] == 0 ? 0 : extents[0] * extents[1] * extents[2];
}

#ifdef __cplusplus
}
#endif

#endif
