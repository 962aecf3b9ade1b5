/* The steps in the vector instructions that every processor of the build's kind has, such as SSE2 or NEON. */
#define NAME "baseline"
#define TARGET
#define LANES 2
#define WIDEN(floats) ((reals){(double)(floats)[0], (double)(floats)[1]})
#define NARROW(floats, a) ((floats)[0] = (float)(a)[0], (floats)[1] = (float)(a)[1])
#define OR_DIFFERENCE(a, b, c) ((a) | ((b) ^ (c)))
#define LARGER_HALVES(a, b) ((b) ^ (((a) ^ (b)) & (words)((halves)(a) > (halves)(b))))
#define ANY_BITS(a) (((a)[0] | (a)[1]) != 0)
#define FUSED(a, b, c) ((a) * (b) + (c))
#define SWAP_PARTS(a) ((reals){(a)[1], (a)[0]})
#define EVEN_LANES(a, b) ((reals){(a)[0], (b)[0]})
#define ODD_LANES(a, b) ((reals){(a)[1], (b)[1]})
#include "backend/cpu/tile/table.inc"

const ryi_step_table *ryi_steps_baseline(void)
{
    return &table;
}
