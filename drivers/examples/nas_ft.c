/*
 * The NAS FT benchmark: heat flow in a periodic box, solved by damping the spectrum. The grid is in slabs
 * along z and the spectrum stays in slabs along y, so a transform takes one exchange. Transforms and damping
 * run on the rank's device.
 */
#include "nas_ft_classes.h"

#include <rankyard.h>

#include <complex.h>
#include <ctype.h>
#include <getopt.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define PI 3.14159265358979323846
#define DIFFUSIVITY 1e-6
#define TOLERANCE 1e-12
#define CLASSES (sizeof classes / sizeof *classes)

enum { SAMPLES = 1024, LARGEST = 1000000 };

/* Reads `count` numbers from 1 to LARGEST with an x between them, into `numbers` from the last. */
static bool read_numbers(char *text, int count, int64_t *numbers)
{
    while (count-- > 0) {
        numbers[count] = strtoll(text, &text, 10);
        text += strspn(text, " \t\r\n");
        if (numbers[count] < 1 || numbers[count] > LARGEST ||
            tolower((unsigned char)*text++) != (count ? 'x' : 0))
            return false;
    }
    return true;
}

/* Returns what is wrong with the arguments, or NULL. */
static const char *read_arguments(int argc, char **argv, int64_t *extents, int64_t *steps)
{
    static const struct option options[] = {{"class", required_argument, NULL, 'c'},
                                            {"grid", required_argument, NULL, 'g'},
                                            {"steps", required_argument, NULL, 's'},
                                            {0}};
    size_t chosen = 0;
    for (int option; (option = getopt_long(argc, argv, ":", options, NULL)) != -1;) {
        if (option == '?' || option == ':')
            return "an option is unknown, or lacks its value";
        if (option == 'g' && !read_numbers(optarg, 3, extents))
            return "--grid takes three numbers from 1 to 1000000, such as 64x48x32";
        if (option == 's' && !read_numbers(optarg, 1, steps))
            return "--steps takes a number from 1 to 1000000";
        if (option != 'c')
            continue;
        char name[2] = "", more;
        const bool one_letter = sscanf(optarg, " %c %c", name, &more) == 1;
        for (chosen = 0; chosen < CLASSES && strcasecmp(name, classes[chosen].name) != 0;)
            chosen++;
        if (!one_letter || chosen == CLASSES)
            return "--class takes S, W, A or B";
    }
    if (extents[0] == 0)
        memcpy(extents, classes[chosen].extents, sizeof classes[chosen].extents);
    if (*steps == 0)
        *steps = classes[chosen].steps;
    return optind < argc ? "every argument must belong to an option" : NULL;
}

static void *allocate(int64_t count, size_t item_bytes)
{
    void *memory = calloc((size_t)count + 1, item_bytes);
    if (memory == NULL) {
        fprintf(stderr, "nas_ft: out of host memory\n");
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
    return memory;
}

/* The benchmark's generator, x <- 5^13 x mod 2^46, from draw number `first`. */
static void fill_random(double *values, int64_t first, int64_t count)
{
    const uint64_t multiplier = 1220703125, mask = (UINT64_C(1) << 46) - 1;
    uint64_t x = 314159265;
    for (uint64_t power = multiplier; first > 0; first /= 2, power *= power)
        x *= first % 2 ? power : 1;
    for (int64_t i = 0; i < count; i++) {
        x *= multiplier;
        values[i] = (double)(x & mask) * 0x1p-46;
    }
}

/* What one step multiplies each mode by, on the device: exp(-4 pi^2 D |k|^2), a product over the axes. */
static void *make_factors(ry_runtime *rt, const ry_dist_fft_config *config, double *host)
{
    const int64_t *extents = config->spectrum.extents;
    double *along[3], *next = host;
    for (int axis = 0; axis < 3; axis++) {
        along[axis] = allocate(extents[axis], sizeof(double));
        for (int64_t i = 0; i < extents[axis]; i++) {
            const double k = (double)ry_dist_fft_wavenumber(config, axis, i);
            along[axis][i] = exp(-4 * PI * PI * DIFFUSIVITY * k * k);
        }
    }
    for (int64_t z = 0; z < extents[0]; z++)
        for (int64_t y = 0; y < extents[1]; y++)
            for (int64_t x = 0; x < extents[2]; x++)
                *next++ = along[0][z] * along[1][y] * along[2][x];
    for (int axis = 0; axis < 3; axis++)
        free(along[axis]);
    void *factors;
    RY_CHECK(ry_alloc(rt, (size_t)(next - host) * sizeof *host, &factors));
    RY_CHECK(ry_copy(rt, factors, host, (size_t)(next - host) * sizeof *host));
    return factors;
}

static ry_reduce *plan_damping(ry_runtime *rt, int64_t modes)
{
    ry_reduce_config config = RY_REDUCE_CONFIG_INIT;
    config.program = "u = factor * u";
    config.vectors = "u, factor";
    config.type = RY_CF64;
    config.types = (const ry_type[]){RY_CF64, RY_F64};
    config.n = modes;
    config.local = true;
    ry_reduce *plan;
    RY_CHECK(ry_reduce_create(rt, &config, &plan));
    return plan;
}

static double complex checksum(ry_runtime *rt, const ry_dist_fft_config *config, const double complex *grid)
{
    const int64_t nz = config->extents[0], ny = config->extents[1], nx = config->extents[2];
    double complex sample, sum = 0;
    for (int64_t j = 1; j <= SAMPLES; j++) {
        const int64_t z = 5 * j % nz - config->grid.start[0];
        if (z < 0 || z >= config->grid.extents[0])
            continue;
        RY_CHECK(ry_copy(rt, &sample, &grid[(z * ny + 3 * j % ny) * nx + j % nx], sizeof sample));
        sum += sample;
    }
    MPI_Allreduce(MPI_IN_PLACE, &sum, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return sum / (double)(nx * ny * nz);
}

/* Fills in each step's checksum, and returns the seconds taken after planning. */
static double solve(ry_runtime *rt, const ry_dist_fft_config *config, int64_t steps, double complex *sums)
{
    ry_dist_fft *plan;
    RY_CHECK(ry_dist_fft_create(rt, config, &plan));
    const int64_t points = ry_box_points(&config->grid), modes = ry_box_points(&config->spectrum);
    ry_reduce *damping = plan_damping(rt, modes);
    double *host = allocate(2 * points > modes ? 2 * points : modes, sizeof *host);
    void *grid, *spectrum;
    RY_CHECK(ry_alloc(rt, (size_t)points * sizeof *sums, &grid));
    RY_CHECK(ry_alloc(rt, (size_t)modes * sizeof *sums, &spectrum));

    const double start = MPI_Wtime();
    void *factors = make_factors(rt, config, host);
    fill_random(host, 2 * config->grid.start[0] * config->extents[1] * config->extents[2], 2 * points);
    RY_CHECK(ry_copy(rt, grid, host, (size_t)points * sizeof *sums));
    RY_CHECK(ry_dist_fft_run(plan, RY_FFT_FORWARD, grid, spectrum, NULL));
    ry_reduce_args args = RY_REDUCE_ARGS_INIT;
    args.vectors = (void *[]){spectrum, factors};
    for (int64_t step = 0; step < steps; step++) {
        RY_CHECK(ry_reduce_run(damping, &args));
        RY_CHECK(ry_dist_fft_run(plan, RY_FFT_BACKWARD, spectrum, grid, NULL));
        sums[step] = checksum(rt, config, grid);
    }
    const double seconds = MPI_Wtime() - start;

    RY_CHECK(ry_free(rt, factors));
    RY_CHECK(ry_free(rt, spectrum));
    RY_CHECK(ry_free(rt, grid));
    free(host);
    ry_reduce_destroy(damping);
    ry_dist_fft_destroy(plan);
    return seconds;
}

/* Prints the results, and returns false if they miss the reference values. */
static bool report(const int64_t *extents, int64_t steps, const double complex *sums, double seconds)
{
    for (int step = 0; step < steps; step++)
        printf("checksum %d %.17g %.17g\n", step + 1, creal(sums[step]), cimag(sums[step]));
    printf("time %.6f s\n", seconds);
    for (const problem_class *known = classes; known < classes + CLASSES; known++) {
        if (memcmp(extents, known->extents, sizeof known->extents) != 0)
            continue;
        bool verified = true;
        int step = 0;
        for (; step < steps && step < known->steps; step++) {
            const double complex expected = known->checksums[step][0] + I * known->checksums[step][1];
            verified &= cabs(sums[step] - expected) <= TOLERANCE * cabs(expected);
        }
        printf("verdict %s: class %s, steps 1 to %d, tolerance %g\n", verified ? "verified" : "FAILED",
               known->name, step, TOLERANCE);
        return verified;
    }
    printf("verdict unknown: this grid has no reference values\n");
    return true;
}

int main(int argc, char **argv)
{
    const char *const usage = "Usage: nas_ft [--class S|W|A|B] [--grid NXxNYxNZ] [--steps N]\n"
                              "Runs the NAS FT benchmark, in class S by default.";
    if (argc == 2 && strcmp(argv[1], "--help") == 0)
        return puts(usage) == EOF;
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    ry_dist_fft_config config = RY_DIST_FFT_CONFIG_INIT;
    int64_t steps = 0;
    const char *mistake = read_arguments(argc, argv, config.extents, &steps);
    if (mistake != NULL) {
        if (rank == 0)
            fprintf(stderr, "nas_ft: %s\n%s\n", mistake, usage);
        MPI_Finalize();
        return 2;
    }
    config.type = RY_CF64;
    config.grid = config.spectrum =
        (ry_box){.extents = {config.extents[0], config.extents[1], config.extents[2]}};
    RY_CHECK(ry_box_split(&config.grid, 0, rank, ranks));
    RY_CHECK(ry_box_split(&config.spectrum, 1, rank, ranks));

    ry_runtime *rt;
    RY_CHECK(runtime_init(MPI_COMM_WORLD, NULL, &rt));
    double complex *sums = allocate(steps, sizeof *sums);
    const double seconds = solve(rt, &config, steps, sums);
    const bool good = rank != 0 || report(config.extents, steps, sums, seconds);
    free(sums);
    RY_CHECK(runtime_finalize(rt));
    MPI_Finalize();
    return good ? EXIT_SUCCESS : EXIT_FAILURE;
}
