/* Distributed plans against a direct DFT, and their refusals, which every rank must see. */
#include "tests/fft/dist_check.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static ry_dist_fft_config slabs(int64_t n0, int64_t n1, int64_t n2, int grid_axis, int spectrum_axis)
{
    const ry_box whole = {.extents = {n0, n1, n2}};
    ry_dist_fft_config config = {sizeof config, RY_CF64, .extents = {n0, n1, n2}, .grid = whole,
                                 .spectrum = whole};
    assert_ok(ry_box_split(&config.grid, grid_axis, test_rank, test_ranks));
    assert_ok(ry_box_split(&config.spectrum, spectrum_axis, test_rank, test_ranks));
    return config;
}

static bool is_last_rank(void)
{
    return test_rank == test_ranks - 1;
}

static ry_dist_fft_config suggested(ry_type type, int64_t n0, int64_t n1, int64_t n2, ry_spectrum_order order)
{
    ry_dist_fft_config config = {sizeof config, type, .extents = {n0, n1, n2}};
    assert_ok(ry_dist_fft_suggest(&config, order, test_rank, test_ranks));
    return config;
}

static void random_boxes_match_a_direct_dft(void **state)
{
    (void)state;
    uint64_t seed = 6;
    for (int trial = 0; trial < (ry_get_backend(test_rt) == RY_BACKEND_CPU ? 200 : 32); trial++) {
        const ry_dist_fft_config config = random_config(&seed);
        check_config(test_rt, &config, &seed);
    }
}

static void check_transport(ry_transport transport, int ranks_per_node, const char *words, uint64_t *seed)
{
    const bool on_gpu = ry_get_backend(test_rt) == RY_BACKEND_CUDA;
    ry_options options = RY_OPTIONS_INIT;
    options.backend = ry_get_backend(test_rt);
    options.transport = transport;
    options.ranks_per_node = ranks_per_node;
    ry_runtime *rt;
    assert_ok(runtime_init(MPI_COMM_WORLD, &options, &rt));
    ry_dist_fft_config config = suggested(RY_F64, 24, 20, 30, RY_SPECTRUM_NATURAL);
    ry_dist_fft *plan;
    const ry_status status = ry_dist_fft_create(rt, &config, &plan);
    /* Only staging works on every GPU, under every MPI. */
    if (!on_gpu || transport == RY_TRANSPORT_STAGED || status != RY_ERR_UNSUPPORTED) {
        assert_ok(status);
        assert_non_null(strstr(ry_dist_fft_describe(plan), words));
        check_plan(plan, &config, seed);
        ry_dist_fft_destroy(plan);
        for (int trial = 0; trial < (on_gpu ? 4 : 24); trial++) {
            config = random_config(seed);
            check_config(rt, &config, seed);
        }
    }
    assert_ok(runtime_finalize(rt));
}

static void every_transport_matches_a_direct_dft(void **state)
{
    (void)state;
    if (test_ranks == 1 || !can_transform(RY_DEVICE) || getenv("RANKYARD_TRANSPORT") != NULL)
        skip();
    const bool on_gpu = ry_get_backend(test_rt) == RY_BACKEND_CUDA;
    uint64_t seed = 13;
    check_transport(RY_TRANSPORT_DIRECT, 0, on_gpu ? "IPC" : "shared", &seed);
    check_transport(RY_TRANSPORT_MPI, 0, "MPI", &seed);
    check_transport(RY_TRANSPORT_AUTO, (test_ranks + 1) / 2, "between nodes", &seed);
    if (on_gpu) {
        check_transport(RY_TRANSPORT_STAGED, 0, "staged", &seed);
        check_transport(RY_TRANSPORT_NCCL, 0, "NCCL", &seed);
    }
}

/* Large enough that a GPU too takes it in parts, the last of them shorter. */
static void large_ghosted_boxes_match_a_direct_dft(void **state)
{
    (void)state;
    uint64_t seed = 14;
    ry_dist_fft_config config =
        suggested(RY_CF64, 1 + 2 * (int64_t)test_ranks, 256, 256, RY_SPECTRUM_TRANSPOSED);
    config.grid_ghosts.after[2] = config.spectrum_ghosts.before[1] = 1;
    check_config(test_rt, &config, &seed);
}

/* On Hopper these take Rankyard's kernels in place of cuFFT. */
static void long_columns_match_a_direct_dft(void **state)
{
    (void)state;
    if (ry_get_backend(test_rt) == RY_BACKEND_CPU)
        skip();
    uint64_t seed = 15;
    ry_dist_fft_config config = suggested(RY_CF64, 540, 4 * (int64_t)test_ranks, 33, RY_SPECTRUM_TRANSPOSED);
    check_config(test_rt, &config, &seed);
    config = suggested(RY_F64, 520, 4 * (int64_t)test_ranks, 66, RY_SPECTRUM_NATURAL);
    config.grid_ghosts.after[2] = config.spectrum_ghosts.before[1] = 1;
    check_config(test_rt, &config, &seed);
}

/* Second fields that are misaligned, flat grids, and boxes that a host sends in several uneven parts. */
static void suggested_boxes_match_a_direct_dft(void **state)
{
    (void)state;
    static const struct {
        ry_type type;
        int64_t n[3], fields, ghosts;
    } cases[] = {{RY_F64, {35, 35, 35}, 2, 0}, {RY_F32, {3, 3, 3}, 2, 0},     {RY_F64, {8, 8, 1}, 1, 0},
                 {RY_F64, {4, 0, 4}, 1, 1},    {RY_CF64, {45, 50, 64}, 1, 1}, {RY_F64, {46, 49, 128}, 1, 2}};
    uint64_t seed = 12;
    for (size_t i = 0; i < COUNT(cases); i++) {
        const int64_t *n = cases[i].n, width = cases[i].ghosts;
        ry_dist_fft_config config = suggested(cases[i].type, n[0], n[1], n[2], (ry_spectrum_order)(i % 2));
        config.fields = cases[i].fields;
        config.grid_ghosts = (ry_ghosts){{width, width, width}, {width, width, width}};
        check_config(test_rt, &config, &seed);
    }
}

/* The 2/3 and 3/2 rules, in several parts, and many small fields that share parts unevenly. */
static void dealiased_boxes_match_a_direct_dft(void **state)
{
    (void)state;
    static const struct {
        ry_type type;
        int64_t n[3], modes[3], fields;
    } cases[] = {{RY_F64, {45, 48, 64}, {29, 31, 43}, 2}, {RY_CF32, {48, 36, 60}, {32, 24, 40}, 1},
                 {RY_F32, {12, 12, 12}, {8, 8, 8}, 3},    {RY_CF64, {9, 40, 8}, {0, 1, 0}, 1},
                 {RY_F64, {14, 16, 15}, {0, 0, 0}, 37},   {RY_CF64, {14, 16, 15}, {9, 0, 10}, 23}};
    uint64_t seed = 15;
    for (size_t i = 0; i < COUNT(cases); i++) {
        ry_dist_fft_config config = {sizeof config, cases[i].type, .fields = cases[i].fields};
        memcpy(config.extents, cases[i].n, sizeof config.extents);
        memcpy(config.modes, cases[i].modes, sizeof config.modes);
        assert_ok(ry_dist_fft_suggest(&config, (ry_spectrum_order)(i % 2), test_rank, test_ranks));
        check_config(test_rt, &config, &seed);
    }
}

static void dropped_modes_take_no_scratch(void **state)
{
    (void)state;
    if (test_ranks == 1)
        skip();
    int64_t full, dealiased;
    ry_dist_fft_config config = suggested(RY_F64, 1536, 1536, 1536, RY_SPECTRUM_TRANSPOSED);
    assert_ok(ry_dist_fft_scratch_bytes(test_rt, &config, &full));
    config.modes[0] = config.modes[1] = config.modes[2] = 1024;
    assert_ok(ry_dist_fft_suggest(&config, RY_SPECTRUM_TRANSPOSED, test_rank, test_ranks));
    assert_ok(ry_dist_fft_scratch_bytes(test_rt, &config, &dealiased));
    assert_in_range(dealiased, full * 4 / 10, full / 2);
}

/* What lies past the size of a program's struct is not read. */
static void a_config_may_end_before_modes(void **state)
{
    (void)state;
    if (!can_transform(RY_DEVICE))
        skip();
    ry_dist_fft_config config = {offsetof(ry_dist_fft_config, modes), RY_F64, .extents = {6, 5, 4},
                                 .modes = {2, -1, 9}};
    ry_dist_fft *plan;
    uint64_t seed = 16;
    assert_ok(ry_dist_fft_suggest(&config, RY_SPECTRUM_TRANSPOSED, test_rank, test_ranks));
    assert_ok(ry_dist_fft_create(test_rt, &config, &plan));
    memset(config.modes, 0, sizeof config.modes);
    check_plan(plan, &config, &seed);
    ry_dist_fft_destroy(plan);
}

/* Only the Hermitian part of a spectrum counts, so an imaginary zero mode adds nothing. */
static void an_imaginary_zero_mode_is_ignored(void **state)
{
    (void)state;
    if (!can_transform(RY_DEVICE))
        skip();
    const ry_dist_fft_config config = suggested(RY_F32, 4, 4, 8192, RY_SPECTRUM_TRANSPOSED);
    const size_t points = (size_t)ry_box_points(&config.grid),
                 modes = (size_t)ry_box_points(&config.spectrum);
    float *host = test_calloc(points + 2 * modes + 2, sizeof *host);
    host[0] = test_rank == 0 ? 3 : 0;
    host[1] = test_rank == 0 ? 100 : 0;
    void *data = test_upload(host, (points + 2 * modes) * sizeof *host);
    ry_dist_fft *plan;
    assert_ok(ry_dist_fft_create(test_rt, &config, &plan));
    assert_ok(ry_dist_fft_run(plan, RY_FFT_BACKWARD, data, data, NULL));
    assert_ok(ry_copy(test_rt, host, data, points * sizeof *host));
    for (size_t i = 0; i < points; i++)
        assert_true(host[i] > 2.999F && host[i] < 3.001F);
    ry_dist_fft_destroy(plan);
    assert_ok(ry_free(test_rt, data));
    test_free(host);
}

/* The array has 32 GiB, and nothing is allocated. Messages may take 64 MiB more. */
static void scratch_is_known_before_planning(void **state)
{
    (void)state;
    for (int kind = 0; kind < 4; kind++) {
        ry_dist_fft_config config =
            suggested(kind < 2 ? RY_CF64 : RY_F64, 2048, 1024, 1024, (ry_spectrum_order)(kind % 2));
        config.fields = 3;
        int64_t bytes = -1, local = config.fields * 16 * ry_box_points(&config.spectrum);
        assert_ok(ry_dist_fft_scratch_bytes(test_rt, &config, &bytes));
        assert_in_range(bytes, test_ranks > 1 ? local * 99 / 100 : 0, 2 * local * 101 / 100 + (64 << 20));
        assert_fails(ry_dist_fft_scratch_bytes(test_rt, &config, is_last_rank() ? NULL : &bytes),
                     RY_ERR_ARGUMENT, "bytes is NULL");
    }
}

/* Extents of 1 and 0, fewer planes than ranks, and extents that the ranks do not divide. */
static void awkward_slabs_match_a_direct_dft(void **state)
{
    (void)state;
    static const int64_t shapes[][3] = {{98, 1, 1}, {50, 1, 1}, {97, 1, 1}, {1, 97, 1}, {8, 8, 1},
                                        {6, 5, 4},  {3, 2, 3},  {1, 1, 1},  {4, 0, 4}};
    static const int axes[][2] = {{0, 1}, {0, 0}, {1, 0}, {1, 1}, {2, 1}};
    uint64_t seed = 7;
    for (size_t i = 0; i < COUNT(shapes); i++)
        for (size_t j = 0; j < COUNT(axes); j++) {
            const ry_dist_fft_config config =
                slabs(shapes[i][0], shapes[i][1], shapes[i][2], axes[j][0], axes[j][1]);
            check_config(test_rt, &config, &seed);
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
        check_config(test_rt, &config, &seed);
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
    ry_dist_fft_config flat = {sizeof flat, RY_F32, .ndims = 2, .extents = {8, 8}};
    assert_ok(ry_dist_fft_suggest(&flat, RY_SPECTRUM_TRANSPOSED, test_rank, test_ranks));
    steps = test_ranks == 1 ? "real transform 0 1" : "real transform 1, exchange, transform 0; ";
    assert_ok(ry_dist_fft_create(test_rt, &flat, &plan));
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
    ASSERT_CHANGE_REFUSED(bad.type = RY_F16, "type");
    ASSERT_CHANGE_REFUSED(bad.ndims = 1, "ndims is 1");
    ASSERT_CHANGE_REFUSED(bad.fields = -1, "fields is negative");
    ASSERT_CHANGE_REFUSED(bad.fields = INT64_MAX, "too large");
    ASSERT_CHANGE_REFUSED(bad.scaling = (ry_fft_scaling)9, "scaling is 9");
    ASSERT_CHANGE_REFUSED(bad.grid_ghosts.after[1] = -1, "grid_ghosts is negative on axis 1");
    ASSERT_CHANGE_REFUSED(bad.spectrum_ghosts.before[0] = INT64_MAX, "spectrum_ghosts is too large");
    ASSERT_CHANGE_REFUSED(bad.space = (ry_space)7, "space is 7");
    ASSERT_CHANGE_REFUSED(bad.extents[1] = -8, "extents[1] is negative");
    ASSERT_CHANGE_REFUSED(bad.extents[1] = INT64_MAX, "too large");
    ASSERT_CHANGE_REFUSED(bad.modes[1] = -1, "modes[1] is -1");
    ASSERT_CHANGE_REFUSED(bad.modes[2] = 9, "modes[2] is 9");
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
    ASSERT_CHANGE_REFUSED(bad.fields = 2, "disagree on fields: 1 and 2");
    ASSERT_CHANGE_REFUSED(bad.ndims = 2, "disagree on ndims: 3 and 2");
    ASSERT_CHANGE_REFUSED(bad.scaling = RY_FFT_SCALE_UNITARY, "disagree on scaling");
    ASSERT_CHANGE_REFUSED(bad.extents[2] = 9, "disagree on extents[2]: 8 and 9");
    ASSERT_CHANGE_REFUSED(bad.modes[0] = 5, "disagree on modes[0]: 8 and 5");
    /* This overlap comes with a gap of the same size. */
    ASSERT_CHANGE_REFUSED(bad.grid.start[0] = 0, "grid boxes of ranks 0 and");
    ASSERT_CHANGE_REFUSED(bad.spectrum.start[1] = 1, "overlap at (0, 1, 0)");
}

/* Blocks of 3 on a 10 x 100 array, and blocks of 5 on a 6 x 5 x 4 one that two ranks both claim. */
static void blocks_that_do_not_tile_fail_all(void **state)
{
    (void)state;
    ry_dist_fft *plan;
    ry_dist_fft_config config = slabs(10, 100, 1, 0, 1);
    config.grid = (ry_box){{3 * (int64_t)test_rank, 0, 0}, {test_rank < 3 ? 3 : 0, 100, 1}};
    assert_fails(ry_dist_fft_create(test_rt, &config, &plan), RY_ERR_ARGUMENT, "grid boxes leave a gap");
    config = slabs(6, 5, 4, 0, 1);
    config.spectrum = (ry_box){.extents = {6, 5, 4}};
    if (test_ranks > 1)
        assert_fails(ry_dist_fft_create(test_rt, &config, &plan), RY_ERR_ARGUMENT, "ranks 0 and 1 overlap");
}

/* Each rank has 3 planes. The last one's rows are a point short, and then nobody holds anything. */
static void a_gap_is_reported_with_its_place_and_its_neighbours(void **state)
{
    (void)state;
    const int last = test_ranks - 1;
    char words[160];
    ry_dist_fft *plan;
    ry_dist_fft_config config = slabs(3 * (int64_t)test_ranks, 5, 7, 0, 1);
    config.grid.extents[2] -= is_last_rank();
    const int used = snprintf(words, sizeof words, "gap at (%d, 0, 6) and miss 15 of %d points; ", 3 * last,
                              105 * test_ranks);
    snprintf(words + used, sizeof words - (size_t)used,
             last == 0 ? "only rank %d holds any" : "the nearest boxes are those of ranks %d and %d",
             last == 0 ? 0 : last - 1, last);
    assert_fails(ry_dist_fft_create(test_rt, &config, &plan), RY_ERR_ARGUMENT, words);
    config.grid = (ry_box){0};
    assert_fails(ry_dist_fft_create(test_rt, &config, &plan), RY_ERR_ARGUMENT, "every rank's box is empty");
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
    check_plan(plan, &config, &seed);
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
    ry_dist_fft_config config = {sizeof config, RY_CF32, .extents = {5, whole.extents[1], 3}, .grid = whole,
                                 .spectrum = whole};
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
    check_plan(plan, &config, &seed);
    ry_dist_fft_destroy(plan);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_boxes_match_a_direct_dft),
        cmocka_unit_test(every_transport_matches_a_direct_dft),
        cmocka_unit_test(large_ghosted_boxes_match_a_direct_dft),
        cmocka_unit_test(long_columns_match_a_direct_dft),
        cmocka_unit_test(suggested_boxes_match_a_direct_dft),
        cmocka_unit_test(dealiased_boxes_match_a_direct_dft),
        cmocka_unit_test(dropped_modes_take_no_scratch),
        cmocka_unit_test(a_config_may_end_before_modes),
        cmocka_unit_test(an_imaginary_zero_mode_is_ignored),
        cmocka_unit_test(scratch_is_known_before_planning),
        cmocka_unit_test(blocks_that_do_not_tile_fail_all),
        cmocka_unit_test(a_gap_is_reported_with_its_place_and_its_neighbours),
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
