/* Makes the fft-dist suite's input where it is used, and checks a spectrum against its closed form. */
#include "dist.h"

#include <math.h>
#include <string.h>

enum { CHECKED_FREQUENCIES = 8 };

void dist_choose_input(dist_problem *problem)
{
    static uint64_t seed;
    const int n = problem->n;
    long double complex roots[DIST_LONGEST];
    for (int j = 0; j < n; j++)
        roots[j] = cexpl(-2 * acosl(-1) * I * j / n);
    for (int axis = 0; axis < 3; axis++) {
        double complex *factor = problem->factors[axis];
        seed++;
        for (int j = 0; j < n; j++)
            factor[j] = CMPLX(2 * bench_random(seed, j) - 1,
                              problem->type == RY_F64 ? 0 : 2 * bench_random(seed, n + j) - 1);
        for (int k = 0; k < n; k++) {
            long double complex sum = 0;
            for (int j = 0; j < n; j++)
                sum += factor[j] * roots[j * k % n];
            problem->spectra[axis][k] = (double complex)sum;
        }
    }
}

dist_share dist_whole(const dist_problem *problem)
{
    const int n = problem->n;
    return (dist_share){.grid.extents = {n, n, n},
                        .spectrum.extents = {n, n, problem->type == RY_F64 ? n / 2 + 1 : n}};
}

size_t dist_grid_bytes(const dist_problem *problem, const dist_share *share)
{
    const int64_t *extents = share->grid.extents;
    return (size_t)(extents[0] * extents[1] * (extents[2] + share->padding) *
                    bench_types[problem->type].bytes);
}

size_t dist_spectrum_bytes(const dist_share *share)
{
    return (size_t)ry_box_points(&share->spectrum) * sizeof(double complex);
}

static size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

void dist_allocate(const dist_problem *problem, dist_share *share, int64_t least)
{
    const size_t bytes = (size_t)least * sizeof(double complex);
    RY_CHECK(ry_alloc(problem->alone, larger(bytes, dist_grid_bytes(problem, share)), &share->in));
    RY_CHECK(ry_alloc(problem->alone, larger(bytes, dist_spectrum_bytes(share)), &share->out));
}

void dist_free(const dist_problem *problem, const dist_share *share)
{
    RY_CHECK(ry_free(problem->alone, share->in));
    RY_CHECK(ry_free(problem->alone, share->out));
}

/* Puts the product of the last two factors in the first plane. */
static void fill_first_plane(const dist_problem *problem, const dist_share *share, size_t bytes)
{
    const ry_box *box = &share->grid;
    const size_t element = (size_t)bench_types[problem->type].bytes;
    char *plane = bench_allocate(bytes);
    for (int64_t j = 0; j < box->extents[1]; j++) {
        for (int64_t k = 0; k < box->extents[2]; k++) {
            const double complex value =
                problem->factors[1][box->start[1] + j] * problem->factors[2][box->start[2] + k];
            memcpy(plane + (size_t)(j * (box->extents[2] + share->padding) + k) * element, &value, element);
        }
    }
    RY_CHECK(ry_copy(problem->alone, share->in, plane, bytes));
    free(plane);
}

void dist_fill(const dist_problem *problem, const dist_share *share)
{
    const ry_box *box = &share->grid;
    if (ry_box_points(box) == 0)
        return;
    const size_t plane_bytes = dist_grid_bytes(problem, share) / (size_t)box->extents[0];
    fill_first_plane(problem, share, plane_bytes);

    ry_reduce_config config = RY_REDUCE_CONFIG_INIT;
    config.program = "plane = factor * first";
    config.vectors = "plane, first";
    config.scalars = problem->type == RY_F64 ? "factor" : "complex factor";
    config.type = problem->type;
    config.n = box->extents[1] * (box->extents[2] + share->padding);
    config.local = true;
    ry_reduce *scale;
    RY_CHECK(ry_reduce_create(problem->alone, &config, &scale));
    for (int64_t i = box->extents[0] - 1; i >= 0; i--) {
        ry_reduce_args args = RY_REDUCE_ARGS_INIT;
        args.vectors = (void *[]){(char *)share->in + (size_t)i * plane_bytes, share->in};
        args.scalars = (const double *[]){(const double *)&problem->factors[0][box->start[0] + i]};
        RY_CHECK(ry_reduce_run(scale, &args));
    }
    ry_reduce_destroy(scale);
}

void dist_spoil(const dist_problem *problem, const dist_share *share)
{
    const size_t in = dist_grid_bytes(problem, share), out = dist_spectrum_bytes(share);
    if (in > 0 && out > 0)
        RY_CHECK(ry_copy(problem->alone, share->out, share->in, in < out ? in : out));
}

static double energy(const double complex *values, int64_t count)
{
    long double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += bench_square(values[i]);
    return (double)sum;
}

/* A few frequencies, and the energy of the rank's box. Both are relative to the whole spectrum's mean. */
double dist_error(const dist_problem *problem, const dist_share *share)
{
    const ry_box *box = &share->spectrum;
    const int64_t count = ry_box_points(box), *extents = box->extents;
    if (count == 0)
        return 0;
    const double complex *factors[3];
    double box_energy = 1, mean_energy = 1;
    for (int axis = 0; axis < 3; axis++) {
        const double complex *whole =
            axis == 0 && share->planes_only ? problem->factors[0] : problem->spectra[axis];
        factors[axis] = whole + box->start[axis];
        box_energy *= energy(factors[axis], extents[axis]);
        mean_energy *= energy(whole, problem->n) / problem->n;
    }
    double difference = 0, norm;
    for (int sample = 0; sample < CHECKED_FREQUENCIES; sample++) {
        const int64_t at = (int64_t)(bench_random(0, sample) * (double)count), row = at / extents[2];
        const int64_t i = share->swapped ? row % extents[0] : row / extents[1];
        const int64_t j = share->swapped ? row / extents[0] : row % extents[1];
        double complex found;
        RY_CHECK(ry_copy(problem->alone, &found, (const double complex *)share->out + at, sizeof found));
        difference += bench_square(found - factors[0][i] * factors[1][j] * factors[2][at % extents[2]]);
    }
    RY_CHECK(ry_nrm2(problem->alone, RY_CF64, count, share->out, &norm));
    return (sqrt(difference / CHECKED_FREQUENCIES) + fabs(norm - sqrt(box_energy)) / sqrt((double)count)) /
           sqrt(mean_energy);
}
