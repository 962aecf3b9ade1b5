/*
 * The fft-local suite. Each rank has a forward, out-of-place transform of its own. A few frequencies are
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
    bench_cost cost;
} fft_case;

static const fft_case cases[] = {
    {RY_CF64, 1, 4096, QUICK}, {RY_CF64, 1, 1 << 20, QUICK_ON_GPU},
    {RY_CF32, 2, 128, QUICK},  {RY_CF64, 2, 2048, FULL},
    {RY_CF64, 3, 64, QUICK},   {RY_CF64, 3, 128, QUICK_ON_GPU},
    {RY_CF64, 3, 180, FULL},   {RY_CF64, 3, 256, QUICK_ON_GPU},
    {RY_CF32, 3, 256, FULL},
};

typedef struct transformation {
    const bench_run *run;
    bench_transform transform;
    int64_t extents[3];
    void *peer_plan;
    bench_array in, out;
    double energy; /* The input's sum of squares. */
    int64_t frequencies[CHECKED_FREQUENCIES];
    double complex expected[CHECKED_FREQUENCIES];
} transformation;

static void ours(void *state)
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

static double energy(const bench_array *array)
{
    long double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int64_t i = 0; i < array->count; i++)
        sum += bench_square(bench_at(array, i));
    return (double)sum;
}

/* The spectrum at the flat index `frequency`; roots[j] is exp(-2 pi i j / length). */
static double complex defining_sum(const bench_array *in, int64_t length, const double complex *roots,
                                   int64_t frequency)
{
    long double real = 0, imaginary = 0;
#pragma omp parallel for reduction(+ : real, imaginary)
    for (int64_t row = 0; row < in->count / length; row++) {
        int64_t phase = 0;
        for (int64_t j = row, k = frequency / length; j > 0; j /= length, k /= length)
            phase = (phase + (j % length) * (k % length)) % length;
        const int64_t step = frequency % length;
        for (int64_t i = row * length; i < (row + 1) * length; i++) {
            const double complex term = bench_at(in, i) * roots[phase];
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
        t->frequencies[i] = (int64_t)(bench_random(0, i) * (double)t->in.count);
        t->expected[i] = defining_sum(&t->in, length, roots, t->frequencies[i]);
    }
    free(roots);
    t->energy = energy(&t->in);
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
    const double energy_ratio = energy(&t->out) / (double)t->out.count / t->energy;
    return sqrt(difference / CHECKED_FREQUENCIES / t->energy) + fabs(sqrt(energy_ratio) - 1);
}

static void run_case(bench_run *run, const fft_case *c)
{
    const int n = c->length;
    const int64_t count = llround(pow(n, c->ndims));
    transformation t = {.run = run,
                        .transform = {c->type, c->ndims, {n, n, n}, .hurried = run->probed_side >= 0},
                        .extents = {n, n, n},
                        .in = bench_array_random(run, c->type, count, -1),
                        .out = bench_array_create(run, c->type, count)};
    expect(&t, n);

    bench_trial trial = {.type = c->type,
                         .state = &t,
                         .sides = {{"Rankyard", ours}, {run->vendor->fft->name, peer}},
                         .spoil = spoil,
                         .error = error,
                         .bytes = 2 * (double)t.in.bytes,
                         .flops = 5 * (double)count * log2((double)count)};
    snprintf(trial.name, sizeof trial.name, "fft %s %d^%d", bench_types[c->type].name, n, c->ndims);
    bench_compare(run, &trial);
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
    run_case(run, &(fft_case){RY_CF64, 3, 64, QUICK});
}
