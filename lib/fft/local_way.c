/* One direction of a local plan, as a plain transform or through the spectral table. */
#include "fft/local_way.h"

#include "base/size.h"
#include "base/type.h"

/*
 * A real spectrum that may be spoilt spares the fft table its scratch. Only a patient caller waits for a
 * GPU's kernels to compile.
 */
static bool goes_by_spectral_table(const ryi_device *device, const ryi_fft_direction *direction)
{
    const ryi_spectral_ops *own = device->backend->spectral;
    const ryi_transform_spec *spec = &direction->spec;
    return direction->pruned ||
           ((spec->patient || !ryi_device_is_gpu(device)) && own != NULL && own->outruns_fft != NULL &&
            !(spec->real && spec->gives_up_input) && own->outruns_fft(device, &direction->spectral));
}

static ry_status plan_loose(ryi_fft_way *way)
{
    return ryi_spectral_create_variant(&ryi_spectral_padded, way->spectral->device, &way->spectral->spec, 0,
                                       &way->loose);
}

ry_status ryi_fft_way_create(ryi_device *device, const ryi_fft_direction *direction, ryi_fft_way *way)
{
    if (!goes_by_spectral_table(device, direction)) {
        RYI_TRY(ryi_transform_create(device, &direction->spec, &way->transform));
        way->scratch_bytes = way->transform->scratch_bytes;
        return RY_OK;
    }
    RYI_TRY(ryi_spectral_create(device, &direction->spectral, 0, &way->spectral));
    way->scratch_bytes = way->spectral->scratch_bytes;
    if (!direction->spec.misaligned || way->spectral->ops == &ryi_spectral_padded)
        return RY_OK;
    RYI_TRY(plan_loose(way));
    way->has_room_for_loose = true;
    if (way->loose->scratch_bytes > way->scratch_bytes)
        way->scratch_bytes = way->loose->scratch_bytes;
    return RY_OK;
}

static bool needs_loose(const ryi_spectral_plan *plan, const void *in, const void *out)
{
    const uintptr_t number_bytes = (uintptr_t)ryi_type(plan->spec.type)->bytes / 2;
    return plan->ops != &ryi_spectral_padded && ((uintptr_t)in | (uintptr_t)out) % number_bytes != 0;
}

bool ryi_fft_way_suits(const ryi_fft_way *way, const void *in, const void *out)
{
    return way->transform != NULL ? ryi_transform_suits(way->transform, in, out)
                                  : way->has_room_for_loose || !needs_loose(way->spectral, in, out);
}

static ry_status run_pooled(ryi_spectral_plan *plan, ryi_spectral_arrays arrays, ry_stream stream)
{
    const ryi_memory_ops *memory = plan->device->backend->memory;
    const size_t bytes = plan->scratch_bytes != 0 ? plan->scratch_bytes : 1;
    RYI_TRY(memory->pool_alloc(plan->device, bytes, stream, &arrays.scratch));
    const ry_status status = plan->ops->run(plan, &arrays, stream);
    const ry_status freed = memory->pool_free(plan->device, arrays.scratch, bytes, stream);
    return status != RY_OK ? status : freed;
}

ry_status ryi_fft_way_run(ryi_fft_way *way, const void *in, void *out, void *scratch, ry_stream stream)
{
    if (way->transform != NULL)
        return ryi_transform_run(way->transform, in, out, scratch, stream);
    const ryi_spectral_arrays arrays = {in, out, .scratch = scratch};
    if (!needs_loose(way->spectral, in, out))
        return way->spectral->ops->run(way->spectral, &arrays, stream);
    if (way->loose == NULL)
        RYI_TRY(plan_loose(way));
    return way->has_room_for_loose ? way->loose->ops->run(way->loose, &arrays, stream)
                                   : run_pooled(way->loose, arrays, stream);
}

ry_status ryi_fft_way_run_pooled(ryi_fft_way *way, const ryi_transform_spec *spec, const void *in, void *out,
                                 ry_stream stream)
{
    if (way->spectral != NULL) {
        const ry_status status =
            run_pooled(way->spectral, (ryi_spectral_arrays){.in = in, .out = out}, stream);
        if (status != RY_ERR_MEMORY)
            return status;
        if (way->transform == NULL)
            RYI_TRY(ryi_transform_create(way->spectral->device, spec, &way->transform));
    }
    return ryi_transform_run_pooled(way->transform, in, out, stream);
}

void ryi_fft_way_destroy(const ryi_fft_way *way)
{
    ryi_transform_destroy(way->transform);
    ryi_spectral_destroy(way->spectral);
    ryi_spectral_destroy(way->loose);
}
