/* A small D from a long k: rows of op(A) times columns of op(B), in slices that a second kernel adds. */
#include "backend/cuda/kernels/gemm_element.cu"

#define LAUNCH ryi_gemm_launch
#include "backend/cuda/kernels/tall_dot.cu"

static inline const PART *tall_vector(const LAUNCH *launch, bool is_row, int index)
{
    return (const PART *)(is_row ? launch->a : launch->b) + index * (is_row ? A_PITCH : B_PITCH) * PARTS;
}

extern "C" __global__ void __launch_bounds__(32 * WARPS) tall(const __grid_constant__ LAUNCH launch)
{
    const uint64_t addresses = (uint64_t)launch.a | (uint64_t)launch.b |
                               (ROWS > 1 ? A_PITCH * sizeof(element) : 0) |
                               (COLUMNS > 1 ? B_PITCH * sizeof(element) : 0);
    if (!is_zero(read_scalar(&launch, ALPHA)))
        tall_dot(&launch, launch.count, addresses % 16 == 0);
}

/* A warp for each element of D. */
extern "C" __global__ void finish(const __grid_constant__ LAUNCH launch)
{
    const int pair = (int)(blockIdx.x * WARPS + threadIdx.x / 32), row = pair % ROWS, column = pair / ROWS;
    const element alpha = read_scalar(&launch, ALPHA), beta = read_scalar(&launch, BETA);
    if (column >= COLUMNS)
        return;
    element sum = {};
    for (int p = 0; p < PARTS && !is_zero(alpha); p++)
        sum.at[p] = (PART)tall_total(&launch, pair * PARTS + p);
    if (LANE != 0)
        return;
    const element old =
        is_zero(beta) ? element{} : read_element((const element *)launch.c + C_AT(row, column));
    write_element((element *)launch.d + D_AT(row, column), combined(alpha, sum, beta, old));
}
