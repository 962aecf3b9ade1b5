/* The step that updates a vector where it is, with complex parts left side by side. Part of table.inc. */

/* Vectors are combined this many at a time, which makes up for the branches on what the step is. */
enum { COMBINED = LANES == 8 ? 8 : 4 };

typedef struct combination {
    const void *x, *y;
    void *out;
    bool x_floats, y_floats, out_floats;
    bool adds, is_complex;
    reals sign, re, im; /* The factor's imaginary part is negated in the even lanes. */
} combination;

/*
 * `vectors` is a constant, and each has `count` lanes. A product with the sign is exact, so it may be fused.
 */
INLINE void combine(const combination *c, ptrdiff_t at, int vectors, int count)
{
    reals values[COMBINED];
    if (c->x_floats)
        UNROLLED (v, vectors)
            values[v] = load_reals(RYI_FLOATS, c->x, at + v * LANES, count);
    else
        UNROLLED (v, vectors)
            values[v] = load_reals(RYI_DOUBLES, c->x, at + v * LANES, count);
    if (c->is_complex)
        UNROLLED (v, vectors)
            values[v] = c->re * values[v] + c->im * swap_parts(values[v]);
    else
        UNROLLED (v, vectors)
            values[v] *= c->re;
    if (c->y_floats)
        UNROLLED (v, vectors)
            values[v] = FUSED(c->sign, values[v], load_reals(RYI_FLOATS, c->y, at + v * LANES, count));
    else if (c->adds)
        UNROLLED (v, vectors)
            values[v] = FUSED(c->sign, values[v], load_reals(RYI_DOUBLES, c->y, at + v * LANES, count));
    if (c->out_floats)
        UNROLLED (v, vectors)
            store_reals(RYI_FLOATS, c->out, at + v * LANES, count, values[v]);
    else
        UNROLLED (v, vectors)
            store_reals(RYI_DOUBLES, c->out, at + v * LANES, count, values[v]);
}

/* The scratch and the temporaries hold doubles, whatever the vectors hold. */
INLINE bool has_floats(const ryi_step *step, int slot)
{
    return step->format == RYI_FLOATS && slot < RYI_NO_SLOT;
}

STEP linear(ryi_step_tile *tile, const ryi_step *step)
{
    const bool is_complex = step->factor.im != RYI_NO_NODE;
    const double im = is_complex ? tile->uniforms[step->factor.im] : 0;
    const combination c = {tile->slots[step->in[RYI_X]],
                           tile->slots[step->in[RYI_Y]],
                           tile->slots[step->out[0]],
                           has_floats(step, step->in[RYI_X]),
                           has_floats(step, step->in[RYI_Y]),
                           has_floats(step, step->out[0]),
                           step->in[RYI_Y] != RYI_NO_SLOT,
                           is_complex,
                           broadcast(step->sign),
                           broadcast(step->factor.re != RYI_NO_NODE ? tile->uniforms[step->factor.re] : 1),
                           EVEN_LANES(broadcast(-im), broadcast(im))};
    const int count = tile->count * step->terms;
    ptrdiff_t i = 0;
    for (; i + COMBINED * LANES <= count; i += COMBINED * LANES)
        combine(&c, i, COMBINED, LANES);
    for (; i + LANES <= count; i += LANES)
        combine(&c, i, 1, LANES);
    if (i < count)
        combine(&c, i, 1, (int)(count - i));
}
