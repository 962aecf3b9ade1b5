/*
 * The kernels for one precision and one width of vector. Part of widths.inc, which defines REAL and BYTES.
 * There are no masks: a column that is not whole vectors ends in one that overlaps its neighbour.
 */
#define vector OWN(vector)
#define LANES (BYTES / (int)sizeof(REAL))

typedef REAL vector __attribute__((vector_size(BYTES), aligned(sizeof(REAL)), may_alias));

#define AT(address) (*(vector *)(address))
#define FACTOR(name) AT(sweep->factors[name])

/*
 * Fixes a value in a register, at this point. GCC would otherwise load a vector again for each product that
 * it is in, which is slow across cache lines, and put all of a patch's stores after all of its arithmetic.
 */
INLINE vector OWN(held)(vector value)
{
#if defined __x86_64__ && BYTES >= 16
    __asm__ volatile("" : "+v"(value));
#endif
    return value;
}

INLINE vector OWN(swapped)(vector value)
{
    vector swapped = value;
    UNROLLED (lane, LANES)
        swapped[lane] = value[(lane ^ 1) % LANES];
    return swapped;
}

INLINE vector OWN(scaled)(const vector factor[2], int parts, vector value)
{
    return parts == 1 ? value * factor[0] : value * factor[0] + OWN(swapped)(value) * factor[1];
}

/* Leaves each complex column, times alpha, in the first of its two sums. */
INLINE void OWN(join)(const ryi_entries *sweep, int height, int columns, vector sums[][RYI_MOST_HEIGHT])
{
    UNROLLED (j, columns)
        UNROLLED (v, height)
            sums[2 * j][v] = sums[2 * j][v] * FACTOR(RYI_SIGNS) +
                             OWN(swapped)(sums[2 * j + 1][v]) * FACTOR(RYI_SIGNS_CROSS);
    if (sweep->alpha_is_one)
        return;
    const vector alpha[] = {FACTOR(RYI_ALPHA), FACTOR(RYI_ALPHA_CROSS)};
    UNROLLED (j, columns)
        UNROLLED (v, height)
            sums[2 * j][v] = OWN(scaled)(alpha, 2, sums[2 * j][v]);
}

/* From one vector of a column to the first. */
#define PLACE(v) ((v) > 0 && (v) == height - 1 ? last : (ptrdiff_t)(v)*BYTES)

/*
 * Column by column, so that the stores overlap the arithmetic. All of a column of C is read before any of D's
 * is written, as they may be one matrix. `reads_c` is a constant wherever this is used.
 */
INLINE void OWN(finish)(const ryi_entries *sweep, const ryi_patch *patch, int entry, int parts, int height,
                        int columns, bool reads_c, vector sums[][RYI_MOST_HEIGHT])
{
    const ptrdiff_t last = patch->last, ldc = sweep->across[RYI_C], ldd = sweep->across[RYI_D];
    const vector alpha = OWN(held)(FACTOR(RYI_ALPHA));
    const vector beta[] = {FACTOR(RYI_BETA), FACTOR(RYI_BETA + parts - 1)};
    char *d = start_of(sweep, patch, RYI_D, entry), *c = reads_c ? start_of(sweep, patch, RYI_C, entry) : d;
    UNROLLED (j, columns) {
        vector column[RYI_MOST_HEIGHT];
        if (reads_c)
            c = in_register(j == 0 ? c : c + ldc);
        UNROLLED (v, height) {
            column[v] = sums[j * parts][v];
            if (parts == 1)
                column[v] *= alpha;
            if (reads_c)
                column[v] += OWN(scaled)(beta, parts, AT(c + PLACE(v)));
        }
        d = in_register(j == 0 ? d : d + ldd);
        UNROLLED (v, height)
            AT(d + PLACE(v)) = OWN(held)(column[v]);
    }
}

INLINE void OWN(outer)(const ryi_entries *sweep, const ryi_patch *patch, int parts, int height, int columns)
{
    const ptrdiff_t last = patch->last, lda = sweep->across[RYI_A];
    const bool prefetches = height * columns * parts * BYTES >= LEAST_PREFETCHING_BYTES && sweep->prefetches;
    const ptrdiff_t b_down = sweep->down[RYI_B], b_across = sweep->across[RYI_B];
    for (int entry = 0, count = sweep->count; entry < count; entry++) {
        const char *a = start_of(sweep, patch, RYI_A, entry), *b = start_of(sweep, patch, RYI_B, entry);
        vector sums[RYI_MOST_LINES][RYI_MOST_HEIGHT], column[RYI_MOST_HEIGHT];
        UNROLLED (l, columns * parts)
            UNROLLED (v, height)
                sums[l][v] = (vector){0};
        const char *streams[RYI_STREAMS] = {0};
        if (SELDOM(prefetches))
            start_streams(sweep, patch, entry, streams);
        for (int64_t h = sweep->k; h > 0; h--, a += lda, b += b_down) {
            if (SELDOM(prefetches))
                prefetch(patch, streams);
            UNROLLED (v, height)
                column[v] = OWN(held)(AT(a + PLACE(v)));
            UNROLLED (l, columns * parts)
                UNROLLED (v, height)
                    sums[l][v] += column[v] * ((const REAL *)(b + l / parts * b_across))[l % parts];
        }
        if (parts == 2)
            OWN(join)(sweep, height, columns, sums);
        if (sweep->reads_c)
            OWN(finish)(sweep, patch, entry, parts, height, columns, true, sums);
        else
            OWN(finish)(sweep, patch, entry, parts, height, columns, false, sums);
    }
}

#if BYTES == WIDEST
#define OWN_HEIGHT HEIGHT
#else
#define OWN_HEIGHT 2
#endif
KERNEL_TABLE(outer, OWN_HEIGHT)
#undef OWN_HEIGHT

#if BYTES == WIDEST
/* A complex dot has two sums: of a times b, lane by lane, and of a times b with its parts swapped. */
TARGET static void OWN(add_lanes)(const ryi_entries *sweep, const ryi_patch *patch, int parts, int height,
                                  int columns, const vector *sums)
{
    const REAL a_sign = parts == 1 ? 1 : FACTOR(RYI_SIGNS)[1];
    const REAL b_sign = parts == 1 ? 1 : FACTOR(RYI_SIGNS_CROSS)[1];
    for (int l = 0; l < columns * parts; l++) {
        REAL *d = (REAL *)(start_of(sweep, patch, RYI_D, 0) + l / parts * sweep->across[RYI_D]);
        const REAL even_sign = l % parts == 0 ? 1 : b_sign;
        const REAL odd_sign = parts == 1 ? 1 : l % 2 == 0 ? -a_sign * b_sign : a_sign;
        for (int r = 0; r < height; r++, sums++) {
            typedef REAL pair
                __attribute__((vector_size(2 * sizeof(REAL)), aligned(sizeof(REAL)), may_alias));
            pair total = {0};
            UNROLLED (p, LANES / 2)
                total += ((const pair *)sums)[p];
            d[r * parts + l % parts] = even_sign * total[0] + odd_sign * total[1];
        }
    }
}

INLINE void OWN(dot)(const ryi_entries *sweep, const ryi_patch *patch, int parts, int height, int columns)
{
    const char *a = start_of(sweep, patch, RYI_A, 0), *b = start_of(sweep, patch, RYI_B, 0);
    const bool prefetches = sweep->prefetches;
    const ptrdiff_t a_down = sweep->down[RYI_A], b_across = sweep->across[RYI_B];
    vector sums[RYI_MOST_LINES][RYI_MOST_HEIGHT], rows[RYI_MOST_HEIGHT];
    UNROLLED (l, columns * parts)
        UNROLLED (r, height)
            sums[l][r] = (vector){0};
    const char *streams[RYI_STREAMS];
    start_streams(sweep, patch, 0, streams);
    for (int64_t h = sweep->k * parts / LANES; h > 0; h--, a += BYTES, b += BYTES) {
        if (prefetches)
            prefetch(patch, streams);
        UNROLLED (r, height)
            rows[r] = OWN(held)(AT(a + r * a_down));
        UNROLLED (l, columns * parts) {
            vector line = OWN(held)(AT(b + l / parts * b_across));
            if (l % parts == 1)
                line = OWN(swapped)(line);
            UNROLLED (r, height)
                sums[l][r] += rows[r] * line;
        }
    }
    vector spilled[RYI_MOST_LINES * RYI_MOST_HEIGHT];
    UNROLLED (l, columns * parts)
        UNROLLED (r, height)
            spilled[l * height + r] = sums[l][r];
    OWN(add_lanes)(sweep, patch, parts, height, columns, spilled);
}

KERNEL_TABLE(dot, HEIGHT)
#endif

#undef BYTES
