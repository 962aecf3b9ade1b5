/*
 * The kernels for one precision and one width of vector. Part of widths.inc, which defines REAL and BYTES.
 * There are no masks: a column that is not whole vectors ends in one that overlaps its neighbour.
 */
#define vector OWN(vector)
#define LANES (BYTES / (int)sizeof(REAL))

typedef REAL vector __attribute__((vector_size(BYTES), aligned(sizeof(REAL)), may_alias));

#define AT(address) (*(vector *)(address))
#define FACTOR(name) AT(sweep->factors[name])

/* GCC would otherwise load a vector again for each product that it is in, which is slow across cache lines.
 */
INLINE vector OWN(load_once)(const char *address)
{
    vector value = AT(address);
#if defined __x86_64__ && BYTES >= 32
    __asm__("" : "+v"(value));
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

INLINE vector OWN(scaled)(const ryi_entries *sweep, int factor, int parts, vector value)
{
    return parts == 1 ? value * FACTOR(factor)
                      : value * FACTOR(factor) + OWN(swapped)(value) * FACTOR(factor + 1);
}

/* From one vector of a column to the first. */
#define PLACE(v) ((v) > 0 && (v) == height - 1 ? last : (ptrdiff_t)(v)*BYTES)

/* All of the patch of C is read before any of D is written, as they may be one matrix. */
INLINE void OWN(finish)(const ryi_entries *sweep, const ryi_patch *patch, int entry, int parts, int height,
                        int columns, vector sums[][RYI_MOST_HEIGHT])
{
    const ptrdiff_t last = patch->last, ldc = sweep->across[RYI_C], ldd = sweep->across[RYI_D];
    UNROLLED (j, columns)
        UNROLLED (v, height) {
            vector sum = sums[j * parts][v];
            if (parts == 2)
                sum = sum * FACTOR(RYI_SIGNS) + OWN(swapped)(sums[2 * j + 1][v]) * FACTOR(RYI_SIGNS_CROSS);
            sums[j][v] = OWN(scaled)(sweep, RYI_ALPHA, parts, sum);
        }
    if (sweep->reads_c) {
        char *c = sweep->entries[RYI_C][entry] + patch->offsets[RYI_C];
        UNROLLED (j, columns) {
            c = in_register(j == 0 ? c : c + ldc);
            UNROLLED (v, height)
                sums[j][v] += OWN(scaled)(sweep, RYI_BETA, parts, AT(c + PLACE(v)));
        }
    }
    char *d = sweep->entries[RYI_D][entry] + patch->offsets[RYI_D];
    UNROLLED (j, columns) {
        d = in_register(j == 0 ? d : d + ldd);
        UNROLLED (v, height)
            AT(d + PLACE(v)) = sums[j][v];
    }
}

INLINE void OWN(outer)(const ryi_entries *sweep, const ryi_patch *patch, int parts, int height, int columns)
{
    const ptrdiff_t last = patch->last, lda = sweep->across[RYI_A];
    const bool prefetches = height * columns * parts * BYTES >= LEAST_PREFETCHING_BYTES && sweep->prefetches;
    const ptrdiff_t b_down = sweep->down[RYI_B], b_across = sweep->across[RYI_B];
    for (int entry = 0, count = sweep->count; entry < count; entry++) {
        const char *a = sweep->entries[RYI_A][entry] + patch->offsets[RYI_A];
        const char *b = sweep->entries[RYI_B][entry] + patch->offsets[RYI_B];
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
                column[v] = OWN(load_once)(a + PLACE(v));
            UNROLLED (l, columns * parts)
                UNROLLED (v, height)
                    sums[l][v] += column[v] * ((const REAL *)(b + l / parts * b_across))[l % parts];
        }
        OWN(finish)(sweep, patch, entry, parts, height, columns, sums);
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
        REAL *d =
            (REAL *)(sweep->entries[RYI_D][0] + patch->offsets[RYI_D] + l / parts * sweep->across[RYI_D]);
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
    const char *a = sweep->entries[RYI_A][0] + patch->offsets[RYI_A];
    const char *b = sweep->entries[RYI_B][0] + patch->offsets[RYI_B];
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
            rows[r] = OWN(load_once)(a + r * a_down);
        UNROLLED (l, columns * parts) {
            vector line = OWN(load_once)(b + l / parts * b_across);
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
