/* rankyard-bench as a user runs it: its JSON, its table and its refusals. No time is judged. */
#include "tests/support/support.h"

#include <dlfcn.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#define BENCH "\"$TEST_BUILD_DIR/drivers/bench/rankyard-bench\" "

#ifdef HAVE_FFTW_MPI
static const bool has_fftw_mpi = true;
#else
static const bool has_fftw_mpi = false;
#endif

static char output[1 << 16];

/* Fills `output` and returns the exit status. */
static int run(const char *command)
{
    FILE *pipe = popen(command, "r"); /* NOLINT(cert-env33-c) */
    assert_non_null(pipe);
    output[fread(output, 1, sizeof output - 1, pipe)] = '\0';
    const int status = pclose(pipe);
    assert_true(WIFEXITED(status));
    return WEXITSTATUS(status);
}

static const char *backend_name(void)
{
    return ry_get_backend(test_rt) == RY_BACKEND_CUDA ? "cuda" : "cpu";
}

static bool has_scalapack(void)
{
    return dlopen("libscalapack-openmpi.so", RTLD_LAZY) != NULL ||
           dlopen("libscalapack.so", RTLD_LAZY) != NULL;
}

static void assert_row(const char *line, const char *expected_suite, int expected_ranks)
{
    const char *suite, *name, *backend;
    int ranks;
    double seconds, error;
    json_t *peer, *peer_seconds, *floor_seconds;
    json_t *row = json_loads(line, 0, NULL);
    const char *operation = NULL;
    if (json_unpack(row, "{ss ss ss si sf so so so sf s?s !}", "suite", &suite, "case", &name, "backend",
                    &backend, "ranks", &ranks, "seconds", &seconds, "peer", &peer, "peer_seconds",
                    &peer_seconds, "floor_seconds", &floor_seconds, "error", &error, "operation",
                    &operation) != 0)
        fail_msg("not a row: %s", line);
    assert_string_equal(suite, expected_suite);
    assert_string_equal(backend, backend_name());
    assert_int_equal(ranks, expected_ranks);
    const bool is_half = strstr(name, "fix16") != NULL, is_planning = strstr(name, "plan") != NULL;
    const bool is_cyclic = strcmp(suite, "gemm-dist") == 0 && strstr(name, "stripes") == NULL;
    assert_true(seconds > 0);
    const bool is_narrow = strstr(name, "f16") != NULL || strstr(name, " s8 ") != NULL;
    assert_true(error >= 0 && error < (is_narrow                                ? 1e-3
                                       : strstr(name, "f32") != NULL || is_half ? 1e-4
                                                                                : 1e-12));
    assert_int_equal(operation != NULL, strncmp(name, "batch", 5) == 0 || strncmp(name, "product", 7) == 0 ||
                                            strncmp(name, "transposed", 10) == 0 ||
                                            strncmp(name, "natural", 7) == 0 || is_cyclic);
    const bool on_cpu = ry_get_backend(test_rt) == RY_BACKEND_CPU;
    const bool is_alone = strcmp(suite, "fft-dist") == 0
                              ? strstr(name, "local stage") != NULL || (on_cpu && !has_fftw_mpi)
                              : is_half || is_planning || (is_cyclic && on_cpu && !has_scalapack());
    if (is_alone || (on_cpu && (is_narrow || strstr(name, "runtime_init") != NULL)))
        assert_true(json_is_null(peer) && json_is_null(peer_seconds));
    else
        assert_true(json_is_string(peer) && json_real_value(peer_seconds) > 0);
    assert_true(strcmp(suite, "init") == 0 || is_planning || is_narrow ? json_is_null(floor_seconds)
                                                                       : json_real_value(floor_seconds) > 0);
    json_decref(row);
}

/* One rank runs without a launcher. */
static void assert_suite(const char *suite, int ranks, const char *one_case)
{
    char launcher[32] = "", command[256];
    if (ranks > 1)
        snprintf(launcher, sizeof launcher, "$MPIRUN -n %d", ranks);
    snprintf(command, sizeof command, "RANKYARD_BACKEND=%s %s " BENCH "%s --json --quick", backend_name(),
             launcher, suite);
    assert_int_equal(run(command), 0);
    assert_non_null(strstr(output, one_case));
    for (const char *line = strtok(output, "\n"); line != NULL; line = strtok(NULL, "\n"))
        assert_row(line, suite, ranks);
}

static void init_runs_its_probes_under_a_launcher(void **state)
{
    (void)state;
    assert_suite("init", 2, "first gemm, warm cache");
}

static void reductions_are_right_on_uneven_shares(void **state)
{
    (void)state;
    assert_suite("reduce-small", 3, "amax f64 2^20");
    assert_suite("reduce-large", 1, "nrm2 f64 2^23");
}

static void fused_passes_match_their_blas_calls(void **state)
{
    (void)state;
    assert_suite("reduce-fused", 3, "fast block dot 8x8 f64");
}

static void products_are_right(void **state)
{
    (void)state;
    assert_suite("gemm-tiny", 2, "batch f64 NT 23 beta array");
    assert_suite("gemm-apps", 1, "batch f64 NN 8x64x8 shared");
    assert_suite("gemm-tall", 1, "product cf32 CN 16x16x");
    assert_suite("gemm-large", 1, "gemm cf64 CN 512");
    assert_suite("gemm-dist", 4, "tall cf64 CN 48^2x4096 nb 16 on 2x2");
}

static void transforms_are_right(void **state)
{
    (void)state;
#ifndef HAVE_FFTW
    if (ry_get_backend(test_rt) == RY_BACKEND_CPU)
        skip();
#endif
    assert_suite("fft-local", 1, "fft cf64 64^3");
    const bool on_gpu = ry_get_backend(test_rt) == RY_BACKEND_CUDA;
    assert_suite("fft-dist", 3, on_gpu ? "staged f64 256^3" : "planning f64 20^3");
    /* FFTW-MPI leaves one of these ranks empty. */
    if (!on_gpu)
        assert_suite("fft-dist", 6, "natural f64 20^3");
}

/* Returns whether the row is a convolution's, with a peer whose result was right. */
static bool assert_conv_row(const char *line)
{
    json_t *row = json_loads(line, 0, NULL);
    assert_non_null(row);
    assert_true(json_real_value(json_object_get(row, "seconds")) > 0);
    const double error = json_real_value(json_object_get(row, "error"));
    assert_true(error > 0 && error < 1e-13);
    assert_null(json_object_get(row, "peer_failure"));
    const bool is_planning = strstr(line, "\"planning ") != NULL;
    assert_int_equal(json_integer_value(json_object_get(row, "bytes")) > 0, !is_planning);
    const bool has_peer = !is_planning && json_real_value(json_object_get(row, "peer_seconds")) > 0;
    assert_int_equal(json_integer_value(json_object_get(row, "peer_bytes")) > 0, has_peer);
    json_decref(row);
    return has_peer;
}

static void convolutions_and_their_peers_are_right(void **state)
{
    (void)state;
    const bool on_cpu = ry_get_backend(test_rt) == RY_BACKEND_CPU;
#ifndef HAVE_FFTW
    if (on_cpu)
        skip();
#endif
    static const char *const launchers[] = {"", "$MPIRUN -n 3"};
    for (size_t i = 0; i < COUNT(launchers); i++) {
        char command[256];
        snprintf(command, sizeof command,
                 "RANKYARD_BACKEND=%s %s " BENCH "conv-periodic conv-padded --json --quick", backend_name(),
                 launchers[i]);
        assert_int_equal(run(command), 0);
        assert_non_null(strstr(output, "\"periodic f64 "));
        assert_non_null(strstr(output, "\"planning open f64 "));
        int compared = 0;
        for (const char *line = strtok(output, "\n"); line != NULL; line = strtok(NULL, "\n"))
            compared += assert_conv_row(line);
        if (on_cpu)
            assert_int_equal(compared, has_fftw_mpi ? 6 : 0);
    }
}

static void a_pattern_chooses_convolutions(void **state)
{
    (void)state;
#ifndef HAVE_FFTW
    skip();
#endif
    assert_int_equal(run(BENCH "conv-padded --quick --case='* CF64 10^3*'"), 0);
    assert_non_null(strstr(output, "open cf64 10^3 by complex"));
    assert_null(strstr(output, "open f64"));
    assert_int_equal(run(BENCH "conv-padded --case=nothing 2>&1"), 0);
    assert_non_null(strstr(output, "skipped every case"));
}

static void growth_compares_two_sizes_of_each_service(void **state)
{
    (void)state;
    assert_int_equal(run("$MPIRUN -n 2 " BENCH "growth --quick"), 0);
    assert_non_null(strstr(output, "stripes 4x16x16"));
    assert_non_null(strstr(output, "stripes 40x16x16"));
    assert_non_null(strstr(output, "10.0 times the work takes"));
    assert_null(strstr(output, "takes nan"));
    assert_int_equal(run(BENCH "growth --quick --case='gemm*'"), 0);
    assert_non_null(strstr(output, "gemm-batch"));
    assert_null(strstr(output, "stripes"));
}

static void the_table_ends_with_the_geometric_mean(void **state)
{
    (void)state;
    assert_int_equal(run(BENCH "--quick Reduce-Small"), 0);
    assert_non_null(strstr(output, "dot f64 2^10"));
    assert_non_null(strstr(output, "geometric mean for exact mode"));
    assert_non_null(strstr(output, "geometric mean for fast mode"));
    assert_null(strstr(output, "gemm"));
}

static void bad_arguments_are_named_and_nothing_runs(void **state)
{
    (void)state;
    static const struct {
        const char *command, *words;
        int status;
    } cases[] = {
        {BENCH "reduce-small reduce-huge 2>&1", "no suite 'reduce-huge'", 2},
        {BENCH "'' 2>&1", "no suite ''", 2},
        {BENCH "--fast 2>&1", "'--fast'", 2},
        {BENCH "--json=yes 2>&1", "'--json'", 2},
        {BENCH "--help", "fft-local", 0},
        {"RANKYARD_BACKEND=abacus " BENCH "--quick 2>&1", "abacus", 1},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_int_equal(run(cases[i].command), cases[i].status);
        assert_non_null(strstr(output, cases[i].words));
        assert_null(strstr(output, "speed-up"));
    }
}

int main(void)
{
    const struct CMUnitTest on_each_backend[] = {
        cmocka_unit_test(init_runs_its_probes_under_a_launcher),
        cmocka_unit_test(reductions_are_right_on_uneven_shares),
        cmocka_unit_test(fused_passes_match_their_blas_calls),
        cmocka_unit_test(products_are_right),
        cmocka_unit_test(transforms_are_right),
        cmocka_unit_test(convolutions_and_their_peers_are_right),
    };
    const struct CMUnitTest once[] = {
        cmocka_unit_test(the_table_ends_with_the_geometric_mean),
        cmocka_unit_test(growth_compares_two_sizes_of_each_service),
        cmocka_unit_test(a_pattern_chooses_convolutions),
        cmocka_unit_test(bad_arguments_are_named_and_nothing_runs),
    };
    const int failures = cmocka_run_group_tests(once, NULL, NULL);
    return run_on_backends(on_each_backend) == EXIT_SUCCESS && failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
