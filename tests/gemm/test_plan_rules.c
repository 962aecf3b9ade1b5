/* What GEMM plans promise: BLAS's rules, rounding, split-K, and inputs that have broken other libraries. */
#include "gemm/config.h"
#include "tests/gemm/cases.h"
#include "tests/gemm/numbers.h"

#include <math.h>
#include <string.h>

#define CONFIG(...) ((ry_gemm_config){sizeof(ry_gemm_config), __VA_ARGS__})

/* Checks the plan's own choice, and the general operation. */
static void check(ry_gemm_config config, gemm_case how)
{
    if (strcmp(gemm_check(&config, how), "general") == 0)
        return;
    config.operation = "general";
    gemm_check(&config, how);
}

static gemm_case with_scalars(double alpha, double beta)
{
    return (gemm_case){.fixed_scalars = true, .alpha = {alpha}, .beta = {beta}};
}

/* gemm_check fills with NaN, or leaves out, whatever must not be read. */
static void zeros_keep_operands_from_being_read(void **state)
{
    (void)state;
    static const ry_type types[] = {RY_F32, RY_CF64, RY_F16};
    static const double scalars[][2] = {{2, 0}, {0, 3}, {0, 1}, {0, 0}};
    for (size_t t = 0; t < COUNT(types); t++)
        for (size_t s = 0; s < COUNT(scalars); s++)
            for (int form = 0; form < 4; form++) {
                gemm_case how = with_scalars(scalars[s][0], scalars[s][1]);
                how.omit_unread = form == 1;
                how.in_place = form == 2;
                check(CONFIG(.type = types[t], .m = 17, .n = 17, .k = 3, .device_scalars = form >= 2), how);
            }
}

static void an_empty_sum_scales_c(void **state)
{
    (void)state;
    for (int form = 0; form < 4; form++) {
        gemm_case how = with_scalars(2, 3);
        how.in_place = form % 2 != 0;
        how.omit_unread = true;
        check(CONFIG(.type = RY_F64, .m = 2, .n = 2, .k = 0, .device_scalars = form >= 2), how);
    }
}

static void an_empty_result_touches_nothing(void **state)
{
    (void)state;
    check(CONFIG(.type = RY_F32, .m = 0, .n = 2, .k = 2), (gemm_case){0});
    check(CONFIG(.type = RY_CS4, .m = 2, .n = 0, .k = 2), (gemm_case){0});
    check(CONFIG(RY_GEMM_ARRAY, RY_F32, .m = 2, .n = 2, .k = 2, .batch = 0), (gemm_case){0});
}

static void batches_go_past_65535_entries(void **state)
{
    (void)state;
    check(CONFIG(RY_GEMM_BATCHED, RY_F32, .m = 1, .n = 1, .k = 1, .batch = 100000), (gemm_case){0});
    check(CONFIG(RY_GEMM_ARRAY, RY_S8, .m = 1, .n = 1, .k = 1, .batch = 100000), (gemm_case){0});
}

/* Runs a plan once on operands in device memory, with alpha 1 and no C. */
static void multiply(ry_gemm_plan *plan, ry_type scalar, const void *a, const void *b, void *d)
{
    _Alignas(16) char alpha[16] = {0}, beta[16] = {0};
    number_put(number_type_of(scalar), alpha, 0, 1);
    assert_ok(ry_gemm_run(plan, &(ry_gemm_args){sizeof(ry_gemm_args), alpha, beta, a, b, .d = d}));
}

static ry_gemm_plan *plan_of(ry_gemm_config config)
{
    ry_gemm_plan *plan;
    assert_ok(ry_gemm_create(test_rt, &config, &plan));
    return plan;
}

static void release(ry_gemm_plan *plan, void *a, void *b, void *d)
{
    ry_gemm_destroy(plan);
    assert_ok(ry_free(test_rt, a));
    assert_ok(ry_free(test_rt, b));
    assert_ok(ry_free(test_rt, d));
}

/* Shared inputs make every entry the same, so a large batch is quick to check. */
static void every_entry_near_65536_is_written(void **state)
{
    (void)state;
    enum { SIDE = 16, K = 8, ENTRY = SIDE * SIDE };
    float x[SIDE * K], want[ENTRY] = {0};
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT(x); i++)
        x[i] = (float)(1 + test_random_below(&seed, 99));
    for (int i = 0; i < ENTRY * K; i++)
        want[i / K] += x[i / K % SIDE + i % K * SIDE] * x[i % K + i / K / SIDE * K];
    for (int64_t batch = 65535; batch <= 65537; batch++) {
        const size_t bytes = (size_t)batch * sizeof want;
        float *found = test_calloc(bytes, 1);
        void *a = test_upload(x, sizeof x), *b = test_upload(x, sizeof x), *d = test_upload(found, bytes);
        ry_gemm_plan *plan = plan_of(CONFIG(RY_GEMM_BATCHED, RY_F32, .a.shared = true, .b.shared = true,
                                            .m = SIDE, .n = SIDE, .k = K, .batch = batch));
        multiply(plan, RY_F32, a, b, d);
        assert_ok(ry_copy(test_rt, found, d, bytes));
        for (int64_t e = 0; e < batch; e++)
            assert_memory_equal(found + e * ENTRY, want, sizeof want);
        release(plan, a, b, d);
        test_free(found);
    }
}

static void odd_sizes_and_addresses_are_ordinary(void **state)
{
    (void)state;
    check(CONFIG(.type = RY_F16, .m = 2, .n = 4, .k = 3), (gemm_case){0});
    check(CONFIG(RY_GEMM_ARRAY, RY_F32, .m = 3, .n = 3, .k = 3, .batch = 50),
          (gemm_case){.misaligned = true});
}

static void one_plan_serves_every_alignment(void **state)
{
    (void)state;
    enum { SIDE = 64, ELEMENTS = SIDE * SIDE };
    const number_type *f16 = number_type_of(RY_F16);
    uint16_t x[ELEMENTS + 1], found[ELEMENTS];
    int values[ELEMENTS + 1];
    uint64_t seed = 1;
    for (int i = 0; i <= ELEMENTS; i++) {
        values[i] = (int)test_random_below(&seed, 9) - 4;
        number_put(f16, x, i, values[i]);
    }
    uint16_t *a = test_upload(x, sizeof x), *b = test_upload(x, sizeof x), *d = test_upload(x, sizeof x);
    ry_gemm_plan *plan = plan_of(CONFIG(.type = RY_F16, .m = SIDE, .n = SIDE, .k = SIDE));
    for (int moved = 0; moved < 8; moved++) {
        const int a_shift = moved & 1, b_shift = moved >> 1 & 1, d_shift = moved >> 2;
        multiply(plan, RY_F32, a + a_shift, b + b_shift, d + d_shift);
        assert_ok(ry_copy(test_rt, found, d + d_shift, sizeof found));
        for (int i = 0; i < ELEMENTS; i++) {
            int sum = 0;
            for (int k = 0; k < SIDE; k++)
                sum += values[a_shift + i % SIDE + k * SIDE] * values[b_shift + k + i / SIDE * SIDE];
            assert_true(number_get(f16, found, i) == sum);
        }
    }
    release(plan, a, b, d);
}

static void strides_go_past_32_bits(void **state)
{
    (void)state;
    const int64_t stride = ((int64_t)1 << 31) + 16;
    static const int8_t entries[2][4] = {{1, 2, 3, 4}, {-5, 6, 7, 8}}, swap[4] = {0, 1, 1, 0};
    int32_t found[8] = {0};
    void *a, *b = test_upload(swap, sizeof swap), *d = test_upload(found, sizeof found);
    assert_ok(ry_alloc(test_rt, (size_t)stride + 4, &a));
    for (int e = 0; e < 2; e++)
        assert_ok(ry_copy(test_rt, (char *)a + e * stride, entries[e], 4));
    ry_gemm_plan *plan = plan_of(CONFIG(RY_GEMM_BATCHED, RY_S8, .a.batch_stride = stride, .b.shared = true,
                                        .c.type = RY_S32, .m = 2, .n = 2, .k = 2, .batch = 2));
    multiply(plan, RY_S32, a, b, d);
    assert_ok(ry_copy(test_rt, found, d, sizeof found));
    assert_memory_equal(found, ((int32_t[]){3, 4, 1, 2, 7, 8, -5, 6}), sizeof found);
    release(plan, a, b, d);
}

static void strides_that_are_never_stepped_are_dropped(void **state)
{
    (void)state;
    const ry_matrix wild = {.ld = INT64_MAX, .batch_stride = INT64_MAX};
    const ry_gemm_config config =
        CONFIG(RY_GEMM_BATCHED, RY_CF64, .b = wild, .c = wild, .m = 3, .n = 1, .k = 2, .batch = 1);
    ryi_gemm_description found;
    assert_ok(ryi_gemm_describe(&config, &found));
    assert_int_equal(found.product.b.columns.stride, 2);
    assert_int_equal(found.product.d.columns.stride, 3);
    assert_int_equal(found.product.b.batch_stride | found.product.d.batch_stride, 0);
}

static void host_bytes_count_the_threads_scratch(void **state)
{
    (void)state;
    enum { SIDE = 128 };
    const ry_gemm_config config = CONFIG(.type = RY_S64, .m = SIDE, .n = SIDE, .k = SIDE, .space = RY_HOST);
    size_t bytes;
    assert_ok(ry_gemm_workspace(test_rt, &config, &bytes, NULL));
    assert_true(bytes > sizeof(int64_t[3][SIDE][SIDE])); /* A block each of A, B and the sums. */
}

static void f32_keeps_all_its_bits(void **state)
{
    (void)state;
    enum { SIDE = 128, ELEMENTS = SIDE * SIDE };
    static float identity[ELEMENTS], fine[ELEMENTS], found[ELEMENTS];
    for (int i = 0; i < ELEMENTS; i++) {
        identity[i] = i % (SIDE + 1) == 0 ? 1 : 0;
        fine[i] = 1 + 0x1p-20F;
    }
    void *a = test_upload(identity, sizeof identity), *b = test_upload(fine, sizeof fine);
    void *d = test_upload(identity, sizeof identity);
    ry_gemm_plan *plan = plan_of(CONFIG(.type = RY_F32, .m = SIDE, .n = SIDE, .k = SIDE));
    multiply(plan, RY_F32, a, b, d);
    assert_ok(ry_copy(test_rt, found, d, sizeof found));
    assert_memory_equal(found, fine, sizeof found);
    release(plan, a, b, d);
}

static void conjugation_goes_with_any_order(void **state)
{
    (void)state;
    for (int i = 0; i < 32; i++)
        gemm_check(&CONFIG(.type = RY_CF32, .a = {.layout = (ry_layout)(i & 1), .conjugate = (i & 2) != 0},
                           .b = {.layout = (ry_layout)(i >> 2 & 1), .conjugate = (i & 8) != 0},
                           .c.layout = (ry_layout)(i >> 4), .m = 2, .n = 3, .k = 2),
                   (gemm_case){.seed = (uint64_t)i});
}

static void s8_takes_every_layout(void **state)
{
    (void)state;
    for (ry_layout layout = RY_COLUMN_MAJOR; layout < RY_LAYOUT_INVALID; layout++)
        check(CONFIG(.type = RY_S8, .a.layout = layout, .b.layout = layout, .c.type = RY_S32,
                     .c.layout = layout, .m = 17, .n = 5, .k = 3),
              (gemm_case){0});
}

static void every_split_gives_the_product(void **state)
{
    (void)state;
    static const int slices[] = {0, 1, 7, 5000};
    for (ry_split_k mode = RY_SPLIT_K_AUTO; mode < RY_SPLIT_K_INVALID; mode++)
        for (size_t s = 0; s < (mode == RY_SPLIT_K_NONE ? 2 : COUNT(slices)); s++)
            check(CONFIG(RY_GEMM_BATCHED, RY_CF32, .m = 5, .n = 3, .k = 1500, .batch = 2, .split_k = mode,
                         .split_k_slices = slices[s], .own_workspace = true,
                         .workspace_limit = mode == RY_SPLIT_K_PARALLEL ? 0 : 1000),
                  (gemm_case){.seed = s, .in_place = true});
}

/* D = alpha (a[0] b[0] + a[1] b[1]), worked out by hand. */
static void results_round_wrap_and_saturate(void **state)
{
    (void)state;
    static const struct {
        ry_type input, accumulator, scalar, output;
        long double alpha, a[2], b[2], d;
    } cases[] = {
        {RY_S8, RY_S32, RY_S32, RY_S8, 1, {100, 100}, {1, 1}, 127},
        {RY_S8, RY_S32, RY_S32, RY_S4, -1, {100, 100}, {1, 1}, -8},
        {RY_S8, RY_S32, RY_S32, RY_U8, -1, {100, 100}, {1, 1}, 0},
        {RY_S8, RY_S8, RY_S32, RY_S32, 1, {100, 100}, {1, 1}, -56},
        {RY_S8, RY_S32, RY_S32, RY_S32, 1 << 30, {100, 100}, {1, 1}, INT32_MAX},
        {RY_S8, RY_S32, RY_F32, RY_S8, 0.5, {2, 3}, {1, 1}, 2},
        {RY_S8, RY_S32, RY_F32, RY_S8, -0.5, {4, 3}, {1, 1}, -4},
        {RY_S32, RY_S32, RY_S32, RY_S64, 1, {INT32_MAX, 1}, {1, 1}, INT32_MIN},
        {RY_U64, RY_U64, RY_U64, RY_U64, 1, {UINT64_MAX - 2, 1}, {1, 1}, UINT64_MAX - 1},
        {RY_U64, RY_U64, RY_U64, RY_S64, 1, {UINT64_MAX - 2, 1}, {1, 1}, INT64_MAX},
        {RY_F32, RY_F32, RY_F32, RY_S64, 1, {-INFINITY, 1}, {1, 1}, INT64_MIN},
        {RY_F32, RY_F32, RY_F32, RY_S64, 1, {NAN, 1}, {1, 1}, 0},
        {RY_F16, RY_F32, RY_F32, RY_F16, 1, {2048, 1}, {1, 1}, 2048},
        {RY_F16, RY_F32, RY_F32, RY_F16, 1, {2048, 3}, {1, 1}, 2052},
        {RY_F16, RY_F32, RY_F32, RY_F16, 1, {2048, 0}, {32, 1}, INFINITY},
        {RY_B1, RY_S32, RY_S32, RY_B1, 1, {1, 1}, {1, 1}, 1},
        {RY_B1, RY_B1, RY_S32, RY_B1, 1, {1, 1}, {1, 1}, 0},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        uint64_t a[2] = {0}, b[2] = {0}, alpha = 0, zero = 0, found = 0;
        for (int k = 0; k < 2; k++) {
            number_put(number_type_of(cases[i].input), a, k, cases[i].a[k]);
            number_put(number_type_of(cases[i].input), b, k, cases[i].b[k]);
        }
        number_put(number_type_of(cases[i].scalar), &alpha, 0, cases[i].alpha);
        void *x = test_upload(a, sizeof a), *y = test_upload(b, sizeof b),
             *d = test_upload(&zero, sizeof zero);
        ry_gemm_plan *plan =
            plan_of(CONFIG(.type = cases[i].input, .c.type = cases[i].output, .m = 1, .n = 1, .k = 2,
                           .accumulator = cases[i].accumulator, .scalar = cases[i].scalar));
        assert_ok(ry_gemm_run(plan, &(ry_gemm_args){sizeof(ry_gemm_args), &alpha, &zero, x, y, .d = d}));
        assert_ok(ry_copy(test_rt, &found, d, sizeof found));
        if (number_get(number_type_of(cases[i].output), &found, 0) != cases[i].d)
            fail_msg("case %zu gives %Lg", i, number_get(number_type_of(cases[i].output), &found, 0));
        release(plan, x, y, d);
    }
}

/* Tiles, and so threads, share the bytes of a D whose columns begin inside one. */
static void neighbours_in_a_byte_survive(void **state)
{
    (void)state;
    check(CONFIG(.type = RY_B1, .accumulator = RY_B1, .m = 261, .n = 131, .k = 9, .xor_form = true),
          with_scalars(1, 0));
    check(CONFIG(RY_GEMM_BATCHED, RY_S4, .m = 3, .n = 3, .k = 1, .batch = 9001),
          (gemm_case){.in_place = true});
}

static void host_operands_work_on_either_back_end(void **state)
{
    (void)state;
    check(CONFIG(.type = RY_F64, .m = 33, .n = 9, .k = 20, .space = RY_HOST), (gemm_case){0});
    check(CONFIG(RY_GEMM_ARRAY, RY_CS8, .m = 3, .n = 9, .k = 20, .batch = 3, .space = RY_HOST,
                 .device_scalars = true),
          (gemm_case){0});
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(zeros_keep_operands_from_being_read),
                                       cmocka_unit_test(an_empty_sum_scales_c),
                                       cmocka_unit_test(an_empty_result_touches_nothing),
                                       cmocka_unit_test(batches_go_past_65535_entries),
                                       cmocka_unit_test(every_entry_near_65536_is_written),
                                       cmocka_unit_test(odd_sizes_and_addresses_are_ordinary),
                                       cmocka_unit_test(one_plan_serves_every_alignment),
                                       cmocka_unit_test(strides_go_past_32_bits),
                                       cmocka_unit_test(strides_that_are_never_stepped_are_dropped),
                                       cmocka_unit_test(host_bytes_count_the_threads_scratch),
                                       cmocka_unit_test(f32_keeps_all_its_bits),
                                       cmocka_unit_test(conjugation_goes_with_any_order),
                                       cmocka_unit_test(s8_takes_every_layout),
                                       cmocka_unit_test(every_split_gives_the_product),
                                       cmocka_unit_test(results_round_wrap_and_saturate),
                                       cmocka_unit_test(neighbours_in_a_byte_survive),
                                       cmocka_unit_test(host_operands_work_on_either_back_end)};
    return run_on_backends(tests);
}
