/*
 * Transforms on the host, as passes over the array in which threads take one cache-sized tile at a time.
 * The first pass takes as many of the contiguous axes as fit a tile; each other axis has a pass of its own.
 * A lone line that is long, or has a large prime, is folded into a matrix, which the first pass transposes.
 * The contiguous pass of a real transform is the real one, so complex to real takes the passes in reverse.
 */
#include "backend/fft.h"

#include "backend/cpu/cpu.h"
#include "backend/cpu/fft_choice.h"
#include "backend/cpu/fft_lines.h"
#include "backend/cpu/fft_move.h"
#include "backend/cpu/fft_piece.h"
#include "backend/cpu/fft_rows.h"
#include "backend/cpu/fft_twiddle.h"
#include "backend/threads.h"
#include "base/size.h"
#include "base/type.h"

#include <stdlib.h>
#include <string.h>

enum {
    BATCHED_POINTS = 2048, /* Short transforms share a tile, up to these many points. */
    TILE_ROW_BYTES = RYI_COLUMN_TILE_BYTES,
    TILE_PAD_BYTES = 32,   /* Keeps a buffer's rows from crowding into a few of the cache's sets. */
    BUFFER_ALIGNMENT = 256 /* As the scratch itself. */
};

/*
 * Sees the array as `groups` matrices of `rows` rows, and transforms their columns a tile of `tile_row_bytes`
 * at a time. A pass over contiguous axes has one row and one tile in each group.
 */
typedef struct pass {
    ryi_piece piece;
    ryi_column_fft columns; /* Takes the place of the piece, if it has radices. */
    ryi_row_fft turned;     /* Likewise, if there are `lines`. */
    size_t groups, rows, row_bytes, tile_row_bytes;
    size_t tiles;        /* In each group. */
    size_t buffer_bytes; /* Each thread has two buffers. */
    size_t buffer_pitch;
    size_t in_bytes, out_bytes; /* Of a transform, in a pass over contiguous axes; otherwise 0. */
    size_t batch, last_batch;   /* How many of them a tile has, and the last tile. */
    size_t lines;               /* How many rows a contiguous pass turns into columns. */
    int threads;
    ryi_twiddles twiddles; /* Only a pass that transposes has them. */
} pass;

typedef struct cpu_plan {
    ryi_fft_plan common;
    int count;
    pass passes[RYI_FFT_AXES];
    size_t spare_offset; /* For a folded axis, where the scratch has room for the array; else 0. */
    ryi_lines lines;     /* In place of the passes, if it has a line. */
} cpu_plan;

static void lay_out_pass(ryi_fft_plan *common, pass *added, int64_t rows, int64_t columns, int64_t width,
                         size_t tile_bytes)
{
    added->rows = (size_t)rows;
    added->row_bytes = (size_t)(columns * ryi_type(common->shape.type)->bytes);
    added->groups = (size_t)ryi_ceil_div((int64_t)common->bytes / rows, (int64_t)added->row_bytes);
    added->tile_row_bytes = (size_t)(width * ryi_type(common->shape.type)->bytes);
    added->buffer_pitch = tile_bytes / added->rows;
    added->tiles = (size_t)ryi_ceil_div((int64_t)added->row_bytes, (int64_t)added->tile_row_bytes);
    added->buffer_bytes = ryi_align(tile_bytes, BUFFER_ALIGNMENT);
    added->threads = ryi_fft_team(common, (int64_t)(added->groups * added->tiles));
    const size_t scratch_bytes = 2 * added->buffer_bytes * (size_t)added->threads;
    if (scratch_bytes > common->scratch_bytes)
        common->scratch_bytes = scratch_bytes;
}

static ry_status add_pass(cpu_plan *plan, const ryi_piece_shape *tile, int64_t rows, int64_t columns,
                          int64_t width)
{
    pass *added = &plan->passes[plan->count++];
    RYI_TRY(ryi_piece_create(plan->common.device->options, tile, &added->piece));
    lay_out_pass(&plan->common, added, rows, columns, width, added->piece.bytes);
    return RY_OK;
}

/*
 * How many of `count` transforms of `points` each go in one tile. A divisor of `count` wastes no work on
 * padding the last tile, but a small one spends much of the time between FFTW's calls.
 */
static int64_t tile_batch(int64_t count, int64_t points, int64_t most, int64_t threads)
{
    enum { FEWEST_PADDED_TILES = 16, LEAST_GAIN = 4 };
    const int64_t largest = ryi_max(1, ryi_min(count, ryi_min(most, BATCHED_POINTS) / points));
    const int64_t tiles = ryi_round_up(ryi_max(FEWEST_PADDED_TILES, ryi_ceil_div(count, largest)), threads);
    const int64_t padded = ryi_ceil_div(count, tiles);
    int64_t divisor = largest;
    while (count % divisor != 0)
        divisor--;
    return padded >= LEAST_GAIN * divisor ? padded : divisor;
}

static ryi_line_shape line_of(const ryi_fft_shape *shape, int64_t length, bool real)
{
    const ryi_stored grid = {length, 0}, spectrum = {real ? length / 2 + 1 : length, 0};
    return (ryi_line_shape){shape->type,
                            shape->sign,
                            length,
                            shape->sign < 0 ? grid : spectrum,
                            shape->sign < 0 ? spectrum : grid,
                            .scale = 1,
                            .real = real};
}

/* A pass over the last axis alone, with all its rows in one group. */
static ry_status add_turning_pass(cpu_plan *plan, int64_t length, int64_t modes, int64_t lines)
{
    const ryi_fft_shape *shape = &plan->common.shape;
    const ryi_line_shape line = line_of(shape, length, shape->real);
    pass *added = &plan->passes[plan->count++];
    RYI_TRY(ryi_row_fft_create(&line, &added->turned));
    lay_out_pass(&plan->common, added, modes, lines, RYI_VECTOR_BYTES / ryi_type(shape->type)->bytes,
                 (size_t)added->turned.columns.buffer_bytes / 2);
    added->lines = (size_t)lines;
    return RY_OK;
}

/* Takes trailing axes off the `*axes` that remain, and multiplies their complex extents into `*inner`. */
static ry_status add_contiguous_pass(cpu_plan *plan, int64_t *axes, int64_t *inner)
{
    const ryi_fft_shape *shape = &plan->common.shape;
    const int64_t element = ryi_type(shape->type)->bytes, points = (int64_t)plan->common.bytes / element;
    /*
     * Leave every thread several tiles; or one, if another pass would only move lines between their caches.
     */
    const int64_t threads = ryi_fft_team(&plan->common, points);
    const int64_t most = ryi_min(
        RYI_MEASURED_POINTS,
        threads > 1 ? points / (threads * (plan->common.bytes > RYI_FFT_CACHED_BYTES ? 4 : 1)) : points);
    int64_t first = *axes - 1;
    *inner = ryi_fft_complex_extent(shape, first);
    if (ryi_fft_suits_rows(&plan->common, shape->extents[first], points / *inner))
        return add_turning_pass(plan, shape->extents[--*axes], *inner, points / *inner);
    for (; first > 0 && *inner * shape->extents[first - 1] <= most &&
           !ryi_fft_merits_own_pass(&plan->common, shape->extents[first - 1], *inner);
         first--)
        *inner *= shape->extents[first - 1];
    ryi_piece_shape tile = {shape->type, shape->sign, (int)(*axes - first), .real = shape->real,
                            .patient = shape->patient};
    /* The strides of the array before a forward transform, and after it. */
    int64_t strides[2] = {1, 1};
    const int in = shape->sign > 0, out = !in;
    for (int i = tile.axes - 1; i >= 0; i--) {
        tile.dimensions[i] = (fftw_iodim64){shape->extents[first + i], strides[in], strides[out]};
        strides[0] *= shape->extents[first + i];
        strides[1] *= ryi_fft_complex_extent(shape, first + i);
    }
    const int64_t count = points / *inner, batch = tile_batch(count, *inner, most, threads);
    tile.batch = (fftw_iodim64){batch, strides[in], strides[out]};
    *axes = first;
    RYI_TRY(add_pass(plan, &tile, 1, batch * *inner, batch * *inner));
    const int64_t bytes[2] = {strides[0] * (shape->real ? element / 2 : element), strides[1] * element};
    pass *added = plan->passes;
    added->in_bytes = (size_t)bytes[in];
    added->out_bytes = (size_t)bytes[out];
    added->batch = (size_t)batch;
    added->last_batch = (size_t)((count - 1) % batch + 1);
    return RY_OK;
}

/* Narrower than usual if threads would be idle. */
static int64_t widest_tile(const ryi_fft_plan *common, int64_t rows)
{
    const int64_t element = ryi_type(common->shape.type)->bytes, bytes = (int64_t)common->bytes;
    const int64_t vectors =
        ryi_ceil_div(bytes / rows, (int64_t)RYI_VECTOR_BYTES * ryi_fft_team(common, bytes));
    return ryi_min(vectors * RYI_VECTOR_BYTES, TILE_ROW_BYTES) / element;
}

static int64_t tile_width(const ryi_fft_plan *common, int64_t rows, int64_t columns)
{
    return ryi_max(1, ryi_min(ryi_min(columns, widest_tile(common, rows)), RYI_MEASURED_POINTS / rows));
}

/* A tile as wide as its matrix is packed, since FFTW may work on it where it lies. */
static int64_t tile_pitch(ry_type type, int64_t width, int64_t columns)
{
    const int element = ryi_type(type)->bytes;
    return width < columns && width * element == TILE_ROW_BYTES ? width + TILE_PAD_BYTES / element : width;
}

static ry_status add_column_pass(cpu_plan *plan, int64_t rows, int64_t columns)
{
    const ryi_fft_shape *shape = &plan->common.shape;
    if (ryi_fft_suits_columns(&plan->common, rows, columns)) {
        pass *added = &plan->passes[plan->count++];
        const ryi_line_shape line = line_of(shape, rows, false);
        RYI_TRY(ryi_column_fft_create(&line, false, &added->columns));
        lay_out_pass(&plan->common, added, rows, columns, widest_tile(&plan->common, rows),
                     (size_t)ryi_column_fft_buffer_bytes(&added->columns, TILE_ROW_BYTES / RYI_VECTOR_BYTES) /
                         2);
        return RY_OK;
    }
    const int64_t width = tile_width(&plan->common, rows, columns);
    const int64_t pitch = tile_pitch(shape->type, width, columns);
    const ryi_piece_shape tile = {
        shape->type, shape->sign, 1, {{rows, pitch, pitch}}, .batch = {width, 1, 1}};
    return add_pass(plan, &tile, rows, columns, width);
}

static ry_status add_folded_passes(cpu_plan *plan, int64_t rows)
{
    const ryi_fft_shape *shape = &plan->common.shape;
    const int64_t columns = shape->extents[0] / rows, width = tile_width(&plan->common, rows, columns);
    const int64_t pitch = tile_pitch(shape->type, width, columns);
    const ryi_piece_shape tile = {shape->type, shape->sign, 1, {{rows, pitch, 1}}, .batch = {width, 1, rows}};
    RYI_TRY(add_pass(plan, &tile, rows, columns, width));
    RYI_TRY(ryi_twiddles_create(shape, rows, width, &plan->passes[0].twiddles));
    RYI_TRY(add_column_pass(plan, shape->extents[0] / rows, rows));
    plan->spare_offset = plan->common.scratch_bytes;
    plan->common.scratch_bytes += plan->common.bytes;
    return RY_OK;
}

static ry_status create(const ryi_fft_plan *common, ryi_fft_plan **created)
{
    cpu_plan *plan;
    RYI_NEW(plan, 1);
    plan->common = *common;
    *created = &plan->common;
    const int64_t rows = ryi_fft_folded_rows(common);
    if (rows != 0)
        return add_folded_passes(plan, rows);
    if (ryi_fft_takes_lines_in_turn(common))
        return ryi_lines_create(&plan->common, &plan->lines);
    int64_t axes = common->shape.axes, inner = common->shape.inner;
    if (inner == 1)
        RYI_TRY(add_contiguous_pass(plan, &axes, &inner));
    while (axes-- > 0) {
        RYI_TRY(add_column_pass(plan, common->shape.extents[axes], inner));
        inner *= common->shape.extents[axes];
    }
    return RY_OK;
}

static void copy_rows(char *to, size_t to_pitch, const char *from, size_t from_pitch, size_t rows,
                      size_t bytes)
{
    for (size_t row = 0; row < rows; row++, to += to_pitch, from += from_pitch) {
        /* A constant size lets the compiler copy in line. */
        if (bytes == TILE_ROW_BYTES)
            memcpy(to, from, TILE_ROW_BYTES);
        else
            memcpy(to, from, bytes);
    }
}

static bool suits_fftw(const pass *each, const void *tile)
{
    return each->tiles == 1 && (uintptr_t)tile % RYI_PIECE_ALIGNMENT == 0;
}

static void run_contiguous_tile(const pass *each, size_t index, const char *in, char *out, char *buffers)
{
    const size_t count = index + 1 < each->groups ? each->batch : each->last_batch;
    const bool is_whole = count == each->batch;
    const char *from = in + index * each->batch * each->in_bytes;
    char *to = out + index * each->batch * each->out_bytes;
    if (!is_whole)
        memset(buffers, 0, each->piece.bytes);
    if (!is_whole || from == to || !suits_fftw(each, from))
        from = memcpy(buffers, from, count * each->in_bytes);
    char *result = is_whole && suits_fftw(each, to) ? to : buffers + each->buffer_bytes;
    ryi_piece_run(&each->piece, from, result);
    if (result != to)
        memcpy(to, result, count * each->out_bytes);
}

/* The tile's columns become whole rows of `out`. */
static void finish_transposed(const pass *each, size_t index, size_t row_bytes, const char *from,
                              char *buffer, char *out)
{
    ryi_piece_run(&each->piece, from, buffer);
    const int64_t columns = (int64_t)row_bytes / ryi_type(each->twiddles.type)->bytes;
    ryi_twiddles_apply(&each->twiddles, (int64_t)index, columns, buffer,
                       out + index * each->rows * each->tile_row_bytes);
}

static void foresee_bytes(ryi_ahead *ahead, char *start, int64_t bytes)
{
    ryi_ahead_add(ahead, (ryi_fft_tile){start, 0, RYI_VECTOR_BYTES}, 1, bytes);
}

static void run_turned_tile(const pass *each, int64_t index, const char *in, char *out, char *buffers)
{
    const ryi_row_fft *fft = &each->turned;
    const int64_t element = ryi_type(fft->shape.type)->bytes, width = RYI_VECTOR_BYTES / element;
    const int64_t first = index * width, left = (int64_t)each->lines - first;
    ryi_ahead ahead = {0};
    const ryi_tile_job job = {{(char *)in + first * fft->in_bytes, fft->in_bytes, RYI_VECTOR_BYTES},
                              {out + first * fft->out_bytes, fft->out_bytes, RYI_VECTOR_BYTES},
                              ryi_min(width, left) * element,
                              .ahead = &ahead};
    if (each->rows * each->row_bytes > RYI_FFT_CACHED_BYTES) {
        foresee_bytes(&ahead, job.to.at + width * fft->out_bytes, width * fft->out_bytes);
        foresee_bytes(&ahead, job.from.at + width * fft->in_bytes, width * fft->in_bytes);
    }
    ryi_row_fft_run(fft, &job, buffers);
}

static void run_column_tile(const pass *each, const char *from, char *to, int64_t bytes, char *buffers)
{
    const int64_t pitch = (int64_t)each->row_bytes;
    ryi_ahead ahead = {0};
    ryi_tile_job job = {
        {(char *)from, pitch, RYI_VECTOR_BYTES}, {to, pitch, RYI_VECTOR_BYTES}, bytes, .ahead = &ahead};
    job.streams = from != to && each->groups * each->rows * each->row_bytes > RYI_FFT_CACHED_BYTES &&
                  ryi_fft_tile_is_aligned(job.to);
    ryi_ahead_add(&ahead, (ryi_fft_tile){job.from.at + bytes, pitch, RYI_VECTOR_BYTES}, (int64_t)each->rows,
                  bytes);
    ryi_column_fft_run(&each->columns, &job, buffers);
    if (job.streams)
        ryi_finish_streaming();
}

static void run_tile(const pass *each, size_t index, const char *in, char *out, char *buffers)
{
    if (each->lines != 0) {
        run_turned_tile(each, (int64_t)index, in, out, buffers);
        return;
    }
    if (each->in_bytes != 0) {
        run_contiguous_tile(each, index, in, out, buffers);
        return;
    }
    const size_t column = index % each->tiles * each->tile_row_bytes;
    const size_t offset = index / each->tiles * each->rows * each->row_bytes + column;
    const size_t bytes = (size_t)ryi_min((int64_t)each->tile_row_bytes, (int64_t)(each->row_bytes - column));
    const char *from = in + offset;
    if (each->columns.radix_count != 0) {
        run_column_tile(each, from, out + offset, (int64_t)bytes, buffers);
        return;
    }
    if (in == out || !suits_fftw(each, from)) {
        if (bytes < each->tile_row_bytes)
            memset(buffers, 0, each->piece.bytes);
        copy_rows(buffers, each->buffer_pitch, from, each->row_bytes, each->rows, bytes);
        from = buffers;
    }
    if (each->twiddles.in_tile != NULL) {
        finish_transposed(each, index, bytes, from, buffers + each->buffer_bytes, out);
        return;
    }
    char *to = suits_fftw(each, out + offset) ? out + offset : buffers + each->buffer_bytes;
    ryi_piece_run(&each->piece, from, to);
    if (to != out + offset)
        copy_rows(out + offset, each->row_bytes, to, each->buffer_pitch, each->rows, bytes);
}

static void run_share(const pass *each, size_t share, const void *in, char *out, char *scratch)
{
    const size_t tiles = each->groups * each->tiles, shares = (size_t)each->threads;
    for (size_t index = tiles * share / shares; index < tiles * (share + 1) / shares; index++)
        run_tile(each, index, in, out, scratch + 2 * each->buffer_bytes * share);
}

typedef struct plan_run {
    const cpu_plan *plan;
    void *in, *out;
    char *scratch;
} plan_run;

static void run_passes(const void *state, int thread, int threads)
{
    const plan_run *r = state;
    const cpu_plan *plan = r->plan;
    const bool reverses = plan->common.shape.real && plan->common.shape.sign > 0;
    /* A pass that transposes cannot work in place. */
    void *between = plan->spare_offset != 0 && r->in == r->out ? r->scratch + plan->spare_offset : r->out;
    if (reverses)
        between = r->in;
    for (int turn = 0; turn < plan->count; turn++) {
        const pass *each = &plan->passes[reverses ? plan->count - 1 - turn : turn];
        if (turn > 0)
            ryi_cpu_meet(threads);
        for (int share = thread; share < each->threads; share += threads)
            run_share(each, (size_t)share, turn == 0 ? r->in : between,
                      turn == plan->count - 1 ? r->out : between, r->scratch);
    }
}

static ry_status run(ryi_fft_plan *common, const void *in, void *out, void *scratch, ry_stream stream)
{
    (void)stream;
    const cpu_plan *plan = (const cpu_plan *)common;
    bool is_shared = false;
    for (int i = 0; i < plan->count; i++)
        is_shared |= plan->passes[i].threads > 1;
    if (plan->lines.line != NULL)
        ryi_lines_run(common, &plan->lines, in, out, scratch);
    else
        ryi_cpu_together(common->device, is_shared, run_passes, &(plan_run){plan, (void *)in, out, scratch});
    return RY_OK;
}

static void destroy(ryi_fft_plan *common)
{
    cpu_plan *plan = (cpu_plan *)common;
    for (int i = 0; i < plan->count; i++) {
        ryi_piece_destroy(&plan->passes[i].piece);
        ryi_column_fft_destroy(&plan->passes[i].columns);
        ryi_row_fft_destroy(&plan->passes[i].turned);
        ryi_twiddles_destroy(&plan->passes[i].twiddles);
    }
    ryi_lines_destroy(&plan->lines);
    free(plan);
}

/* Not left to the first transform, which could not wait for a thread that is already in the planner. */
static ry_status preload(ryi_device *device)
{
    if (device->options->fftw_lock != RY_OFF)
        ryi_piece_share_planner_lock();
    return RY_OK;
}

static ry_status prepare_moves(ryi_device *device)
{
    (void)device;
    return RY_OK;
}

const ryi_fft_ops ryi_cpu_fft = {.preload = preload,
                                 .create = create,
                                 .run = run,
                                 .destroy = destroy,
                                 .prepare_moves = prepare_moves,
                                 .move = ryi_cpu_fft_move,
                                 .multiply = ryi_cpu_fft_multiply,
                                 .pad = ryi_cpu_fft_pad};
