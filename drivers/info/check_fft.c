/* Checks transforms and convolutions, on a damped wave: a geometric series along each axis. */
#include "drivers/info/check.h"

#include <math.h>
#include <string.h>

typedef struct wave {
    int64_t extents[3];
    ry_box box;
    enum { WAVE, SPECTRUM, SHIFTED } form;
} wave;

static int64_t shift_along(int axis)
{
    return axis + 1;
}

static double complex factor_along(const wave *w, int axis, int64_t at)
{
    const int64_t n = w->extents[axis];
    const long double complex exponent = -1 + (axis + 2.0L) * I; /* Over the whole axis. */
    if (w->form == SPECTRUM)
        return (double complex)((1 - cexpl(exponent)) / (1 - cexpl((exponent - 2 * M_PIl * I * at) / n)));
    return (double complex)cexpl(exponent * (w->form == SHIFTED ? (at + n - shift_along(axis)) % n : at) / n);
}

static double complex wave_element(const void *shape, int64_t index)
{
    const wave *w = shape;
    double complex product = 1;
    for (int axis = 2; axis >= 0; index /= w->box.extents[axis--])
        product *= factor_along(w, axis, w->box.start[axis] + index % w->box.extents[axis]);
    return product;
}

static check_array wave_array(const wave *w)
{
    return (check_array){RY_CF64, ry_box_points(&w->box), wave_element, w};
}

/* Every rank can have a plane along either of the first two axes, so each pair of ranks exchanges data. */
static wave whole_wave(int ranks)
{
    int64_t side = 16;
    while (side < ranks)
        side *= 2;
    return (wave){.extents = {side, side, 8}, .box.extents = {side, side, 8}};
}

void check_local_fft(check *c)
{
    const wave grid = whole_wave(1);
    wave spectrum = grid;
    spectrum.form = SPECTRUM;
    const void *in = check_input(c, wave_array(&grid));
    void *out = check_output(c, wave_array(&spectrum));
    CHECK_CALL(c, ry_fft(c->rt, RY_CF64, 3, grid.extents, RY_FFT_FORWARD, in, out));
    check_compare(c, "the spectrum", out, wave_array(&spectrum));
}

void check_distributed_fft(check *c)
{
    wave grid = whole_wave(c->ranks), spectrum = grid;
    spectrum.form = SPECTRUM;
    check_status(c, ry_box_split(&grid.box, 0, c->rank, c->ranks));
    check_status(c, ry_box_split(&spectrum.box, 1, c->rank, c->ranks));
    ry_dist_fft_config config = RY_DIST_FFT_CONFIG_INIT;
    config.type = RY_CF64;
    memcpy(config.extents, grid.extents, sizeof config.extents);
    config.scaling = RY_FFT_SCALE_BACKWARD;
    config.grid = grid.box;
    config.spectrum = spectrum.box;
    const void *in = check_input(c, wave_array(&grid));
    void *out = check_output(c, wave_array(&spectrum)), *back = check_output(c, wave_array(&grid));
    ry_dist_fft *plan = NULL;
    CHECK_CALL(c, ry_dist_fft_create(c->rt, &config, &plan));
    CHECK_CALL(c, ry_dist_fft_run(plan, RY_FFT_FORWARD, in, out, NULL));
    check_compare(c, "the spectrum", out, wave_array(&spectrum));
    CHECK_CALL(c, ry_dist_fft_run(plan, RY_FFT_BACKWARD, out, back, NULL));
    check_compare(c, "the backward transform", back, wave_array(&grid));
    /* A description ends with the ways that the data took. */
    const char *ways = strstr(ry_dist_fft_describe(plan), "; ");
    if (ways != NULL)
        check_conclude(c, CHECK_OK, "%s", ways + 2);
    ry_dist_fft_destroy(plan);
}

static void shifting_factor(const int64_t *wavenumbers, void *context, double *value)
{
    const wave *w = context;
    double turns = 0;
    for (int axis = 0; axis < 3; axis++)
        turns -= (double)(wavenumbers[axis] * shift_along(axis)) / (double)w->extents[axis];
    value[0] = cos(2 * M_PI * turns);
    value[1] = sin(2 * M_PI * turns);
}

void check_convolution(check *c)
{
    wave grid = whole_wave(c->ranks);
    check_status(c, ry_box_split(&grid.box, 0, c->rank, c->ranks));
    wave shifted = grid;
    shifted.form = SHIFTED;
    ry_conv_config config = RY_CONV_CONFIG_INIT;
    config.type = RY_CF64;
    config.ndims = 3;
    memcpy(config.extents, grid.extents, sizeof config.extents);
    config.distributed = true;
    config.box = grid.box;
    ry_conv_multiplier multiplier = RY_CONV_MULTIPLIER_INIT;
    multiplier.type = RY_CF64;
    multiplier.function = shifting_factor;
    multiplier.context = &grid;
    const void *in = check_input(c, wave_array(&grid));
    void *out = check_output(c, wave_array(&shifted));
    ry_conv *plan = NULL;
    CHECK_CALL(c, ry_conv_create(c->rt, &config, &plan));
    CHECK_CALL(c, ry_conv_set_multiplier(plan, &multiplier));
    CHECK_CALL(c, ry_conv_run(plan, in, out, NULL));
    check_compare(c, "the convolution", out, wave_array(&shifted));
    ry_conv_destroy(plan);
}
