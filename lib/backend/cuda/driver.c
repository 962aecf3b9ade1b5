/* Loads the CUDA driver, and words its errors. */
#include "backend/cuda/driver.h"

ryi_driver_api ryi_driver;

static RYI_LIBRARY(library, ryi_driver, RYI_DRIVER_CALLS, "libcuda.so.1", "libcuda.so.1");

void ryi_driver_report(CUresult result, const char *call)
{
    const char *name = NULL, *meaning = NULL;
    ryi_driver.cuGetErrorName(result, &name);
    ryi_driver.cuGetErrorString(result, &meaning);
    ryi_error_set("%s failed with %s (%d): %s", call, name != NULL ? name : "an unknown error", (int)result,
                  meaning != NULL ? meaning : "the driver has no words for it");
}

ry_status ryi_driver_start(void)
{
    RYI_TRY(ryi_library_load(&library, 0));
    const CUresult result = ryi_driver.cuInit(0);
    const ry_status status = ryi_driver_status(result, "cuInit");
    /* Login nodes and containers often have the driver's library, or its stub, and no GPU. */
    return result == CUDA_ERROR_NO_DEVICE || result == CUDA_ERROR_STUB_LIBRARY ? RY_ERR_UNSUPPORTED : status;
}
