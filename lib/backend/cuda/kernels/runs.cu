/*
 * Scatters and updates parts of column-major matrices. A block takes a band of rows in COLUMNS_EACH columns
 * for each of its threads; neighbouring threads take neighbouring words. Bound by memory, or by the link.
 */
#include "backend/runs.h"

enum { COLUMNS_EACH = 4 };

/* Calls visit(row, first column, step between columns) for this thread's share. */
template <typename visitor> static void walk(int64_t rows, int64_t columns, visitor visit)
{
    unsigned height = blockDim.x;
    while (height / 2 >= rows)
        height /= 2;
    const int64_t abreast = blockDim.x / height, width = abreast * COLUMNS_EACH;
    const int64_t bands = (rows + height - 1) / height, tiles = bands * ((columns + width - 1) / width);
    for (int64_t tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
        const int64_t row = tile % bands * height + threadIdx.x % height;
        if (row < rows)
            visit(row, tile / bands * width + threadIdx.x / height, abreast);
    }
}

struct places {
    int64_t to, from;
};

static places find(const ryi_runs &runs, int64_t index)
{
    int i = 0;
    for (; index >= runs.list[i].length * runs.list[i].repeats; i++)
        index -= runs.list[i].length * runs.list[i].repeats;
    const ryi_run &run = runs.list[i];
    const int64_t repeat = run.repeats == 1 ? 0 : index / run.length, within = index - repeat * run.length;
    return {run.to + repeat * run.to_stride + within, run.from + repeat * run.from_stride + within};
}

template <typename word> static void scatter_words(const ryi_scatter &s)
{
    const int shift = __ffs((int)(s.element_bytes / (int64_t)sizeof(word))) - 1;
    walk(s.rows.indices << shift, s.columns.indices, [&](int64_t row_word, int64_t first, int64_t step) {
        const places row = find(s.rows, row_word >> shift);
        const int64_t part = row_word & ((1 << shift) - 1);
        /* All loads are in flight before the first store waits for one. */
        word held[COLUMNS_EACH];
        int64_t targets[COLUMNS_EACH];
#pragma unroll
        for (int k = 0; k < COLUMNS_EACH; k++)
            if (first + k * step < s.columns.indices) {
                const places column = find(s.columns, first + k * step);
                held[k] = ((const word *)s.from)[((column.from * s.from_ld + row.from) << shift) + part];
                targets[k] = ((column.to * s.to_ld + row.to) << shift) + part;
            }
#pragma unroll
        for (int k = 0; k < COLUMNS_EACH; k++)
            if (first + k * step < s.columns.indices)
                ((word *)s.to)[targets[k]] = held[k];
    });
}

extern "C" __global__ void scatter(const __grid_constant__ ryi_scatter s)
{
    const int64_t bits = (int64_t)s.to | (int64_t)s.from | s.element_bytes;
    if (bits % 16 == 0)
        scatter_words<uint4>(s);
    else if (bits % 8 == 0)
        scatter_words<uint2>(s);
    else
        scatter_words<uint32_t>(s);
}

extern "C" __global__ void update(const __grid_constant__ ryi_update given)
{
    const ryi_update u = ryi_update_simplified(given);
    walk(u.rows, u.columns, [&](int64_t row, int64_t first, int64_t step) {
        for (int k = 0; k < COLUMNS_EACH && first + k * step < u.columns; k++)
            ryi_update_rows(&u, first + k * step, row, row + 1);
    });
}
