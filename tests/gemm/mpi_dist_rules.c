/* What block-cyclic plans refuse, which every rank must hear of, and their descriptors and sync infos. */
#include "tests/gemm/mpi_dist_trial.h"

#include <stdlib.h>
#include <string.h>

static bool is_last_rank(void)
{
    return test_rank == test_ranks - 1;
}

/* Each matrix has room to spare, so that a small change leaves the config valid on its own. */
static ry_dist_gemm_config roomy_config(void)
{
    ry_dist_gemm_config config = plain_config('N', 'N', 24, 24, 24, 4);
    config.m = config.n = config.k = 20;
    return config;
}

static void assert_refused(const ry_dist_gemm_config *config, ry_status status, const char *words)
{
    ry_dist_gemm *plan = NULL;
    size_t bytes = 123;
    assert_fails(ry_dist_gemm_create(test_rt, config, &plan), status, words);
    assert_null(plan);
    assert_fails(ry_dist_gemm_workspace(test_rt, config, &bytes, NULL), status, words);
    assert_int_equal(bytes, 123);
}

#define assert_refused_if(condition, change, words)      \
    do {                                                 \
        ry_dist_gemm_config config = roomy_config();     \
        if (condition)                                   \
            config.change;                               \
        assert_refused(&config, RY_ERR_ARGUMENT, words); \
    } while (0)

static void bad_configs_are_refused(void **state)
{
    (void)state;
    assert_refused_if(true, type = RY_F16, "type");
    assert_refused_if(true, op_b = 'X', "op_b");
    assert_refused_if(true, k = -1, "config.k");
    assert_refused_if(true, m = 25, "leaves it");
    assert_refused_if(true, b.offset[1] = 5, "config.b leaves it");
    assert_refused_if(true, a.offset[0] = -1, "offset");
    assert_refused_if(true, a.offset[0] = INT64_MAX, "offset");
    assert_refused_if(true, c.block[1] = 0, "block");
    assert_refused_if(true, c.first_block[0] = -1, "first_block");
    assert_refused_if(true, a.source[0] = config.grid[0], "source");
    assert_refused_if(true, a.source[1] = -2, "source");
    assert_refused_if(true, b.reserved[2] = 1, "reserved");
    assert_refused_if(true, grid[0] = 0, "grid");
    assert_refused_if(true, grid[1] = test_ranks + 1, "grid");
}

static void one_rank_s_mistake_reaches_all(void **state)
{
    (void)state;
    assert_refused_if(is_last_rank(), a.ld = 1, "ld");
    assert_refused_if(is_last_rank(), c.space = (ry_space)7, "space");
    assert_refused_if(is_last_rank(), position[0] = config.grid[0], "position");
    assert_refused_if(is_last_rank(), position[0] = config.position[1] = -1, "position");
    assert_refused_if(is_last_rank(), size = 0, "config");
}

static void ranks_that_disagree_are_refused(void **state)
{
    (void)state;
    if (test_ranks == 1)
        skip();
    assert_refused_if(is_last_rank(), type = RY_CF32, "type");
    assert_refused_if(is_last_rank(), op_a = 'T', "op_a");
    assert_refused_if(is_last_rank(), m = 19, "disagree on config.m");
    assert_refused_if(is_last_rank(), n = 0, "disagree on config.n");
    assert_refused_if(test_rank == 0, k = 21, "disagree on config.k");
    assert_refused_if(is_last_rank(), a.extents[1] = 23, "extents");
    assert_refused_if(is_last_rank(), b.block[0] = 5, "block");
    assert_refused_if(is_last_rank(), c.first_block[1] = 2, "first_block");
    assert_refused_if(is_last_rank(), c.source[0] = 1, "source");
    assert_refused_if(is_last_rank(), c.offset[1] = 1, "offset");
    assert_refused_if(is_last_rank(), position[0] = config.position[1] = 0, "both have");
}

static void spellings_of_one_config_agree(void **state)
{
    (void)state;
    ry_dist_gemm_config config = plain_config('N', 'T', 20, 21, 22, 4);
    if (is_last_rank()) {
        config.op_a = 0;
        config.op_b = 't';
        config.c.first_block[0] = 4;
    }
    check_config(test_rt, &config, &(uint64_t){1});
}

static void a_cap_that_is_too_low_is_refused_with_one_that_works(void **state)
{
    (void)state;
    ry_dist_gemm_config config = plain_config('T', 'T', 7, 6, 5, 2);
    config.workspace_limit = is_last_rank() ? 1 : 0;
    assert_refused(&config, RY_ERR_MEMORY, "workspace_limit is 1");
    const char *need = strstr(ry_error_message(), "needs ");
    assert_non_null(need);
    config.workspace_limit = strtoul(need + strlen("needs "), NULL, 10);
    check_config(test_rt, &config, &(uint64_t){4});
}

/* Creation would never end if it visited every block. */
static void a_plan_for_very_many_unlike_blocks_is_made(void **state)
{
    (void)state;
    const int64_t n = (int64_t)1 << 44;
    ry_dist_gemm_config config = plain_config('N', 'N', 7, n, 7, 3);
    config.c.block[1] = n;
    config.workspace_limit = 1 << 20;
    ry_dist_gemm *plan;
    assert_ok(ry_dist_gemm_create(test_rt, &config, &plan));
    ry_dist_gemm_destroy(plan);
}

static void a_refused_run_leaves_c_and_the_plan_intact(void **state)
{
    (void)state;
    static const int64_t shapes[][3] = {{90, 16, 80}, {16, 90, 80}, {90, 80, 16}};
    static const char *const words[] = {"alpha", "beta", "args.a", "args.b", "args.c", "args", "host memory"};
    for (size_t shape = 0; shape < COUNT(shapes); shape++) {
        const ry_dist_gemm_config config =
            plain_config('N', 'N', shapes[shape][0], shapes[shape][1], shapes[shape][2], 4);
        ry_dist_gemm *plan;
        assert_ok(ry_dist_gemm_create(test_rt, &config, &plan));
        for (size_t mistake = 0; mistake < COUNT(words) - !on_gpu(); mistake++) {
            dist_trial trial;
            trial_begin(&trial, &config, 1, 0.5, mistake);
            ry_dist_gemm_args bad[COUNT(words)];
            for (size_t i = 0; i < COUNT(bad); i++)
                bad[i] = trial.args;
            bad[0].alpha = bad[1].beta = bad[2].a = bad[3].b = bad[4].c = NULL;
            bad[5].size = 0;
            bad[6].b = trial.parts[PART_B].before;
            assert_fails(ry_dist_gemm_run(plan, is_last_rank() ? &bad[mistake] : &trial.args),
                         RY_ERR_ARGUMENT, words[mistake]);
            trial_assert_untouched(&trial);
        }
        check_run(plan, &config, 1, 0.5, 2);
        ry_dist_gemm_destroy(plan);
    }
}

/* Ranks that skipped the product would leave the others waiting. */
static void ranks_that_disagree_on_alpha_are_refused(void **state)
{
    (void)state;
    if (test_ranks == 1)
        skip();
    const ry_dist_gemm_config config = roomy_config();
    ry_dist_gemm *plan;
    dist_trial trial;
    assert_ok(ry_dist_gemm_create(test_rt, &config, &plan));
    trial_begin(&trial, &config, is_last_rank() ? 0 : 1, 0.5, 3);
    assert_fails(ry_dist_gemm_run(plan, &trial.args), RY_ERR_ARGUMENT, "alpha");
    trial_assert_untouched(&trial);
    ry_dist_gemm_destroy(plan);
}

static void a_result_on_top_of_an_input_is_refused(void **state)
{
    (void)state;
    const ry_dist_gemm_config config = roomy_config();
    ry_dist_gemm *plan;
    dist_trial trial;
    assert_ok(ry_dist_gemm_create(test_rt, &config, &plan));
    trial_begin(&trial, &config, 1, 0.5, 5);
    if (is_last_rank())
        trial.args.b = trial.args.c;
    assert_fails(ry_dist_gemm_run(plan, &trial.args), RY_ERR_ARGUMENT, "overlaps args.b");
    trial_assert_untouched(&trial);
    ry_dist_gemm_destroy(plan);
}

static void null_plans_are_harmless(void **state)
{
    (void)state;
    const ry_dist_gemm_args args = RY_DIST_GEMM_ARGS_INIT;
    assert_fails(ry_dist_gemm_run(NULL, &args), RY_ERR_ARGUMENT, "plan");
    assert_string_equal(ry_dist_gemm_describe(NULL), "");
    ry_dist_gemm_destroy(NULL);
}

static void descriptors_are_read_entry_by_entry(void **state)
{
    (void)state;
    ry_dist_matrix x;
    int64_t extents[2];
    assert_ok(
        ry_dist_matrix_from_descriptor((int[]){2, 0, 30, 40, 2, 3, 5, 6, 1, -1, 17}, 7, 8, RY_HOST, &x));
    const ry_dist_matrix expected = {{30, 40}, {5, 6}, {2, 3}, {1, RY_REPLICATED}, {6, 7}, .ld = 17};
    assert_memory_equal(&x, &expected, offsetof(ry_dist_matrix, space));
    assert_int_equal(x.space, RY_HOST);
    /* Rows 2-6, 12-16 and 22-26. */
    assert_ok(ry_dist_matrix_local_extents(&x, (int[]){2, 3}, (int[]){0, 2}, extents));
    assert_true(extents[0] == 15 && extents[1] == 40);
    assert_fails(ry_dist_matrix_local_extents(&x, (int[]){2, 3}, (int[]){2, 0}, extents), RY_ERR_ARGUMENT,
                 "position");

    assert_fails(ry_dist_matrix_from_descriptor((int[]){501, 0, 9, 9, 2, 2, 0, 0, 9}, 1, 1, RY_HOST, &x),
                 RY_ERR_ARGUMENT, "501");
    assert_fails(ry_dist_matrix_from_descriptor(NULL, 1, 1, RY_HOST, &x), RY_ERR_ARGUMENT, "descriptor");
    assert_memory_equal(&x, &expected, offsetof(ry_dist_matrix, space));
}

static void a_matrix_gives_its_part_s_sync_info(void **state)
{
    (void)state;
    ry_dist_matrix matrix = roomy_config().c;
    double host[24 * 24] = {0};
    void *device = test_upload(host, sizeof host);
    ry_sync own = RY_SYNC_INIT, found = RY_SYNC_INIT;
    assert_ok(ry_sync_create(test_rt, &own));
    assert_ok(ry_sync_attach(test_rt, device, sizeof host, &own));
    assert_ok(ry_sync_of_matrix(test_rt, &matrix, device, &found));
    assert_true(found.stream == own.stream && found.event == own.event);
    assert_ok(ry_sync_of_device_matrix(test_rt, &matrix, device, &found));
    assert_true(found.stream == own.stream && found.event == own.event);

    /* An empty part on the device has the thread's stream. */
    assert_ok(ry_set_stream(test_rt, own.stream));
    assert_ok(ry_sync_of_device_matrix(test_rt, &matrix, NULL, &found));
    assert_true(found.stream == own.stream && (found.has_stream || !on_gpu()));
    assert_ok(ry_set_stream(test_rt, NULL));

    matrix.space = RY_HOST;
    const void *const on_host[] = {host, NULL};
    for (size_t i = 0; i < COUNT(on_host); i++) {
        assert_ok(ry_sync_of_matrix(test_rt, &matrix, on_host[i], &found));
        assert_false(found.has_stream);
        if (on_gpu())
            assert_fails(ry_sync_of_device_matrix(test_rt, &matrix, on_host[i], &found), RY_ERR_ARGUMENT,
                         "host");
    }
    assert_fails(ry_sync_of_matrix(test_rt, NULL, host, &found), RY_ERR_ARGUMENT, "matrix");
    assert_ok(ry_free(test_rt, device));
    assert_ok(ry_sync_destroy(test_rt, &own));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_configs_are_refused),
        cmocka_unit_test(one_rank_s_mistake_reaches_all),
        cmocka_unit_test(ranks_that_disagree_are_refused),
        cmocka_unit_test(spellings_of_one_config_agree),
        cmocka_unit_test(a_cap_that_is_too_low_is_refused_with_one_that_works),
        cmocka_unit_test(a_plan_for_very_many_unlike_blocks_is_made),
        cmocka_unit_test(a_refused_run_leaves_c_and_the_plan_intact),
        cmocka_unit_test(ranks_that_disagree_on_alpha_are_refused),
        cmocka_unit_test(a_result_on_top_of_an_input_is_refused),
        cmocka_unit_test(null_plans_are_harmless),
        cmocka_unit_test(descriptors_are_read_entry_by_entry),
        cmocka_unit_test(a_matrix_gives_its_part_s_sync_info),
    };
    return run_on_backends_with_mpi(tests);
}
