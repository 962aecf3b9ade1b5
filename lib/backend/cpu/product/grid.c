/* Covers a small product with patches, and runs their kernels over many such products. */
#include "backend/cpu/product/grid.h"

#include <string.h>

enum { LINE = 64, MOST_CHUNK = 32, MOST_SCALAR_TERMS = 64, MOST_FORESEEN_COLUMNS = 8 };

/* A chunk is also how far ahead a kernel prefetches, which it does not if the job fits the second-level
 * cache. */
enum {
    CHUNK_BYTES = 2048,
    CACHED_CHUNK_BYTES = RYI_PACK_BYTES / 2,
    LONG_CHUNK_BYTES = 1 << 16,
    CACHED_BYTES = 1 << 20
};

ry_status ryi_grid_job(const ryi_product *product, ryi_job *job)
{
    RYI_TRY(ryi_job_init(product, job));
    const ryi_product *p = &job->product;
    if (!ryi_matrix_is_plain(&p->a) || !ryi_matrix_is_plain(&p->b) || !ryi_matrix_is_plain(&p->c) ||
        !ryi_matrix_is_plain(&p->d) || p->c.rows.stride != 1 || p->d.rows.stride != 1)
        return RYI_FAIL(RY_ERR_UNSUPPORTED, "it takes only column- and row-major operands, with C like D");
    if ((p->m * job->parts < 2 && (double)p->n * (double)p->k > MOST_SCALAR_TERMS) || p->k == 0)
        return RYI_FAIL(RY_ERR_UNSUPPORTED, "k is 0, or D is one long row of reals");
    return RY_OK;
}

/* With AVX-512, OpenBLAS multiplies real matrices of up to this many terms without packing them. */
enum { MOST_UNPACKED_TERMS = 1000000, MOST_UNPACKED_DOTS = 1200, LEAST_UNPACKED_DOT = 32 };

/*
 * The patch kernels start sooner on tiny matrices and turn a flat A cheaply. They also add to columns that
 * are less than a vector apart without waiting for the last one's store.
 */
enum { TINY_SIDE = 24, SHALLOW = 16, FLAT = 8 };

bool ryi_grid_yields_to_blas(const ryi_job *job, const ryi_device *device)
{
    const ryi_product *p = &job->product;
    if (ryi_cpu_vector_bits(device) != 512 || job->parts != 1 || p->batch != 1 ||
        (double)p->m * (double)p->n * (double)p->k > MOST_UNPACKED_TERMS ||
        ryi_max(p->m, ryi_max(p->n, p->k)) <= TINY_SIDE)
        return false;
    const bool a_by_columns = p->a.rows.stride == 1, b_by_columns = p->b.rows.stride == 1;
    if (a_by_columns)
        return !b_by_columns || p->k >= SHALLOW ||
               ryi_max(p->m, p->d.columns.stride) * job->bytes >= RYI_WIDEST_BYTES;
    if (b_by_columns)
        return p->k >= LEAST_UNPACKED_DOT && p->m * p->n <= MOST_UNPACKED_DOTS;
    return p->k >= FLAT || p->m <= p->n;
}

const ryi_kernels *ryi_grid_kernels(const ryi_job *job, const ryi_device *device)
{
    return &RYI_CPU_WIDEST(device, ryi_kernels)[job->part_bytes == sizeof(double)];
}

/* Gives the next free stream, patch by patch, a run of lines to fetch. Hardware has to find what is left. */
static void add_stream(ryi_grid *grid, int *used, ryi_stream stream)
{
    if (*used < grid->patch_count * RYI_STREAMS)
        grid->patches[*used % grid->patch_count].streams[*used / grid->patch_count] = stream;
    ++*used;
}

/* Covers one operand's rows x columns with streams, each of which has `steps` turns. */
static void add_streams(ryi_grid *grid, int *used, int operand, int64_t rows, int64_t columns, int64_t steps)
{
    const bool by_columns = grid->down[operand] == grid->bytes;
    const int64_t length = (by_columns ? rows : columns) * grid->bytes, count = by_columns ? columns : rows;
    const ptrdiff_t pitch = by_columns ? grid->across[operand] : grid->down[operand];
    if (pitch < 2 * length) {
        const int64_t all = pitch * count,
                      streams = ryi_max(ryi_ceil_div(all, steps * LINE), grid->patch_count);
        const ptrdiff_t step = ryi_ceil_div(all, streams * steps);
        for (int64_t at = 0; at < all; at += step * steps)
            add_stream(grid, used, (ryi_stream){operand, at, step});
    } else if (length >= steps * LINE) {
        for (int64_t i = 0; i < count; i++)
            for (int64_t at = 0; at < length; at += steps * LINE)
                add_stream(grid, used, (ryi_stream){operand, i * pitch + at, LINE});
    } else {
        for (int64_t i = 0; i < count; i += steps)
            for (int64_t at = 0; at < length; at += LINE)
                add_stream(grid, used, (ryi_stream){operand, i * pitch + at, count - i > 1 ? pitch : 0});
    }
}

static void read_strides(const ryi_job *job, ryi_grid *grid)
{
    const ryi_matrix *const matrices[] = {&job->product.a, &job->product.b, &job->product.c, &job->product.d};
    for (int x = 0; x < RYI_OPERANDS; x++) {
        grid->down[x] = matrices[x]->rows.stride * job->bytes;
        grid->across[x] = matrices[x]->columns.stride * job->bytes;
    }
}

static ry_status cut_patches(ryi_grid *grid, const ryi_kernels *kernels, int parts, bool dots)
{
    int narrowing = 0;
    while (!dots && kernels->bytes >> narrowing > grid->m * grid->bytes)
        narrowing++;
    ryi_kernel_table *table = dots ? kernels->dots : kernels->outer[narrowing];
    const int64_t unit = dots ? 1 : (kernels->bytes >> narrowing) / grid->bytes; /* Rows in a vector. */
    const int64_t height = ryi_ceil_div(grid->m, unit), row_parts = ryi_ceil_div(height, kernels->height);
    const int64_t column_parts = ryi_ceil_div(grid->n, (kernels->lines + (height <= 2 ? 2 : 0)) / parts);
    grid->patch_count = (int)(row_parts * column_parts);
    RYI_NEW(grid->patches, grid->patch_count);
    for (int p = 0; p < grid->patch_count; p++) {
        /* The higher patches go last, so that an overlapping vector has its neighbour in the same patch. */
        const ryi_span up = ryi_span_share(height, row_parts, row_parts - 1 - p / column_parts);
        const ryi_span columns = ryi_span_share(grid->n, column_parts, p % column_parts);
        const int64_t row = (height - up.first - up.count) * unit;
        ryi_patch *patch = &grid->patches[p];
        patch->kernel = (*table)[parts - 1][up.count - 1][columns.count - 1];
        patch->last = (ryi_min(up.count * unit, grid->m - row) - unit) * grid->bytes;
        patch->offsets[RYI_A] = row * (dots ? grid->down[RYI_A] : grid->bytes);
        for (int x = RYI_B; x < RYI_OPERANDS; x++)
            patch->offsets[x] = (x == RYI_B ? 0 : row * grid->bytes) + columns.first * grid->across[x];
    }
    return RY_OK;
}

/* The processor follows a few long columns by itself. */
static bool is_foreseen(const ryi_job *job)
{
    const ryi_product *p = &job->product;
    return p->batch == 1 && p->m + p->n + p->k - ryi_max(p->m, ryi_max(p->n, p->k)) <= MOST_FORESEEN_COLUMNS;
}

ry_status ryi_grid_create(const ryi_job *job, const ryi_kernels *kernels, int64_t m, int64_t n, int64_t k,
                          bool dots, unsigned moving, ryi_grid *grid)
{
    *grid = (ryi_grid){.m = m, .n = n, .k = k, .bytes = job->bytes};
    read_strides(job, grid);
    grid->packs_a = !dots && m > 1 && grid->down[RYI_A] != job->bytes;
    grid->prefetches = ryi_job_bytes(job) > CACHED_BYTES && !is_foreseen(job);
    RYI_TRY(cut_patches(grid, kernels, job->parts, dots));
    const int64_t rows[] = {m, k, m, m}, columns[] = {k, n, n, n};
    const int64_t steps = dots ? k * job->bytes / kernels->bytes : k;
    int64_t bytes = 1;
    int used = 0;
    for (int x = 0; x < RYI_OPERANDS; x++)
        if (x != RYI_C && (moving >> x & 1) != 0) {
            add_streams(grid, &used, x, rows[x], columns[x], steps);
            bytes += rows[x] * columns[x] * job->bytes;
        }
    /* Memory serves many far-apart columns faster when each is read in a long run. */
    const ptrdiff_t far = MOST_CHUNK * m * job->bytes;
    const bool long_runs =
        (!grid->packs_a && k > 8 && grid->across[RYI_A] > far) || (n > 12 && grid->across[RYI_D] > far);
    const bool near = !grid->prefetches || (grid->patch_count == 1 && n * job->parts <= 2);
    const int64_t chunk_bytes = near ? CACHED_CHUNK_BYTES : long_runs ? LONG_CHUNK_BYTES : CHUNK_BYTES;
    grid->chunk = dots ? 1 : (int)ryi_min(MOST_CHUNK, ryi_ceil_div(chunk_bytes, bytes));
    if (grid->packs_a)
        grid->chunk = (int)ryi_min(grid->chunk, ryi_max(RYI_PACK_BYTES / (m * k * job->bytes), 1));
    return RY_OK;
}

static inline void fill_factor(char *factor, bool single, double even, double odd)
{
    typedef double doubles __attribute__((vector_size(16)));
    typedef float floats __attribute__((vector_size(16)));
    const doubles pairs =
        single ? (doubles)(floats){(float)even, (float)odd, (float)even, (float)odd} : (doubles){even, odd};
#pragma GCC unroll 4
    for (size_t at = 0; at < RYI_WIDEST_BYTES; at += sizeof pairs)
        memcpy(factor + at, &pairs, sizeof pairs);
}

/* `single` is a constant wherever this is used. */
RYI_SPECIALISED void fill_factors(const ryi_job *job, const ryi_job_run *run, bool single, ryi_entries *sweep)
{
#pragma GCC unroll 2
    for (int f = RYI_ALPHA; f <= RYI_BETA; f += 2) {
        const ryi_factor *factor = f == RYI_ALPHA ? &run->alpha : &run->beta;
        const double re = single ? factor->f32[0] : factor->f64[0],
                     im = single ? factor->f32[1] : factor->f64[1];
        fill_factor(sweep->factors[f], single, re, re);
        if (job->parts == 2)
            fill_factor(sweep->factors[f + 1], single, -im, im);
    }
    if (job->parts == 1)
        return;
    sweep->alpha_is_one = ryi_job_part(job, &run->alpha, 0) == 1 && ryi_job_part(job, &run->alpha, 1) == 0;
    const double a_sign = job->product.a.conjugate ? -1 : 1, b_sign = job->product.b.conjugate ? -1 : 1;
    fill_factor(sweep->factors[RYI_SIGNS], single, 1, a_sign);
    fill_factor(sweep->factors[RYI_SIGNS_CROSS], single, -a_sign * b_sign, b_sign);
}

void ryi_sweep_init(const ryi_job *job, const ryi_job_run *run, ryi_entries *sweep)
{
    if (job->part_bytes == sizeof(float))
        fill_factors(job, run, true, sweep);
    else
        fill_factors(job, run, false, sweep);
    sweep->k = run->k;
    sweep->reads_c = run->reads_c;
}

/* `bytes` is a constant wherever this is used. */
__attribute__((always_inline)) static inline void pack_elements(const ryi_grid *grid, int64_t k, char *to,
                                                                const char *from, size_t bytes)
{
    const ptrdiff_t m = grid->m, down = grid->down[RYI_A], across = grid->across[RYI_A];
    for (int64_t h = 0; h < k; h++, from += across)
#pragma GCC unroll 4
        for (ptrdiff_t i = 0; i < m; i++, to += bytes)
            memcpy(to, from + i * down, bytes);
}

typedef float quad __attribute__((vector_size(16), aligned(4), may_alias));
typedef double duo __attribute__((vector_size(16), aligned(4), may_alias));

/* Transposes a square whose rows are 16 bytes long. */
__attribute__((always_inline)) static inline void turn_square(char *to, ptrdiff_t to_pitch, const char *from,
                                                              ptrdiff_t pitch, int side)
{
    duo rows[4];
    if (side == 2) {
        rows[0] = *(const duo *)from;
        rows[1] = *(const duo *)(from + pitch);
    }
#pragma GCC unroll 2
    for (int i = 0; i < side - 2; i++) {
        const quad a = *(const quad *)(from + 2 * i * pitch), b = *(const quad *)(from + (2 * i + 1) * pitch);
        rows[i] = (duo)(quad){a[0], b[0], a[1], b[1]};
        rows[2 + i] = (duo)(quad){a[2], b[2], a[3], b[3]};
    }
#pragma GCC unroll 2
    for (int i = 0; i < side; i += 2) {
        *(duo *)(to + i * to_pitch) = (duo){rows[i][0], rows[i + 1][0]};
        *(duo *)(to + (i + 1) * to_pitch) = (duo){rows[i][1], rows[i + 1][1]};
    }
}

/* For contiguous rows. The last square in each direction may overlap the one before. */
__attribute__((always_inline)) static inline void pack_squares(const ryi_grid *grid, int64_t k, char *to,
                                                               const char *from, int side)
{
    const ptrdiff_t m = grid->m, down = grid->down[RYI_A], bytes = 16 / side, pitch = m * bytes;
    for (ptrdiff_t next = 0; next < m; next += side) {
        const ptrdiff_t i = ryi_min(next, m - side);
        for (ptrdiff_t h = 0; h < k - side; h += side)
            turn_square(to + h * pitch + i * bytes, pitch, from + i * down + h * bytes, down, side);
        turn_square(to + (k - side) * pitch + i * bytes, pitch, from + i * down + (k - side) * bytes, down,
                    side);
    }
}

static void pack(const ryi_grid *grid, int64_t k, char *to, const char *from)
{
    const bool in_squares = grid->across[RYI_A] == grid->bytes && ryi_min(grid->m, k) * grid->bytes >= 16;
    if (in_squares && grid->bytes == 4)
        pack_squares(grid, k, to, from, 4);
    else if (in_squares && grid->bytes == 8)
        pack_squares(grid, k, to, from, 2);
    else if (grid->bytes == 4)
        pack_elements(grid, k, to, from, 4);
    else if (grid->bytes == 8)
        pack_elements(grid, k, to, from, 8);
    else
        pack_elements(grid, k, to, from, 16);
}

static inline void take_strides(const ryi_grid *grid, ryi_entries *sweep)
{
    memcpy(sweep->down, grid->down, sizeof grid->down);
    memcpy(sweep->across, grid->across, sizeof grid->across);
    if (grid->packs_a)
        sweep->across[RYI_A] = grid->m * grid->bytes;
}

static inline void run_patches(const ryi_grid *grid, const ryi_entries *sweep)
{
    for (const ryi_patch *patch = grid->patches, *end = patch + grid->patch_count; patch < end; patch++)
        patch->kernel(sweep, patch);
}

void ryi_grid_run_one(const ryi_grid *grid, const ryi_job *job, const ryi_job_run *run)
{
    _Alignas(LINE) char buffer[RYI_PACK_BYTES];
    /* D stands in for an A and B that are not read, which may be NULL. */
    char *starts[RYI_OPERANDS] = {run->k != 0 ? (char *)run->a : run->d,
                                  run->k != 0 ? (char *)run->b : run->d, (char *)run->c, run->d};
    if (grid->packs_a && run->k != 0) {
        pack(grid, run->k, buffer, run->a);
        starts[RYI_A] = buffer;
    }
    ryi_entries sweep;
    ryi_sweep_init(job, run, &sweep);
    take_strides(grid, &sweep);
    sweep.prefetches = false;
    sweep.count = 1;
#pragma GCC unroll 4
    for (int x = 0; x < RYI_OPERANDS; x++)
        sweep.entries[x] = (ryi_starts){&starts[x], 0};
    run_patches(grid, &sweep);
}

/* `spaced` lists the first entries of a series that is not listed. */
static inline ryi_starts starts_from(const ryi_series *series, char *const *spaced, int64_t first)
{
    return series->listed ? (ryi_starts){(char *const *)series->start + first, 0}
                          : (ryi_starts){spaced, first * series->step};
}

void ryi_grid_run(const ryi_grid *grid, ryi_entries *sweep, const ryi_series series[RYI_OPERANDS],
                  ryi_span entries, int64_t end)
{
    _Alignas(LINE) char buffer[RYI_PACK_BYTES];
    char *spaced[RYI_OPERANDS][MOST_CHUNK], *packed[MOST_CHUNK];
    const char *in_buffer = NULL; /* The A that starts the buffer. */
    take_strides(grid, sweep);
    sweep->prefetches = grid->prefetches;
    for (int64_t e = 0, count = ryi_min(grid->chunk, entries.count); e < count; e++)
#pragma GCC unroll 4
        for (int x = 0; x < RYI_OPERANDS; x++)
            spaced[x][e] = (char *)series[x].start + e * series[x].step;
    for (int64_t first = entries.first, left = entries.count; left > 0;
         first += grid->chunk, left -= grid->chunk) {
        sweep->count = (int)ryi_min(grid->chunk, left);
        const int64_t coming = ryi_min(first + sweep->count, end - sweep->count);
#pragma GCC unroll 4
        for (int x = 0; x < RYI_OPERANDS; x++) {
            sweep->entries[x] = starts_from(&series[x], spaced[x], first);
            sweep->coming[x] = starts_from(&series[x], spaced[x], coming);
        }
        if (grid->packs_a && sweep->k != 0) {
            for (int e = 0; e < sweep->count; e++) {
                const char *a = sweep->entries[RYI_A].list[e] + sweep->entries[RYI_A].shift;
                packed[e] = buffer + (a == in_buffer ? 0 : e * grid->m * grid->k * grid->bytes);
                if (a != in_buffer)
                    pack(grid, sweep->k, packed[e], a);
                in_buffer = e == 0 ? a : in_buffer;
            }
            sweep->entries[RYI_A] = (ryi_starts){packed, 0};
        }
        run_patches(grid, sweep);
    }
}
