/*
 * Scenarios of transforms and convolutions. A field is a product of one random sequence for each axis, so its
 * transform is a product of three short sums.
 */
#include "tests/faults/trial.h"

#include <complex.h>
#include <math.h>

enum {
    REAL = 1,
    DEALIASED = 2,
    OPEN = 4,
    FROM_ARRAY = 8,
    TUNED = 16,
    MISALIGNED = 32,
    FROM_BOXES = 64,
    EVEN = 128
};

static void need_transforms(const scenario *self)
{
#ifndef HAVE_FFTW
    if (self->space == RY_HOST || ry_get_backend(rt) == RY_BACKEND_CPU)
        skip_scenario();
#endif
    (void)self;
}

static int parts_of(const scenario *self)
{
    return self->variant & REAL ? 1 : 2;
}

static ry_type type_of(const scenario *self)
{
    return self->variant & REAL ? RY_F64 : RY_CF64;
}

static int64_t modes_of(const scenario *self, int axis)
{
    return self->variant & DEALIASED ? self->size[axis] - 3 : self->size[axis];
}

static ry_box whole_grid(const scenario *self)
{
    return (ry_box){.extents = {self->size[0], self->size[1], self->size[2]}};
}

static ry_box whole_spectrum(const scenario *self)
{
    const int64_t last = modes_of(self, 2);
    return (ry_box){
        .extents = {modes_of(self, 0), modes_of(self, 1), self->variant & REAL ? last / 2 + 1 : last}};
}

typedef double complex factor(const scenario *self, int axis, int64_t index);

static double complex grid_factor(const scenario *self, int axis, int64_t index)
{
    return random_whole(axis, index) + (self->variant & REAL ? 0 : I * random_whole(3 + axis, index));
}

static double complex spectrum_factor(const scenario *self, int axis, int64_t index)
{
    const int64_t n = self->size[axis], modes = modes_of(self, axis);
    const int64_t k = index <= modes / 2 ? index : index - modes;
    double complex sum = 0;
    for (int64_t x = 0; x < n; x++)
        sum += grid_factor(self, axis, x) * cexp(-2 * M_PI * I * (double)(k * x) / (double)n);
    return sum;
}

/* The kernel is 1 at offset 0 and 2 at offset 1, along each axis. An even one has 2 at -1 too. */
static double complex convolved_factor(const scenario *self, int axis, int64_t index)
{
    const int64_t n = self->size[axis];
    const bool has_neighbour = index != 0 || !(self->variant & OPEN);
    return grid_factor(self, axis, index) + 2 * has_neighbour * grid_factor(self, axis, (index + n - 1) % n) +
           (self->variant & EVEN ? 2 * grid_factor(self, axis, (index + 1) % n) : 0);
}

static double complex kernel_spectrum_factor(const scenario *self, int axis, int64_t index)
{
    return 1 + 2 * cexp(-2 * M_PI * I * (double)index / (double)self->size[axis]);
}

static double *field(const scenario *self, factor *along, const ry_box *box, int parts)
{
    double complex *factors[3];
    for (int axis = 0; axis < 3; axis++) {
        factors[axis] = (double complex *)reals(2 * box->extents[axis]);
        for (int64_t i = 0; i < box->extents[axis]; i++)
            factors[axis][i] = along(self, axis, box->start[axis] + i);
    }
    double *values = reals(parts * ry_box_points(box));
    for (int64_t i = 0, row = box->extents[2], rows = box->extents[1]; i < ry_box_points(box); i++) {
        const double complex value =
            factors[0][i / row / rows] * factors[1][i / row % rows] * factors[2][i % row];
        values[parts * i + parts - 1] = cimag(value);
        values[parts * i] = creal(value);
    }
    return values;
}

typedef struct arrays {
    double *in, *out;
    const double *expected;
    int64_t count; /* Of the last two. */
} arrays;

static arrays transform_arrays(const scenario *self, ry_box grid, ry_box spectrum)
{
    const int64_t count = 2 * ry_box_points(&spectrum), skipped = self->variant & MISALIGNED ? 1 : 0;
    const int parts = parts_of(self);
    return (arrays){place(self->space, field(self, grid_factor, &grid, parts), parts * ry_box_points(&grid)),
                    place(self->space, NULL, count + skipped) + skipped,
                    field(self, spectrum_factor, &spectrum, 2), count};
}

#define RUN(x, call)                              \
    do {                                          \
        do                                        \
            fill((x).out, NULL, (x).count);       \
        while (MUST_REPEAT(call));                \
        expect((x).out, (x).expected, (x).count); \
    } while (0)

/* Backward, with the scaling, gives the grid back unless modes were dropped. */
static arrays reversed(const scenario *self, arrays forward, ry_box grid)
{
    const int64_t count = parts_of(self) * ry_box_points(&grid);
    return (arrays){forward.out, forward.in, field(self, grid_factor, &grid, parts_of(self)),
                    self->variant & DEALIASED ? 0 : count};
}

static void one_line(const scenario *self)
{
    need_transforms(self);
    const arrays x = transform_arrays(self, whole_grid(self), whole_spectrum(self));
    RUN(x, (self->variant & REAL ? ry_fft_real : ry_fft)(rt, type_of(self), 3, self->size, RY_FFT_FORWARD,
                                                         x.in, x.out));
}

static void local_plan(const scenario *self)
{
    need_transforms(self);
    ry_fft_config config = {sizeof config, type_of(self), self->space, 3, .scaling = RY_FFT_SCALE_BACKWARD};
    for (int axis = 0; axis < 3; axis++) {
        config.extents[axis] = self->size[axis];
        config.modes[axis] = modes_of(self, axis);
    }
    ry_fft_plan *plan;
    CALL(ry_fft_create(rt, &config, &plan));
    const arrays x = transform_arrays(self, whole_grid(self), whole_spectrum(self));
    const arrays back = reversed(self, x, whole_grid(self));
    RUN(x, ry_fft_run(plan, RY_FFT_FORWARD, x.in, x.out, NULL));
    RUN(back, ry_fft_run(plan, RY_FFT_BACKWARD, back.in, back.out, NULL));
    DESTROY(ry_fft_destroy(plan));
}

static void distributed(const scenario *self)
{
    need_transforms(self);
    ry_dist_fft_config config = {sizeof config, type_of(self), .scaling = RY_FFT_SCALE_BACKWARD,
                                 .space = self->space};
    for (int axis = 0; axis < 3; axis++) {
        config.extents[axis] = self->size[axis];
        config.modes[axis] = modes_of(self, axis);
    }
    RY_CHECK(ry_dist_fft_suggest(&config, RY_SPECTRUM_NATURAL, rank, ranks));
    ry_dist_fft *plan;
    CALL(ry_dist_fft_create(rt, &config, &plan));
    const arrays x = transform_arrays(self, config.grid, config.spectrum);
    const arrays back = reversed(self, x, config.grid);
    RUN(x, ry_dist_fft_run(plan, RY_FFT_FORWARD, x.in, x.out, NULL));
    if (!(self->variant & DEALIASED))
        RUN(back, ry_dist_fft_run(plan, RY_FFT_BACKWARD, back.in, back.out, NULL));
    DESTROY(ry_dist_fft_destroy(plan));
}

static void weight(const int64_t *at, void *context, double *value)
{
    const scenario *self = context;
    value[parts_of(self) - 1] = 0;
    value[0] = 1;
    for (int axis = 0; axis < 3; axis++)
        value[0] *= at[axis] == 0 ? 1 : 2 * (at[axis] == 1 || (at[axis] == -1 && self->variant & EVEN));
}

/* For complex, periodic arrays. */
static ry_conv_multiplier spectrum_in_boxes(const scenario *self)
{
    ry_box box = whole_grid(self);
    RY_CHECK(ry_box_split(&box, 2, rank, ranks));
    const double *factors = field(self, kernel_spectrum_factor, &box, 2);
    return (ry_conv_multiplier){sizeof(ry_conv_multiplier),
                                RY_CF64,
                                .array = place(self->space, factors, 2 * ry_box_points(&box)),
                                .extents = {self->size[0], self->size[1], self->size[2]},
                                .in_boxes = true,
                                .box = box};
}

static ry_conv_multiplier multiplier_of(const scenario *self)
{
    if (self->variant & FROM_BOXES)
        return spectrum_in_boxes(self);
    const int parts = parts_of(self);
    if (!(self->variant & FROM_ARRAY))
        return (ry_conv_multiplier){sizeof(ry_conv_multiplier), type_of(self), weight,
                                    .context = (void *)self};
    double *weights = reals(8 * parts);
    for (int i = 0; i < 8; i++)
        weight((int64_t[]){i / 4, i / 2 % 2, i % 2}, (void *)self, &weights[parts * i]);
    return (ry_conv_multiplier){sizeof(ry_conv_multiplier), type_of(self),
                                .array = place(self->space, weights, 8 * parts), .extents = {2, 2, 2}};
}

static void convolution(const scenario *self)
{
    need_transforms(self);
    ry_conv_config config = {sizeof config,
                             type_of(self),
                             3,
                             .form = self->variant & FROM_BOXES ? RY_CONV_SPECTRUM : RY_CONV_KERNEL,
                             .real_multiplier = self->variant & EVEN,
                             .distributed = ranks > 1,
                             .space = self->space,
                             .box = whole_grid(self),
                             .tune_seconds = self->variant & TUNED ? 1e-3 : 0};
    for (int axis = 0; axis < 3; axis++) {
        config.extents[axis] = self->size[axis];
        config.boundaries[axis] = self->variant & OPEN ? RY_OPEN : RY_PERIODIC;
    }
    RY_CHECK(ry_box_split(&config.box, 0, rank, ranks));
    ry_conv *plan;
    CALL(ry_conv_create(rt, &config, &plan));
    const ry_conv_multiplier multiplier = multiplier_of(self);
    CALL(ry_conv_set_multiplier(plan, &multiplier));
    const int parts = parts_of(self);
    const int64_t count = parts * ry_box_points(&config.box);
    const arrays x = {place(self->space, field(self, grid_factor, &config.box, parts), count),
                      place(self->space, NULL, count), field(self, convolved_factor, &config.box, parts),
                      count};
    RUN(x, ry_conv_run(plan, x.in, x.out, NULL));
    DESTROY(ry_conv_destroy(plan));
}

const scenario fft_scenarios[] = {
    {"fft one line", one_line, 1, .size = {4, 6, 8}, .variant = MISALIGNED},
    {"fft one line, real, on the host", one_line, 1, RY_HOST, .size = {4, 6, 8}, .variant = REAL},
    {"fft one line, offloaded", one_line, 1, RY_HOST, true, .offloads = true, .size = {4, 6, 8}},
    {"fft local, offloaded", local_plan, 1, RY_HOST, true, .offloads = true, .size = {4, 6, 8},
     .variant = REAL},
    {"fft local", local_plan, 1, .size = {4, 6, 8}, .variant = REAL | MISALIGNED},
    {"fft local, dealiased", local_plan, 1, .size = {8, 8, 16}, .variant = DEALIASED},
    {"conv local", convolution, 1, .size = {8, 8, 16}, .variant = REAL | OPEN | TUNED},
    {"conv local, of prime lengths", convolution, 1, .size = {3, 5, 131}, .variant = FROM_ARRAY},
    {"conv local, from a spectrum", convolution, 1, .size = {4, 6, 8}, .variant = FROM_BOXES},
    {"fft distributed", distributed, 2, .size = {4, 6, 8}, .variant = REAL},
    {"fft distributed in messages", distributed, 2, .size = {8, 8, 16}, .variant = DEALIASED,
     .options = {.transport = RY_TRANSPORT_STAGED}},
    {"conv distributed", convolution, 2, .size = {8, 8, 16}, .variant = REAL | OPEN | FROM_ARRAY},
    {"conv distributed, with a real multiplier", convolution, 2, .size = {4, 6, 8}, .variant = REAL | EVEN},
    {"conv distributed, from a spectrum", convolution, 2, .size = {4, 6, 8}, .variant = FROM_BOXES},
    {"fft distributed with NCCL", distributed, 2, .needs_gpu = true, .uses_nccl = true, .size = {4, 6, 8},
     .options = {.transport = RY_TRANSPORT_NCCL}},
    {0},
};
