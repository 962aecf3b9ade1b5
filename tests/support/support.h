/* What the tests share: a runtime on each back end, seeded random data, and assertions on statuses. */
#ifndef TEST_SUPPORT_H
#define TEST_SUPPORT_H

#include <rankyard.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>

#include <cmocka.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* For an oracle's inner loop, which the sanitizers would make most of a test's time. */
#define TEST_ARITHMETIC __attribute__((no_sanitize("address", "undefined")))

/* The runtime of the group being run, and this process's place in MPI_COMM_WORLD (0 of 1 without MPI). */
extern ry_runtime *test_rt;
extern int test_rank, test_ranks;

/*
 * Runs the tests on each back end that is present, says which it skipped, and returns main's exit status.
 * The variables TEST_BACKEND (cpu or cuda) and TEST_CASES (a pattern with * and ?) narrow the run.
 */
#define run_on_backends(tests) test_run_backends(__FILE__, (tests), COUNT(tests), false)

/* The same between MPI_Init_thread and MPI_Finalize. Only rank 0 prints. */
#define run_on_backends_with_mpi(tests) test_run_backends(__FILE__, (tests), COUNT(tests), true)

int test_run_backends(const char *name, const struct CMUnitTest *tests, size_t count, bool with_mpi);

#define assert_ok(call) test_assert_status((call), RY_OK, "", #call, __FILE__, __LINE__)

/* The call returns `status`, with a message that contains `words`. */
#define assert_fails(call, status, words) \
    test_assert_status((call), (status), (words), #call, __FILE__, __LINE__)

void test_assert_status(ry_status found, ry_status expected, const char *words, const char *call,
                        const char *file, int line);

/* SplitMix64; `state` is the seed. */
uint64_t test_random(uint64_t *state);

/* From 0 to bound - 1. */
int64_t test_random_below(uint64_t *state, int64_t bound);

/* From -1 to 1. */
double test_random_real(uint64_t *state);

/* What malloc has given out and not got back. */
size_t test_heap_bytes(void);

/* The threads that the process has now. */
size_t test_thread_count(void);

/* NCCL refuses ranks that share a GPU unless it takes them for separate hosts. */
void test_seem_separate_to_nccl(int rank);

/* Square f64 matrices in blocks of 2, on one row of all the ranks. */
ry_dist_gemm_config test_square_product(int64_t order);

/* A copy of host data in ry_alloc's memory, to be freed with ry_free. */
void *test_upload(const void *host, size_t bytes);

#endif
