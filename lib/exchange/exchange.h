/*
 * Moves arrays from one layout to another. A transport is created, given its exchanges, and opened; then an
 * exchange is begun, sent in parts and finished, any number of times, one exchange at a time.
 */
#ifndef RYI_EXCHANGE_H
#define RYI_EXCHANGE_H

#include "backend/rows.h"
#include "exchange/layout.h"
#include "runtime/runtime.h"

enum { RYI_TRANSPORT_BUFFERS = 2 };

/* The way to each other rank, and the receiving buffers, which those ranks may write straight into. */
typedef struct ryi_transport ryi_transport;

/* One direction between two layouts. It belongs to its transport. */
typedef struct ryi_exchange ryi_exchange;

/* Some of this rank's box in the source layout, in the device's memory. */
typedef struct ryi_box_part {
    ry_box box;     /* In the whole array's coordinates. It may be empty. */
    int64_t field;  /* The first of `fields`, which lie `field_pitch` bytes apart. */
    int64_t fields; /* 0 means 1. */
    int64_t field_pitch;
    const void *data;    /* The box's first element. Those of a row are adjacent. */
    ryi_pitches pitches; /* Zeroed means packed. */
} ryi_box_part;

/*
 * Collective, inside ryi_collective_begin and _end, with one outcome for all. Allocates no buffer. `comm`
 * must stay open while the transport is used. Even on failure, `transport` is to be destroyed. With `rt`
 * NULL it needs no ryi_collective_begin, and does without the runtime's team.
 */
ry_status ryi_transport_create(ry_runtime *rt, const ryi_comm *comm, ryi_device *device,
                               ryi_transport **transport);

/* Local, for checked layouts, which are copied. Grows `buffer`, which it will receive into, to fit. */
ry_status ryi_exchange_create(ryi_transport *transport, int64_t element_bytes, int64_t fields,
                              const ry_box *from, const ry_box *to, int buffer, ryi_exchange **exchange);

/* Local. Grows `buffer` to at least `bytes`, for the caller's own use. */
void ryi_transport_reserve(ryi_transport *transport, int buffer, size_t bytes);

/* Local. The buffers and staging that opening will allocate if no way fails, or that it did allocate. */
size_t ryi_transport_bytes(const ryi_transport *transport);

/* As collective as creating, once every rank has created every exchange. */
ry_status ryi_transport_open(ryi_transport *transport);

/* Any agreement in a run. It also fails if the transport's team has, and passes that on to every rank. */
ry_status ryi_transport_agree(const ryi_transport *transport, ry_status status);

/* Aligned to 256 bytes. */
void *ryi_transport_buffer(const ryi_transport *transport, int buffer);

/* Whether every rank writes straight into every other; final once the transport is open. */
bool ryi_transport_is_direct(const ryi_transport *transport);

/* Which ways are used and why; the same on every rank. */
const char *ryi_transport_describe(const ryi_transport *transport);

/*
 * Local, but called by all ranks or none. Says that each was done with both buffers, its stream included,
 * before a collective that this rank has since left. The next exchange then begins without a barrier.
 */
void ryi_transport_mark_idle(ryi_transport *transport);

/* Local: in any order of ranks, and after MPI_Finalize too. Accepts NULL. */
void ryi_transport_destroy(ryi_transport *transport);

/*
 * Collective. Waits for `stream` and the other ranks only if the last exchange was into the same buffer.
 * Otherwise peers may write as soon as that one has finished: between two exchanges into different buffers,
 * the second's buffer is not the caller's to use.
 */
void ryi_exchange_begin(ryi_exchange *exchange, ry_stream stream);

/*
 * The parts cover this rank's box once in every field, in any order, and lie outside the receiving buffer.
 * A part is read in the stream's order, so later work on the stream may overwrite it. A failure is kept for
 * ryi_exchange_finish, and a rank that has failed may leave parts out.
 */
void ryi_exchange_send(ryi_exchange *exchange, const ryi_box_part *part);

/*
 * Collective, whatever `status` this rank has reached; agrees on it as ryi_comm_agree does. Then, for work on
 * the stream, the buffer holds this rank's box, packed, field after field.
 */
ry_status ryi_exchange_finish(ryi_exchange *exchange, ry_status status);

/*
 * The way back, on a direct transport: fills a part, with its fields and pitches given, of this rank's source
 * box from the peers' buffers, in the stream's order. Local. The ranks must meet between changing their
 * buffers and fetching, and again after it.
 */
ry_status ryi_exchange_fetch(ryi_exchange *exchange, const ryi_box_part *part, ry_stream stream);

#endif
