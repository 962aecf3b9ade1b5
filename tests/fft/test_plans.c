/* Local plans and ry_fft_real against a direct DFT, and their refusals. */
#include "tests/fft/plan_check.h"

#define CONFIG(...) ((ry_fft_config){sizeof(ry_fft_config), __VA_ARGS__})

/* One plan, in both directions, on arrays that it has never seen. */
static void check_config(const ry_fft_config *config, size_t offset, uint64_t *seed)
{
    ry_fft_plan *plan;
    assert_ok(ry_fft_create(test_rt, config, &plan));
    for (int sign = -1; sign <= 1; sign += 2) {
        if (config->sign == -sign)
            continue;
        trial t = trial_begin(config, sign, offset, seed);
        assert_ok(ry_fft_run(plan, sign, t.in.array.data, t.out.array.data, NULL));
        trial_finish(&t);
    }
    ry_fft_destroy(plan);
}

/* Packed, or with gaps, or with gaps and the dimensions in any order. */
static ry_fft_layout random_strides(const ry_fft_config *config, bool spectrum, uint64_t *seed)
{
    ry_fft_layout layout = {0};
    const int levels = config->batch_levels, dims = levels + config->ndims;
    const int64_t style = test_random_below(seed, 4);
    int order[] = {0, 1, 2, 3, 4};
    for (int64_t i = dims - 1, stride = 1; style != 0 && i >= 0; i--) {
        const int64_t pick = style >= 2 ? test_random_below(seed, i + 1) : i;
        const int dim = order[pick];
        order[pick] = order[i];
        stride += style % 2 * test_random_below(seed, 2);
        *(dim < levels ? &layout.batch_strides[dim] : &layout.strides[dim - levels]) = stride;
        const int64_t *axes = spectrum && config->modes[0] != 0 ? config->modes : config->extents;
        const int64_t n = dim < levels ? config->batch[dim] : axes[dim - levels];
        stride *= spectrum && config->type <= RY_F64 && dim == dims - 1 ? n / 2 + 1 : n;
    }
    return layout;
}

static void check_random_configs(int trials, int host_period, bool dealiased, uint64_t seed)
{
    if (!can_transform(RY_DEVICE))
        skip();
    static const size_t offsets[] = {0, 0, 0, 1, 4, 8};
    for (int i = 0; i < trials; i++) {
        ry_fft_config config = CONFIG(.type = (ry_type)(RY_F32 + i % 4), .ndims = 1 + i % 3);
        config.space = i % host_period == 0 && can_transform(RY_HOST) ? RY_HOST : RY_DEVICE;
        config.batch_levels = (int)test_random_below(&seed, 3);
        for (int axis = 0; axis < config.ndims; axis++)
            config.extents[axis] = 1 + test_random_below(&seed, config.ndims == 1 ? 30 : 7);
        for (int axis = 0; dealiased && axis < config.ndims; axis++)
            config.modes[axis] = 1 + test_random_below(&seed, config.extents[axis]);
        for (int level = 0; level < config.batch_levels; level++)
            config.batch[level] = 1 + test_random_below(&seed, 4);
        const bool real = config.type <= RY_F64;
        config.grid = random_strides(&config, false, &seed);
        config.spectrum = !real && i % 5 < 2 ? config.grid : random_strides(&config, true, &seed);
        config.scaling = (ry_fft_scaling)test_random_below(&seed, 4);
        config.in_place = test_random_below(&seed, 3) == 0;
        config.overwrite_spectrum = test_random_below(&seed, 2) == 0;
        config.misaligned = test_random_below(&seed, 5) == 0;
        check_config(&config, offsets[test_random_below(&seed, COUNT(offsets))], &seed);
    }
}

static void random_configs_match_a_direct_dft(void **state)
{
    (void)state;
    check_random_configs(ry_get_backend(test_rt) == RY_BACKEND_CPU ? 600 : 120, 11, false, 1);
}

static void dealiased_configs_match_a_direct_dft(void **state)
{
    (void)state;
    check_random_configs(ry_get_backend(test_rt) == RY_BACKEND_CPU ? 300 : 12, 11, true, 5);
}

static void check_one_line_call(ry_type type, uint64_t *seed)
{
    const ry_fft_config config =
        CONFIG(type, RY_HOST, .ndims = 2, .extents = {5, 12}, .in_place = type == RY_CF32);
    for (int sign = -1; sign <= 1; sign += 2) {
        trial t = trial_begin(&config, sign, 0, seed);
        assert_ok((type <= RY_F64 ? ry_fft_real : ry_fft)(test_rt, type, 2, config.extents, sign,
                                                          t.in.array.data, t.out.array.data));
        trial_finish(&t);
    }
}

static void host_arrays_can_go_through_the_gpu(void **state)
{
    (void)state;
    if (ry_get_backend(test_rt) == RY_BACKEND_CPU || !can_transform(RY_HOST))
        skip();
    ry_runtime *const usual = test_rt;
    uint64_t seed = 7;
    for (int with_plans = 0; with_plans < 2; with_plans++) {
        assert_ok(
            runtime_init(MPI_COMM_WORLD, &(ry_options){sizeof(ry_options), .offload = RY_ON}, &test_rt));
        if (with_plans)
            check_random_configs(100, 1, false, seed);
        for (int type = RY_F32; type <= RY_CF64 && !with_plans; type++)
            check_one_line_call((ry_type)type, &seed);
        ry_pool_info pool = RY_POOL_INFO_INIT;
        assert_ok(ry_pool_query(test_rt, &pool));
        assert_true(pool.peak != 0 && pool.used == 0);
        /* With no room on the GPU, the cores take over. */
        assert_ok(ry_pool_set_limit(test_rt, 1));
        check_config(&CONFIG(RY_CF64, RY_HOST, .ndims = 1, .extents = {24}), 0, &seed);
        assert_ok(runtime_finalize(test_rt));
    }
    test_rt = usual;
}

static void chosen_configs_match_a_direct_dft(void **state)
{
    (void)state;
    if (!can_transform(RY_DEVICE))
        skip();
    const struct {
        ry_fft_config config;
        size_t offset;
    } cases[] = {
        /* Samples of 4 channels, a leading dimension apart that differs between the arrays. */
        {CONFIG(RY_CF32, .ndims = 2, 2, {16, 16}, {3, 4}, {.batch_strides = {1031}},
                {.batch_strides = {1040}}),
         0},
        {CONFIG(RY_F64, .ndims = 1, 2, {16}, {3, 4}, {.batch_strides = {67}}, {.batch_strides = {40}}), 0},
        /* A trailing extent of 1. */
        {CONFIG(RY_CF64, .ndims = 2, .extents = {98, 1}), 0},
        {CONFIG(RY_F64, .ndims = 2, .extents = {50, 1}), 0},
        /* Fields of odd size, of which every other one is misaligned. */
        {CONFIG(RY_F64, .ndims = 3, 1, {35, 35, 35}, {2}), 0},
        {CONFIG(RY_F64, .ndims = 3, .extents = {3, 3, 3}), 8},
        /* An imaginary zero mode, and an input to keep. */
        {CONFIG(RY_F32, .ndims = 1, .extents = {8192}, .sign = RY_FFT_BACKWARD), 0},
        {CONFIG(RY_F32, .ndims = 2, .extents = {4, 4}), 0},
        {CONFIG(RY_F32, .ndims = 3, .extents = {32, 32, 64}, .in_place = 1), 0},
        /* Lines that the host folds, and that several threads take in turn. */
        {CONFIG(RY_F64, .ndims = 1, .extents = {2 * 96 * 90}), 0},
        {CONFIG(RY_F32, .ndims = 1, 1, {1 << 15}, {2}), 1},
        {CONFIG(RY_CF64, .ndims = 1, 1, {90 * 96}, {2}, .in_place = 1), 0},
        /* Short rows that the host turns into columns, and columns of few vectors. */
        {CONFIG(RY_F32, .ndims = 2, .extents = {54, 27}), 1},
        {CONFIG(RY_F32, .ndims = 1, 1, {32}, {19}, .in_place = 1), 0},
        {CONFIG(RY_CF32, .ndims = 2, .extents = {30, 21}, .in_place = 1), 0},
        {CONFIG(RY_F64, .ndims = 2, 1, {21, 24}, {3}), 0},
        /* Large enough for the own kernels of a GPU. */
        {CONFIG(RY_CF32, .ndims = 3, .extents = {64, 64, 64}, .scaling = RY_FFT_SCALE_UNITARY), 1},
        {CONFIG(RY_F64, .ndims = 3, .extents = {63, 60, 70}, .in_place = 1), 0},
        {CONFIG(RY_F32, .ndims = 3, .extents = {63, 60, 75}), 0},
        /* The rules of 2/3 and 3/2, with an axis left whole; then on arrays that split their numbers. */
        {CONFIG(RY_F64, .ndims = 3, .extents = {24, 10, 48}, .modes = {16, 0, 32},
                .scaling = RY_FFT_SCALE_FORWARD),
         0},
        {CONFIG(RY_CF32, .ndims = 2, .extents = {32, 32}, .modes = {21, 21}), 1},
        {CONFIG(RY_CF32, .ndims = 2, .extents = {32, 32}, .modes = {21, 21}, .misaligned = 1), 2},
        /* A box within a larger array; then middle axes, with small planes and with large ones. */
        {CONFIG(RY_CF64, .ndims = 3, 1, {6, 5, 4}, {2}, {{56, 8, 1}, {500}}), 0},
        {CONFIG(RY_CF64, .ndims = 1, 2, {12}, {30, 20}, {{20}, {240, 1}}, {{20}, {240, 1}}), 0},
        {CONFIG(RY_CF64, .ndims = 1, 2, {4}, {2, 1 << 15}, {{1 << 15}, {1 << 17, 1}},
                {{1 << 15}, {1 << 17, 1}}, .sign = RY_FFT_FORWARD),
         0},
    };
    uint64_t seed = 2;
    for (size_t i = 0; i < COUNT(cases); i++)
        check_config(&cases[i].config, cases[i].offset, &seed);
}

/* A prime number of short transforms leaves the host's last tile part empty. */
static void prime_batches_match_a_direct_dft(void **state)
{
    (void)state;
    if (!can_transform(RY_DEVICE))
        skip();
    static const int64_t counts[] = {67, 131, 1009};
    uint64_t seed = 8;
    for (int i = 0; i < 48; i++) {
        ry_fft_config config = CONFIG((ry_type)(RY_F32 + i % 4), .ndims = 1 + i / 4 % 2, 1,
                                      .batch = {counts[i % 3]}, .in_place = i >= 24);
        for (int axis = 0; axis < config.ndims; axis++)
            config.extents[axis] = 2 + test_random_below(&seed, 6);
        check_config(&config, 4 * (size_t)test_random_below(&seed, 3), &seed);
    }
}

/* Every radix, ragged and misaligned tiles, and arrays that are written past the cache. */
static void wide_columns_match_a_direct_dft(void **state)
{
    (void)state;
    if (ry_get_backend(test_rt) != RY_BACKEND_CPU || !can_transform(RY_DEVICE))
        skip();
    static const int64_t lengths[] = {16, 18, 20, 27, 32, 49, 79, 120, 127, 131, 143, 256, 257, 512};
    uint64_t seed = 4;
    for (size_t i = 0; i < 4 * COUNT(lengths); i++) {
        ry_fft_config config = CONFIG((ry_type)(RY_F32 + i % 4), .ndims = 2);
        config.extents[0] = lengths[i / 4];
        config.extents[1] = 62 + test_random_below(&seed, 16);
        config.in_place = test_random_below(&seed, 3) == 0;
        check_config(&config, 4 * (size_t)test_random_below(&seed, 3), &seed);
    }
    for (int i = 0; i < 24; i++) {
        const ry_fft_config config = CONFIG((ry_type)(RY_F32 + i % 4), .ndims = 1, 1, {29 * (1 + i % 3)},
                                            {32 + 3 * i}, .in_place = i >= 12);
        check_config(&config, 4 * (size_t)test_random_below(&seed, 3), &seed);
    }
    /* Large primes: in a few rows, alone and doubled, and in lines that are folded. */
    for (int i = 0; i < 16; i++) {
        const ry_fft_config config = CONFIG((ry_type)(RY_F32 + i % 4), .ndims = 1, 1, {i & 4 ? 2 * 139 : 131},
                                            {4 + i / 2}, .in_place = i >= 8);
        check_config(&config, 4 * (size_t)test_random_below(&seed, 3), &seed);
    }
    static const int64_t folded[] = {16L * 97, 10L * 23 * 5, 8L * 131, 131L * 139, 64L * 263};
    for (size_t i = 0; i < 4 * COUNT(folded); i++)
        check_config(&CONFIG((ry_type)(RY_F32 + i % 4), .ndims = 1, .extents = {folded[i / 4]},
                             .in_place = i % 3 == 0),
                     4 * (i % 2), &seed);
    for (int64_t columns = 8200; columns <= 8201; columns++)
        check_config(&CONFIG(RY_CF64, .ndims = 1, 1, {20}, {columns}, {{columns}, {1}}, {{columns}, {1}}), 0,
                     &seed);
}

/* The calls differ in one thing at a time, so a cache that overlooked it would give a wrong plan. */
static void one_line_calls_tell_their_plans_apart(void **state)
{
    (void)state;
    if (!can_transform(RY_DEVICE))
        skip();
    uint64_t seed = 3;
    for (int i = 0; i < 64; i++) {
        const ry_fft_config config = CONFIG((ry_type)(RY_F32 + i % 4), .ndims = 2,
                                            .extents = {i & 4 ? 6 : 9, i & 4 ? 9 : 6}, .in_place = i & 8);
        const int sign = i & 16 ? RY_FFT_FORWARD : RY_FFT_BACKWARD;
        trial t = trial_begin(&config, sign, i & 32 ? 4 : 0, &seed);
        assert_ok((config.type <= RY_F64 ? ry_fft_real : ry_fft)(test_rt, config.type, 2, config.extents,
                                                                 sign, t.in.array.data, t.out.array.data));
        trial_finish(&t);
    }
}

static void scratch_is_counted_in_bytes_of_64_bits(void **state)
{
    (void)state;
    if (!can_transform(RY_DEVICE))
        skip();
    /* Complex to real of short rows must copy the spectrum, which has more than 2^32 elements. */
    const ry_fft_config config =
        CONFIG(RY_F32, .ndims = 1, 2, {16}, {1 << 15, 1 << 14}, .sign = RY_FFT_BACKWARD);
    const size_t spectrum_bytes = ((size_t)9 << 29) * sizeof(float complex);
    size_t bytes;
    assert_ok(ry_fft_scratch(test_rt, &config, &bytes));
    assert_in_range(bytes, spectrum_bytes, 3 * spectrum_bytes);
}

static void an_empty_batch_does_nothing(void **state)
{
    (void)state;
    ry_fft_plan *plan;
    assert_ok(ry_fft_create(test_rt, &CONFIG(RY_CF64, .ndims = 1, 2, {8}, {0, 4}), &plan));
    const guarded array = guarded_make(RY_DEVICE, 0, 512);
    assert_ok(ry_fft_run(plan, RY_FFT_FORWARD, array.data, array.data, NULL));
    assert_ok(ry_fft_run(plan, RY_FFT_BACKWARD, NULL, NULL, NULL));
    guarded_finish_untouched(&array);
    ry_fft_destroy(plan);
}

static void bad_configs_are_refused(void **state)
{
    (void)state;
    const struct {
        ry_fft_config config;
        const char *words;
    } cases[] = {
        {CONFIG(RY_F16, .ndims = 1), "type"},
        {CONFIG(RY_F32, (ry_space)7, .ndims = 1), "space is 7"},
        {CONFIG(RY_F32, .ndims = 4), "ndims is 4"},
        {CONFIG(RY_F32, .ndims = 1, 3), "batch_levels is 3"},
        {CONFIG(RY_F32, .ndims = 1, 0, {4}, {5}), "batch[0] is 5, but batch_levels is 0"},
        {CONFIG(RY_F32, .ndims = 1, 1, {4}, {-1}), "batch[0] is negative"},
        {CONFIG(RY_F32, .ndims = 1, .scaling = (ry_fft_scaling)9), "scaling is 9"},
        {CONFIG(RY_F32, .ndims = 2, .extents = {4, 4}, .modes = {4, 5}), "modes[1] is 5"},
        {CONFIG(RY_F32, .ndims = 1, .extents = {4}, .modes = {-1}), "modes[0] is -1"},
        {CONFIG(RY_F32, .ndims = 1, .sign = 2), "sign is 2"},
        {CONFIG(RY_F32, .ndims = 1, .extents = {4}, .grid = {.strides = {-1}}), "grid is negative"},
        {CONFIG(RY_F32, .ndims = 1, .extents = {4}, .grid = {.strides = {INT64_MAX}}), "too large"},
        {CONFIG(RY_F32, .ndims = 1, 1, {8}, {2}, .spectrum = {.batch_strides = {4}}),
         "spectrum's dimensions overlap"},
    };
    ry_fft_plan *plan = NULL;
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_fails(ry_fft_create(test_rt, &cases[i].config, &plan), RY_ERR_ARGUMENT, cases[i].words);
    assert_fails(ry_fft_create(test_rt, NULL, &plan), RY_ERR_ARGUMENT, "config is NULL");
    assert_null(plan);
}

static void bad_runs_are_refused_and_nothing_is_written(void **state)
{
    (void)state;
    if (!can_transform(RY_DEVICE))
        skip();
    ry_fft_plan *plan, *in_place;
    assert_ok(ry_fft_create(test_rt, &CONFIG(RY_F64, .ndims = 1, .extents = {4}, .sign = -1), &plan));
    assert_ok(ry_fft_create(test_rt, &CONFIG(RY_F64, .ndims = 1, .extents = {4}, .in_place = 1), &in_place));
    const guarded array = guarded_make(RY_DEVICE, 0, 128);
    char *data = array.data;
    assert_fails(ry_fft_run(NULL, -1, data, data + 64, NULL), RY_ERR_ARGUMENT, "plan is NULL");
    assert_fails(ry_fft_run(plan, 1, data, data + 64, NULL), RY_ERR_ARGUMENT, "for sign -1 alone");
    assert_fails(ry_fft_run(plan, -1, NULL, data, NULL), RY_ERR_ARGUMENT, "in is NULL");
    assert_fails(ry_fft_run(plan, -1, data, data, NULL), RY_ERR_ARGUMENT, "plan with in_place");
    assert_fails(ry_fft_run(plan, -1, data, data + 16, NULL), RY_ERR_ARGUMENT, "overlap");
    assert_fails(ry_fft_run(plan, -1, data, data + 368, NULL), RY_ERR_ARGUMENT, "allocation ends");
    assert_fails(ry_fft_run(in_place, 1, data, data + 64, NULL), RY_ERR_ARGUMENT, "in is not out");
    assert_fails(ry_fft_real(test_rt, RY_CF64, 1, (int64_t[]){4}, -1, data, data), RY_ERR_ARGUMENT,
                 "real data");
    guarded_finish_untouched(&array);
    ry_fft_destroy(plan);
    ry_fft_destroy(in_place);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_configs_match_a_direct_dft),
        cmocka_unit_test(dealiased_configs_match_a_direct_dft),
        cmocka_unit_test(host_arrays_can_go_through_the_gpu),
        cmocka_unit_test(chosen_configs_match_a_direct_dft),
        cmocka_unit_test(prime_batches_match_a_direct_dft),
        cmocka_unit_test(wide_columns_match_a_direct_dft),
        cmocka_unit_test(one_line_calls_tell_their_plans_apart),
        cmocka_unit_test(scratch_is_counted_in_bytes_of_64_bits),
        cmocka_unit_test(an_empty_batch_does_nothing),
        cmocka_unit_test(bad_configs_are_refused),
        cmocka_unit_test(bad_runs_are_refused_and_nothing_is_written),
    };
    return run_on_backends(tests);
}
