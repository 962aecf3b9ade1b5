/* The indices that two deals share, and each back end's scatters and updates, against plain loops. */
#include "backend/pack.h"
#include "gemm/dist_deal.h"
#include "runtime/runtime.h"
#include "tests/support/support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_INDICES = 3000 };

/* Indices of a range, by their places in two hands. */
typedef struct overlap {
    ryi_overlap_walk walk;
    int64_t to_count, from_count;
    int64_t sources[MOST_INDICES]; /* For each place in `to`, that in `from`, or -1. */
} overlap;

static int64_t up_to(uint64_t *seed, int64_t most)
{
    return 1 + test_random_below(seed, most);
}

static ryi_hand random_hand(uint64_t *seed)
{
    const int parts = (int)up_to(seed, 4);
    const int64_t block = up_to(seed, up_to(seed, 4) == 1 ? 300 : 9);
    return (ryi_hand){{up_to(seed, 2 * block), block, test_random_below(seed, 30),
                       (int)test_random_below(seed, parts), parts, 0, 0},
                      (int)test_random_below(seed, parts)};
}

static bool holds(ryi_hand hand, int64_t index)
{
    const ryi_deal *deal = &hand.deal;
    const int64_t past_first = deal->offset + index - deal->first;
    return (deal->source + (past_first < 0 ? 0 : 1 + past_first / deal->block)) % deal->parts == hand.part;
}

static void random_overlap(uint64_t *seed, int64_t longest, overlap *o)
{
    const ryi_hand to = random_hand(seed), from = random_hand(seed);
    const int64_t start = test_random_below(seed, 40), length = up_to(seed, longest);
    const ryi_range range = {start, start + length};
    int64_t shared = 0;
    o->walk = ryi_overlap_begin(to, from, range);
    o->to_count = o->from_count = 0;
    for (int64_t i = range.start; i < range.end; i++) {
        if (holds(to, i))
            o->sources[o->to_count++] = holds(from, i) ? o->from_count : -1;
        o->from_count += holds(from, i);
        shared += holds(to, i) && holds(from, i);
    }
    assert_int_equal(ryi_hand_count(to, range), o->to_count);
    assert_true(o->to_count <= ryi_deal_bound(to.deal, length));
    assert_int_equal(ryi_overlap_count(o->walk), shared);
}

static void scatter_all(ryi_scatter *s, const overlap *rows, const overlap *columns)
{
    ryi_device *device = test_rt->device;
    for (ryi_overlap_walk across = columns->walk; ryi_overlap_next(&across, &s->columns);)
        for (ryi_overlap_walk down = rows->walk; ryi_overlap_next(&down, &s->rows);)
            assert_ok(device->backend->pack->scatter(device, s, NULL));
}

static void check_scatter(const overlap *rows, const overlap *columns, int64_t words, int64_t skipped)
{
    ryi_scatter s = {
        .to_ld = rows->to_count + 1, .from_ld = rows->from_count + 2, .element_bytes = 4 * words};
    const size_t to_words = (size_t)(skipped + s.to_ld * columns->to_count * words + 1);
    const size_t from_words = (size_t)(s.from_ld * columns->from_count * words + 1);
    uint32_t *expected = calloc(to_words, 4), *found = malloc(to_words * 4), *from = malloc(from_words * 4);
    for (size_t i = 0; i < from_words; i++)
        from[i] = (uint32_t)i + 1;
    char *to_there = test_upload(expected, to_words * 4), *from_there = test_upload(from, from_words * 4);
    s.to = to_there + 4 * skipped, s.from = from_there;
    scatter_all(&s, rows, columns);
    for (int64_t j = 0; j < columns->to_count; j++)
        for (int64_t i = 0; i < rows->to_count; i++)
            if (rows->sources[i] >= 0 && columns->sources[j] >= 0)
                memcpy(expected + skipped + (i + j * s.to_ld) * words,
                       from + (rows->sources[i] + columns->sources[j] * s.from_ld) * words,
                       (size_t)words * 4);
    assert_ok(ry_copy(test_rt, found, to_there, to_words * 4));
    assert_int_equal(memcmp(found, expected, to_words * 4), 0);
    assert_ok(ry_free(test_rt, to_there));
    assert_ok(ry_free(test_rt, from_there));
    free(expected), free(found), free(from);
}

static void scatters_move_exactly_the_shared_indices(void **state)
{
    (void)state;
    static overlap rows, columns;
    uint64_t seed = 1;
    for (int trial = 0; trial < 600; trial++) {
        random_overlap(&seed, trial % 2 == 0 ? MOST_INDICES : 40, &rows);
        random_overlap(&seed, trial % 2 == 0 ? 40 : MOST_INDICES, &columns);
        check_scatter(&rows, &columns, 1 << test_random_below(&seed, 3), test_random_below(&seed, 3));
    }
}

static void equal_blocks_make_few_runs_however_small(void **state)
{
    (void)state;
    const ryi_hand to = {{1, 1, 0, 0, 2, 0, 0}, 1}, from = {{1, 1, 5, 0, 3, 0, 0}, 2};
    ryi_overlap_walk walk = ryi_overlap_begin(to, from, (ryi_range){0, (int64_t)6 << 40});
    ryi_runs runs;
    assert_true(ryi_overlap_next(&walk, &runs));
    assert_int_equal(runs.indices, (int64_t)1 << 40);
    assert_in_range(runs.count, 1, 3);
    assert_false(ryi_overlap_next(&walk, &runs));
}

static void a_real_factor_keeps_an_infinity_to_its_own_part(void **state)
{
    (void)state;
    ryi_device *device = test_rt->device;
    const float before[] = {INFINITY, 2, 3, -INFINITY}, expected[] = {-INFINITY, -4, -6, INFINITY};
    float found[4];
    const ryi_update u = {test_upload(before, sizeof before),
                          .to_ld = 1,
                          .rows = 1,
                          .columns = 2,
                          .factor = {-2, 0},
                          .is_complex = true};
    assert_ok(device->backend->pack->update(device, &u, NULL));
    assert_ok(ry_copy(test_rt, found, u.to, sizeof found));
    assert_memory_equal(found, expected, sizeof found);
    assert_ok(ry_free(test_rt, u.to));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scatters_move_exactly_the_shared_indices),
        cmocka_unit_test(equal_blocks_make_few_runs_however_small),
        cmocka_unit_test(a_real_factor_keeps_an_infinity_to_its_own_part),
    };
    return run_on_backends(tests);
}
