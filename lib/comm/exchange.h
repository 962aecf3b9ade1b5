/* Moves an array between two layouts, in either direction, by MPI messages. */
#ifndef RYI_EXCHANGE_H
#define RYI_EXCHANGE_H

#include "backend/backend.h"
#include "comm/layout.h"

/* How messages travel. Exchanges that run one after another share one, and its buffer. */
typedef struct ryi_transport {
    const ryi_comm *comm;
    ryi_device *device;
    bool staged;           /* MPI sees only `buffer`, which is then pinned memory. */
    int64_t message_bytes; /* Longer pieces go as several messages; the same on every rank. */
    size_t buffer_bytes;
    void *buffer;
} ryi_transport;

typedef struct ryi_exchange ryi_exchange;

/* Stages a GPU's data unless the options, or else MPI itself, say that MPI can read it. */
ryi_transport ryi_transport_of(const ryi_comm *comm, ryi_device *device);

/* Allocates the buffer, once every exchange has been created. */
ry_status ryi_transport_open(ryi_transport *transport);

/* Accepts a zeroed transport. */
void ryi_transport_close(ryi_transport *transport);

/* Local, for checked layouts. On failure, an `exchange` that was set is still to be destroyed. */
ry_status ryi_exchange_create(ryi_transport *transport, int64_t element_bytes, const ry_box *first,
                              const ry_box *second, ryi_exchange **exchange);

/*
 * Collective: from the first layout to the second, or `back`. The arrays are disjoint, and `from` is kept.
 * It waits for `stream`, and may leave work on it. A rank whose `status` is already a failure still sends
 * and receives, so that none hangs; the first failure is returned, and the caller must share it.
 */
ry_status ryi_exchange_run(ryi_exchange *exchange, ry_status status, bool back, const void *from, void *to,
                           ry_stream stream);

/* Accepts NULL. */
void ryi_exchange_destroy(ryi_exchange *exchange);

#endif
