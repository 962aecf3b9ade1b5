/* Chooses the specs, tables and variants that the spectral tests check. */
#include "runtime/runtime.h"
#include "tests/fft/spectral_check.h"

enum { LAST = RYI_FFT_DIMS - 1, MOST_POINTS = 6000, DRAWS_PER_SPEC = 100 };

static bool chance(uint64_t *seed, int one_in)
{
    return test_random_below(seed, one_in) == 0;
}

/* All, the half that an open convolution has, the two thirds of dealiasing, or any number. */
static int64_t random_part(uint64_t *seed, int64_t length)
{
    const int64_t parts[] = {length, length, (length + 1) / 2, (2 * length + 2) / 3,
                             1 + test_random_below(seed, length)};
    return parts[test_random_below(seed, COUNT(parts))];
}

static ryi_spectral_dim random_axis(ryi_spectral_kind kind, uint64_t *seed)
{
    static const int64_t lengths[] = {1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 14, 15, 16, 18,
                                      19, 20, 21, 25, 26, 27, 30, 32, 35, 48, 49, 62, 63, 64, 90};
    const int64_t length = lengths[test_random_below(seed, COUNT(lengths))];
    const int64_t points = random_part(seed, length);
    return (ryi_spectral_dim){length, points,
                              .modes = kind == RYI_CONVOLVE ? length : random_part(seed, length)};
}

static ryi_spectral_dim random_batch(ryi_spectral_kind kind, uint64_t *seed)
{
    const int64_t count = chance(seed, 2) ? 1 : 2 + test_random_below(seed, chance(seed, 4) ? 40 : 3);
    return (ryi_spectral_dim){0, count, count, .shares_multiplier = kind == RYI_CONVOLVE && chance(seed, 2)};
}

/* Returns the padded points. */
static int64_t draw_shape(ryi_spectral_spec *spec, int axes, uint64_t *seed)
{
    const bool trailing = chance(seed, 2);
    int64_t points = 1;
    for (int dim = LAST; dim >= 0; dim--) {
        const bool is_axis =
            axes > 0 && (trailing || (spec->real && dim == LAST) || test_random_below(seed, dim + 1) < axes);
        spec->dims[dim] = is_axis ? random_axis(spec->kind, seed) : random_batch(spec->kind, seed);
        points *= is_axis ? spec->dims[dim].length : spec->dims[dim].points;
        axes -= is_axis;
    }
    return points;
}

typedef enum layout { PACKED, GAPS_BETWEEN_ROWS, GAPS_ANYWHERE, ANY_ORDER, LAYOUTS } layout;

static void lay_out(ryi_spectral_spec *spec, bool input, layout style, uint64_t *seed)
{
    int order[] = {0, 1, 2, 3, 4};
    for (int64_t i = LAST, stride = 1; i >= 0; i--) {
        const int64_t pick = style == ANY_ORDER ? test_random_below(seed, i + 1) : i;
        const int dim = order[pick];
        order[pick] = order[i];
        if (style != PACKED && (style != GAPS_BETWEEN_ROWS || i < LAST))
            stride += test_random_below(seed, 3);
        *(input ? &spec->dims[dim].in_stride : &spec->dims[dim].out_stride) = stride;
        stride *= ryi_spectral_extent(spec, input, dim);
    }
}

void spectral_pack(ryi_spectral_spec *spec)
{
    lay_out(spec, true, PACKED, NULL);
    lay_out(spec, false, PACKED, NULL);
}

ryi_spectral_spec spectral_random_spec(ryi_spectral_kind kind, uint64_t *seed)
{
    ryi_spectral_spec spec = {chance(seed, 2) ? RY_CF32 : RY_CF64, kind, .scale = 1};
    spec.real = chance(seed, 2);
    spec.real_multiplier = kind == RYI_CONVOLVE && chance(seed, 2);
    spec.in_place = chance(seed, 3);
    if (!chance(seed, 3))
        spec.scale = 0.3 * (double)(1 + test_random_below(seed, 9));
    const int axes = 1 + (int)test_random_below(seed, RYI_FFT_AXES);
    while (draw_shape(&spec, axes, seed) > MOST_POINTS)
        continue;
    const bool padded = !chance(seed, 5), alike = chance(seed, 2);
    for (ryi_spectral_dim *d = spec.dims; !padded && d <= spec.dims + LAST; d++)
        if (d->length != 0)
            d->points = d->modes = d->length;
    uint64_t layout_seed = test_random(seed);
    for (int input = 0; input < 2; input++) {
        uint64_t own = alike ? layout_seed : test_random(&layout_seed);
        lay_out(&spec, input, chance(&own, 4) ? PACKED : (layout)test_random_below(&own, LAYOUTS), &own);
    }
    return spec;
}

int spectral_variant(const ryi_spectral_ops *ops, int turn)
{
    return ryi_device_is_gpu(test_rt->device) ? turn % ops->variants : EVERY_VARIANT;
}

void spectral_check_random(const ryi_spectral_ops *ops, ryi_spectral_kind kind, int count, uint64_t seed)
{
    int taken = 0;
    for (int draw = 0; draw < DRAWS_PER_SPEC * count && taken < count; draw++) {
        const ryi_spectral_spec spec = spectral_random_spec(kind, &seed);
        uint64_t data_seed = seed;
        if (ops->takes(test_rt->device, &spec))
            spectral_check(ops, test_rt->device, &spec, spectral_variant(ops, taken++), &data_seed);
    }
    assert_int_equal(taken, count);
}

const ryi_spectral_ops *spectral_own_table(void)
{
    if (test_rt->device->backend->spectral == NULL)
        skip();
    return test_rt->device->backend->spectral;
}
