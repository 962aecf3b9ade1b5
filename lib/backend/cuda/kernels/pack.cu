/*
 * Copies planes of rows. Neighbouring threads take neighbouring words, on through the ends of rows, so the
 * packed side is coalesced however short the rows are. Bound by memory, or by the bus when a side is pinned.
 */
#include "backend/rows.h"

template <typename word> static void copy_words(const ryi_rows &rows)
{
    const int64_t row_words = rows.row_bytes / (int64_t)sizeof(word);
    const int64_t words = rows.planes * rows.rows * row_words;
    const int64_t threads = (int64_t)gridDim.x * blockDim.x;
    for (int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x; i < words; i += threads) {
        const int64_t row = i / row_words, column = i % row_words;
        ((word *)(rows.to + ryi_row_offset(rows.rows, rows.to_pitches, row)))[column] =
            ((const word *)(rows.from + ryi_row_offset(rows.rows, rows.from_pitches, row)))[column];
    }
}

extern "C" __global__ void copy_rows(const ryi_rows rows)
{
    const int64_t bits = (int64_t)rows.to | rows.to_pitches.row | rows.to_pitches.plane | (int64_t)rows.from |
                         rows.from_pitches.row | rows.from_pitches.plane | rows.row_bytes;
    if (bits % 16 == 0)
        copy_words<uint4>(rows);
    else if (bits % 8 == 0)
        copy_words<uint2>(rows);
    else if (bits % 4 == 0)
        copy_words<uint32_t>(rows);
    else
        copy_words<uint8_t>(rows);
}
