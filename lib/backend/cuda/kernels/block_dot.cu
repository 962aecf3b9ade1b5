/* The dot products of every pair from two sets of vectors. The prelude gives their type, numbers and mode. */
#include "backend/cuda/kernels/block_dot_launch.h"
#include "backend/reduce/operators.h"

#define SUMS (ROWS * COLUMNS * PARTS)
#define LAYOUT (ryi_layout{SUMS, 0, EXACT})
#define TILE (8 / PARTS)

#include "backend/cuda/kernels/warp_sum.cu"

#if EXACT
#include "backend/cuda/kernels/block_dot_exact.cu"
#else
#include "backend/cuda/kernels/block_dot_fast.cu"
#endif

/* A warp for each sum. */
extern "C" __global__ void finish(const __grid_constant__ ryi_block_dot_launch launch)
{
    const int s = (int)(blockIdx.x * RYI_BLOCK_DOT_WARPS + threadIdx.x / 32);
    if (s >= SUMS)
        return;
    const int is_void = LANE == 0 && launch.team_is_void != nullptr ? *launch.team_is_void : 0;
    const int64_t *words = launch.partial + ryi_sum_word(LAYOUT, s);
    const double sum = EXACT ? warp_exact_value(words, false) : ryi_word_double(*words);
    if (LANE == 0)
        launch.results[s] = (launch.partial[RYI_WORD_FAILURES] | is_void) != 0 ? RYI_NAN : ryi_canonical(sum);
}
