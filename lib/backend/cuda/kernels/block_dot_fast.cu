/*
 * Block dots in plain double precision on the tensor cores, bound by memory up to about 32 by 32.
 *
 * Vectors are read as reals. The order of a sum is free, so each lane loads 16 contiguous bytes straight into
 * its fragments: lane 4g + t reads piece t of vector g of each group of 8. Sets narrower than 8 are folded:
 * the spare lanes take further pieces of the same vectors, and the product's diagonal blocks are added.
 */

#define WIDEST (ROWS > COLUMNS ? ROWS : COLUMNS)
#define SPAN (WIDEST > 4 ? 8 : (WIDEST > 2 ? 4 : WIDEST))
#define FOLDS (8 / SPAN)
#define ROW_GROUPS ((TILE_ROWS + 7) / 8)
#define COLUMN_GROUPS ((TILE_COLUMNS + 7) / 8)
#define GROUPS (ROW_GROUPS + COLUMN_GROUPS)
#define ROW_TILES ((ROWS + TILE_ROWS - 1) / TILE_ROWS)
#define TILES (ROW_TILES * ((COLUMNS + TILE_COLUMNS - 1) / TILE_COLUMNS))
#define PIECE ((int)(16 / sizeof(PART)))
#define STEP (4 * FOLDS * PIECE)

typedef struct __align__(16) piece
{
    PART at[PIECE];
}
piece;

typedef struct batch {
    piece pieces[DEPTH][GROUPS];
} batch;

/* Lane 4g + t holds columns 2t and 2t + 1 of row g. */
static inline void multiply_add(double sums[2], double a, double b)
{
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+d"(sums[0]), "+d"(sums[1])
        : "d"(a), "d"(b));
#else
    for (int k = 0; k < 4; k++)
        for (int c = 0; c < 2; c++)
            sums[c] = fma(__shfl_sync(WHOLE_WARP, a, LANE / 4 * 4 + k),
                          __shfl_sync(WHOLE_WARP, b, (LANE % 4 * 2 + c) * 4 + k), sums[c]);
#endif
}

/* Hopper reaches its full rate only with 16 rows at once. */
static inline void multiply_add_rows(double sums[ROW_GROUPS][2], const double a[ROW_GROUPS], double b)
{
    int r = 0;
#if __CUDA_ARCH__ >= 900
    UNROLLED
    for (; r + 1 < ROW_GROUPS; r += 2)
        asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, "
            "%3};"
            : "+d"(sums[r][0]), "+d"(sums[r][1]), "+d"(sums[r + 1][0]), "+d"(sums[r + 1][1])
            : "d"(a[r]), "d"(a[r + 1]), "d"(b));
#endif
    UNROLLED
    for (; r < ROW_GROUPS; r++)
        multiply_add(sums[r], a[r], b);
}

/* The batch at `base`; a NULL vector, and whatever is past the end, reads as zeros. */
static inline batch load_batch(const PART *const vectors[GROUPS], int64_t base, int64_t reals, bool aligned)
{
    batch loaded = {};
    const int offset = (LANE / (4 * SPAN) * 4 + LANE % 4) * PIECE;
    const bool whole = aligned && base + DEPTH * STEP <= reals;
    if (whole) {
        UNROLLED
        for (int i = 0; i < DEPTH * GROUPS; i++)
            if (vectors[i / DEPTH] != nullptr)
                loaded.pieces[i % DEPTH][i / DEPTH] =
                    *(const piece *)(vectors[i / DEPTH] + base + offset + i % DEPTH * STEP);
    } else if (base < reals) {
        const int left = (int)min(reals - base, (int64_t)DEPTH * STEP) - offset;
        UNROLLED
        for (int i = 0; i < DEPTH * GROUPS * PIECE; i++) {
            const int g = i / PIECE / DEPTH, d = i / PIECE % DEPTH, at = d * STEP + i % PIECE;
            if (vectors[g] != nullptr && at < left)
                loaded.pieces[d][g].at[i % PIECE] = vectors[g][base + offset + at];
        }
    }
    return loaded;
}

static inline void add_batch(const batch *now, double sums[PARTS][COLUMN_GROUPS][ROW_GROUPS][2])
{
    UNROLLED
    for (int i = 0; i < DEPTH * PIECE; i++) {
        const piece *pieces = now->pieces[i / PIECE];
        const int e = i % PIECE;
        double a[ROW_GROUPS];
        UNROLLED
        for (int r = 0; r < ROW_GROUPS; r++)
            a[r] = pieces[r].at[e];
        UNROLLED
        for (int c = 0; c < COLUMN_GROUPS; c++) {
            const PART *b = pieces[ROW_GROUPS + c].at;
            multiply_add_rows(sums[0][c], a, b[e]);
            if (PARTS == 2)
                multiply_add_rows(sums[PARTS - 1][c], a, e % 2 == 0 ? (double)b[e ^ 1] : -(double)b[e ^ 1]);
        }
    }
}

static __shared__ double tile[8 * COLUMN_GROUPS][8 * ROW_GROUPS][PARTS];

/* In turn, so that the bits repeat from run to run. */
static inline void merge_warps(double sums[PARTS][COLUMN_GROUPS][ROW_GROUPS][2])
{
    ROLLED
    for (int turn = 0; turn < RYI_BLOCK_DOT_WARPS; turn++) {
        UNROLLED
        for (int i = 0; i < PARTS * COLUMN_GROUPS * ROW_GROUPS * 2; i++) {
            const int half = i % 2, r = i / 2 % ROW_GROUPS, c = i / 2 / ROW_GROUPS % COLUMN_GROUPS;
            const int p = i / (2 * ROW_GROUPS * COLUMN_GROUPS);
            double *sum = &tile[8 * c + LANE % 4 * 2 + half][8 * r + LANE / 4][p];
            if (turn == threadIdx.x / 32)
                *sum = (turn != 0 ? *sum : 0) + sums[p][c][r][half];
        }
        __syncthreads();
    }
}

static inline void write_slot(double *slot, int first_row, int first_column)
{
    for (int i = (int)threadIdx.x; i < TILE_ROWS * TILE_COLUMNS * PARTS; i += RYI_BLOCK_DOT_THREADS) {
        const int p = i % PARTS, r = i / PARTS % TILE_ROWS, c = i / PARTS / TILE_ROWS;
        double sum = 0;
        for (int fold = 0; fold < FOLDS; fold++)
            sum += tile[fold * SPAN + c][fold * SPAN + r][p];
        if (first_row + r < ROWS && first_column + c < COLUMNS)
            slot[(first_row + r + (first_column + c) * ROWS) * PARTS + p] = sum;
    }
}

extern "C" __global__ void __launch_bounds__(RYI_BLOCK_DOT_THREADS)
    block_dot(const __grid_constant__ ryi_block_dot_launch launch)
{
    const int slice = (int)blockIdx.x / TILES, first_row = (int)blockIdx.x % TILES % ROW_TILES * TILE_ROWS;
    const int first_column = (int)blockIdx.x % TILES / ROW_TILES * TILE_COLUMNS;
    const PART *vectors[GROUPS];
    UNROLLED
    for (int g = 0; g < GROUPS; g++) {
        const bool is_row = g < ROW_GROUPS;
        const int index =
            (is_row ? first_row + 8 * g : first_column + 8 * (g - ROW_GROUPS)) + LANE / 4 % SPAN;
        vectors[g] = index < (is_row ? ROWS : COLUMNS)
                         ? (const PART *)launch.vectors[(is_row ? 0 : ROWS) + index]
                         : nullptr;
    }
    double sums[PARTS][COLUMN_GROUPS][ROW_GROUPS][2] = {};
    const int64_t reals = launch.n * PARTS,
                  sweep = (int64_t)launch.slices * RYI_BLOCK_DOT_WARPS * DEPTH * STEP;
    int64_t base = ((int64_t)slice * RYI_BLOCK_DOT_WARPS + threadIdx.x / 32) * DEPTH * STEP;
    /* The next batch is on its way while this one is multiplied. */
    for (batch next = load_batch(vectors, base, reals, launch.aligned); base < reals; base += sweep) {
        const batch now = next;
        next = load_batch(vectors, base + sweep, reals, launch.aligned);
        add_batch(&now, sums);
    }
    merge_warps(sums);
    write_slot(launch.slots + (int64_t)slice * SUMS, first_row, first_column);
}

/* A warp for each sum. */
extern "C" __global__ void add_slots(const __grid_constant__ ryi_block_dot_launch launch)
{
    const int s = (int)(blockIdx.x * RYI_BLOCK_DOT_WARPS + threadIdx.x / 32);
    if (s >= SUMS)
        return;
    double sum = 0;
    _Pragma("unroll 8") for (int slice = LANE; slice < launch.slices; slice += 32) sum +=
        launch.slots[(int64_t)slice * SUMS + s];
    sum = warp_add_double(sum);
    if (LANE == 0)
        launch.partial[ryi_sum_word(LAYOUT, s)] = ryi_double_word(sum);
    if (s == 0 && LANE < RYI_HEADER_WORDS)
        launch.partial[LANE] = 0;
}
