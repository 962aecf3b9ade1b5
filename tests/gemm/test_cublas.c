/* The GPU's "cublas" and "packed" operations, by name. They are skipped where the manifest lacks them. */
#include "tests/gemm/cases.h"

#include <string.h>

/* Each combination of types costs a compilation, so the cases share these. */
static const struct {
    ry_type input, output;
} FLOATS[] = {{RY_F32, RY_F32}, {RY_F64, RY_F64}, {RY_CF32, RY_CF32}, {RY_CF64, RY_CF64},
              {RY_F16, RY_F16}, {RY_F16, RY_F32}, {RY_BF16, RY_BF16}, {RY_BF16, RY_F32}};

static void require(const char *operation)
{
    for (int i = 0; i < ry_gemm_manifest_count(test_rt, RY_DEVICE); i++) {
        ry_gemm_operation about = RY_GEMM_OPERATION_INIT;
        assert_ok(ry_gemm_manifest(test_rt, RY_DEVICE, i, &about));
        if (strcmp(about.name, operation) == 0)
            return;
    }
    skip();
}

static ry_gemm_config product(const char *operation, ry_type input, ry_type output, int64_t m, int64_t n,
                              int64_t k)
{
    require(operation);
    ry_gemm_config config = RY_GEMM_CONFIG_INIT;
    config.operation = operation;
    config.type = input;
    config.c.type = output;
    config.m = m;
    config.n = n;
    config.k = k;
    config.own_workspace = true;
    return config;
}

static bool coin(uint64_t *seed)
{
    return test_random_below(seed, 2) != 0;
}

static void random_plain_products(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (size_t i = 0; i < 24 * COUNT(FLOATS); i++) {
        const size_t turn = i / COUNT(FLOATS);
        const ry_gemm_kind kind = (ry_gemm_kind)(turn % 3);
        const ry_type input = FLOATS[i % COUNT(FLOATS)].input;
        const int64_t unit = turn % 2 != 0 || (kind == RY_GEMM_ARRAY && input >= RY_F16) ? 8 : 1;
        int64_t extents[3];
        for (int e = 0; e < 3; e++)
            extents[e] = unit * (1 + test_random_below(&seed, 48 / unit));
        ry_gemm_config config =
            product("cublas", input, FLOATS[i % COUNT(FLOATS)].output, extents[0], extents[1], extents[2]);
        config.kind = kind;
        config.batch = kind == RY_GEMM_PLAIN ? 1 : 3;
        config.c.layout = coin(&seed) ? RY_ROW_MAJOR : RY_COLUMN_MAJOR;
        config.c.ld = coin(&seed) ? 56 : 0;
        for (ry_matrix *x = &config.a; x != NULL; x = x == &config.a ? &config.b : NULL) {
            *x =
                (ry_matrix){.layout = coin(&seed) ? RY_ROW_MAJOR : RY_COLUMN_MAJOR, .transpose = coin(&seed)};
            x->conjugate = x->transpose == (x->layout == config.c.layout) && coin(&seed);
            x->shared = kind == RY_GEMM_BATCHED && coin(&seed);
            x->ld = coin(&seed) ? 64 : 0;
        }
        config.device_scalars = coin(&seed);
        gemm_case how = {.seed = i, .in_place = coin(&seed)};
        how.misaligned = coin(&seed);
        if (!how.in_place)
            config.d = (ry_matrix){config.c.type, config.c.layout, .ld = 72};
        gemm_check(&config, how);
    }
}

static void check_zeros(ry_gemm_config config)
{
    for (int i = 0; i < 12; i++) {
        config.device_scalars = i & 1;
        gemm_check(&config, (gemm_case){.fixed_scalars = true,
                                        .alpha = {i / 4 == 0 ? 2 : 0},
                                        .beta = {i / 4 == 1 ? 3 : 0},
                                        .in_place = i & 2,
                                        .omit_unread = true});
    }
}

static void zeros_keep_operands_from_being_read(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT(FLOATS); i++) {
        check_zeros(product("cublas", FLOATS[i].input, FLOATS[i].output, 17, 17, 3));
        ry_gemm_config config = product("cublas", FLOATS[i].input, FLOATS[i].output, 72, 24, 16);
        config.batch = 2;
        for (config.kind = RY_GEMM_BATCHED; config.kind <= RY_GEMM_ARRAY; config.kind++)
            check_zeros(config);
    }
    check_zeros(product("packed", RY_CF64, RY_CF64, 17, 17, 3));
}

static void long_batches(void **state)
{
    (void)state;
    static const ry_type types[] = {RY_F32, RY_CF32};
    for (int i = 0; i < 8; i++) {
        ry_gemm_config config = product(i < 6 ? "cublas" : "packed", types[i % 2], types[i % 2], 2, 1, 2);
        config.kind = i / 2 % 2 != 0 ? RY_GEMM_ARRAY : RY_GEMM_BATCHED;
        config.batch = 65535 + i;
        gemm_check(&config, (gemm_case){.seed = 2, .misaligned = i == 3});
    }
}

static void s8_is_scaled_saturated_and_cut(void **state)
{
    (void)state;
    static const double scalars[][2] = {{1, 0}, {1, 1}, {100000, -3}};
    for (size_t i = 0; i < 4 * COUNT(scalars); i++) {
        ry_gemm_config config = product("cublas", RY_S8, RY_S32, 8, i < 2 ? 65540 : 21, 12);
        config.a.transpose = true;
        config.kind = RY_GEMM_BATCHED;
        config.batch = 1 + 2 * (int64_t)(i % 2);
        gemm_check(&config, (gemm_case){.fixed_scalars = true,
                                        .alpha = {scalars[i / 4][0]},
                                        .beta = {scalars[i / 4][1]},
                                        .misaligned = i % 4 >= 2});
    }
}

static void what_cublas_would_get_wrong_is_declined(void **state)
{
    (void)state;
    ry_gemm_config config = product("cublas", RY_CF32, RY_CF32, 8, 8, 8);
    config.a.conjugate = true;
    assert_fails(ry_gemm_can_implement(test_rt, &config), RY_ERR_UNSUPPORTED, "conjugates only");
    config.a = (ry_matrix){.ld = 1 << 28};
    assert_fails(ry_gemm_can_implement(test_rt, &config), RY_ERR_UNSUPPORTED, "2 GiB");
    config = product("cublas", RY_F16, RY_F16, 8, 8, 8);
    config.accumulator = RY_F16;
    assert_fails(ry_gemm_can_implement(test_rt, &config), RY_ERR_UNSUPPORTED, "combination of types");
    config = product("packed", RY_S32, RY_S64, 8, 8, 8);
    assert_fails(ry_gemm_can_implement(test_rt, &config), RY_ERR_UNSUPPORTED, "2^53");
}

static ry_matrix random_layout(uint64_t *seed, ry_type type, int64_t stored_rows)
{
    const ry_layout layout = (ry_layout)test_random_below(seed, RY_LAYOUT_INVALID);
    return (ry_matrix){type, layout, .ld = layout == RY_NCHW && stored_rows % 3 == 0 ? stored_rows / 3 : 0};
}

/* With the smaller limit, every extent is cut into blocks. */
static void packing_takes_any_layout(void **state)
{
    (void)state;
    static const ry_type types[][2] = {{RY_S8, RY_S32},    {RY_S4, RY_S4},     {RY_U4, RY_S32},
                                       {RY_U8, RY_U32},    {RY_CS8, RY_CS32},  {RY_CF16, RY_CF16},
                                       {RY_BF16, RY_BF16}, {RY_CF32, RY_CF32}, {RY_CF64, RY_CF64}};
    uint64_t seed = 3;
    for (size_t i = 0; i < 10 * COUNT(types); i++) {
        const ry_type input = types[i % COUNT(types)][0], output = types[i % COUNT(types)][1];
        ry_gemm_config config = product("packed", input, output, 0, 0, 0);
        config.m = 1 + test_random_below(&seed, 90);
        config.n = 1 + test_random_below(&seed, 90);
        config.k = 1 + test_random_below(&seed, 140);
        config.kind = (ry_gemm_kind)(i / COUNT(types) % (ry_type_is_complex(input) ? 5 : 3));
        config.batch = config.kind == RY_GEMM_PLAIN || config.kind == RY_GEMM_PLANAR ? 1 : 3;
        const bool transpose_a = coin(&seed), transpose_b = coin(&seed);
        config.a = random_layout(&seed, input, transpose_a ? config.k : config.m);
        config.b = random_layout(&seed, input, transpose_b ? config.n : config.k);
        config.c = random_layout(&seed, output, config.m);
        config.a.transpose = transpose_a;
        config.b.transpose = transpose_b;
        config.a.conjugate = coin(&seed);
        config.b.conjugate = coin(&seed);
        config.device_scalars = coin(&seed);
        config.workspace_limit = coin(&seed) ? 80 << 10 : 0;
        gemm_case how = {.seed = test_random(&seed), .in_place = i % 2};
        how.misaligned = coin(&seed);
        gemm_check(&config, how);
    }
}

static void long_integer_sums_are_exact(void **state)
{
    (void)state;
    for (int64_t k = 131071; k <= 131072; k++) {
        const ry_gemm_config config = product("packed", RY_S8, RY_S32, 3, 2, k);
        gemm_check(&config, (gemm_case){.seed = 4});
    }
}

static void large_products_reach_cublas_unasked(void **state)
{
    (void)state;
    ry_gemm_config config = product("cublas", RY_F16, RY_F32, 264, 256, 256);
    config.operation = NULL;
    assert_string_equal(gemm_check(&config, (gemm_case){.seed = 5}), "cublas");
    config.type = RY_S8;
    config.c.type = RY_S32;
    assert_string_equal(gemm_check(&config, (gemm_case){.seed = 6}), "packed");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_plain_products),
        cmocka_unit_test(zeros_keep_operands_from_being_read),
        cmocka_unit_test(long_batches),
        cmocka_unit_test(s8_is_scaled_saturated_and_cut),
        cmocka_unit_test(what_cublas_would_get_wrong_is_declined),
        cmocka_unit_test(packing_takes_any_layout),
        cmocka_unit_test(long_integer_sums_are_exact),
        cmocka_unit_test(large_products_reach_cublas_unasked),
    };
    return run_on_backends(tests);
}
