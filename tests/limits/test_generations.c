/*
 * Plans for each generation of GPU, with its limits, and compiles what is chosen. Needs NVRTC, but no GPU. A
 * few plans are compiled, each for one generation; with TEST_EVERY_GENERATION set, all are, for every one.
 */
#include "backend/cuda/emulation.h"
#include "backend/cuda/module.h"
#include "backend/cuda/small_shape.h"
#include "backend/cuda/spectral_schedule.h"
#include "backend/pack.h"
#include "base/options.h"
#include "base/size.h"
#include "base/type.h"
#include "gemm/choice.h"
#include "gemm/plan.h"
#include "reduce/engine.h"
#include "tests/limits/pretend_gpu.h"
#include "tests/support/support.h"

#include <stdlib.h>
#include <string.h>

static const generation *limits;
static ryi_device *gpu;
static ry_options options;
static bool is_whole;
static int turn;

/* Each generation gets one plan, by its number, whose code depends on what the GPU has. */
static bool compiles_next(void)
{
    static const int dealt[GENERATIONS] = {19, 1, 25, 5, 13, 0};
    return turn++ == dealt[limits - generations] || is_whole;
}

static ryi_product product_of(ry_gemm_config config)
{
    ryi_gemm_description description;
    assert_ok(ryi_gemm_describe(&config, &description));
    return description.product;
}

static const char *chosen_for(ry_gemm_config config)
{
    const ryi_product product = product_of(config);
    ryi_candidates found;
    assert_ok(ryi_candidates_find(gpu, &product, NULL, &found));
    return found.list[0].method->about.name;
}

static void slow_doubles_are_not_chosen_for_other_types(void)
{
    const bool is_slow = limits->double_slowdown > 2;
    assert_string_equal(chosen_for((ry_gemm_config){.type = RY_F32, .m = 8, .n = 8, .k = 1 << 20}),
                        is_slow ? "cublas" : "tall");
    assert_string_equal(chosen_for((ry_gemm_config){.type = RY_F32, .m = 80, .n = 80, .k = 80}),
                        is_slow ? "cublas" : "direct");
    assert_string_equal(chosen_for((ry_gemm_config){.type = RY_S16, .m = 999, .n = 999, .k = 999}),
                        is_slow ? "general" : "packed");
    const ryi_product batch = product_of(
        (ry_gemm_config){.kind = RY_GEMM_BATCHED, RY_F32, .m = 32, .n = 32, .k = 32, .batch = 999});
    ryi_small_shape shape;
    assert_true(ryi_small_shape_of(&batch, ryi_cuda_of(gpu)->fast_doubles, 0, &shape));
    assert_int_equal(shape.tensor, !is_slow);
}

static void small_products_fit(uint64_t *seed)
{
    const ry_gemm_config config = {.kind = test_random_below(seed, 2) ? RY_GEMM_BATCHED : RY_GEMM_ARRAY,
                                   (ry_type)(RY_F32 + test_random_below(seed, 4)),
                                   .m = 1 + test_random_below(seed, 100),
                                   .n = 1 + test_random_below(seed, 100),
                                   .k = 1 + test_random_below(seed, 100),
                                   .batch = 999};
    const ryi_product product = product_of(config);
    ryi_small_shape shape;
    if (!ryi_small_shape_of(&product, ryi_cuda_of(gpu)->fast_doubles,
                            (int)test_random_below(seed, RYI_SMALL_VARIANTS), &shape))
        return;
    assert_in_range((shape.inputs + shape.outputs) * ryi_type(config.type)->bytes, 1, limits->block_bytes);
    assert_in_range(shape.threads, 32, 1024);
}

static int64_t any_size(uint64_t *seed)
{
    return (INT64_C(1) << test_random_below(seed, 1 + test_random_below(seed, 60))) +
           test_random_below(seed, 2);
}

/* No method overflows in sizing up a product, however large, or wants more than the limit. */
static void offers_keep_to_the_limit(uint64_t *seed)
{
    static const ry_type types[] = {RY_F32, RY_F64, RY_CF64, RY_F16, RY_S8, RY_B1};
    const ry_gemm_config config = {.kind = (ry_gemm_kind)test_random_below(seed, 3),
                                   types[test_random_below(seed, COUNT(types))],
                                   .a.transpose = test_random_below(seed, 2),
                                   .m = any_size(seed),
                                   .n = any_size(seed),
                                   .k = any_size(seed),
                                   .batch = test_random_below(seed, 2) ? any_size(seed) : 1,
                                   .device_scalars = test_random_below(seed, 2),
                                   .workspace_limit =
                                       test_random_below(seed, 2) ? SIZE_MAX : (size_t)any_size(seed)};
    ryi_gemm_description description;
    ryi_candidates found;
    if (ryi_gemm_describe(&config, &description) != RY_OK)
        return;
    description.product.emulate = true;
    assert_ok(ryi_candidates_find(gpu, &description.product, NULL, &found));
    assert_true(ryi_candidates_workspace(&found) <= config.workspace_limit);
}

static void products_compile(void)
{
    static const ry_gemm_config configs[] = {
        {.kind = RY_GEMM_BATCHED, RY_F32, .m = 5, .n = 3, .k = 4, .batch = 999},
        {.kind = RY_GEMM_BATCHED, RY_F64, .m = 32, .n = 32, .k = 32, .batch = 999},
        {.kind = RY_GEMM_ARRAY, RY_CF64, .m = 36, .n = 36, .k = 36, .batch = 999, .operation = "small"},
        {.kind = RY_GEMM_BATCHED, RY_CF64, .m = 56, .n = 56, .k = 56, .batch = 999},
        {.type = RY_CF32, .m = 100001, .n = 8, .k = 8},
        {.type = RY_F32, .a.transpose = true, .m = 3, .n = 2, .k = 1 << 20, .operation = "tall"},
        {.type = RY_CF64, .m = 40, .n = 17, .k = 1 << 20, .operation = "tall"},
        {.kind = RY_GEMM_ARRAY, RY_F16, .m = 128, .n = 128, .k = 128, .batch = 9, .device_scalars = true},
        {.type = RY_BF16, .a.layout = RY_ROW_INTERLEAVED_4, .m = 999, .n = 999, .k = 999},
        {.kind = RY_GEMM_PLANAR, RY_CF64, .m = 999, .n = 999, .k = 999},
        {.type = RY_CF64,
         .m = 99,
         .n = 99,
         .k = 999,
         .split_k = RY_SPLIT_K_PARALLEL_SERIAL,
         .operation = "general"},
        {.type = RY_CF64, .m = 9, .n = 9, .k = 9, .operation = "direct"},
        {.type = RY_S4, .c.type = RY_S32, .m = 9, .n = 9, .k = 9},
    };
    for (size_t i = 0; i < COUNT(configs); i++) {
        if (!compiles_next())
            continue;
        const ryi_product product = product_of(configs[i]);
        ryi_multiplier *made;
        assert_ok(ryi_multiplier_create(gpu, &product, (ryi_gemm_wishes){.operation = configs[i].operation},
                                        &made));
        ryi_multiplier_destroy(made);
    }
}

static void compile_alone(const char *file, const char *prelude, const char *name)
{
    CUfunction kernel;
    if (compiles_next())
        assert_ok(ryi_kernel_get(ryi_cuda_of(gpu), &(ryi_source){file, prelude}, name, &kernel));
}

/* No limit of a GPU's changes these. */
static void fixed_kernels_compile(void)
{
    compile_alone("pack.cu", "", "copy_rows");
    compile_alone("runs.cu", "", "scatter");
    compile_alone("fft.cu", "", "make_hermitian");
    if (CUDA_VERSION >= 12030)
        compile_alone("branch.cu", "", "decide");
    for (ry_type type = RY_F32; type <= RY_CF64; type += RY_CF64 - RY_F32) {
        char prelude[RYI_EMULATION_PRELUDE_BYTES];
        ryi_emulation_prelude(&(ryi_product){.d.type = type}, prelude);
        compile_alone("emulation.cu", prelude, "finish");
    }
}

static void reductions_compile(void)
{
    static const ry_type mixed[] = {RY_CFIX16, RY_FIX8, RY_CF32};
    static const struct {
        ry_reduce_config config;
        ryi_block_size block;
        ryi_pass_options options;
    } cases[] = {
        {{.program = "s = sum(x*y)", "x y", .type = RY_F64}, .options.delivery = RYI_PARTIAL_TO_HOST},
        {{.program = "x += z/y; s = mean(site(x)); t = norm(z); v = argmin(y)",
          "x y z",
          .types = mixed,
          .site = 12},
         .options = {.delivery = RYI_RESULTS_ON_DEVICE, .variant = 6}},
        {{.program = "a = norm(x); b = norm(x+1); c = norm(x+2); d = norm(x+3); e = norm(x+4); f = norm(x+5)",
          "x",
          .type = RY_F32},
         .options = {.delivery = RYI_PARTIAL_TO_HOST, .variant = 6}},
        {{.program = "s = sum(x); t = max(abs(x))", "x", .type = RY_CF32, .fast = true},
         .options.delivery = RYI_RESULTS_OF_TEAM},
        {{.type = RY_CF64}, .block = {3, 11}},
        {{.type = RY_CF32, .fast = true}, .block = {9, 3}},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        if (!compiles_next())
            continue;
        ryi_engine *engine;
        assert_ok(ryi_engine_create(gpu, &cases[i].config, cases[i].block.rows != 0 ? &cases[i].block : NULL,
                                    &engine));
        assert_ok(ryi_engine_compile(engine, cases[i].options));
        ryi_engine_destroy(engine);
    }
}

typedef struct grid {
    ry_type type;
    ryi_spectral_kind kind;
    int64_t lengths[3];
    bool is_open;
} grid;

static ryi_spectral_spec spec_of(grid g)
{
    ryi_spectral_spec spec = {g.type, g.kind, .scale = 1};
    int64_t stride = 1;
    for (int dim = RYI_FFT_DIMS - 1; dim >= 0; dim--) {
        const int64_t length = dim >= 2 ? g.lengths[dim - 2] : 0,
                      points = ryi_max(length / (1 + g.is_open), 1);
        spec.dims[dim] = (ryi_spectral_dim){length, points, ryi_max(length, 1), stride, stride, length == 0};
        stride *= ryi_max(length, 1);
    }
    return spec;
}

static int64_t random_length(uint64_t *seed)
{
    static const int factors[] = {2, 2, 2, 3, 4, 4, 5, 7, 8, 13};
    int64_t length = 2;
    for (int64_t count = test_random_below(seed, 6); count >= 0; count--)
        length *= factors[test_random_below(seed, COUNT(factors))];
    return length;
}

/* Returns whether the own kernels take it. */
static bool sweeps_fit(uint64_t *seed)
{
    grid g = {test_random_below(seed, 2) ? RY_CF32 : RY_CF64, (ryi_spectral_kind)test_random_below(seed, 3),
              .is_open = test_random_below(seed, 2)};
    for (int64_t axis = test_random_below(seed, 3); axis < 3; axis++)
        g.lengths[axis] = random_length(seed);
    ryi_gpu_schedule schedule = {
        spec_of(g), ryi_spectral_style_of((int)test_random_below(seed, ryi_cuda_spectral.variants)),
        .shared_bytes = ryi_cuda_of(gpu)->shared_bytes};
    if (!ryi_gpu_schedule_make(&schedule))
        return false;
    const int reserved = limits->multiprocessor_bytes - limits->block_bytes;
    for (const ryi_gpu_sweep *sweep = schedule.sweeps; sweep < schedule.sweeps + schedule.sweep_count;
         sweep++) {
        assert_in_range(sweep->resident_blocks, 1, limits->blocks);
        assert_in_range(sweep->threads, 32, 1024);
        assert_in_range(sweep->resident_blocks * sweep->threads, 1, limits->threads);
        assert_in_range(sweep->resident_blocks * (sweep->shared_bytes + reserved), 0,
                        limits->multiprocessor_bytes);
    }
    return true;
}

static void sweeps_compile(void)
{
    static const grid grids[] = {{RY_CF32, RYI_CONVOLVE, {0, 0, 96}, true},
                                 {RY_CF64, RYI_CONVOLVE, {0, 0, 3072}, false},
                                 {RY_CF32, RYI_TO_SPECTRUM, {0, 1000, 1040}, false},
                                 {RY_CF64, RYI_TO_GRID, {60, 512, 64}, true}};
    for (size_t i = 0; i < COUNT(grids); i++) {
        const ryi_spectral_plan common = {&ryi_cuda_spectral, gpu, .spec = spec_of(grids[i])};
        ryi_spectral_plan *plan;
        assert_true(ryi_cuda_spectral.takes(gpu, &common.spec));
        if (!compiles_next())
            continue;
        assert_ok(ryi_cuda_spectral.create(&common, &plan));
        ryi_cuda_spectral.destroy(plan);
    }
}

static void plans_suit(void **state)
{
    limits = *state;
    gpu = pretend_gpu_open(limits, &options);
    uint64_t seed = (uint64_t)limits->architecture;
    const int trials = is_whole ? 2000 : 40;
    int taken = 0;
    slow_doubles_are_not_chosen_for_other_types();
    for (int i = 0; i < trials; i++) {
        small_products_fit(&seed);
        for (int j = 0; j < 20; j++)
            offers_keep_to_the_limit(&seed);
        taken += sweeps_fit(&seed);
    }
    assert_true(taken > trials / 4);
    const bool has_compiler = ryi_compiler_load(ryi_cuda_of(gpu)->driver_version) == RY_OK;
    /* CUDA 12.8 is the first that knows Blackwell. */
    const bool compiles = has_compiler && (limits->architecture < 100 || CUDA_VERSION >= 12080);
    turn = 0;
    if (compiles) {
        products_compile();
        fixed_kernels_compile();
        reductions_compile();
        sweeps_compile();
    }
    pretend_gpu_close(gpu);
    if (!compiles)
        skip();
}

static void a_gpu_that_the_compiler_does_not_know_is_named(void **state)
{
    (void)state;
    void *image;
    if (ryi_compiler_load(CUDA_VERSION) != RY_OK)
        skip();
    assert_fails(ryi_compile(&options, &(ryi_source){"pack.cu", ""}, 990, CUDA_VERSION, &image),
                 RY_ERR_LIBRARY, "cannot compile for the GPU, which is sm_990");
}

int main(void)
{
    struct CMUnitTest tests[GENERATIONS + 1] = {
        [GENERATIONS] = cmocka_unit_test(a_gpu_that_the_compiler_does_not_know_is_named)};
    for (int i = 0; i < GENERATIONS; i++)
        tests[i] =
            (struct CMUnitTest){generations[i].name, plans_suit, .initial_state = (void *)&generations[i]};
    is_whole = getenv("TEST_EVERY_GENERATION") != NULL;
    RY_CHECK(ryi_options_resolve(NULL, &options));
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    ryi_options_release(&options);
    return failures;
}
