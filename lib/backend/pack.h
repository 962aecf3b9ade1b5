/* The pack table: copies between boxes of arrays on one device. */
#ifndef RYI_BACKEND_PACK_H
#define RYI_BACKEND_PACK_H

#include "backend/backend.h"
#include "backend/rows.h"
#include "backend/runs.h"

typedef struct ryi_pack_ops {
    /* Does the compiling that `copy` would otherwise do on first use. */
    ry_status (*prepare)(ryi_device *device);
    /* Ordered on `stream`. Each side is in device or pinned memory, at any alignment. */
    ry_status (*copy)(ryi_device *device, const ryi_copies *copies, ry_stream stream);
    /* These two are ordered likewise, and compile on first use. */
    ry_status (*scatter)(ryi_device *device, const ryi_scatter *scatter, ry_stream stream);
    ry_status (*update)(ryi_device *device, const ryi_update *update, ry_stream stream);
} ryi_pack_ops;

#endif
