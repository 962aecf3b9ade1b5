/* The public view of a placement: this rank's, or a preview on a saved machine. */
#include "base/options.h"
#include "base/size.h"
#include "runtime/binding.h"
#include "runtime/call.h"

#include <rankyard/placement.h>

#include <stdio.h>
#include <stdlib.h>

struct ry_preview {
    int ranks;
    ryi_binding *bindings;
};

void ryi_binding_fill(ryi_binding *binding, const ryi_identity *identity, const ryi_node *node,
                      const ryi_seat *seat)
{
    *binding = (ryi_binding){.identity = *identity,
                             .device = seat->gpu,
                             .threads = seat->threads,
                             .numa = seat->numa,
                             .own_cpus = seat->own_cpus,
                             .load = seat->load};
    ryi_set_format(&seat->cpus, binding->cpus);
    if (seat->nic >= 0)
        snprintf(binding->nic, sizeof binding->nic, "%s", node->nics[seat->nic].name);
}

static const char *or_null(const char *text)
{
    return text[0] != '\0' ? text : NULL;
}

static ry_status publish(const ryi_binding *binding, ry_placement *placement)
{
    const ry_placement ours = {.rank = binding->identity.rank,
                               .ranks = binding->identity.size,
                               .local_rank = binding->identity.local_rank,
                               .local_ranks = binding->identity.local_size,
                               .launcher = binding->identity.launcher,
                               .backend = binding->device >= 0 ? RY_BACKEND_CUDA : RY_BACKEND_CPU,
                               .device = binding->device,
                               .gpu = or_null(binding->gpu),
                               .gpu_name = or_null(binding->gpu_name),
                               .gpu_uuid = or_null(binding->gpu_uuid),
                               .cpus = binding->cpus,
                               .pinned = binding->is_pinned,
                               .threads = binding->threads,
                               .numa = binding->numa,
                               .nic = or_null(binding->nic),
                               .mig = binding->is_mig};
    return ryi_struct_write(placement, &ours, sizeof ours, "placement");
}

ry_status ry_get_placement(const ry_runtime *rt, ry_placement *placement)
{
    RYI_RETURN_CALL(publish(rt->binding, placement));
}

int ry_get_device(const ry_runtime *rt)
{
    return rt != NULL ? rt->binding->device : -1;
}

static ry_status publish_gpu(const ryi_binding *binding, ry_gpu_info *info)
{
    if (binding->device < 0)
        return RYI_FAIL(RY_ERR_UNSUPPORTED, "the runtime is on the CPU back end");
    return ryi_struct_write(info, &binding->gpu_info, sizeof binding->gpu_info, "info");
}

ry_status ry_get_gpu_info(const ry_runtime *rt, ry_gpu_info *info)
{
    RYI_RETURN_CALL(publish_gpu(rt->binding, info));
}

int ry_get_threads_per_block(const ry_runtime *rt)
{
    return rt != NULL ? rt->threads_per_block : 0;
}

ry_status ryi_set_block_size(ry_runtime *rt, const char *name, int threads)
{
    /* The host keeps the usual limit of a GPU, so that a bad value shows on a laptop too. */
    const int most = rt->binding->device >= 0 ? rt->binding->gpu_info.max_threads_per_block : 1024;
    RYI_REQUIRE(threads >= 1 && threads <= most, "%s is %d; this device takes from 1 to %d threads per block",
                name, threads, most);
    rt->threads_per_block = threads;
    return RY_OK;
}

ry_status ry_set_threads_per_block(ry_runtime *rt, int threads)
{
    RYI_RETURN_CALL(ryi_set_block_size(rt, "threads", threads));
}

ry_status ry_attach_thread(const ry_runtime *rt)
{
    ryi_call call = ryi_call_begin(rt, __func__);
    /* The one call that does not give the thread its old device back. */
    call.entered = NULL;
    return ryi_call_end(&call, rt != NULL ? RY_OK : RYI_FAIL(RY_ERR_ARGUMENT, "rt is NULL"));
}

static ry_status world_rank(int *rank)
{
    RYI_REQUIRE_POINTER(rank);
    ry_options options;
    ryi_identity identity;
    ry_status status = ryi_options_resolve(NULL, &options);
    if (status == RY_OK)
        status = ryi_identify(&options, ryi_mpi_is_up(), &identity);
    if (status == RY_OK)
        *rank = identity.rank;
    ryi_options_release(&options);
    return status;
}

ry_status ry_world_rank(int *rank)
{
    const ryi_call call = ryi_call_begin(NULL, __func__);
    return ryi_call_end(&call, world_rank(rank));
}

static ry_status pin_process(const ry_options *options, ry_placement *placement)
{
    /* Written once: a process cannot be placed twice. */
    static ryi_binding binding;
    RYI_TRY(ryi_struct_read(&(ry_placement){0}, sizeof *placement, placement, "placement"));
    RYI_TRY(ryi_bind_and_pin(options, &binding));
    ryi_binding_report(options, &binding);
    RYI_TRY(ryi_advise_wrapper(options, &binding));
    return publish(&binding, placement);
}

ry_status ry_pin_process(const ry_options *options, ry_placement *placement)
{
    const ryi_call call = ryi_call_begin(NULL, __func__);
    ry_options resolved;
    ry_status status = ryi_options_resolve(options, &resolved);
    if (status == RY_OK)
        status = pin_process(&resolved, placement);
    ryi_options_release(&resolved);
    return ryi_call_end(&call, status);
}

static ry_status seat_preview(const ry_options *options, const ryi_node *node, ryi_resident *residents,
                              ryi_seat *seats, const ry_preview *preview)
{
    const int gpu_count = options->backend == RY_BACKEND_CPU ? 0 : node->gpu_count;
    if (gpu_count == 0 && options->backend == RY_BACKEND_CUDA)
        return RYI_FAIL(RY_ERR_UNSUPPORTED, "the cuda back end was asked for, but the topology has no GPU");
    for (int rank = 0, device; rank < preview->ranks; rank++) {
        RYI_TRY(ryi_place_override(options, rank, gpu_count, &device));
        residents[rank] = ryi_resident_of(&node->allowed, gpu_count, device);
    }
    RYI_TRY(ryi_place_all(node, residents, preview->ranks, seats));
    for (int rank = 0; rank < preview->ranks; rank++) {
        ryi_binding *binding = &preview->bindings[rank];
        ryi_binding_fill(binding, &(ryi_identity){"none", rank, preview->ranks, rank, preview->ranks}, node,
                         &seats[rank]);
        if (options->threads != 0)
            binding->threads = options->threads;
        if (binding->device < 0)
            continue;
        snprintf(binding->gpu, sizeof binding->gpu, "%s", node->gpus[binding->device].pci);
        snprintf(binding->gpu_name, sizeof binding->gpu_name, "%s", node->gpus[binding->device].name);
    }
    return RY_OK;
}

static ry_status fill_preview(const char *path, const ry_options *given, ry_preview *preview)
{
    RYI_NEW(preview->bindings, preview->ranks);
    ry_options options;
    ryi_node node = {0};
    ryi_resident *residents = ryi_calloc((size_t)preview->ranks, sizeof *residents);
    ryi_seat *seats = ryi_calloc((size_t)preview->ranks, sizeof *seats);
    ry_status status = ryi_options_resolve(given, &options);
    if (status == RY_OK)
        status = residents != NULL && seats != NULL ? ryi_node_load_saved(&node, path) : RY_ERR_MEMORY;
    if (status == RY_OK)
        status = seat_preview(&options, &node, residents, seats, preview);
    ryi_node_release(&node);
    ryi_options_release(&options);
    free(residents);
    free(seats);
    return status;
}

static ry_status create_preview(const char *path, int ranks, const ry_options *options, ry_preview **preview)
{
    RYI_REQUIRE_POINTER(path);
    RYI_REQUIRE_POINTER(preview);
    RYI_REQUIRE(ranks >= 1 && ranks <= RYI_MOST_LOCAL_RANKS, "ranks is %d; it must be from 1 to %d", ranks,
                RYI_MOST_LOCAL_RANKS);
    ry_preview *created;
    RYI_NEW(created, 1);
    created->ranks = ranks;
    const ry_status status = fill_preview(path, options, created);
    if (status == RY_OK)
        *preview = created;
    else
        ry_preview_destroy(created);
    return status;
}

ry_status ry_preview_create(const char *path, int ranks, const ry_options *options, ry_preview **preview)
{
    const ryi_call call = ryi_call_begin(NULL, __func__);
    return ryi_call_end(&call, create_preview(path, ranks, options, preview));
}

static ry_status publish_preview(const ry_preview *preview, int rank, ry_placement *placement)
{
    RYI_REQUIRE(rank >= 0 && rank < preview->ranks, "rank is %d; the preview has %d ranks", rank,
                preview->ranks);
    return publish(&preview->bindings[rank], placement);
}

ry_status ry_preview_get(const ry_preview *preview, int rank, ry_placement *placement)
{
    RYI_RETURN_FRAMED(preview, NULL, publish_preview(preview, rank, placement));
}

void ry_preview_destroy(ry_preview *preview)
{
    if (preview != NULL)
        free(preview->bindings);
    free(preview);
}
