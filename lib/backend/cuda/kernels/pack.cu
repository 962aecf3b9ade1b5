/*
 * Copies planes of rows. Blocks take the copies by turns, so every peer's link is busy at once. Neighbouring
 * threads take neighbouring words, on through the ends of rows, so the packed side is coalesced however short
 * the rows are. Bound by memory, or by the link when a side is pinned or on another GPU.
 */
#include "backend/rows.h"

template <typename word, typename index>
static void copy_words(const ryi_rows &rows, index block, index blocks)
{
    const index row_words = (index)(rows.row_bytes / (int64_t)sizeof(word)), plane_rows = (index)rows.rows;
    const index words = (index)rows.planes * plane_rows * row_words, tile = blockDim.x * RYI_COPY_WORDS;
    for (index first = block * tile + threadIdx.x; first < words; first += blocks * tile) {
        /* All loads are in flight before the first store waits for one. */
        word held[RYI_COPY_WORDS];
        word *places[RYI_COPY_WORDS];
#pragma unroll
        for (int k = 0; k < RYI_COPY_WORDS; k++) {
            const index wanted = first + k * blockDim.x, i = wanted < words ? wanted : first;
            const index line = i / row_words, column = i % row_words;
            const int64_t plane = line / plane_rows, row = line % plane_rows;
            held[k] = ((const word *)(rows.from + ryi_row_offset(rows.from_pitches, plane, row)))[column];
            places[k] = (word *)(rows.to + ryi_row_offset(rows.to_pitches, plane, row)) + column;
        }
#pragma unroll
        for (int k = 0; k < RYI_COPY_WORDS; k++)
            if (first + k * blockDim.x < words)
                *places[k] = held[k];
    }
}

/* Dividing in 64 bits would take longer than the copy. */
template <typename word> static void copy_as(const ryi_rows &rows, unsigned block, unsigned blocks)
{
    if (ryi_rows_bytes(&rows) / (int64_t)sizeof(word) < 1LL << 31)
        copy_words<word, uint32_t>(rows, block, blocks);
    else
        copy_words<word, uint64_t>(rows, block, blocks);
}

extern "C" __global__ void copy_rows(const __grid_constant__ ryi_copies copies)
{
    const unsigned count = copies.count, block = blockIdx.x / count, blocks = gridDim.x / count;
    const ryi_rows rows = copies.list[blockIdx.x % count];
    const int64_t bits = (int64_t)rows.to | rows.to_pitches.row | rows.to_pitches.plane | (int64_t)rows.from |
                         rows.from_pitches.row | rows.from_pitches.plane | rows.row_bytes;
    if (bits % 16 == 0)
        copy_as<uint4>(rows, block, blocks);
    else if (bits % 8 == 0)
        copy_as<uint2>(rows, block, blocks);
    else if (bits % 4 == 0)
        copy_as<uint32_t>(rows, block, blocks);
    else
        copy_as<uint8_t>(rows, block, blocks);
}
