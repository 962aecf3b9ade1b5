/* What ry_gemm refuses, and what it must not. */
#include "tests/support/support.h"

#include <string.h>

static const double ONE = 1, ZERO = 0;

typedef struct call {
    ry_type type;
    char op_a, op_b;
    int64_t m, n, k;
    const void *alpha, *a;
    int64_t lda;
    const void *b;
    int64_t ldb;
    const void *beta;
    void *c;
    int64_t ldc;
} call;

static ry_status make(const call *x)
{
    return ry_gemm(test_rt, x->type, x->op_a, x->op_b, x->m, x->n, x->k, x->alpha, x->a, x->lda, x->b, x->ldb,
                   x->beta, x->c, x->ldc);
}

#define assert_refused(field, value, words)               \
    do {                                                  \
        call bad = good;                                  \
        bad.field = (value);                              \
        assert_fails(make(&bad), RY_ERR_ARGUMENT, words); \
    } while (0)

static void each_bad_argument_is_named(void **state)
{
    (void)state;
    const double a[8] = {1, 1, 1, 1, 1, 1, 1, 1}, b[12] = {1}, before[6] = {1, 2, 3, 4, 5, 6};
    double *c = test_upload(before, sizeof before), after[6];
    const call good = {RY_F64, 'N', 'N', 2, 3, 4, &ONE, a, 2, b, 4, &ZERO, c, 2};
    assert_refused(type, RY_TYPE_INVALID, "type is 0");
    assert_refused(type, (ry_type)99, "type is 99");
    assert_refused(op_a, 'X', "op_a is 'X'");
    assert_refused(op_b, '\0', "op_b is character 0");
    assert_refused(m, -1, "m is -1");
    assert_refused(n, INT64_MIN, "n is -9223372036854775808");
    assert_refused(k, -3, "k is -3");
    assert_refused(alpha, NULL, "alpha is NULL");
    assert_refused(beta, NULL, "beta is NULL");
    assert_refused(a, NULL, ": a is NULL");
    assert_refused(b, NULL, "b is NULL");
    assert_refused(c, NULL, "c is NULL");
    assert_refused(lda, 1, "lda is 1; it must be at least 2");
    assert_refused(op_a, 'T', "lda is 2; it must be at least 4");
    assert_refused(ldb, 3, "ldb is 3; it must be at least 4");
    assert_refused(ldc, -2, "ldc is -2");
    assert_refused(lda, INT64_MAX, "a is too large");
    assert_refused(n, INT64_MAX / 8, "b is too large");
    assert_refused(ldc, INT64_MAX / 4, "c is too large");
    assert_refused(a, c, "c overlaps a");
    assert_refused(b, c + 5, "c overlaps b");
    assert_refused(ldc, 3, "c needs 64 bytes, but its allocation ends after 48");
    assert_fails(ry_gemm(NULL, RY_F64, 'N', 'N', 2, 3, 4, &ONE, a, 2, b, 4, &ZERO, c, 2), RY_ERR_ARGUMENT,
                 "ry_gemm: rt is NULL");
    assert_ok(ry_copy(test_rt, after, c, sizeof after));
    assert_memory_equal(after, before, sizeof after);
    assert_ok(make(&good));
    assert_ok(ry_free(test_rt, c));
}

static void what_is_not_read_may_be_null(void **state)
{
    (void)state;
    const double three = 3, expected[2] = {9, 18};
    double c[2] = {1, 2};
    assert_ok(make(&(call){RY_F64, 'N', 'N', 0, 5, 5, &ONE, NULL, 1, NULL, 5, &ONE, NULL, 1}));
    assert_ok(make(&(call){RY_F64, 'N', 'N', 5, 0, 5, &ONE, NULL, 5, NULL, 5, &ONE, NULL, 5}));
    assert_ok(make(&(call){RY_F64, 'N', 'N', 2, 1, 0, &ONE, NULL, 2, NULL, 1, &three, c, 2}));
    assert_ok(make(&(call){RY_F64, 'N', 'N', 2, 1, 2, &ZERO, NULL, 2, c, 2, &three, c, 2}));
    assert_memory_equal(c, expected, sizeof c);
}

enum { CELLS = 96 };

static void mark(bool cells[CELLS], int64_t first, int64_t rows, int64_t columns, int64_t ld)
{
    for (int64_t i = 0; i < rows * columns; i++)
        cells[first + i % rows + i / rows * ld] = true;
}

/* Factorisations update one block of an array from others, so only a shared element may be refused. */
static void only_a_shared_element_is_an_overlap(void **state)
{
    (void)state;
    uint64_t seed = 5;
    double array[CELLS] = {0};
    const double b[16] = {0};
    int refused = 0;
    for (int round = 0; round < 4000; round++) {
        const int64_t m = 1 + test_random_below(&seed, 4), n = 1 + test_random_below(&seed, 4),
                      k = 1 + test_random_below(&seed, 4);
        const int64_t lda = m + test_random_below(&seed, 9), ldc = m + test_random_below(&seed, 9);
        const int64_t a = test_random_below(&seed, 30), c = test_random_below(&seed, 30);
        bool in_a[CELLS] = {false}, in_c[CELLS] = {false}, shared = false;
        mark(in_a, a, m, k, lda);
        mark(in_c, c, m, n, ldc);
        for (int i = 0; i < CELLS; i++)
            shared |= in_a[i] && in_c[i];
        const call product = {RY_F64, 'N', 'N', m, n, k, &ONE, array + a, lda, b, k, &ONE, array + c, ldc};
        assert_int_equal(make(&product), shared ? RY_ERR_ARGUMENT : RY_OK);
        refused += shared;
    }
    assert_in_range(refused, 500, 3500);
}

static void a_full_pool_leaves_the_result_alone(void **state)
{
    (void)state;
    enum { N = 16 };
    static double a[N * N + 1], c[N * N], before[N * N];
    memset(c, 1, sizeof c);
    memset(before, 1, sizeof before);
    double *b = test_upload(a, sizeof a);
    /* A misaligned operand goes through scratch on either back end. */
    const call product = {RY_F64, 'N', 'N', N, N, N, &ONE, (char *)a + 1, N, b, N, &ZERO, c, N};
    assert_ok(ry_pool_set_limit(test_rt, 1000));
    assert_fails(make(&product), RY_ERR_MEMORY, "limit of 1000");
    assert_memory_equal(c, before, sizeof c);
    assert_ok(ry_pool_set_limit(test_rt, 0));
    assert_ok(make(&product));
    assert_memory_equal(c, a, sizeof c);
    assert_ok(ry_free(test_rt, b));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_bad_argument_is_named),
        cmocka_unit_test(what_is_not_read_may_be_null),
        cmocka_unit_test(only_a_shared_element_is_an_overlap),
        cmocka_unit_test(a_full_pool_leaves_the_result_alone),
    };
    return run_on_backends(tests);
}
