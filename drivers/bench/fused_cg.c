/* The vector work of CG steps with every scalar on the device, in a graph on the GPU. Each rank is alone. */
#include "fused.h"

#include <stdio.h>

enum { X, P, R, Q, VECTORS };
enum { STEPS = 10, OFFSET = 1010, PLANS = 3 };

/* In the back end's memory. */
typedef struct scalars {
    /* Rankyard's steps use these in turn, so STEPS is even. */
    struct {
        double rr, beta;
    } steps[2];
    double alpha;
    /* The peer starts a step with one copy of `next` to `now`, and divides in place. */
    struct {
        double alpha, minus_alpha, beta, rr;
    } now, next;
    double pq, one;
} scalars;

static const struct {
    const char *vectors, *scalars, *program;
    uint32_t device_scalars;
} passes[PLANS] = {
    {"p, q", "rr", "alpha = rr / sum(p*q)", 1},
    {"x, p, r, q", "alpha, old", "x += alpha*p; r -= alpha*q; rr = sum(abs2(r)); beta = rr / old", 3},
    {"p, r", "beta", "p = r + beta*p", 1},
};

typedef struct solver {
    const bench_run *run;
    int n;
    ry_stream stream;
    ry_reduce *plans[PLANS];
    double *source;
    void *v[VECTORS], *graphs[2];
    scalars *d;
    double expected[VECTORS];
} solver;

static void run_pass(const solver *s, int pass, void *const *vectors, const double *const *inputs,
                     double *results)
{
    ry_reduce_args args = RY_REDUCE_ARGS_INIT;
    args.vectors = vectors;
    args.scalars = inputs;
    args.results = results;
    args.stream = s->stream;
    RY_CHECK(ry_reduce_run(s->plans[pass], &args));
}

static void queue_ours(void *state)
{
    const solver *s = state;
    scalars *d = s->d;
    for (int step = 0; step < STEPS; step++) {
        const double *rr = &d->steps[step % 2].rr;
        const int next = (step + 1) % 2;
        run_pass(s, 0, (void *[]){s->v[P], s->v[Q]}, &rr, &d->alpha);
        run_pass(s, 1, s->v, (const double *[]){&d->alpha, rr}, &d->steps[next].rr);
        run_pass(s, 2, (void *[]){s->v[P], s->v[R]}, (const double *[]){&d->steps[next].beta}, NULL);
    }
}

static void queue_peer(void *state)
{
    const solver *s = state;
    const bench_vendor_queue *queue = s->run->vendor->queue;
    scalars *d = s->d;
    for (int step = 0; step < STEPS; step++) {
        queue->copy(4, &d->next.alpha, &d->now.alpha);
        queue->dot(RY_F64, s->n, s->v[P], s->v[Q], &d->pq);
        queue->scale_by_ratio(2, &d->now.rr, &d->pq, &d->now.alpha);
        queue->axpy(RY_F64, s->n, &d->now.alpha, s->v[P], s->v[X]);
        queue->axpy(RY_F64, s->n, &d->now.minus_alpha, s->v[Q], s->v[R]);
        queue->dot(RY_F64, s->n, s->v[R], s->v[R], &d->next.rr);
        queue->scale_by_ratio(1, &d->next.rr, &d->now.rr, &d->now.beta);
        queue->combine(RY_F64, s->n, &d->one, s->v[R], &d->now.beta, s->v[P], s->v[P]);
    }
}

static void (*const queue_side[])(void *state) = {queue_ours, queue_peer};

static void run_side(solver *s, int side)
{
    if (s->graphs[side] != NULL)
        s->run->vendor->graphs->run(s->graphs[side]);
    else
        queue_side[side](s);
}

static void ours(void *state)
{
    run_side(state, 0);
}

static void peer(void *state)
{
    run_side(state, 1);
}

/* With no matrix q stays fixed, and r grows by a factor of about 1 + |r| / |p| a step. So p starts long. */
static void restore(void *state)
{
    const solver *s = state;
    const bench_vendor *vendor = s->run->vendor;
    for (int64_t v = 0; v < VECTORS; v++)
        vendor->copy(s->v[v], s->source + (v + 1) * OFFSET, (size_t)s->n * sizeof(double));
    vendor->queue->scale(s->n, &(double){1e5}, s->v[P]);
    double rr;
    vendor->dot(RY_F64, s->n, s->v[R], s->v[R], &rr);
    const scalars start = {.steps[0].rr = rr, .next = {1, -1, 1, rr}, .one = 1};
    RY_CHECK(ry_copy(s->run->rt, s->d, &start, sizeof start));
    vendor->queue->wait();
}

static void take_marks(const solver *s, double *marks)
{
    for (int v = 0; v < VECTORS; v++)
        s->run->vendor->dot(RY_F64, s->n, s->source, s->v[v], &marks[v]);
}

static double error(void *state)
{
    const solver *s = state;
    double marks[VECTORS];
    take_marks(s, marks);
    return bench_difference(marks, s->expected, VECTORS, 0);
}

static void compare(bench_run *run, solver *s, int log2_count)
{
    const bench_vendor_graphs *graphs = run->vendor->graphs;
    for (int side = 0; graphs != NULL && side < 2; side++) {
        restore(s);
        s->graphs[side] = graphs->record(s->stream, queue_side[side], s);
    }
    restore(s);
    peer(s);
    take_marks(s, s->expected);
    bench_trial trial = {.type = RY_F64,
                         .state = s,
                         .sides = {{"Rankyard", ours}, {run->vendor->blas_name, peer}},
                         .spoil = restore,
                         .error = error,
                         .against_peer = true,
                         .bytes = (double)sizeof(double) * s->n * (2 + 6 + 3) * STEPS};
    snprintf(trial.name, sizeof trial.name, "%d CG steps f64 2^%d", STEPS, log2_count);
    bench_compare(run, &trial);
    for (int side = 0; graphs != NULL && side < 2; side++)
        graphs->destroy(s->graphs[side]);
}

static void run_case(bench_run *run, ry_stream stream, int log2_count)
{
    solver s = {.run = run, .n = 1 << log2_count, .stream = stream};
    s.source = bench_tiled_random(run, RY_F64, s.n + VECTORS * OFFSET);
    RY_CHECK(ry_alloc(run->rt, sizeof *s.d, (void **)&s.d));
    for (int v = 0; v < VECTORS; v++)
        RY_CHECK(ry_alloc(run->rt, (size_t)s.n * sizeof(double), &s.v[v]));
    for (int i = 0; i < PLANS; i++) {
        ry_reduce_config config = RY_REDUCE_CONFIG_INIT;
        config.program = passes[i].program;
        config.vectors = passes[i].vectors;
        config.scalars = passes[i].scalars;
        config.device_scalars = passes[i].device_scalars;
        config.type = RY_F64;
        config.n = s.n;
        config.device_results = config.local = true;
        RY_CHECK(ry_reduce_create(run->rt, &config, &s.plans[i]));
    }
    compare(run, &s, log2_count);
    for (int i = 0; i < PLANS; i++)
        ry_reduce_destroy(s.plans[i]);
    for (int v = 0; v < VECTORS; v++)
        RY_CHECK(ry_free(run->rt, s.v[v]));
    RY_CHECK(ry_free(run->rt, s.d));
    RY_CHECK(ry_free(run->rt, s.source));
}

void bench_fused_cg(bench_run *run)
{
    static const int sizes[] = {10, 14, 17, 20};
    ry_sync sync = RY_SYNC_INIT;
    RY_CHECK(ry_sync_create(run->rt, &sync));
    for (size_t i = 0; i < (run->quick ? 2 : COUNT(sizes)); i++)
        run_case(run, sync.stream, sizes[i]);
    RY_CHECK(ry_sync_destroy(run->rt, &sync));
}
