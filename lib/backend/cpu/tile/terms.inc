/* Makes the terms of sums and maxima in vector registers, from wherever their operands are. Part of
 * table.inc. */

typedef double reals __attribute__((vector_size(LANES * sizeof(double))));
typedef uint64_t words __attribute__((vector_size(LANES * sizeof(double))));
typedef int32_t halves __attribute__((vector_size(LANES * sizeof(double))));

/* The form and format are constants wherever this is used, so each pair of them gets its own loops. */
typedef struct source {
    ryi_form form;
    ryi_slot_format format;
    const void *in[RYI_STEP_INPUTS];
    int count;
} source;

typedef struct parts {
    reals part[2];
} parts;

INLINE source source_of(const ryi_step_tile *tile, const ryi_step *step, ryi_form form,
                        ryi_slot_format format)
{
    void *const *slots = tile->slots;
    return (source){form,
                    format,
                    {slots[step->in[0]], slots[step->in[1]], slots[step->in[2]], slots[step->in[3]]},
                    tile->count * step->terms};
}

/* Calls `job` on the step's source, if that has the form `wanted`. */
#define IN_FORMAT(job, wanted, held)                      \
    if (step->form == (wanted) && step->format == (held)) \
    job(tile, step, source_of(tile, step, wanted, held))
#define IF_REAL_FORM(job, wanted)        \
    IN_FORMAT(job, wanted, RYI_DOUBLES); \
    IN_FORMAT(job, wanted, RYI_FLOATS)
#define IF_COMPLEX_FORM(job, wanted)          \
    IN_FORMAT(job, wanted, RYI_DOUBLES);      \
    IN_FORMAT(job, wanted, RYI_DOUBLE_PAIRS); \
    IN_FORMAT(job, wanted, RYI_FLOAT_PAIRS)

INLINE bool of_floats(ryi_slot_format format)
{
    return format == RYI_FLOATS || format == RYI_FLOAT_PAIRS;
}

INLINE bool of_pairs(ryi_slot_format format)
{
    return format >= RYI_DOUBLE_PAIRS;
}

INLINE int element_bytes(source s)
{
    return (of_floats(s.format) ? 4 : 8) * (of_pairs(s.format) ? 2 : 1);
}

INLINE bool reads_y(ryi_form form)
{
    return form == RYI_FORM_PRODUCT || form == RYI_FORM_REAL_DOT || form == RYI_FORM_DOT;
}

INLINE double number_at(ryi_slot_format format, const void *from, ptrdiff_t at)
{
    return of_floats(format) ? (double)((const float *)from)[at] : ((const double *)from)[at];
}

/* Fewer than LANES numbers, then zeros. */
#ifdef LOAD_FEW
INLINE reals load_few(ryi_slot_format format, const void *from, ptrdiff_t at, int count)
{
    return LOAD_FEW(of_floats(format), (const char *)from + at * (of_floats(format) ? 4 : 8),
                    count > 0 ? count : 0);
}
#else
TARGET __attribute__((noinline)) static reals load_few(ryi_slot_format format, const void *from, ptrdiff_t at,
                                                       int count)
{
    reals values = {0};
    for (int l = 0; l < count; l++)
        values[l] = number_at(format, from, at + l);
    return values;
}
#endif

INLINE reals load_reals(ryi_slot_format format, const void *from, ptrdiff_t at, int count)
{
    if (count < LANES)
        return load_few(format, from, at, count);
    if (of_floats(format))
        return WIDEN((const float *)from + at);
    reals values;
    memcpy(&values, (const double *)from + at, sizeof values);
    return values;
}

INLINE void store_reals(ryi_slot_format format, void *to, ptrdiff_t at, int count, reals values)
{
    if (count == LANES && of_floats(format))
        NARROW((float *)to + at, values);
    else if (count == LANES)
        memcpy((double *)to + at, &values, sizeof values);
    for (int l = 0; l < count % LANES; l++)
        if (of_floats(format))
            ((float *)to)[at + l] = (float)values[l];
        else
            ((double *)to)[at + l] = values[l];
}

/* Pairs come out of order, but in the same order for every operand. */
INLINE parts load_operand(source s, int which, ptrdiff_t at, int count)
{
    if (of_pairs(s.format)) {
        const reals low = load_reals(s.format, s.in[which], 2 * at, 2 * count);
        const reals high = load_reals(s.format, s.in[which], 2 * at + LANES, 2 * count - LANES);
        return (parts){{EVEN_LANES(low, high), ODD_LANES(low, high)}};
    }
    const reals re = load_reals(s.format, s.in[which], at, count);
    return (parts){
        {re, s.form >= RYI_FORM_ABS2 ? load_reals(s.format, s.in[RYI_X_IM + which], at, count) : re}};
}

INLINE reals magnitudes(reals values)
{
    return (reals)((words)values & ~(uint64_t)0 >> 1);
}

/* Products of floats are exact, so fusing them changes nothing. */
INLINE reals add_product(source s, reals a, reals b, reals c)
{
    return of_floats(s.format) ? (reals)FUSED(a, b, c) : a * b + c;
}

/*
 * Intel's first-level cache has too few misses in flight to hide memory, so a line goes to the second level
 * first. On AMD's processors two stages cost up to a fifth of the bandwidth.
 */
INLINE bool prefetches_in_stages(void)
{
#ifdef __x86_64__
    return __builtin_cpu_is("intel");
#else
    return false;
#endif
}

/* An exact term takes so many instructions that the processor has few loads in flight. */
INLINE void foresee_line(const void *at, bool staged)
{
    enum { FAR = 8192, NEAR = 1024 };
    if (staged)
        __builtin_prefetch((const char *)at + FAR, 0, 2);
    __builtin_prefetch((const char *)at + (staged ? NEAR : FAR));
}

INLINE void foresee_terms(source s, ptrdiff_t at, int count, bool staged)
{
    enum { LINE = 64 };
    const int bytes = element_bytes(s);
    const int operands = reads_y(s.form) ? 2 : 1, lines = (bytes * count + LINE - 1) / LINE;
    UNROLLED (which, operands)
        UNROLLED (line, lines)
            foresee_line((const char *)s.in[which] + at * bytes + line * LINE, staged);
}

/* Up to LANES terms from element `at`, then zeros. A modulus is left squared, and a larger part as both. */
INLINE parts load_terms(source s, ptrdiff_t at, int count)
{
    const parts x = load_operand(s, RYI_X, at, count),
                y = reads_y(s.form) ? load_operand(s, RYI_Y, at, count) : x;
    if (s.form == RYI_FORM_VALUE || s.form == RYI_FORM_PARTS)
        return x;
    if (s.form == RYI_FORM_ABSOLUTE || s.form == RYI_FORM_LARGER_PART)
        return (parts){{magnitudes(x.part[0]), magnitudes(x.part[1])}};
    const reals first = x.part[0] * y.part[0];
    if (s.form < RYI_FORM_ABS2)
        return (parts){{first}};
    return (parts){{add_product(s, x.part[1], y.part[1], first),
                    add_product(s, x.part[0], y.part[1], -(x.part[1] * y.part[0]))}};
}

/* Unlike a sum with zeros, this keeps the sign of a zero. */
INLINE reals broadcast(double value)
{
    return value - (reals){0};
}

INLINE reals swap_parts(reals pairs)
{
    return SWAP_PARTS(pairs);
}

INLINE reals conjugates(reals pairs)
{
    return pairs * EVEN_LANES(broadcast(1), broadcast(-1));
}

INLINE bool any_bits(words lanes)
{
    return ANY_BITS(lanes);
}

INLINE double sum_of_lanes(reals lanes)
{
    lanes += swap_parts(lanes);
    double sums[2] = {lanes[0], LANES > 2 ? lanes[LANES / 2] : 0};
#pragma GCC unroll 2
    for (int l = 2; l < LANES / 2; l += 2) {
        sums[0] += lanes[l];
        sums[1] += lanes[l + LANES / 2];
    }
    return sums[0] + sums[1];
}
