/*
 * The Taylor-Green vortex at Re = 1600 in a periodic box: Navier-Stokes by the pseudo-spectral method, with
 * the 2/3 rule and RK4. The data stays on the device. A transform takes a vector's three components at once,
 * and gives only the modes that the rule keeps, transposed. The pointwise work is done by reduction plans.
 */
#include <rankyard.h>

#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PI 3.14159265358979323846
#define VISCOSITY (1.0 / 1600)
/* A vector field's components lie one after another. */
#define XYZ(field, doubles) (field), (field) + (doubles), (field) + 2 * (doubles)

typedef struct flow {
    ry_runtime *rt;
    ry_dist_fft_config config;
    ry_dist_fft *fft;
    ry_reduce *curl, *cross, *advance, *measure;
    int64_t points, modes;            /* This rank's, on the grid and in the spectrum. */
    double *velocity, *vorticity;     /* On the grid. */
    double *u, *start, *stage, *work; /* Fourier coefficients. */
    double *k;                        /* Each mode's wavenumbers. */
} flow;

/* Device memory, which is freed with the runtime. */
static double *allocate(const flow *f, int64_t doubles)
{
    void *memory;
    RY_CHECK(ry_alloc(f->rt, (size_t)doubles * sizeof(double), &memory));
    return memory;
}

static void copy(const flow *f, double *to, const double *from, int64_t doubles)
{
    RY_CHECK(ry_copy(f->rt, to, from, (size_t)doubles * sizeof(double)));
}

/* In the spectrum, the first three vectors are those of `k`. */
static ry_reduce *make_plan(const flow *f, bool in_spectrum, const char *vectors, const char *scalars,
                            const char *program)
{
    static const ry_type types[RY_REDUCE_MOST_VECTORS] = {RY_F64, RY_F64, RY_F64};
    ry_reduce_config config = RY_REDUCE_CONFIG_INIT;
    config.program = program;
    config.vectors = vectors;
    config.scalars = scalars;
    config.types = types;
    config.type = in_spectrum ? RY_CF64 : RY_F64;
    config.n = in_spectrum ? f->modes : f->points;
    ry_reduce *plan;
    RY_CHECK(ry_reduce_create(f->rt, &config, &plan));
    return plan;
}

static void run(ry_reduce *plan, void *const *vectors, const double *const *scalars, double *results)
{
    ry_reduce_args args = RY_REDUCE_ARGS_INIT;
    args.vectors = vectors;
    args.scalars = scalars;
    args.results = results;
    RY_CHECK(ry_reduce_run(plan, &args));
}

static void make_plans(flow *f)
{
    RY_CHECK(ry_dist_fft_create(f->rt, &f->config, &f->fft));
    f->curl = make_plan(f, true, "kx, ky, kz, ux, uy, uz, wx, wy, wz", NULL,
                        "let i = complex(0, 1);"
                        "wx = i*(ky*uz - kz*uy); wy = i*(kz*ux - kx*uz); wz = i*(kx*uy - ky*ux)");
    f->cross = make_plan(f, false, "ux, uy, uz, wx, wy, wz", NULL,
                         "let x = uy*wz - uz*wy; let y = uz*wx - ux*wz; wz = ux*wy - uy*wx; wx = x; wy = y");
    f->measure = make_plan(f, false, "ux, uy, uz, wx, wy, wz", NULL,
                           "energy = mean(ux*ux + uy*uy + uz*uz) / 2;"
                           "enstrophy = mean(wx*wx + wy*wy + wz*wz) / 2");
    /* The pressure p takes the divergence out of the force f, and d is the stage's derivative. */
    f->advance = make_plan(f, true, "kx, ky, kz, fx, fy, fz, x0, y0, z0, sx, sy, sz, ux, uy, uz", "nu, a, b",
                           "let k2 = kx*kx + ky*ky + kz*kz; let p = (kx*fx + ky*fy + kz*fz) / max(k2, 1);"
                           "let dx = fx - kx*p - nu*k2*sx; sx = x0 + a*dx; ux += b*dx;"
                           "let dy = fy - ky*p - nu*k2*sy; sy = y0 + a*dy; uy += b*dy;"
                           "let dz = fz - kz*p - nu*k2*sz; sz = z0 + a*dz; uz += b*dz");
}

/* Sets the wavenumbers, and the vortex: u = sin x cos y cos z, v = -cos x sin y cos z, w = 0. */
static void initialise(const flow *f)
{
    const int64_t *extents = f->config.spectrum.extents, m = f->modes;
    double *k, *u;
    RY_CHECK(ry_alloc_pinned(f->rt, (size_t)(9 * m) * sizeof *k, (void **)&k));
    u = memset(k + 3 * m, 0, (size_t)(6 * m) * sizeof *k);
    for (int64_t i = 0; i < m; i++) {
        const int64_t kx = ry_dist_fft_wavenumber(&f->config, 0, i / extents[2] / extents[1]);
        const int64_t ky = ry_dist_fft_wavenumber(&f->config, 1, i / extents[2] % extents[1]);
        const int64_t kz = ry_dist_fft_wavenumber(&f->config, 2, i % extents[2]);
        k[i] = (double)kx;
        k[m + i] = (double)ky;
        k[2 * m + i] = (double)kz;
        if (llabs(kx) == 1 && llabs(ky) == 1 && kz == 1) {
            u[2 * i + 1] = -(double)kx / 8;
            u[2 * (m + i) + 1] = (double)ky / 8;
        }
    }
    copy(f, f->k, k, 3 * m);
    copy(f, f->u, u, 6 * m);
    RY_CHECK(ry_free_pinned(f->rt, k));
}

static flow make_flow(ry_runtime *rt, int rank, int ranks, int64_t n)
{
    flow f = {.rt = rt, .config = RY_DIST_FFT_CONFIG_INIT};
    f.config.type = RY_F64;
    f.config.fields = 3;
    f.config.scaling = RY_FFT_SCALE_FORWARD;
    for (int axis = 0; axis < 3; axis++) {
        f.config.extents[axis] = n;
        f.config.modes[axis] = 2 * ((n - 1) / 3) + 1; /* The 2/3 rule keeps those with 3 |k| < n. */
    }
    RY_CHECK(ry_dist_fft_suggest(&f.config, RY_SPECTRUM_TRANSPOSED, rank, ranks));
    f.points = ry_box_points(&f.config.grid);
    f.modes = ry_box_points(&f.config.spectrum);
    f.velocity = allocate(&f, 3 * f.points);
    f.vorticity = allocate(&f, 3 * f.points);
    f.u = allocate(&f, 6 * f.modes);
    f.start = allocate(&f, 6 * f.modes);
    f.stage = allocate(&f, 6 * f.modes);
    f.work = allocate(&f, 6 * f.modes);
    f.k = allocate(&f, 3 * f.modes);
    make_plans(&f);
    initialise(&f);
    return f;
}

/* Sets the velocity and the vorticity from the coefficients `u`. */
static void to_grid(const flow *f, double *u)
{
    const int64_t m = f->modes;
    run(f->curl, (void *[]){XYZ(f->k, m), XYZ(u, 2 * m), XYZ(f->work, 2 * m)}, NULL, NULL);
    RY_CHECK(ry_dist_fft_run(f->fft, RY_FFT_BACKWARD, u, f->velocity, NULL));
    RY_CHECK(ry_dist_fft_run(f->fft, RY_FFT_BACKWARD, f->work, f->vorticity, NULL));
}

/* One step of RK4. The grid matches `u` before and after it. */
static void take_step(const flow *f, double dt)
{
    const double nu = VISCOSITY, a[] = {dt / 2, dt / 2, dt, 0}, b[] = {dt / 6, dt / 3, dt / 3, dt / 6};
    const int64_t m = f->modes;
    copy(f, f->start, f->u, 6 * m);
    copy(f, f->stage, f->u, 6 * m);
    for (int i = 0; i < 4; i++) {
        run(f->cross, (void *[]){XYZ(f->velocity, f->points), XYZ(f->vorticity, f->points)}, NULL, NULL);
        RY_CHECK(ry_dist_fft_run(f->fft, RY_FFT_FORWARD, f->vorticity, f->work, NULL));
        run(f->advance,
            (void *[]){XYZ(f->k, m), XYZ(f->work, 2 * m), XYZ(f->start, 2 * m), XYZ(f->stage, 2 * m),
                       XYZ(f->u, 2 * m)},
            (const double *[]){&nu, &a[i], &b[i]}, NULL);
        to_grid(f, i < 3 ? f->stage : f->u);
    }
}

/* Returns whether the answer is right. */
static bool solve(const flow *f, bool prints, double until, double longest_dt)
{
    const int64_t steps = (int64_t)ceil(until / longest_dt * (1 - 1e-12));
    const double dt = steps > 0 ? until / (double)steps : 0;
    double now[2] = {0}, dissipated = 0; /* The energy and the enstrophy. */
    to_grid(f, f->u);
    for (int64_t step = 0; step <= steps && isfinite(now[0]); step++) {
        const double last_enstrophy = now[1];
        if (step > 0)
            take_step(f, dt);
        run(f->measure, (void *[]){XYZ(f->velocity, f->points), XYZ(f->vorticity, f->points)}, NULL, now);
        dissipated += step > 0 ? VISCOSITY * (last_enstrophy + now[1]) * dt : 0;
        if (prints)
            printf("energy %.12g %.15g %.15g\n", (double)step * dt, now[0], now[1]);
    }
    /* On any grid, viscosity alone takes energy. Fine grids also meet van Rees et al. (2011), at 512^3. */
    const bool has_reference = until == 1 && dt <= 0.01 && f->config.extents[0] >= 64;
    const double imbalance = fabs(0.125 - dissipated - now[0]);
    const double miss = fmax(fabs(now[0] - 0.124515267367), fabs(now[1] - 0.415054960369));
    const bool balanced = isfinite(imbalance) && imbalance <= 1e-2 * dissipated + 1e-14;
    if (prints)
        printf("budget off by %.1e: %s\n", imbalance, balanced ? "ok" : "WRONG; try a smaller --dt");
    if (prints && has_reference)
        printf("reference off by %.1e: %s\n", miss, miss <= 1e-9 ? "ok" : "WRONG");
    return balanced && (!has_reference || miss <= 1e-9);
}

/* Reads --n, --until and --dt into `values`. Returns what is wrong with them, or NULL. */
static const char *read_arguments(int argc, char **argv, double *values)
{
    static const struct option options[] = {{"n", required_argument, NULL, 0},
                                            {"until", required_argument, NULL, 1},
                                            {"dt", required_argument, NULL, 2},
                                            {0}};
    static const struct {
        double least, most;
        const char *rule;
    } limits[] = {{4, 16384, "--n takes a whole number from 4 to 16384"},
                  {0, 1000, "--until takes a time from 0 to 1000"},
                  {1e-6, 1, "--dt takes a time from 1e-6 to 1"}};
    for (int i; (i = getopt_long(argc, argv, ":", options, NULL)) != -1;) {
        if (i > 2)
            return "an option is unknown, or lacks its value";
        char *rest;
        values[i] = strtod(optarg, &rest);
        if (rest == optarg || rest[strspn(rest, " \t\r\n")] != '\0' || values[0] != floor(values[0]) ||
            !(values[i] >= limits[i].least && values[i] <= limits[i].most))
            return limits[i].rule;
    }
    return optind < argc ? "every argument must belong to an option" : NULL;
}

int main(int argc, char **argv)
{
    const char *const usage = "Usage: taylor_green [--n N] [--until T] [--dt DT]\n"
                              "Follows the Taylor-Green vortex on an N^3 grid (defaults: 32, 1 and 0.01).";
    if (argc == 2 && strcmp(argv[1], "--help") == 0)
        return puts(usage) == EOF;
    double values[] = {32, 1, 0.01};
    const char *mistake = read_arguments(argc, argv, values);
    if (mistake != NULL) {
        fprintf(stderr, "taylor_green: %s\n%s\n", mistake, usage);
        return 2;
    }
    int rank, ranks;
    ry_runtime *rt;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    RY_CHECK(runtime_init(MPI_COMM_WORLD, NULL, &rt));

    const flow f = make_flow(rt, rank, ranks, (int64_t)values[0]);
    const bool right = solve(&f, rank == 0, values[1], values[2]);

    ry_reduce *const plans[] = {f.curl, f.cross, f.advance, f.measure};
    for (size_t i = 0; i < sizeof plans / sizeof(ry_reduce *); i++)
        ry_reduce_destroy(plans[i]);
    ry_dist_fft_destroy(f.fft);
    RY_CHECK(runtime_finalize(rt));
    MPI_Finalize();
    return !right;
}
