/* Spectral operations of any lengths on any device: the array is padded in scratch and transformed whole. */
#include "base/size.h"
#include "base/type.h"
#include "fft/spectral.h"
#include "fft/transform.h"

#include <rankyard/fft.h>
#include <stdio.h>
#include <stdlib.h>

/* A spectrum that lacks its middle modes lies in the corners of the whole. */
enum { MOST_CORNERS = 1 << RYI_FFT_AXES };

/* The padded grid or spectrum, packed. */
typedef struct whole {
    ry_type type;
    int64_t extents[RYI_FFT_DIMS], strides[RYI_FFT_DIMS];
    size_t bytes, offset; /* In the scratch. */
} whole;

typedef struct corner {
    ryi_fft_move move;
    int64_t to_offset, from_offset;
} corner;

/* The caller's input or output, and the copies between it and a whole. */
typedef struct side {
    whole *whole;
    bool partial;
    bool direct; /* It can stand in for the whole, if it is aligned. */
    int corner_count;
    corner corners[MOST_CORNERS];
} side;

typedef struct padded_plan {
    ryi_spectral_plan common;
    int order[RYI_FFT_DIMS]; /* Of a whole's dimensions, from the slowest. */
    whole grid, spectrum;
    side in, out;
    ryi_transform *forward, *backward;
    whole multiplier;
    ryi_fft_move product;
} padded_plan;

static bool takes(const ryi_device *device, const ryi_spectral_spec *spec)
{
    (void)device;
    (void)spec;
    return true;
}

typedef enum role { OUTER_BATCH, AXIS, INNER_BATCH } role;

static role role_of(const ryi_spectral_spec *spec, int dim)
{
    for (int later = dim; later < RYI_FFT_DIMS; later++)
        if (spec->dims[later].length != 0)
            return later == dim ? AXIS : OUTER_BATCH;
    return INNER_BATCH;
}

static ry_status pack(const padded_plan *plan, whole *array)
{
    const int element = ryi_type(array->type)->bytes;
    int64_t bytes = element, room;
    for (int i = RYI_FFT_LAST; i >= 0; i--) {
        array->strides[plan->order[i]] = bytes / element;
        RYI_TRY(ryi_size_multiply(bytes, array->extents[plan->order[i]], "the padded array", &bytes));
    }
    array->bytes = (size_t)bytes;
    /* The scratch, which holds a few such arrays, must be countable too. */
    return ryi_size_multiply(bytes, 8, "the padded array", &room);
}

static ry_status lay_out_wholes(padded_plan *plan)
{
    const ryi_spectral_spec *spec = &plan->common.spec;
    int count = 0;
    for (role each = OUTER_BATCH; each <= INNER_BATCH; each++)
        for (int dim = 0; dim < RYI_FFT_DIMS; dim++)
            if (role_of(spec, dim) == each)
                plan->order[count++] = dim;
    const ry_type real = ryi_type(spec->type)->real;
    plan->grid.type = spec->real ? real : spec->type;
    plan->spectrum.type = spec->type;
    plan->multiplier.type = spec->real_multiplier ? real : spec->type;
    for (int dim = 0; dim < RYI_FFT_DIMS; dim++) {
        const ryi_spectral_dim *d = &spec->dims[dim];
        const int64_t n = d->length != 0 ? d->length : d->points;
        plan->grid.extents[dim] = n;
        plan->spectrum.extents[dim] = spec->real && dim == RYI_FFT_LAST ? n / 2 + 1 : n;
        plan->multiplier.extents[dim] = d->shares_multiplier ? 1 : plan->spectrum.extents[dim];
    }
    RYI_TRY(pack(plan, &plan->grid));
    RYI_TRY(pack(plan, &plan->spectrum));
    return pack(plan, &plan->multiplier);
}

/* Bit `dim` of `negative` asks for the negative wavenumbers along it; there may be none. */
static void add_corner(padded_plan *plan, bool input, const int64_t *strides, unsigned negative)
{
    const ryi_spectral_spec *spec = &plan->common.spec;
    side *own = input ? &plan->in : &plan->out;
    const whole *padded = own->whole;
    const int element = ryi_type(padded->type)->bytes;
    int64_t extents[RYI_FFT_DIMS], own_offset = 0, padded_offset = 0;
    for (int dim = 0; dim < RYI_FFT_DIMS; dim++) {
        const int64_t stored = ryi_spectral_extent(spec, input, dim);
        const bool split = padded == &plan->spectrum && stored < padded->extents[dim];
        extents[dim] = split ? spec->dims[dim].modes / 2 + 1 : stored;
        if ((negative >> dim & 1) == 0)
            continue;
        own_offset += extents[dim] * strides[dim] * element;
        extents[dim] = stored - extents[dim];
        if (extents[dim] == 0)
            return;
        padded_offset += (padded->extents[dim] - extents[dim]) * padded->strides[dim] * element;
    }
    own->corners[own->corner_count++] =
        (corner){ryi_fft_move_between(plan->order, extents, padded->type, input ? padded->strides : strides,
                                      padded->type, input ? strides : padded->strides),
                 input ? padded_offset : own_offset, input ? own_offset : padded_offset};
}

static void lay_out_side(padded_plan *plan, bool input)
{
    const ryi_spectral_spec *spec = &plan->common.spec;
    side *own = input ? &plan->in : &plan->out;
    own->whole = ryi_spectral_is_grid(spec, input) ? &plan->grid : &plan->spectrum;
    /* A real transform cannot work in place, and on the way back it spoils its input. */
    own->direct = !(input && spec->real &&
                    (spec->kind == RYI_TO_GRID || (spec->kind == RYI_TO_SPECTRUM && spec->in_place)));
    int64_t strides[RYI_FFT_DIMS];
    for (int dim = 0; dim < RYI_FFT_DIMS; dim++) {
        strides[dim] = input ? spec->dims[dim].in_stride : spec->dims[dim].out_stride;
        own->partial |= ryi_spectral_extent(spec, input, dim) < own->whole->extents[dim];
        own->direct &= own->whole->extents[dim] == 1 || strides[dim] == own->whole->strides[dim];
    }
    own->direct &= !own->partial;
    for (unsigned negative = 0; negative < 1U << RYI_FFT_DIMS; negative++)
        add_corner(plan, input, strides, negative);
}

/* A real grid's spectrum times a Hermitian multiplier is Hermitian, which spares each run a step. */
static bool symmetrises(const padded_plan *plan)
{
    const ryi_spectral_spec *spec = &plan->common.spec;
    return spec->real && spec->kind == RYI_CONVOLVE &&
           plan->common.device->backend->fft->make_hermitian != NULL;
}

static ry_status create_transform(padded_plan *plan, int sign, double scale, ryi_transform **transform)
{
    const ryi_spectral_spec *spec = &plan->common.spec;
    const whole *from = sign < 0 ? &plan->grid : &plan->spectrum,
                *to = sign < 0 ? &plan->spectrum : &plan->grid;
    ryi_transform_spec asked = {spec->type,
                                sign,
                                spec->real,
                                .gives_up_input = true,
                                /* A long complex line is as fast folded. */
                                .patient = spec->kind == RYI_CONVOLVE && spec->real,
                                .is_hermitian = symmetrises(plan),
                                .extents = {1, 1, 1, 1, 1},
                                {1, 1, 1, 1, 1},
                                {1, 1, 1, 1, 1},
                                scale};
    for (int dim = RYI_FFT_LAST, axis = RYI_FFT_LAST; dim >= 0; dim--) {
        const role each = role_of(spec, dim);
        const int place = each == AXIS ? axis-- : each == INNER_BATCH;
        if (asked.extents[place] == 1) {
            asked.in_strides[place] = from->strides[dim];
            asked.out_strides[place] = to->strides[dim];
        }
        asked.extents[place] *= plan->grid.extents[dim];
    }
    RYI_TRY(ryi_transform_create(plan->common.device, &asked, transform));
    if ((*transform)->scratch_bytes > plan->common.scratch_bytes)
        plan->common.scratch_bytes = (*transform)->scratch_bytes;
    return RY_OK;
}

static ry_status plan_transform(padded_plan *plan)
{
    /* A copy that happens anyway does the scaling. */
    double scale = plan->common.spec.scale;
    side *copied = !plan->out.direct ? &plan->out : !plan->in.direct ? &plan->in : NULL;
    if (copied != NULL) {
        for (int i = 0; i < copied->corner_count; i++)
            copied->corners[i].move.scale = scale;
        scale = 1;
    }
    return plan->common.spec.kind == RYI_TO_SPECTRUM
               ? create_transform(plan, RY_FFT_FORWARD, scale, &plan->forward)
               : create_transform(plan, RY_FFT_BACKWARD, scale, &plan->backward);
}

static ry_status plan_convolution(padded_plan *plan)
{
    int64_t strides[RYI_FFT_DIMS];
    for (int dim = 0; dim < RYI_FFT_DIMS; dim++)
        strides[dim] = plan->multiplier.extents[dim] > 1 ? plan->multiplier.strides[dim] : 0;
    plan->product = ryi_fft_move_between(plan->order, plan->spectrum.extents, plan->spectrum.type,
                                         plan->spectrum.strides, plan->multiplier.type, strides);
    plan->common.multiplier_bytes = plan->multiplier.bytes;
    RYI_TRY(create_transform(plan, RY_FFT_FORWARD, 1, &plan->forward));
    return create_transform(plan, RY_FFT_BACKWARD, 1, &plan->backward);
}

static bool needs_room(const padded_plan *plan, const whole *array)
{
    /* On a GPU, any array may turn out to be misaligned. */
    return ryi_device_is_gpu(plan->common.device) || (plan->in.whole == array && !plan->in.direct) ||
           (plan->out.whole == array && !plan->out.direct) ||
           (plan->common.spec.real && plan->in.whole != array && plan->out.whole != array);
}

/* A complex array is transformed where it lies. */
static void reserve_wholes(padded_plan *plan)
{
    size_t *bytes = &plan->common.scratch_bytes;
    const bool grid = needs_room(plan, &plan->grid), real = plan->common.spec.real;
    if (grid)
        plan->grid.offset = plan->spectrum.offset = ryi_scratch_reserve(bytes, plan->grid.bytes);
    if (needs_room(plan, &plan->spectrum) && (real || !grid))
        plan->spectrum.offset = ryi_scratch_reserve(bytes, plan->spectrum.bytes);
}

static ry_status create(const ryi_spectral_plan *common, ryi_spectral_plan **created)
{
    padded_plan *plan;
    RYI_NEW(plan, 1);
    plan->common = *common;
    *created = &plan->common;
    RYI_TRY(common->device->backend->fft->prepare_moves(common->device));
    RYI_TRY(lay_out_wholes(plan));
    lay_out_side(plan, true);
    lay_out_side(plan, false);
    const bool convolves = common->spec.kind == RYI_CONVOLVE;
    RYI_TRY(convolves ? plan_convolution(plan) : plan_transform(plan));
    reserve_wholes(plan);
    snprintf(plan->common.text, sizeof plan->common.text, "unfused: %s%s%s",
             plan->in.partial  ? "pad, "
             : plan->in.direct ? ""
                               : "copy, ",
             convolves ? "transform, multiply, transform" : "transform",
             plan->out.partial  ? ", cut"
             : plan->out.direct ? ""
                                : ", copy");
    return RY_OK;
}

static ry_status symmetrise(const padded_plan *plan, void *multiplier, ry_stream stream)
{
    const ryi_spectral_spec *spec = &plan->common.spec;
    ryi_fft_spectra spectra = {
        multiplier,       1, 1, 1, spec->dims[RYI_FFT_LAST].length, plan->product.single, plan->product.parts,
        .keeps_nan = true};
    for (int dim = 0; dim < RYI_FFT_LAST; dim++) {
        if (role_of(spec, dim) == AXIS) {
            spectra.planes = spectra.rows;
            spectra.rows = plan->multiplier.extents[dim];
        } else {
            spectra.count *= plan->multiplier.extents[dim];
        }
    }
    return plan->common.device->backend->fft->make_hermitian(plan->common.device, &spectra, stream);
}

static ry_status arrange(ryi_spectral_plan *common, const void *from, const int64_t strides[RYI_FFT_DIMS],
                         void *multiplier, ry_stream stream)
{
    const padded_plan *plan = (const padded_plan *)common;
    const whole *to = &plan->multiplier;
    ryi_fft_move move =
        ryi_fft_move_between(plan->order, to->extents, to->type, to->strides, to->type, strides);
    move.to = multiplier;
    move.from = from;
    move.scale = common->spec.scale;
    RYI_TRY(common->device->backend->fft->move(common->device, &move, stream));
    return symmetrises(plan) ? symmetrise(plan, multiplier, stream) : RY_OK;
}

/* With `pads`, the first corner brings zeros for all the rest of the whole. */
static ry_status copy_corners(ryi_device *device, const side *own, bool pads, char *to, const char *from,
                              ry_stream stream)
{
    const ryi_fft_ops *fft = device->backend->fft;
    const int64_t points = (int64_t)own->whole->bytes / ryi_type(own->whole->type)->bytes;
    for (const corner *each = own->corners; each < own->corners + own->corner_count; each++) {
        ryi_fft_move move = each->move;
        move.to = to + each->to_offset;
        move.from = from + each->from_offset;
        RYI_TRY(pads && each == own->corners ? fft->pad(device, &(ryi_fft_padding){move, points}, stream)
                                             : fft->move(device, &move, stream));
    }
    return RY_OK;
}

static bool stands_in(const ryi_spectral_plan *common, const side *own, const void *array)
{
    return own->direct && (!ryi_device_is_gpu(common->device) ||
                           (uintptr_t)array % (uintptr_t)ryi_type(common->spec.type)->bytes == 0);
}

static ry_status transform_whole(const padded_plan *plan, const ryi_spectral_arrays *arrays, const void *from,
                                 void *to, ry_stream stream)
{
    ryi_device *device = plan->common.device;
    if (plan->common.spec.kind != RYI_CONVOLVE)
        return ryi_transform_run(plan->forward != NULL ? plan->forward : plan->backward, from, to,
                                 arrays->scratch, stream);
    ryi_fft_move product = plan->product;
    product.to = plan->common.spec.real ? (char *)arrays->scratch + plan->spectrum.offset : to;
    product.from = arrays->multiplier;
    RYI_TRY(ryi_transform_run(plan->forward, from, product.to, arrays->scratch, stream));
    RYI_TRY(device->backend->fft->multiply(device, &product, stream));
    return ryi_transform_run(plan->backward, product.to, to, arrays->scratch, stream);
}

static ry_status run(ryi_spectral_plan *common, const ryi_spectral_arrays *arrays, ry_stream stream)
{
    const padded_plan *plan = (const padded_plan *)common;
    ryi_device *device = common->device;
    const void *from = arrays->in;
    if (!stands_in(common, &plan->in, from)) {
        char *padded = (char *)arrays->scratch + plan->in.whole->offset;
        RYI_TRY(copy_corners(device, &plan->in, plan->in.partial, padded, from, stream));
        from = padded;
    }
    if (stands_in(common, &plan->out, arrays->out))
        return transform_whole(plan, arrays, from, arrays->out, stream);
    char *result = (char *)arrays->scratch + plan->out.whole->offset;
    RYI_TRY(transform_whole(plan, arrays, from, result, stream));
    return copy_corners(device, &plan->out, false, arrays->out, result, stream);
}

static void destroy(ryi_spectral_plan *common)
{
    padded_plan *plan = (padded_plan *)common;
    ryi_transform_destroy(plan->forward);
    ryi_transform_destroy(plan->backward);
    free(plan);
}

const ryi_spectral_ops ryi_spectral_padded = {1, takes, create, arrange, run, .destroy = destroy};
