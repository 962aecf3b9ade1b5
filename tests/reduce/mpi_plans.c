/* How plans run: split, chained through device scalars, and with bad operands on one rank. */
#include "runtime/heap.h"
#include "tests/reduce/oracle.h"

#include <math.h>
#include <string.h>

enum { N = 5000 };

static ry_reduce_config config_of(const char *program)
{
    return (ry_reduce_config){sizeof(ry_reduce_config), program, "x, y", "a", .type = RY_F64, .n = N};
}

static ry_reduce *plan_of(ry_reduce_config config)
{
    ry_reduce *plan;
    assert_ok(ry_reduce_create(test_rt, &config, &plan));
    return plan;
}

#define ARGS(x, y, a, results)                                                                      \
    (&(ry_reduce_args){sizeof(ry_reduce_args), (void *[]){(x), (y)}, NULL, (const double *[]){(a)}, \
                       (results), NULL})

/* 1, 2, 3 and so on, with the ranks end to end. */
static double *counting(double *host)
{
    for (int i = 0; i < N; i++)
        host[i] = test_rank * N + i + 1;
    return test_upload(host, N * sizeof *host);
}

static double triangle(double n)
{
    return n * (n + 1) / 2;
}

static void split_runs_overlap_other_collectives(void **state)
{
    (void)state;
    double host[N], *device = counting(host), a = 2, sums[1], peaks[2];
    ry_reduce_config config = config_of("s = sum(a*x)");
    config.space = test_rank % 2 != 0 ? RY_HOST : RY_DEVICE;
    double *x = config.space == RY_HOST ? host : device;
    ry_reduce *sum = plan_of(config);
    config.program = "m = a*max(x); i = argmax(x)";
    ry_reduce *peak = plan_of(config);
    assert_ok(ry_reduce_begin(sum, ARGS(x, NULL, &a, sums)));
    assert_ok(ry_reduce_begin(peak, ARGS(x, NULL, &a, peaks)));
    a = 0;
    assert_fails(ry_reduce_begin(sum, ARGS(x, NULL, &a, sums)), RY_ERR_STATE, "ry_reduce_end");
    MPI_Barrier(MPI_COMM_WORLD);
    assert_ok(ry_reduce_end(peak));
    assert_ok(ry_reduce_end(sum));
    assert_fails(ry_reduce_end(sum), RY_ERR_STATE, "ry_reduce_begin");
    assert_same(sums[0], 2 * triangle(N * test_ranks));
    assert_same(peaks[0], 2 * N * test_ranks);
    assert_same(peaks[1], N * test_ranks - 1);
    assert_ok(ry_reduce_begin(sum, ARGS(x, NULL, &a, sums)));
    ry_reduce_destroy(sum);
    assert_same(sums[0], 2 * triangle(N * test_ranks));
    ry_reduce_destroy(peak);
    assert_ok(ry_free(test_rt, device));
}

static void device_results_feed_the_next_plan(void **state)
{
    (void)state;
    for (int local = 0; local < 2; local++) {
        double host[N], *x = counting(host), *cell = test_upload(&(double){3}, sizeof(double)), result;
        ry_reduce_config config = config_of("m = a*mean(x)");
        config.local = local;
        config.device_scalars = 1;
        config.device_results = true;
        ry_reduce *first = plan_of(config);
        config.program = "x -= a/3; s = sum(x) + a";
        config.device_results = false;
        ry_reduce *second = plan_of(config);
        assert_ok(ry_reduce_run(first, ARGS(x, NULL, cell, cell)));
        assert_ok(ry_reduce_run(second, ARGS(x, NULL, cell, &result)));
        assert_same(result, 3 * (local ? test_rank * N + (N + 1) / 2.0 : (N * test_ranks + 1) / 2.0));
        ry_reduce_destroy(first);
        ry_reduce_destroy(second);
        assert_ok(ry_free(test_rt, x));
        assert_ok(ry_free(test_rt, cell));
    }
}

static void nothing_to_reduce_has_defined_results(void **state)
{
    (void)state;
    ry_reduce_config config = config_of("s = sum(x); m = max(x); l = min(x); i = argmax(x); c = atmax(x, y)");
    config.n = 0;
    ry_reduce *plan = plan_of(config);
    double results[5];
    assert_ok(ry_reduce_run(plan, ARGS(NULL, NULL, &(double){0}, results)));
    assert_memory_equal(results, ((double[]){0, -INFINITY, INFINITY, -1, 0}), sizeof results);
    ry_reduce_destroy(plan);
}

static void a_rank_without_elements_still_joins(void **state)
{
    (void)state;
    double host[N], *x = counting(host), a = 1, whole[2], split[2];
    ry_reduce_config config = config_of("s = sum(a*x); i = argmax(x)");
    config.n = test_rank == 0 ? 0 : N;
    ry_reduce *plan = plan_of(config);
    assert_ok(ry_reduce_run(plan, ARGS(x, NULL, &a, whole)));
    assert_ok(ry_reduce_begin(plan, ARGS(x, NULL, &a, split)));
    assert_ok(ry_reduce_end(plan));
    assert_same(whole[0], triangle(N * test_ranks) - triangle(N));
    assert_same(whole[1], N * (test_ranks - 1) - 1);
    assert_memory_equal(split, whole, sizeof whole);
    ry_reduce_destroy(plan);
    assert_ok(ry_free(test_rt, x));
}

/* The result overwrites the scalar, so tuning has both that and the vector to put back. */
static void one_rank_may_tune_alone(void **state)
{
    (void)state;
    for (int local = 0; local < 2; local++) {
        double host[N], *x = counting(host), *cell = test_upload(&(double){2}, sizeof(double)), result;
        ry_reduce_config config = config_of("x *= a; m = max(x)");
        config.local = local;
        config.device_scalars = 1;
        config.device_results = true;
        ry_reduce *plan = plan_of(config);
        if (test_rank == test_ranks - 1)
            assert_ok(ry_reduce_tune(plan, ARGS(x, NULL, cell, cell), 0.02));
        assert_ok(ry_reduce_run(plan, ARGS(x, NULL, cell, cell)));
        assert_ok(ry_copy(test_rt, &result, cell, sizeof result));
        assert_same(result, 2 * N * (local ? test_rank + 1 : test_ranks));
        ry_reduce_destroy(plan);
        assert_ok(ry_free(test_rt, x));
        assert_ok(ry_free(test_rt, cell));
    }
}

static void unused_vectors_need_no_arguments(void **state)
{
    (void)state;
    ry_reduce_config config = config_of("s = sum(a)");
    config.type = RY_FIX16;
    ry_reduce *plan = plan_of(config);
    double result;
    assert_ok(ry_reduce_run(plan, &(ry_reduce_args){sizeof(ry_reduce_args),
                                                    .scalars = (const double *[]){&(double){2}}, &result}));
    assert_same(result, 2 * N * test_ranks);
    ry_reduce_destroy(plan);
}

static void identical_and_interleaved_vectors_are_accepted(void **state)
{
    (void)state;
    double host[N], *x = counting(host), a = 1, result;
    ry_reduce_config config = config_of("y += a*x; s = sum(y - x)");
    ry_reduce *same = plan_of(config);
    assert_ok(ry_reduce_run(same, ARGS(x, x, &a, &result)));
    assert_same(result, triangle(N * test_ranks));
    config.n = N / 2;
    config.strides = (const int64_t[]){2, 2};
    ry_reduce *interleaved = plan_of(config);
    assert_ok(ry_reduce_run(interleaved, ARGS(x, x + 1, &a, &result)));
    assert_same(result, 4 * triangle(N / 2.0 * test_ranks));
    ry_reduce_destroy(same);
    ry_reduce_destroy(interleaved);
    assert_ok(ry_free(test_rt, x));
}

static void one_rank_s_bad_operands_fail_every_rank(void **state)
{
    (void)state;
    const bool bad = test_rank == test_ranks - 1;
    double host[N], after[N], *x = counting(host), *y = counting(host), a = 0, result = 7;
    ry_reduce_config config = config_of("x += a*y; y += a; s = max(x) + sum(y)");
    config.n = N - 1;
    ry_reduce *plan = plan_of(config);
    const struct {
        const ry_reduce_args *args;
        const char *words;
    } cases[] = {
        {NULL, "args"},
        {ARGS(x, NULL, &a, &result), "vector y is NULL"},
        {ARGS(x, y, NULL, &result), "scalar a is NULL"},
        {ARGS(x, y, &a, NULL), "args.results is NULL"},
        {ARGS(x, x + 1, &a, &result), "vector x overlaps vector y"},
        {ARGS(x, x, &a, &result), "both are updated"},
        {ARGS(x, (char *)y + 2, &a, &result), "vector y is not aligned to 8 bytes"},
        {ARGS(x, y + 2, &a, &result), "its allocation ends"},
        {ARGS(x, y, x + 1, &result), "scalar a"},
        {ARGS(x, y, &a, y + 1), "args.results"},
    };
    const ry_reduce_args *good = ARGS(x, y, &a, &result);
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_fails(ry_reduce_run(plan, bad ? cases[i].args : good), RY_ERR_ARGUMENT, cases[i].words);
    const ry_status begun = ry_reduce_begin(plan, bad ? cases[1].args : good);
    MPI_Barrier(MPI_COMM_WORLD);
    assert_fails(begun != RY_OK ? begun : ry_reduce_end(plan), RY_ERR_ARGUMENT, "vector y is NULL");
    if (ry_get_backend(test_rt) != RY_BACKEND_CPU)
        assert_fails(ry_reduce_run(plan, bad ? ARGS(x, host, &a, &result) : good), RY_ERR_ARGUMENT,
                     "vector y is in host memory");
    assert_ok(ry_copy(test_rt, after, x, sizeof after));
    assert_memory_equal(after, host, sizeof after);
    assert_same(result, 7);
    assert_ok(ry_reduce_run(plan, good));
    ry_reduce_destroy(plan);
    assert_ok(ry_free(test_rt, x));
    assert_ok(ry_free(test_rt, y));
}

static void accepted_operands_are_checked_again_when_anything_changes(void **state)
{
    (void)state;
    double x[N] = {0}, y[N] = {0}, a = 1, result;
    ry_reduce_config config = config_of("y += a*x; s = sum(y)");
    config.space = RY_HOST;
    config.local = true;
    ry_reduce *plan = plan_of(config);
    const ry_reduce_args *good = ARGS(x, y, &a, &result);
    const ry_reduce_args bad[] = {*ARGS(y + 1, y, &a, &result), *ARGS(x, y, y, &result), *ARGS(x, y, &a, y)};
    for (size_t i = 0; i < COUNT(bad); i++) {
        assert_ok(ry_reduce_run(plan, good));
        assert_fails(ry_reduce_run(plan, &bad[i]), RY_ERR_ARGUMENT, "overlaps");
        assert_fails(ry_reduce_run(plan, &bad[i]), RY_ERR_ARGUMENT, "overlaps");
    }
    assert_ok(ry_reduce_run(plan, good));
    ryi_heap_block shorter = {x, sizeof x / 2, RYI_BLOCK_PINNED, NULL};
    assert_ok(ryi_heap_add_block(test_rt, &shorter));
    assert_fails(ry_reduce_run(plan, good), RY_ERR_ARGUMENT, "its allocation ends");
    assert_ok(ryi_heap_take_block(test_rt, x, shorter.kind, &shorter));
    ry_reduce_destroy(plan);
}

static void creation_is_agreed(void **state)
{
    (void)state;
    const bool bad = test_rank == test_ranks - 1;
    const ry_reduce_config good = config_of("s = sum(x)"), broken = config_of("s = sum(");
    const ry_reduce_config other = config_of("s = sum(x*x)"), retyped = config_of("S=SUM( x );");
    ry_reduce *plan = NULL;
    assert_fails(ry_reduce_create(test_rt, bad ? &broken : &good, &plan), RY_ERR_ARGUMENT, "column 9");
    assert_fails(ry_reduce_create(test_rt, bad ? NULL : &good, &plan), RY_ERR_ARGUMENT, "config");
    assert_fails(ry_reduce_create(test_rt, &good, bad ? NULL : &plan), RY_ERR_ARGUMENT, "plan is NULL");
    if (test_ranks > 1)
        assert_fails(ry_reduce_create(test_rt, bad ? &other : &good, &plan), RY_ERR_ARGUMENT, "same program");
    const ry_reduce_config uninitialised = {.program = "s = sum(x)", .local = true};
    if (bad)
        assert_fails(ry_reduce_create(test_rt, &uninitialised, &plan), RY_ERR_ARGUMENT, "config");
    assert_null(plan);
    plan = plan_of(bad ? retyped : good);
    ry_reduce_destroy(plan);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(split_runs_overlap_other_collectives),
        cmocka_unit_test(device_results_feed_the_next_plan),
        cmocka_unit_test(nothing_to_reduce_has_defined_results),
        cmocka_unit_test(a_rank_without_elements_still_joins),
        cmocka_unit_test(one_rank_may_tune_alone),
        cmocka_unit_test(unused_vectors_need_no_arguments),
        cmocka_unit_test(identical_and_interleaved_vectors_are_accepted),
        cmocka_unit_test(one_rank_s_bad_operands_fail_every_rank),
        cmocka_unit_test(accepted_operands_are_checked_again_when_anything_changes),
        cmocka_unit_test(creation_is_agreed),
    };
    return run_on_backends_with_mpi(tests);
}
