/*
 * Solves Poisson's equation, -laplacian(potential) = charge, in a cube of side 2 pi that is periodic or lies
 * in free space. Either way a solve is one run of a convolution plan, and is spectrally accurate.
 */
#include <rankyard.h>

#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PI 3.14159265358979323846

enum { LARGEST = 4096, LEAST_CHECKED = 32 };

typedef struct solution {
    double charge, potential;
} solution;

static solution periodic_solution(double x, double y, double z)
{
    const double potential = sin(x) * exp(cos(y) + sin(z));
    return (solution){potential * (1 + cos(y) - sin(y) * sin(y) + sin(z) - cos(z) * cos(z)), potential};
}

/* A Gaussian cloud of unit charge, whose centre is on no grid point. */
static solution open_solution(double x, double y, double z)
{
    const double width = 0.62, r = hypot(hypot(x - 3.1, y - 3.0), z - 3.05);
    return (solution){exp(-r * r / (width * width)) / pow(width * sqrt(PI), 3),
                      erf(r / width) / (4 * PI * r)};
}

static void inverse_laplacian(const int64_t *k, void *context, double *value)
{
    (void)context;
    const int64_t square = k[0] * k[0] + k[1] * k[1] + k[2] * k[2];
    *value = square != 0 ? 1 / (double)square : 0;
}

static double sinc(double x)
{
    return x != 0 ? sin(x) / x : 1;
}

/*
 * The Green's function 1 / (4 pi r), less the waves that are too short for the grid, is Si(pi r) / (2 pi^2 r)
 * for cells of side 1. This lists it by r^2, and integrates the sine integral Si by Simpson's rule.
 */
static void tabulate_green(int64_t n, double *table)
{
    const double cell_area = pow(2 * PI / (double)n, 2);
    double si = 0;
    table[0] = cell_area / (2 * PI);
    for (int64_t square = 1; square < 3 * n * n; square++) {
        const double from = PI * sqrt((double)square - 1), to = PI * sqrt((double)square);
        const int steps = (int)ceil(100 * (to - from));
        const double h = (to - from) / steps;
        for (int i = 0; i < steps; i++)
            si += h / 6 * (sinc(from + i * h) + 4 * sinc(from + (i + 0.5) * h) + sinc(from + (i + 1) * h));
        table[square] = cell_area * si / (2 * PI * to);
    }
}

static void green(const int64_t *offset, void *table, double *value)
{
    *value = ((const double *)table)[offset[0] * offset[0] + offset[1] * offset[1] + offset[2] * offset[2]];
}

/* Host memory, which is freed with the runtime. */
static double *allocate(ry_runtime *rt, int64_t doubles)
{
    void *memory;
    RY_CHECK(ry_alloc_pinned(rt, (size_t)doubles * sizeof(double), &memory));
    return memory;
}

static ry_conv *make_solver(ry_runtime *rt, int64_t n, bool open, const ry_box *box)
{
    ry_conv_config config = RY_CONV_CONFIG_INIT;
    config.type = RY_F64;
    config.ndims = 3;
    for (int axis = 0; axis < 3; axis++) {
        config.extents[axis] = n;
        config.boundaries[axis] = open ? RY_OPEN : RY_PERIODIC;
    }
    config.form = open ? RY_CONV_KERNEL : RY_CONV_SPECTRUM;
    config.real_multiplier = true;
    config.distributed = true;
    config.box = *box;
    ry_conv *solver;
    RY_CHECK(ry_conv_create(rt, &config, &solver));

    ry_conv_multiplier multiplier = RY_CONV_MULTIPLIER_INIT;
    multiplier.type = RY_F64;
    multiplier.function = open ? green : inverse_laplacian;
    if (open) {
        multiplier.context = allocate(rt, 3 * n * n);
        tabulate_green(n, multiplier.context);
    }
    RY_CHECK(ry_conv_set_multiplier(solver, &multiplier));
    return solver;
}

/* Returns the largest error over the largest potential. */
static double solve(ry_runtime *rt, int64_t n, bool open, const ry_box *slab)
{
    const int64_t points = ry_box_points(slab);
    const size_t bytes = (size_t)points * sizeof(double);
    const double h = 2 * PI / (double)n;
    double *values = allocate(rt, points), *exact = allocate(rt, points);
    for (int64_t i = 0; i < points; i++) {
        const int64_t x = slab->start[0] + i / n / n, y = i / n % n, z = i % n;
        const solution here =
            (open ? open_solution : periodic_solution)(h * (double)x, h * (double)y, h * (double)z);
        values[i] = here.charge;
        exact[i] = here.potential;
    }

    ry_conv *solver = make_solver(rt, n, open, slab);
    void *field;
    RY_CHECK(ry_alloc(rt, bytes, &field));
    RY_CHECK(ry_copy(rt, field, values, bytes));
    RY_CHECK(ry_conv_run(solver, field, field, NULL));
    RY_CHECK(ry_copy(rt, values, field, bytes));
    ry_conv_destroy(solver);

    double error, largest;
    int64_t where;
    for (int64_t i = 0; i < points; i++)
        values[i] -= exact[i];
    RY_CHECK(ry_amax(rt, RY_F64, points, values, &error, &where));
    RY_CHECK(ry_amax(rt, RY_F64, points, exact, &largest, &where));
    return error / largest;
}

/* Returns whether they are good. */
static bool read_arguments(int argc, char **argv, int64_t *n, bool *open)
{
    static const struct option options[] = {
        {"n", required_argument, NULL, 'n'}, {"open", no_argument, NULL, 'o'}, {0}};
    for (int option; (option = getopt_long(argc, argv, ":n:", options, NULL)) != -1;) {
        char *rest = "";
        if (option == 'n')
            *n = strtoll(optarg, &rest, 10);
        else if (option == 'o')
            *open = true;
        else
            return false;
        if (*n < 4 || *n > LARGEST || rest[strspn(rest, " \t\r\n")] != '\0')
            return false;
    }
    return optind == argc;
}

int main(int argc, char **argv)
{
    const char *const usage =
        "Usage: poisson [--n N] [--open]\n"
        "Solves Poisson's equation on an N^3 grid (default: 64), periodic or in free space.";
    if (argc == 2 && strcmp(argv[1], "--help") == 0)
        return puts(usage) == EOF;
    int64_t n = 64;
    bool open = false;
    if (!read_arguments(argc, argv, &n, &open)) {
        fprintf(stderr, "poisson: the options are --open and --n, from 4 to %d\n%s\n", LARGEST, usage);
        return 2;
    }
    int rank, ranks;
    ry_runtime *rt;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    RY_CHECK(runtime_init(MPI_COMM_WORLD, NULL, &rt));

    ry_box slab = {.extents = {n, n, n}};
    RY_CHECK(ry_box_split(&slab, 0, rank, ranks));
    const double error = solve(rt, n, open, &slab);
    const bool resolved = n >= LEAST_CHECKED, right = resolved ? error < 1e-8 : isfinite(error);
    if (rank == 0)
        printf("error %.3e\n%s\n", error,
               !right     ? "WRONG"
               : resolved ? "ok"
                          : "not checked: the grid is too coarse");
    RY_CHECK(runtime_finalize(rt));
    MPI_Finalize();
    return !right;
}
