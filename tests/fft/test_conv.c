/* Local convolution plans. */
#include "fft/spectral.h"
#include "runtime/runtime.h"
#include "tests/fft/conv_check.h"
#include "tests/fft/spectral_check.h"

#include <math.h>

#define OPEN_3                    \
    {                             \
        RY_OPEN, RY_OPEN, RY_OPEN \
    }

static void random_plans_match_their_definitions(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < (ry_get_backend(test_rt) == RY_BACKEND_CPU ? 250 : 24); i++) {
        const ry_conv_config config = conv_random_config(false, &seed);
        conv_check_config(&config, 2, &seed);
    }
}

static void chosen_plans_match_their_definitions(void **state)
{
    (void)state;
    const ry_conv_config configs[] = {
        CONV_CONFIG(RY_F64, 3, {5, 7, 3}, OPEN_3, .form = RY_CONV_KERNEL, .real_multiplier = true),
        CONV_CONFIG(RY_CF32, 3, {3, 5, 7}, {RY_OPEN, RY_PERIODIC, RY_OPEN}, .fields = 2,
                    .form = RY_CONV_KERNEL),
        CONV_CONFIG(RY_F32, 3, {20, 24, 32}, OPEN_3, .real_multiplier = true, .tune_seconds = 0.05),
        CONV_CONFIG(RY_CF64, 3, {27, 32, 40}, .ghosts = {{1, 1, 1}, {1, 1, 1}}),
        CONV_CONFIG(RY_F64, 2, {101, 270}, {RY_PERIODIC, RY_OPEN}, .form = RY_CONV_KERNEL),
        CONV_CONFIG(RY_F32, 1, {1 << 15}, {RY_OPEN}, .fields = 2),
        /* A prime above 31 keeps these from the GPU's own kernels. */
        CONV_CONFIG(RY_F64, 3, {3, 37, 4}, OPEN_3, .fields = 2, .real_multiplier = true),
        CONV_CONFIG(RY_F32, 3, {4, 6, 41}, {RY_OPEN, RY_PERIODIC, RY_PERIODIC}, .fields = 1),
    };
    uint64_t seed = 2;
    for (size_t i = 0; i < COUNT(configs); i++)
        conv_check_config(&configs[i], CONV_SOURCES, &seed);
}

static void give_one(const int64_t *at, void *context, double *value)
{
    (void)at;
    (void)context;
    value[0] = 1;
}

static void give_nan_at_the_origin(const int64_t *at, void *context, double *value)
{
    (void)context;
    value[0] = 1;
    value[1] = at[0] == 0 ? NAN : 0;
}

/* It is in a part that is otherwise dropped, as not Hermitian. */
static void a_nan_in_the_multiplier_spoils_the_result(void **state)
{
    (void)state;
    enum { N = 37 };
    ry_conv *plan;
    assert_ok(ry_conv_create(test_rt, &CONV_CONFIG(RY_F64, 1, {N}, .fields = 1), &plan));
    assert_ok(ry_conv_set_multiplier(plan, &(ry_conv_multiplier){sizeof(ry_conv_multiplier), RY_CF64,
                                                                 .function = give_nan_at_the_origin}));
    double values[N] = {1};
    void *array = test_upload(values, sizeof values);
    assert_ok(ry_conv_run(plan, array, array, NULL));
    assert_ok(ry_copy(test_rt, values, array, sizeof values));
    for (int i = 0; i < N; i++)
        assert_true(isnan(values[i]));
    assert_ok(ry_free(test_rt, array));
    ry_conv_destroy(plan);
}

static void an_empty_array_is_left_alone(void **state)
{
    (void)state;
    for (ry_conv_form form = RY_CONV_SPECTRUM; form <= RY_CONV_KERNEL; form++) {
        ry_conv *plan;
        assert_ok(ry_conv_create(test_rt, &CONV_CONFIG(RY_CF64, 3, {4, 0, 4}, OPEN_3, .form = form), &plan));
        assert_ok(ry_conv_set_multiplier(
            plan, &(ry_conv_multiplier){sizeof(ry_conv_multiplier), RY_CF64, .function = give_one}));
        const guarded array = guarded_make(RY_DEVICE, 0, 512);
        assert_ok(ry_conv_run(plan, array.data, array.data, NULL));
        assert_ok(ry_conv_run(plan, NULL, NULL, NULL));
        guarded_finish_untouched(&array);
        ry_conv_destroy(plan);
    }
}

/* Each route's memory is its scratch and the caller's array. */
static void an_open_solve_takes_half_the_memory_of_padding(void **state)
{
    (void)state;
    enum { N = 128 };
    spectral_own_table();
    ryi_spectral_spec spec = {RY_CF64, RYI_CONVOLVE, true, true, .scale = 1};
    for (int dim = 0; dim < RYI_FFT_DIMS; dim++)
        spec.dims[dim] =
            dim < 2 ? (ryi_spectral_dim){0, 1, .modes = 1} : (ryi_spectral_dim){2L * N, N, .modes = 2L * N};
    spectral_pack(&spec);
    ryi_spectral_plan *padded;
    assert_ok(ryi_spectral_create_variant(&ryi_spectral_padded, test_rt->device, &spec, 0, &padded));
    const conv_case c = conv_case_create(&CONV_CONFIG(RY_F64, 3, {N, N, N}, OPEN_3, .real_multiplier = true));
    ry_conv_info info = RY_CONV_INFO_INIT;
    assert_ok(ry_conv_query(c.plan, &info));
    const size_t array_bytes = ryi_spectral_bytes(&spec, true);
    assert_in_range(info.scratch_bytes + array_bytes, array_bytes + 1,
                    (padded->scratch_bytes + array_bytes) / 2);
    assert_in_range(info.multiplier_bytes, 1, padded->multiplier_bytes * 5 / 4);
    ry_conv_destroy(c.plan);
    ryi_spectral_destroy(padded);
}

static void bad_calls_are_refused_and_change_nothing(void **state)
{
    (void)state;
    ry_conv *plan;
    assert_fails(ry_conv_create(test_rt, NULL, &plan), RY_ERR_ARGUMENT, "config is NULL");
    conv_check_bad_configs(false);
    conv_check_bad_spectra(false);
    conv_check_bad_kernels(false);
    conv_check_bad_runs(false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_plans_match_their_definitions),
        cmocka_unit_test(chosen_plans_match_their_definitions),
        cmocka_unit_test(a_nan_in_the_multiplier_spoils_the_result),
        cmocka_unit_test(an_empty_array_is_left_alone),
        cmocka_unit_test(an_open_solve_takes_half_the_memory_of_padding),
        cmocka_unit_test(bad_calls_are_refused_and_change_nothing),
    };
    return run_on_backends(tests);
}
