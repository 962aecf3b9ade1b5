/* The host's transforms beside a program that uses FFTW itself, and their wisdom on disk. */
#include "tests/fft/oracle.h"

#include <fftw3.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

static void check_length(int64_t length)
{
    uint64_t seed = (uint64_t)length;
    problem made = problem_make(RY_CF64, -1, (int64_t[]){1, 1, length}, &seed);
    void *values = problem_input(&made, &made.whole);
    assert_ok(ry_fft(test_rt, RY_CF64, 1, &length, -1, values, values));
    assert_true(problem_matches(&made, &made.whole, values));
    free(values);
    problem_free(&made);
}

static bool has_wisdom_for(int length)
{
    fftw_complex *in = fftw_alloc_complex((size_t)length), *out = fftw_alloc_complex((size_t)length);
    fftw_plan plan = fftw_plan_dft_1d(length, in, out, FFTW_FORWARD, FFTW_MEASURE | FFTW_WISDOM_ONLY);
    fftw_destroy_plan(plan);
    fftw_free(in);
    fftw_free(out);
    return plan != NULL;
}

/* Planning one length brings back what was learnt about another, which only the disk can have kept. */
static void wisdom_returns_from_the_disk(void **state)
{
    (void)state;
    check_length(48);
    fftw_forget_wisdom();
    assert_false(has_wisdom_for(48));
    check_length(50);
    assert_true(has_wisdom_for(48));
}

/* A one-line call would only estimate a line so long. */
static void a_convolution_measures_a_long_smooth_line(void **state)
{
    (void)state;
    enum { SMOOTH = 19683, ROUGH = 17 * 512 };
    for (int rough = 0; rough <= 1; rough++) {
        const int length = rough ? ROUGH : SMOOTH;
        ry_conv *plan;
        assert_ok(ry_conv_create(
            test_rt, &(ry_conv_config){sizeof(ry_conv_config), RY_CF64, 1, .extents = {length}}, &plan));
        ry_conv_destroy(plan);
        assert_int_equal(has_wisdom_for(length), !rough);
    }
}

static void the_programs_thread_count_is_kept(void **state)
{
    (void)state;
    assert_true(fftw_init_threads());
    fftw_plan_with_nthreads(3);
    check_length(52);
    assert_int_equal(fftw_planner_nthreads(), 3);
}

static void start_runtime(void)
{
    ry_options options = RY_OPTIONS_INIT;
    options.backend = RY_BACKEND_CPU;
    options.fftw_lock = RY_OFF;
    options.threads = 2;
    RY_CHECK(runtime_init(MPI_COMM_WORLD, &options, &test_rt));
}

/* FFTW refuses wisdom from a process that differs in having threads, so each kind needs its own record. */
static void wisdom_outlives_a_program_with_threads(void **state)
{
    (void)state;
    assert_ok(runtime_finalize(test_rt));
    fftw_cleanup_threads();
    start_runtime();
    assert_false(has_wisdom_for(48));
    check_length(54);
    assert_true(has_wisdom_for(48));
}

static void *plan_until_told(void *stop)
{
    fftw_complex values[64];
    for (int i = 0; !atomic_load((atomic_bool *)stop); i++)
        fftw_destroy_plan(fftw_plan_dft_1d(2 + i % 63, values, values, FFTW_FORWARD, FFTW_ESTIMATE));
    return NULL;
}

static void the_program_may_plan_at_the_same_time(void **state)
{
    (void)state;
    static atomic_bool stop;
    pthread_t thread;
    atomic_store(&stop, false);
    assert_int_equal(pthread_create(&thread, NULL, plan_until_told, &stop), 0);
    for (int64_t length = 2; length < 34; length++)
        check_length(length);
    atomic_store(&stop, true);
    pthread_join(thread, NULL);
}

void fftw_set_planner_hooks(void (*before)(void), void (*after)(void)) __attribute__((weak));

static int hook_calls;

static void count_hook_call(void)
{
    hook_calls++;
}

/* It runs first, as the hooks are set only once in a process. */
static void only_the_option_replaces_the_programs_hooks(void **state)
{
    (void)state;
    if (fftw_set_planner_hooks == NULL) {
        skip();
        return;
    }
    fftw_set_planner_hooks(count_hook_call, NULL);
    check_length(12);
    assert_true(hook_calls > 0);

    ry_runtime *locking;
    assert_ok(runtime_init(MPI_COMM_WORLD,
                           &(ry_options){.size = sizeof(ry_options), .backend = RY_BACKEND_CPU}, &locking));
    assert_ok(runtime_finalize(locking));
    hook_calls = 0;
    check_length(14);
    assert_int_equal(hook_calls, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_option_replaces_the_programs_hooks),
        cmocka_unit_test(wisdom_returns_from_the_disk),
        cmocka_unit_test(a_convolution_measures_a_long_smooth_line),
        cmocka_unit_test(the_program_may_plan_at_the_same_time),
        cmocka_unit_test(the_programs_thread_count_is_kept),
        cmocka_unit_test(wisdom_outlives_a_program_with_threads),
    };
    start_runtime();
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    RY_CHECK(runtime_finalize(test_rt));
    return failures;
}
