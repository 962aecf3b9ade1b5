/* A strided copy of planes of rows, as both the host and the GPU's kernel take it. */
#ifndef RYI_BACKEND_ROWS_H
#define RYI_BACKEND_ROWS_H

#include "base/portable.h"

/* Bytes from one row, and from one plane, to the next. */
typedef struct ryi_pitches {
    int64_t row, plane;
} ryi_pitches;

/* Nothing is 0, and the two sides share no byte. */
typedef struct ryi_rows {
    char *to;
    const char *from;
    ryi_pitches to_pitches, from_pitches;
    int64_t planes, rows, row_bytes;
} ryi_rows;

/* Where row number `index`, counted through all planes, begins on one side. */
static inline int64_t ryi_row_offset(int64_t rows, ryi_pitches pitches, int64_t index)
{
    return index / rows * pitches.plane + index % rows * pitches.row;
}

#endif
