/* Operands of one-line calls, which may each be in host or device memory. */
#ifndef RYI_OPERANDS_H
#define RYI_OPERANDS_H

#include "runtime/runtime.h"

typedef struct ryi_operand {
    const char *name;
    const void *given; /* May be NULL only when `bytes` is 0. */
    size_t bytes;
    bool read, written;
    void *pointer; /* Set by begin: `given`, or its copy on the GPU. */
} ryi_operand;

typedef struct ryi_operands {
    ryi_operand *list;
    int count;
    ry_stream stream;   /* Set by begin: the thread's stream. */
    ryi_device *device; /* Set by begin: where to do the work. */
} ryi_operands;

/*
 * Chooses the host when every operand is there, and otherwise the GPU, to which the host's operands are
 * then staged. Whatever it returns, pass the outcome of the work to ryi_operands_end.
 */
ry_status ryi_operands_begin(ry_runtime *rt, ryi_operands *operands);

/* Copies staged results back if `status` is RY_OK, and releases the copies. It does not wait for the stream.
 */
ry_status ryi_operands_end(const ryi_operands *operands, ry_status status);

#endif
