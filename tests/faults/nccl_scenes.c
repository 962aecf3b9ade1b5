/* Usage: nccl_scenes SCENE [between]. The last rank's GPU faults while the others wait for it in NCCL. */
#include "tests/faults/fault_kernel.h"
#include "tests/support/own_cuda.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SIDE = 16, POINTS = SIDE * SIDE * SIDE, RESULTS = 3 };
#define LOST "can no longer use NCCL"

static double *x, *y;
static ry_reduce *sums, *block_dot;
static CUstream stream;
static bool is_between_runs;
static const ry_reduce_config ON_DEVICE = {sizeof ON_DEVICE, .type = RY_F64, .n = POINTS,
                                           .device_results = true};

static bool is_victim(void)
{
    return test_rank == test_ranks - 1;
}

static void fault_on_victim(ry_stream where)
{
    if (is_victim())
        queue_fault(where);
}

static ry_status run_sums(void)
{
    return ry_reduce_run(
        sums, &(ry_reduce_args){sizeof(ry_reduce_args), (void *[]){x}, .results = y, .stream = stream});
}

static ry_status run_both(void)
{
    RYI_TRY(run_sums());
    return ry_reduce_run(block_dot, &(ry_reduce_args){sizeof(ry_reduce_args), (void *[]){x, x},
                                                      .results = y + 2, .stream = stream});
}

static void plan_reductions(void)
{
    ry_reduce_config config = ON_DEVICE;
    assert_ok(ry_block_dot_create(test_rt, &config, 1, 1, &block_dot));
    config.program = "s = sum(x); m = max(x)";
    config.vectors = "x";
    assert_ok(ry_reduce_create(test_rt, &config, &sums));
}

/* The wait is the program's own. */
static void await_results(double results[RESULTS])
{
    assert_cuda(ryi_driver.cuStreamSynchronize(stream));
    assert_ok(ry_copy(test_rt, results, y, RESULTS * sizeof *results));
}

static void reduce_well(void)
{
    double found[RESULTS];
    plan_reductions();
    assert_ok(run_both());
    await_results(found);
    assert_true(found[0] == 2 * test_ranks && found[1] == 2 && found[2] == 4 * test_ranks);
    MPI_Barrier(MPI_COMM_WORLD);
}

/* The status is RY_ERR_LIBRARY if NCCL was the first to see the fault. */
static void expect_fault(ry_status status, const char *words)
{
    assert_fails(status, status == RY_ERR_LIBRARY ? status : RY_ERR_DEVICE, words);
}

/* The victim makes no call that would show it the fault. */
static void expect_void_results(void)
{
    double found[RESULTS];
    if (!is_victim()) {
        await_results(found);
        assert_true(isnan(found[0]) && isnan(found[1]) && isnan(found[2]));
    }
    MPI_Barrier(MPI_COMM_WORLD);
    ry_reduce *another;
    expect_fault(run_sums(), is_victim() ? "" : LOST);
    assert_int_not_equal(ry_block_dot_create(test_rt, &ON_DEVICE, 1, 1, &another), RY_OK);
}

static void in_a_stream(void)
{
    reduce_well();
    fault_on_victim(stream);
    assert_ok(run_both());
    expect_void_results();
}

/* The graph outlives the runtime. */
static void in_a_graph(void)
{
    CUgraph graph;
    CUgraphExec ready;
    reduce_well();
    assert_cuda(cuda.cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    assert_ok(run_both());
    assert_cuda(cuda.cuStreamEndCapture(stream, &graph));
    assert_cuda(cuda.cuGraphInstantiateWithFlags(&ready, graph, 0));
    MPI_Barrier(MPI_COMM_WORLD);
    fault_on_victim(stream);
    for (int i = 0; i < 3; i++)
        assert_cuda(cuda.cuGraphLaunch(ready, stream));
    expect_void_results();
    if (is_victim())
        return;
    assert_cuda(cuda.cuGraphLaunch(ready, stream));
    assert_cuda(ryi_driver.cuStreamSynchronize(stream));
}

static void run_until_refused(void)
{
    while (run_sums() == RY_OK)
        continue;
    expect_fault(run_sums(), is_victim() ? "" : LOST);
}

/* The peers' hosts block, once the driver's queue is full. */
static void in_a_full_queue(void)
{
    reduce_well();
    fault_on_victim(stream);
    run_until_refused();
}

/* The peers' hosts block, since NCCL connects ranks on their first call. */
static void before_the_first_run(void)
{
    plan_reductions();
    fault_on_victim(stream);
    ryi_driver.cuStreamSynchronize(stream);
    run_until_refused();
}

static ry_status fault_then_send(ryi_team *team, ryi_team_message out, ryi_team_message in, ry_stream where)
{
    static bool has_faulted;
    if (!has_faulted)
        fault_on_victim(where);
    has_faulted = true;
    return ryi_cuda_team.send_receive(team, out, in, where);
}

/* The fault then comes after the ranks have agreed that all is well. */
static void fault_in_next_message(void)
{
    static ryi_backend backend;
    static ryi_team_ops ops;
    backend = *test_rt->device->backend;
    ops = *backend.team;
    ops.send_receive = fault_then_send;
    backend.team = &ops;
    test_rt->device->backend = &backend;
}

/* Between runs, the peers' GPUs are waiting in a reduction when the ranks meet. */
static void arrange_fault(void)
{
    if (!is_between_runs) {
        fault_in_next_message();
        return;
    }
    reduce_well();
    fault_on_victim(stream);
    assert_ok(run_both());
    if (is_victim())
        ryi_driver.cuStreamSynchronize(stream);
}

static void outlast_the_grace(void)
{
    if (is_between_runs) {
        expect_void_results();
        usleep((useconds_t)(2e6 * test_rt->options.failure_grace));
    }
}

static void in_a_transform(void)
{
    ry_dist_fft_config config = {sizeof config, RY_CF64, .extents = {SIDE, SIDE, SIDE}};
    ry_dist_fft *plan;
    assert_ok(ry_dist_fft_suggest(&config, RY_SPECTRUM_TRANSPOSED, test_rank, test_ranks));
    assert_ok(ry_dist_fft_create(test_rt, &config, &plan));
    assert_ok(ry_dist_fft_run(plan, RY_FFT_FORWARD, x, y, NULL));
    arrange_fault();
    for (int run = 0; run < 2; run++)
        expect_fault(ry_dist_fft_run(plan, RY_FFT_FORWARD, x, y, NULL), run == 0 ? LOST : "CUDA_ERROR");
    outlast_the_grace();
    ry_dist_fft_destroy(plan);
}

static void in_a_product(void)
{
    const ry_dist_gemm_config config = test_square_product(SIDE);
    const ry_dist_gemm_args args = {sizeof args, &(double){1}, &(double){0}, x, x, y, NULL};
    ry_dist_gemm *plan;
    assert_ok(ry_dist_gemm_create(test_rt, &config, &plan));
    assert_ok(ry_dist_gemm_run(plan, &args));
    arrange_fault();
    for (int run = 0; run < 2; run++)
        expect_fault(ry_dist_gemm_run(plan, &args), run == 0 ? LOST : "CUDA_ERROR");
    outlast_the_grace();
    ry_dist_gemm_destroy(plan);
}

static void play(const char *name)
{
    static double values[2 * POINTS] = {2};
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"stream", in_a_stream},         {"graph", in_a_graph},         {"queue", in_a_full_queue},
                  {"first", before_the_first_run}, {"transform", in_a_transform}, {"product", in_a_product}};
    size_t scene = 0;
    while (strcmp(scenes[scene].name, name) != 0)
        assert_true(++scene < COUNT(scenes));
    need_gpu();
    assert_cuda(ryi_driver.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    x = test_upload(values, sizeof values);
    y = test_upload(values, sizeof values);
    scenes[scene].play();
    ry_reduce_destroy(sums);
    ry_reduce_destroy(block_dot);
}

int main(int argc, char **argv)
{
    is_between_runs = argc > 2;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &test_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &test_ranks);
    test_seem_separate_to_nccl(test_rank);
    const ry_options options = {sizeof options, RY_BACKEND_CUDA, .nccl = RY_ON,
                                .transport = RY_TRANSPORT_NCCL};
    ry_status status = runtime_init(MPI_COMM_WORLD, &options, &test_rt);
    if (status == RY_OK)
        status = ryi_cuda_team.load(test_rt->device);
    if (status == RY_ERR_UNSUPPORTED)
        printf("SKIPPED: %s\n", ry_error_message());
    else
        RY_CHECK(status);
    if (status == RY_OK && prepare_fault(test_rt, __FILE__))
        play(argv[1]);
    RY_CHECK(runtime_finalize(test_rt));
    MPI_Finalize();
    return EXIT_SUCCESS;
}
