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

/* A rough size of the terms in one vector's bytes, as 32-bit halves that order as the sizes do, with NaN on
 * top. */
INLINE words rough_sizes(source s, ptrdiff_t byte)
{
    typedef float floats __attribute__((vector_size(sizeof(words))));
    const bool squares = s.form == RYI_FORM_MODULUS;
    reals x;
    memcpy(&x, (const char *)s.in[RYI_X] + byte, sizeof x);
    if (of_floats(s.format)) {
        const floats each = squares ? (floats)x * (floats)x : (floats)x;
        return (words)(squares ? each + (floats)((words)each >> 32) : each) & 0x7fffffff7fffffff;
    }
    if (squares)
        x = x * x + swap_parts(x * x);
    return (words)x & 0x7fffffff00000000;
}

/* A stretch is this many bytes of a tile. Its largest rough sizes are kept in the scratch's second half. */
enum { STRETCH_VECTORS = 8, STRETCH = STRETCH_VECTORS * sizeof(words) };
_Static_assert(RYI_MAXIMUM_TILE_BYTES / STRETCH_VECTORS <= RYI_MOST_TERMS / 2 * sizeof(double),
               "they fit there");

/* The largest rough size, after noting each stretch's in `peaks`. 0 where there are no rough sizes. */
INLINE int32_t survey(source s, words *peaks)
{
    const ptrdiff_t bytes = (ptrdiff_t)s.count * element_bytes(s), width = sizeof(words);
    if (s.form == RYI_FORM_VALUE || (s.form >= RYI_FORM_ABS2 && !of_pairs(s.format)) || bytes < width)
        return 0;
    words most = {0};
    ptrdiff_t at = 0;
    for (; at + STRETCH <= bytes; at += STRETCH) {
        words peak = rough_sizes(s, at);
        UNROLLED (v, STRETCH_VECTORS - 1)
            peak = LARGER_HALVES(peak, rough_sizes(s, at + (v + 1) * width));
        most = LARGER_HALVES(most, peak);
        *peaks++ = peak;
    }
    if (at < bytes) {
        words peak = rough_sizes(s, bytes - width);
        for (; at + width < bytes; at += width)
            peak = LARGER_HALVES(peak, rough_sizes(s, at));
        most = LARGER_HALVES(most, peak);
        *peaks = peak;
    }
    int32_t sizes[2 * LANES], bits = 0;
    memcpy(sizes, &most, sizeof sizes);
#pragma omp simd reduction(max : bits)
    for (int l = 0; l < 2 * LANES; l++)
        bits = sizes[l] > bits ? sizes[l] : bits;
    return bits;
}

/* The term of that rough size as all_within sees it, to a part in 2^19, or NaN if the size cannot tell. */
INLINE double estimate_of(source s, int32_t bits)
{
    float single;
    memcpy(&single, &bits, sizeof single);
    const double size = of_floats(s.format) ? (double)single : ryi_double((uint64_t)bits << 32);
    const double range = of_floats(s.format) ? 0x1p100 : 0x1p600;
    return size > 1 / range && size < range ? size : RYI_NAN;
}

/* Terms are screened this many at a time, and most are settled by that. */
enum { SCREENED = 2 * LANES };

INLINE bool all_within(source s, ptrdiff_t first, int count, double bound)
{
    words beyond = {0};
#pragma GCC unroll 2
    for (int i = 0; i < count; i += LANES) {
        const parts terms = load_terms(s, first + i, (int)ryi_min(LANES, count - i));
        beyond |= ~(words)(terms.part[0] <= bound);
        if (s.form == RYI_FORM_LARGER_PART)
            beyond |= ~(words)(terms.part[1] <= bound);
    }
    return !any_bits(beyond);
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
TARGET static void take_largest(const ryi_step_tile *tile, int first, int count, const double *companions,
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

/* Takes the elements from `first` to `end`, passing over terms up to `least`, which may be NaN. */
INLINE void screen(const ryi_step_tile *tile, source s, int first, int end, double least, int64_t *best)
{
    double *values = tile->scratch;
    while (first < end) {
        const double bound = bound_of(s.form, ryi_extreme_read(best).key);
        const double bar = least > bound || isnan(bound) ? least : bound;
        while (first + SCREENED <= end && all_within(s, first, SCREENED, bar))
            first += SCREENED;
        const int count = (int)ryi_min(isnan(least) ? 8 * SCREENED : SCREENED, end - first);
        if (count == 0 || (count < SCREENED && all_within(s, first, count, bar)))
            return;
        EACH (i, count)
            values[i] = term_at(s, (ptrdiff_t)first + i);
        take_largest(tile, first, count, s.in[RYI_Y], best);
        first += count;
    }
}

/* A first pass finds about how large the tile's best is. Most tiles end there, and others have few stretches
 * that come near it. */
INLINE void maximize_terms(ryi_step_tile *tile, const ryi_step *step, source s)
{
    enum { NEAR = 16 }; /* Rough sizes are wrong by a few in their last place. */
    int64_t *best = tile->partial + ryi_extreme_word(tile->program->layout, step->index);
    words *peaks = (words *)(tile->scratch + RYI_MOST_TERMS / 2);
    const int32_t rough = survey(s, peaks);
    const double largest = estimate_of(s, rough);
    if (largest * (1 + 0x1p-19) <= bound_of(s.form, ryi_extreme_read(best).key))
        return;
    const int span = isnan(largest) ? s.count : STRETCH / element_bytes(s);
    for (int first = 0; first < s.count; first += span, peaks++)
        if (isnan(largest) || any_bits((words)((halves)*peaks > rough - NEAR)))
            screen(tile, s, first, (int)ryi_min(first + span, s.count), largest * (1 - 0x1p-19), best);
}

STEP maximize(ryi_step_tile *tile, const ryi_step *step)
{
    IF_REAL_FORM(maximize_terms, RYI_FORM_VALUE);
    IF_REAL_FORM(maximize_terms, RYI_FORM_ABSOLUTE);
    IF_COMPLEX_FORM(maximize_terms, RYI_FORM_MODULUS);
    IF_COMPLEX_FORM(maximize_terms, RYI_FORM_LARGER_PART);
}
