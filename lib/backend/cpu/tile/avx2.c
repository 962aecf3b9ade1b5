/* The steps in AVX2. */
#include "backend/cpu/tile/steps.h"

#ifdef __x86_64__
#define NAME "avx2"
#define TARGET __attribute__((target("avx2")))
#define LANES 4
#include "backend/cpu/tile/table.inc"
#endif

const ryi_step_table *ryi_steps_avx2(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return &table;
#endif
    return NULL;
}
