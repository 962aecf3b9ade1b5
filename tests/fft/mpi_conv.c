/* Distributed convolution plans. */
#include "tests/fft/conv_check.h"

static void random_boxes_match_the_definitions(void **state)
{
    (void)state;
    uint64_t seed = 3;
    for (int i = 0; i < (ry_get_backend(test_rt) == RY_BACKEND_CPU ? 60 : 6); i++) {
        const ry_conv_config config = conv_random_config(true, &seed);
        conv_check_config(&config, 2, &seed);
    }
}

static void slabs_match_the_definitions(void **state)
{
    (void)state;
    const struct {
        ry_conv_config config;
        int axis, owners; /* The ranks past `owners` hold nothing. */
    } cases[] = {
        {CONV_CONFIG(RY_F64, 3, {16, 12, 20}, {RY_OPEN, RY_OPEN, RY_OPEN}, .form = RY_CONV_KERNEL,
                     .real_multiplier = true),
         0, 4},
        {CONV_CONFIG(RY_CF32, 3, {18, 16, 14}, .fields = 2, .ghosts = {{1, 1, 1}, {2, 2, 2}}), 2, 2},
        {CONV_CONFIG(RY_F32, 2, {50, 64, 1}, .boundaries = {RY_OPEN, RY_PERIODIC}), 1, 3},
    };
    uint64_t seed = 4;
    for (size_t i = 0; i < COUNT(cases); i++) {
        ry_conv_config config = cases[i].config;
        const int owners = cases[i].owners < test_ranks ? cases[i].owners : test_ranks;
        config.distributed = true;
        if (test_rank < owners) {
            config.box = (ry_box){.extents = {config.extents[0], config.extents[1], config.extents[2]}};
            assert_ok(ry_box_split(&config.box, cases[i].axis, test_rank, owners));
        }
        conv_check_config(&config, CONV_SOURCES, &seed);
    }
}

/* The other ranks make no call at all. */
static void a_local_plan_needs_no_other_rank(void **state)
{
    (void)state;
    uint64_t seed = 5;
    if (test_rank == test_ranks - 1)
        conv_check_config(&CONV_CONFIG(RY_F64, 2, {6, 5}, {RY_OPEN}, .form = RY_CONV_KERNEL), CONV_SOURCES,
                          &seed);
}

static void one_ranks_bad_call_fails_all_and_changes_nothing(void **state)
{
    (void)state;
    conv_check_bad_configs(true);
    conv_check_bad_spectra(true);
    conv_check_bad_kernels(true);
    conv_check_bad_runs(true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_boxes_match_the_definitions),
        cmocka_unit_test(slabs_match_the_definitions),
        cmocka_unit_test(a_local_plan_needs_no_other_rank),
        cmocka_unit_test(one_ranks_bad_call_fails_all_and_changes_nothing),
    };
    return run_on_backends_with_mpi(tests);
}
