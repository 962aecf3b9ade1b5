/*
 * The conv-periodic and conv-padded suites. Each peer has a pass of its own over the cases, which keeps their
 * means apart and needs memory for only one of them. One GPU rank has local plans; others are distributed.
 */
#include "convolution.h"

#include <fnmatch.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

/* The runs that take a case. */
enum {
    GPU = 1,
    GPUS = 2, /* Several ranks. */
    CPU = 4,
    QUICK_GPU = 8,
    QUICK_CPU = 16,
    ANY_GPU = GPU | GPUS,
    ALL = ANY_GPU | CPU
};

typedef struct conv_case {
    ry_type type;
    int ndims, n;
    int periodic, open;
    bool complex_multiplier;
    int fields; /* 0 means 1. */
} conv_case;

/* FFTW-MPI plans slowly, so the CPU's transforms stop at 256^3. Every n is even. */
static const conv_case cases[] = {
    {RY_F64, 3, 12, .periodic = QUICK_CPU, .open = QUICK_CPU},
    {RY_CF64, 3, 10, QUICK_CPU, QUICK_CPU, .complex_multiplier = true},
    {RY_F64, 2, 20, QUICK_CPU, QUICK_CPU, .complex_multiplier = true},
    {RY_F64, 3, 64, .open = ALL | QUICK_GPU},
    {RY_CF64, 3, 64, .open = ALL},
    {RY_F64, 3, 100, .open = CPU},
    {RY_F64, 3, 128, .periodic = ALL | QUICK_GPU, .open = ALL},
    {RY_CF64, 3, 128, .periodic = ALL, .open = ALL},
    {RY_F64, 3, 200, .periodic = ALL, .open = ANY_GPU},
    {RY_CF64, 3, 200, .periodic = GPU, .open = GPU},
    {RY_F64, 3, 256, .periodic = ALL, .open = ANY_GPU},
    {RY_CF64, 3, 256, .periodic = ALL, .open = ANY_GPU},
    {RY_F64, 3, 270, .periodic = GPU, .open = GPU},
    {RY_CF64, 3, 270, .periodic = ANY_GPU, .open = ANY_GPU},
    {RY_F64, 3, 384, .periodic = ANY_GPU, .open = ANY_GPU},
    {RY_CF64, 3, 384, .periodic = GPU, .open = GPU},
    {RY_F64, 3, 512, .periodic = ANY_GPU, .open = GPU},
    {RY_CF64, 3, 512, .periodic = ANY_GPU, .open = GPU},
    {RY_F64, 3, 256, GPU, GPU, .complex_multiplier = true},
    {RY_F32, 3, 256, .periodic = GPU, .open = GPU},
    {RY_CF32, 3, 256, GPU, GPU, .complex_multiplier = true},
    {RY_F64, 2, 1024, .periodic = GPU, .open = GPU | CPU},
    {RY_CF64, 2, 2048, GPU | CPU, GPU, .complex_multiplier = true},
    {RY_F64, 2, 3000, .periodic = GPU, .open = GPU},
    {RY_F64, 2, 4096, .periodic = ANY_GPU, .open = ANY_GPU},
    {RY_F32, 2, 256, GPU, GPU, .fields = 256},
    {RY_CF64, 1, 2048, GPU, GPU, .fields = 4096},
};

typedef struct contest {
    const conv_problem *problem;
    const conv_peer *peer; /* May be NULL. */
    conv_share ours, theirs;
    const conv_share *last_run;
} contest;

static bool is_distributed(const bench_run *run)
{
    return !run->on_gpu || run->ranks > 1;
}

static conv_problem pose(const bench_run *run, const conv_case *c, bool open)
{
    conv_problem problem = {.run = run,
                            .type = c->type,
                            .open = open,
                            .ndims = c->ndims,
                            .fields = c->fields > 0 ? c->fields : 1,
                            .distributed = is_distributed(run),
                            .sizes = {c->n, c->n, c->n}};
    problem.multiplier_type =
        c->complex_multiplier ? conv_spectrum_type(&problem) : bench_types[c->type].real;
    conv_derive_shapes(&problem);
    char batch[16] = "";
    if (c->fields > 0)
        snprintf(batch, sizeof batch, " x %d", c->fields);
    snprintf(problem.name, sizeof problem.name, "%s %s %d^%d%s%s", open ? "open" : "periodic",
             bench_types[c->type].name, c->n, c->ndims, batch, c->complex_multiplier ? " by complex" : "");
    return problem;
}

static bool takes(const bench_run *run, const conv_case *c, const conv_problem *problem)
{
    if (run->cases != NULL)
        return fnmatch(run->cases, problem->name, FNM_CASEFOLD) == 0 &&
               (c->fields == 0 || !is_distributed(run));
    const int full = !run->on_gpu ? CPU : run->ranks > 1 ? GPUS : GPU;
    return ((problem->open ? c->open : c->periodic) & (!run->quick   ? full
                                                       : run->on_gpu ? QUICK_GPU
                                                                     : QUICK_CPU)) != 0;
}

/*
 * Room for both sides' arrays and multipliers, and for five spectra of scratch and work areas between them.
 */
static bool fits(const conv_problem *problem)
{
    const bench_run *run = problem->run;
    const size_t needed = 4 * conv_bytes(problem->type, &problem->grid) +
                          2 * conv_bytes(problem->multiplier_type, &problem->modes) +
                          5 * conv_bytes(conv_spectrum_type(problem), &problem->stored);
    ry_gpu_info gpu = RY_GPU_INFO_INIT;
    if (run->on_gpu)
        RY_CHECK(ry_get_gpu_info(run->rt, &gpu));
    const size_t memory =
        run->on_gpu ? gpu.memory_bytes : (size_t)(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    if (bench_largest((double)needed / (double)memory) <= 1)
        return true;
    char reason[2 * BENCH_NAME_BYTES];
    snprintf(reason, sizeof reason, "%s, which needs about %zu GiB", problem->name, needed >> 30);
    bench_skip(run, reason);
    return false;
}

/* A plan counts only the axes that it transforms. */
static ry_box plan_box(const conv_problem *problem, const ry_box *box)
{
    ry_box shorter = {.extents = {1, 1, 1}};
    for (int axis = 0, kept = 0; axis < 3; axis++) {
        if (problem->transformed[axis]) {
            shorter.start[kept] = box->start[axis];
            shorter.extents[kept++] = box->extents[axis];
        }
    }
    return shorter;
}

static ry_box slab(const bench_run *run, ry_box whole)
{
    RY_CHECK(ry_box_split(&whole, 0, run->rank, run->ranks));
    return whole;
}

static ry_status set_multiplier(const conv_problem *problem, ry_conv *plan)
{
    const ry_box mine = slab(problem->run, problem->modes), whole = plan_box(problem, &problem->modes);
    void *array = conv_create(problem, CONV_MULTIPLIER, &mine, NULL);
    ry_conv_multiplier multiplier = RY_CONV_MULTIPLIER_INIT;
    multiplier.type = problem->multiplier_type;
    multiplier.array = array;
    multiplier.in_boxes = problem->run->ranks > 1;
    multiplier.box = plan_box(problem, &mine);
    for (int axis = 0; axis < problem->ndims; axis++)
        multiplier.extents[axis] = whole.extents[axis];
    const ry_status status = ry_conv_set_multiplier(plan, &multiplier);
    bench_free(problem->run, array);
    return status;
}

static ry_status plan_ours(const conv_problem *problem, conv_share *share)
{
    share->box = slab(problem->run, problem->grid);
    ry_conv_config config = RY_CONV_CONFIG_INIT;
    config.type = problem->type;
    config.ndims = problem->ndims;
    config.fields = problem->fields;
    config.space = problem->run->space;
    config.real_multiplier = bench_types[problem->multiplier_type].parts == 1;
    config.distributed = problem->distributed;
    config.box = plan_box(problem, &share->box);
    for (int axis = 0; axis < problem->ndims; axis++) {
        config.extents[axis] = problem->sizes[axis];
        config.boundaries[axis] = problem->open ? RY_OPEN : RY_PERIODIC;
    }
    ry_conv *plan;
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = bench_seconds();
    const ry_status status = ry_conv_create(problem->run->rt, &config, &plan);
    share->planning_seconds = bench_seconds() - start;
    if (status != RY_OK)
        return status;
    ry_conv_info info = RY_CONV_INFO_INIT;
    RY_CHECK(ry_conv_query(plan, &info));
    share->plan = plan;
    share->scratch_bytes = info.scratch_bytes;
    return set_multiplier(problem, plan);
}

static void run_ours(void *state)
{
    contest *c = state;
    c->last_run = &c->ours;
    RY_CHECK(ry_conv_run(c->ours.plan, c->ours.in, c->ours.out, NULL));
    c->problem->run->vendor->queue->wait();
}

static void run_theirs(void *state)
{
    contest *c = state;
    c->last_run = &c->theirs;
    c->peer->run(c->problem, &c->theirs);
}

static size_t array_bytes(const contest *c, const conv_share *share)
{
    return conv_bytes(c->problem->type, &share->box);
}

static void create_arrays(const contest *c, conv_share *share)
{
    share->in = conv_create(c->problem, CONV_INPUT, &share->box, NULL);
    share->out = bench_alloc(c->problem->run, array_bytes(c, share));
}

static void free_arrays(const contest *c, const conv_share *share)
{
    bench_free(c->problem->run, share->in);
    bench_free(c->problem->run, share->out);
}

static void spoil(void *state)
{
    const contest *c = state;
    ry_runtime *rt = c->problem->run->rt;
    if (c->peer != NULL && c->peer->load != NULL)
        c->peer->load(c->problem, &c->theirs);
    RY_CHECK(ry_copy(rt, c->ours.out, c->ours.in, array_bytes(c, &c->ours)));
    RY_CHECK(ry_copy(rt, c->theirs.out, c->theirs.in, array_bytes(c, &c->theirs)));
}

static double error(void *state)
{
    const contest *c = state;
    if (c->last_run == &c->theirs && c->peer->store != NULL)
        c->peer->store(c->problem, &c->theirs);
    return conv_error(c->problem, c->last_run);
}

/* Over all ranks. */
static double memory_bytes(const contest *c, const conv_share *share)
{
    double bytes = (double)(2 * array_bytes(c, share) + share->scratch_bytes);
    MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return bytes;
}

/* Checks and times the two plans. */
static bench_row measure(bench_run *run, contest *c)
{
    const conv_problem *problem = c->problem;
    create_arrays(c, &c->ours);
    create_arrays(c, &c->theirs);
    const ry_box modes = slab(run, problem->modes);
    bench_trial trial = {
        .type = problem->type,
        .state = c,
        .sides = {{"Rankyard", run_ours}},
        .without_blas = ~0U,
        .spoil = spoil,
        .error = error,
        .excuses_peer = true,
        .bytes = (double)(2 * array_bytes(c, &c->ours) + conv_bytes(problem->multiplier_type, &modes))};
    if (c->peer != NULL)
        trial.sides[1] = (bench_side){c->peer->name, run_theirs};
    bench_row row = bench_measure(run, &trial, problem->name);
    row.bytes = memory_bytes(c, &c->ours);
    row.peer_bytes = memory_bytes(c, &c->theirs);
    row.operation = ry_conv_describe(c->ours.plan);
    free_arrays(c, &c->ours);
    free_arrays(c, &c->theirs);
    return row;
}

/* Reports the case's row, and returns one for its planning. `compiled` is what the peer's `compile` gave. */
bench_row conv_compare(bench_run *run, const conv_problem *problem, const conv_peer *peer, void *compiled)
{
    contest c = {.problem = problem, .theirs.plan = compiled};
    bench_row row = bench_blank_row(problem->name), planning = row;
    const char *failure = NULL;
    const bool planned = plan_ours(problem, &c.ours) == RY_OK;
    if (!planned) {
        bench_hide_progress();
        fprintf(stderr, "rankyard-bench: %s: %s\n", problem->name, ry_error_message());
        run->wrong_results++;
    } else {
        if (peer != NULL && (failure = peer->plan(problem, &c.theirs)) == NULL)
            c.peer = peer;
        row = measure(run, &c);
        planning.error = row.error;
        planning.seconds = bench_largest(c.ours.planning_seconds);
    }
    if (c.peer != NULL) {
        planning.peer = c.peer->name;
        planning.peer_seconds = bench_largest(c.theirs.planning_seconds);
    } else if (failure != NULL) {
        row.peer = peer->name;
        row.peer_bytes = 0;
        snprintf(row.peer_failure, sizeof row.peer_failure, "%s", failure);
    }
    bench_report(run, &row);
    ry_conv_destroy(c.ours.plan);
    if (peer != NULL)
        peer->destroy(problem, c.theirs.plan);
    return planning;
}

/* Fills `planning`, with a row for each problem. */
static void run_pass(bench_run *run, const conv_problem *problems, int count, const conv_peer *peer,
                     bench_row *planning)
{
    void *compiled[COUNT(cases)] = {NULL};
    if (peer != NULL && peer->compile != NULL) {
#pragma omp parallel for schedule(dynamic)
        for (int i = 0; i < count; i++)
            compiled[i] = peer->compile(&problems[i]);
    }
    for (int i = 0; i < count; i++)
        planning[i] = conv_compare(run, &problems[i], peer, compiled[i]);
    bench_end_group(run, peer != NULL ? peer->name : "Rankyard alone");
}

/* The peer, or NULL if any rank cannot use it. */
static const conv_peer *opened(const bench_run *run, const conv_peer *peer)
{
    const char *reason = peer->open(run);
    if (bench_largest(reason != NULL) == 0)
        return peer;
    bench_skip(run, reason != NULL ? reason : "a peer that another rank cannot open");
    return NULL;
}

const conv_peer *conv_first_peer(const bench_run *run, bool distributed)
{
    if (run->on_gpu)
        return opened(run, &conv_cufft);
    if (!distributed)
        return &conv_fftw;
#ifdef HAVE_FFTW_MPI
    return &conv_fftw_mpi;
#else
    bench_skip(run, "the peer, as this build has no FFTW-MPI");
    return NULL;
#endif
}

static void report_planning(bench_run *run, const bench_row *rows, int count)
{
    for (int i = 0; i < count; i++) {
        char name[2 * BENCH_NAME_BYTES];
        bench_row row = rows[i];
        snprintf(name, sizeof name, "planning %s", row.name);
        row.name = name;
        bench_report(run, &row);
    }
    bench_end_group(run, "planning");
}

/* What the probes plan. */
static conv_problem probed_problem(const bench_run *run, bool open)
{
    return pose(run, &(conv_case){.type = RY_F64, .ndims = 3, .n = open && !run->on_gpu ? 128 : 256}, open);
}

static void run_suite(bench_run *run, bool open)
{
    if (run->vendor->fft == NULL) {
        bench_skip(run, "every case, as this build has no FFTW");
        return;
    }
    conv_problem problems[COUNT(cases)];
    int count = 0;
    for (const conv_case *c = cases; c < cases + COUNT(cases); c++) {
        problems[count] = pose(run, c, open);
        count += takes(run, c, &problems[count]) && fits(&problems[count]);
    }
    if (count == 0) {
        bench_skip(run, "every case, as none both matches --case and fits in memory");
        return;
    }
    run->case_seconds = run->on_gpu ? 0.1 : 0.5;
    bench_row planning[COUNT(cases)];
    run_pass(run, problems, count, conv_first_peer(run, is_distributed(run)), planning);
    report_planning(run, planning, count);
    if (!run->quick && run->cases == NULL) {
        char title[BENCH_NAME_BYTES];
        snprintf(title, sizeof title, "first plan f64 %d^3", probed_problem(run, open).sizes[0]);
        bench_probe_once(run, run->suite, title);
    }
    /* Last, so that a fault in VkFFT costs no other row. */
    if (!is_distributed(run) && opened(run, &conv_vkfft) != NULL)
        run_pass(run, problems, count, &conv_vkfft, planning);
}

void bench_conv_periodic(bench_run *run)
{
    run_suite(run, false);
}

void bench_conv_padded(bench_run *run)
{
    run_suite(run, true);
}

static void probe(bench_run *run, bool open)
{
    const conv_problem problem = probed_problem(run, open);
    contest c = {.problem = &problem};
    RY_CHECK(plan_ours(&problem, &c.ours));
    run->probed_seconds = c.ours.planning_seconds;
    measure(run, &c);
    ry_conv_destroy(c.ours.plan);
}

void bench_conv_periodic_probe(bench_run *run)
{
    probe(run, false);
}

void bench_conv_padded_probe(bench_run *run)
{
    probe(run, true);
}
