/* What the tests share. */
#include "tests/support/support.h"

#include <glob.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

ry_runtime *test_rt;
int test_rank = 0, test_ranks = 1;

static int run_backend(const char *name, ry_backend backend, const struct CMUnitTest *tests, size_t count)
{
    const char *backend_name = backend == RY_BACKEND_CPU ? "cpu" : "cuda", *only = getenv("TEST_BACKEND");
    if (only != NULL && strcmp(only, backend_name) != 0)
        return 0;
    /* It would override the option, and pass off one back end as the other. */
    unsetenv("RANKYARD_BACKEND");
    ry_options options = RY_OPTIONS_INIT;
    options.backend = backend;
    const ry_status status = runtime_init(MPI_COMM_WORLD, &options, &test_rt);
    if (status == RY_ERR_UNSUPPORTED && backend == RY_BACKEND_CUDA) {
        printf("SKIPPED %zu cases of %s on cuda: %s\n", count, name, ry_error_message());
        return 0;
    }
    RY_CHECK(status);
    printf("%s on %s\n", name, backend_name);
    const int failures = _cmocka_run_group_tests(backend_name, tests, count, NULL, NULL);
    RY_CHECK(runtime_finalize(test_rt));
    return failures;
}

int test_run_backends(const char *name, const struct CMUnitTest *tests, size_t count, bool with_mpi)
{
    if (with_mpi) {
        int provided;
        MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
        MPI_Comm_rank(MPI_COMM_WORLD, &test_rank);
        MPI_Comm_size(MPI_COMM_WORLD, &test_ranks);
        if (test_rank != 0 && freopen("/dev/null", "w", stdout) == NULL)
            return EXIT_FAILURE;
    }
    cmocka_set_test_filter(getenv("TEST_CASES"));
    int failures = run_backend(name, RY_BACKEND_CPU, tests, count);
    failures += run_backend(name, RY_BACKEND_CUDA, tests, count);
    if (with_mpi)
        MPI_Finalize();
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

void test_assert_status(ry_status found, ry_status expected, const char *words, const char *call,
                        const char *file, int line)
{
    if (found == expected && strstr(ry_error_message(), words) != NULL)
        return;
    fprintf(stderr, "%s:%d: %s\n  returned %s: %s\n  expected %s: %s\n", file, line, call,
            ry_status_name(found), found != RY_OK ? ry_error_message() : "", ry_status_name(expected), words);
    _fail(file, line);
}

uint64_t test_random(uint64_t *state)
{
    uint64_t bits = *state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

int64_t test_random_below(uint64_t *state, int64_t bound)
{
    return (int64_t)(test_random(state) % (uint64_t)bound);
}

double test_random_real(uint64_t *state)
{
    return (double)(test_random(state) >> 11) * 0x1p-52 - 1;
}

size_t test_heap_bytes(void)
{
#ifdef SANITIZED
    size_t __sanitizer_get_current_allocated_bytes(void); /* NOLINT: gcc has no header for it. */
    return __sanitizer_get_current_allocated_bytes();
#else
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
#endif
}

size_t test_thread_count(void)
{
    glob_t found;
    assert_int_equal(glob("/proc/self/task/*", GLOB_NOSORT, NULL, &found), 0);
    const size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

void *test_upload(const void *host, size_t bytes)
{
    void *copy = NULL;
    assert_ok(ry_alloc(test_rt, bytes, &copy));
    assert_ok(ry_copy(test_rt, copy, host, bytes));
    return copy;
}

void test_seem_separate_to_nccl(int rank)
{
    char host[32];
    snprintf(host, sizeof host, "rank%d", rank);
    setenv("NCCL_HOSTID", host, 1);
    setenv("NCCL_SOCKET_IFNAME", "lo", 1);
    setenv("NCCL_IB_DISABLE", "1", 1);
}

ry_dist_gemm_config test_square_product(int64_t order)
{
    const ry_dist_matrix matrix = {{order, order}, .block = {2, 2}};
    return (ry_dist_gemm_config){sizeof(ry_dist_gemm_config),
                                 RY_F64,
                                 .m = order,
                                 .n = order,
                                 .k = order,
                                 .grid = {1, test_ranks},
                                 .position = {0, test_rank},
                                 .a = matrix,
                                 .b = matrix,
                                 .c = matrix};
}
