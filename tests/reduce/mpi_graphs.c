/* Results that stay on the GPU: merged by NCCL, and captured in a CUDA graph. */
#include "tests/reduce/oracle.h"
#include "tests/support/own_cuda.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 9000, RESULTS = 6 };

static const char PROGRAM[] = "x *= a; b = 1/sqrt(norm(x)); s = sum(x)*a; i = argmax(x); c = atmax(x, -x); "
                              "k = argmin(x); m = mean(x)";

static ry_runtime *runtime_with_nccl(void)
{
    test_seem_separate_to_nccl(test_rank);
    need_gpu();
    ry_runtime *rt;
    assert_ok(runtime_init(MPI_COMM_WORLD, &(ry_options){sizeof(ry_options), .nccl = RY_ON}, &rt));
    return rt;
}

static ry_reduce *device_plan(ry_runtime *rt, int64_t n, bool fast)
{
    const ry_reduce_config config = {
        sizeof config,          PROGRAM,     "x", "a", RY_F64, .n = n, .device_scalars = 1,
        .device_results = true, .fast = fast};
    ry_reduce *plan;
    const ry_status status = ry_reduce_create(rt, &config, &plan);
    if (status != RY_OK && strstr(ry_error_message(), "libnccl") != NULL)
        skip();
    assert_ok(status);
    assert_non_null(strstr(ry_reduce_describe(plan), test_ranks > 1 ? "NCCL" : "local"));
    return plan;
}

/* Each run's first result is the next one's scalar. */
#define ARGS(x, cells, stream)                                                                              \
    (&(ry_reduce_args){sizeof(ry_reduce_args), (void *[]){(x)}, NULL, (const double *[]){(cells)}, (cells), \
                       (stream)})

static void replay(ry_reduce *plan, void *x, double *cells, int times)
{
    CUstream stream;
    CUgraph graph;
    CUgraphExec ready;
    assert_cuda(ryi_driver.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    assert_cuda(cuda.cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    assert_ok(ry_reduce_run(plan, ARGS(x, cells, stream)));
    assert_cuda(cuda.cuStreamEndCapture(stream, &graph));
    assert_cuda(cuda.cuGraphInstantiateWithFlags(&ready, graph, 0));
    for (int i = 0; i < times; i++)
        assert_cuda(cuda.cuGraphLaunch(ready, stream));
    assert_cuda(ryi_driver.cuStreamSynchronize(stream));
    assert_cuda(cuda.cuGraphExecDestroy(ready));
    assert_cuda(cuda.cuGraphDestroy(graph));
    assert_cuda(ryi_driver.cuStreamDestroy(stream));
}

static void check_against_the_host(ry_runtime *rt, bool fast)
{
    uint64_t seed = 1;
    test_vector x = vector_random(&seed, SCATTERED, RY_F64, N, 1, 1);
    int64_t first, length;
    random_share(&seed, N, &first, &length);
    double want[RESULTS] = {0.5}, found[RESULTS], *cells = test_upload(want, sizeof want);
    ry_reduce *plan = device_plan(rt, length, fast), *whole;
    assert_ok(ry_reduce_run(plan, ARGS((double *)x.device + first, cells, NULL)));
    assert_ok(ry_copy(test_rt, found, cells, sizeof found));
    replay(plan, (double *)x.device + first, cells, 3);
    assert_ok(ry_copy(test_rt, found, cells, sizeof found));

    const ry_reduce_config config = {sizeof config, PROGRAM,          "x",          "a", RY_F64,
                                     .n = N,        .space = RY_HOST, .local = true};
    assert_ok(ry_reduce_create(test_rt, &config, &whole));
    for (int i = 0; i < 4; i++)
        assert_ok(ry_reduce_run(whole, ARGS(x.host, want, NULL)));
    for (int r = 0; r < RESULTS; r++)
        assert_true(fabs(found[r] - want[r]) <= (fast ? 1e-10 * fabs(want[r]) : 0));

    /* One rank's failure is an error there, and NaN elsewhere. */
    const bool bad = test_rank == test_ranks - 1;
    ry_reduce *small = device_plan(rt, 1, fast);
    assert_int_equal(ry_reduce_run(small, ARGS(bad ? NULL : x.device, cells, NULL)),
                     bad ? RY_ERR_ARGUMENT : RY_OK);
    assert_ok(ry_copy(test_rt, found, cells, sizeof found));
    assert_true(isnan(found[2]) != bad);
    ry_reduce_destroy(small);
    ry_reduce_destroy(whole);
    ry_reduce_destroy(plan);
    assert_ok(ry_free(test_rt, cells));
    vector_free(&x);
}

static void check_block_dot(ry_runtime *rt, bool fast)
{
    const ry_reduce_config config = {sizeof config, .type = RY_F64, .n = 2, .device_results = true,
                                     .fast = fast};
    double host[] = {1, 2, -3, 4, 0, 0}, *x = test_upload(host, sizeof host);
    ry_reduce *plan;
    assert_ok(ry_block_dot_create(rt, &config, 2, 1, &plan));
    assert_ok(ry_reduce_run(
        plan, &(ry_reduce_args){sizeof(ry_reduce_args), (void *[]){x, x + 2, x + 2}, .results = x + 4}));
    assert_ok(ry_copy(test_rt, host, x, sizeof host));
    assert_true(host[4] == 5 * test_ranks && host[5] == 25 * test_ranks);
    ry_reduce_destroy(plan);
    assert_ok(ry_free(test_rt, x));
}

static void a_graph_of_global_runs_gives_the_host_s_bits(void **state)
{
    (void)state;
    ry_runtime *rt = runtime_with_nccl();
    for (int fast = 0; fast < 2; fast++) {
        check_against_the_host(rt, fast);
        check_block_dot(rt, fast);
    }
    assert_ok(runtime_finalize(rt));
}

static void a_run_that_needs_the_host_refuses_capture(void **state)
{
    (void)state;
    need_gpu();
    const ry_reduce_config config = {sizeof config, "s = sum(a)", "x", "a", RY_F64, .n = 1};
    double cell = 1;
    ry_reduce *plan;
    CUstream stream;
    CUgraph graph;
    assert_ok(ry_reduce_create(test_rt, &config, &plan));
    assert_cuda(ryi_driver.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    assert_cuda(cuda.cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    assert_fails(ry_reduce_run(plan, ARGS(NULL, &cell, stream)), RY_ERR_STATE, "device_results");
    assert_cuda(cuda.cuStreamEndCapture(stream, &graph));
    assert_cuda(cuda.cuGraphDestroy(graph));
    assert_cuda(ryi_driver.cuStreamDestroy(stream));
    ry_reduce_destroy(plan);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_graph_of_global_runs_gives_the_host_s_bits),
                                       cmocka_unit_test(a_run_that_needs_the_host_refuses_capture)};
    return run_on_backends_with_mpi(tests);
}
