/* The model that sends work on host memory through the GPU. Its constants are a Xeon's and an H100's. */
#include "runtime/offload.h"

#include "base/size.h"
#include "runtime/binding.h"

#include <math.h>

/* Threads share the memory system, and short work cannot occupy many. */
static double cores_seconds(double core_seconds, int threads)
{
    static const double LEAST_SHARED_SECONDS = 8e-6;
    const double speed_up = fmin(pow(threads, 0.75), sqrt(core_seconds / LEAST_SHARED_SECONDS));
    return core_seconds / fmax(speed_up, 1);
}

static double gpu_seconds(const ryi_device *gpu, ryi_effort effort)
{
    return (effort.bound_by_doubles && gpu->slow_doubles ? 25 : 1) * effort.gpu_seconds;
}

static double detour_seconds(const ry_runtime *rt, ryi_effort effort, bool pinned)
{
    const ryi_binding *binding = rt->binding;
    static const double PAGEABLE_RATE = 1e10, PCIE_4_RATE = 2.3e10, COPY_LATENCY = 17e-6, TIME_SLICE = 2e-3;
    const double sharers = (double)ryi_max(binding->load.gpu_ranks, 1);
    const double link = (binding->gpu_info.architecture >= 90 ? 2 : 1) * PCIE_4_RATE / sharers;
    return (sharers > 1 && binding->gpu_info.mps != 1 ? TIME_SLICE : effort.copies * COPY_LATENCY) +
           effort.bytes / (pinned ? link : fmin(link, PAGEABLE_RATE)) +
           gpu_seconds(rt->device, effort) * sharers;
}

bool ryi_offload_pays(const ry_runtime *rt, ryi_effort effort, bool pinned)
{
    if (!ryi_device_is_gpu(rt->device))
        return false;
    if (rt->options.offload != RY_AUTO)
        return rt->options.offload == RY_ON;
    const double detour = detour_seconds(rt, effort, pinned);
    return effort.core_seconds > detour && cores_seconds(effort.core_seconds, rt->host->threads) > detour;
}
