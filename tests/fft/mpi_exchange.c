/* The exchange moves every byte to its place: staged or not, in one message or many, and after a failure. */
#include "comm/exchange.h"
#include "runtime/runtime.h"
#include "tests/fft/oracle.h"

#include <stdlib.h>

enum { MOST_RANKS = 64 };

static ryi_comm comm;
static ry_box layouts[2][MOST_RANKS];

/* Each byte is a hash of its place in the whole array. */
static void *labels_of(const ry_box *whole, const ry_box *box, int64_t element_bytes)
{
    unsigned char *labels = malloc((size_t)(ry_box_points(box) * element_bytes) + 1);
    assert_non_null(labels);
    for (int64_t i = 0; i < ry_box_points(box) * element_bytes; i++) {
        uint64_t place =
            (uint64_t)(global_index(whole, box, i / element_bytes) * element_bytes + i % element_bytes);
        labels[i] = (unsigned char)test_random(&place);
    }
    return labels;
}

static void check_direction(ryi_exchange *exchange, const ry_box *whole, int64_t element_bytes, bool back,
                            size_t offset)
{
    const ry_box *from = &layouts[back][test_rank], *to = &layouts[!back][test_rank];
    const guarded in = guarded_make(RY_DEVICE, offset, (size_t)(ry_box_points(from) * element_bytes));
    const guarded out = guarded_make(RY_DEVICE, offset, (size_t)(ry_box_points(to) * element_bytes));
    void *given = labels_of(whole, from, element_bytes), *expected = labels_of(whole, to, element_bytes);
    guarded_write(&in, given, in.bytes);
    assert_ok(ryi_exchange_run(exchange, RY_OK, back, in.data, out.data, NULL));
    void *kept = guarded_finish(&in), *found = guarded_finish(&out);
    assert_memory_equal(kept, given, in.bytes);
    assert_memory_equal(found, expected, out.bytes);
    free(found);
    free(kept);
    free(expected);
    free(given);
}

static ryi_exchange *open_exchange(ryi_transport *transport, const ry_box *whole, int64_t element_bytes)
{
    ryi_exchange *exchange;
    assert_ok(ryi_layout_check(&comm, whole->extents, "first", layouts[0]));
    assert_ok(ryi_layout_check(&comm, whole->extents, "second", layouts[1]));
    assert_ok(ryi_exchange_create(transport, element_bytes, layouts[0], layouts[1], &exchange));
    assert_ok(ryi_transport_open(transport));
    return exchange;
}

static void random_layouts_exchange_both_ways(void **state)
{
    (void)state;
    static const int64_t element_sizes[] = {3, 4, 8, 16, 16};
    static const size_t offsets[] = {0, 0, 0, 1, 4, 8, 0};
    uint64_t seed = 5;
    assert_ok(ryi_comm_open(MPI_COMM_WORLD, &comm));
    for (size_t trial = 0; trial < 70; trial++) {
        ry_box whole = {0};
        for (int axis = 0; axis < 3; axis++)
            whole.extents[axis] = 1 + test_random_below(&seed, trial % 10 == 3 ? 64 : 8);
        random_layout(&seed, &whole, test_ranks, layouts[0]);
        random_layout(&seed, &whole, test_ranks, layouts[1]);
        ryi_transport transport = ryi_transport_of(&comm, test_rt->device);
        transport.staged |= test_random_below(&seed, 2);
        if (test_random_below(&seed, 2))
            transport.message_bytes = 1 + ry_box_points(&whole) / 3;
        const int64_t element_bytes = element_sizes[trial % COUNT(element_sizes)];
        ryi_exchange *exchange = open_exchange(&transport, &whole, element_bytes);
        for (int back = 0; back < 2; back++)
            check_direction(exchange, &whole, element_bytes, back, offsets[trial % COUNT(offsets)]);
        ryi_exchange_destroy(exchange);
        ryi_transport_close(&transport);
    }
    ryi_comm_close(&comm);
}

static void a_failed_rank_still_takes_part(void **state)
{
    (void)state;
    const ry_box whole = {.extents = {24, 24, 64}};
    for (int side = 0; side < 2; side++)
        for (int rank = 0; rank < test_ranks; rank++) {
            layouts[side][rank] = whole;
            assert_ok(ry_box_split(&layouts[side][rank], side, rank, test_ranks));
        }
    assert_ok(ryi_comm_open(MPI_COMM_WORLD, &comm));
    ryi_transport transport = ryi_transport_of(&comm, test_rt->device);
    ryi_exchange *exchange = open_exchange(&transport, &whole, 16);
    const guarded in = guarded_make(RY_DEVICE, 0, box_bytes(RY_CF64, &layouts[0][test_rank]));
    const guarded out = guarded_make(RY_DEVICE, 0, box_bytes(RY_CF64, &layouts[1][test_rank]));
    const ry_status before = test_rank == 0 ? RY_ERR_DEVICE : RY_OK;
    assert_int_equal(ryi_exchange_run(exchange, before, false, in.data, out.data, NULL), before);
    guarded_finish_untouched(&in);
    free(guarded_finish(&out));
    /* No message of the failed run is left to cross with the next. */
    check_direction(exchange, &whole, 16, false, 0);
    ryi_exchange_destroy(exchange);
    ryi_transport_close(&transport);
    ryi_comm_close(&comm);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_layouts_exchange_both_ways),
        cmocka_unit_test(a_failed_rank_still_takes_part),
    };
    return run_on_backends_with_mpi(tests);
}
