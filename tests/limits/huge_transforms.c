/* Transforms and convolutions of more than 2^31 points. Inputs are a few spikes, so results have closed
 * forms. */
#include "tests/limits/huge.h"

#include <complex.h>
#include <math.h>

enum { DIMS = 4, LAST = DIMS - 1, KERNEL_SIDE = 3 };

static const double TOLERANCE = 2e-3;

typedef enum operation { TRANSFORM, PERIODIC, OPEN } operation;

typedef struct array {
    const char *name;
    ry_type type;
    int64_t extents[DIMS]; /* The batch, then the axes; those of 1 are left out. */
    operation does;
} array;

static const array LOCAL[] = {
    {"fft batch", RY_CF32, {EDGE / 128 + 77, 1, 1, 256}, TRANSFORM},
    {"fft long batch", RY_CF32, {EDGE + 77, 1, 1, 2}, TRANSFORM},
    {"fft batch of a large prime", RY_CF32, {2 * EDGE / 131 + 77, 1, 1, 131}, TRANSFORM},
    {"fft real batch of an odd length", RY_F32, {2 * EDGE / 125 + 77, 1, 1, 125}, TRANSFORM},
    {"fft volume", RY_CF32, {1, 1600, 1680, 1620}, TRANSFORM},
    {"fft volume with a factor of 17", RY_CF32, {1, 1088, 1088, 2048}, TRANSFORM},
    {"fft real volume", RY_F32, {1, 2048, 2048, 1050}, TRANSFORM},
    {"fft line", RY_CF32, {1, 1, 1, EDGE / 8 * 9}, TRANSFORM},
    {"convolution, periodic", RY_F32, {1, 1296, 1296, 1296}, PERIODIC},
    {"convolution, periodic with a factor of 17", RY_F32, {134, 256, 256, 272}, PERIODIC},
    {"convolution, open", RY_F32, {1, 640, 672, 672}, OPEN},
    {"convolution, open fields", RY_F32, {4100, 1, 1024, 1024}, OPEN},
};

/* On two ranks. In the transform, each sends the other more than 2^32 bytes. */
static const array DISTRIBUTED[] = {
    {"fft distributed", RY_CF32, {1, 1296, 1296, 1296}, TRANSFORM},
    {"convolution, distributed", RY_F32, {1, 1296, 1296, 1296}, PERIODIC},
};

typedef struct point {
    int64_t at[DIMS];
} point;

/* A rank's share of an array. */
typedef struct part {
    point start;
    int64_t extents[DIMS], parts;
    float *data;
} part;

typedef struct spikes {
    int count;
    point list[PLACES];
} spikes;

static int64_t count_of(const int64_t *extents)
{
    return extents[0] * extents[1] * extents[2] * extents[3];
}

static int axes_of(const array *x)
{
    return (x->extents[1] > 1) + (x->extents[2] > 1) + 1;
}

static point point_at(const part *p, int64_t index)
{
    point found = p->start;
    for (int dim = LAST; dim >= 0; index /= p->extents[dim--])
        found.at[dim] += index % p->extents[dim];
    return found;
}

/* Of the point's first float; -1 if it is not in the part. */
static int64_t index_of(const part *p, point x)
{
    int64_t index = 0;
    for (int dim = 0; dim < DIMS; dim++) {
        const int64_t at = x.at[dim] - p->start.at[dim];
        if (at < 0 || at >= p->extents[dim])
            return -1;
        index = index * p->extents[dim] + at;
    }
    return index * p->parts;
}

static part whole_of(const array *x)
{
    const int64_t *n = x->extents;
    return (part){.extents = {n[0], n[1], n[2], n[3]}, .parts = x->type == RY_CF32 ? 2 : 1};
}

static spikes spikes_of(const part *whole)
{
    int64_t places[PLACES];
    spikes made = {.count = huge_places(count_of(whole->extents), places)};
    for (int i = 0; i < made.count; i++)
        made.list[i] = point_at(whole, places[i]);
    return made;
}

static ry_status place_spikes(const spikes *s, part *grid, int64_t least_floats)
{
    RYI_TRY(huge_zeros(ryi_max(count_of(grid->extents) * grid->parts, least_floats), &grid->data));
    for (int i = 0; i < s->count; i++)
        if (index_of(grid, s->list[i]) >= 0)
            RYI_TRY(huge_write(grid->data, index_of(grid, s->list[i]), huge_value(i)));
    return RY_OK;
}

static ry_status expect_mode(const array *x, const spikes *s, const part *spectrum, point mode)
{
    double complex sum = 0;
    for (int i = 0; i < s->count; i++) {
        double turns = 0;
        for (int dim = 1; dim < DIMS; dim++)
            turns += (double)(s->list[i].at[dim] * mode.at[dim] % x->extents[dim]) / (double)x->extents[dim];
        sum += s->list[i].at[0] == mode.at[0] ? huge_value(i) * cexp(-2 * M_PI * I * turns) : 0;
    }
    RYI_TRY(huge_expect(spectrum->data, index_of(spectrum, mode), creal(sum), TOLERANCE));
    return huge_expect(spectrum->data, index_of(spectrum, mode) + 1, cimag(sum), TOLERANCE);
}

/* In a batch, only the entries with a spike have modes other than 0. */
static ry_status expect_spectrum(const array *x, const spikes *s, const part *spectrum)
{
    int64_t places[PLACES];
    for (int i = huge_places(count_of(spectrum->extents), places) - 1; i >= 0; i--) {
        point mode = point_at(spectrum, places[i]);
        RYI_TRY(expect_mode(x, s, spectrum, mode));
        mode.at[0] = s->list[i % s->count].at[0];
        RYI_TRY(expect_mode(x, s, spectrum, mode));
    }
    return RY_OK;
}

static ry_status expect_spikes(const spikes *s, const part *grid)
{
    for (int i = 0; i < s->count; i++)
        if (index_of(grid, s->list[i]) >= 0)
            RYI_TRY(huge_expect(grid->data, index_of(grid, s->list[i]), huge_value(i), TOLERANCE));
    return RY_OK;
}

static ry_status transform_with(ry_fft_plan *plan, const array *x, const spikes *s, const part *grid,
                                const part *spectrum)
{
    RYI_TRY(ry_fft_run(plan, RY_FFT_FORWARD, grid->data, spectrum->data, NULL));
    RYI_TRY(expect_spectrum(x, s, spectrum));
    for (int i = 0; i < s->count && x->type == RY_F32; i++)
        RYI_TRY(huge_write(grid->data, index_of(grid, s->list[i]), NAN));
    RYI_TRY(ry_fft_run(plan, RY_FFT_BACKWARD, spectrum->data, grid->data, NULL));
    return expect_spikes(s, grid);
}

/* Complex arrays are transformed in place. */
static ry_status transform(const array *x)
{
    ry_fft_config config = {sizeof config,
                            x->type,
                            .ndims = axes_of(x),
                            .batch_levels = 1,
                            .batch = {x->extents[0]},
                            .scaling = RY_FFT_SCALE_BACKWARD,
                            .overwrite_spectrum = 1};
    for (int axis = 0; axis < config.ndims; axis++)
        config.extents[axis] = x->extents[DIMS - config.ndims + axis];
    part grid = whole_of(x);
    const spikes s = spikes_of(&grid);
    RYI_TRY(place_spikes(&s, &grid, 0));
    part spectrum = grid;
    if (x->type == RY_F32) {
        spectrum.extents[LAST] = x->extents[LAST] / 2 + 1;
        spectrum.parts = 2;
        RYI_TRY(huge_pattern(2 * count_of(spectrum.extents), 0, &spectrum.data));
    }
    ry_fft_plan *plan;
    RYI_TRY(ry_fft_create(test_rt, &config, &plan));
    const ry_status status = transform_with(plan, x, &s, &grid, &spectrum);
    ry_fft_destroy(plan);
    return status;
}

static part part_of(const ry_box *box)
{
    return (part){{{0, box->start[0], box->start[1], box->start[2]}},
                  {1, box->extents[0], box->extents[1], box->extents[2]},
                  .parts = 2};
}

static ry_status transform_distributed(const array *x)
{
    ry_dist_fft_config config = {sizeof config, x->type,
                                 .extents = {x->extents[1], x->extents[2], x->extents[3]},
                                 .scaling = RY_FFT_SCALE_BACKWARD};
    RYI_TRY(ry_dist_fft_suggest(&config, RY_SPECTRUM_TRANSPOSED, test_rank, test_ranks));
    const part whole = whole_of(x);
    const spikes s = spikes_of(&whole);
    part grid = part_of(&config.grid), spectrum = part_of(&config.spectrum);
    RYI_TRY(place_spikes(&s, &grid, 2 * count_of(spectrum.extents)));
    spectrum.data = grid.data;
    ry_dist_fft *plan;
    RYI_TRY(ry_dist_fft_create(test_rt, &config, &plan));
    ry_status status = ry_dist_fft_run(plan, RY_FFT_FORWARD, grid.data, grid.data, NULL), checked = RY_OK;
    if (status == RY_OK) {
        checked = expect_spectrum(x, &s, &spectrum);
        status = ry_dist_fft_run(plan, RY_FFT_BACKWARD, grid.data, grid.data, NULL);
    }
    ry_dist_fft_destroy(plan);
    RYI_TRY(status);
    return checked != RY_OK ? checked : expect_spikes(&s, &grid);
}

/* The kernel is the pattern, with its origin in its middle. */
static double convolved(const array *x, const spikes *s, point at)
{
    double sum = 0;
    for (int i = 0; i < s->count; i++) {
        bool near = s->list[i].at[0] == at.at[0];
        int64_t index = 0;
        for (int dim = 1; dim < DIMS; dim++) {
            const int64_t n = x->extents[dim];
            int64_t offset = at.at[dim] - s->list[i].at[dim] + (n > 1);
            offset = x->does == PERIODIC ? (offset + n) % n : offset;
            near &= offset >= 0 && offset < KERNEL_SIDE;
            index = index * KERNEL_SIDE + offset;
        }
        sum += near ? huge_value(i) * huge_value(index) : 0;
    }
    return sum;
}

static ry_status convolve_with(ry_conv *plan, const array *x, const spikes *s, const part *grid)
{
    ry_conv_multiplier kernel = {sizeof kernel, RY_F32, .extents = {KERNEL_SIDE, KERNEL_SIDE, KERNEL_SIDE},
                                 .origin = {1, 1, 1}};
    RYI_TRY(huge_pattern((int64_t)KERNEL_SIDE * KERNEL_SIDE * KERNEL_SIDE, 0, (float **)&kernel.array));
    RYI_TRY(ry_conv_set_multiplier(plan, &kernel));
    RYI_TRY(ry_conv_run(plan, grid->data, grid->data, NULL));
    uint64_t seed = 1;
    for (int i = 0; i < 2 * s->count; i++) {
        point at = s->list[i / 2];
        for (int dim = 1; dim < DIMS; dim++)
            at.at[dim] = (at.at[dim] + i % 2 * test_random_below(&seed, KERNEL_SIDE)) % x->extents[dim];
        if (index_of(grid, at) >= 0)
            RYI_TRY(huge_expect(grid->data, index_of(grid, at), convolved(x, s, at), TOLERANCE));
    }
    return RY_OK;
}

static ry_status convolve(const array *x)
{
    ry_conv_config config = {sizeof config, x->type, axes_of(x), .fields = x->extents[0],
                             .form = RY_CONV_KERNEL};
    for (int axis = 0; axis < config.ndims; axis++) {
        config.extents[axis] = x->extents[DIMS - config.ndims + axis];
        config.boundaries[axis] = x->does == OPEN ? RY_OPEN : RY_PERIODIC;
    }
    part grid = whole_of(x);
    const spikes s = spikes_of(&grid);
    if (test_ranks > 1) {
        /* Slabs along the first axis. */
        const int64_t planes = grid.extents[1], first = planes * test_rank / test_ranks;
        grid.start.at[1] = first;
        grid.extents[1] = planes * (test_rank + 1) / test_ranks - first;
        config.distributed = true;
        config.box =
            (ry_box){.start = {first}, .extents = {grid.extents[1], grid.extents[2], grid.extents[3]}};
    }
    ry_conv *plan;
    RYI_TRY(place_spikes(&s, &grid, 0));
    RYI_TRY(ry_conv_create(test_rt, &config, &plan));
    const ry_status status = convolve_with(plan, x, &s, &grid);
    ry_conv_destroy(plan);
    return status;
}

void huge_transforms(void)
{
    const bool local = test_ranks == 1;
    for (size_t i = 0; i < (local ? COUNT(LOCAL) : COUNT(DISTRIBUTED)); i++) {
        array x = local ? LOCAL[i] : DISTRIBUTED[i];
        huge_shrink(DIMS, x.extents);
        if (huge_begin(x.name))
            huge_report(x.does != TRANSFORM ? convolve(&x)
                        : local             ? transform(&x)
                                            : transform_distributed(&x));
    }
}
