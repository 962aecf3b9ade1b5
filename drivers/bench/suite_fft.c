/*
 * The fft-local suite. Each rank has a forward, out-of-place plan of its own. A few frequencies are
 * checked against the defining sum, and the whole spectrum against Parseval's identity.
 */
#include "cases.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { CHECKED_FREQUENCIES = 4 };

typedef struct fft_case {
    ry_type type;
    int ndims, length; /* Every axis has that length. */
    int batch;
    bench_cost cost;
} fft_case;

static const fft_case cases[] = {
    {RY_CF64, 1, 4096, 1, QUICK},
    {RY_CF64, 1, 1 << 16, 1, FULL},
    {RY_CF64, 1, 1 << 20, 1, QUICK_ON_GPU},
    {RY_CF32, 2, 128, 1, QUICK},
    {RY_CF64, 2, 2048, 1, FULL},
    {RY_CF64, 3, 64, 1, QUICK},
    {RY_CF64, 3, 128, 1, QUICK_ON_GPU},
    {RY_CF64, 3, 180, 1, FULL},
    {RY_CF64, 3, 256, 1, QUICK_ON_GPU},
    {RY_CF32, 3, 256, 1, FULL},
    /* Batches: a power of two, mixed radices and a prime. */
    {RY_CF32, 2, 16, 1024, QUICK},
    {RY_CF64, 3, 30, 16, QUICK},
    {RY_CF64, 1, 1009, 256, QUICK},
    /* Real to complex. */
    {RY_F32, 1, 1024, 512, QUICK},
    {RY_F32, 2, 1000, 1, QUICK_ON_GPU},
    {RY_F64, 3, 64, 1, QUICK},
    {RY_F64, 3, 256, 1, QUICK_ON_GPU},
};

/* One side's view of a case. */
typedef struct transformation {
    const bench_run *run;
    const bench_vendor_fft *library;
    bench_transform transform;
    int64_t extents[3];
    int64_t points, length, width; /* Of one input, of its rows, and of a row of the output. */
    ry_fft_plan *plan;
    void *peer_plan;
    bench_array in, out;
    double energy; /* The input's sum of squares. */
    int64_t frequencies[CHECKED_FREQUENCIES];
    double complex expected[CHECKED_FREQUENCIES];
} transformation;

static void planned(void *state)
{
    const transformation *t = state;
    RY_CHECK(ry_fft_run(t->plan, RY_FFT_FORWARD, t->in.data, t->out.data, NULL));
    t->run->vendor->queue->wait();
}

static void one_line(void *state)
{
    const transformation *t = state;
    RY_CHECK((bench_types[t->in.type].parts == 1 ? ry_fft_real : ry_fft)(
        t->run->rt, t->in.type, t->transform.ndims, t->extents, RY_FFT_FORWARD, t->in.data, t->out.data));
}

static void from_fortran(void *state)
{
    const transformation *t = state;
    RY_CHECK(bench_fortran->fft(t->run->rt, t->in.type, t->extents, t->in.data, t->out.data));
}

/* Plans on its first call, as ry_fft does. */
static void peer(void *state)
{
    transformation *t = state;
    if (t->peer_plan == NULL)
        t->peer_plan = t->library->plan(&t->transform);
    t->library->run(t->peer_plan, &t->transform, t->in.data, t->out.data);
}

static void peer_between_copies(void *state)
{
    const transformation *t = state;
    bench_array_send(&t->in);
    peer(state);
    bench_array_fetch(&t->out);
}

/* Of rows of `length` points, of which the array holds `width`; the others mirror them. */
static double energy(const bench_array *array, int64_t length, int64_t width)
{
    long double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int64_t i = 0; i < array->count; i++) {
        const bool mirrored = i % width != 0 && length - i % width >= width;
        sum += bench_square(bench_at(array, i)) * (mirrored ? 2 : 1);
    }
    return (double)sum;
}

/* exp(-2 pi i turns / length) */
static double complex root(int64_t turns, int64_t length)
{
    return cexp(-2 * M_PI * I * (double)(turns % length) / (double)length);
}

/* The output at the flat `index`. Rows are summed in pieces, which share one short table of roots. */
static double complex defining_sum(const transformation *t, int64_t index)
{
    enum { PIECE = 1024 };
    const int64_t length = t->length, rows = t->points / length, pieces = (length + PIECE - 1) / PIECE;
    const int64_t step = index % t->width, first_row = index / t->width / rows * rows;
    double complex roots[PIECE];
    for (int64_t i = 0; i < PIECE && i < length; i++)
        roots[i] = root(i * step, length);
    long double real = 0, imaginary = 0;
#pragma omp parallel for reduction(+ : real, imaginary)
    for (int64_t piece = 0; piece < rows * pieces; piece++) {
        const int64_t row = piece / pieces, start = piece % pieces * PIECE;
        double complex sum = 0;
        for (int64_t i = 0; i < PIECE && start + i < length; i++)
            sum += bench_at(&t->in, (first_row + row) * length + start + i) * roots[i];
        sum *= root(start * step, length);
        int64_t j = row, k = index / t->width;
        for (int axis = t->transform.ndims - 2; axis >= 0; axis--) {
            const int64_t n = t->extents[axis];
            sum *= root(j % n * (k % n), n);
            j /= n;
            k /= n;
        }
        real += creal(sum);
        imaginary += cimag(sum);
    }
    return (double)real + I * (double)imaginary;
}

static void expect(transformation *t)
{
    for (int i = 0; i < CHECKED_FREQUENCIES; i++) {
        t->frequencies[i] = (int64_t)(bench_random(0, i) * (double)t->out.count);
        t->expected[i] = defining_sum(t, t->frequencies[i]);
    }
    t->energy = energy(&t->in, t->length, t->length);
}

static void spoil(void *state)
{
    bench_array_spoil(&((const transformation *)state)->out);
}

static double error(void *state)
{
    const transformation *t = state;
    bench_array_fetch(&t->out);
    double difference = 0;
    for (int i = 0; i < CHECKED_FREQUENCIES; i++)
        difference += bench_square(bench_at(&t->out, t->frequencies[i]) - t->expected[i]);
    const double energy_ratio = energy(&t->out, t->length, t->width) / (double)t->points / t->energy;
    return sqrt(difference / CHECKED_FREQUENCIES / t->energy * t->transform.batch) +
           fabs(sqrt(energy_ratio) - 1);
}

static transformation pose(const bench_run *run, const bench_transform *transform)
{
    const bench_type *type = &bench_types[transform->type];
    transformation t = {run, run->vendor->fft, *transform, .points = 1, .length = 1};
    for (int axis = 0; axis < transform->ndims; axis++)
        t.points *= t.length = t.extents[axis] = transform->extents[axis];
    t.width = type->parts == 1 ? t.length / 2 + 1 : t.length;
    t.in = bench_array_random(run, transform->type, t.points * transform->batch, -1);
    t.out =
        bench_array_create(run, type->real == RY_F32 ? RY_CF32 : RY_CF64, t.in.count / t.length * t.width);
    expect(&t);
    return t;
}

static transformation on_host(transformation t)
{
    t.library = bench_cpu_vendor.fft;
    t.in = bench_array_on_host(t.in);
    t.out = bench_array_on_host(t.out);
    return t;
}

static void forget_peer_plan(const transformation *t)
{
    if (t->peer_plan != NULL)
        t->library->destroy(t->peer_plan, t->in.type);
}

void bench_compare_transform(bench_run *run, const bench_fft_case *c, const char *name)
{
    static void (*const calls[])(void *) = {
        [BENCH_PLAN] = planned, [BENCH_ONE_LINE] = one_line, [BENCH_FORTRAN] = from_fortran};
    const bench_transform *shape = &c->transform;
    transformation t = pose(run, shape), cpu = on_host(t), ours = c->on_host ? cpu : t;
    const ry_fft_config config = {sizeof config,
                                  shape->type,
                                  c->on_host ? RY_HOST : RY_DEVICE,
                                  shape->ndims,
                                  .batch_levels = 1,
                                  .extents = {t.extents[0], t.extents[1], t.extents[2]},
                                  .batch = {shape->batch},
                                  .sign = RY_FFT_FORWARD};
    if (c->call == BENCH_PLAN)
        RY_CHECK(ry_fft_create(run->rt, &config, &ours.plan));
    bench_trial trial = {.type = shape->type,
                         .states = {&ours, &t, &cpu},
                         .sides = {{"Rankyard", calls[c->call]}, {t.library->name, peer}},
                         .without_blas = ~0U,
                         .spoil = spoil,
                         .error = error,
                         .bytes = (double)(t.in.bytes + t.out.bytes),
                         .flops = 2.5 * bench_types[shape->type].parts * (double)t.in.count *
                                  log2((double)t.points)};
    if (c->on_host)
        trial.sides[1] = (bench_side){"copies and cuFFT", peer_between_copies};
    if (c->on_host && cpu.library != NULL)
        trial.sides[2] = (bench_side){cpu.library->name, peer};
    const bench_row row = bench_measure(run, &trial, name);
    bench_report(run, &row);
    ry_fft_destroy(ours.plan);
    forget_peer_plan(&t);
    forget_peer_plan(&cpu);
    bench_array_destroy(&t.in);
    bench_array_destroy(&t.out);
}

static void run_case(bench_run *run, const fft_case *c)
{
    const int n = c->length;
    /* A probe times the first call, planning included. */
    const bool probed = run->probed_side >= 0;
    const bench_fft_case posed = {{c->type, c->ndims, {n, n, n}, c->batch, .hurried = probed},
                                  .call = probed ? BENCH_ONE_LINE : BENCH_PLAN};
    char name[BENCH_NAME_BYTES];
    snprintf(name, sizeof name, c->batch > 1 ? "fft %s %d^%d x %d" : "fft %s %d^%d",
             bench_types[c->type].name, n, c->ndims, c->batch);
    bench_compare_transform(run, &posed, name);
}

void bench_fft_local(bench_run *run)
{
    if (run->vendor->fft == NULL) {
        bench_skip(run, "every case, as this build has no FFTW");
        return;
    }
    for (size_t i = 0; i < COUNT(cases); i++)
        if (bench_takes(run, cases[i].cost))
            run_case(run, &cases[i]);
}

void bench_fft_probe(bench_run *run)
{
    if (run->vendor->fft == NULL)
        bench_fail("this build has no FFTW");
    run_case(run, &(fft_case){RY_CF64, 3, 64, 1, QUICK});
}
