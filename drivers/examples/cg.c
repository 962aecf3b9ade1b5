/*
 * Conjugate gradients for Poisson's equation on an N^3 grid, in slabs along z. A step is three passes, whose
 * scalars stay on the device. Sums are exact, so the residuals are the same on any ranks and back end.
 *
 * Each row and each plane ends in padding that stays 0: the boundary on both of its sides. A vector also has
 * a halo plane before its first plane and after its last.
 */
#include <rankyard.h>

#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST = 1000 };

typedef struct slab {
    ry_runtime *rt;
    int rank, below, above;
    int64_t n, row, plane; /* The grid's side, and the steps along y and z. */
    int64_t first, count;  /* This rank's first plane, and its elements without the halos. */
    double *host;          /* Room for a vector. */
} slab;

static double inside(int64_t n, int64_t i, int64_t j, int64_t k)
{
    return i >= 0 && i < n && j >= 0 && j < n && k >= 0 && k < n;
}

/* The answer is chosen first, and is rough so that every mode takes part. */
static double answer(int64_t n, int64_t i, int64_t j, int64_t k)
{
    return inside(n, i, j, k) * (double)(1 + (i * i + 3 * j * k + 5 * i * j + 7 * k) % 11);
}

static double source(int64_t n, int64_t i, int64_t j, int64_t k)
{
    return inside(n, i, j, k) * (6 * answer(n, i, j, k) - answer(n, i - 1, j, k) - answer(n, i + 1, j, k) -
                                 answer(n, i, j - 1, k) - answer(n, i, j + 1, k) - answer(n, i, j, k - 1) -
                                 answer(n, i, j, k + 1));
}

/* With more ranks than planes, the last ranks have none. */
static slab make_slab(ry_runtime *rt, int rank, int ranks, int64_t n)
{
    slab s = {rt, rank, MPI_PROC_NULL, MPI_PROC_NULL, n, n + 1, (n + 1) * (n + 1), 0, 0, NULL};
    const int64_t busy = ranks < n ? ranks : n;
    if (rank < busy) {
        s.first = n * rank / busy;
        s.count = (n * (rank + 1) / busy - s.first) * s.plane;
        s.below = rank > 0 ? rank - 1 : MPI_PROC_NULL;
        s.above = rank + 1 < busy ? rank + 1 : MPI_PROC_NULL;
    }
    RY_CHECK(ry_alloc_pinned(rt, (size_t)(s.count + 2 * s.plane) * sizeof(double), (void **)&s.host));
    return s;
}

/* A device vector of `value`, or of zeros for NULL. It is freed with the runtime. */
static double *make_vector(const slab *s, double (*value)(int64_t n, int64_t i, int64_t j, int64_t k))
{
    const size_t bytes = (size_t)(s->count + 2 * s->plane) * sizeof(double);
    memset(s->host, 0, bytes);
    for (int64_t at = 0; value != NULL && at < s->count; at++)
        s->host[s->plane + at] = value(s->n, at % s->row, at / s->row % s->row, s->first + at / s->plane);
    double *vector;
    RY_CHECK(ry_alloc(s->rt, bytes, (void **)&vector));
    RY_CHECK(ry_copy(s->rt, vector, s->host, bytes));
    return vector + s->plane;
}

/* Sends one plane and receives another, through the host so that any MPI will do. */
static void shift(const slab *s, const double *out, int to, double *in, int from)
{
    const size_t bytes = (size_t)s->plane * sizeof(double);
    if (to != MPI_PROC_NULL)
        RY_CHECK(ry_copy(s->rt, s->host, out, bytes));
    MPI_Sendrecv(s->host, (int)s->plane, MPI_DOUBLE, to, 0, s->host + s->plane, (int)s->plane, MPI_DOUBLE,
                 from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (from != MPI_PROC_NULL)
        RY_CHECK(ry_copy(s->rt, in, s->host + s->plane, bytes));
}

static ry_reduce *make_plan(const slab *s, const char *vectors, const char *scalars, int scalar_count,
                            const char *program)
{
    ry_reduce_config config = RY_REDUCE_CONFIG_INIT;
    config.program = program;
    config.vectors = vectors;
    config.scalars = scalars;
    config.type = RY_F64;
    config.n = s->count;
    config.device_scalars = (1U << scalar_count) - 1;
    config.device_results = true;
    ry_reduce *plan;
    RY_CHECK(ry_reduce_create(s->rt, &config, &plan));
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

static double fetch(const slab *s, const double *on_device)
{
    double value;
    RY_CHECK(ry_copy(s->rt, &value, on_device, sizeof value));
    return value;
}

/* Returns the largest error of the solution. */
static double solve(const slab *s)
{
    double *x = make_vector(s, NULL), *r = make_vector(s, source), *p = make_vector(s, NULL);
    double *q = make_vector(s, NULL), *mask = make_vector(s, inside);
    struct {
        double alpha, error;
        struct {
            double rr, beta;
        } steps[2]; /* Used in turn, as a step needs the last one's rr. */
    } * d;
    RY_CHECK(ry_alloc(s->rt, sizeof *d, (void **)&d));

    ry_reduce *start = make_plan(s, "p, r", NULL, 0, "p = r; rr = sum(abs2(r))");
    ry_reduce *apply = make_plan(s, "q, mask, p, west, east, south, north, down, up", "rr", 1,
                                 "q = mask * (6*p - west - east - south - north - down - up);"
                                 "alpha = rr / sum(p*q)");
    ry_reduce *advance = make_plan(s, "x, p, r, q", "alpha, old", 2,
                                   "x += alpha*p; r -= alpha*q; rr = sum(abs2(r)); beta = rr / old");
    ry_reduce *turn = make_plan(s, "p, r", "beta", 1, "p = r + beta*p");
    ry_reduce *compare = make_plan(s, "x, u", NULL, 0, "error = max(abs(x - u))");
    void *const stencil[] = {q, mask, p, p - 1, p + 1, p - s->row, p + s->row, p - s->plane, p + s->plane};

    run(start, (void *[]){p, r}, NULL, &d->steps[0].rr);
    const double enough = 1e-12 * sqrt(fetch(s, &d->steps[0].rr));
    for (int step = 0; step < 20 * s->n; step++) {
        const double *rr = &d->steps[step % 2].rr;
        const int next = (step + 1) % 2;
        const double residual = sqrt(fetch(s, rr));
        if (s->rank == 0)
            printf("residual %d %a\n", step, residual);
        if (residual <= enough)
            break;
        shift(s, p, s->below, p + s->count, s->above);
        shift(s, p + s->count - s->plane, s->above, p - s->plane, s->below);
        run(apply, stencil, &rr, &d->alpha);
        run(advance, (void *[]){x, p, r, q}, (const double *[]){&d->alpha, rr}, &d->steps[next].rr);
        run(turn, (void *[]){p, r}, (const double *[]){&d->steps[next].beta}, NULL);
    }
    run(compare, (void *[]){x, make_vector(s, answer)}, NULL, &d->error);
    const double error = fetch(s, &d->error);

    ry_reduce *const plans[] = {start, apply, advance, turn, compare};
    for (size_t i = 0; i < sizeof plans / sizeof(ry_reduce *); i++)
        ry_reduce_destroy(plans[i]);
    return error;
}

/* Returns N, or 0 for bad arguments. */
static int64_t read_arguments(int argc, char **argv)
{
    static const struct option options[] = {{"n", required_argument, NULL, 'n'}, {0}};
    int64_t n = 24;
    for (int option; (option = getopt_long(argc, argv, ":n:", options, NULL)) != -1;) {
        char *rest;
        if (option != 'n')
            return 0;
        n = strtoll(optarg, &rest, 10);
        if (n < 1 || n > LARGEST || rest[strspn(rest, " \t\r\n")] != '\0')
            return 0;
    }
    return optind == argc ? n : 0;
}

int main(int argc, char **argv)
{
    const char *const usage =
        "Usage: cg [--n N]\n"
        "Solves Poisson's equation by conjugate gradients on an N^3 grid (default: 24).";
    if (argc == 2 && strcmp(argv[1], "--help") == 0)
        return puts(usage) == EOF;
    const int64_t n = read_arguments(argc, argv);
    if (n == 0) {
        fprintf(stderr, "cg: the only option is --n, from 1 to %d\n%s\n", LARGEST, usage);
        return 2;
    }
    int rank, ranks;
    ry_runtime *rt;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    RY_CHECK(runtime_init(MPI_COMM_WORLD, NULL, &rt));

    const slab s = make_slab(rt, rank, ranks, n);
    const double error = solve(&s);
    const bool right = error < 1e-6;
    if (rank == 0)
        printf("largest error %.1e: %s\n", error, right ? "ok" : "WRONG");
    RY_CHECK(runtime_finalize(rt));
    MPI_Finalize();
    return !right;
}
