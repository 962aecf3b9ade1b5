/* A local transform of any config on random data, checked against a direct DFT. */
#include "tests/fft/plan_check.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool is_real(const ry_fft_config *config)
{
    return config->type == RY_F32 || config->type == RY_F64;
}

static size_t part_bytes(const ry_fft_config *config)
{
    return config->type == RY_F32 || config->type == RY_CF32 ? sizeof(float) : sizeof(double);
}

static int64_t modes_of(const ry_fft_config *config, int axis)
{
    return config->modes[axis] != 0 ? config->modes[axis] : config->extents[axis];
}

static trial_side side_of(const ry_fft_config *config, bool grid)
{
    const ry_fft_layout *layout = grid ? &config->grid : &config->spectrum;
    const int levels = config->batch_levels, dims = levels + config->ndims;
    trial_side side = {.real = grid && is_real(config), .points = 1};
    int64_t extents[5], strides[5], packed = 1;
    for (int dim = dims - 1; dim >= 0; dim--) {
        const int64_t n = dim < levels ? config->batch[dim]
                          : grid       ? config->extents[dim - levels]
                                       : modes_of(config, dim - levels);
        const int64_t given = dim < levels ? layout->batch_strides[dim] : layout->strides[dim - levels];
        const bool halved = dim == dims - 1 && is_real(config);
        extents[dim] = halved && !grid ? n / 2 + 1 : n;
        strides[dim] = given != 0 ? given : packed;
        packed = strides[dim] * (halved && grid && config->in_place ? n / 2 * 2 + 2 : extents[dim]);
        side.points *= extents[dim];
    }
    const size_t element = part_bytes(config) * (side.real ? 1 : 2);
    side.places = test_calloc((size_t)side.points, sizeof *side.places);
    side.values = test_calloc((size_t)side.points, sizeof *side.values);
    for (int64_t i = 0; i < side.points; i++)
        for (int64_t dim = dims - 1, rest = i; dim >= 0; rest /= extents[dim--])
            side.places[i] += (size_t)(rest % extents[dim] * strides[dim]) * element;
    side.bytes = side.places[side.points - 1] + element;
    return side;
}

/* Where element `i` of one spectrum lies among all the modes. */
static int64_t mode_place(const ry_fft_config *config, int64_t i)
{
    int64_t place = 0, stride = 1;
    for (int last = config->ndims - 1, axis = last; axis >= 0; stride *= config->extents[axis--]) {
        const int64_t modes = modes_of(config, axis),
                      stored = is_real(config) && axis == last ? modes / 2 + 1 : modes;
        const int64_t k = i % stored;
        place += (k <= modes / 2 ? k : config->extents[axis] + k - modes) * stride;
        i /= stored;
    }
    return place;
}

/* Complex to real is the real part of a sum over the half spectrum, in which a mode may stand for two. */
static void expect_one(const trial *t, const int64_t *extents, int64_t count, int64_t member,
                       long double scale)
{
    const int64_t in_points = t->in.points / count, out_points = t->out.points / count, n = extents[2];
    exact *full = test_calloc((size_t)(extents[0] * extents[1] * n), sizeof *full);
    for (int64_t i = 0; i < in_points; i++) {
        const int64_t place = t->sign > 0 ? mode_place(&t->config, i) : i, k = place % n;
        full[place] = t->in.values[member * in_points + i] * (t->out.real && k != 0 && 2 * k != n ? 2 : 1);
    }
    direct_dft(full, extents, t->sign);
    for (int64_t i = 0; i < out_points; i++) {
        const exact value = full[t->sign < 0 ? mode_place(&t->config, i) : i] * scale;
        t->out.values[member * out_points + i] = t->out.real ? creall(value) : value;
    }
    test_free(full);
}

static void expect(trial *t)
{
    const ry_fft_config *config = &t->config;
    int64_t extents[3] = {1, 1, 1}, count = 1;
    memcpy(extents + 3 - config->ndims, config->extents, (size_t)config->ndims * sizeof *extents);
    for (int level = 0; level < config->batch_levels; level++)
        count *= config->batch[level];
    const long double points = (long double)(extents[0] * extents[1] * extents[2]);
    const long double divisors[] = {[RY_FFT_SCALE_NONE] = 1,
                                    [RY_FFT_SCALE_BACKWARD] = t->sign > 0 ? points : 1,
                                    [RY_FFT_SCALE_FORWARD] = t->sign < 0 ? points : 1,
                                    [RY_FFT_SCALE_UNITARY] = sqrtl(points)};
    const long double scale = 1 / divisors[config->scaling];
    t->tolerance =
        64 * (part_bytes(config) == sizeof(float) ? FLT_EPSILON : DBL_EPSILON) * sqrtl(points) * scale;
    for (int64_t i = 0; i < count; i++)
        expect_one(t, extents, count, i, scale);
}

static size_t element_bytes(const trial *t, const trial_side *side)
{
    return part_bytes(&t->config) * (side->real ? 1 : 2);
}

trial trial_begin(const ry_fft_config *config, int sign, size_t offset, uint64_t *seed)
{
    trial t = {*config, sign, 0, side_of(config, sign < 0), side_of(config, sign > 0)};
    if (config->in_place)
        t.in.bytes = t.out.bytes = t.in.bytes > t.out.bytes ? t.in.bytes : t.out.bytes;
    t.in.image = memset(test_malloc(t.in.bytes), 0xfe, t.in.bytes);
    t.out.image = memset(test_malloc(t.out.bytes), 0xfe, t.out.bytes);
    for (int64_t i = 0; i < t.in.points; i++) {
        const float singles[] = {(float)test_random_real(seed),
                                 t.in.real ? 0 : (float)test_random_real(seed)};
        const double doubles[] = {singles[0], singles[1]};
        t.in.values[i] = singles[0] + I * singles[1];
        memcpy(t.in.image + t.in.places[i],
               part_bytes(config) == sizeof(float) ? (const void *)singles : doubles,
               element_bytes(&t, &t.in));
    }
    expect(&t);
    t.in.array = guarded_make(config->space, offset, t.in.bytes);
    t.out.array = config->in_place ? t.in.array : guarded_make(config->space, offset, t.out.bytes);
    guarded_write(&t.out.array, t.out.image, t.out.bytes);
    guarded_write(&t.in.array, t.in.image, t.in.bytes);
    return t;
}

static void assert_values(const trial *t, const char *found)
{
    for (int64_t i = 0; i < t->out.points; i++) {
        float singles[2] = {0};
        double doubles[2] = {0};
        memcpy(part_bytes(&t->config) == sizeof(float) ? (void *)singles : doubles, found + t->out.places[i],
               element_bytes(t, &t->out));
        const long double error =
            cabsl(singles[0] + doubles[0] + I * (singles[1] + doubles[1]) - t->out.values[i]);
        const ry_fft_config *c = &t->config;
        if (!(error <= t->tolerance))
            fail_msg("type %d, space %d, %ldx%ldx%ld, batch %ldx%ld, sign %d, in place %d: point %ld is off "
                     "by %Lg",
                     c->type, c->space, (long)c->extents[0], (long)c->extents[1], (long)c->extents[2],
                     (long)c->batch[0], (long)c->batch[1], t->sign, c->in_place, (long)i, error);
    }
}

/* Makes `found` as it began wherever the side has an element. */
static void restore(const trial *t, const trial_side *side, char *found, const char *image)
{
    for (int64_t i = 0; i < side->points; i++)
        memcpy(found + side->places[i], image + side->places[i], element_bytes(t, side));
}

void trial_finish(trial *t)
{
    const bool in_place = t->config.in_place;
    char *out = guarded_finish(&t->out.array), *in = in_place ? out : guarded_finish(&t->in.array);
    const char *out_image = in_place ? t->in.image : t->out.image;
    assert_values(t, out);
    restore(t, &t->out, out, out_image);
    if (in_place || (t->out.real && t->config.overwrite_spectrum))
        restore(t, &t->in, in, t->in.image);
    assert_memory_equal(in, t->in.image, t->in.bytes);
    assert_memory_equal(out, out_image, t->out.bytes);
    if (!in_place)
        free(in);
    free(out);
    const trial_side sides[] = {t->in, t->out};
    for (size_t i = 0; i < COUNT(sides); i++) {
        test_free(sides[i].places);
        test_free(sides[i].values);
        test_free(sides[i].image);
    }
}
