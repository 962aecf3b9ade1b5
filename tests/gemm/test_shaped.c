/* The GPU's methods with their own kernels, on random shapes, layouts and alignments. */
#include "backend/cuda/gpu.h"
#include "backend/cuda/shaped.h"
#include "backend/cuda/small_shape.h"
#include "runtime/runtime.h"
#include "tests/gemm/cases.h"
#include "tests/support/compiles.h"

enum { TRIALS = 16 };

static int64_t between(uint64_t *seed, int64_t least, int64_t most)
{
    return least + test_random_below(seed, most - least + 1);
}

static bool one_in(uint64_t *seed, int odds)
{
    return test_random_below(seed, odds) == 0;
}

static void shuffle_operands(uint64_t *seed, ry_gemm_config *config)
{
    config->a.transpose = one_in(seed, 2);
    config->b.transpose = one_in(seed, 2);
    config->a.conjugate = one_in(seed, 2);
    config->b.conjugate = one_in(seed, 2);
    config->c.layout = one_in(seed, 3) ? RY_ROW_MAJOR : RY_COLUMN_MAJOR;
    config->device_scalars = one_in(seed, 3);
    if (!one_in(seed, 3))
        return;
    config->a.ld = (config->a.transpose ? config->k : config->m) + between(seed, 1, 4);
    config->b.ld = (config->b.transpose ? config->n : config->k) + between(seed, 1, 4);
    config->c.ld = (config->c.layout == RY_ROW_MAJOR ? config->n : config->m) + between(seed, 1, 4);
}

/* A plan is checked with every kind of scalar, since those choose among the kernel's paths at run time. */
static void check(uint64_t *seed, ry_gemm_config config)
{
    if (ry_get_backend(test_rt) != RY_BACKEND_CUDA)
        skip();
    shuffle_operands(seed, &config);
    const gemm_case ways[] = {
        {.seed = *seed},
        {.seed = *seed, .in_place = true, .misaligned = true},
        {.seed = *seed, .fixed_scalars = true, .alpha = {1}, .omit_unread = !config.device_scalars},
        {.seed = *seed, .fixed_scalars = true, .beta = {2}, .omit_unread = !config.device_scalars},
    };
    for (size_t i = 0; i < COUNT(ways); i++)
        assert_string_equal(gemm_check(&config, ways[i]), config.operation);
}

static ry_gemm_config config_of(const char *operation, int trial)
{
    return (ry_gemm_config){sizeof(ry_gemm_config), .type = (ry_type)(RY_F32 + trial % 4),
                            .operation = operation};
}

static void batches_of_small_products(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int trial = 0; trial < 2 * TRIALS; trial++) {
        ry_gemm_config config = config_of("small", trial);
        const int least = trial / 4 % 2 != 0 ? 17 : 1, most = trial / 8 % 2 != 0 || least > 1 ? 32 : 6;
        config.kind = one_in(&seed, 3) ? RY_GEMM_ARRAY : RY_GEMM_BATCHED;
        config.m = between(&seed, least, most);
        config.n = between(&seed, least, most);
        config.k = between(&seed, least, most);
        config.batch = between(&seed, 2, most < 32 ? 700 : 25);
        config.a.shared = config.kind == RY_GEMM_BATCHED && one_in(&seed, 4);
        config.b.shared = config.kind == RY_GEMM_BATCHED && one_in(&seed, 4);
        check(&seed, config);
    }
}

static void entries_that_fill_shared_memory(void **state)
{
    (void)state;
    static const int64_t shapes[][3] = {{63, 17, 61}, {13, 250, 15}};
    uint64_t seed = 4;
    for (size_t i = 0; i < COUNT(shapes); i++)
        check(&seed,
              (ry_gemm_config){sizeof(ry_gemm_config), i == 0 ? RY_GEMM_ARRAY : RY_GEMM_BATCHED, RY_CF64,
                               .m = shapes[i][0], shapes[i][1], shapes[i][2], 5, .operation = "small"});
}

static void tall_and_wide_products(void **state)
{
    (void)state;
    uint64_t seed = 2;
    for (int trial = 0; trial < TRIALS; trial++) {
        ry_gemm_config config = config_of("panels", trial);
        const int64_t length = between(&seed, 64, 3000),
                      width = between(&seed, trial / 4 % 2 != 0 ? 17 : 1, 32);
        config.m = trial < 12 ? length : width;
        config.n = trial < 12 ? width : length;
        config.k = between(&seed, trial / 4 % 2 != 0 ? 17 : 1, 32);
        check(&seed, config);
    }
}

static void products_with_a_long_k(void **state)
{
    (void)state;
    uint64_t seed = 3;
    for (int trial = 0; trial < TRIALS; trial++) {
        ry_gemm_config config = config_of("tall", trial);
        const int most = (int[]){2, 4, 32, 50}[trial / 4];
        config.m = between(&seed, 1, most);
        config.n = between(&seed, 1, most);
        config.k = between(&seed, 1, most < 32 ? 200000 : 2000);
        check(&seed, config);
    }
}

static void short_products_of_any_shape(void **state)
{
    (void)state;
    uint64_t seed = 5;
    for (int trial = 0; trial < 4 * TRIALS; trial++) {
        ry_gemm_config config = config_of("direct", trial);
        const int most = (int[]){3, 20, 70, 400}[trial / 4 % 4];
        config.m = between(&seed, 1, most);
        config.n = between(&seed, 1, most);
        config.k = between(&seed, 1, one_in(&seed, 2) && most < 400 ? 3000 : 40);
        if (most < 400 && one_in(&seed, 3)) {
            config.kind = one_in(&seed, 2) ? RY_GEMM_ARRAY : RY_GEMM_BATCHED;
            config.batch = between(&seed, 1, 9);
            config.a.shared = config.kind == RY_GEMM_BATCHED && one_in(&seed, 3);
        }
        check(&seed, config);
    }
}

static void skinny_shapes_choose_them(void **state)
{
    (void)state;
    if (ry_get_backend(test_rt) != RY_BACKEND_CUDA)
        skip();
    const ry_gemm_config batch = {sizeof batch, RY_GEMM_BATCHED, RY_CF64,      .m = 3,
                                  .n = 3,       .k = 3,          .batch = 1000};
    const ry_gemm_config tall = {sizeof tall, .type = RY_F64, .m = 9000, .n = 4, .k = 4};
    assert_string_equal(gemm_check(&batch, (gemm_case){0}), "small");
    assert_string_equal(gemm_check(&tall, (gemm_case){0}), "panels");
    const ry_gemm_config brief = {sizeof brief, .type = RY_F32, .m = 90, .n = 70, .k = 80};
    assert_string_equal(gemm_check(&brief, (gemm_case){0}),
                        ryi_cuda_of(test_rt->device)->fast_doubles ? "direct" : "cublas");
}

static void the_kernels_compile(void **state)
{
    (void)state;
    if (ryi_compiler_load(CUDA_VERSION) == RY_ERR_UNSUPPORTED)
        skip();
    for (int i = 0; i < 4; i++) {
        const ry_type type = (ry_type)(RY_F32 + i);
        const ryi_matrix x = {type, {1, 1}, {1, 19}, .batch_stride = 400};
        const ryi_product product = {19, 18, 17, 100,  i == 1, x,
                                     x,  x,  x,  type, type,   .device_scalars = i == 2};
        const int architecture = i % 2 != 0 ? 75 : 90;
        ryi_small_shape shape;
        char prelude[RYI_SHAPED_PRELUDE_BYTES];
        assert_true(ryi_small_shape_of(&product, architecture == 90, 0, &shape));
        assert_compiles((ryi_source){"gemm_small.cu", shape.prelude}, architecture);
        ryi_tall_prelude(&product, prelude);
        assert_compiles((ryi_source){"gemm_tall.cu", prelude}, architecture);
        ryi_direct_prelude(&product, prelude);
        assert_compiles((ryi_source){"gemm_direct.cu", prelude}, architecture);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(batches_of_small_products),       cmocka_unit_test(tall_and_wide_products),
        cmocka_unit_test(products_with_a_long_k),          cmocka_unit_test(skinny_shapes_choose_them),
        cmocka_unit_test(entries_that_fill_shared_memory), cmocka_unit_test(the_kernels_compile),
        cmocka_unit_test(short_products_of_any_shape),
    };
    return run_on_backends(tests);
}
