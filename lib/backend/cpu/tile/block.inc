/* The steps of a block dot. Part of table.inc. */

STEP block_exact(ryi_tile *tile, const ryi_step *step)
{
    const ryi_program *program = tile->program;
    ryi_step pair = *step;
    for (pair.in[RYI_Y] = program->rows; pair.in[RYI_Y] < program->vector_count; pair.in[RYI_Y]++)
        for (pair.in[RYI_X] = 0; pair.in[RYI_X] < program->rows; pair.in[RYI_X]++) {
            add_exact(tile, &pair);
            pair.index += step->form == RYI_FORM_DOT ? 2 : 1;
        }
}

/* In fast mode each part of a vector is a line of doubles. A patch of their products stays in registers. */
enum { PATCH_ROWS = 4, PATCH_COLUMNS = LANES == 8 ? 4 : 2 };

#define EACH_OF(i, count) _Pragma("GCC unroll 4") for (int i = 0; i < (count); i++)

typedef struct patch {
    int rows, columns; /* Constants. */
    const double *x[PATCH_ROWS], *y[PATCH_COLUMNS];
    reals sums[PATCH_ROWS][PATCH_COLUMNS];
} patch;

INLINE void patch_take(patch *p, ptrdiff_t at, int count)
{
    reals y[PATCH_COLUMNS];
    EACH_OF(c, p->columns)
    y[c] = load_reals(RYI_DOUBLES, p->y[c], at, count);
    EACH_OF(r, p->rows)
    {
        const reals x = load_reals(RYI_DOUBLES, p->x[r], at, count);
        EACH_OF(c, p->columns)
        p->sums[r][c] = FUSED(x, y[c], p->sums[r][c]);
    }
}

/* `shift` is 1 for complex vectors, whose lines are real and imaginary in turn. */
INLINE void add_line_product(const ryi_tile *tile, int shift, int row, int column, double product)
{
    const int pair = (column >> shift) * tile->program->rows + (row >> shift);
    add_to_word(sum_words(tile, (pair << shift) + ((row ^ column) & shift)),
                (row & ~column & shift) != 0 ? -product : product);
}

INLINE void add_patch(const ryi_tile *tile, int shift, int row, int column, int rows, int columns)
{
    const int *x_slots = tile->schedule->slots, *y_slots = x_slots + (tile->program->rows << shift);
    const int count = tile->count;
    patch p = {.rows = rows, .columns = columns};
    EACH_OF(r, rows)
    p.x[r] = tile->slots[x_slots[row + r]];
    EACH_OF(c, columns)
    p.y[c] = tile->slots[y_slots[column + c]];
    if (count % LANES != 0)
        patch_take(&p, 0, count % LANES);
    for (ptrdiff_t i = count % LANES; i < count; i += LANES)
        patch_take(&p, i, LANES);
    EACH_OF(r, rows)
    EACH_OF(c, columns)
    add_line_product(tile, shift, row + r, column + c, sum_of_lanes(p.sums[r][c]));
}

INLINE void add_columns(const ryi_tile *tile, int shift, int column, int columns)
{
    const int rows = tile->program->rows << shift;
    int row = 0;
    for (; row + PATCH_ROWS <= rows; row += PATCH_ROWS)
        add_patch(tile, shift, row, column, PATCH_ROWS, columns);
    if ((rows & 2) != 0)
        add_patch(tile, shift, row, column, 2, columns);
    if ((rows & 1) != 0)
        add_patch(tile, shift, rows - 1, column, 1, columns);
}

STEP block_fast(ryi_tile *tile, const ryi_step *step)
{
    const int shift = step->form == RYI_FORM_DOT;
    const int columns = (tile->program->vector_count - tile->program->rows) << shift;
    int column = 0;
    for (; column + PATCH_COLUMNS <= columns; column += PATCH_COLUMNS)
        add_columns(tile, shift, column, PATCH_COLUMNS);
    if (columns % PATCH_COLUMNS >= 2)
        add_columns(tile, shift, column, 2);
    if ((columns & 1) != 0)
        add_columns(tile, shift, columns - 1, 1);
}
