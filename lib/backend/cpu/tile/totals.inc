/* The steps that add a tile to a sum. Part of table.inc. */

#define IF_ANY_SUM_FORM(job)                 \
    IF_REAL_FORM(job, RYI_FORM_VALUE);       \
    IF_REAL_FORM(job, RYI_FORM_SQUARE);      \
    IF_REAL_FORM(job, RYI_FORM_PRODUCT);     \
    IF_COMPLEX_FORM(job, RYI_FORM_ABS2);     \
    IF_COMPLEX_FORM(job, RYI_FORM_REAL_DOT); \
    IF_COMPLEX_FORM(job, RYI_FORM_PARTS);    \
    IF_COMPLEX_FORM(job, RYI_FORM_DOT)

INLINE int64_t *sum_words(const ryi_tile *tile, int sum)
{
    return tile->partial + ryi_sum_word(tile->program->layout, sum);
}

INLINE void add_to_word(int64_t *word, double value)
{
    *word = ryi_double_word(ryi_word_double(*word) + value);
}

INLINE void take_fast(parts *sum, source s, ptrdiff_t at, int count)
{
    const parts x = load_operand(s, RYI_X, at, count), y = reads_y(s.form) ? load_operand(s, RYI_Y, at, count) : x;
    if (s.form == RYI_FORM_VALUE || s.form == RYI_FORM_PARTS) {
        sum->part[0] += x.part[0];
        sum->part[1] += x.part[1];
    } else if (s.form < RYI_FORM_ABS2) {
        sum->part[0] = FUSED(x.part[0], y.part[0], sum->part[0]);
    } else {
        sum->part[0] = FUSED(x.part[1], y.part[1], FUSED(x.part[0], y.part[0], sum->part[0]));
        sum->part[1] = FUSED(-x.part[1], y.part[0], FUSED(x.part[0], y.part[1], sum->part[1]));
    }
}

INLINE void sum_fast(ryi_tile *tile, const ryi_step *step, source s)
{
    /* Enough independent sums to hide the latency of an addition. */
    enum { CHAINS = 4 };
    parts sums[CHAINS];
    UNROLLED (c, CHAINS)
        sums[c].part[0] = sums[c].part[1] = broadcast(0);
    ptrdiff_t i = 0;
    for (; i + CHAINS * LANES <= s.count; i += CHAINS * LANES)
        UNROLLED (c, CHAINS)
            take_fast(&sums[c], s, i + c * LANES, LANES);
    parts all;
    UNROLLED (p, 2)
        all.part[p] = (sums[0].part[p] + sums[1].part[p]) + (sums[2].part[p] + sums[3].part[p]);
    for (; i < s.count; i += LANES)
        take_fast(&all, s, i, (int)ryi_min(LANES, s.count - i));
    const int outputs = s.form >= RYI_FORM_PARTS ? 2 : 1;
    UNROLLED (p, outputs)
        add_to_word(sum_words(tile, step->index + p), sum_of_lanes(all.part[p]));
}

STEP add_fast(ryi_tile *tile, const ryi_step *step)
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
} window;

INLINE void window_open(window *w, int top)
{
    w->upper_pivot = broadcast(ryi_double(ryi_pivot_bits(top, 0)));
    w->lower_pivot = broadcast(ryi_double(ryi_pivot_bits(top, 1)));
    w->upper_sum = w->lower_sum = w->escaped = w->left = (words){0};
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
INLINE void window_take_products(window *w, reals x, reals y)
{
    const reals upper = FUSED(x, y, w->upper_pivot);
    window_take_split(w, upper, FUSED(x, y, w->upper_pivot - upper));
}

INLINE bool window_held(const window *w)
{
    return any_bits(w->escaped >> 52 | w->left << 1) == 0;
}

INLINE void flush_level(words lanes, int top, int level, int count, int64_t *digits)
{
    uint64_t sum = -(uint64_t)whole_vectors(count) * ryi_pivot_bits(top, level);
    for (int l = 0; l < LANES; l++)
        sum += lanes[l];
    ryi_exact_add_integer(digits, (int64_t)sum, ryi_level_position(top, level));
}

INLINE void window_flush(const window *w, int top, int count, int64_t *digits)
{
    flush_level(w->upper_sum, top, 0, count, digits);
    flush_level(w->lower_sum, top, 1, count, digits);
}

INLINE void take_exact(window *re, window *im, source s, bool norm, ptrdiff_t at, int count)
{
    const reals x = load_operand(s, RYI_X, at, count).part[0];
    if (s.format == RYI_FLOATS && s.form != RYI_FORM_VALUE) {
        window_take_products(re, x, reads_y(s.form) ? load_operand(s, RYI_Y, at, count).part[0] : x);
        return;
    }
    const parts terms = load_terms(s, at, count);
    /* A square that underflows to zero leaves no remainder, but must not pass. */
    if (norm)
        re->left |= (words)(terms.part[0] == 0) & (words)x;
    window_take(re, terms.part[0]);
    if (s.form >= RYI_FORM_PARTS)
        window_take(im, terms.part[1]);
}

/* Adds the terms only if the windows that took the last tile take all of them whole. */
INLINE bool try_windows(const ryi_tile *tile, int sum, source s, bool norm)
{
    const bool two = s.form >= RYI_FORM_PARTS;
    const ryi_window_hint re_hint = tile->hints[sum], im_hint = tile->hints[sum + two];
    if (!re_hint.holds || !im_hint.holds)
        return false;
    window re, im;
    window_open(&re, re_hint.top);
    window_open(&im, im_hint.top);
    if (s.count % LANES != 0)
        take_exact(&re, &im, s, norm, 0, s.count % LANES);
    for (ptrdiff_t i = s.count % LANES; i < s.count; i += LANES) 
        take_exact(&re, &im, s, norm, i, LANES);
    if (!window_held(&re) || !window_held(&im))
        return false;
    window_flush(&re, re_hint.top, s.count, ryi_class_digits(sum_words(tile, sum), norm ? RYI_MEDIUM : 0));
    if (two)
        window_flush(&im, im_hint.top, s.count, sum_words(tile, sum + 1) + RYI_FIRST_DIGIT);
    return true;
}

/* Writes one part of the terms, then zeros up to a whole vector. */
INLINE void spill(source s, int part, double *terms)
{
    for (ptrdiff_t i = 0; i < s.count; i += LANES) {
        const parts some =
            i + LANES <= s.count ? load_terms(s, i, LANES) : load_terms(s, i, (int)(s.count - i));
        const reals wanted = part == 0 ? some.part[0] : some.part[1];
        memcpy(terms + i, &wanted, sizeof wanted);
    }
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

/* Adds whole vectors of any terms, through as many windows as they need, and uses them up. */
TARGET static ryi_window_hint drain(double *terms, int count, int64_t *accumulator, int64_t *digits)
{
    int exponent = largest_exponent(terms, count);
    for (int i = 0; i < count && exponent > RYI_HIGHEST_TOP; i++)
        if (ryi_biased_exponent(terms[i]) > RYI_HIGHEST_TOP) {
            ryi_exact_add(accumulator, digits, terms[i]);
            terms[i] = 0;
        }
    for (ryi_window_hint hint = {ryi_top_for(exponent), true};; hint.holds = false) {
        const int top = ryi_top_for(exponent);
        window w;
        window_open(&w, top);
        for (int i = 0; i < count; i += LANES) {
            const reals left = window_take(&w, load_reals(RYI_DOUBLES, terms, i, LANES));
            memcpy(terms + i, &left, sizeof left);
        }
        window_flush(&w, top, count, digits);
        if (window_held(&w))
            return hint;
        exponent = largest_exponent(terms, count);
    }
}

INLINE void sum_exact(ryi_tile *tile, const ryi_step *step, source s)
{
    if (try_windows(tile, step->index, s, false))
        return;
    for (int p = 0; p <= (s.form >= RYI_FORM_PARTS); p++) {
        int64_t *accumulator = sum_words(tile, step->index + p);
        spill(s, p, tile->scratch);
        tile->hints[step->index + p] =
            drain(tile->scratch, whole_vectors(s.count), accumulator, accumulator + RYI_FIRST_DIGIT);
    }
}

STEP add_exact(ryi_tile *tile, const ryi_step *step)
{
    IF_ANY_SUM_FORM(sum_exact);
}

INLINE void sum_squares(ryi_tile *tile, const ryi_step *step, source s)
{
    if (try_windows(tile, step->index, s, true))
        return;
    int64_t *accumulator = sum_words(tile, step->index);
    ryi_window_hint *hint = &tile->hints[step->index];
    double *terms = tile->scratch;
    const int count = whole_vectors(s.count);
    s.form = RYI_FORM_VALUE;
    spill(s, 0, terms);
    int64_t outer = 0;
#pragma omp simd reduction(| : outer)
    for (int i = 0; i < count; i++) {
        outer |= ryi_square_class(terms[i]) != RYI_MEDIUM;
        terms[i] = ryi_class_square(terms[i], RYI_MEDIUM);
    }
    *hint = drain(terms, count, accumulator, ryi_class_digits(accumulator, RYI_MEDIUM));
    /* From this top on, a subnormal square is wholly below the window, so it cannot pass. */
    hint->top = (int)ryi_max(hint->top, 129);
    for (int class = RYI_SMALL; class <= RYI_LARGE && outer != 0; class += 2) {
        spill(s, 0, terms);
        EACH (i, count)
            terms[i] = ryi_class_square(terms[i], class);
        drain(terms, count, accumulator, ryi_class_digits(accumulator, class));
    }
}

STEP add_squares(ryi_tile *tile, const ryi_step *step)
{
    IF_REAL_FORM(sum_squares, RYI_FORM_SQUARE);
}
