/* Cuts a spectral operation into passes, chooses the arrays between them, and lists their launches. */
#include "backend/cuda/spectral_schedule.h"

#include "base/error.h"
#include "base/size.h"
#include "base/type.h"

/* With five chunks, an open 3-D convolution takes under half the memory of its padded array. */
enum { CHUNKS = 5 };
enum { LAST = RYI_FFT_DIMS - 1, LONGEST_AXIS = 1 << 30, SCRATCH_ALIGNMENT = 256 };

/* How much of each axis each pass transforms. Passes take the axes from the last. */
typedef struct cuts {
    int passes;
    int64_t lengths[RYI_MOST_PASSES][RYI_FFT_DIMS];
    double bytes; /* Of the narrowest tile of each pass, together. */
} cuts;

typedef struct search {
    const ryi_gpu_schedule *schedule;
    bool splits;
    int row_bytes;
    bool spares_room;   /* All passes but the last, which run twice, leave room for a second tile. */
    int64_t most_bytes; /* Of one tile. */
    cuts tried, best;
} search;

static int64_t length_of(const ryi_spectral_spec *spec, int dim)
{
    return ryi_max(spec->dims[dim].length, 1);
}

/* The product of what passes from `first` up to `end` transform of an axis. */
static int64_t cut_product(const cuts *c, int dim, int first, int end)
{
    int64_t product = 1;
    for (int pass = first; pass < end; pass++)
        product *= c->lengths[pass][dim];
    return product;
}

/* The dimensions by their strides in the input, fastest first. */
static void sort_dims(const ryi_spectral_spec *spec, int *order)
{
    int64_t keys[RYI_FFT_DIMS];
    for (int dim = LAST; dim >= 0; dim--) {
        keys[dim] =
            spec->dims[dim].points > 1 || length_of(spec, dim) > 1 ? spec->dims[dim].in_stride : INT64_MAX;
        int place = LAST - dim;
        for (; place > 0 && keys[order[place - 1]] > keys[dim]; place--)
            order[place] = order[place - 1];
        order[place] = dim;
    }
}

static double narrowest_tile_bytes(const search *s, int pass)
{
    int order[RYI_FFT_DIMS];
    sort_dims(&s->schedule->spec, order);
    const bool takes_rows = s->tried.lengths[pass][order[0]] > 1 &&
                            cut_product(&s->tried, order[0], pass + 1, s->tried.passes) == 1;
    double bytes = takes_rows ? s->schedule->element_bytes : s->row_bytes;
    for (int dim = 0; dim < RYI_FFT_DIMS; dim++)
        bytes *= (double)s->tried.lengths[pass][dim];
    return bytes;
}

/* Only the last pass can finish an axis that an earlier one began: it alone may leave the modes unsorted. */
static void consider(search *s)
{
    const int last_pass = s->tried.passes - 1;
    s->tried.bytes = 0;
    for (int pass = 0; pass <= last_pass; pass++) {
        bool works = false;
        for (int dim = 0; dim < RYI_FFT_DIMS; dim++) {
            const int64_t length = s->tried.lengths[pass][dim];
            works |= length > 1;
            if (length > 1 && length < length_of(&s->schedule->spec, dim) &&
                s->tried.lengths[last_pass][dim] == 1)
                return;
        }
        const double bytes = narrowest_tile_bytes(s, pass);
        if (!works || bytes > (double)s->most_bytes * (s->spares_room && pass < last_pass ? 0.75 : 1))
            return;
        s->tried.bytes += bytes;
    }
    if (s->best.passes == 0 || s->tried.bytes < s->best.bytes)
        s->best = s->tried;
}

/* Shares out `rest` of axis `dim`, then the axes before it, from `pass` on. */
static void try_cuts(search *s, int pass, int dim, int64_t rest) /* NOLINT(misc-no-recursion) */
{
    if (rest == 1) {
        if (dim == 0)
            consider(s);
        else
            try_cuts(s, pass, dim - 1, length_of(&s->schedule->spec, dim - 1));
        return;
    }
    int64_t *length = &s->tried.lengths[pass][dim];
    if (pass + 1 < s->tried.passes) {
        const int64_t most = s->splits ? ryi_min(rest / 2, s->most_bytes / s->schedule->element_bytes) : 1;
        for (*length = 1; *length <= most; ++*length)
            if (rest % *length == 0)
                try_cuts(s, pass + 1, dim, rest / *length);
    }
    *length = rest;
    try_cuts(s, pass, dim, 1);
    *length = 1;
}

/* The cuts into `passes` whose tiles are smallest, if none need pass `most_bytes`. */
static bool find_cuts(search s, int passes, int most_bytes, cuts *found)
{
    /* Padding takes some of the shared memory. */
    s.most_bytes = ryi_min(most_bytes, s.schedule->shared_bytes / 8 * 7);
    s.tried.passes = passes;

    for (int pass = 0; pass < RYI_MOST_PASSES; pass++)
        for (int dim = 0; dim < RYI_FFT_DIMS; dim++)
            s.tried.lengths[pass][dim] = 1;
    try_cuts(&s, 0, LAST, length_of(&s.schedule->spec, LAST));
    *found = s.best;
    return found->passes != 0;
}

/*
 * A split axis is stored whole between its passes, padding and all, and a plain transform needs scratch to
 * sort it. So only a periodic convolution splits one that would fit a tile.
 */
static bool choose_cuts(ryi_gpu_schedule *schedule, cuts *found)
{
    const ryi_spectral_style *style = &schedule->style;
    bool may_split = schedule->spec.kind == RYI_CONVOLVE;
    for (const ryi_spectral_dim *dim = schedule->spec.dims; dim <= &schedule->spec.dims[LAST]; dim++)
        may_split &= dim->length <= dim->points;
    const search whole = {schedule, false, .row_bytes = RYI_SECTOR_BYTES};
    const search thin = {schedule, false, .row_bytes = RYI_SECTOR_BYTES / 2};
    const search split = {schedule, true, .row_bytes = 2 * RYI_SECTOR_BYTES, .spares_room = true};
    const search thin_split = {schedule, true, .row_bytes = RYI_SECTOR_BYTES, .spares_room = true};
    for (int passes = 1; passes <= RYI_MOST_PASSES; passes++)
        if (find_cuts(whole, passes, style->large_bytes, found) ||
            (may_split && (find_cuts(split, passes, style->large_bytes, found) ||
                           find_cuts(thin_split, passes, style->large_bytes, found))))
            return schedule->is_roomy = true;
    for (int passes = RYI_MOST_PASSES; passes > 0; passes--)
        if (find_cuts(thin, passes, schedule->shared_bytes, found))
            return true;
    return find_cuts((search){schedule, true, .row_bytes = 2 * RYI_SECTOR_BYTES}, RYI_MOST_PASSES,
                     schedule->shared_bytes, found);
}

/* How much of a dimension is stored once `passes` have gone forward. */
static int64_t extent_after(const ryi_spectral_spec *spec, const cuts *c, int dim, int passes)
{
    const int64_t done = cut_product(c, dim, 0, passes);
    if (done == 1)
        return spec->dims[dim].points;
    return done == spec->dims[dim].length ? ryi_spectral_stored_modes(spec, dim) : spec->dims[dim].length;
}

static ryi_gpu_view callers_view(const ryi_spectral_spec *spec, bool input)
{
    ryi_gpu_view view = {input ? RYI_ARRAY_IN : RYI_ARRAY_OUT,
                         .real = spec->real && ryi_spectral_is_grid(spec, input)};
    for (int dim = 0; dim < RYI_FFT_DIMS; dim++)
        view.strides[dim] = input ? spec->dims[dim].in_stride : spec->dims[dim].out_stride;
    return view;
}

/* Whether `in` may be `out` without each element's lying where it did. */
static bool moves_in_place(const ryi_spectral_spec *spec)
{
    bool moves = spec->real && spec->kind != RYI_CONVOLVE;
    for (const ryi_spectral_dim *dim = spec->dims; dim <= &spec->dims[LAST]; dim++)
        moves |= ryi_max(dim->points, dim->modes) > 1 && dim->in_stride != dim->out_stride;
    return moves && spec->in_place;
}

/* Adds an array to the scratch. Its longer rows begin on cache lines. */
static ryi_gpu_view scratch_view(ryi_gpu_schedule *schedule, ryi_spectral_array array, const int64_t *extents)
{
    const int64_t line = RYI_LINE_BYTES / schedule->element_bytes;
    int order[RYI_FFT_DIMS];
    sort_dims(&schedule->spec, order);
    ryi_gpu_view view = {.array = array};
    int64_t elements = 1;
    for (int i = 0; i < RYI_FFT_DIMS; i++) {
        view.strides[order[i]] = elements;
        elements *= extents[order[i]];
        if (i == 0 && elements > 4 * line)
            elements = ryi_round_up(elements, line);
    }
    schedule->scratch_bytes += (size_t)ryi_round_up(elements * schedule->element_bytes, SCRATCH_ALIGNMENT);
    return view;
}

/* Whether the first pass takes the last axis alone, and the second makes a large array grow. */
static bool merits_chunks(const ryi_gpu_schedule *schedule, const cuts *c)
{
    const ryi_spectral_spec *spec = &schedule->spec;
    bool grows = false;
    double bytes = schedule->element_bytes * (double)ryi_spectral_stored_modes(spec, LAST);
    for (int dim = 0; dim < LAST; dim++) {
        if (c->lengths[0][dim] > 1)
            return false;
        bytes *= (double)extent_after(spec, c, dim, 2);
        grows |= c->lengths[1][dim] > 1 && spec->dims[dim].length > spec->dims[dim].points;
    }
    return grows && bytes > 3.0 * schedule->style.least_chunk_bytes && spec->kind == RYI_CONVOLVE &&
           c->passes == 3 && c->lengths[2][LAST] == 1;
}

static ryi_gpu_view chunk_view(ryi_gpu_schedule *schedule, const cuts *c)
{
    int64_t extents[RYI_FFT_DIMS], column_bytes = schedule->element_bytes;
    for (int dim = 0; dim < LAST; dim++) {
        extents[dim] = extent_after(&schedule->spec, c, dim, 2);
        column_bytes *= extents[dim];
    }
    const int64_t columns = ryi_spectral_stored_modes(&schedule->spec, LAST);
    const int64_t line = RYI_LINE_BYTES / schedule->element_bytes;
    const int64_t wanted =
        ryi_max(ryi_ceil_div(columns, CHUNKS), schedule->style.least_chunk_bytes / column_bytes);
    /* A half spectrum's rows have one mode over, whose padding leaves less room. */
    const int64_t lines = schedule->spec.real ? ryi_max(wanted / line, 1) : ryi_ceil_div(wanted, line);
    extents[LAST] = schedule->chunk_columns = ryi_min(columns, lines * line);
    schedule->chunks = ryi_ceil_div(columns, schedule->chunk_columns);
    schedule->chunk_offset = schedule->scratch_bytes;
    return scratch_view(schedule, RYI_ARRAY_CHUNK, extents);
}

/* Sets views[i], for the array after i passes, between the ends. The output serves if it has the shape. */
static void choose_work(ryi_gpu_schedule *schedule, const cuts *c, ryi_gpu_view *views)
{
    const ryi_spectral_spec *spec = &schedule->spec;
    const bool chunks = merits_chunks(schedule, c);
    const ryi_gpu_view out = callers_view(spec, false);
    bool out_serves = !out.real && !moves_in_place(spec) && !chunks;
    int64_t extents[RYI_FFT_DIMS] = {0};
    for (int dim = 0; dim < RYI_FFT_DIMS; dim++) {
        for (int pass = 1; pass < c->passes - chunks; pass++)
            extents[dim] = ryi_max(extents[dim], extent_after(spec, c, dim, pass));
        const int64_t last_cut = c->lengths[c->passes - 1][dim];
        const bool sorts = spec->kind != RYI_CONVOLVE && last_cut > 1 && last_cut < spec->dims[dim].length;
        out_serves &= !sorts && extents[dim] <=
                                    extent_after(spec, c, dim, spec->kind == RYI_TO_SPECTRUM ? c->passes : 0);
    }
    views[1] = out_serves ? out : scratch_view(schedule, RYI_ARRAY_WORK, extents);
    views[2] = chunks ? chunk_view(schedule, c) : views[1];
}

static void list_runs(const ryi_gpu_schedule *schedule, const cuts *c, int pass, ryi_gpu_sweep *sweep)
{
    for (int dim = LAST; dim >= 0; dim--) {
        if (c->lengths[pass][dim] == 1) {
            const bool chunked = sweep->chunked && dim == LAST;
            const int64_t count =
                chunked ? schedule->chunk_columns : extent_after(&schedule->spec, c, dim, pass);
            if (count > 1)
                sweep->runs[sweep->run_count++] = (ryi_axis_run){dim, count, 1, 1, .chunked = chunked};
            continue;
        }
        sweep->begins[dim] = cut_product(c, dim, 0, pass) == 1;
        sweep->ends[dim] = cut_product(c, dim, pass + 1, c->passes) == 1;
        for (int other = 0; other < c->passes; other++)
            if (c->lengths[other][dim] > 1)
                sweep->runs[sweep->run_count++] =
                    (ryi_axis_run){dim, c->lengths[other][dim], cut_product(c, dim, other + 1, c->passes),
                                   cut_product(c, dim, 0, other), .active = other == pass};
    }
}

/* Every other sweep walks the array backward, and so starts on what the last one left in the cache. */
static void add_sweep(ryi_gpu_schedule *schedule, const cuts *c, int pass, ryi_spectral_kind kind,
                      ryi_gpu_view from, ryi_gpu_view to)
{
    ryi_gpu_sweep *sweep = &schedule->sweeps[schedule->sweep_count];
    *sweep = (ryi_gpu_sweep){kind, from, to, .chunked = pass > 0 && schedule->chunk_columns != 0,
                             .reversed = schedule->sweep_count % 2 != 0};
    schedule->sweep_count++;
    list_runs(schedule, c, pass, sweep);
    ryi_gpu_sweep_tile(schedule, sweep);
}

static void add_sweeps(ryi_gpu_schedule *schedule, const cuts *c)
{
    const ryi_spectral_spec *spec = &schedule->spec;
    const ryi_gpu_view in = callers_view(spec, true), out = callers_view(spec, false);
    ryi_gpu_view views[RYI_MOST_PASSES + 1] = {in};
    if (c->passes > 1)
        choose_work(schedule, c, views);
    views[c->passes] = spec->kind == RYI_TO_GRID ? in : out;
    const int plain = c->passes - (spec->kind == RYI_CONVOLVE);
    for (int pass = 0; pass < plain && spec->kind != RYI_TO_GRID; pass++)
        add_sweep(schedule, c, pass, RYI_TO_SPECTRUM, views[pass], views[pass + 1]);
    if (spec->kind == RYI_CONVOLVE)
        add_sweep(schedule, c, plain, RYI_CONVOLVE, views[plain], plain > 0 ? views[plain] : out);
    for (int pass = plain - 1; pass >= 0 && spec->kind != RYI_TO_SPECTRUM; pass--)
        add_sweep(schedule, c, pass, RYI_TO_GRID, views[pass + 1], pass > 0 ? views[pass] : out);
    schedule->sweeps[0].scales = spec->kind != RYI_CONVOLVE && spec->scale != 1;
}

static int multiplier_element_bytes(const ryi_gpu_schedule *schedule)
{
    return schedule->element_bytes / (schedule->spec.real_multiplier ? 2 : 1);
}

bool ryi_gpu_schedule_make(ryi_gpu_schedule *schedule)
{
    const ryi_spectral_spec *spec = &schedule->spec;
    for (int dim = 0; dim < RYI_FFT_DIMS; dim++)
        if (length_of(spec, dim) > LONGEST_AXIS ||
            ryi_has_prime_above(length_of(spec, dim), RYI_LARGEST_PRIME))
            return false;
    schedule->element_bytes = ryi_type(spec->type)->bytes;
    schedule->chunks = 1;
    cuts c;
    if ((spec->real && length_of(spec, LAST) == 1) || !choose_cuts(schedule, &c) ||
        (c.passes == 1 && moves_in_place(spec)))
        return false;
    add_sweeps(schedule, &c);
    ryi_twiddles_lay_out(schedule);
    schedule->chunk_multiplier_bytes =
        (size_t)(schedule->sweeps[schedule->sweep_count / 2].multiplier_values *
                 multiplier_element_bytes(schedule));
    for (int i = 0; i < schedule->sweep_count; i++)
        if (schedule->sweeps[i].blocks > INT32_MAX ||
            schedule->sweeps[i].shared_bytes > schedule->shared_bytes)
            return false;
    return true;
}

static int64_t columns_of(const ryi_gpu_schedule *schedule, int64_t chunk)
{
    return ryi_min(schedule->chunk_columns,
                   ryi_spectral_stored_modes(&schedule->spec, LAST) - chunk * schedule->chunk_columns);
}

static char *start_of(const ryi_gpu_schedule *schedule, const ryi_spectral_arrays *arrays,
                      const ryi_gpu_view *view, int64_t chunk)
{
    if (view->array == RYI_ARRAY_IN || view->array == RYI_ARRAY_OUT)
        return view->array == RYI_ARRAY_IN ? (char *)arrays->in : arrays->out;
    const int64_t column_bytes = view->strides[LAST] * schedule->element_bytes;
    return (char *)arrays->scratch + (view->array == RYI_ARRAY_CHUNK
                                          ? schedule->chunk_offset
                                          : (size_t)(chunk * schedule->chunk_columns * column_bytes));
}

ry_status ryi_gpu_schedule_run(const ryi_gpu_schedule *schedule, const ryi_spectral_arrays *arrays,
                               const void *twiddles, ryi_gpu_sweep_launcher *launcher, void *state)
{
    for (int first = 0, end = 1; first < schedule->sweep_count; first = end++) {
        const bool chunked = schedule->sweeps[first].chunked;
        while (chunked && schedule->sweeps[end].chunked)
            end++;
        for (int64_t chunk = 0; chunk < (chunked ? schedule->chunks : 1); chunk++)
            for (int i = first; i < end; i++) {
                const ryi_spectral_launch launch = {
                    start_of(schedule, arrays, &schedule->sweeps[i].from, chunk),
                    start_of(schedule, arrays, &schedule->sweeps[i].to, chunk),
                    chunk == 0
                        ? arrays->multiplier
                        : (const char *)arrays->multiplier + (size_t)chunk * schedule->chunk_multiplier_bytes,
                    twiddles,
                    columns_of(schedule, chunk),
                    .scale = schedule->spec.scale};
                RYI_TRY(launcher(state, i, &launch));
            }
    }
    return RY_OK;
}

ry_status ryi_gpu_schedule_arrange(const ryi_gpu_schedule *schedule, const void *from, const int64_t *strides,
                                   void *multiplier, ryi_gpu_sweep_launcher *launcher, void *state)
{
    const int64_t chunk_bytes = schedule->chunk_columns * strides[LAST] * multiplier_element_bytes(schedule);
    for (int64_t chunk = 0; chunk < schedule->chunks; chunk++) {
        ryi_spectral_launch launch = {(const char *)from + chunk * chunk_bytes,
                                      (char *)multiplier + (size_t)chunk * schedule->chunk_multiplier_bytes,
                                      .columns = columns_of(schedule, chunk), .scale = schedule->spec.scale};
        memcpy(launch.strides, strides, sizeof launch.strides);
        RYI_TRY(launcher(state, schedule->sweep_count / 2, &launch));
    }
    return RY_OK;
}
