/* The step that takes a tile into a maximum. Part of table.inc. */

/* No term at or below this can beat the value whose key is `key`; NaN if that cannot be said. */
INLINE double bound_of(ryi_form form, uint64_t key)
{
    const double best = ryi_value_of_key(key);
    if (form != RYI_FORM_MODULUS)
        return best;
    /* Well inside the range of a square, and below it by more than the roundings of a modulus. */
    return best > 0x1p-300 && best < 0x1p300 ? best * best * (1 - 0x1p-48) : RYI_NAN;
}

/* Terms are screened this many at a time, and most are settled by that. */
enum { SCREENED = 128 };

INLINE bool all_within(source s, ptrdiff_t first, double bound)
{
    words beyond = {0};
#pragma GCC unroll 4
    for (ptrdiff_t i = 0; i < SCREENED; i += LANES) {
        const parts terms = load_terms(s, first + i, LANES);
        beyond |= ~(words)(terms.part[0] <= bound);
        if (s.form == RYI_FORM_LARGER_PART)
            beyond |= ~(words)(terms.part[1] <= bound);
    }
    return any_bits(beyond) == 0;
}

INLINE double term_at(source s, ptrdiff_t i)
{
    const double re = number_at(s.format, s.in[RYI_X], of_pairs(s.format) ? 2 * i : i);
    if (s.form < RYI_FORM_ABS2)
        return s.form == RYI_FORM_ABSOLUTE ? fabs(re) : re;
    const double im = of_pairs(s.format) ? number_at(s.format, s.in[RYI_X], 2 * i + 1)
                                         : number_at(s.format, s.in[RYI_X_IM], i);
    return s.form == RYI_FORM_MODULUS ? ryi_modulus_of(re, im) : ryi_op_larger(fabs(re), fabs(im), 0);
}

/* The scratch has `count` terms, from element `first` of the tile. */
TARGET static void take_largest(const ryi_tile *tile, int first, int count, const double *companions,
                                int64_t *best)
{
    const double *values = tile->scratch;
    uint64_t largest = 0;
#pragma omp simd reduction(max : largest)
    for (int i = 0; i < count; i++) {
        const uint64_t key = ryi_key_of(values[i]);
        largest = key > largest ? key : largest;
    }
    if (largest <= ryi_extreme_read(best).key)
        return;
    int64_t place = count;
#pragma omp simd reduction(min : place)
    for (int64_t i = 0; i < count; i++) {
        const int64_t candidate = ryi_key_of(values[i]) == largest ? i : count;
        place = candidate < place ? candidate : place;
    }
    ryi_extreme_write(best, (ryi_extreme){largest, tile->first - tile->origin + first + place,
                                          companions != NULL ? companions[first + place] : 0});
}

INLINE void maximize_terms(ryi_tile *tile, const ryi_step *step, source s)
{
    int64_t *best = tile->partial + ryi_extreme_word(tile->program->layout, step->index);
    double bound = bound_of(s.form, ryi_extreme_read(best).key), *values = tile->scratch;
    for (int first = 0; first < s.count; first += SCREENED) {
        const int count = (int)ryi_min(SCREENED, s.count - first);
        if (count == SCREENED && all_within(s, first, bound))
            continue;
        EACH (i, count)
            values[i] = term_at(s, (ptrdiff_t)first + i);
        take_largest(tile, first, count, s.in[RYI_Y], best);
        bound = bound_of(s.form, ryi_extreme_read(best).key);
    }
}

STEP maximize(ryi_tile *tile, const ryi_step *step)
{
    IF_REAL_FORM(maximize_terms, RYI_FORM_VALUE);
    IF_REAL_FORM(maximize_terms, RYI_FORM_ABSOLUTE);
    IF_COMPLEX_FORM(maximize_terms, RYI_FORM_MODULUS);
    IF_COMPLEX_FORM(maximize_terms, RYI_FORM_LARGER_PART);
}
