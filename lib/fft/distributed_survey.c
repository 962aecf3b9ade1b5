/* Reads configurations of distributed transforms: checks them across ranks, and suggests their boxes. */
#include "fft/distributed_survey.h"

#include "base/size.h"
#include "base/type.h"
#include "fft/local.h"
#include "runtime/call.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static ry_box whole_array(const ry_dist_fft_config *config, bool transformed)
{
    ry_box box = {.extents = {config->extents[0], config->extents[1], config->extents[2]}};
    int64_t *last = &box.extents[config->ndims - 1];
    *last = ryi_spectrum_length(*last, transformed && !ryi_type(config->type)->is_complex);
    return box;
}

/* Reads what describes the whole array. */
static ry_status read_array(const ry_dist_fft_config *given, ry_dist_fft_config *config)
{
    RYI_TRY(ryi_struct_read(config, sizeof *config, given, "config"));
    RYI_REQUIRE(config->ndims == 0 || config->ndims == 2 || config->ndims == 3, "ndims is %d; use 2 or 3",
                config->ndims);
    RYI_REQUIRE(config->fields >= 0, "fields is negative (%" PRId64 ")", config->fields);
    config->fields = ryi_max(config->fields, 1);
    if (config->ndims == 2)
        config->extents[2] = 1;
    else
        config->ndims = 3;
    const int64_t *n = config->extents;
    RYI_TRY(ryi_fft_check_config(config->type, config->space, config->scaling, config->ndims, n));
    int64_t bytes =
        n[0] != 0 && n[1] != 0 && n[2] != 0 ? ryi_type(ryi_fft_complex_type(config->type))->bytes : 0;
    for (int axis = 0; axis < RYI_BOX_AXES; axis++)
        RYI_TRY(ryi_size_multiply(bytes, n[axis], "the product of extents", &bytes));
    return ryi_size_multiply(bytes, config->fields, "the product of extents and fields", &bytes);
}

/* The box itself is checked later, with the other ranks'. */
static ry_status read_ghosts(const ry_dist_fft_config *config, const char *name, ry_box *box,
                             ry_ghosts *ghosts)
{
    if (config->ndims == 2) {
        box->start[2] = ghosts->before[2] = ghosts->after[2] = 0;
        box->extents[2] = 1;
    }
    double bytes = (double)ryi_type(ryi_fft_complex_type(config->type))->bytes * (double)config->fields;
    for (int axis = 0; axis < RYI_BOX_AXES; axis++) {
        RYI_REQUIRE(ghosts->before[axis] >= 0 && ghosts->after[axis] >= 0, "%s_ghosts is negative on axis %d",
                    name, axis);
        const int64_t planes = ryi_max(1, ryi_min(box->extents[axis], config->extents[axis]));
        bytes *= (double)ghosts->before[axis] + (double)planes + (double)ghosts->after[axis];
    }
    RYI_REQUIRE(bytes < 0x1p62, "the %s box with its %s_ghosts is too large", name, name);
    return RY_OK;
}

static ry_status prepare(int ranks, const ry_dist_fft_config *given, ryi_survey *survey,
                         ry_dist_fft_config **all)
{
    ry_dist_fft_config *config = &survey->config;
    RYI_TRY(read_array(given, config));
    RYI_TRY(read_ghosts(config, "grid", &config->grid, &config->grid_ghosts));
    RYI_TRY(read_ghosts(config, "spectrum", &config->spectrum, &config->spectrum_ghosts));
    RYI_NEW(*all, ranks);
    RYI_NEW(survey->boxes, (size_t)RYI_MOST_STOPS * (size_t)ranks);
    return RY_OK;
}

static ry_status check_same_array(const ry_dist_fft_config *first, const ry_dist_fft_config *other, int rank)
{
    RYI_REQUIRE(first->type == other->type, "ranks 0 and %d disagree on type: %s and %s", rank,
                ryi_type(first->type)->name, ryi_type(other->type)->name);
    const struct {
        const char *name;
        int64_t first, other;
    } members[] = {{"ndims", first->ndims, other->ndims},
                   {"extents[0]", first->extents[0], other->extents[0]},
                   {"extents[1]", first->extents[1], other->extents[1]},
                   {"extents[2]", first->extents[2], other->extents[2]},
                   {"fields", first->fields, other->fields},
                   {"scaling", first->scaling, other->scaling}};
    for (size_t i = 0; i < RYI_COUNT(members); i++)
        RYI_REQUIRE(members[i].first == members[i].other,
                    "ranks 0 and %d disagree on %s: %" PRId64 " and %" PRId64, rank, members[i].name,
                    members[i].first, members[i].other);
    return RY_OK;
}

/* Moves axis 2, which a 2-D array does not use, to the front. */
static void rotate(int64_t *axes)
{
    const int64_t rotated[] = {axes[2], axes[0], axes[1]};
    memcpy(axes, rotated, sizeof rotated);
}

static void add_leading_axis(ryi_survey *survey, int ranks)
{
    ry_dist_fft_config *config = &survey->config;
    int64_t *const lists[] = {config->extents, config->grid_ghosts.before, config->grid_ghosts.after,
                              config->spectrum_ghosts.before, config->spectrum_ghosts.after};
    for (size_t i = 0; i < RYI_COUNT(lists); i++)
        rotate(lists[i]);
    for (ry_box *box = survey->boxes; box < survey->boxes + (ptrdiff_t)2 * ranks; box++) {
        rotate(box->start);
        rotate(box->extents);
    }
}

/* Every rank checks the same data, so all reach the same verdict. */
static ry_status compare(const ryi_comm *comm, ryi_survey *survey, ry_dist_fft_config *all)
{
    ry_dist_fft_config *config = &survey->config;
    ry_box *grid = survey->boxes, *spectrum = grid + comm->size;
    RYI_TRY(RYI_MPI(MPI_Allgather, config, sizeof *config, MPI_BYTE, all, sizeof *config, MPI_BYTE,
                    comm->handle));
    for (int rank = 0; rank < comm->size; rank++) {
        RYI_TRY(check_same_array(&all[0], &all[rank], rank));
        grid[rank] = all[rank].grid;
        spectrum[rank] = all[rank].spectrum;
    }
    const ry_box modes = whole_array(config, true);
    RYI_TRY(ryi_layout_check(comm, config->extents, "grid", grid));
    RYI_TRY(ryi_layout_check(comm, modes.extents, "spectrum", spectrum));
    if (config->ndims == 2)
        add_leading_axis(survey, comm->size);
    config->grid = grid[comm->rank];
    config->spectrum = spectrum[comm->rank];
    survey->route = ryi_route_find(config->extents, !ryi_type(config->type)->is_complex, comm->size, grid,
                                   spectrum, spectrum + comm->size);
    return RY_OK;
}

ry_status ryi_survey_take(const ryi_comm *comm, ry_status status, const ry_dist_fft_config *given,
                          ryi_survey *survey)
{
    ry_dist_fft_config *all = NULL;
    if (status == RY_OK)
        status = prepare(comm->size, given, survey, &all);
    ry_status agreed = ryi_comm_agree(comm, status);
    if (status == RY_OK && agreed == RY_OK)
        agreed = compare(comm, survey, all);
    free(all);
    return agreed;
}

/* A rank's pencil when the ranks form rows along `axis`, and `columns` columns along the next. */
static ry_box pencil(ry_box box, int axis, int columns, int rank, int ranks)
{
    ryi_box_split(&box, axis, rank / columns, ranks / columns);
    ryi_box_split(&box, axis + 1, rank % columns, columns);
    return box;
}

/* Rank 0 is the busiest. Slabs take two passes over its data, and pencils three. */
static int best_columns(const ry_box *modes, int ranks)
{
    int best = 1;
    double least = INFINITY;
    for (int columns = 1; columns <= ranks; columns++) {
        if (ranks % columns != 0)
            continue;
        const ry_box first = pencil(*modes, 0, columns, 0, ranks),
                     last = pencil(*modes, 1, columns, 0, ranks);
        const double cost = (columns == 1 || columns == ranks ? 2 : 3) *
                            ((double)ry_box_points(&first) + (double)ry_box_points(&last));
        /* Slabs along axis 0 are contiguous, which is worth a little imbalance. */
        if (cost < 0.9 * least) {
            least = cost;
            best = columns;
        }
    }
    return best;
}

static ry_status suggest(ry_dist_fft_config *given, ry_spectrum_order order, int rank, int ranks)
{
    ry_dist_fft_config config;
    RYI_TRY(read_array(given, &config));
    RYI_REQUIRE(given->size >= offsetof(ry_dist_fft_config, grid_ghosts),
                "config->size is too small; start from RY_DIST_FFT_CONFIG_INIT");
    RYI_REQUIRE(order == RY_SPECTRUM_TRANSPOSED || order == RY_SPECTRUM_NATURAL,
                "order is %d; use RY_SPECTRUM_TRANSPOSED or RY_SPECTRUM_NATURAL", (int)order);
    RYI_REQUIRE(rank >= 0 && rank < ranks, "rank is %d of %d ranks; it must be from 0 to ranks - 1", rank,
                ranks);
    const ry_box modes = whole_array(&config, true);
    const int columns = config.ndims == 2 ? 1 : best_columns(&modes, ranks);
    given->grid = pencil(whole_array(&config, false), 0, columns, rank, ranks);
    given->spectrum = pencil(modes, order == RY_SPECTRUM_TRANSPOSED, columns, rank, ranks);
    return RY_OK;
}

ry_status ry_dist_fft_suggest(ry_dist_fft_config *config, ry_spectrum_order order, int rank, int ranks)
{
    RYI_RETURN_FRAMED(config, NULL, suggest(config, order, rank, ranks));
}
