/* Distributed convolution plans. */
#include "tests/fft/conv_check.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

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

static ry_conv_config open_slabs(ry_type type, int64_t n0, int64_t n1, int64_t n2)
{
    ry_conv_config config = CONV_CONFIG(type, 3, {n0, n1, n2}, {RY_OPEN, RY_OPEN, RY_OPEN},
                                        .distributed = true, .box.extents = {n0, n1, n2});
    assert_ok(ry_box_split(&config.box, 0, test_rank, test_ranks));
    return config;
}

/* Large enough that a host takes every stage in several parts. */
static void check_large_slabs(ry_type type, const char *transport, uint64_t *seed)
{
    const ry_conv_config config = open_slabs(type, 40, 30, 36);
    conv_case c = conv_case_create(&config);
    assert_non_null(strstr(ry_conv_describe(c.plan), transport));
    conv_case_multiply(&c, FROM_BOXES, seed);
    for (int run = 0; run < 2; run++)
        conv_case_run(&c, seed);
    ry_conv_destroy(c.plan);
}

static void skip_unless_hosts_choose_their_transport(void)
{
    if (test_ranks == 1 || ry_get_backend(test_rt) != RY_BACKEND_CPU || !can_transform(RY_DEVICE) ||
        getenv("RANKYARD_TRANSPORT") != NULL)
        skip();
}

/* Hosts that share memory fetch the result. Where one cannot, they send it. */
static void hosts_fetch_or_send_the_result(void **state)
{
    (void)state;
    skip_unless_hosts_choose_their_transport();
    uint64_t seed = 6;
    check_large_slabs(RY_F64, "shared memory", &seed);
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    if (test_rank == 1)
        assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 17, usual.rlim_max}), 0);
    check_large_slabs(RY_CF64, "MPI messages where that failed", &seed);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
}

static void hosts_take_half_the_memory_of_padding(void **state)
{
    (void)state;
    skip_unless_hosts_choose_their_transport();
    for (int real = 0; real < 2; real++) {
        const ry_conv_config config = open_slabs(real ? RY_F64 : RY_CF64, 96, 96, 96);
        const conv_case c = conv_case_create(&config);
        ry_conv_info info = RY_CONV_INFO_INIT;
        assert_ok(ry_conv_query(c.plan, &info));
        const size_t bytes = (size_t)ry_box_points(&config.box) * (real ? 8 : 16);
        assert_in_range(info.scratch_bytes, bytes, 8 * bytes / 2);
        ry_conv_destroy(c.plan);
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

static void a_plan_takes_a_multiplier_after_its_runtime_has_ended(void **state)
{
    (void)state;
    if (!can_transform(RY_DEVICE))
        skip();
    const ry_options options = {sizeof options, .backend = ry_get_backend(test_rt), .ranks_per_node = 1};
    const ry_conv_config config = open_slabs(RY_F64, 6, 5, 4);
    ry_runtime *lasting = test_rt;
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    assert_ok(runtime_init(comm, &options, &test_rt));
    conv_case c = conv_case_create(&config);
    assert_ok(runtime_finalize(test_rt));
    MPI_Comm_free(&comm);
    test_rt = lasting;
    uint64_t seed = 9;
    conv_case_multiply(&c, FROM_BOXES, &seed);
    conv_case_run(&c, &seed);
    ry_conv_destroy(c.plan);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_boxes_match_the_definitions),
        cmocka_unit_test(slabs_match_the_definitions),
        cmocka_unit_test(hosts_fetch_or_send_the_result),
        cmocka_unit_test(hosts_take_half_the_memory_of_padding),
        cmocka_unit_test(a_local_plan_needs_no_other_rank),
        cmocka_unit_test(a_plan_takes_a_multiplier_after_its_runtime_has_ended),
        cmocka_unit_test(one_ranks_bad_call_fails_all_and_changes_nothing),
    };
    return run_on_backends_with_mpi(tests);
}
