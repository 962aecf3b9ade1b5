/* The fft-dist suite: forward, out-of-place transforms of one cube that is spread over the ranks. */
#include "dist.h"

#include <math.h>
#include <stdio.h>

enum { ON_CPU = 1, ON_GPU = 2, ON_BOTH = ON_CPU | ON_GPU };

typedef struct dist_size {
    int n;
    int full, quick; /* The back ends on which each kind of run takes it. */
    bool with_staged, with_local_stage;
} dist_size;

/* FFTW-MPI plans slowly, so the CPU's mixed radices and prime are smaller. */
static const dist_size sizes[] = {
    {20, .quick = ON_CPU, .with_local_stage = true},
    {128, .full = ON_BOTH, .quick = ON_GPU},
    {256, .full = ON_BOTH, .quick = ON_GPU, .with_staged = true, .with_local_stage = true},
    {512, .full = ON_GPU, .with_staged = true},
    {120, .full = ON_CPU},
    {360, .full = ON_GPU},
    {79, .full = ON_CPU},
    {127, .full = ON_GPU},
};

static const ry_type types[] = {RY_CF64, RY_F64};

typedef struct contest {
    bench_run *run;
    const dist_peer *peer;
    dist_problem problem;
    dist_share ours, theirs;
    const dist_share *last_run;
} contest;

/* Rows that explain the main ones, and are printed after them. */
typedef struct group {
    int count;
    bench_row rows[COUNT(sizes) * COUNT(types)];
    char names[COUNT(sizes) * COUNT(types)][BENCH_NAME_BYTES];
} group;

typedef struct asides {
    group staged, planes, planning;
} asides;

/* The peer on the GPU: rank 0 transforms the whole array, while the others wait. */
static dist_share plan_whole(const bench_run *run, const dist_problem *problem)
{
    dist_share share = run->rank == 0 ? dist_whole(problem) : (dist_share){0};
    dist_allocate(problem, &share, 0);
    const int *n = problem->extents;
    if (run->rank == 0)
        share.plan = run->vendor->fft->plan(
            &(bench_transform){.type = problem->type, .ndims = 3, .extents = {n[0], n[1], n[2]}, .batch = 1});
    return share;
}

static void run_whole(const bench_run *run, const dist_problem *problem, const dist_share *share)
{
    if (share->plan != NULL)
        run->vendor->fft->run(share->plan, &(bench_transform){.type = problem->type}, share->in, share->out);
}

static void destroy_whole(const bench_run *run, const dist_problem *problem, void *plan)
{
    if (plan != NULL)
        run->vendor->fft->destroy(plan, problem->type);
}

static const dist_peer *choose_peer(const bench_run *run)
{
    static const dist_peer whole = {"cuFFT, one rank", plan_whole, run_whole, destroy_whole};
    if (run->on_gpu)
        return &whole;
#ifdef HAVE_FFTW_MPI
    return &dist_fftw_mpi;
#else
    bench_skip(run, "the peer, as this build has no FFTW-MPI");
    return NULL;
#endif
}

static void run_ours(void *state)
{
    contest *c = state;
    c->last_run = &c->ours;
    if (c->ours.plan != NULL)
        RY_CHECK(ry_dist_fft_run(c->ours.plan, RY_FFT_FORWARD, c->ours.in, c->ours.out, NULL));
}

static void run_theirs(void *state)
{
    contest *c = state;
    c->last_run = &c->theirs;
    c->peer->run(c->run, &c->problem, &c->theirs);
}

static void spoil(void *state)
{
    const contest *c = state;
    dist_spoil(&c->problem, &c->ours);
    dist_spoil(&c->problem, &c->theirs);
}

static double error(void *state)
{
    const contest *c = state;
    return dist_error(&c->problem, c->last_run);
}

static void plan_spread(contest *c, ry_runtime *rt)
{
    ry_dist_fft_config config = RY_DIST_FFT_CONFIG_INIT;
    config.type = c->problem.type;
    for (int axis = 0; axis < 3; axis++)
        config.extents[axis] = c->problem.extents[axis];
    RY_CHECK(ry_dist_fft_suggest(&config, c->problem.order, c->run->rank, c->run->ranks));
    ry_dist_fft *plan;
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = bench_seconds();
    RY_CHECK(ry_dist_fft_create(rt, &config, &plan));
    c->ours = (dist_share){.grid = config.grid,
                           .spectrum = config.spectrum,
                           .plan = plan,
                           .planning_seconds = bench_largest(bench_seconds() - start)};
}

/* The stage before a slab's exchange: each rank transforms its own planes, as the fields of a 2-D plan. */
static void plan_planes(contest *c)
{
    c->ours = dist_whole(&c->problem);
    c->ours.planes_only = true;
    RY_CHECK(ry_box_split(&c->ours.grid, 0, c->run->rank, c->run->ranks));
    RY_CHECK(ry_box_split(&c->ours.spectrum, 0, c->run->rank, c->run->ranks));
    ry_dist_fft_config config = RY_DIST_FFT_CONFIG_INIT;
    config.type = c->problem.type;
    config.ndims = 2;
    config.extents[0] = config.extents[1] = c->problem.extents[0];
    config.fields = c->ours.grid.extents[0];
    RY_CHECK(ry_dist_fft_suggest(&config, RY_SPECTRUM_NATURAL, 0, 1));
    ry_dist_fft *plan = NULL;
    if (config.fields > 0)
        RY_CHECK(ry_dist_fft_create(c->problem.alone, &config, &plan));
    c->ours.plan = plan;
}

static void name_case(const contest *c, const char *what, char *name)
{
    snprintf(name, BENCH_NAME_BYTES, "%s %s %d^3", what, bench_types[c->problem.type].name,
             c->problem.extents[0]);
}

/* Checks and times the plan in `ours`, and destroys it. */
static bench_row measure(contest *c, const dist_peer *peer, const char *name)
{
    const dist_problem *problem = &c->problem;
    dist_allocate(problem, &c->ours, 0);
    dist_fill(problem, &c->ours);
    bench_trial trial = {.type = problem->type,
                         .state = c,
                         .sides = {{"Rankyard", run_ours}},
                         .without_blas = ~0U,
                         .spoil = spoil,
                         .error = error,
                         .bytes =
                             (double)(dist_grid_bytes(problem, &c->ours) + dist_spectrum_bytes(&c->ours))};
    c->theirs = (dist_share){0};
    if (peer != NULL) {
        c->theirs = peer->plan(c->run, problem);
        dist_fill(problem, &c->theirs);
        trial.sides[1] = (bench_side){peer->name, run_theirs};
    }
    const bench_row row = bench_measure(c->run, &trial, name);
    if (peer != NULL)
        peer->destroy(c->run, problem, c->theirs.plan);
    ry_dist_fft_destroy(c->ours.plan);
    dist_free(problem, &c->ours);
    dist_free(problem, &c->theirs);
    return row;
}

static bench_row compare(contest *c, ry_spectrum_order order, const char *name)
{
    char steps[512];
    c->problem.order = order;
    plan_spread(c, c->run->rt);
    snprintf(steps, sizeof steps, "%s", ry_dist_fft_describe(c->ours.plan));
    bench_row row = measure(c, c->peer, name);
    row.operation = steps;
    bench_report(c->run, &row);
    row.name = row.operation = NULL;
    return row;
}

static bench_row compare_cube(contest *c, ry_spectrum_order order)
{
    char name[BENCH_NAME_BYTES];
    name_case(c, order == RY_SPECTRUM_TRANSPOSED ? "transposed" : "natural", name);
    return compare(c, order, name);
}

void bench_compare_spread(bench_run *run, ry_type type, const int extents[3], ry_spectrum_order order,
                          const char *name)
{
    contest c = {run, choose_peer(run),
                 .problem = {.type = type, .extents = {extents[0], extents[1], extents[2]}}};
    c.problem.alone = bench_alone(run);
    dist_choose_input(&c.problem);
    compare(&c, order, name);
}

static bench_row *add_row(const contest *c, group *to, const char *what)
{
    name_case(c, what, to->names[to->count]);
    to->rows[to->count] = bench_blank_row(to->names[to->count]);
    return &to->rows[to->count++];
}

/* `staging` is NULL, or a runtime that is forced to stage. */
static void run_problem(contest *c, const dist_size *size, ry_runtime *staging, asides *later)
{
    dist_choose_input(&c->problem);
    const bench_row transposed = compare_cube(c, RY_SPECTRUM_TRANSPOSED);
    if (!c->run->on_gpu) {
        bench_row *row = add_row(c, &later->planning, "planning");
        row->seconds = c->ours.planning_seconds;
        row->peer = transposed.peer;
        row->peer_seconds = row->peer != NULL ? c->theirs.planning_seconds : NAN;
        row->error = transposed.error;
    }
    if (staging != NULL && size->with_staged) {
        bench_row *row = add_row(c, &later->staged, "staged");
        plan_spread(c, staging);
        *row = measure(c, NULL, row->name);
        row->peer = transposed.peer;
        row->peer_seconds = transposed.peer_seconds;
    }
    compare_cube(c, RY_SPECTRUM_NATURAL);
    if (size->with_local_stage) {
        bench_row *row = add_row(c, &later->planes, "local stage");
        plan_planes(c);
        *row = measure(c, NULL, row->name);
    }
}

static void report(bench_run *run, const group *rows, const char *name)
{
    for (int i = 0; i < rows->count; i++)
        bench_report(run, &rows->rows[i]);
    bench_end_group(run, name);
}

static bool takes(const bench_run *run, const dist_size *size)
{
    return ((run->quick ? size->quick : size->full) & (run->on_gpu ? ON_GPU : ON_CPU)) != 0;
}

void bench_fft_dist(bench_run *run)
{
    if (run->vendor->fft == NULL) {
        bench_skip(run, "every case, as this build has no FFTW");
        return;
    }
    run->case_seconds = 0.15;
    contest c = {.run = run, .peer = choose_peer(run)};
    c.problem.alone = bench_alone(run);
    ry_runtime *staging = NULL;
    ry_options options = RY_OPTIONS_INIT;
    options.transport = RY_TRANSPORT_STAGED;
    if (run->on_gpu && run->ranks > 1)
        RY_CHECK(runtime_init(MPI_COMM_WORLD, &options, &staging));

    asides later = {0};
    for (const dist_size *size = sizes; size < sizes + COUNT(sizes); size++) {
        for (size_t i = 0; i < COUNT(types) && takes(run, size); i++) {
            c.problem.extents[0] = c.problem.extents[1] = c.problem.extents[2] = size->n;
            c.problem.type = types[i];
            run_problem(&c, size, staging, &later);
        }
    }
    bench_end_group(run, "whole transforms");
    report(run, &later.staged, "the staged transport");
    report(run, &later.planes, "the local stage");
    report(run, &later.planning, "planning");
    RY_CHECK(runtime_finalize(staging));
}
