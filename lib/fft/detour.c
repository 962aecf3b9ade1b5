/* A local transform of host arrays, sent through the GPU. */
#include "fft/detour.h"

#include "base/size.h"
#include "base/type.h"

#include <stdlib.h>

/* The pool keeps what it has lent, and a call on host arrays should not take much of the GPU. */
enum { MOST_ARRAY_BYTES = 1 << 30 };

/* A length with a larger one is taken as a convolution. The host's kernels do a few short ones at once. */
enum { LARGEST_DIRECT_PRIME = 127, LONGEST_QUICK_ROUGH = 4096, LEAST_QUICK_LINES = 4 };

struct ryi_fft_detour {
    ryi_device *gpu;
    ryi_transform *transform;
    ry_stream stream;
    size_t in_bytes, out_bytes;
    size_t in_offset, out_offset, bytes; /* In the block from the pool, which begins with the scratch. */
};

/* The result is copied back whole, which would write any gaps. */
static bool has_dense_result(const ryi_fft_direction *direction)
{
    int64_t bytes = ryi_transform_element_bytes(&direction->spec, false);
    for (int dim = 0; dim < RYI_FFT_DIMS; dim++)
        bytes *= ryi_transform_extent(&direction->spec, false, dim);
    return (size_t)bytes == direction->out_bytes;
}

bool ryi_fft_detour_pays(const ry_runtime *rt, const ryi_fft_direction *direction, bool pinned)
{
    static const double CORE_FLOPS = 1.1e10, GPU_BYTES = 3e11, ROUGHNESS = 8, QUICK_ROUGHNESS = 3;
    enum { SHORTEST_FULL_ROW = 8, SCANT_COST = 3 }; /* Shorter rows leave a core's vectors half empty. */
    if (!ryi_device_is_gpu(rt->device) || direction->pruned || direction->in_bytes > MOST_ARRAY_BYTES ||
        direction->out_bytes > MOST_ARRAY_BYTES || !has_dense_result(direction))
        return false;
    const ryi_transform_spec *spec = &direction->spec;
    const int64_t *n = spec->extents, points = n[0] * n[1] * n[2] * n[3] * n[4];
    bool rough = false, quick = true;
    for (int dim = RYI_FFT_LEVELS; dim < RYI_FFT_DIMS; dim++) {
        if (!ryi_has_prime_above(n[dim], LARGEST_DIRECT_PRIME))
            continue;
        rough = true;
        quick &= n[dim] <= LONGEST_QUICK_ROUGH && points >= LEAST_QUICK_LINES * n[dim];
    }
    const double bytes = (double)(direction->in_bytes + direction->out_bytes), cost = rough ? ROUGHNESS : 1;
    const double rate = (spec->type == RY_CF32 ? 1.5 : 1) * CORE_FLOPS /
                        (spec->extents[RYI_FFT_LAST] < SHORTEST_FULL_ROW ? SCANT_COST : 1);
    const ryi_effort effort = {(rough && quick ? QUICK_ROUGHNESS : cost) * ryi_fft_work(direction).flops /
                                   rate,
                               cost * bytes / GPU_BYTES, bytes, .copies = 2};
    return ryi_offload_pays(rt, effort, pinned);
}

static ry_status prepare(ryi_fft_detour *detour, ryi_fft_direction direction)
{
    /* The GPU works on aligned copies. */
    direction.spec.gives_up_input = true;
    direction.spec.misaligned = direction.spec.in_place = false;
    RYI_TRY(ryi_transform_create(detour->gpu, &direction.spec, &detour->transform));
    detour->in_bytes = direction.in_bytes;
    detour->out_bytes = direction.out_bytes;
    detour->bytes = detour->transform->scratch_bytes;
    detour->in_offset = ryi_scratch_reserve(&detour->bytes, direction.in_bytes);
    detour->out_offset = ryi_scratch_reserve(&detour->bytes, direction.out_bytes);
    return detour->gpu->backend->stream->create(detour->gpu, &detour->stream);
}

ry_status ryi_fft_detour_create(ryi_device *gpu, const ryi_fft_direction *direction, ryi_fft_detour **created)
{
    ryi_fft_detour *detour;
    RYI_NEW(detour, 1);
    detour->gpu = gpu;
    const int relaxed = gpu->backend->stream->relax();
    const ry_status status = prepare(detour, *direction);
    gpu->backend->stream->restore(relaxed);
    if (status == RY_OK)
        *created = detour;
    else
        ryi_fft_detour_destroy(detour);
    return ryi_offload_outcome(status, true);
}

static ry_status queue_work(const ryi_fft_detour *d, const void *in, char *block)
{
    RYI_TRY(d->gpu->backend->memory->copy(d->gpu, block + d->in_offset, in, d->in_bytes, d->stream));
    return ryi_transform_run(d->transform, block + d->in_offset, block + d->out_offset, block, d->stream);
}

static ry_status run(const ryi_fft_detour *d, const void *in, void *out, bool *can_start_again)
{
    const ryi_backend *backend = d->gpu->backend;
    void *block;
    RYI_TRY(backend->memory->pool_alloc(d->gpu, d->bytes, d->stream, &block));
    ry_status status = queue_work(d, in, block);
    const bool fetches = status == RY_OK;
    if (fetches)
        status = backend->memory->copy(d->gpu, out, (char *)block + d->out_offset, d->out_bytes, d->stream);
    const ry_status freed = backend->memory->pool_free(d->gpu, block, d->bytes, d->stream);
    const ry_status finished = backend->stream->finish(d->gpu, d->stream);
    *can_start_again = !fetches || (in != out && finished == RY_OK);
    return status != RY_OK ? status : freed != RY_OK ? freed : finished;
}

ry_status ryi_fft_detour_run(ryi_fft_detour *d, const void *in, void *out)
{
    const ryi_stream_ops *streams = d->gpu->backend->stream;
    bool can_start_again = true;
    const int relaxed = streams->relax();
    const ry_status status = run(d, in, out, &can_start_again);
    streams->restore(relaxed);
    return ryi_offload_outcome(status, can_start_again);
}

void ryi_fft_detour_destroy(void *detour)
{
    ryi_fft_detour *d = detour;
    if (d == NULL)
        return;
    const ryi_stream_ops *streams = d->gpu->backend->stream;
    const int relaxed = streams->relax();
    ryi_transform_destroy(d->transform);
    if (d->stream != NULL)
        streams->destroy(d->gpu, d->stream);
    streams->restore(relaxed);
    free(d);
}
