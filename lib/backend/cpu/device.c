/* The host as a device. */
#include "backend/cpu/cpu.h"
#include "backend/fft.h"
#include "backend/product.h"
#include "base/size.h"

#include <stdio.h>
#include <stdlib.h>

static ry_status open_host(const ryi_device *common, int number, ryi_device **device)
{
    (void)number;
    ryi_cpu *cpu;
    RYI_NEW(cpu, 1);
    cpu->common = *common;
    snprintf(cpu->common.model, sizeof cpu->common.model, "CPU, %d threads", common->threads);
    cpu->pool = (ryi_cpu_pool){.meter.limit = common->options->pool_limit, .lock = PTHREAD_MUTEX_INITIALIZER};
    *device = &cpu->common;
    return ryi_cpu_fft.preload != NULL ? ryi_cpu_fft.preload(*device) : RY_OK;
}

static void close_host(ryi_device *device)
{
    ryi_cpu_memory.pool_trim(device, 0);
    free(device);
}

static const ryi_device_ops device_ops = {.open = open_host, .close = close_host};

const ryi_backend ryi_cpu_backend = {
    .id = RY_BACKEND_CPU,
    .device = &device_ops,
    .memory = &ryi_cpu_memory,
    .stream = &ryi_cpu_stream,
    .pack = &ryi_cpu_pack,
    .share = &ryi_cpu_share,
    .fft = &ryi_cpu_fft,
    .spectral = &ryi_cpu_spectral,
    .methods = ryi_cpu_methods,
    .reduce = &ryi_cpu_reduce,
    .block_dot = &ryi_cpu_reduce,
};
