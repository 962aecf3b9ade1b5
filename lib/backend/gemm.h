/* The gemm table. */
#ifndef RYI_BACKEND_GEMM_H
#define RYI_BACKEND_GEMM_H

#include "backend/backend.h"

typedef struct ryi_gemm_ops {
    ry_status (*preload)(ryi_device *device);
} ryi_gemm_ops;

#endif
