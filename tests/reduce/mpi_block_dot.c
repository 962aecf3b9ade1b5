/* Block dots of random sets, types, splits and alignments. */
#include "tests/reduce/oracle.h"

#include <math.h>
#include <stdlib.h>

typedef struct block_case {
    ry_type type;
    int rows, columns;
    int64_t n;
    spread kind;
} block_case;

static void check_pair(const test_vector *x, const test_vector *y, bool fast, const double *found)
{
    double *terms = calloc((size_t)x->n + 1, sizeof *terms);
    for (int part = 0; part < (is_complex(x->type) ? 2 : 1); part++) {
        double size = 0;
        for (int64_t i = 0; i < x->n; i++) {
            const double complex p = vector_get(x, i), q = vector_get(y, i);
            terms[i] = part == 0 ? creal(p) * creal(q) + cimag(p) * cimag(q)
                                 : creal(p) * cimag(q) - cimag(p) * creal(q);
            size += fabs(terms[i]);
        }
        const double expected = oracle_sum(terms, x->n);
        if (fast)
            assert_true(fabs(found[part] - expected) <= 1e-13 * size);
        else
            assert_same(found[part], expected);
    }
    free(terms);
}

static void check_block(uint64_t *seed, const block_case *c, bool fast)
{
    const int count = c->rows + c->columns, parts = is_complex(c->type) ? 2 : 1;
    test_vector *vectors = calloc((size_t)count, sizeof *vectors);
    void *pointers[RY_BLOCK_DOT_MOST_VECTORS];
    int64_t first;
    ry_reduce_config config = {sizeof config, .type = c->type, .fast = fast};
    config.device_results = test_random_below(seed, 2) == 0;
    random_share(seed, c->n, &first, &config.n);
    for (int v = 0; v < count; v++) {
        vectors[v] = vector_random(seed, v % 3 == 0 && !fast ? c->kind : UNIFORM, c->type, c->n, 1, 1);
        pointers[v] = vectors[v].device + (size_t)first * element_bytes(c->type);
    }
    const size_t doubles = (size_t)c->rows * (size_t)(c->columns * parts);
    double *found = calloc(doubles, sizeof *found), *on_device = test_upload(found, doubles * sizeof *found);
    const ry_reduce_args args = {sizeof args, pointers, .results = config.device_results ? on_device : found};
    ry_reduce *plan;
    assert_ok(ry_block_dot_create(test_rt, &config, c->rows, c->columns, &plan));
    assert_int_equal(ry_reduce_result_count(plan), doubles);
    for (int repeat = 0; repeat < 2; repeat++)
        assert_ok(ry_reduce_run(plan, &args));
    assert_ok(ry_copy(test_rt, found, args.results, doubles * sizeof *found));
    for (int pair = test_rank; pair < c->rows * c->columns; pair += test_ranks)
        check_pair(&vectors[pair % c->rows], &vectors[c->rows + pair / c->rows], fast, &found[pair * parts]);
    ry_reduce_destroy(plan);
    for (int v = 0; v < count; v++)
        vector_free(&vectors[v]);
    assert_ok(ry_free(test_rt, on_device));
    free(found);
    free(vectors);
}

static void every_pair_matches_its_own_dot_product(void **state)
{
    (void)state;
    static const block_case cases[] = {
        {RY_F64, 1, 1, 300001, SCATTERED}, {RY_CF32, 2, 1, 70001, SPARSE},
        {RY_F32, 3, 4, 40003, ANY_FINITE}, {RY_CF64, 5, 7, 2500, DECAYING},
        {RY_F64, 24, 9, 1100, NEAR_LIMIT}, {RY_CF64, 32, 32, 150, UNIFORM},
        {RY_CF32, 37, 35, 70, UNIFORM},    {RY_F32, 1, 255, 333, WITH_SPECIALS},
        {RY_F64, 2, 2, 0, UNIFORM},
    };
    uint64_t seed = (uint64_t)test_ranks;
    for (size_t i = 0; i < COUNT(cases); i++) {
        check_block(&seed, &cases[i], false);
        check_block(&seed, &cases[i], true);
    }
}

static void bad_blocks_fail_every_rank(void **state)
{
    (void)state;
    const bool bad = test_rank == test_ranks - 1;
    ry_reduce_config config = {sizeof config, .type = RY_F64, .n = 2, .space = RY_HOST};
    ry_reduce *plan = NULL;
    assert_fails(ry_block_dot_create(test_rt, &config, bad ? 0 : 1, 1, &plan), RY_ERR_ARGUMENT, "rows is 0");
    assert_fails(ry_block_dot_create(test_rt, &config, 65, 64, &plan), RY_ERR_ARGUMENT, "at most 4096");
    assert_fails(ry_block_dot_create(test_rt, &config, INT32_MAX, 2, &plan), RY_ERR_ARGUMENT, "at most 256");
    if (test_ranks > 1)
        assert_fails(ry_block_dot_create(test_rt, &config, bad ? 2 : 1, bad ? 1 : 2, &plan), RY_ERR_ARGUMENT,
                     "differ");
    /* Two real columns have as many results as one complex column. */
    const ry_reduce_config mixed = {sizeof mixed, .type = bad ? RY_CF64 : RY_F64, .n = 2, .space = RY_HOST};
    if (test_ranks > 1)
        assert_fails(ry_block_dot_create(test_rt, &mixed, 1, bad ? 1 : 2, &plan), RY_ERR_ARGUMENT, "differ");
    config.program = "s = sum(x)";
    assert_fails(ry_block_dot_create(test_rt, &config, 1, 1, &plan), RY_ERR_ARGUMENT, "no config.program");
    config.program = NULL;
    assert_ok(ry_block_dot_create(test_rt, &config, 1, 1, &plan));
    double x[] = {1, 2}, result = 7;
    const ry_reduce_args args = {sizeof args, (void *[]){x, bad ? NULL : x}, .results = &result};
    assert_fails(ry_reduce_run(plan, &args), RY_ERR_ARGUMENT, "vector 1 is NULL");
    assert_same(result, 7);
    ry_reduce_destroy(plan);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_pair_matches_its_own_dot_product),
                                       cmocka_unit_test(bad_blocks_fail_every_rank)};
    return run_on_backends_with_mpi(tests);
}
