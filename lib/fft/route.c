/*
 * An axis can be transformed in a layout that keeps it whole on every rank. Axes that neither of the caller's
 * layouts keeps whole get slabs or pencils in between, whichever leave the busiest rank the least to move.
 * A real array's last axis goes first.
 */
#include "fft/route.h"

#include "base/size.h"

#include <math.h>

enum { AXIS_0 = 1, AXIS_1 = 2, AXIS_2 = 4, ALL_AXES = 7 };

/* The axes to keep whole at each stop in between: two give slabs, one gives pencils. Ties go to the first. */
static const unsigned orders[][RYI_BOX_AXES] = {
    {AXIS_1 | AXIS_2, AXIS_0}, {AXIS_2, AXIS_0 | AXIS_1}, {AXIS_0 | AXIS_2, AXIS_1},
    {AXIS_2, AXIS_1, AXIS_0},  {AXIS_0, AXIS_1, AXIS_2},
};

typedef struct problem {
    const ryi_array_shape *shape;
    int ranks;
    const ry_box *grid, *spectrum;
    ry_box *spare;
    unsigned in_grid, in_spectrum; /* The axes that each keeps whole. */
    unsigned missing;              /* The axes that need a stop in between. */
    int real_stop;
} problem;

/* Pencils lay the ranks out in `rows` rows, numbered along the rows or down the columns. */
typedef struct candidate {
    const unsigned *order;
    int rows;
    bool by_columns;
} candidate;

/* A stop in between has its rows along one axis, and its columns along another. */
typedef struct division {
    int row_axis, rows, column_axis, columns;
} division;

static unsigned whole_axes(const problem *given, const ry_box *layout, bool transformed)
{
    unsigned whole = ALL_AXES;
    for (int rank = 0; rank < given->ranks; rank++)
        for (int axis = 0; axis < RYI_BOX_AXES; axis++)
            if (ry_box_points(&layout[rank]) != 0 &&
                layout[rank].extents[axis] != ryi_shape_extent(given->shape, axis, transformed))
                whole &= ~(1U << axis);
    return whole;
}

static division division_keeping(const problem *given, const candidate *tried, unsigned whole)
{
    const int first = !(whole & AXIS_0) ? 0 : !(whole & AXIS_1) ? 1 : 2;
    const int last = !(whole & AXIS_2) ? 2 : !(whole & AXIS_1) ? 1 : 0;
    const int rows = first == last ? given->ranks : tried->rows;
    return (division){first, rows, last, given->ranks / rows};
}

static unsigned undivided_axes(division cut)
{
    return ALL_AXES &
           ~((unsigned)(cut.rows > 1) << cut.row_axis | (unsigned)(cut.columns > 1) << cut.column_axis);
}

/* `done` holds the axes that are already transformed. */
static void divide(const problem *given, const candidate *tried, division cut, unsigned done, ry_box *layout)
{
    for (int rank = 0; rank < given->ranks; rank++) {
        ry_box *box = &layout[rank];
        *box = (ry_box){0};
        for (int axis = 0; axis < RYI_BOX_AXES; axis++)
            box->extents[axis] = ryi_shape_extent(given->shape, axis, done >> axis & 1);
        ryi_box_split(box, cut.row_axis, tried->by_columns ? rank % cut.rows : rank / cut.columns, cut.rows);
        ryi_box_split(box, cut.column_axis, tried->by_columns ? rank / cut.rows : rank % cut.columns,
                      cut.columns);
    }
}

ry_box ryi_route_box(const ryi_route *route, int stop, int rank, bool transformed)
{
    ry_box box = route->layouts[stop][rank];
    for (int axis = 0; axis < RYI_BOX_AXES; axis++)
        if (route->axes[stop] >> axis & 1 && ry_box_points(&box) != 0)
            box.extents[axis] = ryi_shape_extent(&route->shape, axis, transformed);
    return box;
}

/* Whether one rank holds both the whole grid and the whole spectrum. */
static bool needs_no_exchange(const problem *given)
{
    for (int rank = 0; rank < given->ranks; rank++)
        if ((ry_box_points(&given->grid[rank]) == 0) != (ry_box_points(&given->spectrum[rank]) == 0))
            return false;
    return (given->in_grid & given->in_spectrum) == ALL_AXES;
}

/* The first stop that keeps an axis whole, or else the last. */
static int stop_keeping(const unsigned *whole, int axis, bool first)
{
    int stop = first ? 0 : RYI_MOST_STOPS - 1;
    while (!(whole[stop] >> axis & 1))
        stop += first ? 1 : -1;
    return stop;
}

/*
 * An axis that shrinks goes as early as it can, and one that grows as late. The middle axis is slow to
 * transform alone, so its other neighbours join it where they can.
 */
static void assign_axes(const unsigned *whole, ryi_route *route)
{
    const ryi_array_shape *shape = &route->shape;
    const int middle = stop_keeping(whole, 1, shape->modes[1] <= shape->points[1]);
    for (int axis = 0; axis < RYI_BOX_AXES; axis++) {
        const int64_t growth = shape->modes[axis] - shape->points[axis];
        const bool joins = growth == 0 && whole[middle] >> axis & 1;
        if (shape->real && axis == 2)
            route->axes[route->real_stop] |= AXIS_2;
        else if (shape->lengths[axis] > 1)
            route->axes[joins ? middle : stop_keeping(whole, axis, growth <= 0)] |= 1U << axis;
    }
}

/* A convolution turns back after its last transform, and must have one. */
static void end_at_last_transform(ryi_route *route)
{
    while (route->stops > 1 && route->axes[route->stops - 1] == 0)
        route->stops--;
    if (route->axes[route->stops - 1] == 0)
        route->axes[0] = AXIS_2;
}

static ryi_route lay_out(const problem *given, const candidate *tried)
{
    ryi_route route = {*given->shape, .stops = 1, .layouts = {given->grid}, .real_stop = given->real_stop};
    unsigned whole[RYI_MOST_STOPS] = {given->real_stop < 1 ? given->in_grid : 0};
    division cuts[RYI_MOST_STOPS];
    for (int i = 0; i < RYI_BOX_AXES; i++)
        if (tried->order[i] & given->missing) {
            cuts[route.stops] = division_keeping(given, tried, tried->order[i] & given->missing);
            whole[route.stops] = undivided_axes(cuts[route.stops]);
            route.stops++;
        }
    const int between = route.stops - 1;
    if (given->spectrum != NULL && !needs_no_exchange(given)) {
        whole[route.stops] = given->in_spectrum;
        route.layouts[route.stops++] = given->spectrum;
    }
    assign_axes(whole, &route);
    unsigned done = 0;
    for (int stop = 1; stop <= between; stop++) {
        ry_box *layout = given->spare + (ptrdiff_t)(stop - 1) * given->ranks;
        done |= route.axes[stop - 1];
        divide(given, tried, cuts[stop], done, layout);
        route.layouts[stop] = layout;
    }
    if (given->spectrum == NULL)
        end_at_last_transform(&route);
    return route;
}

/* How long the ranks wait for the busiest one's transforms, at a pass over its box for each axis. */
static double wait_at(const ryi_route *route, int stop, int ranks)
{
    double busiest = 0, total = 0;
    for (int rank = 0; rank < ranks; rank++) {
        const ry_box box = ryi_route_box(route, stop, rank, true);
        busiest = fmax(busiest, (double)ry_box_points(&box));
        total += (double)ry_box_points(&box);
    }
    return (busiest - total / ranks) * __builtin_popcount(route->axes[stop]);
}

/* An exchange lasts as long as its busiest rank, which handles what it keeps once and the rest twice. */
static double cost_of(const ryi_route *route, int ranks, bool convolves)
{
    double cost = 0;
    for (int stop = 1; stop < route->stops; stop++) {
        int64_t busiest = 0;
        for (int rank = 0; rank < ranks; rank++) {
            const ry_box from = ryi_route_box(route, stop - 1, rank, true),
                         to = ryi_route_box(route, stop, rank, false);
            const ry_box kept = ryi_box_meet(&from, &to);
            busiest = ryi_max(busiest, ry_box_points(&from) + ry_box_points(&to) - ry_box_points(&kept));
        }
        cost += (double)busiest * (ryi_route_is_real(route, stop, false) ? 0.5 : 1);
        /* A convolution could save bytes by gathering its array before it is padded. */
        if (convolves)
            cost += wait_at(route, stop, ranks);
    }
    return cost;
}

static candidate cheapest(const problem *given)
{
    /* Earlier candidates have longer rows, which at a convolution's far end are worth a little imbalance. */
    const double margin = given->spectrum == NULL ? 0.9 : 1;
    candidate best = {orders[0], given->ranks, false};
    double least = INFINITY;
    for (size_t order = 0; order < RYI_COUNT(orders); order++)
        for (int rows = given->ranks; rows > 0 && (given->real_stop < 1 || orders[order][0] & AXIS_2); rows--)
            for (int by_columns = 0; by_columns < 2 && given->ranks % rows == 0; by_columns++) {
                const candidate tried = {orders[order], rows, by_columns};
                const ryi_route route = lay_out(given, &tried);
                const double cost = cost_of(&route, given->ranks, given->spectrum == NULL);
                if (cost < margin * least) {
                    least = cost;
                    best = tried;
                }
            }
    return best;
}

ryi_route ryi_route_find(const ryi_array_shape *shape, int ranks, const ry_box *grid, const ry_box *spectrum,
                         ry_box *spare)
{
    problem given = {shape, ranks, grid, spectrum, spare, .real_stop = -1};
    given.in_grid = whole_axes(&given, grid, false);
    given.in_spectrum = spectrum != NULL ? whole_axes(&given, spectrum, true) : 0;
    if (shape->real)
        given.real_stop = given.in_grid & AXIS_2 ? 0 : 1;
    if (given.real_stop < 1)
        given.missing = ALL_AXES & ~(given.in_grid | given.in_spectrum);
    else if (given.in_spectrum != ALL_AXES)
        given.missing = AXIS_2 | (ALL_AXES & ~given.in_spectrum);
    const candidate best = cheapest(&given);
    return lay_out(&given, &best);
}
