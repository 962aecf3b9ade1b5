/*
 * Runs a reduction or a block dot on the host: each thread takes a run of tiles through the program's steps.
 */
#include "backend/cpu/cpu.h"
#include "backend/cpu/tile/foresight.h"
#include "backend/cpu/tile/steps.h"
#include "backend/cpu/vectors.h"
#include "backend/threads.h"
#include "base/float_modes.h"
#include "base/size.h"
#include "base/type.h"

#include <stdio.h>
#include <stdlib.h>

/* This many elements of a light program repay waking the threads. A tile adds less than 2^44 to a digit. */
enum { SHARED_TERMS = 16384, TILES_BETWEEN_CARRIES = 1 << 10, LINE = 64 };

/* A share of this size is taken to be in its core's cache. */
enum { CACHED_BYTES = 1 << 20 };

/* Percentages of the usual tile and of the device's threads. Half of a node's cores often fill its memory
 * bus. */
static const struct {
    int tile, threads;
} VARIANTS[] = {{100, 100}, {50, 100}, {200, 100}, {25, 100}, {100, 50}, {100, 0}};

typedef struct worker {
    _Alignas(LINE) ryi_step_tile tile;
} worker;

struct ryi_pass {
    const ryi_device *device;
    const ryi_program *program;
    const ryi_step_table *table;
    ryi_delivery delivery;
    int worker_count;
    worker *workers;
    double scalars[2 * RY_REDUCE_MOST_SCALARS];
    double uniforms[RYI_MOST_NODES];
    int64_t pitches[RY_BLOCK_DOT_MOST_VECTORS]; /* Bytes between elements; 0 for a vector that is not used. */
    int64_t cached_elements;
    double weight;
    const ryi_schedule *schedule; /* One of the two below, for the run in hand. */
    ryi_schedule general, in_place;
};

static ry_status allocate_lines(size_t bytes, void **memory)
{
    const size_t whole = ryi_align(bytes, LINE);
    *memory = aligned_alloc(LINE, whole);
    if (*memory == NULL)
        return RYI_FAIL(RY_ERR_MEMORY, "cannot allocate %zu bytes for a reduction's tiles", whole);
    memset(*memory, 0, whole);
    return RY_OK;
}

/* One block holds all that a worker writes, so that workers share no cache line. */
static ry_status equip(const ryi_pass *pass, ryi_step_tile *tile)
{
    const ryi_layout layout = pass->program->layout;
    /* The extra line keeps the registers in different sets of the cache. */
    const size_t length = (size_t)pass->general.tile + LINE / sizeof(double);
    const size_t registers = (size_t)pass->general.registers, slots = RYI_FIRST_REGISTER + registers;
    const size_t temporaries = (size_t)pass->in_place.temporaries,
                 whole = RYI_MOST_TERMS + LINE / sizeof(double);
    const size_t first_register = (1 + temporaries) * whole;
    const size_t doubles = first_register + registers * length, words = (size_t)ryi_partial_words(layout);
    void *block;
    RYI_TRY(allocate_lines(
        (doubles + words + slots) * sizeof(double) + (size_t)layout.sums * sizeof *tile->hints, &block));
    tile->program = pass->program;
    tile->uniforms = pass->uniforms;
    tile->scratch = block;
    tile->partial = (int64_t *)block + doubles;
    tile->slots = (void **)(tile->partial + words);
    tile->hints = (ryi_window_hint *)(tile->slots + slots);
    for (size_t t = 0; t <= temporaries; t++)
        tile->slots[RYI_SCRATCH_SLOT + t] = tile->scratch + t * whole;
    for (size_t r = 0; r < registers; r++)
        tile->slots[RYI_FIRST_REGISTER + r] = tile->scratch + first_register + r * length;
    return RY_OK;
}

static void destroy(ryi_pass *pass)
{
    for (int w = 0; pass != NULL && w < pass->worker_count; w++)
        free(pass->workers[w].tile.scratch);
    if (pass != NULL)
        free(pass->workers);
    free(pass);
}

/* How many times as long an element takes as in a light program, such as one exact dot product. */
static double weight_of(const ryi_pass *pass)
{
    enum { EXACT_SUM = 32, STEP = 8, LIGHT = 56 }; /* As long as so many bytes from the cache. */
    const ryi_program *program = pass->program;
    if (program->rows != 0)
        return program->rows;
    int64_t cost = (int64_t)STEP * pass->schedule->step_count;
    for (int s = 0; s < program->layout.sums && program->layout.exact; s++)
        cost += program->sums[s].kind != RYI_SUM_UNUSED ? EXACT_SUM : 0;
    for (int v = 0; v < program->vector_count; v++)
        cost += ryi_min(pass->pitches[v], LINE) * (program->vectors[v].read + program->vectors[v].written);
    return (double)ryi_max(cost, LIGHT) / LIGHT;
}

static ry_status create(ryi_device *device, const ryi_program *program, ryi_pass_options options,
                        ryi_pass **made)
{
    RYI_NEW(*made, 1);
    ryi_pass *pass = *made;
    pass->device = device;
    pass->program = program;
    pass->delivery = options.delivery;
    pass->table = RYI_CPU_WIDEST(device, ryi_steps)();
    int64_t bytes = 0;
    for (int v = 0; v < program->vector_count; v++) {
        if (program->vectors[v].read || program->vectors[v].written)
            pass->pitches[v] = program->vectors[v].stride * ryi_type(program->vectors[v].type)->bytes;
        bytes += ryi_min(pass->pitches[v], LINE);
    }
    pass->cached_elements = CACHED_BYTES / ryi_max(1, bytes);
    RYI_TRY(ryi_schedule_build(program, false, VARIANTS[options.variant].tile, &pass->general));
    if (ryi_program_updates(program) || pass->general.registers != 0)
        RYI_TRY(ryi_schedule_build(program, true, VARIANTS[options.variant].tile, &pass->in_place));
    pass->schedule = pass->in_place.step_count != 0 ? &pass->in_place : &pass->general;
    pass->weight = weight_of(pass);
    const int threads = (int)ryi_max(1, device->threads * VARIANTS[options.variant].threads / 100);
    void *workers;
    RYI_TRY(allocate_lines((size_t)threads * sizeof(worker), &workers));
    pass->workers = workers;
    pass->worker_count = threads;
    for (int w = 0; w < pass->worker_count; w++)
        RYI_TRY(equip(pass, &pass->workers[w].tile));
    return RY_OK;
}

static void describe(const ryi_pass *pass, char text[RYI_PASS_TEXT_BYTES])
{
    snprintf(text, RYI_PASS_TEXT_BYTES, "%s, tiles of %d, up to %d threads", pass->table->name,
             pass->schedule->tile, pass->worker_count);
}

static void fill_uniforms(const ryi_pass *pass, const ryi_step_tile *tile, int64_t count)
{
    for (int u = 0; u < pass->program->uniform_count && pass->schedule->registers != 0; u++) {
        const int node = pass->program->fixed[u];
        double *values = tile->slots[pass->schedule->slots[node]];
        if (values == NULL)
            continue;
        const double value = pass->uniforms[node];
#pragma omp simd
        for (int64_t i = 0; i < count; i++)
            values[i] = value;
    }
}

static void run_tile(const ryi_pass *pass, const ryi_foresight *ahead, ryi_step_tile *tile)
{
    const ryi_schedule *schedule = pass->schedule;
    for (int v = 0; v < pass->program->vector_count; v++)
        if (pass->pitches[v] != 0)
            tile->slots[v] = (char *)tile->arguments->vectors[v] + tile->first * pass->pitches[v];
    for (int s = 0; s < schedule->step_count; s++) {
        ryi_foresee(ahead, tile, s);
        pass->table->run[schedule->steps[s].kind](tile, &schedule->steps[s]);
    }
}

/* Within the last cache, which the threads share, prefetches cost a tenth and gain nothing. */
static bool comes_from_memory(const ryi_pass *pass, int64_t n, int64_t share)
{
    enum { SHARE_BYTES = 4 << 20, RUN_BYTES = 16 << 20 };
    return share > pass->cached_elements * (SHARE_BYTES / CACHED_BYTES) &&
           n > pass->cached_elements * (RUN_BYTES / CACHED_BYTES);
}

static void run_share(const ryi_pass *pass, const ryi_pass_arguments *arguments, int share, int shares)
{
    const ryi_layout layout = pass->program->layout;
    const int64_t unit = (int64_t)LINE * pass->program->site;
    const int64_t span = shares == 1 ? arguments->n : ryi_ceil_div(arguments->n, unit * shares) * unit;
    const int64_t origin = ryi_min(share * span, arguments->n), end = ryi_min(origin + span, arguments->n);
    const int64_t length = span <= pass->cached_elements ? pass->schedule->cached_tile : pass->schedule->tile;
    const int steps = pass->schedule->step_count;
    ryi_foresight ahead;
    ahead.count = 0;
    if (steps > 1 && comes_from_memory(pass, arguments->n, span))
        ryi_foresight_add(&ahead, pass->program->vector_count, pass->pitches, length, steps);
    ryi_step_tile *tile = &pass->workers[share].tile;
    tile->arguments = arguments;
    tile->origin = origin;
    memset(tile->partial, 0, (size_t)ryi_partial_words(layout) * sizeof *tile->partial);
    fill_uniforms(pass, tile, ryi_min(length, end - origin));
    int64_t done = 0;
    for (tile->first = origin; tile->first < end; tile->first += length) {
        tile->count = (int)ryi_min(length, end - tile->first);
        run_tile(pass, &ahead, tile);
        if (++done % TILES_BETWEEN_CARRIES == 0)
            ryi_partial_carry(layout, tile->partial);
    }
    tile->partial[RYI_WORD_ELEMENTS] = ryi_count_word(layout, end - origin);
}

static void run_shares(const ryi_pass *pass, const ryi_pass_arguments *arguments, int shares)
{
#pragma omp parallel for num_threads(pass->device->threads) schedule(static, 1)
    for (int share = 0; share < shares; share++) {
        const ryi_float_modes found = ryi_float_modes_reset();
        run_share(pass, arguments, share, shares);
        ryi_float_modes_restore(found);
    }
    /* The partials are in other cores' caches, from which lines come slowly one at a time. */
    enum { MOST_FORESEEN_WORDS = 512 };
    const int64_t words = ryi_min(ryi_partial_words(pass->program->layout), MOST_FORESEEN_WORDS);
    for (int share = 1; share < shares; share++)
        for (int64_t word = 0; word < words; word += LINE / (int64_t)sizeof word)
            __builtin_prefetch(pass->workers[share].tile.partial + word);
    int64_t *partial = pass->workers[0].tile.partial;
    for (int share = 1; share < shares; share++)
        ryi_partial_merge(pass->program->layout, partial, pass->workers[share].tile.partial, partial);
}

static bool updated_vector_has_two_names(const ryi_pass *pass, void *const *vectors)
{
    const ryi_program *program = pass->program;
    for (int v = 0; v < program->vector_count; v++)
        for (int other = 0; other < program->vector_count && program->vectors[v].written; other++)
            if (other != v && pass->pitches[other] != 0 && vectors[other] == vectors[v])
                return true;
    return false;
}

static ry_status start(ryi_pass *pass, const ryi_pass_arguments *arguments)
{
    const ryi_program *program = pass->program;
    const ryi_float_modes found = ryi_float_modes_reset();
    for (int s = 0; s < program->scalar_count; s++)
        memcpy(&pass->scalars[2 * s], arguments->scalars[s], ryi_scalar_bytes(&program->scalars[s]));
    ryi_program_evaluate(program, pass->scalars, pass->uniforms);
    if (pass->in_place.step_count != 0 && arguments->n != 0)
        pass->schedule =
            updated_vector_has_two_names(pass, arguments->vectors) ? &pass->general : &pass->in_place;
    const double worth = (double)arguments->n * pass->weight / SHARED_TERMS;
    const int shares = ryi_cpu_shares(pass->device, pass->worker_count, worth);
    if (shares > 1)
        run_shares(pass, arguments, shares);
    else
        run_share(pass, arguments, 0, 1);
    if (pass->delivery == RYI_RESULTS_ON_DEVICE)
        ryi_program_conclude(program, pass->workers[0].tile.partial, pass->uniforms, arguments->results);
    ryi_float_modes_restore(found);
    return RY_OK;
}

static ry_status collect(ryi_pass *pass, int64_t *partial, double *scalars)
{
    const ryi_program *program = pass->program;
    memcpy(partial, pass->workers[0].tile.partial,
           (size_t)ryi_partial_words(program->layout) * sizeof *partial);
    memcpy(scalars, pass->scalars, 2 * (size_t)program->scalar_count * sizeof *scalars);
    return RY_OK;
}

const ryi_reduce_ops ryi_cpu_reduce = {RYI_COUNT(VARIANTS), create, destroy, describe, start, collect, NULL};
