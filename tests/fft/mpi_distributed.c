/* Distributed plans against a direct DFT, and their refusals, which every rank must see. */
#include "tests/fft/oracle.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_RANKS = 64 };

static ry_dist_fft_config slabs(int64_t n0, int64_t n1, int64_t n2, int grid_axis, int spectrum_axis)
{
    const ry_box whole = {.extents = {n0, n1, n2}};
    ry_dist_fft_config config = {sizeof config, RY_CF64, RY_DEVICE, {n0, n1, n2}, whole, whole};
    assert_ok(ry_box_split(&config.grid, grid_axis, test_rank, test_ranks));
    assert_ok(ry_box_split(&config.spectrum, spectrum_axis, test_rank, test_ranks));
    return config;
}

static bool is_last_rank(void)
{
    return test_rank == test_ranks - 1;
}

/* Ranks make their own choices of placement and alignment. */
static void check_run(ry_dist_fft *plan, const ry_dist_fft_config *config, int sign, uint64_t *seed)
{
    problem made = problem_make(config->type, sign, config->extents, seed);
    uint64_t own_seed = test_random(seed) + (uint64_t)test_rank;
    const ry_box *from = sign == RY_FFT_FORWARD ? &config->grid : &config->spectrum;
    const ry_box *to = sign == RY_FFT_FORWARD ? &config->spectrum : &config->grid;
    const size_t in_bytes = box_bytes(config->type, from), out_bytes = box_bytes(config->type, to);
    const bool in_place = test_random_below(&own_seed, 2);
    const size_t offset = test_random_below(&own_seed, 2) ? 0 : (size_t)1 << test_random_below(&own_seed, 4);
    const guarded in =
        guarded_make(config->space, offset, in_place && out_bytes > in_bytes ? out_bytes : in_bytes);
    const guarded out = in_place ? in : guarded_make(config->space, offset, out_bytes);
    void *input = problem_input(&made, from);
    guarded_write(&in, input, in_bytes);
    assert_ok(
        ry_dist_fft_run(plan, sign, in.bytes != 0 ? in.data : NULL, out.bytes != 0 ? out.data : NULL, NULL));
    assert_transformed(&made, from, &in, to, &out);
    free(input);
    problem_free(&made);
}

static void check_config(const ry_dist_fft_config *config, uint64_t *seed)
{
    ry_dist_fft *plan;
    if (!can_transform(config->space))
        skip();
    assert_ok(ry_dist_fft_create(test_rt, config, &plan));
    check_run(plan, config, RY_FFT_FORWARD, seed);
    check_run(plan, config, RY_FFT_BACKWARD, seed);
    ry_dist_fft_destroy(plan);
}

static void random_boxes_match_a_direct_dft(void **state)
{
    (void)state;
    uint64_t seed = 6;
    for (int trial = 0; trial < 48; trial++) {
        ry_dist_fft_config config = RY_DIST_FFT_CONFIG_INIT;
        ry_box whole = {0}, layout[MOST_RANKS];
        for (int axis = 0; axis < 3; axis++)
            config.extents[axis] = whole.extents[axis] = 1 + test_random_below(&seed, 7);
        config.type = trial % 2 ? RY_CF32 : RY_CF64;
        config.space = trial % 5 == 4 && can_transform(RY_HOST) ? RY_HOST : RY_DEVICE;
        random_layout(&seed, &whole, test_ranks, layout);
        config.grid = layout[test_rank];
        if (trial % 3 != 0)
            random_layout(&seed, &whole, test_ranks, layout);
        config.spectrum = layout[test_rank];
        check_config(&config, &seed);
    }
}

/* Extents of 1 and 0, fewer planes than ranks, and extents that the ranks do not divide. */
static void awkward_slabs_match_a_direct_dft(void **state)
{
    (void)state;
    static const int64_t shapes[][3] = {{98, 1, 1}, {1, 97, 1}, {8, 8, 1}, {6, 5, 4},
                                        {3, 2, 3},  {1, 1, 1},  {4, 0, 4}};
    static const int axes[][2] = {{0, 1}, {0, 0}, {1, 0}, {1, 1}, {2, 1}};
    uint64_t seed = 7;
    for (size_t i = 0; i < COUNT(shapes); i++)
        for (size_t j = 0; j < COUNT(axes); j++) {
            const ry_dist_fft_config config =
                slabs(shapes[i][0], shapes[i][1], shapes[i][2], axes[j][0], axes[j][1]);
            check_config(&config, &seed);
        }
}

static void pencils_match_a_direct_dft(void **state)
{
    (void)state;
    uint64_t seed = 8;
    const int rows = test_ranks % 2 == 0 ? 2 : 1;
    static const int64_t shapes[][3] = {{20, 18, 12}, {12, 10, 1}};
    for (size_t i = 0; i < COUNT(shapes); i++) {
        ry_dist_fft_config config = slabs(shapes[i][0], shapes[i][1], shapes[i][2], 0, 0);
        config.grid = (ry_box){.extents = {shapes[i][0], shapes[i][1], shapes[i][2]}};
        assert_ok(ry_box_split(&config.grid, 0, test_rank % rows, rows));
        assert_ok(ry_box_split(&config.grid, 1, test_rank / rows, test_ranks / rows));
        config.spectrum = config.grid;
        check_config(&config, &seed);
    }
}

static void the_description_gives_the_steps(void **state)
{
    (void)state;
    if (!can_transform(RY_DEVICE))
        skip();
    const ry_dist_fft_config config = slabs(8, 8, 8, 0, 1);
    const char *steps = test_ranks == 1 ? "transform 0 1 2" : "transform 1 2, exchange, transform 0; ";
    ry_dist_fft *plan;
    assert_ok(ry_dist_fft_create(test_rt, &config, &plan));
    assert_memory_equal(ry_dist_fft_describe(plan), steps, strlen(steps));
    ry_dist_fft_destroy(plan);
}

/* The input reaches pinned memory behind copies that keep the stream busy. */
static void a_host_plan_follows_the_stream(void **state)
{
    (void)state;
    if (!can_transform(RY_HOST))
        skip();
    enum { BUSY_BYTES = 1 << 24 };
    ry_dist_fft_config config = slabs(8, 8, 8, 0, 0);
    config.space = RY_HOST;
    uint64_t seed = 11;
    problem made = problem_make(config.type, RY_FFT_FORWARD, config.extents, &seed);
    const size_t bytes = box_bytes(config.type, &config.grid);
    void *input = problem_input(&made, &config.grid), *source = test_upload(input, bytes), *pinned, *busy;
    ry_dist_fft *plan;
    assert_ok(ry_dist_fft_create(test_rt, &config, &plan));
    assert_ok(ry_alloc(test_rt, BUSY_BYTES, &busy));
    assert_ok(ry_alloc_pinned(test_rt, BUSY_BYTES, &pinned));
    for (int i = 0; i < 8; i++)
        assert_ok(ry_copy_async(test_rt, pinned, busy, BUSY_BYTES, NULL));
    assert_ok(ry_copy_async(test_rt, pinned, source, bytes, NULL));
    assert_ok(ry_dist_fft_run(plan, RY_FFT_FORWARD, pinned, input, NULL));
    assert_true(problem_matches(&made, &config.spectrum, input));
    ry_dist_fft_destroy(plan);
    assert_ok(ry_free_pinned(test_rt, pinned));
    assert_ok(ry_free(test_rt, busy));
    assert_ok(ry_free(test_rt, source));
    free(input);
    problem_free(&made);
}

/* Only the last rank passes `bad`. */
static void assert_refused(const ry_dist_fft_config *bad, const char *words)
{
    const ry_dist_fft_config good = slabs(8, 8, 8, 0, 1);
    ry_dist_fft *plan = NULL;
    assert_fails(ry_dist_fft_create(test_rt, is_last_rank() ? bad : &good, &plan), RY_ERR_ARGUMENT, words);
    assert_null(plan);
}

#define ASSERT_CHANGE_REFUSED(change, words)           \
    do {                                               \
        ry_dist_fft_config bad = slabs(8, 8, 8, 0, 1); \
        (change);                                      \
        assert_refused(&bad, words);                   \
    } while (0)

static void one_ranks_bad_config_fails_all(void **state)
{
    (void)state;
    assert_refused(NULL, "config is NULL");
    ASSERT_CHANGE_REFUSED(bad.size = 0, "config->size");
    ASSERT_CHANGE_REFUSED(bad.type = RY_F64, "complex to complex");
    ASSERT_CHANGE_REFUSED(bad.space = (ry_space)7, "space is 7");
    ASSERT_CHANGE_REFUSED(bad.extents[1] = -8, "extents[1] is negative");
    ASSERT_CHANGE_REFUSED(bad.extents[1] = INT64_MAX, "too large");
    ASSERT_CHANGE_REFUSED(bad.grid.extents[2] = -1, "grid.extents[2] is negative");
    ASSERT_CHANGE_REFUSED(bad.grid.extents[2] = INT64_MAX, "grid box leaves the array");
    ASSERT_CHANGE_REFUSED(bad.grid.start[1] = -1, "grid box leaves the array");
    ASSERT_CHANGE_REFUSED(bad.spectrum.start[0] = INT64_MAX, "spectrum box leaves the array");
    ASSERT_CHANGE_REFUSED(bad.grid.extents[2] = 7, "grid boxes leave a gap");
    ASSERT_CHANGE_REFUSED(bad.spectrum.extents[0] = 0, "spectrum boxes leave a gap");
    const ry_dist_fft_config good = slabs(8, 8, 8, 0, 1);
    ry_dist_fft *plan;
    assert_fails(ry_dist_fft_create(test_rt, &good, is_last_rank() ? NULL : &plan), RY_ERR_ARGUMENT,
                 "plan is NULL");
    if (test_ranks == 1)
        return;
    ASSERT_CHANGE_REFUSED(bad.type = RY_CF32, "disagree on type");
    ASSERT_CHANGE_REFUSED(bad.extents[2] = 9, "disagree on extents[2]: 8 and 9");
    /* This overlap comes with a gap of the same size. */
    ASSERT_CHANGE_REFUSED(bad.grid.start[0] = 0, "grid boxes of ranks 0 and");
    ASSERT_CHANGE_REFUSED(bad.spectrum.start[1] = 1, "overlap at (0, 1, 0)");
}

static void one_ranks_bad_run_fails_all_and_writes_nothing(void **state)
{
    (void)state;
    if (!can_transform(RY_DEVICE))
        skip();
    const ry_dist_fft_config config = slabs(8, 8, 8, 0, 1);
    const bool last = is_last_rank();
    ry_dist_fft *plan;
    assert_ok(ry_dist_fft_create(test_rt, &config, &plan));
    const guarded source = guarded_make(RY_DEVICE, 0, box_bytes(RY_CF64, &config.grid));
    const guarded target = guarded_make(RY_DEVICE, 0, box_bytes(RY_CF64, &config.spectrum));
    char *in = source.data, *out = target.data, host[8 * 8 * 8 * 16];
    assert_fails(ry_dist_fft_run(NULL, -1, in, out, NULL), RY_ERR_ARGUMENT, "plan is NULL");
    assert_fails(ry_dist_fft_run(plan, last ? 2 : -1, in, out, NULL), RY_ERR_ARGUMENT, "sign is 2");
    assert_fails(ry_dist_fft_run(plan, -1, last ? NULL : in, out, NULL), RY_ERR_ARGUMENT, "in is NULL");
    assert_fails(ry_dist_fft_run(plan, -1, in, last ? NULL : out, NULL), RY_ERR_ARGUMENT, "out is NULL");
    assert_fails(ry_dist_fft_run(plan, -1, in, last ? in + 16 : out, NULL), RY_ERR_ARGUMENT, "overlap");
    assert_fails(ry_dist_fft_run(plan, -1, in, last ? out + 512 : out, NULL), RY_ERR_ARGUMENT,
                 "allocation ends");
    if (test_ranks > 1)
        assert_fails(ry_dist_fft_run(plan, last ? 1 : -1, in, out, NULL), RY_ERR_ARGUMENT,
                     "forward on rank 0");
    if (ry_get_backend(test_rt) == RY_BACKEND_CUDA)
        assert_fails(ry_dist_fft_run(plan, -1, in, last ? host : out, NULL), RY_ERR_ARGUMENT,
                     "in host memory");
    guarded_finish_untouched(&source);
    guarded_finish_untouched(&target);
    uint64_t seed = 9;
    check_run(plan, &config, RY_FFT_FORWARD, &seed);
    ry_dist_fft_destroy(plan);
}

/* The work array of 2^48 bytes cannot be had, and only the ranks that hold the data ask for it. */
static void some_ranks_out_of_memory_fail_all(void **state)
{
    (void)state;
    if (test_ranks == 1)
        skip();
    const ry_box whole = {.extents = {1 << 15, 1 << 15, 1 << 14}}, none = {0};
    ry_dist_fft_config config = slabs(whole.extents[0], whole.extents[1], whole.extents[2], 0, 0);
    config.grid = test_rank == 0 ? whole : none;
    config.spectrum = test_rank == 1 ? whole : none;
    ry_dist_fft *plan;
    assert_fails(ry_dist_fft_create(test_rt, &config, &plan), RY_ERR_MEMORY, "cannot allocate");
}

static void a_plan_on_a_subcommunicator_outlives_its_runtime(void **state)
{
    (void)state;
    if (!can_transform(RY_DEVICE))
        skip();
    MPI_Comm half;
    int rank, ranks;
    MPI_Comm_split(MPI_COMM_WORLD, test_rank % 2, -test_rank, &half);
    MPI_Comm_rank(half, &rank);
    MPI_Comm_size(half, &ranks);
    const ry_box whole = {.extents = {5, 4 + test_rank % 2, 3}};
    ry_dist_fft_config config = {sizeof config, RY_CF32, RY_DEVICE, {5, whole.extents[1], 3}, whole, whole};
    assert_ok(ry_box_split(&config.grid, 0, rank, ranks));
    assert_ok(ry_box_split(&config.spectrum, 2, rank, ranks));
    ry_options options = RY_OPTIONS_INIT;
    options.backend = ry_get_backend(test_rt);
    ry_runtime *rt;
    ry_dist_fft *plan;
    assert_ok(runtime_init(half, &options, &rt));
    assert_ok(ry_dist_fft_create(rt, &config, &plan));
    assert_ok(runtime_finalize(rt));
    MPI_Comm_free(&half);
    uint64_t seed = 10;
    check_run(plan, &config, RY_FFT_FORWARD, &seed);
    ry_dist_fft_destroy(plan);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_boxes_match_a_direct_dft),
        cmocka_unit_test(awkward_slabs_match_a_direct_dft),
        cmocka_unit_test(pencils_match_a_direct_dft),
        cmocka_unit_test(the_description_gives_the_steps),
        cmocka_unit_test(a_host_plan_follows_the_stream),
        cmocka_unit_test(one_ranks_bad_config_fails_all),
        cmocka_unit_test(one_ranks_bad_run_fails_all_and_writes_nothing),
        cmocka_unit_test(some_ranks_out_of_memory_fail_all),
        cmocka_unit_test(a_plan_on_a_subcommunicator_outlives_its_runtime),
    };
    return run_on_backends_with_mpi(tests);
}
