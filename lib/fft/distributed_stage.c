/*
 * A part is some planes of one field, across an axis that is not transformed. On the host it stays in the
 * cache from its transform until it is sent, so that a stage is one pass over memory.
 */
#include "fft/distributed_stage.h"

#include "backend/pack.h"
#include "base/size.h"

#include <string.h>

enum {
    HOST_PART_BYTES = 256 << 10, /* For each thread. */
    GPU_PARTS = 8,
    LEAST_GPU_PART_BYTES = 2 << 20,
    LEAST_COLUMNS = 16, /* Of a part that is cut across its rows. */
    FIRST_AXIS = 1 << 0,
    MIDDLE_AXIS = 1 << 1
};

ryi_storage ryi_storage_of(const ry_box *box, const ry_ghosts *ghosts, int64_t element_bytes)
{
    ryi_storage storage = {.box = *box, .element_bytes = element_bytes};
    if (ry_box_points(box) == 0)
        return storage;
    storage.field_stride = 1;
    for (int axis = RYI_BOX_AXES - 1; axis >= 0; axis--) {
        const int64_t before = ghosts != NULL ? ghosts->before[axis] : 0;
        storage.strides[axis] = storage.field_stride;
        storage.offset += before * storage.field_stride;
        storage.field_stride *= before + box->extents[axis] + (ghosts != NULL ? ghosts->after[axis] : 0);
    }
    return storage;
}

size_t ryi_storage_bytes(const ryi_storage *storage, int64_t fields)
{
    return (size_t)(storage->field_stride * storage->element_bytes * fields);
}

static bool has_ghosts(const ryi_storage *storage)
{
    return storage->field_stride != ry_box_points(&storage->box);
}

bool ryi_stage_keeps_places(const ryi_stage *stage)
{
    return memcmp(&stage->from, &stage->to, sizeof stage->from) == 0;
}

static ryi_stage_home choose_home(const ryi_stage *stage)
{
    if (stage->exchange == NULL)
        return RYI_HOME_OUTPUT;
    if (stage->axes == 0)
        return RYI_HOME_SOURCE;
    if (!ryi_device_is_gpu(stage->device))
        return RYI_HOME_PART;
    return stage->is_first ? RYI_HOME_SPARE : stage->spec.real ? RYI_HOME_PART : RYI_HOME_SOURCE;
}

/* Whether the host can transform the whole box in one pass, where parts would have to be gathered. */
static bool is_one_pass(const ryi_stage *stage)
{
    return stage->exchange == NULL && stage->axes == FIRST_AXIS && !stage->spec.real &&
           stage->spec.scale == 1 && !has_ghosts(&stage->from) && !has_ghosts(&stage->to);
}

/* A GPU is fastest on whole boxes, but takes parts to overlap messages or to keep its copies small. */
static int64_t best_part_bytes(const ryi_stage *stage, int64_t bytes, bool overlap)
{
    if (!ryi_device_is_gpu(stage->device))
        return is_one_pass(stage) ? bytes : (int64_t)HOST_PART_BYTES * stage->device->threads;
    const bool copies = stage->home == RYI_HOME_PART || stage->axes == MIDDLE_AXIS ||
                        has_ghosts(&stage->from) || has_ghosts(&stage->to);
    return copies || (overlap && stage->exchange != NULL) ? ryi_max(bytes / GPU_PARTS, LEAST_GPU_PART_BYTES)
                                                          : bytes;
}

void ryi_stage_cut(ryi_stage *stage, bool overlap)
{
    const int64_t *extents = stage->to.box.extents;
    const int64_t bytes = ry_box_points(&stage->to.box) * stage->to.element_bytes;
    stage->home = choose_home(stage);
    if (bytes == 0)
        return;
    int axis = 0;
    while (axis < RYI_BOX_AXES && (stage->axes >> axis & 1 || extents[axis] == 1))
        axis++;
    stage->cut_axis = axis % RYI_BOX_AXES;
    const int64_t planes = extents[stage->cut_axis], plane_bytes = bytes / planes;
    const int64_t least = axis == RYI_BOX_AXES ? planes : axis == 2 ? LEAST_COLUMNS : 1;
    stage->part_planes =
        ryi_min(planes, ryi_max(least, ryi_ceil_div(best_part_bytes(stage, bytes, overlap), plane_bytes)));
    stage->part_bytes = (size_t)(stage->part_planes * plane_bytes);
}

/* Some planes of a box, as they lie in `whole`. */
static ryi_storage part_within(const ryi_storage *whole, int axis, int64_t field, int64_t first,
                               int64_t planes)
{
    ryi_storage part = *whole;
    part.box.start[axis] += first;
    part.box.extents[axis] = planes;
    part.offset += field * whole->field_stride + first * whole->strides[axis];
    return part;
}

/* The part that begins at plane `first`, before its transform and after it. */
static void find_part(const ryi_stage *stage, int64_t field, int64_t first, ryi_storage *from,
                      ryi_storage *to)
{
    const int axis = stage->cut_axis;
    const int64_t planes = ryi_min(stage->part_planes, stage->to.box.extents[axis] - first);
    *from = part_within(&stage->from, axis, field, first, planes);
    *to = stage->home == RYI_HOME_SOURCE ? *from : part_within(&stage->to, axis, field, first, planes);
    if (stage->home == RYI_HOME_PART || stage->home == RYI_HOME_SPARE)
        *to = ryi_storage_of(&to->box, NULL, to->element_bytes);
}

static ry_status plan_part(const ryi_stage *stage, int64_t first, ryi_transform **transform)
{
    ryi_storage from, to;
    find_part(stage, 0, first, &from, &to);
    const ry_box *grid = stage->spec.sign < 0 ? &from.box : &to.box;
    ryi_transform_spec spec = stage->spec;
    for (int dim = 0; dim < RYI_FFT_DIMS; dim++)
        spec.extents[dim] = spec.in_strides[dim] = spec.out_strides[dim] = 1;
    int next_level = RYI_FFT_LEVELS - 1, next_axis = RYI_FFT_LAST;
    for (int axis = RYI_BOX_AXES - 1; axis >= 0; axis--) {
        const int dim = stage->axes >> axis & 1 ? next_axis-- : next_level--;
        spec.extents[dim] = grid->extents[axis];
        spec.in_strides[dim] = from.strides[axis];
        spec.out_strides[dim] = to.strides[axis];
    }
    return ryi_transform_create(stage->device, &spec, transform);
}

ry_status ryi_stage_plan(ryi_stage *stage, size_t *scratch_bytes)
{
    if (stage->part_bytes == 0)
        return RY_OK;
    if (stage->axes == 0)
        return stage->device->backend->pack->prepare(stage->device);
    const int64_t planes = stage->to.box.extents[stage->cut_axis], left_over = planes % stage->part_planes;
    for (int i = 0; i < (left_over != 0 ? 2 : 1); i++) {
        RYI_TRY(plan_part(stage, i == 0 ? 0 : planes - left_over, &stage->transforms[i]));
        if (stage->transforms[i]->scratch_bytes > *scratch_bytes)
            *scratch_bytes = stage->transforms[i]->scratch_bytes;
    }
    return RY_OK;
}

static ryi_pitches pitches_of(const ryi_storage *part)
{
    return (ryi_pitches){part->strides[1] * part->element_bytes, part->strides[0] * part->element_bytes};
}

static ry_status run_part(const ryi_stage *stage, int64_t field, int64_t first, const char *source,
                          char *home, void *scratch, ry_stream stream)
{
    ryi_storage from, to;
    find_part(stage, field, first, &from, &to);
    source += from.offset * from.element_bytes;
    home += to.offset * to.element_bytes;
    const int64_t *n = to.box.extents;
    if (stage->axes != 0) {
        ryi_transform *transform = stage->transforms[n[stage->cut_axis] != stage->part_planes];
        RYI_TRY(ryi_transform_run(transform, source, home, scratch, stream));
    } else if (source != home) {
        const ryi_rows rows = {home, source, pitches_of(&to),        pitches_of(&from),
                               n[0], n[1],   n[2] * to.element_bytes};
        RYI_TRY(stage->device->backend->pack->copy(stage->device, &(ryi_copies){{rows}, .count = 1}, stream));
    }
    if (stage->exchange != NULL)
        ryi_exchange_send(
            stage->exchange,
            &(ryi_part){.box = to.box, .field = field, .data = home, .pitches = pitches_of(&to)});
    return RY_OK;
}

ry_status ryi_stage_run(const ryi_stage *stage, const void *from, void *home, void *scratch, ry_stream stream)
{
    for (int64_t field = 0; field < stage->fields && stage->part_bytes != 0; field++)
        for (int64_t first = 0; first < stage->to.box.extents[stage->cut_axis]; first += stage->part_planes)
            RYI_TRY(run_part(stage, field, first, from, home, scratch, stream));
    return RY_OK;
}

void ryi_stage_release(ryi_stage *stage)
{
    ryi_transform_destroy(stage->transforms[0]);
    ryi_transform_destroy(stage->transforms[1]);
}
