/*
 * Exact block dots, bound by arithmetic. A warp takes one row and TILE_COLUMNS columns over a slice of the
 * elements. Neighbouring warps take the other pairs of the same slice, so the caches serve all but one read.
 */

#define TILE_SUMS (TILE_COLUMNS * PARTS)
#define TILES (ROWS * ((COLUMNS + TILE_COLUMNS - 1) / TILE_COLUMNS))

typedef struct elements {
    tile_values parts[PARTS];
} elements;

static inline elements load_elements(const void *vector, int64_t first, int left)
{
    elements loaded;
    EACH {
        UNROLLED
            for (int p = 0; p < PARTS; p++)
                loaded.parts[p].at[j] =
                    32 * j < left ? __ldg((const PART *)vector + first * PARTS + 32 * j * PARTS + p) : 0;
    }
    return loaded;
}

static inline void add_pair(const elements *x, const elements *y, window *windows, int64_t *accumulators)
{
    UNROLLED
        for (int p = 0; p < PARTS; p++) {
            tile_values terms;
            EACH
                terms.at[j] = ryi_dot_term(PARTS == 2, p, x->parts[0].at[j], x->parts[PARTS - 1].at[j],
                                           y->parts[0].at[j], y->parts[PARTS - 1].at[j]);
            int64_t *accumulator = accumulators + p * RYI_EXACT_WORDS;
            window_add(&windows[p], terms, accumulator, accumulator + RYI_FIRST_DIGIT);
        }
}

extern "C" __global__ void __launch_bounds__(RYI_BLOCK_DOT_THREADS, 2)
    block_dot(const __grid_constant__ ryi_block_dot_launch launch)
{
    static __shared__ int64_t accumulators[RYI_BLOCK_DOT_WARPS][TILE_SUMS * RYI_EXACT_WORDS];
    const int warp = (int)(blockIdx.x * RYI_BLOCK_DOT_WARPS + threadIdx.x / 32), slice = warp / TILES;
    const int row = warp % TILES % ROWS, first_column = warp % TILES / ROWS * TILE_COLUMNS;
    if (slice >= launch.slices)
        return;
    int64_t *mine = accumulators[threadIdx.x / 32];
    for (int word = LANE; word < TILE_SUMS * RYI_EXACT_WORDS; word += 32)
        mine[word] = 0;
    __syncwarp();
    window windows[TILE_SUMS] = {};
    for (int64_t base = (int64_t)slice * 32 * TILE; base < launch.n;
         base += (int64_t)launch.slices * 32 * TILE) {
        const int left = (int)min(launch.n - base, (int64_t)32 * TILE) - LANE;
        const elements x = load_elements(launch.vectors[row], base + LANE, left);
        UNROLLED
            for (int c = 0; c < TILE_COLUMNS; c++) {
                if (COLUMNS % TILE_COLUMNS != 0 && first_column + c >= COLUMNS)
                    break;
                const elements y = load_elements(launch.vectors[ROWS + first_column + c], base + LANE, left);
                add_pair(&x, &y, &windows[c * PARTS], &mine[c * PARTS * RYI_EXACT_WORDS]);
            }
    }
    UNROLLED
        for (int s = 0; s < TILE_SUMS; s++)
            window_close(&windows[s], &mine[s * RYI_EXACT_WORDS + RYI_FIRST_DIGIT]);
    for (int word = LANE; word < TILE_SUMS * RYI_EXACT_WORDS; word += 32) {
        const int64_t digit = ryi_carried(mine[word], word != 0 ? mine[word - 1] : 0);
        const int column = first_column + word / (PARTS * RYI_EXACT_WORDS);
        const int place =
            ryi_sum_word(LAYOUT, (row + column * ROWS) * PARTS) + word % (PARTS * RYI_EXACT_WORDS);
        if (digit != 0)
            atomicAdd((uint64_t *)&launch.partial[place], (uint64_t)digit);
    }
}
