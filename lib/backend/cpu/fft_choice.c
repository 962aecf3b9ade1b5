/* Which passes a host transform takes, on how many threads, and whether FFTW or the own kernel does them. */
#include "backend/cpu/fft_choice.h"

#include "backend/cpu/fft_columns.h"
#include "backend/cpu/fft_lines.h"
#include "backend/cpu/fft_piece.h"
#include "backend/threads.h"
#include "base/type.h"

#include <math.h>

enum {
    LEAST_FOLDED_ROWS = 16,
    SHORTEST_OWN = 16,     /* Of the lengths that the own kernel takes. */
    LONGEST_OWN = 2048,    /* But for those with a large prime. */
    LONGEST_UNROLLED = 64, /* Of the powers of two. */
    LONGEST_ALL_UNROLLED = 20,
    LEAST_LARGE_PRIME = 29,
    LEAST_SLOW_ROW = 512,
    LARGEST_QUICK_PRIME = 251 /* FFTW spends so long on others that folding saves one thread nothing. */
};

static bool is_lone_line(const ryi_fft_shape *shape)
{
    return shape->axes == 1 && shape->outer == 1 && shape->inner == 1;
}

/* It stays on one thread, even if it is folded. */
static bool is_short_line(const ryi_fft_shape *shape)
{
    return is_lone_line(shape) && shape->extents[0] <= RYI_MEASURED_LENGTH;
}

/* Threads that share a plane or a small volume lose more, as its lines change cores, than idle ones do. */
static bool is_best_one_each(const ryi_fft_plan *common, int threads)
{
    enum { SMALL_VOLUME_BYTES = 64 << 10 };
    const int64_t count = common->shape.outer, bytes = (int64_t)common->bytes;
    return count > 1 && count < threads && 3 * count >= threads &&
           (common->shape.axes == 2 ? bytes <= RYI_FFT_CACHED_BYTES
                                    : common->shape.axes == 3 && bytes / count <= SMALL_VOLUME_BYTES);
}

/* FFTW takes about twice as long on a byte if a length is short or no power of two, and longer with a large
 * prime. */
int ryi_fft_team(const ryi_fft_plan *common, int64_t tasks)
{
    enum { SHORT = 32 };
    if (is_short_line(&common->shape))
        return 1;
    int64_t cost = 1;
    for (int axis = 0; axis < common->shape.axes; axis++) {
        const int64_t length = common->shape.extents[axis];
        cost = ryi_max(cost, ryi_has_large_prime(length)
                                 ? RYI_LARGE_PRIME_COST
                                 : 1 + (length < SHORT || ryi_has_prime_above(length, 2)));
    }
    const double worth = (double)cost * (double)common->bytes / RYI_SHARED_FFT_BYTES;
    const int threads = ryi_cpu_shares(common->device, tasks, worth);
    return is_best_one_each(common, threads) ? (int)common->shape.outer : threads;
}

static bool is_quick_in_fftw(int64_t length)
{
    return length <= LONGEST_ALL_UNROLLED || !ryi_has_prime_above(length, 2);
}

static bool has_own_kernel(const ryi_fft_plan *common, int64_t length)
{
    return length >= SHORTEST_OWN && length <= LONGEST_OWN &&
           ryi_column_fft_radix(common->device, length) != 0;
}

/* FFTW is then so slow that half a vector of lines repays the own kernel, unless that is two long ones. */
static bool wins_on_a_large_prime(const ryi_fft_plan *common, int64_t length, int64_t lines)
{
    return ryi_column_fft_radix(common->device, length) >= LEAST_LARGE_PRIME &&
           2 * lines * ryi_type(common->shape.type)->bytes >= RYI_VECTOR_BYTES &&
           (lines > 2 || length < LEAST_SLOW_ROW);
}

bool ryi_fft_suits_columns(const ryi_fft_plan *common, int64_t rows, int64_t columns)
{
    const int64_t least_bytes = is_quick_in_fftw(rows) ? RYI_COLUMN_TILE_BYTES : RYI_VECTOR_BYTES;
    return wins_on_a_large_prime(common, rows, columns) ||
           (has_own_kernel(common, rows) && columns * ryi_type(common->shape.type)->bytes >= least_bytes);
}

/* It may move lines between the threads, or leave a short axis that FFTW would have done on the way. */
static bool is_row_pass_cheap(const ryi_fft_shape *shape, int threads)
{
    return shape->axes == 1 || (threads == 1 && shape->extents[shape->axes - 2] >= SHORTEST_OWN);
}

/*
 * FFTW's vectors lie along a row, which suits no real floats and few odd lengths. Elsewhere it loses little,
 * and least in complex doubles.
 */
static bool is_slow_row_in_fftw(const ryi_fft_plan *common, int64_t length, int threads)
{
    const ryi_fft_shape *shape = &common->shape;
    const bool is_odd = length % 2 != 0, is_cheap = is_row_pass_cheap(shape, threads);
    if (shape->real && shape->type == RY_CF32)
        return true;
    if (is_quick_in_fftw(length))
        return false;
    if (shape->real || shape->type == RY_CF32)
        return is_odd || is_cheap;
    return is_odd && is_cheap && common->bytes <= RYI_FFT_CACHED_BYTES;
}

/*
 * The own kernel wants rows enough to fill its vectors on most of the threads. With a large prime, a vector
 * takes less than two of FFTW's rows, or if they are short, than one and the waking of the threads.
 */
bool ryi_fft_suits_rows(const ryi_fft_plan *common, int64_t length, int64_t count)
{
    const int64_t vectors = count * ryi_type(common->shape.type)->bytes / RYI_VECTOR_BYTES;
    const int threads = ryi_fft_team(common, count);
    return (wins_on_a_large_prime(common, length, count) && (count > threads || length < LEAST_SLOW_ROW)) ||
           (has_own_kernel(common, length) && vectors > 0 && 2 * vectors >= threads &&
            is_slow_row_in_fftw(common, length, threads));
}

/* Another pass costs little while the array stays in the cache, but cannot beat what FFTW has unrolled. */
bool ryi_fft_merits_own_pass(const ryi_fft_plan *common, int64_t rows, int64_t columns)
{
    const bool is_unrolled = rows <= LONGEST_UNROLLED && !ryi_has_prime_above(rows, 2);
    return common->bytes <= RYI_FFT_CACHED_BYTES && !is_unrolled &&
           ryi_fft_suits_columns(common, rows, columns);
}

/* Leaves all the primes that FFTW has not unrolled to the own kernel, in the second pass. */
static int64_t rows_beside_large_primes(const ryi_fft_plan *common, int64_t length)
{
    enum { SHORTEST = 256, LEAST_ROWS = 4 };
    if (length < SHORTEST || length > 4L * RYI_LONGEST_COLUMN * RYI_LONGEST_COLUMN ||
        !ryi_has_large_prime(length))
        return 0;
    for (int64_t rows = 2 * (int64_t)sqrt((double)length); rows >= LEAST_ROWS; rows--)
        if (length % rows == 0 && !ryi_has_large_prime(rows))
            return ryi_fft_suits_columns(common, length / rows, rows) ? rows : 0;
    return 0;
}

int64_t ryi_fft_folded_rows(const ryi_fft_plan *common)
{
    const ryi_fft_shape *shape = &common->shape;
    const int threads = common->device->threads;
    const int64_t length = shape->extents[0];
    if (shape->real || !is_lone_line(shape))
        return 0;
    const int64_t straight =
        shape->patient && threads == 1 ? ryi_patient_points(length) : RYI_MEASURED_LENGTH;
    const int64_t smooth_rows = rows_beside_large_primes(common, length);
    if (smooth_rows >= LEAST_FOLDED_ROWS)
        return smooth_rows;
    const bool pays = length > straight && (threads > 1 || !ryi_has_prime_above(length, LARGEST_QUICK_PRIME));
    for (int64_t rows = (int64_t)sqrt((double)length); rows >= LEAST_FOLDED_ROWS; rows--)
        if (length % rows == 0)
            return pays || wins_on_a_large_prime(common, length / rows, rows) ? rows : smooth_rows;
    return smooth_rows;
}

/* Folding an odd real line doubles the work and the scratch, but FFTW falls behind as the line grows. */
static int64_t fewest_folding_threads(const ryi_fft_shape *shape)
{
    const int64_t length = shape->extents[0], threads = 2 * shape->outer - 1;
    if (!shape->real || length % 2 == 0)
        return threads;
    return ryi_max(4, threads * (length > 1 << 18 ? 1 : length > 1 << 15 ? 2 : 4));
}

/* A fold of few rows has little to share: one vector of it takes about as long as FFTW does on three rows. */
bool ryi_fft_takes_lines_in_turn(const ryi_fft_plan *common)
{
    const ryi_fft_shape *shape = &common->shape;
    const ryi_fft_plan line = ryi_lines_line(common);
    const int threads = is_short_line(&line.shape) ? 1 : common->device->threads;
    return fewest_folding_threads(shape) <= threads &&
           ryi_fft_folded_rows(&line) >= ryi_min(3 * shape->outer, LEAST_FOLDED_ROWS);
}
