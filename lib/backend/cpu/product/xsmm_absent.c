/* Stands in for xsmm.c in a build without libxsmm. */
#include "backend/cpu/product/xsmm.h"

void ryi_xsmm_create(const ryi_job *job, const ryi_device *device, ryi_xsmm *code)
{
    (void)job, (void)device;
    *code = (ryi_xsmm){0};
}

void ryi_xsmm_destroy(ryi_xsmm *code)
{
    (void)code;
}
