/*
 * Pruned transforms and convolutions on the host, as sweeps along one axis each. The last axis goes forward
 * first and backward last, so no line of zeros is transformed. Consecutive sweeps make one pass over memory
 * when a chunk of the array, whole along their axes, can wait between them in the cache.
 */
#include "backend/spectral.h"

#include "backend/cpu/cpu.h"
#include "backend/cpu/fft_choice.h"
#include "backend/cpu/fft_piece.h"
#include "backend/cpu/spectral_choice.h"
#include "backend/cpu/spectral_sweep.h"
#include "backend/threads.h"
#include "base/type.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_SWEEPS = 2 * RYI_FFT_AXES - 1,
    LEAST_CHUNK_BYTES = 16 << 10,
    SMALL_BYTES = 64 << 10,       /* An array that is not worth prefetching. */
    THREAD_CACHE_BYTES = 1 << 20, /* While threads hold the array among them, prefetches steal its lines. */
    SECOND_LEVEL_BYTES = 512 << 10,
    MOST_CHUNK_BYTES = 8 << 20,
    LAST_LEVEL_BYTES = 24 << 20,
    CHUNKS_PER_THREAD = 4,
    ALIGNMENT = 256
};

typedef enum array { IN, OUT, WORK, CHUNK, ARRAYS } array;

typedef struct stage {
    ryi_sweep sweep;
    array from, to;
    int64_t extents[RYI_FFT_DIMS]; /* Of the whole array after the sweep. */
} stage;

typedef struct pass {
    stage *stages;
    int count, threads;
    unsigned axes;
    bool shares_chunks; /* The threads take each chunk together, instead of one each. */
    int64_t chunk[RYI_FFT_DIMS], chunks, chunk_bytes;
} pass;

typedef struct cpu_plan {
    ryi_spectral_plan common;
    int axis_count, axes[RYI_FFT_AXES], innermost;
    int stage_count, pass_count, threads;
    stage stages[MOST_SWEEPS];
    pass passes[MOST_SWEEPS];
    int64_t work_bytes, chunks_bytes, buffer_bytes; /* The scratch, in order. Each thread has a buffer. */
    ryi_spectral_arrays last, expected;             /* Of the last run, and a guess at the next. */
} cpu_plan;

static int64_t aligned(int64_t bytes)
{
    return ryi_round_up(bytes, ALIGNMENT);
}

static int64_t element_of(const cpu_plan *plan)
{
    return ryi_type(plan->common.spec.type)->bytes;
}

static int64_t bytes_of(const cpu_plan *plan, const int64_t *extents)
{
    int64_t bytes = element_of(plan);
    for (int dim = 0; dim < RYI_FFT_DIMS; dim++)
        bytes *= extents[dim];
    return bytes;
}

/* `extents` are the array's, before and after. */
static void add_stage(cpu_plan *plan, int axis, int sign, int64_t *extents)
{
    const ryi_spectral_spec *spec = &plan->common.spec;
    const ryi_spectral_dim *dim = &spec->dims[axis];
    const bool real = ryi_sweeps_is_real_axis(spec, axis);
    const ryi_stored grid = {dim->points, 0},
                     spectrum = {dim->modes / 2 + 1, real ? 0 : (dim->modes - 1) / 2};
    stage *added = &plan->stages[plan->stage_count++];
    added->sweep.line = (ryi_line_shape){
        spec->type, sign, dim->length,          sign > 0 ? spectrum : grid, sign < 0 ? spectrum : grid,
        1,          real, spec->real_multiplier};
    added->sweep.axis = axis;
    added->sweep.innermost = plan->innermost;
    extents[axis] = ryi_stored_count(added->sweep.line.out);
    memcpy(added->extents, extents, sizeof added->extents);
}

static void list_stages(cpu_plan *plan)
{
    const ryi_spectral_spec *spec = &plan->common.spec;
    const int convolves = spec->kind == RYI_CONVOLVE;
    int64_t extents[RYI_FFT_DIMS];
    plan->axis_count = ryi_sweeps_find_axes(spec, plan->axes);
    plan->innermost = plan->axes[plan->axis_count - 1];
    for (int dim = 0; dim < RYI_FFT_DIMS; dim++) {
        extents[dim] =
            spec->kind == RYI_TO_GRID ? ryi_spectral_stored_modes(spec, dim) : spec->dims[dim].points;
        if (dim > plan->innermost && extents[dim] > 1)
            plan->innermost = dim;
    }
    for (int i = plan->axis_count - 1; i >= convolves && spec->kind != RYI_TO_GRID; i--)
        add_stage(plan, plan->axes[i], -1, extents);
    if (convolves)
        add_stage(plan, plan->axes[0], RYI_THERE_AND_BACK, extents);
    for (int i = convolves; i < plan->axis_count && spec->kind != RYI_TO_SPECTRUM; i++)
        add_stage(plan, plan->axes[i], 1, extents);
    if (!convolves)
        plan->stages[plan->stage_count - 1].sweep.line.scale = spec->scale;
}

/* Lays out an array of the plan's own and returns its size. Odd strides spread it over the cache's sets. */
static int64_t lay_out(const cpu_plan *plan, const int64_t *extents, bool blocked, ryi_sweep_view *view)
{
    const int64_t element = element_of(plan), lanes = RYI_VECTOR_BYTES / element;
    const int64_t across = ryi_ceil_div(extents[plan->innermost], lanes);
    int64_t vectors = blocked ? 1 : across;
    *view = (ryi_sweep_view){.element = element, .blocked = blocked};
    for (int dim = RYI_FFT_DIMS - 1; dim >= 0; dim--) {
        if (dim != plan->innermost && extents[dim] > 1) {
            vectors += vectors % 8 == 0;
            view->strides[dim] = vectors * RYI_VECTOR_BYTES;
            vectors *= extents[dim];
        }
    }
    view->strides[plan->innermost] = blocked ? (vectors | 1) * element : element;
    return aligned((blocked ? (vectors | 1) * across : vectors) * RYI_VECTOR_BYTES);
}

/* The part of a stage's extents that one chunk has. */
static void chunk_extents(const pass *each, const stage *after, int64_t *extents)
{
    for (int dim = 0; dim < RYI_FFT_DIMS; dim++)
        extents[dim] = each->axes >> dim & 1 ? after->extents[dim] : each->chunk[dim];
}

/* A lone sweep has one chunk. Others have the least that fills vectors, or more while that stays cached. */
static pass cut_pass(cpu_plan *plan, int first, int count)
{
    pass cut = {&plan->stages[first], count, .chunks = 1};
    const int64_t *whole = cut.stages->extents;
    for (int i = 0; i < count; i++)
        cut.axes |= 1U << cut.stages[i].sweep.axis;
    for (int dim = 0; dim < RYI_FFT_DIMS; dim++)
        cut.chunk[dim] = count == 1 || cut.axes >> dim & 1 ? whole[dim] : 1;
    if (count == 1)
        return cut;
    const int last = plan->innermost;
    if (!(cut.axes >> last & 1)) {
        const int64_t vectors = ryi_max(
            1, SECOND_LEVEL_BYTES / (bytes_of(plan, cut.chunk) / element_of(plan) * RYI_VECTOR_BYTES));
        cut.chunk[last] = ryi_min(whole[last], vectors * RYI_VECTOR_BYTES / element_of(plan));
    }
    for (int dim = last - 1; dim >= 0; dim--)
        if (!(cut.axes >> dim & 1))
            cut.chunk[dim] = ryi_min(whole[dim], ryi_max(1, LEAST_CHUNK_BYTES / bytes_of(plan, cut.chunk)));
    for (int dim = 0; dim < RYI_FFT_DIMS; dim++)
        cut.chunks *= ryi_ceil_div(whole[dim], cut.chunk[dim]);
    ryi_sweep_view view;
    cut.chunk_bytes = lay_out(plan, cut.chunk, false, &view);
    for (int i = 1; i < count; i++) {
        view.cached = cut.chunk_bytes <= SECOND_LEVEL_BYTES;
        cut.stages[i - 1].to = cut.stages[i].from = CHUNK;
        cut.stages[i - 1].sweep.to = cut.stages[i].sweep.from = view;
    }
    return cut;
}

/* Takes the next `count` stages in one pass if their chunk is at most `most_bytes`, or else in one each. */
static void add_passes(cpu_plan *plan, int *first, int count, int64_t most_bytes)
{
    const pass joined = cut_pass(plan, *first, count);
    if (joined.chunk_bytes <= most_bytes)
        plan->passes[plan->pass_count++] = joined;
    else
        for (int i = 0; i < count; i++)
            plan->passes[plan->pass_count++] = cut_pass(plan, *first + i, 1);
    *first += count;
}

/*
 * Whole planes of modes would take far more memory than slabs a vector wide, taken through both other axes.
 */
static bool takes_slabs(const cpu_plan *plan)
{
    const ryi_spectral_spec *spec = &plan->common.spec;
    if (spec->kind != RYI_CONVOLVE || plan->axis_count != 3)
        return false;
    const ryi_spectral_dim *middle = &spec->dims[plan->axes[1]];
    return 4 * middle->length > 5 * middle->points;
}

static void list_passes(cpu_plan *plan)
{
    const ryi_spectral_kind kind = plan->common.spec.kind;
    int first = 0;
    if (plan->axis_count < 3) {
        add_passes(plan, &first, plan->stage_count,
                   ryi_sweeps_may_clash(&plan->common.spec) ? 0 : MOST_CHUNK_BYTES);
    } else if (takes_slabs(plan)) {
        add_passes(plan, &first, 1, 0);
        add_passes(plan, &first, 3, INT64_MAX);
        add_passes(plan, &first, 1, 0);
    } else {
        if (kind != RYI_TO_GRID)
            add_passes(plan, &first, 2, MOST_CHUNK_BYTES);
        add_passes(plan, &first, 1, 0);
        if (kind != RYI_TO_SPECTRUM)
            add_passes(plan, &first, 2, MOST_CHUNK_BYTES);
    }
}

static ryi_sweep_view view_of(const cpu_plan *plan, array which)
{
    const ryi_spectral_spec *spec = &plan->common.spec;
    const bool real = spec->real && ryi_spectral_is_grid(spec, which == IN);
    ryi_sweep_view view = {.element = element_of(plan) / (real ? 2 : 1)};
    for (int dim = 0; dim < RYI_FFT_DIMS; dim++)
        view.strides[dim] =
            (which == IN ? spec->dims[dim].in_stride : spec->dims[dim].out_stride) * view.element;
    return view;
}

/* Between passes, the array waits in `out` if it always fits there, and otherwise in the scratch. */
static void connect_passes(cpu_plan *plan)
{
    stage *last = &plan->stages[plan->stage_count - 1];
    plan->stages[0].from = IN, plan->stages[0].sweep.from = view_of(plan, IN);
    last->to = OUT, last->sweep.to = view_of(plan, OUT);
    int64_t most[RYI_FFT_DIMS] = {0};
    bool fits = last->sweep.to.element == element_of(plan) && !ryi_sweeps_may_clash(&plan->common.spec);
    for (int i = 1; i < plan->pass_count; i++) {
        for (int dim = 0; dim < RYI_FFT_DIMS; dim++) {
            most[dim] = ryi_max(most[dim], plan->passes[i].stages[-1].extents[dim]);
            fits &= most[dim] <= last->extents[dim];
        }
    }
    ryi_sweep_view view = last->sweep.to;
    if (!fits && plan->pass_count > 1)
        plan->work_bytes = lay_out(plan, most, takes_slabs(plan) || plan->axis_count == 2, &view);
    for (int i = 1; i < plan->pass_count; i++) {
        stage *after = plan->passes[i].stages, *before = after - 1;
        before->to = after->from = fits ? OUT : WORK;
        before->sweep.to = after->sweep.from = view;
    }
}

/* A large array that a pass does not also read need not be fetched before it is written. */
static bool merits_streaming(const cpu_plan *plan, const pass *each)
{
    const stage *last = &each->stages[each->count - 1];
    return last->to != each->stages->from && bytes_of(plan, last->extents) > LAST_LEVEL_BYTES;
}

/* Threads that share a chunk meet after each sweep and trade its lines, so a small one gains little. */
static bool merits_sharing(const pass *each, int64_t bytes, int apart, int together)
{
    const double gain_apart = (double)each->chunks / (double)ryi_ceil_div(each->chunks, apart);
    const bool is_even = each->chunks >= (int64_t)CHUNKS_PER_THREAD * together;
    return !is_even &&
           fmin(together, (double)bytes / (double)each->chunks / RYI_SHARED_FFT_BYTES) > gain_apart;
}

/* The largest array of the pass, counted several times if FFTW has a large prime to do. */
static int64_t weighted_bytes(const cpu_plan *plan, const pass *each)
{
    int64_t most = 1;
    for (const stage *next = each->stages; next < each->stages + each->count; next++) {
        const ryi_line_shape *line = &next->sweep.line;
        const bool is_slow = ryi_sweep_needs_fftw(line) && ryi_has_large_prime(line->length);
        most = ryi_max(most, bytes_of(plan, next->extents) * (is_slow ? RYI_LARGE_PRIME_COST : 1));
    }
    return most;
}

static ry_status plan_pass(cpu_plan *plan, pass *each)
{
    const ryi_device *device = plan->common.device;
    const int64_t bytes = weighted_bytes(plan, each);
    int64_t tiles = 1;
    const int apart = ryi_cpu_fft_team(device, each->chunks, bytes),
              together = ryi_cpu_fft_team(device, device->threads, bytes / each->chunks);
    /* The threads' own slabs may add only a fraction to the work array. */
    const bool too_large = takes_slabs(plan) && apart * each->chunk_bytes > plan->work_bytes / 5;
    each->shares_chunks = each->count == 1 || too_large || merits_sharing(each, bytes, apart, together);
    const int threads = each->shares_chunks ? together : apart;
    each->stages[each->count - 1].sweep.to.streams = merits_streaming(plan, each);
    for (stage *next = each->stages; next < each->stages + each->count; next++) {
        int64_t extents[RYI_FFT_DIMS];
        chunk_extents(each, next, extents);
        next->sweep.prefetches = bytes_of(plan, next->extents) >
                                 (threads > 1 ? (int64_t)threads * THREAD_CACHE_BYTES : SMALL_BYTES);
        next->sweep.threads = each->shares_chunks ? threads : 1;
        RYI_TRY(ryi_sweep_plan(device, extents, &next->sweep));
        plan->buffer_bytes = ryi_max(plan->buffer_bytes, aligned(next->sweep.buffer_bytes));
        tiles = ryi_max(tiles, ryi_sweep_tiles(&next->sweep, extents));
    }
    each->threads = each->shares_chunks ? (int)ryi_min(threads, tiles) : threads;
    plan->chunks_bytes = ryi_max(plan->chunks_bytes, each->chunk_bytes * (each->shares_chunks ? 1 : apart));
    return RY_OK;
}

static void lay_out_multiplier(cpu_plan *plan)
{
    stage *middle = &plan->stages[plan->stage_count / 2];
    int64_t extents[RYI_FFT_DIMS];
    for (int dim = 0; dim < RYI_FFT_DIMS; dim++)
        extents[dim] = plan->common.spec.dims[dim].shares_multiplier ? 1 : middle->extents[dim];
    plan->common.multiplier_bytes = (size_t)ryi_sweep_lay_out_multiplier(&middle->sweep, extents);
}

/* As "[rows 256 forward, columns 256 forward] [columns 256 fused] ...", with a bracket for each pass. */
static void describe(cpu_plan *plan)
{
    static const char *const methods[] = {"columns", "rows", "FFTW"}, *const ways[] = {"forward", "fused",
                                                                                       "back"};
    char *text = plan->common.text;
    for (const pass *each = plan->passes; each < plan->passes + plan->pass_count; each++) {
        for (int i = 0; i < each->count; i++) {
            const ryi_sweep *sweep = &each->stages[i].sweep;
            const size_t used = strlen(text);
            snprintf(text + used, RYI_SPECTRAL_TEXT_BYTES - used, "%s%s %lld %s%s",
                     i > 0      ? ", "
                     : used > 0 ? " ["
                                : "[",
                     methods[sweep->method], (long long)sweep->line.length, ways[sweep->line.sign + 1],
                     i == each->count - 1 ? "]" : "");
        }
    }
}

static ry_status create(const ryi_spectral_plan *common, ryi_spectral_plan **created)
{
    cpu_plan *plan;
    RYI_NEW(plan, 1);
    plan->common = *common;
    *created = &plan->common;
    list_stages(plan);
    list_passes(plan);
    connect_passes(plan);
    for (int i = 0; i < plan->pass_count; i++) {
        RYI_TRY(plan_pass(plan, &plan->passes[i]));
        plan->threads = (int)ryi_max(plan->threads, plan->passes[i].threads);
    }
    plan->common.scratch_bytes =
        (size_t)(plan->work_bytes + plan->chunks_bytes + plan->threads * plan->buffer_bytes);
    if (common->spec.kind == RYI_CONVOLVE)
        lay_out_multiplier(plan);
    describe(plan);
    return RY_OK;
}

static ry_status arrange(ryi_spectral_plan *common, const void *from, const int64_t strides[RYI_FFT_DIMS],
                         void *multiplier, ry_stream stream)
{
    (void)stream;
    const cpu_plan *plan = (const cpu_plan *)common;
    ryi_sweep_arrange(common->device, &plan->stages[plan->stage_count / 2].sweep, from, strides,
                      common->spec.scale, multiplier);
    return RY_OK;
}

static ryi_sweep_box find_chunk(const pass *each, const stage *next, int64_t index,
                                const ryi_spectral_arrays *given, char *chunk)
{
    const ryi_sweep *sweep = &next->sweep;
    char *const arrays[ARRAYS] = {(char *)given->in, given->out, given->scratch, chunk};
    ryi_sweep_box box = {0};
    int64_t start[RYI_FFT_DIMS] = {0};
    chunk_extents(each, next, box.extents);
    for (int dim = RYI_FFT_DIMS - 1; dim >= 0 && index != 0; dim--) {
        const int64_t chunks = ryi_ceil_div(next->extents[dim], box.extents[dim]);
        start[dim] = index % chunks * box.extents[dim];
        index /= chunks;
        box.extents[dim] = ryi_min(box.extents[dim], next->extents[dim] - start[dim]);
    }
    box.from = arrays[next->from] + (next->from == CHUNK ? 0 : ryi_offset_of(sweep->from.strides, start));
    box.to = arrays[next->to] + (next->to == CHUNK ? 0 : ryi_offset_of(sweep->to.strides, start));
    if (sweep->line.sign == RYI_THERE_AND_BACK)
        box.multiplier = (const char *)given->multiplier + ryi_offset_of(sweep->multiplier.strides, start);
    return box;
}

/* A thread with no share of a pass still meets the others. */
static void run_pass(const cpu_plan *plan, const pass *each, const ryi_spectral_arrays *given, int thread,
                     int team)
{
    const bool together = each->shares_chunks;
    const int threads = (int)ryi_min(each->threads, team);
    if (thread >= threads) {
        for (int64_t i = 1; together && threads > 1 && i < each->chunks * each->count; i++)
            ryi_cpu_meet(team);
        return;
    }
    char *chunks = (char *)given->scratch + plan->work_bytes;
    char *chunk = chunks + (together ? 0 : thread * each->chunk_bytes);
    char *buffer = chunks + plan->chunks_bytes + thread * plan->buffer_bytes;
    const int64_t end = together ? each->chunks : each->chunks * (thread + 1) / threads;
    for (int64_t index = together ? 0 : each->chunks * thread / threads; index < end; index++) {
        for (const stage *next = each->stages; next < each->stages + each->count; next++) {
            const ryi_sweep_box box = find_chunk(each, next, index, given, chunk);
            ryi_sweep_box following = !next->sweep.prefetches ? box
                                      : index + 1 < each->chunks
                                          ? find_chunk(each, next, index + 1, given, chunk)
                                          : find_chunk(each, next, 0, &plan->expected, chunk);
            memcpy(following.extents, box.extents, sizeof box.extents);
            const int64_t tiles = ryi_sweep_tiles(&next->sweep, box.extents);
            if (together && (index != 0 || next != each->stages))
                ryi_cpu_meet(threads);
            ryi_sweep_run(&next->sweep, &box, &following, together ? tiles * thread / threads : 0,
                          together ? tiles * (thread + 1) / threads : tiles, buffer);
        }
    }
}

typedef struct plan_run {
    const cpu_plan *plan;
    const ryi_spectral_arrays *arrays;
} plan_run;

static void run_passes(const void *state, int thread, int threads)
{
    const plan_run *r = state;
    const cpu_plan *plan = r->plan;
    for (int i = 0; i < plan->pass_count; i++) {
        if (i > 0)
            ryi_cpu_meet(threads);
        run_pass(plan, &plan->passes[i], r->arrays, thread, threads);
    }
}

static void *extrapolate(const void *before, const void *now)
{
    const ptrdiff_t stride = (ptrdiff_t)((uintptr_t)now - (uintptr_t)before);
    return (char *)now + (before != NULL && labs(stride) <= MOST_CHUNK_BYTES ? stride : 0);
}

static ry_status run(ryi_spectral_plan *common, const ryi_spectral_arrays *arrays, ry_stream stream)
{
    (void)stream;
    cpu_plan *plan = (cpu_plan *)common;
    /* A distributed stage runs on evenly spaced parts, so the next run's first tile can be prefetched. */
    plan->expected = (ryi_spectral_arrays){
        extrapolate(plan->last.in, arrays->in), extrapolate(plan->last.out, arrays->out),
        arrays->multiplier != NULL ? extrapolate(plan->last.multiplier, arrays->multiplier) : NULL,
        arrays->scratch};
    plan->last = *arrays;
    ryi_cpu_together(common->device, plan->threads > 1, run_passes, &(plan_run){plan, arrays});
    return RY_OK;
}

static void destroy(ryi_spectral_plan *common)
{
    cpu_plan *plan = (cpu_plan *)common;
    for (int i = 0; i < plan->stage_count; i++)
        ryi_sweep_destroy(&plan->stages[i].sweep);
    free(plan);
}

const ryi_spectral_ops ryi_cpu_spectral = {.variants = 1,
                                           .takes = ryi_sweeps_take,
                                           .create = create,
                                           .arrange = arrange,
                                           .run = run,
                                           .destroy = destroy,
                                           .outruns_fft = ryi_sweeps_outrun_fft,
                                           .trails_fft = ryi_sweeps_trail_fft};
