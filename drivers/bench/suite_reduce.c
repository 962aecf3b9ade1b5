/*
 * The reduction suites. A case's elements are shared among the ranks; the peer is BLAS, then MPI_Allreduce.
 */
#include "cases.h"

#include <math.h>
#include <stdio.h>

/* One side's view of a case. */
typedef struct reduction {
    const bench_run *run;
    const bench_vendor *vendor;
    const struct operation *operation;
    ry_type type;
    int n;         /* This rank's count, */
    int64_t first; /* and its first element's index in the whole. */
    bench_array x, y;
    ry_reduce *plan;
    double result[2]; /* A complex number, or a real one and 0; amax gives an index. */
    double complex expected;
} reduction;

typedef struct operation {
    const char *name;
    int operands;
    double low; /* The data's lower bound. A mean above 0 keeps sums from cancelling. */
    void (*ours)(void *state), (*peer)(void *state), (*cub)(void *state);
    double complex (*expect)(const reduction *r);
    const char *entry; /* Of the catalogue, for a plan in fast mode. */
    int decades;       /* Over which x is scattered. */
} operation;

static void our_dot(void *state)
{
    reduction *r = state;
    RY_CHECK(ry_dot(r->run->rt, r->type, r->n, r->x.data, r->y.data, r->result));
}

static void our_nrm2(void *state)
{
    reduction *r = state;
    RY_CHECK(ry_nrm2(r->run->rt, r->type, r->n, r->x.data, r->result));
}

static void our_sum(void *state)
{
    reduction *r = state;
    RY_CHECK(ry_sum(r->run->rt, r->type, r->n, r->x.data, r->result));
}

static void our_amax(void *state)
{
    reduction *r = state;
    double value;
    int64_t index;
    RY_CHECK(ry_amax(r->run->rt, r->type, r->n, r->x.data, &value, &index));
    r->result[0] = (double)index;
}

static void our_plan(void *state)
{
    reduction *r = state;
    ry_reduce_args args = RY_REDUCE_ARGS_INIT;
    args.vectors = (void *[]){r->x.data, r->y.data};
    args.results = r->result;
    RY_CHECK(ry_reduce_run(r->plan, &args));
}

/* Room for a number of any type. */
typedef union number {
    float complex in_single;
    double complex in_double;
} number;

static void add_over_ranks(reduction *r, double complex local)
{
    r->result[0] = creal(local);
    r->result[1] = cimag(local);
    if (r->run->ranks > 1)
        MPI_Allreduce(MPI_IN_PLACE, r->result, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static int64_t index_of_largest(const reduction *r, double local_value, int64_t local_index)
{
    struct {
        double value;
        int index;
    } largest = {local_value, (int)(r->first + local_index)};
    MPI_Allreduce(MPI_IN_PLACE, &largest, 1, MPI_DOUBLE_INT, MPI_MAXLOC, MPI_COMM_WORLD);
    return largest.index;
}

static void peer_dot(void *state)
{
    reduction *r = state;
    number local;
    r->vendor->dot(r->type, r->n, r->x.data, r->y.data, &local);
    add_over_ranks(r, bench_element(r->type, &local, 0));
}

static void peer_norm2(void *state)
{
    reduction *r = state;
    number local;
    r->vendor->dot(r->type, r->n, r->x.data, r->x.data, &local);
    add_over_ranks(r, bench_element(r->type, &local, 0));
}

static void peer_nrm2(void *state)
{
    reduction *r = state;
    number local;
    r->vendor->nrm2(r->type, r->n, r->x.data, &local);
    add_over_ranks(r, bench_square(bench_element(bench_types[r->type].real, &local, 0)));
    r->result[0] = sqrt(r->result[0]);
}

/* BLAS has no plain sum, so the data is not negative. */
static void peer_sum(void *state)
{
    reduction *r = state;
    number local;
    r->vendor->asum(r->type, r->n, r->x.data, &local);
    add_over_ranks(r, bench_element(r->type, &local, 0));
}

/* On one rank the peer is spared fetching the value. */
static void peer_amax(void *state)
{
    reduction *r = state;
    int64_t index = r->vendor->iamax(r->type, r->n, r->x.data);
    if (r->run->ranks > 1) {
        const size_t bytes = (size_t)bench_types[r->type].bytes;
        number value;
        RY_CHECK(ry_copy(r->run->rt, &value, (const char *)r->x.data + (size_t)index * bytes, bytes));
        index = index_of_largest(r, cabs(bench_element(r->type, &value, 0)), index);
    }
    r->result[0] = (double)index;
}

/* Without y it is the plain sum. */
static void cub_dot(void *state)
{
    reduction *r = state;
    add_over_ranks(r, bench_cub_sum(r->type, r->n, r->x.data, r->y.data));
}

static void cub_norm2(void *state)
{
    reduction *r = state;
    add_over_ranks(r, bench_cub_sum(r->type, r->n, r->x.data, r->x.data));
}

static void cub_nrm2(void *state)
{
    reduction *r = state;
    cub_norm2(r);
    r->result[0] = sqrt(r->result[0]);
}

/* The sum over all ranks of conj(x) y, or of y alone without x. */
static double complex long_sum(const bench_array *x, const bench_array *y)
{
    long double real = 0, imaginary = 0;
#pragma omp parallel for reduction(+ : real, imaginary)
    for (int64_t i = 0; i < y->count; i++) {
        const double complex term = x != NULL ? conj(bench_at(x, i)) * bench_at(y, i) : bench_at(y, i);
        real += creal(term);
        imaginary += cimag(term);
    }
    double complex sum = (double)real + I * (double)imaginary;
    MPI_Allreduce(MPI_IN_PLACE, &sum, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return sum;
}

static double complex expect_dot(const reduction *r)
{
    return long_sum(&r->x, &r->y);
}

static double complex expect_norm2(const reduction *r)
{
    return long_sum(&r->x, &r->x);
}

static double complex expect_nrm2(const reduction *r)
{
    return sqrt(creal(expect_norm2(r)));
}

static double complex expect_sum(const reduction *r)
{
    return long_sum(NULL, &r->x);
}

static double complex expect_amax(const reduction *r)
{
    int64_t best = 0;
    for (int64_t i = 1; i < r->n; i++)
        if (bench_square(bench_at(&r->x, i)) > bench_square(bench_at(&r->x, best)))
            best = i;
    return (double)index_of_largest(r, cabs(bench_at(&r->x, best)), best);
}

static const operation dot = {"dot", 2, -0.5, our_dot, peer_dot, cub_dot, expect_dot, NULL, 0};
static const operation nrm2 = {"nrm2", 1, -1, our_nrm2, peer_nrm2, cub_nrm2, expect_nrm2, NULL, 0};
static const operation sum = {"sum", 1, 0, our_sum, peer_sum, cub_dot, expect_sum, NULL, 0};
static const operation amax = {"amax", 1, -1, our_amax, peer_amax, NULL, expect_amax, NULL, 0};
static const operation scattered = {"scattered dot", 2,          -0.5, our_dot, peer_dot,
                                    cub_dot,         expect_dot, NULL, 20};
static const operation fast_dot = {"fast dot", 2,          -0.5,           our_plan, peer_dot,
                                   cub_dot,    expect_dot, "reDotProduct", 0};
static const operation fast_norm2 = {"fast norm2", 1,       -1, our_plan, peer_norm2, cub_norm2,
                                     expect_norm2, "norm2", 0};

static const operation *const operations[] = {
    [BENCH_SUM] = &sum,   [BENCH_DOT] = &dot,           [BENCH_NRM2] = &nrm2,
    [BENCH_AMAX] = &amax, [BENCH_FAST_DOT] = &fast_dot, [BENCH_FAST_NORM2] = &fast_norm2};

static void our_fortran(void *state)
{
    reduction *r = state;
    int kind = 0;
    while (operations[kind] != r->operation)
        kind++;
    RY_CHECK(bench_fortran->reduce(r->run->rt, kind, r->n, r->x.data, r->y.data, r->result));
}

static void peer_after_copies(void *state)
{
    const reduction *r = state;
    bench_array_send(&r->x);
    bench_array_send(&r->y);
    r->operation->peer(state);
}

static void spoil(void *state)
{
    reduction *r = state;
    r->result[0] = NAN;
    r->result[1] = 0;
}

static double error(void *state)
{
    const reduction *r = state;
    const double difference = cabs(r->result[0] + I * r->result[1] - r->expected);
    return r->operation == &amax ? difference : difference / fmax(cabs(r->expected), 1);
}

typedef struct reduce_case {
    const operation *operation;
    ry_type type;
    int log2_count;
    bench_cost cost;
} reduce_case;

static void plan_fast(reduction *r, bool on_host)
{
    ry_reduce_config config = RY_REDUCE_CONFIG_INIT;
    RY_CHECK(ry_reduce_lookup(r->operation->entry, &config));
    config.type = r->type;
    config.n = r->n;
    config.fast = true;
    config.space = on_host ? RY_HOST : RY_DEVICE;
    RY_CHECK(ry_reduce_create(r->run->rt, &config, &r->plan));
}

/*
 * BLAS has no complex sum or largest modulus, and no real part of a dot, so it takes the parts as a vector.
 */
static reduction for_peers(reduction r)
{
    const operation *op = r.operation;
    if (bench_types[r.type].parts == 2 && (op == &sum || op == &amax || op->entry != NULL)) {
        r.x.type = r.y.type = r.type = bench_types[r.type].real;
        r.x.count = r.y.count = r.n *= 2;
        r.first *= 2;
        r.expected = op->expect(&r);
    }
    return r;
}

static reduction on_host(reduction r)
{
    r.vendor = &bench_cpu_vendor;
    r.x = bench_array_on_host(r.x);
    r.y = bench_array_on_host(r.y);
    return r;
}

static void compare(bench_run *run, const operation *op, const bench_reduce_case *c, const char *name)
{
    reduction r = {run, run->vendor, op, c->type, .first = c->count * run->rank / run->ranks};
    r.n = bench_share(run, c->count);
    r.x = bench_array_random(run, c->type, r.n, op->low);
    if (op->operands == 2)
        r.y = bench_array_random(run, c->type, r.n, op->low);
    if (op->decades > 0)
        bench_array_scatter(&r.x, op->decades);
    if (op->entry != NULL)
        plan_fast(&r, c->on_host);
    r.expected = op == &fast_dot ? creal(op->expect(&r)) : op->expect(&r);

    reduction ours = c->on_host ? on_host(r) : r, theirs = for_peers(r), cpu = on_host(theirs);
    bench_trial trial = {.type = c->type,
                         .state = &theirs,
                         .states = {&ours},
                         .sides = {{"Rankyard", c->call == BENCH_FORTRAN ? our_fortran : op->ours},
                                   {run->vendor->blas_name, op->peer}},
                         .spoil = spoil,
                         .error = error,
                         .bytes = (double)(r.x.bytes + r.y.bytes)};
    if (c->on_host) {
        trial.sides[1] = (bench_side){"copies and cuBLAS", peer_after_copies};
        trial.sides[2] = (bench_side){cpu.vendor->blas_name, op->peer};
        trial.states[2] = &cpu;
    } else if (c->with_cub && bench_types[theirs.type].parts == 1) {
        trial.sides[2] = (bench_side){"CUB", op->cub};
    }
    const bench_row row = bench_measure(run, &trial, name);
    bench_report(run, &row);
    ry_reduce_destroy(r.plan);
    bench_array_destroy(&r.x);
    if (op->operands == 2)
        bench_array_destroy(&r.y);
}

void bench_compare_reduction(bench_run *run, const bench_reduce_case *c, const char *name)
{
    compare(run, operations[c->kind], c, name);
}

static void run_case(bench_run *run, const reduce_case *c, bool with_cub)
{
    const bench_reduce_case posed = {
        .type = c->type, .count = INT64_C(1) << c->log2_count, .with_cub = with_cub};
    char name[BENCH_NAME_BYTES];
    snprintf(name, sizeof name, "%s %s 2^%d", c->operation->name, bench_types[c->type].name, c->log2_count);
    if (posed.count < run->ranks)
        bench_skip(run, "a case with fewer elements than ranks");
    else
        compare(run, c->operation, &posed, name);
}

/* Every rank must have the same peers. */
bool bench_has_cub(const bench_run *run)
{
    if (!run->on_gpu)
        return false;
    const char *problem = bench_cub_open();
    if (bench_largest(problem != NULL) == 0)
        return true;
    bench_skip(run, problem != NULL ? problem : "CUB, which another rank cannot use");
    return false;
}

static void run_group(bench_run *run, const char *group, const reduce_case *cases, size_t count,
                      bool with_cub)
{
    for (size_t i = 0; i < count; i++)
        if (bench_takes(run, cases[i].cost))
            run_case(run, &cases[i], with_cub);
    bench_end_group(run, group);
}

/* clang-format off */
static const reduce_case small_cases[] = {
    {&dot,  RY_F64,  10, QUICK}, {&dot,  RY_F64,  14, QUICK}, {&dot,  RY_F64,  17, QUICK}, {&dot,  RY_F64, 20, QUICK},
    {&nrm2, RY_F64,  10, QUICK}, {&nrm2, RY_F64,  14, QUICK}, {&nrm2, RY_F64,  17, QUICK}, {&nrm2, RY_F64, 20, QUICK},
    {&dot,  RY_F32,  17, QUICK}, {&dot,  RY_CF32, 17, FULL},  {&dot,  RY_CF64, 17, QUICK},
    {&nrm2, RY_F32,  17, FULL},  {&nrm2, RY_CF32, 17, QUICK}, {&nrm2, RY_CF64, 17, FULL},
    {&sum,  RY_F64,  10, FULL},  {&sum,  RY_F64,  20, QUICK}, {&sum,  RY_F32,  17, FULL},
    {&amax, RY_F64,  10, FULL},  {&amax, RY_F64,  20, QUICK}, {&amax, RY_F32,  17, FULL},
    {&scattered, RY_F64, 17, QUICK},
};

static const reduce_case large_cases[] = {
    {&dot,  RY_F64, 23, QUICK}, {&dot,  RY_F64,  26, QUICK_ON_GPU}, {&dot,  RY_F64,  27, FULL},
    {&nrm2, RY_F64, 23, QUICK}, {&nrm2, RY_F64,  26, QUICK_ON_GPU}, {&nrm2, RY_F64,  27, FULL},
    {&dot,  RY_F32, 26, FULL},  {&dot,  RY_CF32, 26, FULL},         {&dot,  RY_CF64, 26, FULL},
    {&nrm2, RY_F32, 26, FULL},  {&nrm2, RY_CF32, 26, FULL},         {&nrm2, RY_CF64, 26, FULL},
    {&sum,  RY_F64, 26, FULL},  {&amax, RY_F64,  26, FULL},         {&scattered, RY_F64, 26, FULL},
};

static const reduce_case small_fast_cases[] = {
    {&fast_dot,   RY_F64, 10, FULL}, {&fast_dot,   RY_F64, 14, QUICK}, {&fast_dot,   RY_F64, 17, FULL},
    {&fast_norm2, RY_F64, 10, FULL}, {&fast_norm2, RY_F64, 14, FULL},  {&fast_norm2, RY_F64, 17, FULL},
    {&fast_dot,   RY_F32, 14, FULL}, {&fast_dot,   RY_F32, 17, FULL},
    {&fast_norm2, RY_F32, 14, FULL}, {&fast_norm2, RY_F32, 17, QUICK},
};

static const reduce_case large_fast_cases[] = {
    {&fast_dot, RY_F64, 26, FULL}, {&fast_norm2, RY_F64, 26, FULL},
    {&fast_dot, RY_F32, 26, FULL}, {&fast_norm2, RY_F32, 26, FULL},
};
/* clang-format on */

void bench_reduce_small(bench_run *run)
{
    const bool with_cub = bench_has_cub(run);
    run_group(run, "exact mode", small_cases, COUNT(small_cases), with_cub);
    run_group(run, "fast mode", small_fast_cases, COUNT(small_fast_cases), with_cub);
}

void bench_reduce_large(bench_run *run)
{
    const bool with_cub = bench_has_cub(run);
    run_group(run, "exact mode", large_cases, COUNT(large_cases), with_cub);
    run_group(run, "fast mode", large_fast_cases, COUNT(large_fast_cases), with_cub);
}

void bench_reduce_probe(bench_run *run)
{
    run_case(run, &(reduce_case){&dot, RY_F64, 17, QUICK}, false);
}
