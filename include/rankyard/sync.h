/* Streams and the ordering between them. */
#ifndef RANKYARD_SYNC_H
#define RANKYARD_SYNC_H

#include "status.h"
#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Sets the stream of this thread's one-line calls on `rt`. Local, thread-safe. */
ry_status ry_set_stream(ry_runtime *rt, ry_stream stream);

#ifdef __cplusplus
}
#endif

#endif
