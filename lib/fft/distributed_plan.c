/* Creates, describes and destroys distributed plans. */
#include "base/size.h"
#include "base/type.h"
#include "fft/distributed.h"
#include "runtime/call.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Every rank's configuration, and the layouts that they make up. */
typedef struct survey {
    ry_dist_fft_config *configs;
    ry_box *grid, *spectrum, *spare;
} survey;

static ry_status read_config(const ry_dist_fft_config *given, ry_dist_fft_config *config)
{
    size_t bytes;
    RYI_TRY(ryi_struct_read(config, sizeof *config, given, "config"));
    RYI_TRY(ryi_fft_check_array(config->type, RYI_BOX_AXES, config->extents, &bytes));
    RYI_REQUIRE(config->space == RY_DEVICE || config->space == RY_HOST,
                "space is %d; use RY_DEVICE or RY_HOST", (int)config->space);
    return RY_OK;
}

static ry_status allocate_survey(int ranks, survey *all)
{
    RYI_NEW(all->configs, ranks);
    RYI_NEW(all->grid, (size_t)RYI_MOST_STOPS * (size_t)ranks);
    all->spectrum = all->grid + ranks;
    all->spare = all->spectrum + ranks;
    return RY_OK;
}

static ry_status check_same_array(const ry_dist_fft_config *first, const ry_dist_fft_config *other, int rank)
{
    RYI_REQUIRE(first->type == other->type, "ranks 0 and %d disagree on type: %s and %s", rank,
                ryi_type(first->type)->name, ryi_type(other->type)->name);
    for (int axis = 0; axis < RYI_BOX_AXES; axis++)
        RYI_REQUIRE(first->extents[axis] == other->extents[axis],
                    "ranks 0 and %d disagree on extents[%d]: %" PRId64 " and %" PRId64, rank, axis,
                    first->extents[axis], other->extents[axis]);
    return RY_OK;
}

/* Collective. Every rank checks the same data, so all reach the same verdict. */
static ry_status take_survey(const ryi_comm *comm, const ry_dist_fft_config *config, const survey *all)
{
    RYI_TRY(RYI_MPI(MPI_Allgather, config, sizeof *config, MPI_BYTE, all->configs, sizeof *config, MPI_BYTE,
                    comm->handle));
    for (int rank = 0; rank < comm->size; rank++) {
        RYI_TRY(check_same_array(&all->configs[0], &all->configs[rank], rank));
        all->grid[rank] = all->configs[rank].grid;
        all->spectrum[rank] = all->configs[rank].spectrum;
    }
    RYI_TRY(ryi_layout_check(comm, config->extents, "grid", all->grid));
    return ryi_layout_check(comm, config->extents, "spectrum", all->spectrum);
}

static ry_status allocate(const ry_dist_fft *plan, size_t bytes, void **pointer)
{
    return bytes != 0 ? plan->device->backend->memory->alloc(plan->device, RYI_MEMORY_DEVICE, bytes, pointer)
                      : RY_OK;
}

static ry_status plan_exchanges(ry_dist_fft *plan, const ryi_route *route, int64_t element_bytes)
{
    size_t largest = 0;
    for (int i = 0; i < route->stops; i++) {
        ryi_stop *stop = &plan->stops[i];
        stop->bytes = (size_t)(ry_box_points(&route->layouts[i][plan->comm.rank]) * element_bytes);
        largest = stop->bytes > largest ? stop->bytes : largest;
    }
    for (int i = 0; i < route->stops; i++)
        plan->stops[i].box = route->layouts[i][plan->comm.rank];
    for (int i = 0; i < route->stops - 1; i++) {
        ryi_transport_reserve(plan->transport, 0, largest);
        RYI_TRY(ryi_exchange_create(plan->transport, element_bytes, 1, route->layouts[i],
                                    route->layouts[i + 1], (i + 1) % 2, &plan->stops[i].onward[0]));
        RYI_TRY(ryi_exchange_create(plan->transport, element_bytes, 1, route->layouts[i + 1],
                                    route->layouts[i], (route->stops - 1 - i) % 2,
                                    &plan->stops[i].onward[1]));
    }
    return RY_OK;
}

/* One transform, in each direction, for each run of neighbouring axes. */
static ry_status plan_stop(ryi_device *device, ry_type type, const ry_box *box, unsigned axes, ryi_stop *stop)
{
    for (int first = 0, end; first < RYI_BOX_AXES; first = end + 1) {
        for (end = first; axes >> end & 1;)
            end++;
        if (end == first)
            continue;
        ryi_fft_plan **pair = stop->transforms[stop->transform_count++];
        for (int back = 0; back < 2; back++) {
            const ryi_fft_shape shape = ryi_fft_shape_of(type, back ? RY_FFT_BACKWARD : RY_FFT_FORWARD,
                                                         RYI_BOX_AXES, box->extents, first, end);
            RYI_TRY(ryi_fft_plan_create(device, &shape, &pair[back]));
        }
    }
    return RY_OK;
}

static ry_status plan_transforms(ry_dist_fft *plan, const ryi_route *route, ry_type type)
{
    int64_t scratch_bytes = 0;
    for (int i = 0; i < route->stops; i++) {
        ryi_stop *stop = &plan->stops[i];
        if (stop->bytes != 0)
            RYI_TRY(plan_stop(plan->device, type, &route->layouts[i][plan->comm.rank], route->axes[i], stop));
        for (int j = 0; j < stop->transform_count; j++)
            for (int back = 0; back < 2; back++)
                scratch_bytes = ryi_max(scratch_bytes, (int64_t)stop->transforms[j][back]->scratch_bytes);
    }
    return allocate(plan, (size_t)scratch_bytes, &plan->scratch);
}

static void append(ry_dist_fft *plan, const char *separator, const char *words)
{
    const size_t used = strlen(plan->description);
    snprintf(plan->description + used, sizeof plan->description - used, "%s%s", used != 0 ? separator : "",
             words);
}

static void describe(ry_dist_fft *plan, const ryi_route *route)
{
    static const char *const axis_lists[] = {"", "0", "1", "0 1", "2", "0 2", "1 2", "0 1 2"};
    for (int i = 0; i < route->stops; i++) {
        if (i > 0)
            append(plan, ", ", "exchange");
        if (route->axes[i] != 0) {
            append(plan, ", ", "transform");
            append(plan, " ", axis_lists[route->axes[i]]);
        }
    }
    if (route->stops > 1)
        append(plan, "; ", ryi_transport_describe(plan->transport));
    else if (route->axes[0] == 0)
        append(plan, "", "copy");
}

static ry_status build(ry_dist_fft *plan, const ry_dist_fft_config *config, const survey *all)
{
    const ryi_route route =
        ryi_route_find(config->extents, plan->comm.size, all->grid, all->spectrum, all->spare);
    plan->device = ryi_device_for(plan->rt, config->space);
    RYI_TRY(ryi_transport_create(plan->rt, &plan->comm, plan->device, &plan->transport));
    plan->stop_count = route.stops;
    RYI_TRY(ryi_comm_agree(&plan->comm, plan_exchanges(plan, &route, ryi_type(config->type)->bytes)));
    RYI_TRY(ryi_transport_open(plan->transport));
    describe(plan, &route);
    return plan_transforms(plan, &route, config->type);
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
    for (ryi_stop *stop = plan->stops; stop < plan->stops + plan->stop_count; stop++) {
        for (int i = 0; i < stop->transform_count; i++) {
            ryi_fft_plan_destroy(stop->transforms[i][0]);
            ryi_fft_plan_destroy(stop->transforms[i][1]);
        }
    }
    ryi_transport_destroy(plan->transport);
    ryi_comm_close(&plan->comm);
    free(plan);
}

static ry_status begin_locally(ry_runtime *rt, ry_dist_fft **plan, ry_dist_fft **created, survey *all)
{
    RYI_REQUIRE_POINTER(plan);
    RYI_NEW(*created, 1);
    (*created)->rt = rt;
    return allocate_survey(rt->comm.size, all);
}

/* Each step that can fail on one rank alone is agreed on before the next collective one. */
static ry_status create_together(ry_runtime *rt, const ry_dist_fft_config *given, ry_dist_fft **plan,
                                 ry_dist_fft **created, survey *all)
{
    ry_dist_fft_config config;
    ry_status status = read_config(given, &config);
    if (status == RY_OK)
        status = begin_locally(rt, plan, created, all);
    const ry_status agreed = ryi_comm_agree(&rt->comm, status);
    if (status != RY_OK || agreed != RY_OK)
        return agreed;
    RYI_TRY(take_survey(&rt->comm, &config, all));
    RYI_TRY(ryi_comm_open(rt->comm.handle, &(*created)->comm));
    return ryi_comm_agree(&rt->comm, build(*created, &config, all));
}

static ry_status create(ry_runtime *rt, const ry_dist_fft_config *config, ry_dist_fft **plan)
{
    RYI_TRY(ryi_collective_begin(rt));
    ry_dist_fft *created = NULL;
    survey all = {0};
    const ry_status status = create_together(rt, config, plan, &created, &all);
    free(all.configs);
    free(all.grid);
    if (status == RY_OK) {
        ryi_runtime_retain(rt);
        *plan = created;
    } else {
        release(created);
    }
    ryi_collective_end(rt);
    return status;
}

ry_status ry_dist_fft_create(ry_runtime *rt, const ry_dist_fft_config *config, ry_dist_fft **plan)
{
    RYI_RETURN_CALL(create(rt, config, plan));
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
