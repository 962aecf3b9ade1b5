/* Allocation and copies. */
#ifndef RANKYARD_MEMORY_H
#define RANKYARD_MEMORY_H

#include "status.h"
#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Allocates on the rank's GPU, or on the host with the CPU back end. Local, blocking, thread-safe. */
ry_status ry_alloc(ry_runtime *rt, size_t bytes, void **ptr);

/** Frees what ry_alloc gave. NULL is allowed. Local, blocking, thread-safe. */
ry_status ry_free(ry_runtime *rt, void *ptr);

/** Copies in any direction, after the work queued on this thread's stream. Local, blocking, thread-safe. */
ry_status ry_copy(ry_runtime *rt, void *dst, const void *src, size_t bytes);

#ifdef __cplusplus
}
#endif

#endif
