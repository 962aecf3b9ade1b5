/*
 * Lines go to the own kernel where it has their length and the arrays are packed along the innermost
 * dimension. Any others are gathered into a buffer for FFTW.
 */
#include "backend/cpu/spectral_sweep.h"

#include "backend/cpu/fft_move.h"
#include "backend/threads.h"
#include "base/type.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_VECTORS = 8, MOST_BUFFER_BYTES = 1 << 20, ROOMY_LENGTH = 256, LONGEST_SCANT_ROW = 12 };

static int64_t element_of(const ryi_sweep *sweep)
{
    return ryi_type(sweep->line.type)->bytes;
}

static int64_t factor_bytes(const ryi_sweep *sweep)
{
    return element_of(sweep) / (sweep->line.real_multiplier ? 2 : 1);
}

static int64_t modes_of(const ryi_line_shape *line)
{
    return line->real ? line->length / 2 + 1 : line->length;
}

static bool is_packed(const ryi_sweep_view *view, int innermost)
{
    return view->blocked || view->strides[innermost] == view->element;
}

/* The last dimension that fills a vector, or else the longest. */
static int choose_across(int axis, const int64_t *extents, int64_t lanes)
{
    int best = axis == 0;
    for (int dim = 0; dim < RYI_FFT_DIMS; dim++)
        if (dim != axis && extents[dim] >= ryi_min(extents[best], lanes))
            best = dim;
    return best;
}

/*
 * Of one group of lines, in FFTW's buffer: an odd number of cache lines, so that groups use different sets.
 */
static int64_t group_bytes(const ryi_sweep *sweep)
{
    return (ryi_ceil_div(modes_of(&sweep->line) * sweep->group * element_of(sweep), RYI_VECTOR_BYTES) | 1) *
           RYI_VECTOR_BYTES;
}

static ry_status plan_pieces(const ryi_device *device, ryi_sweep *sweep)
{
    const ryi_line_shape *line = &sweep->line;
    const int64_t group = sweep->group, distance = group == 1 ? modes_of(line) : 1;
    /* FFTW's estimate for a long, smooth row can be half as fast. */
    const bool repays_measuring = group == 1 && !ryi_has_large_prime(line->length);
    sweep->method = RYI_SWEEP_FFTW;
    sweep->to.streams = false;
    sweep->buffer_bytes = (sweep->width / group + 1) * group_bytes(sweep);
    for (int sign = -1; sign <= 1; sign += 2) {
        const ryi_piece_shape shape = {line->type,
                                       sign,
                                       1,
                                       {{line->length, group, group}},
                                       .batch = {group, distance, distance},
                                       .real = line->real,
                                       .patient = repays_measuring};
        if (line->sign != -sign)
            RYI_TRY(ryi_piece_create(device->options, &shape, &sweep->pieces[sign > 0]));
    }
    return RY_OK;
}

/*
 * Wide rows are what memory serves best, unless they leave threads idle. Tiles of even widths give each the
 * time to prefetch the next.
 */
static int64_t tile_vectors(int64_t length, int64_t vectors, int64_t share)
{
    const int64_t most =
        length <= ROOMY_LENGTH
            ? MOST_VECTORS
            : ryi_min(MOST_VECTORS / 2, ryi_max(1, MOST_BUFFER_BYTES / RYI_VECTOR_BYTES / length));
    return ryi_ceil_div(vectors, ryi_ceil_div(vectors, ryi_min(most, share)));
}

bool ryi_sweep_needs_fftw(const ryi_line_shape *line)
{
    return line->real && line->sign == RYI_THERE_AND_BACK;
}

ry_status ryi_sweep_plan(const ryi_device *device, const int64_t *extents, ryi_sweep *sweep)
{
    const ryi_line_shape *line = &sweep->line;
    const int64_t lanes = RYI_VECTOR_BYTES / element_of(sweep);
    const bool packed = is_packed(&sweep->from, sweep->innermost) && is_packed(&sweep->to, sweep->innermost);
    sweep->group = sweep->width = lanes;
    if (sweep->axis != sweep->innermost) {
        sweep->across = sweep->innermost;
        const int64_t vectors = tile_vectors(line->length, ryi_ceil_div(extents[sweep->across], lanes),
                                             ryi_ceil_div(ryi_sweep_tiles(sweep, extents), sweep->threads));
        sweep->width *= vectors;
        if (!packed || ryi_column_fft_radix(device, line->length) == 0)
            return plan_pieces(device, sweep);
        sweep->method = RYI_SWEEP_COLUMNS;
        RYI_TRY(ryi_column_fft_create(line, false, &sweep->columns));
        sweep->to.streams &= ryi_stored_count(line->out) == line->length;
        sweep->buffer_bytes = ryi_column_fft_buffer_bytes(&sweep->columns, vectors);
        return RY_OK;
    }
    sweep->across = choose_across(sweep->axis, extents, lanes);
    const int radix = ryi_row_fft_radix(device, line);
    /* A vector of chirps takes as long as two of FFTW's rows. */
    const bool idles =
        radix > RYI_LARGEST_RADIX &&
        (extents[sweep->across] <= 2 || ryi_sweep_tiles(sweep, extents) * lanes <= sweep->threads);
    if (!packed || radix == 0 || idles || 2 * extents[sweep->across] < lanes || ryi_sweep_needs_fftw(line)) {
        sweep->group = sweep->width = 1;
        return plan_pieces(device, sweep);
    }
    sweep->method = RYI_SWEEP_ROWS;
    RYI_TRY(ryi_row_fft_create(line, &sweep->rows));
    sweep->buffer_bytes = sweep->rows.columns.buffer_bytes;
    return RY_OK;
}

/* Rows of a few numbers leave the own kernel's vectors half empty, which only pruning makes up for. */
bool ryi_sweeps_trail_fft(const ryi_spectral_spec *spec)
{
    const ryi_spectral_dim *last = &spec->dims[RYI_FFT_DIMS - 1];
    bool trails = last->length != 0 && last->length / (spec->real ? 2 : 1) <= LONGEST_SCANT_ROW;
    for (const ryi_spectral_dim *dim = spec->dims; dim <= last; dim++)
        trails &= dim->length == 0 || (dim->points == dim->length && dim->modes == dim->length);
    return trails;
}

/* A group's factors are together, mode by mode, and the groups are in the order of the tiles. */
int64_t ryi_sweep_lay_out_multiplier(ryi_sweep *sweep, const int64_t *extents)
{
    int64_t *strides = sweep->multiplier.strides, bytes = modes_of(&sweep->line) * factor_bytes(sweep);
    memcpy(sweep->multiplier_extents, extents, sizeof sweep->multiplier_extents);
    strides[sweep->across] = extents[sweep->across] > 1 ? bytes : 0;
    bytes *= ryi_round_up(extents[sweep->across], sweep->group);
    for (int dim = RYI_FFT_DIMS - 1; dim >= 0; dim--) {
        if (dim != sweep->axis && dim != sweep->across && extents[dim] > 1) {
            strides[dim] = bytes;
            bytes *= extents[dim];
        }
    }
    return bytes;
}

int64_t ryi_sweep_tiles(const ryi_sweep *sweep, const int64_t *extents)
{
    int64_t tiles = ryi_ceil_div(extents[sweep->across], sweep->width);
    for (int dim = 0; dim < RYI_FFT_DIMS; dim++)
        tiles *= dim != sweep->axis && dim != sweep->across ? extents[dim] : 1;
    return tiles;
}

/* Sets where a tile begins, and returns how many lines it has. */
static int64_t find_tile(const ryi_sweep *sweep, const int64_t *extents, int64_t index, int64_t *start)
{
    const int64_t tiles = ryi_ceil_div(extents[sweep->across], sweep->width),
                  first = index % tiles * sweep->width;
    index /= tiles;
    for (int dim = RYI_FFT_DIMS - 1; dim >= 0; dim--) {
        start[dim] = dim == sweep->across ? first : 0;
        if (dim != sweep->axis && dim != sweep->across && index != 0) {
            start[dim] = index % extents[dim];
            index /= extents[dim];
        }
    }
    return ryi_min(sweep->width, extents[sweep->across] - first);
}

static void arrange_tile(const ryi_sweep *sweep, int64_t index, const char *from, const int64_t *strides,
                         double scale, char *to)
{
    int64_t start[RYI_FFT_DIMS];
    const int64_t lines = find_tile(sweep, sweep->multiplier_extents, index, start);
    const int64_t bytes = factor_bytes(sweep), modes = modes_of(&sweep->line), group = sweep->group;
    const ryi_column_fft *own = sweep->method == RYI_SWEEP_ROWS ? &sweep->rows.columns : &sweep->columns;
    const bool single = sweep->line.type == RY_CF32;
    const int parts = sweep->line.real_multiplier ? 1 : 2;
    from += ryi_offset_of(strides, start) * bytes;
    to += ryi_offset_of(sweep->multiplier.strides, start);
    for (int64_t row = 0; row < modes; row++) {
        const int64_t mode = sweep->method == RYI_SWEEP_FFTW ? row : ryi_column_fft_mode(own, row);
        /* The last line fills its group, which also serves lines that share one factor. */
        for (int64_t first = 0; first < lines; first += group)
            for (int64_t i = 0; i < group; i++)
                ryi_cpu_scale_numbers(single, scale, to + (first * modes + row * group + i) * bytes,
                                      from + (mode * strides[sweep->axis] +
                                              ryi_min(first + i, lines - 1) * strides[sweep->across]) *
                                                 bytes,
                                      parts);
    }
}

void ryi_sweep_arrange(const ryi_device *device, const ryi_sweep *sweep, const char *from,
                       const int64_t *strides, double scale, char *multiplier)
{
    const int64_t tiles = ryi_sweep_tiles(sweep, sweep->multiplier_extents);
#pragma omp parallel for schedule(static) \
    num_threads(ryi_cpu_region(device, ryi_cpu_team(device, tiles, tiles * sweep->buffer_bytes)))
    for (int64_t index = 0; index < tiles; index++)
        arrange_tile(sweep, index, from, strides, scale, multiplier);
}

/* Copies `count` elements, from number `first` along the innermost dimension, to or from a packed buffer. */
static inline void copy_run(const ryi_sweep_view *view, int innermost, bool gathers, char *array,
                            int64_t first, int64_t count, char *buffer)
{
    const int64_t element = view->element, stride = view->strides[innermost],
                  lanes = RYI_VECTOR_BYTES / element;
    while (count > 0) {
        const int64_t lane = view->blocked ? first & (lanes - 1) : 0;
        const int64_t run = view->blocked ? ryi_min(count, lanes - lane) : stride == element ? count : 1;
        char *at = array + (first - lane) * stride + lane * element;
        memcpy(gathers ? buffer : at, gathers ? at : buffer, (size_t)(run * element));
        first += run, count -= run, buffer += run * element;
    }
}

static void copy_tile(const ryi_sweep *sweep, bool gathers, const ryi_tile_job *job, int64_t lines,
                      char *buffer)
{
    const ryi_sweep_view *view = gathers ? &sweep->from : &sweep->to;
    const ryi_stored stored = gathers ? sweep->line.in : sweep->line.out;
    char *array = gathers ? job->from.at : job->to.at;
    if (sweep->axis == sweep->innermost) {
        copy_run(view, sweep->axis, gathers, array, 0, stored.low, buffer);
        copy_run(view, sweep->axis, gathers, array, stored.low, stored.high,
                 buffer + (stored.high != 0 ? sweep->line.length - stored.high : 0) * view->element);
        return;
    }
    const int64_t distance = group_bytes(sweep), step = gathers ? job->from.step : job->to.step;
    const int64_t vectors = is_packed(view, sweep->across) ? lines / sweep->group : 0;
    for (int64_t i = 0; i < ryi_stored_count(stored); i++, array += view->strides[sweep->axis]) {
        char *row = buffer + ryi_stored_point(stored, sweep->line.length, i) * RYI_VECTOR_BYTES;
        /* A constant size lets the compiler copy in line. */
        for (int64_t v = 0; v < vectors; v++, row += distance)
            memcpy(gathers ? row : array + v * step, gathers ? array + v * step : row, RYI_VECTOR_BYTES);
        for (int64_t first = vectors * sweep->group; first < lines; first += sweep->group, row += distance)
            copy_run(view, sweep->across, gathers, array, first, ryi_min(sweep->group, lines - first), row);
        ryi_ahead_advance(job->ahead);
    }
}

/* Whether FFTW can work on a whole row where it lies. */
static bool suits_fftw(const ryi_sweep *sweep, const ryi_sweep_view *view, ryi_stored stored, const char *row)
{
    const int64_t whole = view->element < element_of(sweep) ? sweep->line.length : modes_of(&sweep->line);
    return sweep->axis == sweep->innermost && !view->blocked && is_packed(view, sweep->axis) &&
           ryi_stored_count(stored) == whole && (uintptr_t)row % RYI_PIECE_ALIGNMENT == 0;
}

static void run_piece(const ryi_sweep *sweep, const char *from, char *to, const char *multiplier, char *spare)
{
    const ryi_line_shape *line = &sweep->line;
    const bool single = line->type == RY_CF32;
    if (line->sign == RYI_THERE_AND_BACK) {
        ryi_piece_run(&sweep->pieces[0], from, spare);
        ryi_cpu_multiply_numbers(single, line->real_multiplier ? 1 : 2, spare, multiplier,
                                 modes_of(line) * sweep->group);
        ryi_piece_run(&sweep->pieces[1], spare, to);
        return;
    }
    ryi_piece_run(&sweep->pieces[line->sign > 0], from, to);
    const int64_t parts = line->real && line->sign > 0 ? line->length : 2 * modes_of(line);
    if (line->scale != 1)
        ryi_cpu_scale_numbers(single, line->scale, to, to, parts * sweep->group);
}

/* The buffer has a spare group, and then the tile's. Each result takes the place of an input that is done
 * with. */
static void run_pieces(const ryi_sweep *sweep, const ryi_tile_job *job, int64_t lines, char *buffer)
{
    const ryi_line_shape *line = &sweep->line;
    const int64_t bytes = group_bytes(sweep), groups = ryi_ceil_div(lines, sweep->group);
    const bool spoils_input = line->real && line->sign > 0, convolves = line->sign == RYI_THERE_AND_BACK;
    const bool gathers = spoils_input || job->from.at == job->to.at ||
                         !suits_fftw(sweep, &sweep->from, line->in, job->from.at);
    const bool scatters = !suits_fftw(sweep, &sweep->to, line->out, job->to.at);
    char *from = gathers ? buffer + bytes : job->from.at;
    char *to = !scatters ? job->to.at : convolves ? buffer + bytes : buffer;
    if (ryi_stored_count(line->in) < (line->sign > 0 ? modes_of(line) : line->length) ||
        lines % sweep->group != 0)
        memset(buffer + bytes, 0, (size_t)(groups * bytes));
    job->ahead->rate =
        ryi_ceil_div(job->ahead->lines, ryi_stored_count(line->in) + ryi_stored_count(line->out));
    if (gathers)
        copy_tile(sweep, true, job, lines, from);
    for (int64_t i = 0; i < groups; i++)
        run_piece(sweep, from + i * bytes, to + i * bytes,
                  convolves ? job->multiplier.at + i * job->multiplier.step : NULL, buffer);
    if (scatters)
        copy_tile(sweep, false, job, lines, to);
}

static ryi_fft_tile tile_of(const ryi_sweep *sweep, const ryi_sweep_view *view)
{
    return (ryi_fft_tile){NULL, view->strides[sweep->axis == sweep->innermost ? sweep->across : sweep->axis],
                          view->strides[sweep->innermost] * (RYI_VECTOR_BYTES / view->element)};
}

/* Moves a job to the tile that begins at `start`. */
static void place_job(const ryi_sweep *sweep, const ryi_sweep_box *box, const int64_t *start,
                      ryi_tile_job *job)
{
    job->from.at = (char *)box->from + ryi_offset_of(sweep->from.strides, start);
    job->to.at = box->to + ryi_offset_of(sweep->to.strides, start);
    job->bytes = ryi_min(sweep->width, box->extents[sweep->across] - start[sweep->across]) *
                 (sweep->line.type == RY_CF32 ? 8 : 16);
    job->streams = sweep->to.streams && ryi_fft_tile_is_aligned(job->to);
    if (sweep->line.sign == RYI_THERE_AND_BACK)
        job->multiplier.at = (char *)box->multiplier + ryi_offset_of(sweep->multiplier.strides, start);
}

/* To the next tile in find_tile's order, without its divisions, which would outlast a short transform. */
static void advance(const ryi_sweep *sweep, const int64_t *extents, int64_t *start)
{
    if ((start[sweep->across] += sweep->width) < extents[sweep->across])
        return;
    start[sweep->across] = 0;
    for (int dim = RYI_FFT_DIMS - 1; dim >= 0; dim--) {
        if (dim == sweep->axis || dim == sweep->across)
            continue;
        if (++start[dim] < extents[dim])
            return;
        start[dim] = 0;
    }
}

static void foresee_array(const ryi_sweep *sweep, const ryi_sweep_view *view, ryi_fft_tile tile,
                          ryi_stored stored, int64_t bytes, ryi_ahead *ahead)
{
    if (view->cached)
        return;
    if (sweep->axis == sweep->innermost)
        ryi_ahead_add(ahead, tile, bytes / element_of(sweep), ryi_stored_count(stored) * view->element);
    else
        ryi_ahead_add(ahead, tile, ryi_stored_count(stored), bytes);
}

static void foresee(const ryi_sweep *sweep, const ryi_tile_job *next, ryi_ahead *ahead)
{
    if (next->to.at != next->from.at && !next->streams)
        foresee_array(sweep, &sweep->to, next->to, sweep->line.out, next->bytes, ahead);
    if (next->multiplier.step != 0)
        ryi_ahead_add(ahead, (ryi_fft_tile){next->multiplier.at, 0, RYI_VECTOR_BYTES}, 1,
                      ryi_ceil_div(next->bytes, RYI_VECTOR_BYTES) * next->multiplier.step);
    foresee_array(sweep, &sweep->from, next->from, sweep->line.in, next->bytes, ahead);
}

void ryi_sweep_run(const ryi_sweep *sweep, const ryi_sweep_box *box, const ryi_sweep_box *following,
                   int64_t first, int64_t end, char *buffer)
{
    if (first == end)
        return;
    int64_t start[RYI_FFT_DIMS];
    ryi_ahead ahead;
    ryi_tile_job job = {tile_of(sweep, &sweep->from), tile_of(sweep, &sweep->to), .ahead = &ahead};
    if (sweep->line.sign == RYI_THERE_AND_BACK)
        job.multiplier.step = sweep->multiplier.strides[sweep->across] * sweep->group;
    ryi_tile_job next = job;
    find_tile(sweep, box->extents, first, start);
    for (int64_t index = first; index < end; index++) {
        place_job(sweep, box, start, &job);
        advance(sweep, box->extents, start);
        ahead.left = ahead.lines = ahead.rate = ahead.count = 0;
        if (sweep->prefetches) {
            if (index + 1 == end)
                find_tile(sweep, following->extents, first, start);
            place_job(sweep, index + 1 < end ? box : following, start, &next);
            foresee(sweep, &next, &ahead);
        }
        if (sweep->method == RYI_SWEEP_COLUMNS)
            ryi_column_fft_run(&sweep->columns, &job, buffer);
        else if (sweep->method == RYI_SWEEP_ROWS)
            ryi_row_fft_run(&sweep->rows, &job, buffer);
        else
            run_pieces(sweep, &job, job.bytes / element_of(sweep), buffer);
    }
    if (sweep->to.streams)
        ryi_finish_streaming();
}

void ryi_sweep_destroy(ryi_sweep *sweep)
{
    ryi_column_fft_destroy(&sweep->columns);
    ryi_row_fft_destroy(&sweep->rows);
    ryi_piece_destroy(&sweep->pieces[0]);
    ryi_piece_destroy(&sweep->pieces[1]);
}
