/*
 * The fft-local suite. Each rank has a forward, out-of-place plan of its own. A few frequencies are
 * checked against the defining sum, and the whole spectrum against Parseval's identity.
 */
#include "data.h"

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

typedef struct transformation {
    const bench_run *run;
    bench_transform transform;
    int64_t extents[3];
    int64_t points, width; /* Of one input, and of a row of the output. */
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
    RY_CHECK(ry_fft(t->run->rt, t->in.type, t->transform.ndims, t->extents, RY_FFT_FORWARD, t->in.data,
                    t->out.data));
}

/* Plans on its first call, as ry_fft does. */
static void peer(void *state)
{
    transformation *t = state;
    const bench_vendor_fft *fft = t->run->vendor->fft;
    if (t->peer_plan == NULL)
        t->peer_plan = fft->plan(&t->transform);
    fft->run(t->peer_plan, t->in.type, t->in.data, t->out.data);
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

/* The output at the flat `index`; roots[j] is exp(-2 pi i j / length). */
static double complex defining_sum(const transformation *t, const double complex *roots, int64_t index)
{
    const int64_t length = t->extents[0], unfolded = index / t->width * length + index % t->width;
    const int64_t frequency = unfolded % t->points, first = unfolded - frequency;
    long double real = 0, imaginary = 0;
#pragma omp parallel for reduction(+ : real, imaginary)
    for (int64_t row = 0; row < t->points / length; row++) {
        int64_t phase = 0;
        for (int64_t j = row, k = frequency / length; j > 0; j /= length, k /= length)
            phase = (phase + (j % length) * (k % length)) % length;
        const int64_t step = frequency % length;
        for (int64_t i = row * length; i < (row + 1) * length; i++) {
            const double complex term = bench_at(&t->in, first + i) * roots[phase];
            real += creal(term);
            imaginary += cimag(term);
            phase += phase + step < length ? step : step - length;
        }
    }
    return (double)real + I * (double)imaginary;
}

static void expect(transformation *t, int64_t length)
{
    double complex *roots = bench_allocate((size_t)length * sizeof *roots);
    for (int64_t j = 0; j < length; j++)
        roots[j] = cexp(-2 * M_PI * I * (double)j / (double)length);
    for (int i = 0; i < CHECKED_FREQUENCIES; i++) {
        t->frequencies[i] = (int64_t)(bench_random(0, i) * (double)t->out.count);
        t->expected[i] = defining_sum(t, roots, t->frequencies[i]);
    }
    free(roots);
    t->energy = energy(&t->in, length, length);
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
    const double energy_ratio = energy(&t->out, t->extents[0], t->width) / (double)t->points / t->energy;
    return sqrt(difference / CHECKED_FREQUENCIES / t->energy * t->transform.batch) +
           fabs(sqrt(energy_ratio) - 1);
}

static void run_case(bench_run *run, const fft_case *c)
{
    const int n = c->length;
    const bench_type *type = &bench_types[c->type];
    const int64_t points = llround(pow(n, c->ndims)), count = points * c->batch;
    const int64_t width = type->parts == 1 ? n / 2 + 1 : n;
    /* A probe times the first call, planning included. */
    const bool probed = run->probed_side >= 0;
    transformation t = {
        .run = run,
        .transform = {c->type, c->ndims, {n, n, n}, c->batch, .hurried = probed},
        .extents = {n, n, n},
        .points = points,
        .width = width,
        .in = bench_array_random(run, c->type, count, -1),
        .out = bench_array_create(run, type->real == RY_F32 ? RY_CF32 : RY_CF64, count / n * width)};
    const ry_fft_config config = {sizeof config,         c->type,
                                  .ndims = c->ndims,     .batch_levels = 1,
                                  .extents = {n, n, n},  .batch = {c->batch},
                                  .sign = RY_FFT_FORWARD};
    if (!probed)
        RY_CHECK(ry_fft_create(run->rt, &config, &t.plan));
    expect(&t, n);

    bench_trial trial = {.type = c->type,
                         .state = &t,
                         .sides = {{"Rankyard", probed ? one_line : planned}, {run->vendor->fft->name, peer}},
                         .spoil = spoil,
                         .error = error,
                         .bytes = (double)(t.in.bytes + t.out.bytes),
                         .flops = 2.5 * type->parts * (double)count * log2((double)points)};
    snprintf(trial.name, sizeof trial.name, c->batch > 1 ? "fft %s %d^%d x %d" : "fft %s %d^%d", type->name,
             n, c->ndims, c->batch);
    bench_compare(run, &trial);
    ry_fft_destroy(t.plan);
    if (t.peer_plan != NULL)
        run->vendor->fft->destroy(t.peer_plan, c->type);
    bench_array_destroy(&t.in);
    bench_array_destroy(&t.out);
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
