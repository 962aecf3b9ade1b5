/* Checks the config of a local plan, and turns it into transforms. */
#include "fft/local_config.h"

#include "base/size.h"
#include "base/type.h"
#include "fft/local.h"

#include <inttypes.h>

/* So that the scratch, which holds a few arrays, can be counted too. */
static const int64_t MOST_BYTES = INT64_C(1) << 59;

/* Puts the caller's batch levels and axes in a spec's places for them, and `unused` in the others. */
static void spread(const ry_fft_config *config, const int64_t *levels, const int64_t *axes, int64_t unused,
                   int64_t *dims)
{
    for (int dim = 0; dim < RYI_FFT_DIMS; dim++) {
        const int level = dim - (RYI_FFT_LEVELS - config->batch_levels),
                  axis = dim - (RYI_FFT_DIMS - config->ndims);
        dims[dim] = axis >= 0 ? axes[axis] : level >= 0 && dim < RYI_FFT_LEVELS ? levels[level] : unused;
    }
}

static ry_status check_fields(const ry_fft_config *config)
{
    RYI_REQUIRE(config->ndims >= 1 && config->ndims <= RYI_FFT_AXES, "ndims is %d; it must be 1, 2 or 3",
                config->ndims);
    RYI_REQUIRE(config->batch_levels >= 0 && config->batch_levels <= RYI_FFT_LEVELS,
                "batch_levels is %d; it must be 0, 1 or 2", config->batch_levels);
    RYI_TRY(
        ryi_fft_check_config(config->type, config->space, config->scaling, config->ndims, config->extents));
    RYI_TRY(ryi_fft_check_modes(config->ndims, config->extents, config->modes));
    for (int level = 0; level < RYI_FFT_LEVELS; level++) {
        const int64_t count = config->batch[level];
        RYI_REQUIRE(count >= 0, "batch[%d] is negative (%" PRId64 ")", level, count);
        RYI_REQUIRE(level < config->batch_levels || count <= 1,
                    "batch[%d] is %" PRId64 ", but batch_levels is %d", level, count, config->batch_levels);
    }
    return RY_OK;
}

/* Each stride must clear all that the smaller ones span. Gives the span of the whole, in elements. */
static ry_status check_nesting(const int64_t *extents, const int64_t *strides, const char *name,
                               int64_t *span)
{
    bool seen[RYI_FFT_DIMS] = {false};
    *span = 1;
    for (;;) {
        int next = -1;
        for (int dim = 0; dim < RYI_FFT_DIMS; dim++)
            if (!seen[dim] && extents[dim] > 1 && (next < 0 || strides[dim] < strides[next]))
                next = dim;
        if (next < 0)
            return RY_OK;
        RYI_REQUIRE(strides[next] >= *span,
                    "the %s's dimensions overlap: a stride of %" PRId64 " must be at least %" PRId64, name,
                    strides[next], *span);
        seen[next] = true;
        *span += (extents[next] - 1) * strides[next];
    }
}

static ry_status lay_out(const ry_fft_config *config, ryi_fft_direction *direction, bool input)
{
    ryi_transform_spec *spec = &direction->spec;
    const bool is_grid = input == (spec->sign == RY_FFT_FORWARD);
    const ry_fft_layout *layout = is_grid ? &config->grid : &config->spectrum;
    const char *name = is_grid ? "grid" : "spectrum";
    const int64_t element = ryi_transform_element_bytes(spec, input);
    int64_t *strides = input ? spec->in_strides : spec->out_strides, extents[RYI_FFT_DIMS], packed = 1, span;
    spread(config, layout->batch_strides, layout->strides, 0, strides);
    for (int dim = RYI_FFT_LAST; dim >= 0; dim--) {
        RYI_REQUIRE(strides[dim] >= 0, "a stride of the %s is negative (%" PRId64 ")", name, strides[dim]);
        strides[dim] = strides[dim] != 0 ? strides[dim] : packed;
        extents[dim] = ryi_spectral_extent(&direction->spectral, input, dim);
        RYI_REQUIRE(extents[dim] <= MOST_BYTES / element / strides[dim],
                    "the %s's product of strides and extents is too large", name);
        *(input ? &direction->spectral.dims[dim].in_stride : &direction->spectral.dims[dim].out_stride) =
            strides[dim];
        const bool padded = dim == RYI_FFT_LAST && spec->real && spec->in_place && is_grid;
        packed = strides[dim] * (padded ? 2 * (extents[dim] / 2 + 1) : extents[dim]);
    }
    RYI_TRY(check_nesting(extents, strides, name, &span));
    *(input ? &direction->in_bytes : &direction->out_bytes) = (size_t)(span * element);
    return RY_OK;
}

/* All but the strides. */
static void describe_spectral(const ry_fft_config *config, ryi_fft_direction *direction)
{
    const ryi_transform_spec *spec = &direction->spec;
    direction->spectral = (ryi_spectral_spec){spec->type, spec->sign < 0 ? RYI_TO_SPECTRUM : RYI_TO_GRID,
                                              spec->real, .in_place = spec->in_place, .scale = spec->scale};
    for (int dim = 0; dim < RYI_FFT_DIMS; dim++) {
        const int axis = dim - (RYI_FFT_DIMS - config->ndims);
        const int64_t n = spec->extents[dim],
                      modes = axis >= 0 && config->modes[axis] != 0 ? config->modes[axis] : n;
        direction->spectral.dims[dim] = (ryi_spectral_dim){axis >= 0 ? n : 0, n, .modes = modes};
        direction->pruned |= modes < n;
    }
}

ry_status ryi_fft_describe(const ry_fft_config *config, int sign, ryi_fft_direction *direction)
{
    RYI_TRY(check_fields(config));
    RYI_TRY(ryi_fft_check_sign(sign));
    *direction = (ryi_fft_direction){.spec = {.type = ryi_fft_complex_type(config->type),
                                              .sign = sign,
                                              .real = !ryi_type(config->type)->is_complex,
                                              .in_place = config->in_place != 0,
                                              .gives_up_input = config->overwrite_spectrum != 0,
                                              .misaligned = config->misaligned != 0}};
    ryi_transform_spec *spec = &direction->spec;
    spread(config, config->batch, config->extents, 1, spec->extents);
    double points = 1;
    for (int dim = 0; dim < RYI_FFT_DIMS; dim++) {
        if (spec->extents[dim] == 0)
            return RY_OK;
        points *= dim >= RYI_FFT_LEVELS ? (double)spec->extents[dim] : 1;
    }
    spec->scale = ryi_fft_scale(config->scaling, sign, points);
    describe_spectral(config, direction);
    RYI_TRY(lay_out(config, direction, true));
    return lay_out(config, direction, false);
}

/* Strides make an array's span more than its elements, and pruning makes it less. */
static double side_bytes(const ryi_transform_spec *spec, bool input, size_t span)
{
    double bytes = ryi_type(spec->type)->bytes / (ryi_transform_side_is_real(spec, input) ? 2.0 : 1.0);
    for (int dim = 0; dim < RYI_FFT_DIMS; dim++)
        bytes *= (double)ryi_transform_extent(spec, input, dim);
    return bytes < (double)span ? bytes : (double)span;
}

ryi_work ryi_fft_work(const ryi_fft_direction *direction)
{
    const ryi_transform_spec *spec = &direction->spec;
    double batch = 1, points = 1;
    for (int dim = 0; dim < RYI_FFT_DIMS; dim++)
        *(dim < RYI_FFT_LEVELS ? &batch : &points) *= (double)spec->extents[dim];
    return (ryi_work){batch * ryi_fft_flops(points, spec->real),
                      side_bytes(spec, true, direction->in_bytes) +
                          side_bytes(spec, false, direction->out_bytes)};
}
