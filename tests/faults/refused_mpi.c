/*
 * Usage: refused_mpi FUNCTION COUNT [everywhere|reading]
 * On the last rank, MPI fails that call of FUNCTION, or of any function for "any", without doing its work.
 * The program checks each result, and ends politely on an error, so only Rankyard can keep the job from
 * hanging. "everywhere" fails it on all ranks, which then outstay the grace and try again. "reading" adds a
 * thread that holds a stream's lock.
 */
#include "base/error.h"
#include "tests/support/support.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SIDE = 6, POINTS = SIDE * SIDE * SIDE, GRACE_SECONDS = 1 };

static const double ONE = 1, ZERO = 0;

static const char *function;
static long calls_left;
static bool is_everywhere;
static double ones[POINTS], out[2 * POINTS];

static bool refuses(const char *name)
{
    if ((test_rank != test_ranks - 1 && !is_everywhere) ||
        (strcmp(function, "any") != 0 && strcmp(function, name) != 0) || --calls_left != 0)
        return false;
    fprintf(stderr, "refused %s\n", name);
    return true;
}

/* NOLINTBEGIN(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name) */
#define REFUSABLE(name, parameters, arguments)                     \
    int name parameters                                            \
    {                                                              \
        return refuses(#name) ? MPI_ERR_OTHER : P##name arguments; \
    }

/* clang-format off */
REFUSABLE(MPI_Barrier, (MPI_Comm comm), (comm))
REFUSABLE(MPI_Bcast, (void *data, int n, MPI_Datatype type, int root, MPI_Comm comm), (data, n, type, root, comm))
REFUSABLE(MPI_Allreduce, (const void *in, void *to, int n, MPI_Datatype type, MPI_Op op, MPI_Comm comm),
          (in, to, n, type, op, comm))
REFUSABLE(MPI_Allgather, (const void *in, int m, MPI_Datatype from, void *to, int n, MPI_Datatype as, MPI_Comm comm),
          (in, m, from, to, n, as, comm))
REFUSABLE(MPI_Isend, (const void *data, int n, MPI_Datatype type, int peer, int tag, MPI_Comm comm, MPI_Request *request),
          (data, n, type, peer, tag, comm, request))
REFUSABLE(MPI_Irecv, (void *data, int n, MPI_Datatype type, int peer, int tag, MPI_Comm comm, MPI_Request *request),
          (data, n, type, peer, tag, comm, request))
REFUSABLE(MPI_Comm_dup, (MPI_Comm comm, MPI_Comm *made), (comm, made))
/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name) */

static void expect(const char *what, double found, double expected)
{
    if (found != expected)
        fprintf(stderr, "WRONG %s on rank %d: %g, not %g\n", what, test_rank, found, expected);
}

static ry_status sum(ry_runtime *rt)
{
    RYI_TRY(ry_dot(rt, RY_F64, POINTS, ones, ones, out));
    expect("sum", out[0], (double)POINTS * test_ranks);
    return RY_OK;
}

static ry_status transform(ry_runtime *rt)
{
    ry_dist_fft_config config = {sizeof config, RY_F64, .extents = {SIDE, SIDE, SIDE}};
    ry_dist_fft *plan;
    RY_CHECK(ry_dist_fft_suggest(&config, RY_SPECTRUM_TRANSPOSED, test_rank, test_ranks));
    RYI_TRY(ry_dist_fft_create(rt, &config, &plan));
    const ry_status status = ry_dist_fft_run(plan, RY_FFT_FORWARD, ones, out, NULL);
    if (status == RY_OK)
        expect("transform", out[0], test_rank == 0 ? POINTS : 0);
    ry_dist_fft_destroy(plan);
    return status;
}

static ry_status multiply(ry_runtime *rt)
{
    const ry_dist_gemm_config config = test_square_product(SIDE);
    const ry_dist_gemm_args args = {sizeof args, &ONE, &ZERO, ones, ones, out, NULL};
    ry_dist_gemm *plan;
    RYI_TRY(ry_dist_gemm_create(rt, &config, &plan));
    const ry_status status = ry_dist_gemm_run(plan, &args);
    if (status == RY_OK)
        expect("product", out[0], SIDE);
    ry_dist_gemm_destroy(plan);
    return status;
}

static void work(void)
{
    ry_status (*const steps[])(ry_runtime *) = {sum, transform, multiply, sum};
    ry_runtime *rt = NULL;
    ry_status status =
        runtime_init(MPI_COMM_WORLD, &(ry_options){sizeof(ry_options), .backend = RY_BACKEND_CPU}, &rt);
    for (size_t i = 0; i < COUNT(steps) && status == RY_OK; i++)
        status = steps[i](rt);
    fprintf(stderr, "returned %s\n", status == RY_OK ? "no error" : ry_error_message());
    RY_CHECK(runtime_finalize(rt));
}

/* It must outlast its runtime, and a later one that gives none. */
static void give_grace(void)
{
    const ry_options options = {sizeof options, .backend = RY_BACKEND_CPU, .failure_grace = GRACE_SECONDS};
    ry_runtime *rt;
    RY_CHECK(runtime_init(MPI_COMM_WORLD, &options, &rt));
    RY_CHECK(runtime_finalize(rt));
}

static void *read_for_ever(void *unused)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    fgetc(fdopen(ends[0], "r"));
    return unused;
}

int main(int argc, char **argv)
{
    assert_in_range(argc, 3, 4);
    function = argv[1];
    is_everywhere = strcmp(argv[argc - 1], "everywhere") == 0;
    for (size_t i = 0; i < COUNT(ones); i++)
        ones[i] = 1;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &test_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &test_ranks);
    give_grace();
    if (strcmp(argv[argc - 1], "reading") == 0)
        assert_int_equal(pthread_create(&(pthread_t){0}, NULL, read_for_ever, NULL), 0);
    calls_left = strtol(argv[2], NULL, 10);
    work();
    if (is_everywhere) {
        sleep(2 * GRACE_SECONDS);
        work();
    }
    MPI_Finalize();
    return EXIT_SUCCESS;
}
