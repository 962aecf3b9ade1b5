/* Creates, describes and destroys distributed plans. */
#include "base/size.h"
#include "base/type.h"
#include "fft/distributed.h"
#include "fft/distributed_survey.h"
#include "fft/local.h"
#include "runtime/call.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Real data is real until the forward transform of the real stop. */
static int64_t element_bytes(const ryi_survey *survey, int stop, bool transformed)
{
    const int real_stop = survey->route.real_stop;
    const bool widened = real_stop >= 0 && (stop > real_stop || (stop == real_stop && transformed));
    return (int64_t)ryi_type(survey->config.type)->bytes * (widened ? 2 : 1);
}

/* Only the two ends of the route, which are the caller's arrays, have ghost cells. */
static ryi_storage storage_at(const ryi_survey *survey, int stop, int rank, bool transformed)
{
    const ry_box box = ryi_route_box(&survey->route, stop, rank, transformed);
    const ry_ghosts *ghosts = transformed ? &survey->config.spectrum_ghosts : &survey->config.grid_ghosts;
    const bool is_end = stop == (transformed ? survey->route.stops - 1 : 0);
    return ryi_storage_of(&box, is_end ? ghosts : NULL, element_bytes(survey, stop, transformed));
}

static double scale_of(const ry_dist_fft_config *config, bool back)
{
    const double points =
        (double)config->extents[0] * (double)config->extents[1] * (double)config->extents[2];
    return ryi_fft_scale(config->scaling, back ? RY_FFT_BACKWARD : RY_FFT_FORWARD, fmax(points, 1));
}

/* `layouts` has room for two. */
static ry_status add_exchange(const ry_dist_fft *plan, const ryi_survey *survey, bool back, int turn,
                              ry_box *layouts, ryi_stage *stage)
{
    const int stop = back ? plan->stops - 1 - turn : turn, ranks = plan->comm.size;
    for (int rank = 0; rank < ranks; rank++) {
        layouts[rank] = ryi_route_box(&survey->route, stop, rank, !back);
        layouts[ranks + rank] = ryi_route_box(&survey->route, back ? stop - 1 : stop + 1, rank, back);
    }
    return ryi_exchange_create(plan->transport, stage->to.element_bytes, stage->fields, layouts,
                               layouts + ranks, turn % RYI_TRANSPORT_BUFFERS, &stage->exchange);
}

static ry_status add_stages(ry_dist_fft *plan, const ryi_survey *survey, bool back, ry_box *layouts)
{
    const ry_dist_fft_config *config = &survey->config;
    double scale = scale_of(config, back);
    for (int turn = 0; turn < plan->stops; turn++) {
        const int stop = back ? plan->stops - 1 - turn : turn;
        ryi_stage *stage = &plan->stages[back][turn];
        *stage = (ryi_stage){.device = plan->device,
                             .spec = {.type = ryi_fft_complex_type(config->type),
                                      .sign = back ? RY_FFT_BACKWARD : RY_FFT_FORWARD,
                                      .real = stop == survey->route.real_stop,
                                      .gives_up_input = turn > 0,
                                      .scale = scale},
                             .axes = survey->route.axes[stop],
                             .fields = config->fields,
                             .from = storage_at(survey, stop, plan->comm.rank, back),
                             .to = storage_at(survey, stop, plan->comm.rank, !back),
                             .is_first = turn == 0};
        if (stage->axes != 0)
            scale = 1;
        if (turn < plan->stops - 1)
            RYI_TRY(add_exchange(plan, survey, back, turn, layouts, stage));
        ryi_stage_cut(stage, false);
        if (stage->home == RYI_HOME_SPARE)
            ryi_transport_reserve(plan->transport, RYI_SPARE_BUFFER, stage->part_bytes);
        if (stage->home == RYI_HOME_PART && stage->part_bytes > plan->part_bytes)
            plan->part_bytes = stage->part_bytes;
    }
    return RY_OK;
}

static ry_status add_directions(ry_dist_fft *plan, const ryi_survey *survey)
{
    ry_box *layouts;
    RYI_NEW(layouts, 2 * (size_t)plan->comm.size);
    ry_status status = add_stages(plan, survey, false, layouts);
    if (status == RY_OK)
        status = add_stages(plan, survey, true, layouts);
    free(layouts);
    return status;
}

static ry_status allocate(const ry_dist_fft *plan, size_t bytes, void **pointer)
{
    return bytes != 0 ? plan->device->backend->memory->alloc(plan->device, RYI_MEMORY_DEVICE, bytes, pointer)
                      : RY_OK;
}

/* Only an open transport knows whether it sends messages, which smaller parts let the transforms overlap. */
static ry_status plan_transforms(ry_dist_fft *plan)
{
    const bool overlap = plan->transport != NULL && !ryi_transport_is_direct(plan->transport);
    size_t scratch_bytes = 0;
    for (int back = 0; back < 2; back++)
        for (ryi_stage *stage = plan->stages[back]; stage < plan->stages[back] + plan->stops; stage++) {
            ryi_stage_cut(stage, overlap);
            RYI_TRY(ryi_stage_plan(stage, &scratch_bytes));
        }
    RYI_TRY(allocate(plan, plan->part_bytes, &plan->part));
    return allocate(plan, scratch_bytes, &plan->scratch);
}

static void append(ry_dist_fft *plan, const char *separator, const char *words)
{
    const size_t used = strlen(plan->description);
    snprintf(plan->description + used, sizeof plan->description - used, "%s%s", used != 0 ? separator : "",
             words);
}

static void describe_steps(ry_dist_fft *plan, int ndims)
{
    static const char *const axis_lists[] = {"", "0", "1", "0 1", "2", "0 2", "1 2", "0 1 2"};
    for (const ryi_stage *stage = plan->stages[0]; stage < plan->stages[0] + plan->stops; stage++) {
        if (stage->axes != 0) {
            append(plan, ", ", stage->spec.real ? "real transform" : "transform");
            append(plan, " ", axis_lists[stage->axes >> (RYI_BOX_AXES - ndims)]);
        }
        if (stage->exchange != NULL)
            append(plan, ", ", "exchange");
    }
    if (plan->description[0] == '\0')
        append(plan, "", "copy");
}

static void free_memory(const ry_dist_fft *plan, void *pointer)
{
    if (pointer != NULL)
        plan->device->backend->memory->free(plan->device, RYI_MEMORY_DEVICE, pointer);
}

/* Accepts a half-built plan, or NULL. */
static void release(ry_dist_fft *plan)
{
    if (plan == NULL)
        return;
    free_memory(plan, plan->scratch);
    free_memory(plan, plan->part);
    for (int turn = 0; turn < plan->stops; turn++) {
        ryi_stage_release(&plan->stages[0][turn]);
        ryi_stage_release(&plan->stages[1][turn]);
    }
    ryi_transport_destroy(plan->transport);
    ryi_comm_close(&plan->comm);
    free(plan);
}

/* Collective. Goes as far as a plan can without allocating its buffers. */
static ry_status lay_out(ry_dist_fft *plan, const ryi_survey *survey)
{
    plan->device = ryi_device_for(plan->rt, survey->config.space);
    plan->stops = survey->route.stops;
    RYI_TRY(ryi_comm_open(plan->rt->comm.handle, &plan->comm));
    if (plan->stops > 1)
        RYI_TRY(ryi_transport_create(plan->rt, &plan->comm, plan->device, &plan->transport));
    RYI_TRY(ryi_comm_agree(&plan->comm, add_directions(plan, survey)));
    describe_steps(plan, survey->config.ndims);
    return RY_OK;
}

static ry_status complete(ry_dist_fft *plan)
{
    if (plan->transport != NULL) {
        RYI_TRY(ryi_transport_open(plan->transport));
        append(plan, "; ", ryi_transport_describe(plan->transport));
    }
    return ryi_comm_agree(&plan->comm, plan_transforms(plan));
}

static ry_status begin_locally(ry_runtime *rt, const void *result, const char *name, ry_dist_fft **draft)
{
    RYI_REQUIRE(result != NULL, "%s is NULL", name);
    RYI_NEW(*draft, 1);
    (*draft)->rt = rt;
    return RY_OK;
}

/* Each step that can fail on one rank alone is agreed on before the next collective one. */
static ry_status make_draft(ry_runtime *rt, const ry_dist_fft_config *config, const void *result,
                            const char *name, ry_dist_fft **draft)
{
    ryi_survey survey = {0};
    const ry_status begun = begin_locally(rt, result, name, draft);
    ry_status status = ryi_survey_take(&rt->comm, begun, config, &survey);
    if (status == RY_OK)
        status = begun != RY_OK ? begun : lay_out(*draft, &survey);
    free(survey.boxes);
    return status;
}

static ry_status create(ry_runtime *rt, const ry_dist_fft_config *config, ry_dist_fft **plan)
{
    RYI_TRY(ryi_collective_begin(rt));
    ry_dist_fft *draft = NULL;
    ry_status status = make_draft(rt, config, plan, "plan", &draft);
    if (status == RY_OK)
        status = complete(draft);
    if (status == RY_OK) {
        ryi_runtime_retain(rt);
        *plan = draft;
    } else {
        release(draft);
    }
    ryi_collective_end(rt);
    return status;
}

ry_status ry_dist_fft_create(ry_runtime *rt, const ry_dist_fft_config *config, ry_dist_fft **plan)
{
    RYI_RETURN_CALL(create(rt, config, plan));
}

static ry_status measure(ry_runtime *rt, const ry_dist_fft_config *config, int64_t *bytes)
{
    RYI_TRY(ryi_collective_begin(rt));
    ry_dist_fft *draft = NULL;
    const ry_status status = make_draft(rt, config, bytes, "bytes", &draft);
    if (status == RY_OK)
        *bytes = (int64_t)(draft->part_bytes +
                           (draft->transport != NULL ? ryi_transport_bytes(draft->transport) : 0));
    release(draft);
    ryi_collective_end(rt);
    return status;
}

ry_status ry_dist_fft_scratch_bytes(ry_runtime *rt, const ry_dist_fft_config *config, int64_t *bytes)
{
    RYI_RETURN_CALL(measure(rt, config, bytes));
}

const char *ry_dist_fft_describe(const ry_dist_fft *plan)
{
    return plan != NULL ? plan->description : "";
}

void ry_dist_fft_destroy(ry_dist_fft *plan)
{
    if (plan == NULL)
        return;
    ry_runtime *rt = plan->rt;
    const ryi_call call = ryi_call_begin(rt, __func__);
    release(plan);
    ryi_call_end(&call, RY_OK);
    ryi_runtime_release(rt);
}
