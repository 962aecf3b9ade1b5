/* Finds the shortest way from one layout, through the back end's transform, to another. */
#include "fft/transform.h"

#include "base/size.h"
#include "base/type.h"

#include <stdlib.h>

enum {
    SCRATCH_ALIGNMENT = 256,
    /* A plane this large costs more than a launch, so a GPU may take the planes one at a time. */
    LARGE_PLANE_BYTES = 2 << 20
};

/* The orders, slowest first, in which a back end takes packed arrays. */
typedef enum packing { BATCHES_OUTSIDE, ONE_LEVEL_INSIDE, BATCHES_INSIDE } packing;
static const int orders[][RYI_FFT_DIMS] = {{0, 1, 2, 3, 4}, {0, 2, 3, 4, 1}, {2, 3, 4, 0, 1}};

int64_t ryi_transform_element_bytes(const ryi_transform_spec *spec, bool input)
{
    return ryi_type(spec->type)->bytes / (ryi_transform_side_is_real(spec, input) ? 2 : 1);
}

static const int64_t *strides_of(const ryi_transform_spec *spec, bool input)
{
    return input ? spec->in_strides : spec->out_strides;
}

static void swap_levels(int64_t *values)
{
    const int64_t first = values[0];
    values[0] = values[1];
    values[1] = first;
}

/* Makes level 1 the faster batch level, and the only one if the two can be joined. */
static void sort_levels(ryi_transform_spec *spec)
{
    int64_t *n = spec->extents, *in = spec->in_strides, *out = spec->out_strides;
    if (n[0] > 1 && (n[1] == 1 || out[0] < out[1])) {
        swap_levels(n);
        swap_levels(in);
        swap_levels(out);
    }
    if (n[0] > 1 && in[0] == n[1] * in[1] && out[0] == n[1] * out[1]) {
        n[1] *= n[0];
        n[0] = 1;
    }
}

/* Gives one side's strides when packed, and returns its bytes. */
static size_t pack_side(const ryi_transform_spec *spec, bool input, packing order, int64_t *strides)
{
    int64_t points = 1;
    for (int i = RYI_FFT_LAST; i >= 0; i--) {
        strides[orders[order][i]] = points;
        points *= ryi_transform_extent(spec, input, orders[order][i]);
    }
    return (size_t)(points * ryi_transform_element_bytes(spec, input));
}

static bool same_strides(const ryi_transform_spec *spec, const int64_t *a, const int64_t *b)
{
    for (int dim = 0; dim < RYI_FFT_DIMS; dim++)
        if (spec->extents[dim] > 1 && a[dim] != b[dim])
            return false;
    return true;
}

static bool is_packed(const ryi_transform_spec *spec, bool input, packing order)
{
    int64_t packed[RYI_FFT_DIMS];
    pack_side(spec, input, order, packed);
    return same_strides(spec, packed, strides_of(spec, input));
}

static packing choose_packing(const ryi_device *device, const ryi_transform_spec *spec)
{
    const int64_t *n = spec->extents;
    if (spec->real || n[1] == 1 || (spec->in_strides[1] != 1 && spec->out_strides[1] != 1))
        return BATCHES_OUTSIDE;
    if (is_packed(spec, true, BATCHES_INSIDE) || is_packed(spec, false, BATCHES_INSIDE))
        return BATCHES_INSIDE;
    const int64_t plane_bytes = n[1] * n[2] * n[3] * n[4] * ryi_type(spec->type)->bytes;
    return ryi_device_is_gpu(device) && plane_bytes < LARGE_PLANE_BYTES ? BATCHES_INSIDE : ONE_LEVEL_INSIDE;
}

static ryi_fft_shape core_shape(const ryi_transform_spec *spec, packing order)
{
    const int64_t *n = spec->extents, batch = n[0] * n[1];
    ryi_fft_shape shape = {
        .type = spec->type, .sign = spec->sign, .real = spec->real, .patient = spec->patient};
    shape.inner = order == BATCHES_OUTSIDE ? 1 : order == ONE_LEVEL_INSIDE ? n[1] : batch;
    shape.outer = batch / shape.inner;
    for (int dim = RYI_FFT_LEVELS; dim < RYI_FFT_DIMS; dim++)
        if (n[dim] > 1 || (spec->real && dim == RYI_FFT_LAST))
            shape.extents[shape.axes++] = n[dim];
    return shape;
}

/* Whether a complex side is a box within a larger array, which is then described. */
static bool find_embedding(const ryi_transform_spec *spec, bool input, ryi_fft_embedding *found)
{
    const int64_t *strides = strides_of(spec, input);
    int axes = 0;
    found->distance = spec->extents[1] > 1 ? strides[1] : 1;
    for (int dim = RYI_FFT_LEVELS; dim < RYI_FFT_DIMS; dim++) {
        if (spec->extents[dim] == 1)
            continue;
        if (axes > 0 && found->step % strides[dim] != 0)
            return false;
        found->extents[axes] = axes > 0 ? found->step / strides[dim] : spec->extents[dim];
        if (found->extents[axes++] < spec->extents[dim])
            return false;
        found->step = strides[dim];
    }
    return axes > 0;
}

static bool can_embed(const ryi_transform_spec *spec, ryi_fft_plan *core)
{
    return core->device->backend->fft->embeds && !spec->real && spec->extents[0] == 1 &&
           (!spec->in_place || same_strides(spec, spec->in_strides, spec->out_strides)) &&
           find_embedding(spec, true, &core->in) && find_embedding(spec, false, &core->out);
}

/* Neighbouring dimensions that are contiguous on both sides become one. */
ryi_fft_move ryi_fft_move_between(const int *order, const int64_t *extents, ry_type to_type,
                                  const int64_t *to, ry_type from_type, const int64_t *from)
{
    ryi_fft_move move = {
        .extents = {1}, .points = 1, .scale = 1, .single = ryi_type(from_type)->real == RY_F32};
    move.parts = ryi_type(from_type)->is_complex ? 2 : 1;
    for (int i = RYI_FFT_LAST; i >= 0; i--) {
        const int dim = order[i], last = move.dims - 1;
        move.points *= extents[dim];
        if (extents[dim] == 1)
            continue;
        const int64_t to_step = to[dim] * ryi_type(to_type)->bytes,
                      from_step = from[dim] * ryi_type(from_type)->bytes;
        if (last >= 0 && to_step == move.extents[last] * move.to_strides[last] &&
            from_step == move.extents[last] * move.from_strides[last]) {
            move.extents[last] *= extents[dim];
            continue;
        }
        move.extents[move.dims] = extents[dim];
        move.to_strides[move.dims] = to_step;
        move.from_strides[move.dims++] = from_step;
    }
    return move;
}

static ryi_fft_move move_of(const ryi_transform_spec *spec, bool input, packing order, const int64_t *to,
                            const int64_t *from)
{
    const ry_type type = ryi_transform_side_is_real(spec, input) ? ryi_type(spec->type)->real : spec->type;
    int64_t extents[RYI_FFT_DIMS];
    for (int dim = 0; dim < RYI_FFT_DIMS; dim++)
        extents[dim] = ryi_transform_extent(spec, input, dim);
    return ryi_fft_move_between(orders[order], extents, type, to, type, from);
}

size_t ryi_scratch_reserve(size_t *scratch_bytes, size_t bytes)
{
    const size_t offset = ryi_align(*scratch_bytes, SCRATCH_ALIGNMENT);
    *scratch_bytes = offset + bytes;
    return offset;
}

static void lay_out_moves(ryi_transform *made, packing order)
{
    const ryi_transform_spec *spec = &made->spec;
    int64_t packed_in[RYI_FFT_DIMS], packed_out[RYI_FFT_DIMS];
    const size_t in_bytes = pack_side(spec, true, order, packed_in);
    const size_t out_bytes = pack_side(spec, false, order, packed_out);
    made->gather = move_of(spec, true, order, packed_in, spec->in_strides);
    made->scatter = move_of(spec, false, order, spec->out_strides, packed_out);
    made->rescale = move_of(spec, false, order, spec->out_strides, spec->out_strides);
    /* A copy that happens anyway does the scaling. */
    ryi_fft_move *scaler = made->scatters ? &made->scatter : made->gathers ? &made->gather : &made->rescale;
    scaler->scale = spec->scale != 0 ? spec->scale : 1;
    made->scratch_bytes = made->core != NULL ? made->core->scratch_bytes : 0;
    if (made->gathers)
        made->gathered_offset = ryi_scratch_reserve(&made->scratch_bytes, in_bytes);
    if (made->scatters)
        made->result_offset = made->gathers && !spec->real
                                  ? made->gathered_offset
                                  : ryi_scratch_reserve(&made->scratch_bytes, out_bytes);
}

static ry_status create_core(ryi_fft_plan core, ryi_fft_plan **plan)
{
    const ryi_fft_shape *shape = &core.shape;
    int64_t bytes = ryi_type(shape->type)->bytes * shape->outer * shape->inner;
    for (int axis = 0; axis < shape->axes; axis++)
        bytes *= ryi_fft_complex_extent(shape, axis);
    core.bytes = (size_t)bytes;
    return core.device->backend->fft->create(&core, plan);
}

static ry_status prepare(ryi_transform *made)
{
    const ryi_transform_spec *spec = &made->spec;
    const ryi_fft_ops *fft = made->device->backend->fft;
    const packing order = choose_packing(made->device, spec);
    ryi_fft_plan core = {
        .device = made->device, .shape = core_shape(spec, order), .is_hermitian = spec->is_hermitian};
    const bool staged = core.shape.axes == 0 || (spec->misaligned && ryi_device_is_gpu(made->device));
    const bool spoils_input = spec->real && spec->sign > 0 && !spec->gives_up_input && !spec->in_place;
    made->gathers = staged || spoils_input || !is_packed(spec, true, order);
    made->scatters =
        staged || !is_packed(spec, false, order) || (spec->real && spec->in_place && !made->gathers);
    core.embedded = !staged && (made->gathers || made->scatters) && can_embed(spec, &core);
    if (core.embedded) {
        made->gathers = made->scatters = false;
        core.shape = core_shape(spec, BATCHES_OUTSIDE);
    }
    if (core.shape.axes > 0)
        RYI_TRY(create_core(core, &made->core));
    lay_out_moves(made, order);
    return made->gathers || made->scatters || made->rescale.scale != 1 ? fft->prepare_moves(made->device)
                                                                       : RY_OK;
}

ry_status ryi_transform_create(ryi_device *device, const ryi_transform_spec *spec, ryi_transform **transform)
{
    ryi_transform *made;
    RYI_NEW(made, 1);
    made->device = device;
    made->spec = *spec;
    sort_levels(&made->spec);
    const ry_status status = prepare(made);
    if (status == RY_OK)
        *transform = made;
    else
        ryi_transform_destroy(made);
    return status;
}

/* A GPU wants even real arrays aligned as complex elements. */
bool ryi_transform_suits(const ryi_transform *transform, const void *in, const void *out)
{
    const uintptr_t bits =
        (transform->gathers ? 0 : (uintptr_t)in) | (transform->scatters ? 0 : (uintptr_t)out);
    return !ryi_device_is_gpu(transform->device) ||
           bits % (uintptr_t)ryi_type(transform->spec.type)->bytes == 0;
}

static ry_status run_move(ryi_device *device, ryi_fft_move move, void *to, const void *from, ry_stream stream)
{
    move.to = to;
    move.from = from;
    return device->backend->fft->move(device, &move, stream);
}

static ry_status run_steps(const ryi_transform *transform, const void *in, void *out, char *scratch,
                           ry_stream stream)
{
    ryi_device *device = transform->device;
    void *result = transform->scatters ? scratch + transform->result_offset : out;
    if (transform->gathers) {
        RYI_TRY(run_move(device, transform->gather, scratch + transform->gathered_offset, in, stream));
        in = scratch + transform->gathered_offset;
    }
    if (transform->core != NULL)
        RYI_TRY(device->backend->fft->run(transform->core, in, result, scratch, stream));
    if (transform->scatters)
        return run_move(device, transform->scatter, out, result, stream);
    return transform->rescale.scale != 1 ? run_move(device, transform->rescale, out, out, stream) : RY_OK;
}

ry_status ryi_transform_run_pooled(ryi_transform *transform, const void *in, void *out, ry_stream stream)
{
    ryi_device *device = transform->device;
    if (!ryi_transform_suits(transform, in, out)) {
        ryi_transform_spec spec = transform->spec;
        spec.misaligned = true;
        if (transform->twin == NULL)
            RYI_TRY(ryi_transform_create(device, &spec, &transform->twin));
        transform = transform->twin;
    }
    if (transform->scratch_bytes == 0)
        return run_steps(transform, in, out, NULL, stream);
    const ryi_memory_ops *memory = device->backend->memory;
    void *scratch;
    RYI_TRY(memory->pool_alloc(device, transform->scratch_bytes, stream, &scratch));
    const ry_status status = run_steps(transform, in, out, scratch, stream);
    const ry_status freed = memory->pool_free(device, scratch, transform->scratch_bytes, stream);
    return status != RY_OK ? status : freed;
}

ry_status ryi_transform_run(ryi_transform *transform, const void *in, void *out, void *scratch,
                            ry_stream stream)
{
    return ryi_transform_suits(transform, in, out) ? run_steps(transform, in, out, scratch, stream)
                                                   : ryi_transform_run_pooled(transform, in, out, stream);
}

void ryi_transform_destroy(void *transform)
{
    for (ryi_transform *made = transform, *twin; made != NULL; made = twin) {
        twin = made->twin;
        if (made->core != NULL)
            made->device->backend->fft->destroy(made->core);
        free(made);
    }
}
