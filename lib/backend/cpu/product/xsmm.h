/* libxsmm's code for one shape of real product, which is faster than the patch kernels where it applies. */
#ifndef RYI_CPU_PRODUCT_XSMM_H
#define RYI_CPU_PRODUCT_XSMM_H

#include "backend/cpu/product/job.h"

typedef void ryi_xsmm_kernel(const void *a, const void *b, void *d);

typedef struct ryi_xsmm {
    ryi_xsmm_kernel *set, *add; /* D = A B, and D += A B. */
    void *pages;
} ryi_xsmm;

/* Leaves `code` zeroed if libxsmm is not built in, cannot do the job, or may not run what it generates. */
void ryi_xsmm_create(const ryi_job *job, const ryi_device *device, ryi_xsmm *code);

void ryi_xsmm_destroy(ryi_xsmm *code);

#endif
