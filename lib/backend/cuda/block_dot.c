/* Runs a block dot on the GPU. Its partial is too large for a mailbox, so it stays in device memory. */
#include "backend/cuda/kernels/block_dot_launch.h"
#include "backend/cuda/module.h"
#include "backend/cuda/pair_tiling.h"
#include "backend/cuda/team.h"
#include "backend/reduce.h"
#include "base/size.h"

#include <stdio.h>
#include <stdlib.h>

struct ryi_pass {
    const ryi_program *program;
    ryi_pass_options options;
    ryi_pair_tiling tiling;
    CUfunction block_dot, add_slots, finish;
    int most_slices;
    size_t partial_bytes;
    void *on_device, *on_host; /* The partial, and a pinned copy. */
    ry_stream stream;
    ryi_block_dot_launch launch;
};

static void destroy(ryi_pass *pass)
{
    if (pass == NULL)
        return;
    ryi_driver.cuMemFree(ryi_device_address(pass->on_device));
    if (pass->on_host != NULL)
        ryi_driver.cuMemFreeHost(pass->on_host);
    free(pass);
}

static ry_status compile(ryi_cuda *cuda, ryi_pass *pass)
{
    const bool exact = pass->program->layout.exact;
    const ryi_source source = {"block_dot.cu", pass->tiling.prelude};
    RYI_TRY(ryi_kernel_get(cuda, &source, "block_dot", &pass->block_dot));
    RYI_TRY(ryi_kernel_get(cuda, &source, "finish", &pass->finish));
    if (!exact)
        RYI_TRY(ryi_kernel_get(cuda, &source, "add_slots", &pass->add_slots));
    int resident;
    RYI_TRY(RYI_CU(cuOccupancyMaxActiveBlocksPerMultiprocessor, &resident, pass->block_dot,
                   RYI_BLOCK_DOT_THREADS, 0));
    const int workers = resident * cuda->multiprocessors * (exact ? RYI_BLOCK_DOT_WARPS : 1);
    pass->most_slices = (int)ryi_max(workers / pass->tiling.count, 1);
    return RY_OK;
}

static ry_status create(ryi_device *device, const ryi_program *program, ryi_pass_options options,
                        ryi_pass **made)
{
    RYI_NEW(*made, 1);
    ryi_pass *pass = *made;
    const ryi_layout layout = program->layout;
    *pass = (ryi_pass){program, options,
                       .tiling = ryi_pair_tiling_of(program->vectors[0].type, program->rows,
                                                    program->vector_count - program->rows, layout.exact,
                                                    options.variant)};
    RYI_TRY(compile(ryi_cuda_of(device), pass));
    const size_t words = ryi_team_partial_words(layout, 0);
    const size_t slots = layout.exact ? 0 : (size_t)pass->most_slices * (size_t)layout.sums;
    pass->partial_bytes = (size_t)ryi_partial_words(layout) * sizeof(int64_t);
    RYI_TRY(ryi_cuda_memory.alloc(device, RYI_MEMORY_DEVICE, (words + slots) * sizeof(int64_t),
                                  &pass->on_device));
    if (options.delivery == RYI_PARTIAL_TO_HOST)
        RYI_TRY(ryi_cuda_memory.alloc(device, RYI_MEMORY_PINNED, pass->partial_bytes, &pass->on_host));
    /* A fast partial is written once, so it can go straight to the host. */
    pass->launch.partial = pass->on_host != NULL && !layout.exact ? pass->on_host : pass->on_device;
    pass->launch.slots = (double *)pass->on_device + words;
    if (options.team != NULL)
        pass->launch.team_is_void = (const volatile int *)options.team->is_void;
    return RY_OK;
}

static void describe(const ryi_pass *pass, char text[RYI_PASS_TEXT_BYTES])
{
    snprintf(text, RYI_PASS_TEXT_BYTES, "tiles of %d by %d pairs, up to %d slices of %d elements",
             pass->tiling.rows, pass->tiling.columns, pass->most_slices, pass->tiling.step);
}

static ry_status launch_warps(const ryi_pass *pass, CUfunction kernel, int64_t warps)
{
    return ryi_kernel_launch(kernel, (unsigned)ryi_ceil_div(warps, RYI_BLOCK_DOT_WARPS),
                             RYI_BLOCK_DOT_THREADS, &pass->launch, pass->stream);
}

static ry_status make_partial(const ryi_pass *pass)
{
    const int64_t workers = (int64_t)pass->launch.slices * pass->tiling.count;
    if (pass->program->layout.exact) {
        RYI_TRY(RYI_CU(cuMemsetD8Async, ryi_device_address(pass->launch.partial), 0, pass->partial_bytes,
                       pass->stream));
        return launch_warps(pass, pass->block_dot, workers);
    }
    RYI_TRY(launch_warps(pass, pass->block_dot, workers * RYI_BLOCK_DOT_WARPS));
    return launch_warps(pass, pass->add_slots, pass->program->layout.sums);
}

static ry_status start(ryi_pass *pass, const ryi_pass_arguments *arguments)
{
    const ryi_layout layout = pass->program->layout;
    ryi_block_dot_launch *launch = &pass->launch;
    pass->stream = arguments->stream;
    launch->n = arguments->n;
    launch->results = arguments->results;
    launch->slices =
        (int)ryi_min(ryi_max(ryi_ceil_div(arguments->n, pass->tiling.step), 1), pass->most_slices);
    launch->aligned = true;
    for (int v = 0; v < pass->program->vector_count && arguments->n != 0; v++) {
        launch->vectors[v] = arguments->vectors[v];
        launch->aligned &= (uintptr_t)arguments->vectors[v] % 16 == 0;
    }
    const ry_status status = make_partial(pass);
    if (pass->options.delivery == RYI_RESULTS_OF_TEAM)
        RYI_TRY(ryi_team_merge(pass->options.team, layout, status, launch->partial, pass->stream));
    RYI_TRY(status);
    if (pass->options.delivery == RYI_PARTIAL_TO_HOST)
        return layout.exact ? ryi_cuda_memory.copy(NULL, pass->on_host, pass->on_device, pass->partial_bytes,
                                                   pass->stream)
                            : RY_OK;
    return launch_warps(pass, pass->finish, layout.sums);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the table fixes the signature. */
static ry_status collect(ryi_pass *pass, int64_t *partial, double *scalars)
{
    (void)scalars;
    RYI_TRY(RYI_CU(cuStreamSynchronize, pass->stream));
    memcpy(partial, pass->on_host, pass->partial_bytes);
    return RY_OK;
}

static ry_status forfeit(ryi_pass *pass, ry_status failure, ry_stream stream)
{
    return ryi_team_merge(pass->options.team, pass->program->layout, failure, pass->launch.partial, stream);
}

const ryi_reduce_ops ryi_cuda_block_dot = {2, create, destroy, describe, start, collect, forfeit};
