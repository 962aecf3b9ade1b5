/* A runtime's last collective calls, made at runtime_finalize or MPI_Finalize, whichever a rank reaches
 * first. */
#ifndef RYI_FAREWELL_H
#define RYI_FAREWELL_H

#include "runtime/runtime.h"

/* The first member of its owner's struct. */
typedef struct ryi_farewell {
    ry_runtime *rt;
    /* Starts one non-blocking call on rt->comm. */
    ry_status (*start)(struct ryi_farewell *farewell, MPI_Request *request);
    /* Takes that call's outcome, and may free the farewell. */
    void (*finish)(struct ryi_farewell *farewell, ry_status status);

    struct ryi_farewell *next;
    MPI_Request request;
    ry_status status;
} ryi_farewell;

/* Local. Comes before an agreement, so that adding cannot fail. */
ry_status ryi_farewell_prepare(void);

/* Every rank adds a runtime's farewells in the same order. */
void ryi_farewell_add(ryi_farewell *farewell);

/* Collective. Says those of the runtime's that MPI_Finalize has not. */
void ryi_farewell_say(const ry_runtime *rt);

#endif
