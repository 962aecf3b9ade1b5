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

/* A thread of the GPU's kernel moves RYI_COPY_WORDS at a time. */
enum { RYI_MOST_COPIES = 32, RYI_COPY_WORDS = 4 };

/* Copies that may run in any order; at least one. */
typedef struct ryi_copies {
    ryi_rows list[RYI_MOST_COPIES];
    int count;
    bool past_cache; /* What is written will not be read soon. */
} ryi_copies;

static inline int64_t ryi_row_offset(ryi_pitches pitches, int64_t plane, int64_t row)
{
    return plane * pitches.plane + row * pitches.row;
}

static inline int64_t ryi_rows_bytes(const ryi_rows *rows)
{
    return rows->planes * rows->rows * rows->row_bytes;
}

#endif
