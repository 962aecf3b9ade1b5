/*
 * Decimation in frequency, of a tile of columns. The first step reads the matrix and the last writes it, so
 * nothing is gathered or scattered; between them the tile stays in place in a buffer. A convolution's modes
 * exist only in registers: its middle step goes forward, multiplies and goes back, and the steps after it
 * retrace those before.
 */
#include "backend/cpu/fft_columns.h"

#include "backend/cpu/fft_chirp.h"
#include "backend/cpu/vectors.h"
#include "base/type.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_LEVEL_BYTES = 16 << 10 };

static bool is_radix(int number)
{
#define IS_UNROLLED(radix, coprime) number == (radix) ||
    if (RYI_UNROLLED_RADICES(IS_UNROLLED) false)
        return true;
    for (int factor = 2; factor * factor <= number; factor++)
        if (number % factor == 0)
            return false;
    return true;
}

/* Finds the evenest `count` radices up to `most` whose product is `length`, largest first. */
static bool factorize_into(int length, int count, int most, int *radices)
{
    if (count == 0)
        return length == 1;
    for (int radix = 2; radix <= most; radix++) {
        if (length % radix == 0 && is_radix(radix) &&
            factorize_into(length / radix, count - 1, radix, radices + 1)) {
            radices[0] = radix;
            return true;
        }
    }
    return false;
}

/* Returns how few radices will do, or 0 if none will. */
static int factorize(int64_t length, int *radices)
{
    for (int count = 1; count <= RYI_MOST_RADICES && length <= RYI_LONGEST_COLUMN; count++)
        if (factorize_into((int)length, count, RYI_LARGEST_RADIX, radices))
            return count;
    return 0;
}

/* The length of a chirp's convolution, or 0 if a chirp is not the way. Its two ends may share a point. */
static int64_t chirp_length(int64_t length)
{
    enum { LARGEST_SMOOTH_PRIME = 7, STEPS_OF_OVERHEAD = 2 };
    if (length > RYI_LONGEST_COLUMN / 2 + 1 || !ryi_has_prime_above(length, RYI_LARGEST_RADIX))
        return 0;
    int64_t best = 0, least_cost = INT64_MAX;
    for (int64_t padded = 2 * length - 2; padded <= ryi_min(3 * length, RYI_LONGEST_COLUMN); padded++) {
        int radices[RYI_MOST_RADICES];
        if (ryi_has_prime_above(padded, LARGEST_SMOOTH_PRIME))
            continue;
        const int64_t cost = padded * (factorize(padded, radices) + STEPS_OF_OVERHEAD);
        if (cost < least_cost)
            best = padded, least_cost = cost;
    }
    return best;
}

int ryi_column_fft_radix(const ryi_device *device, int64_t length)
{
    int radices[RYI_MOST_RADICES];
    if (ryi_cpu_vector_bits(device) != 512)
        return 0;
    return chirp_length(length) != 0 ? (int)length : factorize(length, radices) != 0 ? radices[0] : 0;
}

void ryi_store_root(ry_type type, long double turns, void *roots, int64_t index)
{
    const long double parts[2] = {cosl(2 * M_PIl * turns), sinl(2 * M_PIl * turns)};
    for (int64_t i = 0; i < 2; i++) {
        if (type == RY_CF32)
            ((float *)roots)[2 * index + i] = (float)parts[i];
        else
            ((double *)roots)[2 * index + i] = (double)parts[i];
    }
}

/* Sets `picked` to `count` roots of a sign, out of the forward ones. */
static ry_status pick_roots(const ryi_column_fft *fft, int sign, int64_t count, void **picked)
{
    const int64_t length = fft->shape.length, element = ryi_type(fft->shape.type)->bytes;
    char *roots;
    RYI_NEW(roots, count * element);
    for (int64_t i = 0; i < count; i++)
        memcpy(roots + i * element,
               (char *)fft->roots[0] + (count - sign * i) % count * (length / count) * element,
               (size_t)element);
    *picked = roots;
    return RY_OK;
}

/*
 * The first step leaves independent blocks, an odd number of rows apart to spread them over the cache's sets.
 */
int64_t ryi_column_fft_row_before(const ryi_column_fft *fft, int64_t point)
{
    const int64_t block = fft->shape.length / fft->radices[0];
    return point / block * (block | 1) + point % block;
}

int64_t ryi_column_fft_row_after(const ryi_column_fft *fft, int64_t point)
{
    int64_t reversed = 0;
    for (int i = 0; i < fft->radix_count; point /= fft->radices[i++])
        reversed = reversed * fft->radices[i] + point % fft->radices[i];
    return ryi_column_fft_row_before(fft, reversed);
}

int64_t ryi_column_fft_mode(const ryi_column_fft *fft, int64_t row)
{
    int64_t reversed = 0;
    for (int i = fft->radix_count - 1; i >= 0; row /= fft->radices[i--])
        reversed = reversed * fft->radices[i] + row % fft->radices[i];
    return reversed;
}

static ry_status map_rows(ryi_stored stored, int64_t length, int16_t **rows)
{
    if (ryi_stored_count(stored) == length)
        return RY_OK;
    RYI_NEW(*rows, length);
    memset(*rows, -1, (size_t)length * sizeof **rows);
    for (int64_t i = 0; i < ryi_stored_count(stored); i++)
        (*rows)[ryi_stored_point(stored, length, i)] = (int16_t)i;
    return RY_OK;
}

/* Step `index` works on one digit of the points' numbers: the most significant first, and then back again. */
static ry_status plan_step(ryi_column_fft *fft, int index)
{
    const ryi_line_shape *shape = &fft->shape;
    const int turn = fft->radix_count - 1, digit = index <= turn ? index : 2 * turn - index;
    const bool convolves = shape->sign == RYI_THERE_AND_BACK, returns = convolves && index >= turn;
    const bool last = index == fft->step_count - 1;
    const bool reads = index == 0 && !fft->in_buffer, writes = last && !fft->in_buffer;
    int64_t blocks = 1;
    for (int i = 0; i < digit; i++)
        blocks *= fft->radices[i];
    const int64_t radix = fft->radices[digit], count = shape->length / radix, gap = count / blocks;
    const ryi_legs inside = {ryi_column_fft_row_before(fft, gap), NULL};
    ryi_radix_step *step = &fft->steps[index];
    *step = (ryi_radix_step){.single = shape->type == RY_CF32,
                             .in_buffer = fft->in_buffer,
                             .multiplies = convolves && index == turn,
                             .real_multiplier = shape->real_multiplier,
                             .radix = (int)radix,
                             .sign = shape->sign > 0 || index > turn ? 1 : -1,
                             .count = count,
                             .from = reads ? (ryi_legs){count, fft->stored_rows[0]} : inside,
                             .to = writes ? (ryi_legs){count, fft->stored_rows[1]} : inside,
                             .scale = last ? shape->scale : 1,
                             .roots = fft->roots[shape->sign > 0 || returns]};
    RYI_NEW(step->butterflies, count);
    for (int64_t i = 0; i < count; i++) {
        const int64_t block = i / gap * gap * radix, point = block + i % gap;
        const int64_t row = ryi_column_fft_row_before(fft, point), mode = ryi_column_fft_mode(fft, block);
        step->butterflies[i] = (ryi_butterfly){(int16_t)(reads ? point : row),
                                               (int16_t)(!writes     ? row
                                                         : convolves ? point
                                                                     : mode),
                                               (int16_t)(returns ? gap * mode : i % gap * blocks)};
    }
    fft->butterflies += count;
    return pick_roots(fft, step->sign, radix, &step->own_roots);
}

static ry_status plan_chirp(ryi_column_fft *fft, int64_t padded_length)
{
    fft->radices[fft->radix_count++] = (int)fft->shape.length;
    RYI_TRY(ryi_chirp_create(&fft->shape, padded_length, &fft->chirp));
    fft->buffer_bytes =
        ((fft->shape.length + fft->chirp->convolution.buffer_bytes / RYI_VECTOR_BYTES + 2) | 1) *
        RYI_VECTOR_BYTES;
    return RY_OK;
}

ry_status ryi_column_fft_create(const ryi_line_shape *shape, bool in_buffer, ryi_column_fft *fft)
{
    const int64_t length = shape->length;
    *fft = (ryi_column_fft){*shape, in_buffer, .radix_count = 0};
    const int64_t padded_length = chirp_length(length);
    if (padded_length != 0)
        return plan_chirp(fft, padded_length);
    fft->radix_count = factorize(length, fft->radices);
    fft->step_count = shape->sign == RYI_THERE_AND_BACK ? 2 * fft->radix_count - 1 : fft->radix_count;
    fft->buffer_bytes = ((ryi_column_fft_row_before(fft, length) + 2) | 1) * RYI_VECTOR_BYTES;
    char *roots;
    RYI_NEW(roots, length * ryi_type(shape->type)->bytes);
    fft->roots[0] = roots;
    for (int64_t i = 0; i < length; i++)
        ryi_store_root(shape->type, (long double)-i / (long double)length, roots, i);
    RYI_TRY(pick_roots(fft, 1, length, &fft->roots[1]));
    if (!in_buffer) {
        RYI_TRY(map_rows(shape->in, length, &fft->stored_rows[0]));
        RYI_TRY(map_rows(shape->out, length, &fft->stored_rows[1]));
    }
    for (int i = 0; i < fft->step_count; i++)
        RYI_TRY(plan_step(fft, i));
    return RY_OK;
}

/* Takes blocks `first` to before `end`, of those that the first step leaves, through a step. */
static void run_step(const ryi_column_fft *fft, int index, const ryi_tile_job *whole, ryi_fft_tile buffer,
                     int first, int end)
{
    const ryi_radix_step *step = &fft->steps[index];
    ryi_tile_job job = *whole;
    if (index > 0 || fft->in_buffer)
        job.from = buffer;
    if (index < fft->step_count - 1 || fft->in_buffer)
        job.to = buffer, job.streams = false;
    const int count = (int)step->count, blocks = fft->radices[0];
    ryi_radix_step_run(step, &job, first == 0 ? 0 : count * first / blocks,
                       end == blocks ? count : count * end / blocks);
}

void ryi_column_fft_run(const ryi_column_fft *fft, const ryi_tile_job *job, char *buffer)
{
    if (fft->chirp != NULL) {
        ryi_chirp_run(fft, job, buffer);
        return;
    }
    const int64_t vectors = ryi_ceil_div(job->bytes, RYI_VECTOR_BYTES);
    const ryi_fft_tile tile = {buffer, RYI_VECTOR_BYTES, fft->buffer_bytes};
    const int blocks = fft->radices[0];
    const int inner_end = fft->step_count - (fft->shape.sign == RYI_THERE_AND_BACK && fft->step_count > 1);
    /* A few blocks go through all the inner steps while they are in the first-level cache. */
    const int together =
        inner_end <= 2 ? blocks
                       : (int)ryi_max(1, (int64_t)FIRST_LEVEL_BYTES * blocks / (vectors * fft->buffer_bytes));
    if (job->ahead->lines != 0)
        job->ahead->rate = ryi_ceil_div(job->ahead->lines, fft->butterflies * vectors);
    run_step(fft, 0, job, tile, 0, blocks);
    for (int first = 0; first < blocks; first += together)
        for (int i = 1; i < inner_end; i++)
            run_step(fft, i, job, tile, first, (int)ryi_min(first + together, blocks));
    if (inner_end < fft->step_count)
        run_step(fft, inner_end, job, tile, 0, blocks);
}

void ryi_column_fft_destroy(ryi_column_fft *fft)
{
    ryi_chirp_destroy(fft->chirp);
    for (int i = 0; i < fft->step_count; i++) {
        free(fft->steps[i].butterflies);
        free(fft->steps[i].own_roots);
    }
    for (int i = 0; i < 2; i++) {
        free(fft->roots[i]);
        free(fft->stored_rows[i]);
    }
}
