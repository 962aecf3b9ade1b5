/*
 * An axis can be transformed in a layout that keeps it whole on every rank. Axes that neither of the caller's
 * layouts keeps whole get slabs or pencils in between, whichever leave the busiest rank the least to move.
 * A real array's last axis goes first.
 */
#include "fft/route.h"

#include "base/size.h"

#include <math.h>
#include <string.h>

enum { AXIS_0 = 1, AXIS_1 = 2, AXIS_2 = 4, ALL_AXES = 7 };

/* The axes to keep whole at each stop in between: two give slabs, one gives pencils. Ties go to the first. */
static const unsigned orders[][RYI_BOX_AXES] = {
    {AXIS_1 | AXIS_2, AXIS_0}, {AXIS_2, AXIS_0 | AXIS_1}, {AXIS_0 | AXIS_2, AXIS_1},
    {AXIS_2, AXIS_1, AXIS_0},  {AXIS_0, AXIS_1, AXIS_2},
};

typedef struct problem {
    const int64_t *grid_extents;
    int64_t extents[RYI_BOX_AXES]; /* The spectrum's, in which the stops in between are laid out. */
    bool real;
    int ranks;
    const ry_box *grid, *spectrum;
    ry_box *spare;
    unsigned missing; /* The axes that need a stop in between. */
    int real_stop;
} problem;

/* Pencils lay the ranks out in `rows` rows, numbered along the rows or down the columns. */
typedef struct candidate {
    const unsigned *order;
    int rows;
    bool by_columns;
} candidate;

static unsigned whole_axes(const problem *given, const ry_box *layout)
{
    const int64_t *extents = layout == given->grid ? given->grid_extents : given->extents;
    unsigned whole = ALL_AXES;
    for (int rank = 0; rank < given->ranks; rank++)
        for (int axis = 0; axis < RYI_BOX_AXES; axis++)
            if (ry_box_points(&layout[rank]) != 0 && layout[rank].extents[axis] != extents[axis])
                whole &= ~(1U << axis);
    return whole;
}

static ry_box box_keeping(const problem *given, const candidate *tried, unsigned whole, int rank)
{
    ry_box box = {.extents = {given->extents[0], given->extents[1], given->extents[2]}};
    const int first = !(whole & AXIS_0) ? 0 : !(whole & AXIS_1) ? 1 : 2;
    const int last = !(whole & AXIS_2) ? 2 : !(whole & AXIS_1) ? 1 : 0;
    const int rows = first == last ? given->ranks : tried->rows, columns = given->ranks / rows;
    ryi_box_split(&box, first, tried->by_columns ? rank % rows : rank / columns, rows);
    ryi_box_split(&box, last, tried->by_columns ? rank / rows : rank % columns, columns);
    return box;
}

ry_box ryi_route_box(const ryi_route *route, int stop, int rank, bool transformed)
{
    ry_box box = route->layouts[stop][rank];
    if (stop == route->real_stop && ry_box_points(&box) != 0)
        box.extents[2] = ryi_spectrum_length(route->length, transformed);
    return box;
}

static bool has_arrived(const problem *given, const ryi_route *route)
{
    for (int rank = 0; rank < given->ranks; rank++) {
        const ry_box box = ryi_route_box(route, 0, rank, true);
        if (memcmp(&box, &given->spectrum[rank], sizeof box) != 0)
            return false;
    }
    return route->stops == 1 && given->real_stop < 1;
}

static ryi_route lay_out(const problem *given, const candidate *tried)
{
    ryi_route route = {.stops = 1,
                       .layouts = {given->grid},
                       .real_stop = given->real_stop,
                       .length = given->grid_extents[2]};
    ry_box *layout = given->spare;
    for (int i = 0; i < RYI_BOX_AXES; i++) {
        const unsigned whole = tried->order[i] & given->missing;
        if (whole == 0)
            continue;
        for (int rank = 0; rank < given->ranks; rank++)
            layout[rank] = box_keeping(given, tried, whole, rank);
        route.layouts[route.stops++] = layout;
        layout += given->ranks;
    }
    if (!has_arrived(given, &route))
        route.layouts[route.stops++] = given->spectrum;
    return route;
}

/* An exchange lasts as long as its busiest rank, which handles what it keeps once and the rest twice. */
static double cost_of(const ryi_route *route, int ranks)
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
        cost += (double)busiest;
    }
    return cost;
}

static candidate cheapest(const problem *given)
{
    candidate best = {orders[0], given->ranks, false};
    double least = INFINITY;
    for (size_t order = 0; order < RYI_COUNT(orders); order++)
        for (int rows = given->ranks; rows > 0 && (given->real_stop < 1 || orders[order][0] & AXIS_2); rows--)
            for (int by_columns = 0; by_columns < 2 && given->ranks % rows == 0; by_columns++) {
                const candidate tried = {orders[order], rows, by_columns};
                const ryi_route route = lay_out(given, &tried);
                const double cost = cost_of(&route, given->ranks);
                if (cost < least) {
                    least = cost;
                    best = tried;
                }
            }
    return best;
}

static int first_stop_keeping(const unsigned *whole, unsigned axis)
{
    int stop = 0;
    while (!(whole[stop] & axis))
        stop++;
    return stop;
}

/* The middle axis is slow to transform alone, so its neighbours join it where they can. */
static void assign_axes(const problem *given, ryi_route *route)
{
    unsigned whole[RYI_MOST_STOPS] = {0};
    for (int stop = given->real ? given->real_stop : 0; stop < route->stops; stop++)
        whole[stop] = whole_axes(given, route->layouts[stop]);
    const int middle = first_stop_keeping(whole, AXIS_1);
    for (int axis = 0; axis < RYI_BOX_AXES; axis++) {
        const unsigned bit = 1U << axis;
        if (given->real && bit == AXIS_2)
            route->axes[given->real_stop] |= bit;
        else if (given->extents[axis] > 1)
            route->axes[whole[middle] & bit ? middle : first_stop_keeping(whole, bit)] |= bit;
    }
}

ryi_route ryi_route_find(const int64_t *extents, bool real, int ranks, const ry_box *grid,
                         const ry_box *spectrum, ry_box *spare)
{
    problem given = {extents, {extents[0], extents[1], ryi_spectrum_length(extents[2], real)},
                     real,    ranks,
                     grid,    spectrum,
                     spare,   0,
                     -1};
    const unsigned in_grid = whole_axes(&given, grid), in_spectrum = whole_axes(&given, spectrum);
    if (real)
        given.real_stop = in_grid & AXIS_2 ? 0 : 1;
    if (given.real_stop < 1)
        given.missing = ALL_AXES & ~(in_grid | in_spectrum);
    else if (in_spectrum != ALL_AXES)
        given.missing = AXIS_2 | (ALL_AXES & ~in_spectrum);
    const candidate best = cheapest(&given);
    ryi_route route = lay_out(&given, &best);
    assign_axes(&given, &route);
    return route;
}
