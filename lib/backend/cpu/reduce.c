/* Runs a reduction program on the host: each thread takes a run of tiles through the program's steps. */
#include "backend/cpu/cpu.h"
#include "backend/cpu/tile/steps.h"
#include "base/float_modes.h"
#include "base/size.h"

#include <stdio.h>
#include <stdlib.h>

/* A thread's share must outweigh waking it. A tile adds less than 2^42 to a digit. */
enum { LEAST_SHARE = 16384, TILES_BETWEEN_CARRIES = 1 << 10, LINE = 64 };

typedef struct worker {
    _Alignas(LINE) ryi_tile tile;
} worker;

struct ryi_pass {
    const ryi_program *program;
    const ryi_step_table *table;
    ryi_delivery delivery;
    int worker_count;
    worker *workers;
    double scalars[2 * RY_REDUCE_MOST_SCALARS];
    double uniforms[RYI_MOST_NODES];
    ryi_schedule schedule;
};

static ry_status allocate_lines(size_t bytes, void **memory)
{
    const size_t whole = (bytes + LINE - 1) / LINE * LINE;
    *memory = aligned_alloc(LINE, whole);
    if (*memory == NULL)
        return RYI_FAIL(RY_ERR_MEMORY, "cannot allocate %zu bytes for a reduction's tiles", whole);
    memset(*memory, 0, whole);
    return RY_OK;
}

/* One block holds a worker's scratch, registers, partial and slots, so that workers share no cache line. */
static ry_status equip(const ryi_pass *pass, ryi_tile *tile)
{
    const size_t registers = (size_t)pass->schedule.registers, length = (size_t)pass->schedule.tile;
    const size_t doubles = RYI_LARGEST_TILE + registers * length;
    const size_t words = (size_t)ryi_partial_words(pass->program->layout);
    void *block;
    RYI_TRY(allocate_lines((doubles + words + RYI_FIRST_REGISTER + registers) * sizeof(double), &block));
    tile->program = pass->program;
    tile->scratch = block;
    tile->partial = (int64_t *)block + doubles;
    tile->slots = (double **)(tile->partial + words);
    for (size_t r = 0; r < registers; r++)
        tile->slots[RYI_FIRST_REGISTER + r] = tile->scratch + RYI_LARGEST_TILE + r * length;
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

static ry_status create(ryi_device *device, const ryi_program *program, ryi_pass_options options,
                        ryi_pass **made)
{
    RYI_NEW(*made, 1);
    ryi_pass *pass = *made;
    pass->program = program;
    pass->delivery = options.delivery;
    pass->table = ryi_steps_avx512();
    if (pass->table == NULL)
        pass->table = ryi_steps_avx2() != NULL ? ryi_steps_avx2() : ryi_steps_baseline();
    RYI_TRY(ryi_schedule_build(program, &pass->schedule));
    void *workers;
    RYI_TRY(allocate_lines((size_t)device->threads * sizeof(worker), &workers));
    pass->workers = workers;
    pass->worker_count = device->threads;
    for (int w = 0; w < pass->worker_count; w++)
        RYI_TRY(equip(pass, &pass->workers[w].tile));
    return RY_OK;
}

static void describe(const ryi_pass *pass, char text[RYI_PASS_TEXT_BYTES])
{
    snprintf(text, RYI_PASS_TEXT_BYTES, "%s, tiles of %d, up to %d threads", pass->table->name,
             pass->schedule.tile, pass->worker_count);
}

void ryi_pass_use_steps(ryi_pass *pass, const ryi_step_table *table)
{
    pass->table = table;
}

static void fill_uniforms(const ryi_pass *pass, const ryi_tile *tile, int64_t count)
{
    for (int node = 0; node < pass->program->node_count; node++) {
        double *values = tile->slots[pass->schedule.slots[node]];
        if (pass->program->nodes[node].scope != RYI_UNIFORM || values == NULL)
            continue;
        const double value = pass->uniforms[node];
#pragma omp simd
        for (int64_t i = 0; i < count; i++)
            values[i] = value;
    }
}

static void run_tile(const ryi_pass *pass, ryi_tile *tile)
{
    const ryi_schedule *schedule = &pass->schedule;
    for (uint32_t rest = schedule->in_place; rest != 0; rest &= rest - 1)
        tile->slots[__builtin_ctz(rest)] =
            (double *)tile->arguments->vectors[__builtin_ctz(rest)] + tile->first;
    for (const ryi_step *step = schedule->steps; step < schedule->steps + schedule->step_count; step++)
        pass->table->run[step->kind](tile, step);
}

static void run_share(const ryi_pass *pass, const ryi_pass_arguments *arguments, int share, int shares)
{
    const ryi_layout layout = pass->program->layout;
    const int64_t length = pass->schedule.tile, tiles = ryi_ceil_div(arguments->n, length);
    const int64_t span = ryi_ceil_div(tiles, shares) * length;
    const int64_t origin = ryi_min(share * span, arguments->n), end = ryi_min(origin + span, arguments->n);
    ryi_tile *tile = &pass->workers[share].tile;
    tile->arguments = arguments;
    tile->origin = origin;
    memset(tile->partial, 0, (size_t)ryi_partial_words(layout) * sizeof *tile->partial);
    fill_uniforms(pass, tile, ryi_min(length, end - origin));
    int64_t done = 0;
    for (tile->first = origin; tile->first < end; tile->first += length) {
        tile->count = (int)ryi_min(length, end - tile->first);
        run_tile(pass, tile);
        if (++done % TILES_BETWEEN_CARRIES == 0)
            ryi_partial_carry(layout, tile->partial);
    }
    tile->partial[RYI_WORD_ELEMENTS] = ryi_count_word(layout, end - origin);
}

static void run_shares(const ryi_pass *pass, const ryi_pass_arguments *arguments, int shares)
{
#pragma omp parallel for num_threads(shares) schedule(static)
    for (int share = 0; share < shares; share++) {
        const ryi_float_modes found = ryi_float_modes_reset();
        run_share(pass, arguments, share, shares);
        ryi_float_modes_restore(found);
    }
    int64_t *partial = pass->workers[0].tile.partial;
    for (int share = 1; share < shares; share++)
        ryi_partial_merge(pass->program->layout, partial, pass->workers[share].tile.partial, partial);
}

static ry_status start(ryi_pass *pass, const ryi_pass_arguments *arguments)
{
    const ryi_program *program = pass->program;
    const ryi_float_modes found = ryi_float_modes_reset();
    for (int s = 0; s < program->scalar_count; s++)
        memcpy(&pass->scalars[2 * s], arguments->scalars[s], ryi_scalar_bytes(&program->scalars[s]));
    ryi_program_evaluate(program, pass->scalars, NULL, pass->uniforms);
    const int64_t shares = ryi_min(pass->worker_count, arguments->n / LEAST_SHARE);
    if (shares > 1)
        run_shares(pass, arguments, (int)shares);
    else
        run_share(pass, arguments, 0, 1);
    ryi_float_modes_restore(found);
    if (pass->delivery == RYI_RESULTS_ON_DEVICE)
        ryi_program_finish(program, pass->workers[0].tile.partial, pass->scalars, arguments->results);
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

const ryi_reduce_ops ryi_cpu_reduce = {1, create, destroy, describe, start, collect, NULL};
const ryi_reduce_ops ryi_cpu_block_dot = {0};
