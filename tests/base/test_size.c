/* Checked sizes, and public structs from older and newer programs. */
#include "base/size.h"
#include "tests/support/support.h"

#include <string.h>

__extension__ typedef __int128 wide;

static void products_match_wider_arithmetic(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 5000; round++) {
        const int64_t a = test_random_below(&seed, INT64_MAX) >> round % 63,
                      b = test_random_below(&seed, INT64_MAX) >> round % 61;
        int64_t product = -1;
        const bool fits = (wide)a * b <= INT64_MAX;
        assert_fails(ryi_size_multiply(a, b, "area", &product), fits ? RY_OK : RY_ERR_ARGUMENT,
                     fits ? "" : "area is too large");
        assert_int_equal(product, fits ? a * b : -1);
        if (b > 0)
            assert_int_equal(ryi_ceil_div(a, b), (int64_t)(((wide)a + b - 1) / b));
    }
}

static void ranges_overlap_when_they_share_a_byte(void **state)
{
    (void)state;
    static const char bytes[16];
    for (unsigned digits = 0; digits < 1 << 12; digits++) {
        const unsigned a = digits & 7, a_bytes = digits >> 3 & 7, b = digits >> 6 & 7, b_bytes = digits >> 9;
        const unsigned shared = ((1U << a_bytes) - 1) << a & ((1U << b_bytes) - 1) << b;
        assert_int_equal(ryi_overlap(bytes + a, a_bytes, bytes + b, b_bytes), shared != 0);
    }
}

static void an_overflowing_allocation_fails(void **state)
{
    (void)state;
    assert_null(ryi_calloc(SIZE_MAX / 2, 4));
    assert_non_null(strstr(ry_error_message(), "cannot allocate"));
}

/* Ours has a size and two fields. */
enum { OURS = 3 * sizeof(size_t), OLDER = OURS - sizeof(size_t), NEWER = OURS + sizeof(size_t) };

static void structs_of_other_releases_are_read(void **state)
{
    (void)state;
    size_t ours[3] = {9, 9, 9};
    assert_ok(ryi_struct_read(ours, OURS, (size_t[]){OLDER, 1, 2}, "x"));
    assert_memory_equal(ours, ((size_t[]){OURS, 1, 0}), OURS);
    assert_ok(ryi_struct_read(ours, OURS, (size_t[]){NEWER, 3, 4, 0}, "x"));
    assert_fails(ryi_struct_read(ours, OURS, (size_t[]){NEWER, 5, 6, 7}, "x"), RY_ERR_ARGUMENT,
                 "x sets a field");
    assert_fails(ryi_struct_read(ours, OURS, (size_t[]){0}, "x"), RY_ERR_ARGUMENT, "x->size is 0");
    assert_fails(ryi_struct_read(ours, OURS, (size_t[]){1 << 20}, "x"), RY_ERR_ARGUMENT,
                 "x->size is 1048576");
    assert_fails(ryi_struct_read(ours, OURS, NULL, "x"), RY_ERR_ARGUMENT, "x is NULL");
    assert_memory_equal(ours, ((size_t[]){OURS, 3, 4}), OURS);
}

static void structs_of_other_releases_are_written(void **state)
{
    (void)state;
    const size_t ours[3] = {OURS, 1, 2};
    size_t older[3] = {OLDER, 9, 9}, newer[4] = {NEWER, 9, 9, 0};
    assert_ok(ryi_struct_write(older, ours, OURS, "x"));
    assert_memory_equal(older, ((size_t[]){OLDER, 1, 9}), OURS);
    assert_ok(ryi_struct_write(newer, ours, OURS, "x"));
    assert_memory_equal(newer, ((size_t[]){NEWER, 1, 2, 0}), NEWER);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_match_wider_arithmetic),
        cmocka_unit_test(ranges_overlap_when_they_share_a_byte),
        cmocka_unit_test(an_overflowing_allocation_fails),
        cmocka_unit_test(structs_of_other_releases_are_read),
        cmocka_unit_test(structs_of_other_releases_are_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
