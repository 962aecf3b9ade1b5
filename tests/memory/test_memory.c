/* Allocation and copies. */
#include "tests/support/support.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static ry_status pool_alloc(ry_runtime *rt, size_t bytes, void **ptr)
{
    return ry_pool_alloc(rt, bytes, NULL, ptr);
}

static ry_status pool_free(ry_runtime *rt, void *ptr)
{
    return ry_pool_free(rt, ptr, NULL);
}

static const struct {
    ry_status (*alloc)(ry_runtime *rt, size_t bytes, void **ptr);
    ry_status (*free)(ry_runtime *rt, void *ptr);
    const char *advice;
} KINDS[] = {
    {ry_alloc, ry_free, "free it with ry_free"},
    {ry_alloc_pinned, ry_free_pinned, "free it with ry_free_pinned"},
    {pool_alloc, pool_free, "free it with ry_pool_free"},
};

static void random_copies_match_memcpy(void **state)
{
    (void)state;
    enum { BYTES = 5000, BUFFERS = 2 * (COUNT(KINDS) + 1) };
    static unsigned char model[BUFFERS][BYTES], own[2][BYTES], found[BYTES];
    void *buffers[BUFFERS] = {[BUFFERS - 2] = own[0], own[1]};
    uint64_t seed = 1;
    for (size_t i = 0; i < BUFFERS; i++) {
        if (buffers[i] == NULL)
            assert_ok(KINDS[i / 2].alloc(test_rt, BYTES, &buffers[i]));
        for (size_t j = 0; j < BYTES; j++)
            model[i][j] = (unsigned char)test_random(&seed);
        assert_ok(ry_copy(test_rt, buffers[i], model[i], BYTES));
    }
    for (int round = 0; round < 600; round++) {
        const int64_t to = test_random_below(&seed, BUFFERS),
                      from = (to + 1 + test_random_below(&seed, BUFFERS - 1)) % BUFFERS;
        const int64_t bytes = test_random_below(&seed, BYTES + 1);
        const int64_t at = test_random_below(&seed, BYTES - bytes + 1),
                      start = test_random_below(&seed, BYTES - bytes + 1);
        char *dst = (char *)buffers[to] + at, *src = (char *)buffers[from] + start;
        assert_ok(round % 2 ? ry_copy(test_rt, dst, src, (size_t)bytes)
                            : ry_copy_async(test_rt, dst, src, (size_t)bytes, NULL));
        memcpy(model[to] + at, model[from] + start, (size_t)bytes);
        assert_ok(ry_copy(test_rt, found, buffers[to], BYTES));
        assert_memory_equal(found, model[to], BYTES);
    }
    for (size_t i = 0; i < 2 * COUNT(KINDS); i++)
        assert_ok(KINDS[i / 2].free(test_rt, buffers[i]));
}

static void any_size_is_aligned_and_can_be_freed(void **state)
{
    (void)state;
    static const size_t sizes[] = {0, 1, 255, 4097, 3 << 20};
    for (size_t i = 0; i < COUNT(KINDS); i++) {
        void *blocks[COUNT(sizes)] = {NULL};
        for (size_t j = 0; j < COUNT(sizes); j++) {
            assert_ok(KINDS[i].alloc(test_rt, sizes[j], &blocks[j]));
            assert_non_null(blocks[j]);
            assert_int_equal((uintptr_t)blocks[j] % 256, 0);
        }
        for (size_t j = 0; j < COUNT(sizes); j++)
            assert_ok(KINDS[i].free(test_rt, blocks[j]));
        assert_ok(KINDS[i].free(test_rt, NULL));
    }
}

static void a_failed_allocation_writes_nothing(void **state)
{
    for (size_t i = 0; i < COUNT(KINDS); i++) {
        void *ptr = state;
        assert_fails(KINDS[i].alloc(NULL, 8, &ptr), RY_ERR_ARGUMENT, "rt is NULL");
        assert_fails(KINDS[i].alloc(test_rt, 8, NULL), RY_ERR_ARGUMENT, "ptr is NULL");
        assert_fails(KINDS[i].alloc(test_rt, (size_t)-8, &ptr), RY_ERR_ARGUMENT,
                     "bytes is 18446744073709551608");
        assert_ptr_equal(ptr, state);
    }
    void *ptr = state;
    assert_fails(ry_alloc(test_rt, (size_t)1 << 50, &ptr), RY_ERR_MEMORY, "1125899906842624 bytes");
    assert_ptr_equal(ptr, state);
}

static void a_wrong_free_is_an_error(void **state)
{
    (void)state;
    char foreign[8];
    for (size_t i = 0; i < COUNT(KINDS); i++) {
        void *ptr;
        assert_ok(KINDS[i].alloc(test_rt, 100, &ptr));
        assert_fails(KINDS[i].free(test_rt, foreign), RY_ERR_ARGUMENT, "did not come from");
        assert_fails(KINDS[i].free(test_rt, (char *)ptr + 99), RY_ERR_ARGUMENT, "99 bytes into a block");
        assert_fails(KINDS[(i + 1) % COUNT(KINDS)].free(test_rt, ptr), RY_ERR_ARGUMENT, KINDS[i].advice);
        assert_ok(KINDS[i].free(test_rt, ptr));
        assert_fails(KINDS[i].free(test_rt, ptr), RY_ERR_ARGUMENT, "already freed");
    }
}

static void a_bad_copy_writes_nothing(void **state)
{
    (void)state;
    const char before[16] = "fifteen letters";
    char *block = test_upload(before, sizeof before), host[32] = {0};
    assert_fails(ry_copy(test_rt, NULL, block, 1), RY_ERR_ARGUMENT, "dst is NULL");
    assert_fails(ry_copy(test_rt, block, NULL, 1), RY_ERR_ARGUMENT, "src is NULL");
    assert_fails(ry_copy(test_rt, block, host, SIZE_MAX), RY_ERR_ARGUMENT, "bytes is");
    assert_fails(ry_copy(test_rt, block, host, 17), RY_ERR_ARGUMENT, "dst needs 17 bytes");
    assert_fails(ry_copy(test_rt, host, block + 9, 8), RY_ERR_ARGUMENT,
                 "src needs 8 bytes, but its allocation ends after 7");
    assert_fails(ry_copy(test_rt, block + 7, block, 8), RY_ERR_ARGUMENT, "dst overlaps src");
    assert_ok(ry_copy(test_rt, NULL, NULL, 0));
    assert_ok(ry_copy(test_rt, block, block, sizeof before));
    assert_int_equal(host[0], 0);
    assert_ok(ry_copy(test_rt, host, block, sizeof before));
    assert_string_equal(host, before);
    assert_ok(ry_free(test_rt, block));
}

static void runtimes_share_memory_but_free_their_own(void **state)
{
    (void)state;
    ry_options options = RY_OPTIONS_INIT;
    options.backend = ry_get_backend(test_rt);
    ry_runtime *other;
    assert_ok(runtime_init(MPI_COMM_WORLD, &options, &other));
    for (size_t i = 0; i < COUNT(KINDS); i++) {
        void *left;
        char found[6] = "";
        assert_ok(KINDS[i].alloc(other, sizeof found, &left));
        assert_ok(ry_copy(test_rt, left, "hello", sizeof found));
        assert_ok(ry_copy(other, found, left, sizeof found));
        assert_string_equal(found, "hello");
        assert_fails(KINDS[i].free(test_rt, left), RY_ERR_ARGUMENT, "on this runtime");
    }
    assert_ok(runtime_finalize(other));
}

/* Returns NULL if every block kept what was put in it. */
static void *churn(void *argument)
{
    uint64_t *seed = argument;
    for (size_t round = 0; round < 150; round++) {
        const uint64_t value = test_random(seed);
        uint64_t found = 0;
        void *block;
        RY_CHECK(KINDS[round % COUNT(KINDS)].alloc(test_rt, 8 + value % 4 * 512, &block));
        RY_CHECK(ry_copy(test_rt, block, &value, sizeof value));
        RY_CHECK(ry_copy(test_rt, &found, block, sizeof found));
        RY_CHECK(KINDS[round % COUNT(KINDS)].free(test_rt, block));
        if (found != value)
            return argument;
    }
    return NULL;
}

static void many_threads_at_once(void **state)
{
    (void)state;
    enum { THREADS = 6 };
    pthread_t threads[THREADS];
    uint64_t seeds[THREADS] = {1, 2, 3, 4, 5, 6};
    void *failed[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, churn, &seeds[i]), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], &failed[i]);
    for (int i = 0; i < THREADS; i++)
        assert_null(failed[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_copies_match_memcpy),
        cmocka_unit_test(any_size_is_aligned_and_can_be_freed),
        cmocka_unit_test(a_failed_allocation_writes_nothing),
        cmocka_unit_test(a_wrong_free_is_an_error),
        cmocka_unit_test(a_bad_copy_writes_nothing),
        cmocka_unit_test(runtimes_share_memory_but_free_their_own),
        cmocka_unit_test(many_threads_at_once),
    };
    return run_on_backends(tests);
}
