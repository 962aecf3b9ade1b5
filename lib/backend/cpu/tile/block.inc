/* The steps of a block dot. Part of table.inc. */

STEP block_exact(ryi_step_tile *tile, const ryi_step *step)
{
    const ryi_program *program = tile->program;
    ryi_step pair = *step;
    for (pair.in[RYI_Y] = program->rows; pair.in[RYI_Y] < program->vector_count; pair.in[RYI_Y]++)
        for (pair.in[RYI_X] = 0; pair.in[RYI_X] < program->rows; pair.in[RYI_X]++) {
            add_exact_terms(tile, &pair);
            pair.index += step->form == RYI_FORM_DOT ? 2 : 1;
        }
}

/*
 * Fast mode reads vectors as lines of reals, and keeps a patch of their products in registers. A complex y
 * gives two lines: itself, for the real part, and itself with its parts swapped, for the imaginary one.
 */
enum { PATCH_ROWS = 4, PATCH_LINES = LANES == 8 ? 4 : 2 };

/* Constants wherever this is used. */
typedef struct patch {
    ryi_slot_format format;
    int width; /* Reals in an element. */
    int rows, lines;
} patch;

INLINE void patch_take(patch p, void *const *x, void *const *y, ptrdiff_t at, int count,
                       reals sums[][PATCH_LINES])
{
    reals lines[PATCH_LINES];
    UNROLLED (l, p.lines)
        lines[l] =
            l % p.width == 0 ? load_reals(p.format, y[l / p.width], at, count) : swap_parts(lines[l & ~1]);
    UNROLLED (r, p.rows) {
        const reals row = load_reals(p.format, x[r], at, count);
        UNROLLED (l, p.lines)
            sums[r][l] = FUSED(row, lines[l], sums[r][l]);
    }
}

/* Two sums of lanes cost little more than one. */
INLINE void add_to_two_words(int64_t *word, reals a, reals b)
{
    typedef double pair __attribute__((vector_size(2 * sizeof(double)), aligned(sizeof(double)), may_alias));
    const reals both = EVEN_LANES(a, b) + ODD_LANES(a, b);
    pair total = {both[0], both[1]};
    UNROLLED (l, LANES / 2 - 1)
        total += (pair){both[2 * l + 2], both[2 * l + 3]};
    *(pair *)word += total;
}

INLINE void add_patch(const ryi_step_tile *tile, patch p, int row, int column)
{
    const int rows = tile->program->rows, count = tile->count * p.width;
    void *const *x = tile->slots + row, *const *y = tile->slots + rows + column;
    reals sums[PATCH_ROWS][PATCH_LINES];
    UNROLLED (r, p.rows)
        UNROLLED (l, p.lines)
            sums[r][l] = broadcast(0);
    const int whole = count / LANES * LANES;
    if (whole < count)
        patch_take(p, x, y, whole, count - whole, sums);
    for (ptrdiff_t i = 0; i < whole; i += LANES)
        patch_take(p, x, y, i, LANES, sums);
    int64_t *first = sum_words(tile, (column * rows + row) * p.width);
    UNROLLED (r, p.rows)
        UNROLLED (l, p.lines) {
            int64_t *word = &first[(l / p.width * rows + r) * p.width];
            if (p.width == 2 && l % 2 == 0)
                add_to_two_words(word, sums[r][l], conjugates(sums[r][l | 1]));
            else if (p.width == 1 && p.rows == 1)
                add_to_word(word, sum_of_lanes(sums[r][l]));
            else if (p.width == 1 && r % 2 == 0)
                add_to_two_words(word, sums[r][l], sums[r | 1][l]);
        }
}

INLINE void add_columns(const ryi_step_tile *tile, ryi_slot_format format, int width, int column, int lines)
{
    const int rows = tile->program->rows;
    int row = 0;
    for (; row + PATCH_ROWS <= rows; row += PATCH_ROWS)
        add_patch(tile, (patch){format, width, PATCH_ROWS, lines}, row, column);
    if ((rows & 2) != 0)
        add_patch(tile, (patch){format, width, 2, lines}, row, column);
    if ((rows & 1) != 0)
        add_patch(tile, (patch){format, width, 1, lines}, rows - 1, column);
}

INLINE void add_block(const ryi_step_tile *tile, ryi_slot_format format, int width)
{
    const int lines = (tile->program->vector_count - tile->program->rows) * width;
    int line = 0;
    for (; line + PATCH_LINES <= lines; line += PATCH_LINES)
        add_columns(tile, format, width, line / width, PATCH_LINES);
    if (lines % PATCH_LINES >= 2)
        add_columns(tile, format, width, line / width, 2);
    if ((lines & 1) != 0)
        add_columns(tile, format, 1, lines - 1, 1);
}

STEP block_fast(ryi_step_tile *tile, const ryi_step *step)
{
    if (step->format == RYI_DOUBLES)
        add_block(tile, RYI_DOUBLES, 1);
    else if (step->format == RYI_FLOATS)
        add_block(tile, RYI_FLOATS, 1);
    else if (step->format == RYI_DOUBLE_PAIRS)
        add_block(tile, RYI_DOUBLES, 2);
    else
        add_block(tile, RYI_FLOATS, 2);
}
