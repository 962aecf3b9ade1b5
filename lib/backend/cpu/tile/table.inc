/*
 * Every step, for one instruction set. The includer defines NAME, TARGET, LANES (doubles in a vector), and:
 *   WIDEN(floats)                      LANES floats from memory, as doubles
 *   LOAD_FEW(floats, at, count)        optional: fewer than LANES floats or doubles, then zeros
 *   NARROW(floats, a)                  the reverse
 *   OR_DIFFERENCE(a, b, c)             a | (b ^ c), on words
 *   LARGER_HALVES(a, b)                the larger of each two signed 32-bit halves, on words
 *   ANY_BITS(a)                        whether words have a bit set
 *   FUSED(a, b, c)                     a * b + c, rounded once or twice
 *   SWAP_PARTS(a)                      each even lane exchanged with the next
 *   EVEN_LANES(a, b), ODD_LANES(a, b)  a's and b's in turn
 */
#include "backend/cpu/tile/steps.h"
#include "backend/cpu/vectors.h"
#include "base/size.h"
#include "base/type.h"

#define STEP TARGET static void
#define INLINE TARGET RYI_SPECIALISED
/* NOLINTNEXTLINE(bugprone-macro-parentheses): OpenMP wants a plain loop. */
#define EACH(i, count) _Pragma("omp simd") for (int i = 0; i < (count); i++)
/* NOLINTNEXTLINE(bugprone-macro-parentheses): for a constant count, so that arrays can live in registers. */
#define UNROLLED(i, count) _Pragma("GCC unroll 8") for (int i = 0; i < (count); i++)

#include "backend/cpu/tile/terms.inc"
/* The steps. */
#include "backend/cpu/tile/elements.inc"
#include "backend/cpu/tile/linear.inc"
#include "backend/cpu/tile/maxima.inc"
#include "backend/cpu/tile/totals.inc"
/* These build on the sums. */
#include "backend/cpu/tile/block.inc"
#include "backend/cpu/tile/floats.inc"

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
     [RYI_STEP_LINEAR] = linear,
     [RYI_STEP_BLOCK_FAST] = block_fast,
     [RYI_STEP_BLOCK_EXACT] = block_exact,
     RYI_OPERATORS(OPERATOR_ENTRY)},
};
