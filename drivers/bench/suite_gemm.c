/* The gemm-large suite. Each rank has a product of its own, checked by its effect on a random vector. */
#include "data.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct gemm_case {
    ry_type type;
    char op_a, op_b;
    int order;
    bench_cost cost;
} gemm_case;

static const gemm_case cases[] = {
    {RY_F64, 'N', 'N', 512, QUICK},          {RY_F64, 'N', 'N', 1024, QUICK},
    {RY_F64, 'N', 'N', 2048, FULL},          {RY_F64, 'N', 'N', 4096, QUICK_ON_GPU},
    {RY_F64, 'T', 'N', 2048, FULL},          {RY_F64, 'N', 'T', 2047, FULL},
    {RY_F32, 'T', 'N', 1024, QUICK},         {RY_F32, 'N', 'N', 4096, QUICK_ON_GPU},
    {RY_CF64, 'C', 'N', 512, QUICK},         {RY_CF64, 'N', 'N', 4096, FULL},
    {RY_CF32, 'N', 'C', 1024, QUICK_ON_GPU}, {RY_CF32, 'N', 'N', 4096, FULL},
};

typedef struct multiplication {
    const bench_run *run;
    bench_product product;
    bench_array a, b, c;
    double complex *vector, *expected; /* v, and op(a) (op(b) v) */
} multiplication;

static void ours(void *state)
{
    const multiplication *m = state;
    const bench_product *p = &m->product;
    const bench_type *type = &bench_types[p->type];
    RY_CHECK(ry_gemm(m->run->rt, p->type, p->op_a, p->op_b, p->m, p->n, p->k, type->one, p->a, p->lda, p->b,
                     p->ldb, type->zero, p->c, p->m));
}

static void peer(void *state)
{
    const multiplication *m = state;
    m->run->vendor->gemm(&m->product);
}

/* op(matrix) vector, to be freed. */
static double complex *apply(const bench_array *matrix, char op, int64_t order, const double complex *vector)
{
    double complex *result = bench_allocate((size_t)order * sizeof *result);
    for (int64_t column = 0; column < order; column++) {
        for (int64_t row = 0; row < order; row++) {
            const double complex entry = bench_at(matrix, row + column * order);
            if (op == 'N')
                result[row] += entry * vector[column];
            else
                result[column] += (op == 'C' ? conj(entry) : entry) * vector[row];
        }
    }
    return result;
}

static void spoil(void *state)
{
    bench_array_spoil(&((const multiplication *)state)->c);
}

static double error(void *state)
{
    const multiplication *m = state;
    bench_array_fetch(&m->c);
    double complex *found = apply(&m->c, 'N', m->product.m, m->vector);
    double difference = 0, size = 0;
    for (int i = 0; i < m->product.m; i++) {
        difference += bench_square(found[i] - m->expected[i]);
        size += bench_square(m->expected[i]);
    }
    free(found);
    return sqrt(difference / size);
}

static void run_case(bench_run *run, const gemm_case *c)
{
    const int n = c->order;
    const int64_t count = (int64_t)n * n;
    multiplication m = {.run = run,
                        .a = bench_array_random(run, c->type, count, -1),
                        .b = bench_array_random(run, c->type, count, -1),
                        .c = bench_array_create(run, c->type, count),
                        .vector = bench_allocate((size_t)n * sizeof *m.vector)};
    m.product = (bench_product){c->type, c->op_a, c->op_b, n, n, n, n, n, m.a.data, m.b.data, m.c.data};
    for (int i = 0; i < n; i++)
        m.vector[i] = 2 * bench_random(0, i) - 1;
    double complex *halfway = apply(&m.b, c->op_b, n, m.vector);
    m.expected = apply(&m.a, c->op_a, n, halfway);
    free(halfway);

    const bench_type *type = &bench_types[c->type];
    bench_trial trial = {.type = c->type,
                         .state = &m,
                         .sides = {{"Rankyard", ours}, {run->vendor->blas_name, peer}},
                         .spoil = spoil,
                         .error = error,
                         .bytes = 3 * (double)m.a.bytes,
                         .flops = 2 * pow(n, 3) * type->parts * type->parts};
    snprintf(trial.name, sizeof trial.name, "gemm %s %c%c %d", type->name, c->op_a, c->op_b, n);
    bench_compare(run, &trial);
    free(m.vector);
    free(m.expected);
    bench_array_destroy(&m.a);
    bench_array_destroy(&m.b);
    bench_array_destroy(&m.c);
}

void bench_gemm_large(bench_run *run)
{
    for (size_t i = 0; i < COUNT(cases); i++)
        if (bench_takes(run, cases[i].cost))
            run_case(run, &cases[i]);
}

void bench_gemm_probe(bench_run *run)
{
    run_case(run, &(gemm_case){RY_F64, 'N', 'N', 512, QUICK});
}
