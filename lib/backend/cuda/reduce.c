/* Runs a reduction program on the GPU, as one kernel. */
#include "backend/cuda/kernels/reduce_launch.h"
#include "backend/cuda/module.h"
#include "backend/cuda/reduce_source.h"
#include "backend/cuda/team.h"
#include "base/clock.h"
#include "base/size.h"
#include "base/type.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

/* How long to poll before asking, each time, whether the stream has failed. */
static const double PATIENCE_SECONDS = 100e-6;

struct ryi_pass {
    const ryi_program *program;
    ryi_operand_map map;
    ryi_team *team;
    CUfunction kernel, finish;
    ryi_block_shape shape;
    int64_t block_sites, most_blocks;
    CUdeviceptr workspace;
    _Atomic uint64_t *mailbox;
    ryi_reduce_launch launch; /* The latest, and its stream. */
    ry_stream stream;
    int64_t *received;
};

static int mail_words(const ryi_program *program)
{
    return ryi_partial_words(program->layout) + 2 * program->scalar_count;
}

/* Freeing waits for the GPU, so a kernel that is still running keeps its workspace. */
static void destroy(ryi_pass *pass)
{
    if (pass == NULL)
        return;
    if (pass->workspace != 0)
        ryi_driver.cuMemFree(pass->workspace);
    if (pass->mailbox != NULL)
        ryi_driver.cuMemFreeHost(pass->mailbox);
    free(pass->received);
    free(pass);
}

static ry_status compile(ryi_cuda *cuda, ryi_pass_options options, ryi_pass *pass)
{
    const ryi_program *program = pass->program;
    const ryi_block_shape shape = pass->shape = ryi_block_shape_of(program, options.variant);
    char *prelude;
    RYI_TRY(ryi_reduce_prelude(program, options.delivery, shape, &prelude));
    const ryi_source source = {"reduce.cu", prelude};
    ry_status status = ryi_kernel_get(cuda, &source, "reduce", &pass->kernel);
    if (status == RY_OK && pass->team != NULL)
        status = ryi_kernel_get(cuda, &source, "finish", &pass->finish);
    free(prelude);
    RYI_TRY(status);
    int resident;
    RYI_TRY(RYI_CU(cuOccupancyMaxActiveBlocksPerMultiprocessor, &resident, pass->kernel, shape.threads, 0));
    pass->block_sites = (int64_t)shape.rows * shape.threads / RYI_SITE_LANES(program->site);
    pass->most_blocks = ryi_max(shape.half_full ? resident / 2 : resident, 1) * cuda->multiprocessors;
    return RY_OK;
}

/* The zeroing is complete on return, whichever stream the pass then runs on. */
static ry_status make_workspace(ryi_pass *pass)
{
    const ryi_layout layout = pass->program->layout;
    const int words = ryi_partial_words(layout);
    const size_t grid_words =
        (size_t)(1 + words + (words - ryi_first_loose_word(layout)) * pass->most_blocks);
    const size_t team_words = pass->team != NULL ? ryi_team_partial_words(layout, pass->team->size) : 0;
    const size_t bytes = (grid_words + team_words) * sizeof(int64_t);
    RYI_TRY(RYI_CU(cuMemAlloc, &pass->workspace, bytes));
    pass->launch.workspace = ryi_device_pointer(pass->workspace);
    pass->launch.team_partial = pass->launch.workspace + grid_words;
    if (pass->team != NULL) {
        pass->launch.team_size = pass->team->size;
        pass->launch.team_is_void = (const volatile int *)pass->team->is_void;
    }
    RYI_TRY(RYI_CU(cuMemsetD8Async, pass->workspace, 0, bytes, CU_STREAM_PER_THREAD));
    return RYI_CU(cuStreamSynchronize, CU_STREAM_PER_THREAD);
}

static size_t mailbox_bytes(const ryi_pass *pass)
{
    return (1 + 2 * (size_t)mail_words(pass->program)) * sizeof *pass->mailbox;
}

static ry_status make_mailbox(ryi_pass *pass)
{
    const size_t bytes = mailbox_bytes(pass);
    void *mailbox;
    RYI_NEW(pass->received, mail_words(pass->program));
    RYI_TRY(RYI_CU(cuMemHostAlloc, &mailbox, bytes, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP));
    pass->mailbox = memset(mailbox, 0, bytes);
    return RY_OK;
}

static ry_status create(ryi_device *device, const ryi_program *program, ryi_pass_options options,
                        ryi_pass **made)
{
    RYI_NEW(*made, 1);
    ryi_pass *pass = *made;
    pass->program = program;
    pass->map = ryi_operand_map_of(program);
    pass->team = options.team;
    RYI_TRY(compile(ryi_cuda_of(device), options, pass));
    if (program->result_count == 0)
        return RY_OK;
    RYI_TRY(make_workspace(pass));
    return options.delivery == RYI_PARTIAL_TO_HOST ? make_mailbox(pass) : RY_OK;
}

static void describe(const ryi_pass *pass, char text[RYI_PASS_TEXT_BYTES])
{
    snprintf(text, RYI_PASS_TEXT_BYTES, "waves of %d blocks of %d threads, %d rows", (int)pass->most_blocks,
             pass->shape.threads, pass->shape.rows);
}

static void fill_launch(ryi_pass *pass, const ryi_pass_arguments *arguments)
{
    const ryi_program *program = pass->program;
    ryi_reduce_launch *launch = &pass->launch;
    launch->sites = arguments->n / program->site;
    launch->updates_host = arguments->updates_host;
    launch->out = pass->mailbox != NULL ? (void *)pass->mailbox : arguments->results;
    for (int v = 0; v < program->vector_count && arguments->n != 0; v++) {
        if (!program->vectors[v].read && !program->vectors[v].written)
            continue;
        ryi_operand_word *word = &launch->operands[pass->map.vectors[v]];
        word->pointer = arguments->vectors[v];
        if (ryi_type(program->vectors[v].type)->steps != 0)
            word[1].pointer = arguments->scales[v];
    }
    for (int s = 0; s < program->scalar_count; s++) {
        ryi_operand_word *word = &launch->operands[pass->map.first_scalar + 2 * s];
        if (program->scalars[s].on_device)
            word->pointer = (void *)arguments->scalars[s];
        else
            memcpy(word, arguments->scalars[s], ryi_scalar_bytes(&program->scalars[s]));
    }
}

/*
 * One wave of blocks has the least to merge. A long pass that writes is about 5% faster in many waves, which
 * needs no more workspace unless blocks leave words in slots.
 */
static int64_t count_blocks(const ryi_pass *pass)
{
    enum { LONG_WAVES = 8, MOST_WAVES = 32 };
    const ryi_layout layout = pass->program->layout;
    const int64_t tiles = ryi_max(ryi_ceil_div(pass->launch.sites, pass->block_sites), 1);
    const bool many = tiles >= LONG_WAVES * pass->most_blocks && ryi_program_updates(pass->program) &&
                      ryi_first_loose_word(layout) == ryi_partial_words(layout);
    return ryi_min(tiles, (many ? MOST_WAVES : 1) * pass->most_blocks);
}

static ry_status start(ryi_pass *pass, const ryi_pass_arguments *arguments)
{
    const ryi_reduce_launch *launch = &pass->launch;
    const unsigned threads = (unsigned)pass->shape.threads;
    fill_launch(pass, arguments);
    pass->stream = arguments->stream;
    const ry_status status =
        ryi_kernel_launch(pass->kernel, (unsigned)count_blocks(pass), threads, launch, pass->stream);
    if (pass->team == NULL)
        return status;
    RYI_TRY(ryi_team_merge(pass->team, pass->program->layout, status, launch->team_partial, pass->stream));
    return ryi_kernel_launch(pass->finish, 1, threads, launch, pass->stream);
}

static ry_status forfeit(ryi_pass *pass, ry_status failure, ry_stream stream)
{
    return ryi_team_merge(pass->team, pass->program->layout, failure, pass->launch.team_partial, stream);
}

static ry_status wait_for(const ryi_pass *pass, const _Atomic uint64_t *entry)
{
    for (double asked = ryi_seconds(); *entry == 0;) {
        if (ryi_seconds() - asked < PATIENCE_SECONDS)
            continue;
        const CUresult state = ryi_driver.cuStreamQuery(pass->stream);
        if (state != CUDA_ERROR_NOT_READY)
            RYI_TRY(ryi_driver_status(state, "cuStreamQuery"));
        if (state == CUDA_SUCCESS && *entry == 0)
            return RYI_FAIL(RY_ERR_DEVICE, "the reduction's kernel ended without a result");
        sched_yield();
        asked = ryi_seconds();
    }
    return RY_OK;
}

static ry_status take_entry(const ryi_pass *pass, uint64_t place, uint64_t *entry)
{
    _Atomic uint64_t *slot = &pass->mailbox[place];
    const ry_status status = *slot == 0 ? wait_for(pass, slot) : RY_OK;
    if (status != RY_OK) {
        /* Mail that is left, or still to come, would pass for the next run's. */
        ryi_driver.cuStreamSynchronize(pass->stream);
        memset((void *)pass->mailbox, 0, mailbox_bytes(pass));
        return status;
    }
    *entry = *slot;
    atomic_store_explicit(slot, 0, memory_order_relaxed);
    return RY_OK;
}

static ry_status collect(ryi_pass *pass, int64_t *partial, double *scalars)
{
    const ryi_program *program = pass->program;
    const int words = ryi_partial_words(program->layout);
    memset(pass->received, 0, (size_t)mail_words(program) * sizeof *pass->received);
    uint64_t entries, entry;
    RYI_TRY(take_entry(pass, 0, &entries));
    for (uint64_t place = 1; place < entries; place++) {
        RYI_TRY(take_entry(pass, place, &entry));
        ryi_mail_open(entry, pass->received);
    }
    memcpy(partial, pass->received, (size_t)words * sizeof *partial);
    for (int s = 0; s < program->scalar_count; s++) {
        const void *sent = &pass->received[words + 2 * s];
        memcpy(&scalars[2 * s],
               program->scalars[s].on_device ? sent : &pass->launch.operands[pass->map.first_scalar + 2 * s],
               2 * sizeof *scalars);
    }
    return RY_OK;
}

const ryi_reduce_ops ryi_cuda_reduce = {RYI_BLOCK_SHAPES, create, destroy, describe, start, collect, forfeit};
