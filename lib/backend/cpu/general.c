/*
 * The method that takes every product. A thread converts blocks of A and B to the type of the sums, in panels
 * with a plane for each part, and multiplies planes with a real kernel.
 */
#include "backend/general/setup.h"
#include "backend/threads.h"
#include "base/float_modes.h"

#include <omp.h>
#include <stdlib.h>

/* A panel of A is two vectors high, and a panel of B four columns wide. */
enum { TILE = 128, DEPTH = 128, VECTOR_BYTES = 32, PANEL_COLUMNS = 4, MOST_PANEL_ROWS = 16 };

/* Fixed, so that a result does not depend on the number of threads. */
enum { TASKS = 64 };

#ifdef __x86_64__
#define VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORISED
#endif

/* What a plane holds: a part of each element, as it is, negated, or subtracted from 1. */
typedef struct plane {
    int part, sign, addend;
} plane;

/* Part `sum` of the sums takes the product of a plane of A and a plane of B. */
typedef struct term {
    int sum, a, b;
} term;

typedef struct recipe {
    int a_planes, b_planes, term_count;
    plane a[2], b[3];
    term terms[4];
} recipe;

/* Rows of A or columns of B, over a range of k. */
typedef struct strip {
    const ryi_view *view;
    const void *start;
    int64_t count, depth;
    int64_t across[TILE], along[DEPTH]; /* Offsets, in parts. */
} strip;

typedef struct tile {
    int64_t lane, entry, row, column, rows, columns;
} tile;

typedef struct state {
    ryi_general g;
    recipe recipe;
    int threads;
    int64_t height, width, depth; /* Of a thread's blocks, in whole panels. */
    size_t thread_bytes;
    char *scratch;
} state;

static recipe recipe_of(const ryi_general *g)
{
    if (g->xor_form)
        return (recipe){2, 2, 2, {{0, 1, 0}, {0, -1, 1}}, {{0, 1, 0}, {0, -1, 1}}, {{0, 0, 1}, {0, 1, 0}}};
    const int a_sign = g->a.conjugate ? -1 : 1, b_sign = g->b.conjugate ? -1 : 1;
    recipe r = {.a_planes = g->a.format.parts,
                .b_planes = g->b.format.parts,
                .term_count = 1,
                .a = {{0, 1, 0}, {1, a_sign, 0}},
                .b = {{0, 1, 0}, {1, b_sign, 0}, {1, -b_sign, 0}}};
    if (r.a_planes == 2)
        r.terms[r.term_count++] = (term){1, 1, 0};
    if (r.b_planes == 2)
        r.terms[r.term_count++] = (term){1, 0, 1};
    if (r.term_count == 3)
        r.terms[r.term_count++] = (term){0, 1, r.b_planes++};
    return r;
}

static void list_offsets(ryi_walk walk, int64_t base, int64_t first, int64_t count, int64_t *offsets)
{
    for (int64_t i = 0; i < count; i++)
        offsets[i] = base + ryi_walk_to(walk, first + i);
}

static void open_strip(const ryi_general *g, const ryi_view *view, ryi_walk across, int64_t entry,
                       int64_t first, int64_t count, strip *s)
{
    s->view = view;
    s->start = ryi_entry_start(g, view, entry);
    s->count = count;
    list_offsets(across, entry * view->batch_stride, first, count, s->across);
}

static int64_t count_tiles(const ryi_general *g)
{
    return ryi_ceil_div(g->m, TILE) * ryi_ceil_div(g->n, TILE) * g->batch;
}

static tile tile_of(const ryi_general *g, int64_t task)
{
    const int64_t down = ryi_ceil_div(g->m, TILE), across = ryi_ceil_div(g->n, TILE);
    const int64_t row = task % down * TILE, column = task / down % across * TILE, rest = task / down / across;
    return (tile){rest / g->batch, rest % g->batch,           row,
                  column,          ryi_min(g->m - row, TILE), ryi_min(g->n - column, TILE)};
}

#define SUM float
#define FIELD real
#define NAMED(name) name##_f32
#include "backend/cpu/general.inc"
#define SUM double
#define FIELD real
#define NAMED(name) name##_f64
#include "backend/cpu/general.inc"
#define SUM uint32_t
#define FIELD whole
#define NAMED(name) name##_u32
#include "backend/cpu/general.inc"
#define SUM uint64_t
#define FIELD whole
#define NAMED(name) name##_u64
#include "backend/cpu/general.inc"

static int64_t whole_panels(int64_t extent, int panel)
{
    return ryi_round_up(ryi_min(extent, TILE), panel);
}

static ry_status lay_out(const ryi_device *device, const ryi_product *product, state *s)
{
    const ryi_general *g = &s->g;
    RYI_TRY(ryi_general_describe(product, TILE, TILE, TASKS, &s->g));
    s->recipe = recipe_of(g);
    const double work = (double)(g->m * g->n * g->batch) * ((double)g->k + 16);
    s->threads =
        ryi_cpu_region(device, ryi_cpu_team(device, count_tiles(g) * g->lanes, (int64_t)fmin(work, 1e15)));
    s->height = whole_panels(g->m, MOST_PANEL_ROWS);
    s->width = whole_panels(g->n, PANEL_COLUMNS);
    s->depth = ryi_min(g->slice_depth, DEPTH);
    const int64_t values = (s->recipe.a_planes * s->height + s->recipe.b_planes * s->width) * s->depth +
                           2 * s->height * s->width * g->accumulator.parts;
    s->thread_bytes = (size_t)(values * ryi_sum_bytes(g));
    return RY_OK;
}

static ry_status offer(ryi_device *device, const ryi_product *product, ryi_offer *offered)
{
    state s;
    RYI_TRY(lay_out(device, product, &s));
    *offered = ryi_general_offer(&s.g);
    offered->scratch_bytes = s.thread_bytes * (size_t)s.threads;
    return RY_OK;
}

static ry_status create(ryi_device *device, const ryi_product *product, int variant,
                        ry_gemm_operation *chosen, void **made)
{
    (void)variant, (void)chosen;
    state *s;
    RYI_NEW(s, 1);
    *made = s;
    RYI_TRY(lay_out(device, product, s));
    RYI_NEW(s->scratch, s->thread_bytes * (size_t)s->threads);
    return RY_OK;
}

static void work(const state *s, const ryi_scalars *scalars)
{
    const ryi_float_modes found = ryi_float_modes_reset();
    void *scratch = s->scratch + s->thread_bytes * (size_t)omp_get_thread_num();
    const bool wide = ryi_sum_bytes(&s->g) == 8;
    if (ryi_is_integer(s->g.accumulator))
        (wide ? share_u64 : share_u32)(s, scalars, scratch);
    else
        (wide ? share_f64 : share_f32)(s, scalars, scratch);
    ryi_float_modes_restore(found);
}

static ry_status run(void *given, const ryi_product_arguments *arguments)
{
    state *s = given;
    ryi_general_bind(&s->g, arguments);
    const ryi_scalars scalars = ryi_load_scalars(s->g.scalar, arguments->alpha, arguments->beta);
#pragma omp parallel num_threads(s->threads)
    work(s, &scalars);
    return RY_OK;
}

static void destroy(void *given)
{
    state *s = given;
    if (s != NULL)
        free(s->scratch);
    free(s);
}

const ryi_method ryi_cpu_general = {.about = {RYI_GENERAL_ABOUT, .tile = {TILE, TILE, DEPTH}},
                                    .offer = offer,
                                    .create = create,
                                    .run = run,
                                    .destroy = destroy,
                                    .takes_xor_form = true};
