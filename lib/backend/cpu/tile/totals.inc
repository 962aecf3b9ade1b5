/* The steps that add a tile to a sum. Part of table.inc. */

#define IF_ANY_SUM_FORM(job)                 \
    IF_REAL_FORM(job, RYI_FORM_VALUE);       \
    IF_REAL_FORM(job, RYI_FORM_ABSOLUTE);    \
    IF_REAL_FORM(job, RYI_FORM_SQUARE);      \
    IF_REAL_FORM(job, RYI_FORM_PRODUCT);     \
    IF_COMPLEX_FORM(job, RYI_FORM_ABS2);     \
    IF_COMPLEX_FORM(job, RYI_FORM_REAL_DOT); \
    IF_COMPLEX_FORM(job, RYI_FORM_PARTS);    \
    IF_COMPLEX_FORM(job, RYI_FORM_DOT)

INLINE int64_t *sum_words(const ryi_step_tile *tile, int sum)
{
    return tile->partial + ryi_sum_word(tile->program->layout, sum);
}

INLINE void add_to_word(int64_t *word, double value)
{
    *word = ryi_double_word(ryi_word_double(*word) + value);
}

INLINE bool is_dot_of_pairs(source s)
{
    return s.form == RYI_FORM_DOT && of_pairs(s.format);
}

/* Saves taking the pairs apart. The odd lanes of the imaginary sum have the wrong sign. */
INLINE void take_fast_pairs(parts *sum, source s, ptrdiff_t at, int count)
{
    UNROLLED (half, 2) {
        const reals x = load_reals(s.format, s.in[RYI_X], 2 * at + half * LANES, 2 * count - half * LANES);
        const reals y = load_reals(s.format, s.in[RYI_Y], 2 * at + half * LANES, 2 * count - half * LANES);
        sum->part[0] = FUSED(x, y, sum->part[0]);
        sum->part[1] = FUSED(x, swap_parts(y), sum->part[1]);
    }
}

INLINE void take_fast(parts *sum, source s, ptrdiff_t at, int count)
{
    if (is_dot_of_pairs(s)) {
        take_fast_pairs(sum, s, at, count);
        return;
    }
    const parts x = load_operand(s, RYI_X, at, count),
                y = reads_y(s.form) ? load_operand(s, RYI_Y, at, count) : x;
    if (s.form < RYI_FORM_SQUARE || s.form == RYI_FORM_PARTS) {
        const parts terms = load_terms(s, at, count);
        sum->part[0] += terms.part[0];
        sum->part[1] += terms.part[1];
    } else if (s.form < RYI_FORM_ABS2) {
        sum->part[0] = FUSED(x.part[0], y.part[0], sum->part[0]);
    } else {
        sum->part[0] = FUSED(x.part[1], y.part[1], FUSED(x.part[0], y.part[0], sum->part[0]));
        sum->part[1] = FUSED(-x.part[1], y.part[0], FUSED(x.part[0], y.part[1], sum->part[1]));
    }
}

INLINE void sum_fast(ryi_step_tile *tile, const ryi_step *step, source s)
{
    /* Enough independent sums to hide the latency of an addition. */
    enum { MOST_CHAINS = 8 };
    const int chains = s.form < RYI_FORM_ABS2 ? MOST_CHAINS : MOST_CHAINS / 2;
    parts sums[MOST_CHAINS];
    UNROLLED (c, chains)
        sums[c].part[0] = sums[c].part[1] = broadcast(0);
    ptrdiff_t i = 0;
    for (; i + chains * LANES <= s.count; i += chains * LANES) {
        /* Widening leaves too few loads in flight for Intel's own prefetcher. */
        if (of_floats(s.format) && prefetches_in_stages())
            foresee_terms(s, i, chains * LANES, true);
        UNROLLED (c, chains)
            take_fast(&sums[c], s, i + c * LANES, LANES);
    }
    UNROLLED (c, chains - 1)
        if (i + (c + 1) * LANES <= s.count)
            take_fast(&sums[c], s, i + c * LANES, LANES);
    if (s.count % LANES != 0)
        take_fast(&sums[chains - 1], s, s.count / LANES * LANES, s.count % LANES);
    UNROLLED (c, chains - 1)
        UNROLLED (p, 2)
            sums[(chains - 2 - c) / 2].part[p] += sums[chains - 1 - c].part[p];
    const parts all = {{sums[0].part[0], is_dot_of_pairs(s) ? conjugates(sums[0].part[1]) : sums[0].part[1]}};
    const int outputs = s.form >= RYI_FORM_PARTS ? 2 : 1;
    UNROLLED (p, outputs)
        add_to_word(sum_words(tile, step->index + p), sum_of_lanes(all.part[p]));
}

STEP add_fast(ryi_step_tile *tile, const ryi_step *step)
{
    IF_ANY_SUM_FORM(sum_fast);
}

INLINE int whole_vectors(int count)
{
    return (count + LANES - 1) / LANES * LANES;
}

_Static_assert(RYI_LEVELS == 2, "a window has an upper and a lower level");

typedef struct window {
    reals upper_pivot, lower_pivot;
    words upper_sum, lower_sum;
    words escaped; /* Has sign or exponent bits set if a term was above the window, or not finite. */
    words left;    /* Has other bits than the sign set if a term had bits below the window. */
    words tiny;    /* Likewise, if a value was too small for its square to be taken as it is. */
} window;

INLINE void window_open(window *w, int top)
{
    w->upper_pivot = broadcast(ryi_double(ryi_pivot_bits(top, 0)));
    w->lower_pivot = broadcast(ryi_double(ryi_pivot_bits(top, 1)));
    w->upper_sum = w->lower_sum = w->escaped = w->left = w->tiny = (words){0};
}

/* RYI_SPLIT's lower level, given the outcome of its upper one. Returns what is left of the terms. */
INLINE reals window_take_split(window *w, reals upper, reals rest)
{
    const reals lower = rest + w->lower_pivot, taken = lower - w->lower_pivot;
    w->upper_sum += (words)upper;
    w->lower_sum += (words)lower;
    w->escaped = OR_DIFFERENCE(w->escaped, (words)upper, (words)w->upper_pivot);
    w->left = OR_DIFFERENCE(w->left, (words)rest, (words)taken);
    return rest - taken;
}

INLINE reals window_take(window *w, reals terms)
{
    reals upper;
    RYI_SPLIT(terms, w->upper_pivot, upper);
    return window_take_split(w, upper, terms);
}

/* The products must be exact. */
INLINE reals window_take_products(window *w, reals x, reals y)
{
    const reals upper = FUSED(x, y, w->upper_pivot);
    return window_take_split(w, upper, FUSED(x, y, w->upper_pivot - upper));
}

INLINE bool window_is_valid(const window *w)
{
    return !any_bits(w->escaped >> 52 | w->tiny << 1);
}

INLINE bool window_took_all(const window *w)
{
    return !any_bits(w->escaped >> 52 | (w->tiny | w->left) << 1);
}

INLINE uint64_t flush_level(words lanes, int top, int level, int count, int64_t *digits)
{
    uint64_t sum = -(uint64_t)whole_vectors(count) * ryi_pivot_bits(top, level);
    for (int l = 0; l < LANES; l++)
        sum += lanes[l];
    ryi_exact_add_integer(digits, (int64_t)sum, ryi_level_position(top, level));
    return sum;
}

/* Returns whether that added anything. */
INLINE bool window_flush(const window *w, int top, int count, int64_t *digits)
{
    const uint64_t upper = flush_level(w->upper_sum, top, 0, count, digits);
    return (upper | flush_level(w->lower_sum, top, 1, count, digits)) != 0;
}

/* What a window leaves is at most half of its last bit. */
INLINE int top_below(int top)
{
    return (int)ryi_max(ryi_level_position(top, RYI_LEVELS - 1) - 53, RYI_LOWEST_TOP);
}

INLINE int largest_exponent(const double *terms, int count)
{
    int32_t largest = 0;
#pragma omp simd reduction(max : largest)
    for (int i = 0; i < count; i++) {
        const int32_t exponent = ryi_biased_exponent(terms[i]);
        largest = exponent > largest ? exponent : largest;
    }
    return largest;
}

/* Uses up whole vectors of terms, through windows from `top` down. Returns whether the first was enough. */
TARGET static bool drain_from(int top, double *terms, int count, int64_t *digits)
{
    for (bool first = true;; first = false) {
        window w;
        window_open(&w, top);
        for (int i = 0; i < count; i += LANES)
            store_reals(RYI_DOUBLES, terms, i, LANES,
                        window_take(&w, load_reals(RYI_DOUBLES, terms, i, LANES)));
        const bool added = window_flush(&w, top, count, digits);
        if (window_took_all(&w))
            return first;
        top = added ? top_below(top) : ryi_top_for(largest_exponent(terms, count));
    }
}

/* The same for any terms. */
TARGET static ryi_window_hint drain(double *terms, int count, int64_t *accumulator, int64_t *digits)
{
    enum { PATIENCE = 15 };
    const int exponent = largest_exponent(terms, count), top = ryi_top_for(exponent);
    for (int i = 0; i < count && exponent > RYI_HIGHEST_TOP; i++)
        if (ryi_biased_exponent(terms[i]) > RYI_HIGHEST_TOP) {
            ryi_exact_add(accumulator, digits, terms[i]);
            terms[i] = 0;
        }
    return (ryi_window_hint){top, drain_from(top, terms, count, digits), PATIENCE, 0};
}

/* Returns what is left of the terms. */
INLINE parts take_exact(window *re, window *im, source s, bool norm, ptrdiff_t at, int count)
{
    const reals x = load_operand(s, RYI_X, at, count).part[0];
    if (s.format == RYI_FLOATS && s.form >= RYI_FORM_SQUARE)
        return (parts){
            {window_take_products(re, x, reads_y(s.form) ? load_operand(s, RYI_Y, at, count).part[0] : x)}};
    const parts terms = load_terms(s, at, count);
    if (norm)
        re->tiny |= (words)(terms.part[0] < RYI_SMALLEST_MEDIUM * RYI_SMALLEST_MEDIUM) & (words)x;
    return (parts){
        {window_take(re, terms.part[0]), s.form >= RYI_FORM_PARTS ? window_take(im, terms.part[1]) : x}};
}

/* The imaginary parts go in the second half of the scratch. */
INLINE void keep_terms(double *scratch, source s, ptrdiff_t at, parts terms)
{
    store_reals(RYI_DOUBLES, scratch, at, LANES, terms.part[0]);
    if (s.form >= RYI_FORM_PARTS)
        store_reals(RYI_DOUBLES, scratch + RYI_MOST_TERMS / 2, at, LANES, terms.part[1]);
}

/* Writes the terms, then zeros up to a whole vector. */
INLINE void spill(source s, double *scratch)
{
    const int whole = s.count / LANES * LANES;
    for (ptrdiff_t i = 0; i < whole; i += LANES)
        keep_terms(scratch, s, i, load_terms(s, i, LANES));
    if (whole < s.count)
        keep_terms(scratch, s, whole, load_terms(s, whole, s.count - whole));
}

INLINE void settle(const window *w, ryi_window_hint *hint, double *left, int count, int64_t *digits)
{
    window_flush(w, hint->top, count, digits);
    if (left == NULL)
        return;
    hint->holds = window_took_all(w);
    hint->patience--;
    if (!hint->holds)
        drain_from(top_below(hint->top), left, whole_vectors(count), digits);
}

/*
 * Adds the terms only if the last tile's windows suit them. They must take the terms whole, unless those are
 * `scattered`: then what they leave is kept for lower windows.
 */
INLINE bool try_windows(const ryi_step_tile *tile, int sum, source s, bool norm, bool scattered, bool staged)
{
    const bool two = s.form >= RYI_FORM_PARTS;
    const int whole = s.count / LANES * LANES;
    double *scratch = tile->scratch;
    window re, im;
    window_open(&re, tile->hints[sum].top);
    window_open(&im, tile->hints[sum + two].top);
    if (whole < s.count)
        keep_terms(scratch, s, whole, take_exact(&re, &im, s, norm, whole, s.count - whole));
    for (ptrdiff_t i = 0; i < whole; i += LANES) {
        foresee_terms(s, i, LANES, staged);
        const parts left = take_exact(&re, &im, s, norm, i, LANES);
        if (scattered)
            keep_terms(scratch, s, i, left);
    }
    if (scattered ? !window_is_valid(&re) || !window_is_valid(&im)
                  : !window_took_all(&re) || !window_took_all(&im))
        return false;
    settle(&re, &tile->hints[sum], scattered ? scratch : NULL, s.count,
           ryi_class_digits(sum_words(tile, sum), norm ? RYI_MEDIUM : 0));
    if (two)
        settle(&im, &tile->hints[sum + 1], scattered ? scratch + RYI_MOST_TERMS / 2 : NULL, s.count,
               sum_words(tile, sum + 1) + RYI_FIRST_DIGIT);
    return true;
}

/* A constant `staged` keeps a branch out of the usual loop. */
INLINE bool follow_hints(const ryi_step_tile *tile, int sum, source s, bool norm)
{
    if (tile->hints[sum].holds && tile->hints[sum + (s.form >= RYI_FORM_PARTS)].holds)
        return prefetches_in_stages() ? try_windows(tile, sum, s, norm, false, true)
                                      : try_windows(tile, sum, s, norm, false, false);
    return tile->hints[sum].patience > 0 && try_windows(tile, sum, s, norm, true, false);
}

INLINE void sum_exact(ryi_step_tile *tile, const ryi_step *step, source s)
{
    if (follow_hints(tile, step->index, s, false))
        return;
    spill(s, tile->scratch);
    for (int p = 0; p <= (s.form >= RYI_FORM_PARTS); p++) {
        int64_t *accumulator = sum_words(tile, step->index + p);
        tile->hints[step->index + p] = drain(tile->scratch + p * RYI_MOST_TERMS / 2, whole_vectors(s.count),
                                             accumulator, accumulator + RYI_FIRST_DIGIT);
    }
}

STEP add_exact_terms(ryi_step_tile *tile, const ryi_step *step)
{
    IF_ANY_SUM_FORM(sum_exact);
}

INLINE void sum_squares(ryi_step_tile *tile, const ryi_step *step, source s)
{
    if (follow_hints(tile, step->index, s, true))
        return;
    int64_t *accumulator = sum_words(tile, step->index);
    double *terms = tile->scratch;
    const int count = whole_vectors(s.count);
    s.form = RYI_FORM_VALUE;
    spill(s, terms);
    int64_t outer = 0;
#pragma omp simd reduction(| : outer)
    for (int i = 0; i < count; i++) {
        outer |= ryi_square_class(terms[i]) != RYI_MEDIUM;
        terms[i] = ryi_class_square(terms[i], RYI_MEDIUM);
    }
    tile->hints[step->index] = drain(terms, count, accumulator, ryi_class_digits(accumulator, RYI_MEDIUM));
    for (int class = RYI_SMALL; class <= RYI_LARGE && outer != 0; class += 2) {
        spill(s, terms);
        EACH (i, count)
            terms[i] = ryi_class_square(terms[i], class);
        drain(terms, count, accumulator, ryi_class_digits(accumulator, class));
    }
}

STEP add_squares(ryi_step_tile *tile, const ryi_step *step)
{
    IF_REAL_FORM(sum_squares, RYI_FORM_SQUARE);
}
