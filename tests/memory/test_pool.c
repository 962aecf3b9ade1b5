/* The scratch pool's accounts, cap and trimming. Each test has a new runtime, and so an empty pool. */
#include "tests/support/support.h"

static const size_t MIB = 1 << 20;

static ry_runtime *start(size_t limit)
{
    ry_options options = RY_OPTIONS_INIT;
    options.backend = ry_get_backend(test_rt);
    options.pool_limit = limit;
    ry_runtime *rt;
    assert_ok(runtime_init(MPI_COMM_WORLD, &options, &rt));
    return rt;
}

static ry_pool_info info_of(ry_runtime *rt)
{
    ry_pool_info info = RY_POOL_INFO_INIT;
    assert_ok(ry_pool_query(rt, &info));
    return info;
}

static void accounts_follow_a_random_history(void **state)
{
    (void)state;
    enum { SLOTS = 200, LIMIT = 300000 };
    ry_runtime *rt = start(LIMIT);
    void *blocks[SLOTS] = {NULL};
    size_t sizes[SLOTS] = {0}, used = 0, peak = 0;
    uint64_t seed = 1;
    int refusals = 0;
    for (int round = 0; round < 3000; round++) {
        const int64_t slot = test_random_below(&seed, SLOTS);
        const size_t bytes = 1 + 61 * (size_t)test_random_below(&seed, 100);
        if (blocks[slot] != NULL) {
            assert_ok(ry_pool_free(rt, blocks[slot], NULL));
            blocks[slot] = NULL;
            used -= sizes[slot];
        } else if (used + bytes > LIMIT) {
            assert_fails(ry_pool_alloc(rt, bytes, NULL, &blocks[slot]), RY_ERR_MEMORY, "limit of 300000");
            refusals++;
        } else {
            assert_ok(ry_pool_alloc(rt, bytes, NULL, &blocks[slot]));
            sizes[slot] = bytes;
            used += bytes;
        }
        peak = used > peak ? used : peak;
        const ry_pool_info info = info_of(rt);
        assert_int_equal(info.used, used);
        assert_int_equal(info.peak, peak);
        assert_int_equal(info.limit, LIMIT);
        assert_in_range(info.held, used, ry_get_backend(rt) == RY_BACKEND_CPU ? LIMIT : SIZE_MAX);
    }
    assert_true(refusals > 0);
    assert_ok(runtime_finalize(rt));
}

static void freed_scratch_is_reused_until_trimmed(void **state)
{
    (void)state;
    ry_runtime *rt = start(0);
    assert_ok(ry_pool_trim(rt, 0));
    assert_int_equal(info_of(rt).held, 0);
    size_t held = 0;
    for (int round = 0; round < 10; round++) {
        void *block;
        assert_ok(ry_pool_alloc(rt, 64 * MIB, NULL, &block));
        assert_ok(ry_pool_free(rt, block, NULL));
        held = round == 0 ? info_of(rt).held : held;
        assert_int_equal(info_of(rt).held, held);
    }
    assert_true(held >= 64 * MIB);
    assert_ok(ry_pool_trim(rt, held));
    assert_int_equal(info_of(rt).held, held);
    assert_ok(ry_pool_trim(rt, 0));
    assert_int_equal(info_of(rt).held, 0);
    assert_ok(runtime_finalize(rt));
}

static void a_lower_limit_spares_live_blocks(void **state)
{
    (void)state;
    ry_runtime *rt = start(0);
    void *live, *idle, *more;
    char found[5] = "";
    assert_ok(ry_pool_alloc(rt, MIB, NULL, &live));
    assert_ok(ry_copy(rt, live, "kept", sizeof found));
    assert_ok(ry_pool_alloc(rt, 256 * MIB, NULL, &idle));
    assert_ok(ry_pool_free(rt, idle, NULL));
    assert_ok(ry_pool_set_limit(rt, 1000));
    assert_in_range(info_of(rt).held, MIB, 256 * MIB - 1);
    assert_fails(ry_pool_alloc(rt, 1, NULL, &more), RY_ERR_MEMORY, "RANKYARD_POOL_LIMIT");
    assert_ok(ry_copy(rt, found, live, sizeof found));
    assert_string_equal(found, "kept");
    assert_ok(ry_pool_free(rt, live, NULL));
    assert_ok(ry_pool_alloc(rt, 1000, NULL, &more));
    assert_ok(runtime_finalize(rt));
}

static void a_failed_request_is_not_counted(void **state)
{
    (void)state;
    ry_runtime *rt = start(0);
    void *block = NULL;
    assert_fails(ry_pool_alloc(rt, (size_t)1 << 50, NULL, &block), RY_ERR_MEMORY, "cannot allocate");
    assert_null(block);
    assert_int_equal(info_of(rt).used, 0);
    assert_int_equal(info_of(rt).peak, 0);
    assert_fails(ry_pool_query(rt, NULL), RY_ERR_ARGUMENT, "info is NULL");
    assert_fails(ry_pool_query(rt, &(ry_pool_info){0}), RY_ERR_ARGUMENT, "info->size is 0");
    assert_ok(runtime_finalize(rt));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(accounts_follow_a_random_history),
        cmocka_unit_test(freed_scratch_is_reused_until_trimmed),
        cmocka_unit_test(a_lower_limit_spares_live_blocks),
        cmocka_unit_test(a_failed_request_is_not_counted),
    };
    return run_on_backends(tests);
}
