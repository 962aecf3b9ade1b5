/* Every other call that Rankyard looks up is there, and fails. The other files' definitions outrank these. */
#include "backend/cuda/driver.h"

static CUresult refuse(void)
{
    return CUDA_ERROR_NOT_SUPPORTED;
}

#define REFUSE(name) \
    CUresult refuse_##name(void) __asm__(RYI_QUOTE(name)) __attribute__((weak, alias("refuse")));
RYI_DRIVER_CALLS(REFUSE)
