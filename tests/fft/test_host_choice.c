/* How the host shares a few lines among its threads, which no result shows. */
#include "tests/fft/plan_check.h"

#include "backend/cpu/cpu.h"
#include "backend/cpu/fft_choice.h"
#include "backend/cpu/fft_columns.h"
#include "backend/cpu/spectral_choice.h"
#include "runtime/runtime.h"

enum { THREADS = 16 };

/* It runs first, as OpenMP keeps the threads that it starts. */
static void a_short_folded_line_starts_no_threads(void **state)
{
    (void)state;
    static const ry_fft_config configs[] = {{.type = RY_CF64, .ndims = 1, .extents = {32L * 97}},
                                            {.type = RY_F64, .ndims = 1, .extents = {2L * 32 * 97}}};
    uint64_t seed = 1;
    for (const ry_fft_config *config = configs; config < configs + COUNT(configs); config++) {
        for (int sign = -1; sign <= 1; sign += 2) {
            trial t = trial_begin(config, sign, 0, &seed);
            const size_t before = test_thread_count();
            assert_ok((config->type == RY_F64 ? ry_fft_real : ry_fft)(
                test_rt, config->type, 1, config->extents, sign, t.in.array.data, t.out.array.data));
            assert_int_equal(test_thread_count(), before);
            trial_finish(&t);
        }
    }
}

static size_t threads_started_by_convolving(int64_t length)
{
    enum { LINES = 21, LONGEST = 256 };
    static float values[LINES * LONGEST], factors[LONGEST];
    const ry_conv_config config = {sizeof config, RY_F32,          1,
                                   {length},      .fields = LINES, .real_multiplier = true};
    const ry_conv_multiplier multiplier = {sizeof multiplier, RY_F32, .array = factors,
                                           .extents = {length / 2 + 1}};
    ry_conv *plan;
    assert_ok(ry_conv_create(test_rt, &config, &plan));
    assert_ok(ry_conv_set_multiplier(plan, &multiplier));
    const size_t before = test_thread_count();
    assert_ok(ry_conv_run(plan, values, values, NULL));
    ry_conv_destroy(plan);
    return test_thread_count() - before;
}

/* It runs second, for the same reason. */
static void a_large_prime_makes_a_small_real_convolution_worth_threads(void **state)
{
    (void)state;
    assert_int_equal(threads_started_by_convolving(210), 0);
    assert_int_equal(threads_started_by_convolving(2L * 103), THREADS - 1);
}

/* The scratch holds a tile. */
static size_t scratch_for_short_lines(int64_t lines)
{
    ryi_device lone = *test_rt->host;
    lone.threads = 1;
    const ryi_fft_plan wanted = {&lone, .shape = {RY_CF64, -1, 1, lines, {4}, 1},
                                 .bytes = (size_t)lines * 4 * 2 * sizeof(double)};
    ryi_fft_plan *plan;
    assert_ok(ryi_cpu_fft.create(&wanted, &plan));
    const size_t bytes = plan->scratch_bytes;
    ryi_cpu_fft.destroy(plan);
    return bytes;
}

static void a_prime_number_of_short_lines_share_tiles(void **state)
{
    (void)state;
    assert_true(scratch_for_short_lines(1009) > scratch_for_short_lines(1));
}

/* A fold of few rows keeps few threads busy, so many such lines are better side by side. */
static void only_a_few_narrow_folds_go_in_turn(void **state)
{
    (void)state;
    enum { PRIME = 4093 };
    if (ryi_column_fft_radix(test_rt->host, PRIME) == 0)
        skip();
    static const struct {
        int64_t lines, rows;
        bool real, in_turn;
    } cases[] = {{1, 4, true, true},   {2, 4, true, false},   {8, 4, false, false},
                 {4, 12, false, true}, {8, 12, false, false}, {8, 16, false, true}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        const int64_t length = cases[i].rows * PRIME * (cases[i].real ? 2 : 1);
        const ryi_fft_plan plan = {test_rt->host,
                                   .shape = {RY_CF32, -1, 1, cases[i].lines, {length}, 1, cases[i].real}};
        assert_int_equal(ryi_fft_takes_lines_in_turn(&plan), cases[i].in_turn);
    }
}

static void more_odd_real_lines_go_in_turn_as_they_grow(void **state)
{
    (void)state;
    static const struct {
        int64_t length, most_lines;
    } cases[] = {{19683, 2}, {59049, 4}, {637875, 8}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        ryi_fft_plan plan = {test_rt->host,
                             .shape = {RY_CF64, -1, 1, cases[i].most_lines, {cases[i].length}, 1, true}};
        assert_true(ryi_fft_takes_lines_in_turn(&plan));
        plan.shape.outer++;
        assert_false(ryi_fft_takes_lines_in_turn(&plan));
    }
}

/* FFTW's estimate for a whole long line is slower than either. */
static void a_long_line_on_one_thread_is_measured_or_folded(void **state)
{
    (void)state;
    static const struct {
        int64_t length;
        bool real, folded;
    } cases[] = {{1 << 17, false, false}, {1 << 18, false, true}, {1 << 17, true, false},
                 {1 << 18, true, true},   {3 << 16, true, true},  {104006, false, true},
                 {118864, true, true},    {637875, true, false}};
    ryi_device lone = *test_rt->host;
    lone.threads = 1;
    for (size_t i = 0; i < COUNT(cases); i++) {
        const ryi_fft_plan plan = {
            &lone, .shape = {RY_CF64, -1, 1, 1, {cases[i].length}, 1, cases[i].real, .patient = true}};
        assert_int_equal(cases[i].real ? ryi_fft_takes_lines_in_turn(&plan) : ryi_fft_folded_rows(&plan) != 0,
                         cases[i].folded);
    }
}

static void sweeps_leave_a_power_of_two_that_wastes_their_lanes(void **state)
{
    (void)state;
    if (ryi_column_fft_radix(test_rt->host, 1024) == 0)
        skip();
    static const struct {
        int64_t lines, length;
        bool swept;
    } cases[] = {{8, 1024, true}, {5, 1024, false}, {5, 768, false}, {5, 360, true}, {65, 1024, true}};
    ryi_device lone = *test_rt->host;
    lone.threads = 1;
    for (size_t i = 0; i < COUNT(cases); i++) {
        const int64_t n = cases[i].length;
        ryi_spectral_spec spec = {RY_CF64, RYI_TO_SPECTRUM, .scale = 1};
        for (int dim = 0; dim < RYI_FFT_DIMS - 1; dim++)
            spec.dims[dim] =
                (ryi_spectral_dim){.points = dim == 0 ? cases[i].lines : 1, .in_stride = n, .out_stride = n};
        spec.dims[RYI_FFT_DIMS - 1] = (ryi_spectral_dim){n, n, .modes = n, .in_stride = 1, .out_stride = 1};
        assert_int_equal(ryi_sweeps_outrun_fft(&lone, &spec), cases[i].swept);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_short_folded_line_starts_no_threads),
        cmocka_unit_test(a_large_prime_makes_a_small_real_convolution_worth_threads),
        cmocka_unit_test(a_prime_number_of_short_lines_share_tiles),
        cmocka_unit_test(only_a_few_narrow_folds_go_in_turn),
        cmocka_unit_test(more_odd_real_lines_go_in_turn_as_they_grow),
        cmocka_unit_test(a_long_line_on_one_thread_is_measured_or_folded),
        cmocka_unit_test(sweeps_leave_a_power_of_two_that_wastes_their_lanes),
    };
    const ry_options options = {sizeof options, .backend = RY_BACKEND_CPU, .threads = THREADS};
    RY_CHECK(runtime_init(MPI_COMM_WORLD, &options, &test_rt));
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    RY_CHECK(runtime_finalize(test_rt));
    return failures;
}
