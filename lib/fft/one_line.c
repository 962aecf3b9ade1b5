/* ry_fft and ry_fft_real: a local transform through a cached plan. */
#include "base/size.h"
#include "base/type.h"
#include "fft/detour.h"
#include "fft/local.h"
#include "fft/local_way.h"
#include "runtime/call.h"
#include "runtime/operands.h"
#include "runtime/spare.h"

#include <stdlib.h>

typedef struct plan_key {
    const ryi_device *device;
    int64_t type, sign, real, in_place, extents[RYI_FFT_DIMS];
} plan_key;

_Static_assert(sizeof(plan_key) <= RYI_PLAN_KEY_BYTES, "the key must fit the plan cache");

/* A longer transform does not notice the pool's few microseconds. */
enum { MOST_SPARE_BYTES = 64 << 20 };

static plan_key key_of(const ryi_device *device, const ryi_transform_spec *spec)
{
    plan_key key = {device, spec->type, spec->sign, spec->real, spec->in_place, {0}};
    memcpy(key.extents, spec->extents, sizeof key.extents);
    return key;
}

static void destroy_spare(void *spare)
{
    ryi_spare_drop(spare);
    free(spare);
}

static void destroy_way(void *way)
{
    ryi_fft_way_destroy(way);
    free(way);
}

/* With no `scratch`, it draws any from the pool. Even a failed run may have queued work on it. */
static ry_status run_to_end(ryi_fft_way *way, const ryi_transform_spec *spec, const ryi_operands *operands,
                            void *scratch)
{
    void *in = operands->list[0].pointer, *out = operands->list[1].pointer;
    const ry_status status = scratch != NULL ? ryi_fft_way_run(way, in, out, scratch, operands->stream)
                                             : ryi_fft_way_run_pooled(way, spec, in, out, operands->stream);
    const ry_status finished = operands->device->backend->stream->finish(operands->device, operands->stream);
    return status != RY_OK ? status : finished;
}

static ry_status run_on_spare(ry_runtime *rt, ryi_fft_way *way, const ryi_transform_spec *spec,
                              const ryi_operands *operands)
{
    const uintptr_t key = (uintptr_t)operands->device;
    ryi_spare *spare = ryi_plan_take(&rt->plans, destroy_spare, &key, sizeof key);
    if (spare == NULL) {
        RYI_NEW(spare, 1);
        spare->device = operands->device;
    }
    ry_status status = ryi_spare_reserve(spare, way->scratch_bytes);
    if (status == RY_OK || status == RY_ERR_MEMORY)
        status = run_to_end(way, spec, operands, spare->memory);
    ryi_plan_put(&rt->plans, destroy_spare, &key, sizeof key, spare);
    return status;
}

static ry_status create_way(ryi_device *device, const ryi_fft_direction *direction, ryi_fft_way **created)
{
    ryi_fft_way *way;
    RYI_NEW(way, 1);
    const ry_status status = ryi_fft_way_create(device, direction, way);
    if (status == RY_OK)
        *created = way;
    else
        destroy_way(way);
    return status;
}

static ry_status run_cached(ry_runtime *rt, const ryi_fft_direction *direction, const ryi_operands *operands)
{
    const ryi_transform_spec *spec = &direction->spec;
    const plan_key key = key_of(operands->device, spec);
    ryi_fft_way *way = ryi_plan_take(&rt->plans, destroy_way, &key, sizeof key);
    if (way == NULL)
        RYI_TRY(create_way(operands->device, direction, &way));
    const bool is_short = ryi_device_is_gpu(operands->device) && way->scratch_bytes != 0 &&
                          way->scratch_bytes <= MOST_SPARE_BYTES;
    const ry_status status =
        is_short ? run_on_spare(rt, way, spec, operands) : run_to_end(way, spec, operands, NULL);
    ryi_plan_put(&rt->plans, destroy_way, &key, sizeof key, way);
    return status;
}

static ry_status run_detour(ry_runtime *rt, const ryi_fft_direction *direction, const void *in, void *out)
{
    const plan_key key = key_of(rt->device, &direction->spec);
    ryi_fft_detour *detour = ryi_plan_take(&rt->plans, ryi_fft_detour_destroy, &key, sizeof key);
    if (detour == NULL)
        RYI_TRY(ryi_fft_detour_create(rt->device, direction, &detour));
    const ry_status status = ryi_fft_detour_run(detour, in, out);
    ryi_plan_put(&rt->plans, ryi_fft_detour_destroy, &key, sizeof key, detour);
    return status;
}

static ry_status transform(ry_runtime *rt, const ryi_fft_direction *direction, const void *in, void *out)
{
    const ryi_transform_spec *spec = &direction->spec;
    ryi_operand list[] = {
        {.name = "in", .given = in, .bytes = direction->in_bytes, .read = true, .type = spec->type},
        /* The padding of real rows is not written, so a copy must bring it along. */
        {.name = "out",
         .given = out,
         .bytes = direction->out_bytes,
         .read = spec->in_place,
         .written = true,
         .type = spec->type}};
    ryi_operands operands = {.list = list, .count = RYI_COUNT(list)};
    RYI_TRY(ryi_operands_locate(rt, &operands));
    if (operands.device != rt->device && ryi_fft_detour_pays(rt, direction, operands.are_pinned)) {
        const ry_status status = run_detour(rt, direction, in, out);
        if (!ryi_offload_declined(status))
            return status;
    }
    ry_status status = ryi_operands_stage(&operands);
    if (status == RY_OK)
        status = run_cached(rt, direction, &operands);
    RYI_TRY(ryi_operands_end(&operands, status));
    return list[1].pointer != out ? operands.device->backend->stream->finish(operands.device, operands.stream)
                                  : RY_OK;
}

typedef struct request {
    int64_t type, ndims, sign, in_place, extents[RYI_FFT_AXES];
} request;

/* Describing a short transform takes longer than doing it, so each thread keeps its last description. */
static ry_status describe(const request *asked, ryi_fft_direction *direction)
{
    static _Thread_local struct {
        request asked;
        ryi_fft_direction direction;
    } last;
    if (asked->sign == 0 || memcmp(asked, &last.asked, sizeof *asked) != 0) {
        ry_fft_config config = {
            .type = (ry_type)asked->type, .ndims = (int)asked->ndims, .in_place = (int)asked->in_place};
        memcpy(config.extents, asked->extents, sizeof config.extents);
        RYI_TRY(ryi_fft_describe(&config, (int)asked->sign, direction));
        last.asked = *asked;
        last.direction = *direction;
    }
    *direction = last.direction;
    return RY_OK;
}

static ry_status check_and_transform(ry_runtime *rt, bool real, ry_type type, int ndims,
                                     const int64_t *extents, int sign, const void *in, void *out)
{
    RYI_REQUIRE_POINTER(extents);
    request asked = {type, ndims, sign, .in_place = real && in == out};
    for (int axis = 0; axis < ndims && ndims <= RYI_FFT_AXES; axis++)
        asked.extents[axis] = extents[axis];
    ryi_fft_direction direction;
    RYI_TRY(describe(&asked, &direction));
    RYI_REQUIRE(direction.spec.real == real, "type is %s, but the transform is %s", ryi_type(type)->name,
                real ? "of real data; use RY_F32 or RY_F64, or ry_fft"
                     : "complex to complex; use RY_CF32 or RY_CF64, or ry_fft_real");
    if (direction.in_bytes == 0)
        return RY_OK;
    RYI_REQUIRE_POINTER(in);
    RYI_REQUIRE_POINTER(out);
    RYI_TRY(ryi_fft_check_overlap(in, direction.in_bytes, out, direction.out_bytes));
    RYI_COUNT_WORK(ryi_fft_work(&direction));
    return transform(rt, &direction, in, out);
}

ry_status ry_fft(ry_runtime *rt, ry_type type, int ndims, const int64_t *extents, int sign, const void *in,
                 void *out)
{
    RYI_RETURN_CALL(check_and_transform(rt, false, type, ndims, extents, sign, in, out));
}

ry_status ry_fft_real(ry_runtime *rt, ry_type type, int ndims, const int64_t *extents, int sign,
                      const void *in, void *out)
{
    RYI_RETURN_CALL(check_and_transform(rt, true, type, ndims, extents, sign, in, out));
}
