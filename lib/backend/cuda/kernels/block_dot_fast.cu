/* Block dots in plain double precision. */
#define LAUNCH ryi_block_dot_launch
#define CONJUGATE_A true
#define CONJUGATE_B false
#define ROW_STRIDE 1
#define COLUMN_STRIDE 1
#include "backend/cuda/kernels/tall_dot.cu"

static inline const PART *tall_vector(const LAUNCH *launch, bool is_row, int index)
{
    return (const PART *)launch->vectors[(is_row ? 0 : ROWS) + index];
}

extern "C" __global__ void __launch_bounds__(RYI_BLOCK_DOT_THREADS)
    block_dot(const __grid_constant__ LAUNCH launch)
{
    tall_dot(&launch, launch.n, launch.aligned);
}

/* A warp for each sum. */
extern "C" __global__ void add_slots(const __grid_constant__ LAUNCH launch)
{
    const int s = (int)(blockIdx.x * WARPS + threadIdx.x / 32);
    if (s >= SUMS)
        return;
    const double sum = tall_total(&launch, s);
    if (LANE == 0)
        launch.partial[ryi_sum_word(LAYOUT, s)] = ryi_double_word(sum);
    if (s == 0 && LANE < RYI_HEADER_WORDS)
        launch.partial[LANE] = 0;
}
