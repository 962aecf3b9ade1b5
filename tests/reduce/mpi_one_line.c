/* ry_sum, ry_dot, ry_nrm2 and ry_amax: exact for any split, and clear about bad input. */
#include "tests/reduce/oracle.h"

#include <fenv.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

static const ry_type TYPES[] = {RY_F32, RY_F64, RY_CF32, RY_CF64};

typedef struct answers {
    double sum[2], dot[2], norm, largest;
    int64_t index;
} answers;

static answers expect(const test_vector *x, const test_vector *y)
{
    const int64_t n = x->n;
    double *parts = calloc(4 * (size_t)n + 1, sizeof *parts), *products = parts + 2 * n;
    answers want = {.index = -1};
    for (int64_t i = 0; i < n; i++) {
        const double a = creal(vector_get(x, i)), b = cimag(vector_get(x, i));
        const double c = creal(vector_get(y, i)), d = cimag(vector_get(y, i));
        parts[i] = a;
        parts[n + i] = b;
        products[i] = is_complex(x->type) ? a * c + b * d : a * c;
        products[n + i] = is_complex(x->type) ? a * d - b * c : 0;
        const double size = is_complex(x->type) ? oracle_norm((const double[]){a, b}, 2) : fabs(a);
        if (want.index < 0 || (!isnan(want.largest) && !(size <= want.largest))) {
            want.largest = size;
            want.index = i;
        }
    }
    for (int part = 0; part < 2; part++) {
        want.sum[part] = oracle_sum(parts + part * n, n);
        want.dot[part] = oracle_sum(products + part * n, n);
    }
    want.norm = oracle_norm(parts, 2 * n);
    free(parts);
    return want;
}

static answers ask(ry_type type, int64_t n, const void *x, const void *y)
{
    answers got = {0};
    assert_ok(ry_sum(test_rt, type, n, x, got.sum));
    assert_ok(ry_dot(test_rt, type, n, x, y, got.dot));
    assert_ok(ry_nrm2(test_rt, type, n, x, &got.norm));
    assert_ok(ry_amax(test_rt, type, n, x, &got.largest, &got.index));
    return got;
}

static void assert_answers(answers got, answers want)
{
    for (int part = 0; part < 2; part++) {
        assert_same(got.sum[part], want.sum[part]);
        assert_same(got.dot[part], want.dot[part]);
    }
    assert_same(got.norm, want.norm);
    assert_same(got.largest, want.largest);
    assert_int_equal(got.index, want.index);
}

static void check_random(uint64_t *seed, spread kind, ry_type type, int64_t n)
{
    test_vector x = vector_random(seed, kind, type, n, 1, 1), y = vector_random(seed, UNIFORM, type, n, 1, 1);
    int64_t first, length;
    random_share(seed, n, &first, &length);
    const size_t offset = (size_t)first * element_bytes(type);
    /* Each rank may keep each operand on the host. */
    const uint64_t on_host = test_random(seed) >> 4 * test_rank;
    assert_answers(ask(type, length, ((on_host & 3) == 0 ? x.host : x.device) + offset,
                       ((on_host & 6) == 0 ? y.host : y.device) + offset),
                   expect(&x, &y));
    vector_free(&x);
    vector_free(&y);
}

static void any_data_and_any_split_give_the_exact_bits(void **state)
{
    (void)state;
    uint64_t seed = 1 + (uint64_t)test_ranks;
    for (spread kind = 0; kind < SPREADS; kind++)
        for (size_t t = 0; t < COUNT(TYPES); t++)
            for (int64_t bound = 4; bound < 20000; bound *= 16)
                check_random(&seed, kind, TYPES[t], test_random_below(&seed, bound));
}

static void vectors_longer_than_a_grid_or_a_thread_s_share(void **state)
{
    (void)state;
    uint64_t seed = 2;
    check_random(&seed, SCATTERED, RY_F64, 150001);
    check_random(&seed, UNIFORM, RY_CF32, 70001);
}

/* The values are spread over the ranks when `dealt`; otherwise the last rank holds all. */
static answers ask_about(const double *values, int count, bool dealt)
{
    double mine[8];
    int n = 0;
    for (int i = 0; i < count; i++)
        if ((dealt ? i * test_ranks / count : test_ranks - 1) == test_rank)
            mine[n++] = values[i];
    void *device = test_upload(mine, (size_t)n * sizeof *mine);
    const answers got = ask(RY_F64, n, device, device);
    assert_ok(ry_free(test_rt, device));
    return got;
}

#define ASK(...) ask_about((const double[]){__VA_ARGS__}, (int)COUNT(((const double[]){__VA_ARGS__})), dealt)

static void inputs_that_have_broken_other_libraries(void **state)
{
    (void)state;
    for (int dealt = 0; dealt < 2; dealt++) {
        assert_same(ASK(0x3p1000, 0x4p1000).norm, 0x5p1000);
        assert_same(ASK(0x3p-1070, 0x4p-1070).norm, 0x5p-1070);
        assert_same(ASK(-INFINITY, 0, 0).norm, INFINITY);
        assert_same(ASK(INFINITY, -INFINITY).norm, INFINITY);
        assert_int_equal(ASK(1, NAN, 5).index, 1);
        assert_int_equal(ASK(2, 9, 4, 9).index, 1);
        assert_same(ASK(1, 1, 1).dot[0], 3);
        assert_same(ASK(1e16, 1, -1e16, 1).sum[0], 2);
        assert_same(ASK(INFINITY, INFINITY).sum[0], INFINITY);
        assert_same(ASK(INFINITY, -INFINITY).sum[0], NAN);
        assert_same(ASK(-INFINITY, 1).sum[0], -INFINITY);
        assert_same(ASK(-0.0, -0.0).sum[0], 0);
        assert_same(ASK(0x1p1023, 0x1p1023, -0x1p1023).sum[0], 0x1p1023);
        assert_same(ASK(0x1p1023, 0x1p1023).sum[0], INFINITY);
        assert_same(ASK(1, 0x1p-53).sum[0], 1);
        assert_same(ASK(1, 0x1p-53, 0x1p-1074).sum[0], 1 + 0x1p-52);
    }
    const float large[] = {3e20F, 4e20F}, small[] = {3e-28F, 4e-28F};
    assert_true(fabs(ask(RY_F32, test_rank == 0 ? 2 : 0, large, large).norm / 5e20 - 1) < 1e-7);
    assert_true(fabs(ask(RY_F32, test_rank == 0 ? 2 : 0, small, small).norm / 5e-28 - 1) < 1e-7);
    assert_answers(ask(RY_CF64, 0, NULL, NULL), (answers){.index = -1});
}

/* NIST's StRD sets NumAcc2 to NumAcc4. */
static void the_numerical_accuracy_sets(void **state)
{
    (void)state;
    static const struct {
        double first, low, high, sum;
    } sets[] = {{1.2, 1.1, 1.3, 0x1.2c4cccccccccdp+10},
                {1000000.2, 1000000.1, 1000000.3, 0x1.dd5068419999ap+29},
                {10000000.2, 10000000.1, 10000000.3, 0x1.2a523da41999ap+33}};
    uint64_t seed = 3;
    for (size_t s = 0; s < COUNT(sets); s++) {
        double values[1001] = {sets[s].first};
        for (int i = 1; i < 1001; i++)
            values[i] = i % 2 != 0 ? sets[s].low : sets[s].high;
        int64_t first, length;
        random_share(&seed, 1001, &first, &length);
        void *device = test_upload(values + first, (size_t)length * sizeof *values);
        assert_same(ask(RY_F64, length, device, device).sum[0], sets[s].sum);
        assert_ok(ry_free(test_rt, device));
    }
}

static void repeats_give_one_bit_pattern(void **state)
{
    (void)state;
    uint64_t seed = 4 + (uint64_t)test_rank;
    test_vector x = vector_random(&seed, SCATTERED, RY_F64, 9000, 1, 1);
    double first, again;
    assert_ok(ry_sum(test_rt, RY_F64, x.n, x.device, &first));
    for (int repeat = 0; repeat < 1000; repeat++) {
        assert_ok(ry_sum(test_rt, RY_F64, x.n, x.device, &again));
        assert_same(again, first);
    }
    vector_free(&x);
}

static void any_alignment_works(void **state)
{
    (void)state;
    uint64_t seed = 5;
    test_vector x = vector_random(&seed, UNIFORM, RY_CF64, 3000, 1, 1);
    const answers want = expect(&x, &x);
    const size_t bytes = 3000 * element_bytes(RY_CF64);
    void *block;
    assert_ok(ry_alloc(test_rt, bytes + 8, &block));
    for (size_t shift = 1; shift <= 8; shift *= 2) {
        char *shifted = (char *)block + shift;
        assert_ok(ry_copy(test_rt, shifted, x.host, bytes));
        assert_answers(ask(RY_CF64, test_rank == 0 ? x.n : 0, shifted, x.device), want);
    }
    assert_ok(ry_free(test_rt, block));
    vector_free(&x);
}

static void the_program_s_floating_point_modes_are_ignored_and_kept(void **state)
{
    (void)state;
    uint64_t seed = 6;
    static const spread kinds[] = {SUBNORMAL, UNIFORM, WITH_SPECIALS};
    for (size_t k = 0; k < COUNT(kinds); k++) {
        test_vector x = vector_random(&seed, kinds[k], RY_F64, 40000, 1, 1);
        fesetround(FE_UPWARD);
        feenableexcept(FE_INVALID | FE_OVERFLOW);
#ifdef __x86_64__
        _mm_setcsr(_mm_getcsr() | 0x8040U);
#endif
        const answers got = ask(RY_F64, test_rank == 0 ? x.n : 0, x.device, x.device);
        const volatile double one = 1, tiny = 0x1p-80, sum = one + tiny;
        fesetenv(FE_DFL_ENV);
        assert_true(sum > 1);
        assert_answers(got, expect(&x, &x));
        vector_free(&x);
    }
}

static void one_rank_s_bad_input_fails_every_rank_and_writes_nothing(void **state)
{
    (void)state;
    const bool bad = test_rank == test_ranks - 1;
    const double x[] = {1, 2};
    double result = 7;
    int64_t index = 7;
    assert_fails(ry_sum(test_rt, RY_F64, bad ? -1 : 2, x, &result), RY_ERR_ARGUMENT, "n is -1");
    assert_fails(ry_sum(test_rt, RY_F64, bad ? INT64_MAX : 2, x, &result), RY_ERR_ARGUMENT, "n ");
    assert_fails(ry_sum(test_rt, bad ? (ry_type)99 : RY_F64, 2, x, &result), RY_ERR_ARGUMENT, "type is 99");
    assert_fails(ry_sum(test_rt, bad ? RY_FIX8 : RY_F64, 2, x, &result), RY_ERR_ARGUMENT, "type is fix8");
    assert_fails(ry_dot(test_rt, RY_F64, 2, x, bad ? NULL : x, &result), RY_ERR_ARGUMENT, "y is NULL");
    assert_fails(ry_nrm2(test_rt, RY_F64, 2, x, bad ? NULL : &result), RY_ERR_ARGUMENT, "result is NULL");
    assert_fails(ry_amax(test_rt, RY_F64, 2, x, &result, bad ? NULL : &index), RY_ERR_ARGUMENT,
                 "index is NULL");
    assert_fails(ry_sum(NULL, RY_F64, 2, x, &result), RY_ERR_ARGUMENT, "rt is NULL");
    assert_true(result == 7 && index == 7);
    assert_ok(ry_sum(test_rt, RY_F64, 2, x, &result));
    assert_same(result, 3 * test_ranks);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_data_and_any_split_give_the_exact_bits),
        cmocka_unit_test(vectors_longer_than_a_grid_or_a_thread_s_share),
        cmocka_unit_test(inputs_that_have_broken_other_libraries),
        cmocka_unit_test(the_numerical_accuracy_sets),
        cmocka_unit_test(repeats_give_one_bit_pattern),
        cmocka_unit_test(any_alignment_works),
        cmocka_unit_test(the_program_s_floating_point_modes_are_ignored_and_kept),
        cmocka_unit_test(one_rank_s_bad_input_fails_every_rank_and_writes_nothing),
    };
    return run_on_backends_with_mpi(tests);
}
