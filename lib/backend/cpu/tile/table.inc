/* Every step, for one instruction set. The includer defines NAME, TARGET, and LANES, the doubles in a vector.
 */
#include "backend/cpu/tile/steps.h"
#include "base/type.h"

#define STEP TARGET static void
#define INLINE TARGET __attribute__((always_inline)) static inline
/* NOLINTNEXTLINE(bugprone-macro-parentheses): OpenMP wants a plain loop. */
#define EACH(i, count) _Pragma("omp simd") for (int i = 0; i < (count); i++)

#include "backend/cpu/tile/elements.inc"
#include "backend/cpu/tile/totals.inc"

#define OPERATOR_ENTRY(name, formula) [RYI_OP_##name] = step_##name,

static const ryi_step_table table = {
    NAME,
    {[RYI_STEP_LOAD] = load,
     [RYI_STEP_STORE] = store,
     [RYI_STEP_LOAD_SCALES] = load_scales,
     [RYI_STEP_STORE_SCALES] = store_scales,
     [RYI_STEP_SITE_SUM] = site_sum,
     [RYI_STEP_SITE_MAX] = site_max,
     [RYI_STEP_SITE_FIRST] = site_first,
     [RYI_STEP_ADD_FAST] = add_fast,
     [RYI_STEP_ADD_EXACT] = add_exact,
     [RYI_STEP_ADD_SQUARES] = add_squares,
     [RYI_STEP_MAXIMIZE] = maximize,
     RYI_OPERATORS(OPERATOR_ENTRY)},
};
