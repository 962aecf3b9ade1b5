/* GEMM plans keep to their stream, and can be captured in a CUDA graph. */
#include "tests/support/own_cuda.h"

enum { N = 40, ELEMENTS = N * N, SLOW_BYTES = 1 << 28 };

/* Small integers, so that every order of summation is exact. */
typedef struct operands {
    double a[ELEMENTS], b[ELEMENTS], d[ELEMENTS], alpha, beta;
} operands;

typedef struct scene {
    operands host, *device;
    CUstream stream;
    ry_gemm_plan *plan;
    ry_gemm_args args;
} scene;

static void begin(scene *s, const char *operation)
{
    need_gpu();
    uint64_t seed = 1;
    s->host = (operands){.alpha = 1, .beta = 1};
    for (int i = 0; i < ELEMENTS; i++) {
        s->host.a[i] = (double)test_random_below(&seed, 99);
        s->host.b[i] = (double)test_random_below(&seed, 99);
    }
    operands *x = s->device = test_upload(&s->host, sizeof s->host);
    const ry_gemm_config config = {sizeof config,
                                   .type = RY_F64,
                                   .m = N,
                                   .n = N,
                                   .k = N,
                                   .split_k = operation != NULL ? RY_SPLIT_K_PARALLEL : RY_SPLIT_K_AUTO,
                                   .device_scalars = true,
                                   .operation = operation};
    assert_ok(ry_gemm_create(test_rt, &config, &s->plan));
    assert_cuda(ryi_driver.cuStreamCreate(&s->stream, CU_STREAM_NON_BLOCKING));
    s->args =
        (ry_gemm_args){sizeof s->args, &x->alpha, &x->beta, x->a, x->b, x->d, x->d, .stream = s->stream};
}

/* D must be `times` A B. */
static void end(scene *s, double times)
{
    assert_cuda(ryi_driver.cuStreamSynchronize(s->stream));
    assert_ok(ry_copy(test_rt, s->host.d, s->device->d, sizeof s->host.d));
    for (int i = 0; i < ELEMENTS; i++) {
        double sum = 0;
        for (int k = 0; k < N; k++)
            sum += s->host.a[i % N + k * N] * s->host.b[k + i / N * N];
        assert_true(s->host.d[i] == times * sum);
    }
    ry_gemm_destroy(s->plan);
    assert_cuda(ryi_driver.cuStreamDestroy(s->stream));
    assert_ok(ry_free(test_rt, s->device));
}

static const char *const OPERATIONS[] = {NULL, "general"};

static void a_graph_reads_the_scalars_at_each_launch(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT(OPERATIONS); i++) {
        scene s;
        CUgraph graph;
        CUgraphExec ready;
        begin(&s, OPERATIONS[i]);
        assert_cuda(cuda.cuStreamBeginCapture(s.stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
        assert_ok(ry_gemm_run(s.plan, &s.args));
        assert_cuda(cuda.cuStreamEndCapture(s.stream, &graph));
        assert_cuda(cuda.cuGraphInstantiateWithFlags(&ready, graph, 0));
        for (int launch = 1; launch <= 3; launch++) {
            assert_ok(ry_copy(test_rt, &s.device->alpha, &(double){launch}, sizeof(double)));
            assert_cuda(cuda.cuGraphLaunch(ready, s.stream));
            assert_cuda(ryi_driver.cuStreamSynchronize(s.stream));
        }
        assert_cuda(cuda.cuGraphExecDestroy(ready));
        assert_cuda(cuda.cuGraphDestroy(graph));
        end(&s, 1 + 2 + 3);
    }
}

static void a_run_waits_for_a_slow_producer_on_its_stream(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT(OPERATIONS); i++) {
        scene s;
        void *slow;
        begin(&s, OPERATIONS[i]);
        operands *late = test_upload(&s.host, sizeof s.host);
        assert_ok(ry_copy(test_rt, s.device->a, s.host.d, sizeof s.host.a));
        assert_ok(ry_alloc(test_rt, (size_t)2 * SLOW_BYTES, &slow));
        for (int copy = 0; copy < 50; copy++)
            assert_ok(ry_copy_async(test_rt, (char *)slow + SLOW_BYTES, slow, SLOW_BYTES, s.stream));
        assert_ok(ry_copy_async(test_rt, s.device->a, late->a, sizeof s.host.a, s.stream));
        assert_ok(ry_gemm_run(s.plan, &s.args));
        end(&s, 1);
        assert_ok(ry_free(test_rt, slow));
        assert_ok(ry_free(test_rt, late));
    }
}

static void operands_in_the_wrong_memory_are_refused(void **state)
{
    (void)state;
    scene s;
    begin(&s, NULL);
    ry_gemm_args args = s.args;
    args.b = s.host.b;
    assert_fails(ry_gemm_run(s.plan, &args), RY_ERR_ARGUMENT, "args.b is in host memory");
    args = s.args;
    args.beta = &s.host.beta;
    assert_fails(ry_gemm_run(s.plan, &args), RY_ERR_ARGUMENT, "args.beta is in host memory");
    ry_gemm_plan *plan;
    const ry_gemm_config config = {sizeof config, .type = RY_F64, .m = N, .n = N, .k = N};
    assert_ok(ry_gemm_create(test_rt, &config, &plan));
    assert_fails(ry_gemm_run(plan, &s.args), RY_ERR_ARGUMENT, "args.alpha is on the GPU");
    ry_gemm_destroy(plan);
    end(&s, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_graph_reads_the_scalars_at_each_launch),
                                       cmocka_unit_test(a_run_waits_for_a_slow_producer_on_its_stream),
                                       cmocka_unit_test(operands_in_the_wrong_memory_are_refused)};
    return run_on_backends(tests);
}
