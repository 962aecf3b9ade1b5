/*
 * Products so short that latency bounds them. A warp holds a tile of D in double precision, and loads its
 * terms straight into the tensor cores' fragments. `slices` warps share a tile's k, and then add their sums
 * in a fixed order.
 */
#include "backend/cuda/kernels/dmma.cu"
#include "backend/cuda/kernels/gemm_element.cu"

enum { A, B, C, D };
enum { HEIGHT = RYI_DIRECT_HEIGHT, WIDTH = RYI_DIRECT_LINES / PARTS, DOWN = HEIGHT / 8, ACROSS = WIDTH / 8 };
enum { STEP = 4, STEPS = RYI_DIRECT_DEPTH / STEP };

typedef struct place {
    int entry, row, column;
} place;

/* The padding spreads a fragment over the banks. */
typedef double tile_sums[PARTS][WIDTH][HEIGHT + 4];

static inline place corner_of(const ryi_direct_shape *shape, unsigned tile)
{
    const unsigned down = (shape->m + HEIGHT - 1) / HEIGHT, across = (shape->n + WIDTH - 1) / WIDTH;
    return place{(int)(tile / down / across), (int)(tile % down * HEIGHT),
                 (int)(tile / down % across * WIDTH)};
}

static inline PART *find(const ryi_direct_shape *shape, int operand, const void *start, place at)
{
    const ryi_direct_strides *strides = &shape->strides[operand];
    PART *entry =
        shape->pointers ? ((PART *const *)start)[at.entry] : (PART *)start + at.entry * strides->entry;
    return entry + at.row * strides->row + at.column * strides->column;
}

static inline void widen(element value, bool conjugate, double wide[PARTS])
{
    value = conjugated_if(conjugate, value);
    for (int p = 0; p < PARTS; p++)
        wide[p] = value.at[p];
}

/* Every load starts before the first is needed. Terms past the end are zeros. */
static inline void add_terms(const ryi_direct_shape *shape, const PART *const rows[DOWN],
                             const PART *const columns[ACROSS], int first,
                             double sums[ACROSS][DOWN][PARTS][2])
{
    element x[STEPS][DOWN], y[STEPS][ACROSS];
    UNROLLED
        for (int step = 0; step < STEPS; step++) {
            const int k = first + step * STEP + LANE % STEP;
            for (int r = 0; r < DOWN; r++)
                x[step][r] = k < shape->k ? read_element(rows[r] + k * shape->strides[A].column) : element{};
            for (int c = 0; c < ACROSS; c++)
                y[step][c] = k < shape->k ? read_element(columns[c] + k * shape->strides[B].row) : element{};
        }
    UNROLLED
        for (int step = 0; step < STEPS; step++) {
            double a[DOWN][PARTS], b[PARTS];
            for (int r = 0; r < DOWN; r++)
                widen(x[step][r], shape->conjugate[A], a[r]);
            UNROLLED
                for (int c = 0; c < ACROSS; c++) {
                    widen(y[step][c], shape->conjugate[B], b);
                    for (int p = 0; p < PARTS; p++)
                        dmma_column(DOWN, sums[c], a, b[p], p);
                }
        }
}

/* Rows and columns past the edge repeat the last. */
static inline void sum_slice(const ryi_direct_launch *launch, place corner, int slice, tile_sums out)
{
    const ryi_direct_shape *shape = &launch->shape;
    const PART *rows[DOWN], *columns[ACROSS];
    const int group = LANE / STEP;
    for (int r = 0; r < DOWN; r++)
        rows[r] =
            find(shape, A, launch->with.a, {corner.entry, min(corner.row + 8 * r + group, shape->m - 1)});
    for (int c = 0; c < ACROSS; c++)
        columns[c] = find(shape, B, launch->with.b,
                          {corner.entry, 0, min(corner.column + 8 * c + group, shape->n - 1)});
    double sums[ACROSS][DOWN][PARTS][2] = {};
    for (int first = slice * RYI_DIRECT_DEPTH; first < shape->k;
         first += shape->spread * shape->slices * RYI_DIRECT_DEPTH)
        add_terms(shape, rows, columns, first, sums);
    UNROLLED
        for (int i = 0; i < ACROSS * DOWN * PARTS * 2; i++) {
            const int half = i % 2, p = i / 2 % PARTS, r = i / 2 / PARTS % DOWN, c = i / 2 / PARTS / DOWN;
            out[p][8 * c + 2 * (LANE % STEP) + half][8 * r + group] = sums[c][r][p][half];
        }
}

static inline element total(const tile_sums *partial, int slices, int row, int column)
{
    element sum;
    for (int p = 0; p < PARTS; p++) {
        double wide = 0;
        ROLLED
        for (int slice = 0; slice < slices; slice++)
            wide += partial[slice][p][column][row];
        sum.at[p] = (PART)wide;
    }
    return sum;
}

/* Leaves each block's sums in the first block, in the places of its first slices. */
static inline void gather(tile_sums *partial, int member)
{
#if __CUDA_ARCH__ >= 900
    enum { VALUES = sizeof(tile_sums) / sizeof(double) };
    const int i = (int)threadIdx.x;
    double *own = (double *)partial + i, sum = 0;
    for (int slice = 0; slice < RYI_DIRECT_WARPS && i < VALUES; slice++)
        sum += own[slice * VALUES];
    __cluster_barrier_arrive();
    __cluster_barrier_wait();
    if (i < VALUES)
        *(double *)__cluster_map_shared_rank(own + member * VALUES, 0) = sum;
    __cluster_barrier_arrive();
    __cluster_barrier_wait();
#endif
}

/* The tile's warps share its columns. A thread reads all of its C first, as D may be the same memory. */
static inline void finish(const ryi_direct_launch *launch, place corner, int slice, const tile_sums *partial)
{
    enum { MOST = WIDTH * HEIGHT / 32 };
    const ryi_direct_shape *shape = &launch->shape;
    const element alpha = read_scalar(&launch->with, ALPHA), beta = read_scalar(&launch->with, BETA);
    const int row = LANE % HEIGHT, first = (32 * slice + LANE) / HEIGHT, step = 32 / HEIGHT * shape->slices;
    const int columns = corner.row + row < shape->m ? min(WIDTH, shape->n - corner.column) : 0;
    const place line = {corner.entry, corner.row + row, corner.column};
    const PART *c = is_zero(beta) ? nullptr : find(shape, C, launch->with.c, line);
    PART *d = find(shape, D, launch->with.d, line);
    element old[MOST];
    UNROLLED
        for (int i = 0, column = first; i < MOST; i++, column += step)
            old[i] = c != nullptr && column < columns ? read_element(c + column * shape->strides[C].column)
                                                      : element{};
    UNROLLED
        for (int i = 0, column = first; i < MOST && column < columns; i++, column += step) {
            const element sum = total(partial,
                                      is_zero(alpha)      ? 0
                                      : shape->spread > 1 ? shape->spread
                                                          : shape->slices,
                                      row, column);
            write_element(d + column * shape->strides[D].column, combined(alpha, sum, beta, old[i]));
        }
}

extern "C" __global__ void __launch_bounds__(32 * RYI_DIRECT_WARPS)
    direct(const __grid_constant__ ryi_direct_launch launch)
{
    __shared__ tile_sums partial[RYI_DIRECT_WARPS];
    const int warp = (int)threadIdx.x / 32, slices = launch.shape.slices, slice = warp % slices;
    const int member = (int)(blockIdx.x % launch.shape.spread);
    const place corner = corner_of(
        &launch.shape, blockIdx.x / launch.shape.spread * (blockDim.x / 32 / slices) + warp / slices);
    const bool exists = corner.entry < launch.shape.batch;
    const bool multiplies = exists && !is_zero(read_scalar(&launch.with, ALPHA));
    if (multiplies)
        sum_slice(&launch, corner, member * slices + slice, partial[warp]);
    __syncthreads();
    if (multiplies && launch.shape.spread > 1)
        gather(partial, member);
    if (exists && member == 0)
        finish(&launch, corner, slice, partial + warp - slice);
}
