/* The profile's figures, for every service on each back end, against the textbook counts; and the log's
 * handler. */
#include "base/clock.h"
#include "tests/support/support.h"

#if HAVE_CUDA
#include "tests/support/own_cuda.h"
#endif

#include <jansson.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SIDE = 16, POINTS = SIDE * SIDE * SIDE, ARRAY_BYTES = 16 * POINTS };

static const double ONE[2] = {1, 0};

/* A profiled runtime, three zeroed arrays on its device, and then what it reported. */
static ry_runtime *rt;
static void *a, *b, *c;
static char path[] = "/tmp/rankyard-profile-XXXXXX", logged[1 << 14];
static json_t *profile;

static void keep_line(void *context, ry_log_level level, const char *line)
{
    const size_t length = strlen(context);
    snprintf((char *)context + length, sizeof logged - length, "%d:%s\n", (int)level, line);
}

static int start(void **state)
{
    static const char zeros[ARRAY_BYTES];
    ry_options options = RY_OPTIONS_INIT;
    options.backend = ry_get_backend(test_rt);
    options.log_handler = keep_line;
    options.log_context = logged;
    options.profile = 1;
    memset(strchr(path, '\0') - 6, 'X', 6);
    close(mkstemp(path));
    options.profile_json = path;
    logged[0] = '\0';
    a = test_upload(zeros, sizeof zeros), b = test_upload(zeros, sizeof zeros),
    c = test_upload(zeros, sizeof zeros);
    (void)state;
    return (int)runtime_init(MPI_COMM_WORLD, &options, &rt);
}

static int end(void **state)
{
    json_decref(profile);
    profile = NULL;
    unlink(path);
    (void)state;
    return ry_free(test_rt, a) != RY_OK || ry_free(test_rt, b) != RY_OK || ry_free(test_rt, c) != RY_OK;
}

/* Whether this is the rank that has the profile. */
static bool finalize(void)
{
    assert_ok(runtime_finalize(rt));
    profile = json_load_file(path, 0, NULL);
    assert_int_equal(profile != NULL, test_rank == 0);
    assert_int_equal(strstr(logged, "GFLOP/s") != NULL, test_rank == 0);
    return test_rank == 0;
}

static json_t *row_of(const char *name)
{
    const json_t *operations = json_object_get(profile, "operations");
    for (size_t i = 0; i < json_array_size(operations); i++)
        if (strcmp(json_string_value(json_object_get(json_array_get(operations, i), "name")), name) == 0)
            return json_array_get(operations, i);
    return NULL;
}

static double figure(const char *name, const char *key)
{
    const json_t *row = row_of(name), *seconds = json_object_get(json_object_get(row, "seconds"), key);
    const json_t *value = seconds != NULL ? seconds : json_object_get(row, key);
    if (!json_is_number(value))
        fail_msg("%s has no %s in\n%s", name, key, logged);
    return json_number_value(value);
}

static void assert_figure(const char *name, const char *key, double expected)
{
    if (!(fabs(figure(name, key) - expected) <= 1e-12 * expected))
        fail_msg("%s has %s %.17g, not %.17g, in\n%s", name, key, figure(name, key), expected, logged);
}

/* For an operation that every rank called once. The work is that of all together. */
static void assert_row(const char *name, double flops, double bytes)
{
    assert_figure(name, "calls", test_ranks);
    assert_figure(name, "untimed", 0);
    assert_figure(name, "flops", flops);
    assert_figure(name, "bytes", bytes);
    assert_figure(name, "gb_per_second", 1e-9 * bytes / figure(name, "most"));
    if (flops != 0)
        assert_figure(name, "gflop_per_second", 1e-9 * flops / figure(name, "most"));
    assert_true(0 < figure(name, "least") && figure(name, "least") <= figure(name, "mean") * (1 + 1e-12));
    assert_true(figure(name, "mean") <= figure(name, "most") * (1 + 1e-12));
    assert_non_null(strstr(logged, name));
}

static void assert_talks(const char *name)
{
    const double share = figure(name, "communication_share");
    assert_true(share <= 1 && (share > 0 || test_ranks == 1));
}

static ry_gemm_plan *plan_product(ry_gemm_args *args)
{
    const ry_gemm_config config = {sizeof config, RY_GEMM_BATCHED, RY_F64, .b.shared = true,
                                   .m = 4,        .n = 5,          .k = 6, .batch = 7};
    ry_gemm_plan *plan;
    assert_ok(ry_gemm_create(rt, &config, &plan));
    *args = (ry_gemm_args){sizeof *args, ONE, ONE, a, b, c, .d = c};
    return plan;
}

static void counts_products(void **state)
{
    (void)state;
    assert_ok(ry_gemm(rt, RY_CF64, 'N', 'N', 3, 5, 7, ONE, a, 3, b, 7, ONE, c, 3));
    ry_gemm_args args;
    ry_gemm_plan *plan = plan_product(&args);
    assert_ok(ry_gemm_run(plan, &args));

    const ry_stripes_config tall = {sizeof tall, RY_F64, RY_STRIPES_INNER, .m = 3, .n = 2, .rows = 50};
    ry_stripes *stripes;
    assert_ok(ry_stripes_create(rt, &tall, &stripes));
    assert_ok(ry_stripes_run(stripes, &(ry_stripes_args){sizeof(ry_stripes_args), ONE, ONE, a, b, .c = c}));
    ry_stripes_destroy(stripes);

    const ry_dist_gemm_config cyclic = test_square_product(SIDE);
    ry_dist_gemm *dist;
    assert_ok(ry_dist_gemm_create(rt, &cyclic, &dist));
    assert_ok(
        ry_dist_gemm_run(dist, &(ry_dist_gemm_args){sizeof(ry_dist_gemm_args), ONE, ONE, a, b, .c = c}));
    ry_dist_gemm_destroy(dist);

    const bool has_profile = finalize();
    ry_gemm_destroy(plan);
    if (!has_profile)
        return;
    assert_row("ry_gemm", test_ranks * 8 * 3 * 5 * 7, test_ranks * 16 * (21 + 35 + 15));
    assert_row("ry_gemm_run", test_ranks * 2 * 4 * 5 * 6 * 7, test_ranks * 8 * (7 * 24 + 30 + 7 * 20));
    assert_row("ry_stripes_run", test_ranks * 2 * 3 * 2 * 50, test_ranks * 8 * (150 + 100 + 6));
    assert_row("ry_dist_gemm_run", 2 * POINTS, 3 * 8 * SIDE * SIDE);
    assert_figure("ry_gemm_run", "communication_share", 0);
    assert_talks("ry_stripes_run");
    assert_talks("ry_dist_gemm_run");
}

/* A public call within a public call. */
static void multiply_within(const int64_t *at, void *context, double *value)
{
    (void)at, (void)context;
    value[0] = value[1] = 0;
    assert_ok(ry_gemm(rt, RY_F64, 'N', 'N', 1, 1, 1, ONE, ONE, 1, ONE, 1, ONE, value, 1));
}

static void run_transforms(void)
{
    const ry_fft_config real = {sizeof real,       RY_F64,          .ndims = 1,
                                .batch_levels = 1, .extents = {32}, .batch = {3}};
    ry_fft_plan *plan;
    assert_ok(ry_fft_create(rt, &real, &plan));
    assert_ok(ry_fft_run(plan, RY_FFT_BACKWARD, a, b, NULL));
    assert_ok(ry_copy(rt, c, b, 100));
    ry_fft_destroy(plan);

    ry_dist_fft_config cube = {sizeof cube, RY_CF64, .extents = {SIDE, SIDE, SIDE}};
    ry_dist_fft *dist;
    assert_ok(ry_dist_fft_suggest(&cube, RY_SPECTRUM_TRANSPOSED, test_rank, test_ranks));
    assert_ok(ry_dist_fft_create(rt, &cube, &dist));
    assert_ok(ry_dist_fft_run(dist, RY_FFT_FORWARD, a, b, NULL));
    ry_dist_fft_destroy(dist);

    const ry_conv_config ring = {sizeof ring, RY_CF64, 1, .extents = {8}, .fields = 2};
    ry_conv *conv;
    assert_ok(ry_conv_create(rt, &ring, &conv));
    assert_ok(ry_conv_set_multiplier(
        conv, &(ry_conv_multiplier){sizeof(ry_conv_multiplier), RY_CF64, .function = multiply_within}));
    assert_ok(ry_conv_run(conv, a, b, NULL));
    ry_conv_destroy(conv);
}

static void counts_transforms_and_no_nested_call(void **state)
{
    (void)state;
    const ry_status status = ry_fft(rt, RY_CF32, 2, (int64_t[]){4, 16}, RY_FFT_FORWARD, a, b);
    if (status == RY_ERR_UNSUPPORTED) {
        finalize();
        skip();
    }
    assert_ok(status);
    run_transforms();
    if (!finalize())
        return;
    assert_row("ry_fft", test_ranks * 5 * 64 * 6, test_ranks * 2 * 64 * 8);
    assert_row("ry_fft_run", test_ranks * 3 * 2.5 * 32 * 5, test_ranks * 3 * (32 * 8 + 17 * 16));
    assert_row("ry_copy", 0, test_ranks * 100);
    assert_row("ry_dist_fft_run", 5 * POINTS * 12, 2 * ARRAY_BYTES);
    assert_row("ry_conv_run", test_ranks * 2 * 2 * 5 * 8 * 3, test_ranks * 2 * 2 * 8 * 16);
    assert_talks("ry_dist_fft_run");
    assert_null(row_of("ry_gemm"));
    assert_figure("ry_conv_set_multiplier", "flops", 0);
}

static void counts_reductions(void **state)
{
    (void)state;
    const int64_t n = 10 * (int64_t)(test_rank + 1);
    const double total = 5.0 * test_ranks * (test_ranks + 1);
    double results[6];
    assert_ok(ry_dot(rt, RY_F64, n, a, b, results));
    assert_ok(ry_nrm2(rt, RY_CF32, n, a, results));
    assert_fails(ry_sum(rt, RY_F64, -1, a, results), RY_ERR_ARGUMENT, "must not be negative");
    ry_reduce *fused, *block;
    const ry_reduce_config update = {sizeof update, "x += s*y; r = sum(x*x)", "x, y", "s", RY_F64, .n = n};
    const ry_reduce_config pairs = {sizeof pairs, .type = RY_F64, .n = n};
    ry_reduce_args args = {sizeof args, (void *[]){a, b, c}, .results = results};
    assert_ok(ry_block_dot_create(rt, &pairs, 1, 2, &block));
    assert_ok(ry_reduce_begin(block, &args));
    assert_ok(ry_reduce_end(block));
    args.scalars = (const double *[]){ONE};
    assert_ok(ry_reduce_create(rt, &update, &fused));
    assert_ok(ry_reduce_run(fused, &args));
    ry_reduce_destroy(fused);
    ry_reduce_destroy(block);
    if (!finalize())
        return;
    assert_row("ry_dot", 2 * total, 16 * total);
    assert_row("ry_nrm2", 4 * total, 8 * total);
    assert_row("ry_reduce_run", 4 * total, 24 * total);
    assert_row("ry_reduce_begin", 4 * total, 24 * total);
    assert_figure("ry_reduce_end", "calls", test_ranks);
    assert_figure("ry_sum", "calls", test_ranks);
    assert_figure("ry_sum", "bytes", 0);
    assert_talks("ry_dot");
}

static double seconds_in_mpi;

/* MPI's profiling interface gives a second clock, inside the library's. */
int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                  MPI_Comm comm)
{
    const double began = ryi_seconds();
    const int code = PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
    seconds_in_mpi += ryi_seconds() - began;
    return code;
}

static void times_lie_between_those_of_mpi_and_of_the_caller(void **state)
{
    (void)state;
    double result;
    if (test_rank == 1)
        usleep(20000);
    seconds_in_mpi = 0;
    const double began = ryi_seconds();
    assert_ok(ry_sum(rt, RY_F64, 1, ONE, &result));
    double seconds[] = {ryi_seconds() - began, seconds_in_mpi}, least[2], sum[2], most[2];
    MPI_Allreduce(seconds, least, 2, MPI_DOUBLE, MPI_MIN, MPI_COMM_WORLD);
    MPI_Allreduce(seconds, sum, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    MPI_Allreduce(seconds, most, 2, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    if (!finalize())
        return;
    const double total = test_ranks * figure("ry_sum", "mean");
    assert_true(test_ranks == 1 || sum[1] > 0);
    assert_true(least[1] <= figure("ry_sum", "least") && figure("ry_sum", "least") <= least[0]);
    assert_true(most[1] <= figure("ry_sum", "most") && figure("ry_sum", "most") <= most[0]);
    assert_true(sum[1] <= total * figure("ry_sum", "communication_share") && total <= sum[0]);
}

enum { THREADS = 3, CALLS = 200 };

static void *copy_often(void *to)
{
    for (int i = 0; i < CALLS; i++)
        RY_CHECK(ry_copy(rt, to, ONE, sizeof ONE));
    return NULL;
}

static void loses_no_call_of_any_thread(void **state)
{
    (void)state;
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, copy_often, (void *[]){a, b, c}[i]), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    if (!finalize())
        return;
    assert_figure("ry_copy", "calls", test_ranks * THREADS * CALLS);
    assert_figure("ry_copy", "bytes", test_ranks * THREADS * CALLS * 16);
}

/* A binding's names may be at a new address each time. */
static void refusals_share_one_row(void **state)
{
    (void)state;
    enum { REFUSALS = 200 };
    char names[REFUSALS][8];
    for (int i = 0; i < REFUSALS; i++)
        assert_int_equal(ry_refuse(rt, strcpy(names[i], "mine"), "no"), RY_ERR_ARGUMENT);
    assert_ok(ry_copy(rt, a, b, 8));
    if (!finalize())
        return;
    assert_figure("ry_copy", "calls", test_ranks);
    assert_figure("ry_refuse", "calls", test_ranks * REFUSALS);
}

#if HAVE_CUDA
static void counts_a_captured_run_without_timing_it(void **state)
{
    (void)state;
    if (ry_get_backend(rt) != RY_BACKEND_CUDA)
        finalize();
    need_gpu();
    ry_sync captured = RY_SYNC_INIT, beside = RY_SYNC_INIT;
    assert_ok(ry_sync_create(rt, &captured));
    assert_ok(ry_sync_create(rt, &beside));
    ry_gemm_args args;
    ry_gemm_plan *plan = plan_product(&args);
    args.stream = captured.stream;
    assert_ok(ry_gemm_run(plan, &args));
    CUgraph graph;
    assert_cuda(cuda.cuStreamBeginCapture(captured.stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    assert_ok(ry_gemm_run(plan, &args));
    /* Reading earlier stamps, and making new ones, must not spoil the capture. */
    for (int i = 0; i < 3; i++)
        assert_ok(
            ry_copy_async(rt, (char *)a + ARRAY_BYTES / 2, (char *)b + ARRAY_BYTES / 2, 8, beside.stream));
    assert_cuda(cuda.cuStreamEndCapture(captured.stream, &graph));
    assert_cuda(cuda.cuGraphDestroy(graph));
    assert_cuda(ryi_driver.cuCtxSynchronize());
    ry_gemm_destroy(plan);
    assert_ok(ry_sync_destroy(rt, &captured));
    assert_ok(ry_sync_destroy(rt, &beside));
    if (!finalize())
        return;
    assert_figure("ry_gemm_run", "calls", 2 * test_ranks);
    assert_figure("ry_gemm_run", "untimed", test_ranks);
    assert_figure("ry_gemm_run", "flops", test_ranks * 2 * 4 * 5 * 6 * 7);
    assert_figure("ry_copy_async", "untimed", 0);
}

/* No GPU's memory copies 10 TB a second, but a copy of this size is queued faster than that. */
static void times_the_work_and_not_its_queueing(void **state)
{
    (void)state;
    if (ry_get_backend(rt) != RY_BACKEND_CUDA)
        finalize();
    need_gpu();
    const size_t bytes = (size_t)1 << 29;
    void *to, *from;
    assert_ok(ry_alloc(rt, bytes, &to));
    assert_ok(ry_alloc(rt, bytes, &from));
    for (int i = 0; i < 20; i++)
        assert_ok(ry_copy_async(rt, to, from, bytes, NULL));
    assert_cuda(ryi_driver.cuCtxSynchronize());
    assert_ok(ry_free(rt, to));
    assert_ok(ry_free(rt, from));
    if (finalize())
        assert_true(figure("ry_copy_async", "least") > 20 * (double)bytes / 10e12);
}
#endif

static void the_handler_takes_warnings_and_the_report(void **state)
{
    (void)state;
    char lines[sizeof logged] = "", expected[32];
    ry_options options = RY_OPTIONS_INIT;
    options.backend = ry_get_backend(test_rt);
    options.log_handler = keep_line;
    options.log_context = lines;
    options.report = 1;
    options.log = RY_LOG_NONE;
    options.profile_json = "/dev/null/profile";
    for (int pass = 0; pass < 2; pass++, options.log = RY_LOG_WARNING) {
        lines[0] = '\0';
        assert_ok(runtime_init(MPI_COMM_SELF, &options, &rt));
        assert_ok(runtime_finalize(rt));
        snprintf(expected, sizeof expected, "%d:rank %d (", RY_LOG_INFO, test_rank);
        assert_non_null(strstr(lines, expected));
        snprintf(expected, sizeof expected, "%d:cannot write", RY_LOG_WARNING);
        assert_int_equal(strstr(lines, expected) != NULL, pass);
    }
}

#define PROFILED(test) cmocka_unit_test_setup_teardown(test, start, end)

int main(void)
{
    const struct CMUnitTest tests[] = {
        PROFILED(counts_products),
        PROFILED(counts_transforms_and_no_nested_call),
        PROFILED(counts_reductions),
        PROFILED(times_lie_between_those_of_mpi_and_of_the_caller),
        PROFILED(loses_no_call_of_any_thread),
        PROFILED(refusals_share_one_row),
#if HAVE_CUDA
        PROFILED(counts_a_captured_run_without_timing_it),
        PROFILED(times_the_work_and_not_its_queueing),
#endif
        cmocka_unit_test(the_handler_takes_warnings_and_the_report),
    };
    return run_on_backends_with_mpi(tests);
}
