/* The steps in the vector instructions that every processor of the build's kind has, such as SSE2 or NEON. */
#define NAME "baseline"
#define TARGET
#define LANES 2
#include "backend/cpu/tile/table.inc"

const ryi_step_table *ryi_steps_baseline(void)
{
    return &table;
}
