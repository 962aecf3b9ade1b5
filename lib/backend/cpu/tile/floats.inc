/*
 * Exact sums of floats. A double has 29 bits to spare, so floats of like size add in it with no rounding, and
 * a tile condenses to a few vectors of doubles. Part of table.inc.
 */

enum { CONDENSED_VECTORS = 4, CONDENSED = CONDENSED_VECTORS * LANES, SPARE_BITS = 53 - 24 };

/* Adds `rounds` times CONDENSED floats into CONDENSED sums. Returns whether those are exact. */
INLINE bool condense(const float *floats, int rounds, bool absolute, double *condensed)
{
    typedef uint32_t patterns __attribute__((vector_size(sizeof(words))));
    const uint32_t sign = 1U << 31;
    const bool staged = prefetches_in_stages();
    /* As signed integers, sign - size orders the sizes backwards, but for 0, which stays the least. */
    words largest = {0}, reversed = (words)((patterns){0} + sign);
    reals sums[CONDENSED_VECTORS];
    UNROLLED (v, CONDENSED_VECTORS)
        sums[v] = broadcast(0);
    for (const float *end = floats + rounds * CONDENSED; floats < end; floats += CONDENSED) {
        UNROLLED (v, CONDENSED_VECTORS / 2) {
            foresee_line(floats + 2 * v * LANES, staged);
            patterns sizes;
            memcpy(&sizes, floats + 2 * v * LANES, sizeof sizes);
            sizes &= ~sign;
            largest = LARGER_HALVES(largest, (words)sizes);
            reversed = LARGER_HALVES(reversed, (words)(sign - sizes));
        }
        UNROLLED (v, CONDENSED_VECTORS) {
            const reals terms = load_reals(RYI_FLOATS, floats, v * LANES, LANES);
            sums[v] += absolute ? magnitudes(terms) : terms;
        }
    }
    UNROLLED (v, CONDENSED_VECTORS)
        store_reals(RYI_DOUBLES, condensed, v * LANES, LANES, sums[v]);
    const int carries = 32 - __builtin_clz((unsigned)rounds - 1);
    const patterns range = (patterns)largest - (sign - (patterns)reversed);
    return !any_bits((words)((halves)range > (SPARE_BITS - carries) << 23));
}

/* Returns false, having added nothing, if the floats differ too much in size. */
TARGET static bool add_condensed(const ryi_step_tile *tile, const ryi_step *step)
{
    const float *floats = tile->slots[step->in[RYI_X]];
    const int width = of_pairs(step->format) ? 2 : 1, count = tile->count * width;
    const int rounds = count / CONDENSED, left = count % CONDENSED;
    double condensed[2 * CONDENSED];
    if (step->form == RYI_FORM_ABSOLUTE ? !condense(floats, rounds, true, condensed)
                                        : !condense(floats, rounds, false, condensed))
        return false;
    for (int i = 0; i < left; i += LANES)
        store_reals(RYI_DOUBLES, condensed, CONDENSED + i, LANES,
                    load_reals(RYI_FLOATS, floats, rounds * CONDENSED + i, left - i));
    ryi_step_tile few = *tile;
    few.slots = (void *[]){condensed};
    few.count = (CONDENSED + left) / width;
    add_exact_terms(&few, &(ryi_step){.index = step->index,
                                      .form = step->form,
                                      .format = width == 2 ? RYI_DOUBLE_PAIRS : RYI_DOUBLES,
                                      .terms = 1});
    return true;
}

STEP add_exact(ryi_step_tile *tile, const ryi_step *step)
{
    enum { FEWEST = 4 * CONDENSED, REST = 15 };
    ryi_window_hint *hint = &tile->hints[step->index];
    const bool may_condense = of_floats(step->format) && tile->count >= FEWEST &&
                              (step->form < RYI_FORM_SQUARE || step->form == RYI_FORM_PARTS);
    if (may_condense && hint->rest == 0 && add_condensed(tile, step))
        return;
    const int rest = hint->rest != 0 ? hint->rest - 1 : REST;
    add_exact_terms(tile, step);
    if (may_condense)
        hint->rest = rest;
}
