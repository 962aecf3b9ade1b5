/*
 * A kernel on the last rank faults while a call waits for that GPU. CUDA never recovers, so a job sees that
 * in one call, which its size picks. The other calls then meet a GPU that has already faulted.
 */
#include "tests/faults/fault_kernel.h"
#include "tests/support/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { SIDE = 16, POINTS = SIDE * SIDE * SIDE, PATIENCE_SECONDS = 15 };

static const double ONE = 1, ZERO = 0;

static ry_runtime *rt, *staged_rt;
static void *x, *y;
static ry_reduce *reduction, *block_dot;
static ry_dist_fft *direct_fft, *staged_fft;
static ry_dist_gemm *product;
static ry_stripes *stripes;

static ry_dist_fft *plan_fft(ry_runtime *runtime)
{
    ry_dist_fft_config config = {sizeof config, RY_CF64, .extents = {SIDE, SIDE, SIDE}};
    ry_dist_fft *plan;
    RY_CHECK(ry_dist_fft_suggest(&config, RY_SPECTRUM_TRANSPOSED, test_rank, test_ranks));
    RY_CHECK(ry_dist_fft_create(runtime, &config, &plan));
    return plan;
}

static void make_plans(void)
{
    static const double zeros[2 * POINTS];
    test_rt = rt;
    x = test_upload(zeros, sizeof zeros);
    y = test_upload(zeros, sizeof zeros);
    ry_reduce_config sums = {sizeof sums, .type = RY_F64, .n = POINTS};
    RY_CHECK(ry_block_dot_create(rt, &sums, 1, 1, &block_dot));
    sums.program = "s = sum(x)";
    sums.vectors = "x";
    RY_CHECK(ry_reduce_create(rt, &sums, &reduction));
    direct_fft = plan_fft(rt);
    staged_fft = plan_fft(staged_rt);
    const ry_dist_gemm_config cyclic = test_square_product(SIDE);
    RY_CHECK(ry_dist_gemm_create(rt, &cyclic, &product));
    RY_CHECK(ry_stripes_create(
        rt, &(ry_stripes_config){sizeof(ry_stripes_config), RY_F64, .m = 4, .n = 4, .rows = SIDE}, &stripes));
}

static ry_status reduce_in_halves(void)
{
    double sum;
    RYI_TRY(ry_reduce_begin(reduction,
                            &(ry_reduce_args){sizeof(ry_reduce_args), (void *[]){x}, .results = &sum}));
    return ry_reduce_end(reduction);
}

static ry_status dot(void)
{
    return ry_dot(rt, RY_F64, POINTS, x, y, &(double){0});
}

static ry_status transform_in_messages(void)
{
    return ry_dist_fft_run(staged_fft, RY_FFT_FORWARD, x, y, NULL);
}

static ry_status transform_directly(void)
{
    return ry_dist_fft_run(direct_fft, RY_FFT_FORWARD, x, y, NULL);
}

static ry_status dot_blocks(void)
{
    return ry_reduce_run(
        block_dot, &(ry_reduce_args){sizeof(ry_reduce_args), (void *[]){x, y}, .results = &(double){0}});
}

static ry_status multiply_blocks(void)
{
    return ry_dist_gemm_run(product,
                            &(ry_dist_gemm_args){sizeof(ry_dist_gemm_args), &ONE, &ZERO, x, x, y, NULL});
}

static ry_status multiply_stripes(void)
{
    return ry_stripes_run(stripes, &(ry_stripes_args){sizeof(ry_stripes_args), &ONE, &ZERO, x, x, y, NULL});
}

#define NAMED(function)     \
    {                       \
#function, function \
    }
static const struct {
    const char *name;
    ry_status (*make)(void);
} CALLS[] = {NAMED(reduce_in_halves),   NAMED(dot),        NAMED(transform_in_messages),
             NAMED(transform_directly), NAMED(dot_blocks), NAMED(multiply_blocks),
             NAMED(multiply_stripes)};

/* Returns how many calls gave another status. cuFFT and cuBLAS may word a fault as their own. */
static int make_calls(ry_status expected)
{
    int wrong = 0;
    for (size_t i = 0; i < COUNT(CALLS); i++) {
        const size_t which = ((size_t)test_ranks - 1 + i) % COUNT(CALLS);
        const ry_status status = CALLS[which].make();
        const bool is_wrong = (status == RY_ERR_LIBRARY ? RY_ERR_DEVICE : status) != expected;
        if (is_wrong || (status != RY_OK && test_rank == 0))
            fprintf(stderr, "%s%s on rank %d of %d: %s: %s\n", is_wrong ? "FAILED " : "", CALLS[which].name,
                    test_rank, test_ranks, ry_status_name(status), ry_error_message());
        wrong += is_wrong;
    }
    return wrong;
}

static int fault_and_go_on(void)
{
    make_plans();
    int wrong = make_calls(RY_OK);
    MPI_Barrier(MPI_COMM_WORLD);
    alarm(PATIENCE_SECONDS);
    if (test_rank == test_ranks - 1)
        queue_fault(NULL);
    wrong += make_calls(RY_ERR_DEVICE);
    ry_reduce_destroy(reduction);
    ry_reduce_destroy(block_dot);
    ry_dist_fft_destroy(direct_fft);
    ry_dist_fft_destroy(staged_fft);
    ry_dist_gemm_destroy(product);
    ry_stripes_destroy(stripes);
    return wrong;
}

static int try_gpu(void)
{
    ry_options options = {sizeof options, RY_BACKEND_CUDA, .nccl = RY_OFF, .log = RY_LOG_NONE};
    const ry_status started = runtime_init(MPI_COMM_WORLD, &options, &rt);
    if (started == RY_ERR_UNSUPPORTED) {
        printf("SKIPPED 1 cases of %s: there is no GPU\n", __FILE__);
        return 0;
    }
    RY_CHECK(started);
    options.transport = RY_TRANSPORT_STAGED;
    RY_CHECK(runtime_init(MPI_COMM_WORLD, &options, &staged_rt));
    const int wrong = prepare_fault(rt, __FILE__) ? fault_and_go_on() : 0;
    RY_CHECK(runtime_finalize(staged_rt));
    RY_CHECK(runtime_finalize(rt));
    return wrong;
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &test_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &test_ranks);
    if (test_rank != 0 && freopen("/dev/null", "w", stdout) == NULL)
        return EXIT_FAILURE;
    const int wrong = try_gpu();
    MPI_Finalize();
    return wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
