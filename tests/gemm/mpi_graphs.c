/* Which products of stripes and of block-cyclic matrices can be captured in a CUDA graph. */
#include "tests/support/own_cuda.h"

enum { ROWS = 300, N = 24, ELEMENTS = ROWS * N };

static const double ONE = 1, ZERO = 0;

/* Small integers, so that every order of summation is exact. */
typedef struct operands {
    double a[ELEMENTS], b[ELEMENTS], c[ELEMENTS];
} operands;

typedef struct scene {
    operands host, *device;
    CUstream stream;
} scene;

static void begin(scene *s)
{
    need_gpu();
    uint64_t seed = 1 + (uint64_t)test_rank;
    for (int i = 0; i < ELEMENTS; i++) {
        s->host.a[i] = (double)test_random_below(&seed, 99);
        s->host.b[i] = (double)test_random_below(&seed, 99);
        s->host.c[i] = (double)test_random_below(&seed, 99);
    }
    s->device = test_upload(&s->host, sizeof s->host);
    assert_cuda(ryi_driver.cuStreamCreate(&s->stream, CU_STREAM_NON_BLOCKING));
}

static void assert_c_is_expected(const scene *s)
{
    static double found[ELEMENTS];
    assert_cuda(ryi_driver.cuStreamSynchronize(s->stream));
    assert_ok(ry_copy(test_rt, found, s->device->c, sizeof found));
    assert_memory_equal(found, s->host.c, sizeof found);
}

static void end(const scene *s)
{
    assert_c_is_expected(s);
    assert_cuda(ryi_driver.cuStreamDestroy(s->stream));
    assert_ok(ry_free(test_rt, s->device));
}

static void combine_on_host(operands *x, bool in_place)
{
    const operands was = *x;
    for (int i = 0; i < ELEMENTS; i++)
        for (int k = 0; k < N; k++)
            x->c[i] += (in_place ? was.c : was.a)[i % ROWS + k * ROWS] * was.b[k + i / ROWS * N];
}

/* In place, the limit cuts the stripe into several blocks and a shorter last one. */
static void a_combination_on_the_gpu_runs_at_each_launch(void **state)
{
    (void)state;
    for (int in_place = 0; in_place < 2; in_place++) {
        scene s;
        ry_stripes *plan;
        CUgraph graph;
        CUgraphExec ready;
        begin(&s);
        const ry_stripes_config config = {
            sizeof config, RY_F64,       RY_STRIPES_COMBINE,   .m = N,
            .n = N,        .rows = ROWS, .in_place = in_place, .workspace_limit = in_place ? 1 << 15 : 0};
        const ry_stripes_args args = {sizeof args, &ONE,        &ONE,    in_place ? s.device->c : s.device->a,
                                      s.device->b, s.device->c, s.stream};
        assert_ok(ry_stripes_create(test_rt, &config, &plan));
        assert_cuda(cuda.cuStreamBeginCapture(s.stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
        assert_ok(ry_stripes_run(plan, &args));
        assert_cuda(cuda.cuStreamEndCapture(s.stream, &graph));
        assert_c_is_expected(&s);
        assert_cuda(cuda.cuGraphInstantiateWithFlags(&ready, graph, 0));
        for (int launch = 0; launch < 2; launch++) {
            assert_cuda(cuda.cuGraphLaunch(ready, s.stream));
            combine_on_host(&s.host, in_place);
        }
        end(&s);
        assert_cuda(cuda.cuGraphExecDestroy(ready));
        assert_cuda(cuda.cuGraphDestroy(graph));
        ry_stripes_destroy(plan);
    }
}

/* The capture survives, and C is as it was. */
#define assert_refuses_capture(s, captures, run)                                                \
    do {                                                                                        \
        CUgraph graph;                                                                          \
        if (captures)                                                                           \
            assert_cuda(cuda.cuStreamBeginCapture((s)->stream, CU_STREAM_CAPTURE_MODE_GLOBAL)); \
        assert_fails(run, RY_ERR_STATE, "cannot be captured");                                  \
        if (captures) {                                                                         \
            assert_cuda(cuda.cuStreamEndCapture((s)->stream, &graph));                          \
            assert_cuda(cuda.cuGraphDestroy(graph));                                            \
        }                                                                                       \
        end(s);                                                                                 \
    } while (0)

static void a_combination_with_a_host_matrix_refuses_capture(void **state)
{
    (void)state;
    scene s;
    ry_stripes *plan;
    begin(&s);
    const ry_stripes_config config = {sizeof config, RY_F64,       RY_STRIPES_COMBINE, .m = N,
                                      .n = N,        .rows = ROWS, .b.space = RY_HOST};
    const ry_stripes_args args = {sizeof args, &ONE, &ZERO, s.device->a, s.host.b, s.device->c, s.stream};
    assert_ok(ry_stripes_create(test_rt, &config, &plan));
    assert_refuses_capture(&s, true, ry_stripes_run(plan, &args));
    ry_stripes_destroy(plan);
}

static void one_rank_s_capture_fails_an_inner_product_on_all(void **state)
{
    (void)state;
    scene s;
    ry_stripes *plan;
    begin(&s);
    const ry_stripes_config config = {sizeof config, RY_F64, RY_STRIPES_INNER, .m = N, .n = N, .rows = ROWS};
    const ry_stripes_args args = {sizeof args, &ONE, &ZERO, s.device->a, s.device->b, s.device->c, s.stream};
    assert_ok(ry_stripes_create(test_rt, &config, &plan));
    assert_refuses_capture(&s, test_rank == test_ranks - 1, ry_stripes_run(plan, &args));
    ry_stripes_destroy(plan);
}

static void one_rank_s_capture_fails_a_block_cyclic_product_on_all(void **state)
{
    (void)state;
    scene s;
    ry_dist_gemm *plan;
    begin(&s);
    ry_dist_gemm_config config = {
        sizeof config, RY_F64, .m = N, .n = N, .k = N, .grid = {test_ranks, 1}, .position = {test_rank, 0}};
    config.a = config.b = config.c = (ry_dist_matrix){.extents = {N, N}, .block = {2, 2}};
    const ry_dist_gemm_args args = {sizeof args, &ONE,        &ZERO,   s.device->a,
                                    s.device->b, s.device->c, s.stream};
    assert_ok(ry_dist_gemm_create(test_rt, &config, &plan));
    assert_refuses_capture(&s, test_rank == test_ranks - 1, ry_dist_gemm_run(plan, &args));
    ry_dist_gemm_destroy(plan);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_combination_on_the_gpu_runs_at_each_launch),
        cmocka_unit_test(a_combination_with_a_host_matrix_refuses_capture),
        cmocka_unit_test(one_rank_s_capture_fails_an_inner_product_on_all),
        cmocka_unit_test(one_rank_s_capture_fails_a_block_cyclic_product_on_all)};
    return run_on_backends_with_mpi(tests);
}
