/* The routes chosen for more ranks than a test can start, and ry_box_split. */
#include "fft/route.h"
#include "tests/fft/oracle.h"

enum { MOST_RANKS = 64 };

static ry_box grid[MOST_RANKS], spectrum[MOST_RANKS], spare[3 * MOST_RANKS];

static void split_evenly(const int64_t *extents, const int *parts, ry_box *layout)
{
    for (int rank = 0; rank < parts[0] * parts[1] * parts[2]; rank++) {
        layout[rank] = (ry_box){.extents = {extents[0], extents[1], extents[2]}};
        for (int axis = 2, rest = rank; axis >= 0; rest /= parts[axis--])
            assert_ok(ry_box_split(&layout[rank], axis, rest % parts[axis], parts[axis]));
    }
}

static void assert_tiles_once(const ry_box *whole, const ry_box *layout, int ranks)
{
    unsigned char *owners = test_calloc((size_t)ry_box_points(whole), 1);
    for (int rank = 0; rank < ranks; rank++)
        for (int64_t i = 0; i < ry_box_points(&layout[rank]); i++)
            owners[global_index(whole, &layout[rank], i)]++;
    for (int64_t i = 0; i < ry_box_points(whole); i++)
        assert_int_equal(owners[i], 1);
    test_free(owners);
}

static ryi_array_shape plain_shape(const int64_t *n, bool real)
{
    return (ryi_array_shape){real, {n[0], n[1], n[2]}, {n[0], n[1], n[2]}, {n[0], n[1], n[2]}};
}

/* The whole array, once the axes in `done` are transformed. */
static ry_box whole_after(const ryi_array_shape *shape, unsigned done)
{
    ry_box whole = {0};
    for (int axis = 0; axis < 3; axis++)
        whole.extents[axis] = done >> axis & 1 ? shape->modes[axis] : shape->points[axis];
    if (shape->real && done & 4)
        whole.extents[2] = shape->modes[2] / 2 + 1;
    return whole;
}

/* Every stop tiles the array, and every axis is transformed once, at a stop that keeps it whole. */
static ryi_route sound_route(const ryi_array_shape *shape, int ranks, const ry_box *last)
{
    const ryi_route route = ryi_route_find(shape, ranks, grid, last, spare);
    unsigned done = 0;
    for (int stop = 0; stop < route.stops; stop++) {
        ry_box before[MOST_RANKS], after[MOST_RANKS];
        const unsigned axes = route.axes[stop];
        const ry_box arriving = whole_after(shape, done), leaving = whole_after(shape, done | axes);
        for (int rank = 0; rank < ranks; rank++) {
            before[rank] = ryi_route_box(&route, stop, rank, false);
            after[rank] = ryi_route_box(&route, stop, rank, true);
            for (int axis = 0; axis < 3; axis++)
                if (axes >> axis & 1 && ry_box_points(&before[rank]) != 0)
                    assert_int_equal(route.layouts[stop][rank].start[axis], 0);
        }
        assert_int_equal(done & axes, 0);
        done |= axes;
        assert_true(!shape->real || done == 0 || done & 4);
        assert_tiles_once(&arriving, before, ranks);
        assert_tiles_once(&leaving, after, ranks);
        if (stop == 0)
            assert_memory_equal(before, grid, (size_t)ranks * sizeof *grid);
        for (int rank = 0; rank < ranks && stop == route.stops - 1 && last != NULL; rank++)
            if (ry_box_points(&after[rank]) != 0)
                assert_memory_equal(&after[rank], &last[rank], sizeof *last);
    }
    for (int axis = 0; axis < 3 && (last != NULL || done != 4); axis++)
        assert_int_equal(done >> axis & 1, shape->lengths[axis] > 1 || (shape->real && axis == 2));
    assert_true(last != NULL || route.axes[route.stops - 1] != 0);
    return route;
}

static int count_exchanges(const int64_t *extents, bool real, int ranks)
{
    const ryi_array_shape shape = plain_shape(extents, real);
    return sound_route(&shape, ranks, spectrum).stops - 1;
}

/* With more ranks than planes too. */
static void suggested_boxes_tile_in_order_and_take_few_exchanges(void **state)
{
    (void)state;
    static const struct {
        int64_t extents[3];
        int ranks, exchanges[2];
    } cases[] = {{{256, 256, 2}, 28, {1, 2}}, {{64, 64, 8}, 28, {1, 2}}, {{8, 8, 8}, 5, {1, 2}},
                 {{4, 4, 4}, 5, {1, 2}},      {{8, 8, 1}, 4, {1, 2}},    {{8, 8, 16}, 64, {2, 3}},
                 {{6, 5, 4}, 2, {1, 2}}};
    for (size_t i = 0; i < 4 * COUNT(cases); i++) {
        const int64_t *n = cases[i / 4].extents;
        const int ranks = cases[i / 4].ranks;
        const bool real = i & 2;
        ry_dist_fft_config config = {sizeof config, real ? RY_F32 : RY_CF32, .extents = {n[0], n[1], n[2]}};
        for (int rank = 0; rank < ranks; rank++) {
            assert_ok(ry_dist_fft_suggest(&config, (ry_spectrum_order)(i & 1), rank, ranks));
            grid[rank] = config.grid;
            spectrum[rank] = config.spectrum;
            assert_true(rank == 0 || grid[rank].start[0] >= grid[rank - 1].start[0]);
        }
        assert_in_range(count_exchanges(n, real, ranks), 1, cases[i / 4].exchanges[i & 1]);
        assert_fails(ry_dist_fft_suggest(&config, RY_SPECTRUM_NATURAL, ranks, ranks), RY_ERR_ARGUMENT,
                     "rank is");
    }
}

static void wavenumbers_are_signed(void **state)
{
    (void)state;
    const ry_dist_fft_config config = {.extents = {4, 5}, .spectrum.start = {1, 1}};
    static const int64_t expected[][3] = {{1, 2, -1}, {1, 2, -2}};
    for (int i = 0; i < 6; i++)
        assert_int_equal(ry_dist_fft_wavenumber(&config, i / 3, i % 3), expected[i / 3][i % 3]);
}

static void usual_layouts_take_few_exchanges(void **state)
{
    (void)state;
    static const struct {
        int64_t extents[3];
        int grid[3], spectrum[3], exchanges;
    } cases[] = {
        {{8, 8, 8}, {1, 1, 1}, {1, 1, 1}, 0}, {{32, 32, 32}, {28, 1, 1}, {1, 28, 1}, 1},
        {{8, 8, 8}, {5, 1, 1}, {5, 1, 1}, 2}, {{8, 8, 1}, {4, 1, 1}, {1, 4, 1}, 1},
        {{8, 8, 8}, {8, 8, 1}, {1, 8, 8}, 2}, {{16, 16, 16}, {2, 2, 1}, {2, 2, 1}, 2},
        {{8, 8, 8}, {8, 8, 1}, {8, 8, 1}, 3}, {{16, 16, 16}, {2, 2, 2}, {2, 2, 2}, 3},
        {{8, 8, 8}, {4, 4, 4}, {4, 4, 4}, 4}, {{16, 16, 1}, {4, 4, 1}, {4, 4, 1}, 3},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        split_evenly(cases[i].extents, cases[i].grid, grid);
        split_evenly(cases[i].extents, cases[i].spectrum, spectrum);
        const int ranks = cases[i].grid[0] * cases[i].grid[1] * cases[i].grid[2];
        assert_int_equal(count_exchanges(cases[i].extents, false, ranks), cases[i].exchanges);
    }
}

/* Plain, truncated and padded transforms, and convolutions. */
static void random_layouts_get_sound_routes(void **state)
{
    (void)state;
    uint64_t seed = 4;
    for (int trial = 0; trial < 1200; trial++) {
        const int kind = trial / 2 % 4, ranks = 1 + (int)test_random_below(&seed, trial % 3 ? MOST_RANKS : 4);
        ryi_array_shape shape = {.real = trial % 2};
        for (int axis = 0; axis < 3; axis++) {
            const int64_t n = shape.points[axis] = 1 + test_random_below(&seed, 12);
            shape.lengths[axis] =
                kind >= 2 && test_random_below(&seed, 2) ? n + test_random_below(&seed, 9) : n;
            shape.modes[axis] = kind == 1 ? 1 + test_random_below(&seed, n) : shape.lengths[axis];
        }
        const ry_box points = whole_after(&shape, 0), modes = whole_after(&shape, 7);
        random_layout(&seed, &points, ranks, grid);
        random_layout(&seed, &modes, ranks, spectrum);
        assert_in_range(sound_route(&shape, ranks, kind == 3 ? NULL : spectrum).stops, 1, 5);
    }
}

/* From slabs of a 24^3 grid, in one exchange. */
static void zeros_are_not_sent(void **state)
{
    (void)state;
    enum { RANKS = 4 };
    static const struct {
        bool real, convolves;
        int64_t length, modes;
        int sent;
    } cases[] = {{false, true, 24, 24, 24 * 24 * 24},  {true, true, 24, 24, 24 * 24 * 13},
                 {false, true, 48, 48, 24 * 24 * 48},  {true, true, 48, 48, 24 * 24 * 25},
                 {false, false, 24, 16, 24 * 16 * 16}, {true, false, 24, 16, 24 * 16 * 9}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        const int64_t n = cases[i].length, m = cases[i].modes;
        const ryi_array_shape shape = {cases[i].real, {24, 24, 24}, {n, n, n}, {m, m, m}};
        const ry_box modes = whole_after(&shape, 7);
        split_evenly(shape.points, (int[]){RANKS, 1, 1}, grid);
        split_evenly(modes.extents, (int[]){1, RANKS, 1}, spectrum);
        const ryi_route route = sound_route(&shape, RANKS, cases[i].convolves ? NULL : spectrum);
        const ry_box sent = whole_after(&shape, route.axes[0]);
        assert_int_equal(route.stops, 2);
        assert_int_equal(ry_box_points(&sent), cases[i].sent);
    }
}

/* Gathering it would move fewer bytes. */
static void every_rank_shares_an_open_plane(void **state)
{
    (void)state;
    for (int i = 0; i < 8; i++) {
        const int ranks = 2 + i / 2;
        const ryi_array_shape shape = {i % 2, {1, 60, 60}, {1, 120, 120}, {1, 120, 120}};
        split_evenly(shape.points, (int[]){1, ranks, 1}, grid);
        const ryi_route route = sound_route(&shape, ranks, NULL);
        for (int rank = 0; rank < ranks; rank++)
            assert_true(ry_box_points(&route.layouts[route.stops - 1][rank]) != 0);
    }
}

static void splits_are_even_and_in_order(void **state)
{
    (void)state;
    for (int64_t planes = 0; planes < 12; planes++) {
        int64_t next = 7;
        for (int part = 0; part < 5; part++) {
            ry_box box = {{0, 7, 0}, {2, planes, 3}};
            assert_ok(ry_box_split(&box, 1, part, 5));
            assert_int_equal(box.start[1], next);
            assert_in_range(box.extents[1], planes / 5, (planes + 4) / 5);
            next += box.extents[1];
        }
        assert_int_equal(next, 7 + planes);
    }
}

static void bad_splits_are_refused(void **state)
{
    (void)state;
    const ry_box given = {{0, 0, INT64_MAX}, {4, -1, 4}};
    ry_box box = given;
    assert_fails(ry_box_split(NULL, 0, 0, 1), RY_ERR_ARGUMENT, "box is NULL");
    assert_fails(ry_box_split(&box, 3, 0, 1), RY_ERR_ARGUMENT, "axis is 3");
    assert_fails(ry_box_split(&box, 0, 2, 2), RY_ERR_ARGUMENT, "part is 2 of 2");
    assert_fails(ry_box_split(&box, 0, 0, 0), RY_ERR_ARGUMENT, "part is 0 of 0");
    assert_fails(ry_box_split(&box, 1, 0, 2), RY_ERR_ARGUMENT, "extents[1] is negative");
    assert_fails(ry_box_split(&box, 2, 0, 2), RY_ERR_ARGUMENT, "past 64 bits");
    assert_memory_equal(&box, &given, sizeof box);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(usual_layouts_take_few_exchanges),
        cmocka_unit_test(random_layouts_get_sound_routes),
        cmocka_unit_test(suggested_boxes_tile_in_order_and_take_few_exchanges),
        cmocka_unit_test(zeros_are_not_sent),
        cmocka_unit_test(every_rank_shares_an_open_plane),
        cmocka_unit_test(wavenumbers_are_signed),
        cmocka_unit_test(splits_are_even_and_in_order),
        cmocka_unit_test(bad_splits_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
