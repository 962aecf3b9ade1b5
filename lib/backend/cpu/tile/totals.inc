/* The steps that add a tile to a sum or a maximum. Part of table.inc. */

typedef double reals __attribute__((vector_size(LANES * sizeof(double))));
typedef uint64_t words __attribute__((vector_size(LANES * sizeof(double))));

/* `count` values from 1 to LANES, then zeros. */
INLINE reals load_reals(const double *from, int count)
{
    reals values = {0};
    memcpy(&values, from, (size_t)count * sizeof *from);
    return values;
}

typedef enum term_form { PLAIN, PRODUCT, SQUARE } term_form;

INLINE reals load_terms(term_form form, const double *a, const double *b, int at, int count)
{
    const reals first = load_reals(a + at, count);
    return form == PLAIN ? first : first * (form == SQUARE ? first : load_reals(b + at, count));
}

INLINE uint64_t any_bits(words lanes)
{
    uint64_t bits = 0;
    for (int l = 0; l < LANES; l++)
        bits |= lanes[l];
    return bits;
}

INLINE double sum_fast(term_form form, const double *a, const double *b, int count)
{
    /* Enough independent sums to hide the latency of an addition. */
    enum { CHAINS = 8 };
    reals sums[CHAINS] = {{0}};
    int i = 0;
    for (; i + CHAINS * LANES <= count; i += CHAINS * LANES)
#pragma GCC unroll 8
        for (int c = 0; c < CHAINS; c++)
            sums[c] += load_terms(form, a, b, i + c * LANES, LANES);
    reals all = ((sums[0] + sums[1]) + (sums[2] + sums[3])) + ((sums[4] + sums[5]) + (sums[6] + sums[7]));
    for (; i + LANES <= count; i += LANES)
        all += load_terms(form, a, b, i, LANES);
    if (i < count)
        all += load_terms(form, a, b, i, count - i);
    double sum = 0;
    for (int l = 0; l < LANES / 2; l++)
        sum += all[l] + all[l + LANES / 2];
    return sum;
}

STEP add_fast(ryi_tile *tile, const ryi_step *step)
{
    const double *a = tile->slots[step->in[0]], *b = tile->slots[step->in[1]];
    int64_t *word = tile->partial + ryi_sum_word(tile->program->layout, step->index);
    const double sum =
        b == NULL ? sum_fast(PLAIN, a, b, tile->count)
                  : (a == b ? sum_fast(SQUARE, a, b, tile->count) : sum_fast(PRODUCT, a, b, tile->count));
    *word = ryi_double_word(ryi_word_double(*word) + sum);
}

typedef struct window {
    reals pivots[RYI_LEVELS];
    words sums[RYI_LEVELS];
    words escaped; /* Has sign or exponent bits set if a term was above the window, or not finite. */
    words left;    /* Has other bits than the sign set if a term had bits below the window. */
    uint64_t vectors;
} window;

INLINE reals window_take(window *w, term_form form, const double *a, const double *b, int at, int count)
{
    reals terms = load_terms(form, a, b, at, count), rounded;
    /* A square that underflows to zero leaves no remainder, but must not pass. */
    if (form == SQUARE)
        w->left |= (words)(terms == 0) & (words)load_reals(a + at, count);
    RYI_SPLIT(terms, w->pivots[0], rounded);
    w->sums[0] += (words)rounded;
    w->escaped |= (words)rounded ^ (words)w->pivots[0];
    RYI_SPLIT(terms, w->pivots[1], rounded);
    w->sums[1] += (words)rounded;
    w->left |= (words)terms;
    return terms;
}

/* Passes terms through the window at `top`. What is left of each goes to `rest`, if that is not NULL. */
INLINE window window_run(int top, term_form form, const double *a, const double *b, int count, double *rest)
{
    window w = {.vectors = (uint64_t)(count + LANES - 1) / LANES};
    for (int level = 0; level < RYI_LEVELS; level++)
        w.pivots[level] += ryi_double(ryi_pivot_bits(top, level));
    int i = 0;
#pragma GCC unroll 2
    for (; i + LANES <= count; i += LANES) {
        const reals left = window_take(&w, form, a, b, i, LANES);
        if (rest != NULL)
            memcpy(rest + i, &left, sizeof left);
    }
    if (i < count) {
        const reals left = window_take(&w, form, a, b, i, count - i);
        if (rest != NULL)
            memcpy(rest + i, &left, sizeof left);
    }
    return w;
}

INLINE void window_flush(const window *w, int top, int64_t *digits)
{
    for (int level = 0; level < RYI_LEVELS; level++) {
        uint64_t sum = -w->vectors * LANES * ryi_pivot_bits(top, level);
        for (int l = 0; l < LANES; l++)
            sum += w->sums[level][l];
        ryi_exact_add_integer(digits, (int64_t)sum, ryi_level_position(top, level));
    }
}

/* Adds the terms only if the window at `top` takes all of them whole. */
INLINE bool try_window(int top, term_form form, const double *a, const double *b, int count, int64_t *digits)
{
    const window w = window_run(top, form, a, b, count, NULL);
    if (any_bits(w.escaped >> 52 | w.left << 1) != 0)
        return false;
    window_flush(&w, top, digits);
    return true;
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

/* Adds any terms, through as many windows as they need, and uses them up. */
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
        const window w = window_run(top, PLAIN, terms, NULL, count, terms);
        window_flush(&w, top, digits);
        if (any_bits(w.left << 1) == 0)
            return hint;
        exponent = largest_exponent(terms, count);
    }
}

STEP add_exact(ryi_tile *tile, const ryi_step *step)
{
    const double *a = tile->slots[step->in[0]], *b = tile->slots[step->in[1]];
    int64_t *accumulator = tile->partial + ryi_sum_word(tile->program->layout, step->index);
    int64_t *digits = accumulator + RYI_FIRST_DIGIT;
    ryi_window_hint *hint = &tile->hints[step->index];
    double *terms = tile->scratch;
    const int count = tile->count;
    if (hint->holds && (b == NULL ? try_window(hint->top, PLAIN, a, b, count, digits)
                                  : try_window(hint->top, PRODUCT, a, b, count, digits)))
        return;
    if (b == NULL)
        memcpy(terms, a, (size_t)count * sizeof *a);
    else
        EACH (i, count)
            terms[i] = a[i] * b[i];
    *hint = drain(terms, count, accumulator, digits);
}

STEP add_squares(ryi_tile *tile, const ryi_step *step)
{
    const double *values = tile->slots[step->in[0]];
    int64_t *accumulator = tile->partial + ryi_sum_word(tile->program->layout, step->index);
    ryi_window_hint *hint = &tile->hints[step->index];
    double *terms = tile->scratch;
    const int count = tile->count;
    /* From this top on, a subnormal square is wholly below the window, so it cannot pass. */
    if (hint->holds && hint->top > 128 &&
        try_window(hint->top, SQUARE, values, NULL, count, ryi_class_digits(accumulator, RYI_MEDIUM)))
        return;
    int64_t outer = 0;
#pragma omp simd reduction(| : outer)
    for (int i = 0; i < count; i++) {
        outer |= ryi_square_class(values[i]) != RYI_MEDIUM;
        terms[i] = ryi_class_square(values[i], RYI_MEDIUM);
    }
    *hint = drain(terms, count, accumulator, ryi_class_digits(accumulator, RYI_MEDIUM));
    for (int class = RYI_SMALL; class <= RYI_LARGE && outer != 0; class += 2) {
        EACH (i, count)
            terms[i] = ryi_class_square(values[i], class);
        drain(terms, count, accumulator, ryi_class_digits(accumulator, class));
    }
}

STEP maximize(ryi_tile *tile, const ryi_step *step)
{
    const double *values = tile->slots[step->in[0]], *companions = tile->slots[step->in[1]];
    int64_t *best = tile->partial + ryi_extreme_word(tile->program->layout, step->index);
    const int count = tile->count;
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
    ryi_extreme_write(best, (ryi_extreme){largest, tile->first - tile->origin + place,
                                          companions != NULL ? companions[place] : 0});
}
