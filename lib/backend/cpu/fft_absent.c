/* The host's fft and spectral tables in a build without FFTW. */
#include "backend/cpu/cpu.h"
#include "backend/spectral.h"
#include "base/error.h"

static ry_status refuse_moves(ryi_device *device)
{
    (void)device;
    return RYI_FAIL(RY_ERR_UNSUPPORTED, "this build has no FFTW, so it cannot transform host memory; put the "
                                        "arrays on a GPU, or configure Rankyard with FFTW");
}

static ry_status refuse(const ryi_fft_plan *common, ryi_fft_plan **plan)
{
    (void)plan;
    return refuse_moves(common->device);
}

const ryi_fft_ops ryi_cpu_fft = {.create = refuse, .prepare_moves = refuse_moves};

static bool takes_nothing(const ryi_device *device, const ryi_spectral_spec *spec)
{
    (void)device, (void)spec;
    return false;
}

const ryi_spectral_ops ryi_cpu_spectral = {.takes = takes_nothing};
