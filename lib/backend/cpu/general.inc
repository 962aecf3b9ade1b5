/* The general method for sums of type SUM, which are a ryi_part's FIELD. */

typedef SUM NAMED(vector) __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(SUM)), may_alias));
#define LANES ((int)(VECTOR_BYTES / sizeof(SUM)))
#define PANEL_ROWS ((int64_t)2 * LANES)

/* Fills [panel][k][width], padded with zeros. */
RYI_FOLDED void NAMED(pack_as)(ryi_format format, const strip *s, plane p, int64_t width, SUM *restrict to)
{
    const int64_t part = p.part * s->view->imaginary_stride;
    const SUM sign = (SUM)p.sign, addend = (SUM)p.addend;
    for (int64_t first = 0; first < s->count; first += width) {
        const int64_t filled = ryi_min(s->count - first, width);
        if (filled < width)
            memset(to, 0, (size_t)(s->depth * width) * sizeof *to);
        for (int64_t k = 0; k < s->depth; k++, to += width)
            for (int64_t i = 0; i < filled; i++)
                to[i] =
                    addend +
                    sign * (SUM)ryi_load(format, s->start, s->across[first + i] + s->along[k] + part).FIELD;
    }
}

/* The common formats get loops of their own. */
static void NAMED(pack)(const strip *s, plane p, int64_t width, SUM *to)
{
    const ryi_format format = s->view->format;
    if (format.encoding == RYI_AS_FLOAT && format.bits == 64)
        NAMED(pack_as)((ryi_format){RYI_AS_FLOAT, 64, 1}, s, p, width, to);
    else if (format.encoding == RYI_AS_FLOAT && format.bits == 32)
        NAMED(pack_as)((ryi_format){RYI_AS_FLOAT, 32, 1}, s, p, width, to);
    else if (format.encoding == RYI_AS_SIGNED && format.bits == 8)
        NAMED(pack_as)((ryi_format){RYI_AS_SIGNED, 8, 1}, s, p, width, to);
    else
        NAMED(pack_as)(format, s, p, width, to);
}

/* Adds the product of two planes to column-major sums. Arithmetic bounds it: the sums stay in registers. */
VECTORISED static void NAMED(multiply)(const SUM *a, const SUM *b, const tile *t, int64_t depth, SUM *sums,
                                       int64_t height)
{
    for (int64_t column = 0; column < t->columns; column += PANEL_COLUMNS)
        for (int64_t row = 0; row < t->rows; row += PANEL_ROWS) {
            const NAMED(vector) *x = (const NAMED(vector) *)(a + row * depth);
            const SUM *y = b + column * depth;
            NAMED(vector) upper[PANEL_COLUMNS] = {0}, lower[PANEL_COLUMNS] = {0};
            for (int64_t k = 0; k < depth; k++, x += 2, y += PANEL_COLUMNS) {
#pragma GCC unroll 4
                for (int j = 0; j < PANEL_COLUMNS; j++) {
                    upper[j] += x[0] * y[j];
                    lower[j] += x[1] * y[j];
                }
            }
#pragma GCC unroll 4
            for (int j = 0; j < PANEL_COLUMNS; j++) {
                NAMED(vector) *sum = (NAMED(vector) *)(sums + (column + j) * height + row);
                sum[0] += upper[j];
                sum[1] += lower[j];
            }
        }
}

static void NAMED(sum_slice)(const state *s, const tile *t, int64_t first, int64_t end, SUM *sums,
                             SUM *planes)
{
    const ryi_general *g = &s->g;
    const recipe *r = &s->recipe;
    const int64_t a_plane = s->height * s->depth, b_plane = s->width * s->depth;
    SUM *a = planes, *b = planes + r->a_planes * a_plane;
    strip rows, columns;
    open_strip(g, &g->a, g->a.rows, t->entry, t->row, t->rows, &rows);
    open_strip(g, &g->b, g->b.columns, t->entry, t->column, t->columns, &columns);
    for (int64_t k = first; k < end; k += DEPTH) {
        const int64_t depth = rows.depth = columns.depth = ryi_min(end - k, DEPTH);
        list_offsets(g->a.columns, 0, k, depth, rows.along);
        list_offsets(g->b.rows, 0, k, depth, columns.along);
        for (int p = 0; p < r->a_planes; p++)
            NAMED(pack)(&rows, r->a[p], PANEL_ROWS, a + p * a_plane);
        for (int p = 0; p < r->b_planes; p++)
            NAMED(pack)(&columns, r->b[p], PANEL_COLUMNS, b + p * b_plane);
        for (const term *e = r->terms; e < r->terms + r->term_count; e++)
            NAMED(multiply)
        (a + e->a * a_plane, b + e->b * b_plane, t, depth, sums + e->sum * s->height * s->width, s->height);
    }
}

/* Leaves a lane's sums at the start of `scratch`, as a plane for each part. */
static void NAMED(sum_lane)(const state *s, const ryi_scalars *scalars, const tile *t, SUM *scratch)
{
    const ryi_general *g = &s->g;
    const int64_t values = s->height * s->width * g->accumulator.parts;
    const int64_t first = t->lane * g->lane_depth, end = ryi_min(first + g->lane_depth, g->k);
    memset(scratch, 0, (size_t)values * sizeof *scratch);
    for (int64_t k = first; k < end && ryi_multiplies(g, scalars); k += g->slice_depth) {
        SUM *slice = k == first ? scratch : memset(scratch + values, 0, (size_t)values * sizeof *scratch);
        NAMED(sum_slice)(s, t, k, ryi_min(k + g->slice_depth, end), slice, scratch + 2 * values);
        for (int64_t i = 0; i < values && k != first; i++)
            scratch[i] += slice[i];
    }
}

/* Moves a tile's sums to its lane of the workspace, or adds that lane's to them. */
static void NAMED(exchange)(const state *s, const tile *t, bool out, SUM *sums)
{
    const ryi_general *g = &s->g;
    const int parts = g->accumulator.parts;
    for (int p = 0; p < parts; p++)
        for (int64_t j = 0; j < t->columns; j++) {
            SUM *kept =
                (SUM *)g->workspace + ryi_workspace_index(g, t->lane, t->entry, t->row, t->column + j);
            SUM *column = sums + (p * s->width + j) * s->height;
            for (int64_t i = 0; i < t->rows; i++)
                if (out)
                    kept[i * parts + p] = column[i];
                else
                    column[i] += kept[i * parts + p];
        }
}

static void NAMED(finish)(const state *s, const ryi_scalars *given, const tile *t, const SUM *sums)
{
    /* Copies, which the stores cannot alias. */
    const ryi_general g = s->g;
    const ryi_scalars scalars = *given;
    for (int64_t j = 0; j < t->columns; j++)
        for (int64_t i = 0; i < t->rows; i++) {
            ryi_number sum = {.re.FIELD = sums[j * s->height + i]};
            if (g.accumulator.parts == 2)
                sum.im.FIELD = sums[(s->width + j) * s->height + i];
            ryi_finish(&g, &scalars, t->entry, t->row + i, t->column + j, sum);
        }
}

/* One thread's share of the product. */
static void NAMED(share)(const state *s, const ryi_scalars *scalars, void *scratch)
{
    const ryi_general *g = &s->g;
    const int64_t tiles = count_tiles(g), tasks = tiles * g->lanes;
#pragma omp for schedule(guided)
    for (int64_t task = 0; task < tasks; task++) {
        const tile t = tile_of(g, task);
        NAMED(sum_lane)(s, scalars, &t, scratch);
        if (g->lanes == 1)
            NAMED(finish)(s, scalars, &t, scratch);
        else
            NAMED(exchange)(s, &t, true, scratch);
    }
    if (g->lanes == 1)
        return;
#pragma omp for schedule(guided)
    for (int64_t task = 0; task < tiles; task++) {
        tile t = tile_of(g, task);
        memset(scratch, 0, (size_t)(s->height * s->width * g->accumulator.parts) * sizeof(SUM));
        for (; t.lane < g->lanes; t.lane++)
            NAMED(exchange)(s, &t, false, scratch);
        NAMED(finish)(s, scalars, &t, scratch);
    }
}

#undef LANES
#undef PANEL_ROWS
#undef SUM
#undef FIELD
#undef NAMED
