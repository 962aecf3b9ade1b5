/* The reduce table. */
#ifndef RYI_BACKEND_REDUCE_H
#define RYI_BACKEND_REDUCE_H

#include "backend/backend.h"

typedef struct ryi_reduce_ops {
    ry_status (*preload)(ryi_device *device);
} ryi_reduce_ops;

#endif
