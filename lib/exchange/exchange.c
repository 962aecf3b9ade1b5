/* Runs an exchange: writes each part straight into the peers that allow it, and hands on the rest. */
#include "backend/pack.h"
#include "base/size.h"
#include "exchange/transport.h"

#include <inttypes.h>
#include <string.h>

/* What a node receives past this has left the cache before it is read, so its stores may bypass it. */
enum { CACHE_BYTES = 32 << 20 };

ry_status ryi_exchange_create(ryi_transport *transport, int64_t element_bytes, int64_t fields,
                              const ry_box *from, const ry_box *to, int buffer, ryi_exchange **exchange)
{
    const int rank = transport->comm->rank, ranks = transport->comm->size;
    ryi_exchange *made;
    RYI_NEW(made, 1);
    *made = (ryi_exchange){transport, transport->exchanges, element_bytes, fields, .buffer = buffer};
    transport->exchanges = made;
    RYI_NEW(made->targets, ranks);
    RYI_NEW(made->from, 2 * (size_t)ranks);
    made->to = made->from + ranks;
    memcpy(made->from, from, (size_t)ranks * sizeof *from);
    memcpy(made->to, to, (size_t)ranks * sizeof *to);
    int64_t points = 0;
    for (int peer = 0; peer < ranks; peer++)
        points = ryi_max(points, ryi_max(ry_box_points(&from[peer]), ry_box_points(&to[peer])));
    RYI_TRY(ryi_size_multiply(points * element_bytes, fields, "a rank's fields", &made->largest_bytes));
    /* Each rank starts with a different peer. */
    for (int turn = 1; turn <= ranks; turn++)
        if (ryi_exchange_bytes_between(made, rank, (rank + turn) % ranks) != 0)
            made->targets[made->target_count++] = (rank + turn) % ranks;
    ryi_transport_reserve(transport, buffer, (size_t)(ry_box_points(&to[rank]) * element_bytes * fields));
    *exchange = made;
    return RY_OK;
}

int64_t ryi_exchange_bytes_between(const ryi_exchange *exchange, int sender, int receiver)
{
    const ry_box shared = ryi_box_meet(&exchange->from[sender], &exchange->to[receiver]);
    return ry_box_points(&shared) * exchange->element_bytes * exchange->fields;
}

static ryi_pitches packed_pitches(const ryi_exchange *exchange, const ry_box *box)
{
    const int64_t row = box->extents[2] * exchange->element_bytes;
    return (ryi_pitches){row, box->extents[1] * row};
}

static ryi_spot spot_within(const ryi_exchange *exchange, ryi_spot array, const ry_box *whole,
                            const ry_box *box)
{
    array.start +=
        ryi_row_offset(array.pitches, box->start[0] - whole->start[0], box->start[1] - whole->start[1]) +
        (box->start[2] - whole->start[2]) * exchange->element_bytes;
    return array;
}

ryi_spot ryi_spot_packed(const ryi_exchange *exchange, char *array, const ry_box *whole, int64_t field,
                         const ry_box *box)
{
    const ryi_pitches pitches = packed_pitches(exchange, whole);
    array += field * whole->extents[0] * pitches.plane;
    return spot_within(exchange, (ryi_spot){array, pitches}, whole, box);
}

ryi_spot ryi_spot_in_part(const ryi_exchange *exchange, const ryi_box_part *part, const ry_box *box)
{
    return spot_within(exchange, (ryi_spot){(char *)part->data, part->pitches}, &part->box, box);
}

ryi_spot ryi_spot_in_buffer(const ryi_exchange *exchange, int rank, int64_t field, const ry_box *box)
{
    const ryi_transport *transport = exchange->transport;
    char *buffer = transport->peers[rank].block.start + transport->cards[rank].offsets[exchange->buffer];
    return ryi_spot_packed(exchange, buffer, &exchange->to[rank], field, box);
}

void ryi_exchange_flush(ryi_exchange *exchange)
{
    ryi_device *device = exchange->transport->device;
    if (exchange->status == RY_OK && exchange->copies.count != 0) {
        ryi_talk_begin(device, exchange->stream);
        exchange->status = device->backend->pack->copy(device, &exchange->copies, exchange->stream);
        ryi_talk_end();
    }
    exchange->copies.count = 0;
    exchange->copies.past_cache = false;
}

void ryi_exchange_copy(ryi_exchange *exchange, ryi_spot to, ryi_spot from, const ry_box *box)
{
    ryi_copies *copies = &exchange->copies;
    if (copies->count == RYI_MOST_COPIES) {
        const bool past_cache = copies->past_cache;
        ryi_exchange_flush(exchange);
        copies->past_cache = past_cache;
    }
    copies->list[copies->count++] = (ryi_rows){to.start,
                                               from.start,
                                               to.pitches,
                                               from.pitches,
                                               box->extents[0],
                                               box->extents[1],
                                               box->extents[2] * exchange->element_bytes};
}

void ryi_exchange_wait(ryi_exchange *exchange)
{
    ryi_device *device = exchange->transport->device;
    ryi_exchange_flush(exchange);
    if (exchange->status == RY_OK)
        exchange->status = device->backend->stream->finish(device, exchange->stream);
}

void ryi_exchange_begin(ryi_exchange *exchange, ry_stream stream)
{
    ryi_transport *transport = exchange->transport;
    exchange->stream = stream;
    exchange->status = RY_OK;
    exchange->points_sent = 0;
    if (transport->busy_buffer == exchange->buffer) {
        ryi_exchange_wait(exchange);
        ryi_exchange_note(exchange, RYI_MPI(MPI_Barrier, transport->comm->handle));
    }
    transport->busy_buffer = exchange->buffer;
    if (transport->way != NULL)
        transport->way->begin(exchange);
}

static ry_status check_part(const ryi_exchange *exchange, const ryi_box_part *part)
{
    const ry_box inside = ryi_box_meet(&part->box, &exchange->from[exchange->transport->comm->rank]);
    RYI_REQUIRE(ry_box_points(&inside) == ry_box_points(&part->box) && part->field >= 0 &&
                    part->field + part->fields <= exchange->fields,
                "a part of an exchange lies outside this rank's box or fields");
    return RY_OK;
}

static void send_to_targets(ryi_exchange *exchange, const ryi_box_part *part, bool direct)
{
    const ryi_transport *transport = exchange->transport;
    for (int i = 0; i < exchange->target_count; i++) {
        const int peer = exchange->targets[i];
        const ry_box shared = ryi_box_meet(&part->box, &exchange->to[peer]);
        if (transport->peers[peer].direct != direct || ry_box_points(&shared) == 0)
            continue;
        ryi_box_part one = *part;
        for (; one.field < part->field + part->fields && exchange->status == RY_OK; one.field++) {
            one.data = (const char *)part->data + (one.field - part->field) * part->field_pitch;
            if (direct)
                ryi_exchange_copy(exchange, ryi_spot_in_buffer(exchange, peer, one.field, &shared),
                                  ryi_spot_in_part(exchange, &one, &shared), &shared);
            else
                ryi_exchange_note(exchange, transport->way->send(exchange, peer, &one, &shared));
        }
    }
}

void ryi_exchange_send(ryi_exchange *exchange, const ryi_box_part *part)
{
    const ryi_way *way = exchange->transport->way;
    if (exchange->status != RY_OK || ry_box_points(&part->box) == 0)
        return;
    ryi_box_part full = *part;
    full.fields = ryi_max(part->fields, 1);
    if (part->pitches.row == 0 && part->pitches.plane == 0)
        full.pitches = packed_pitches(exchange, &part->box);
    exchange->status = check_part(exchange, &full);
    exchange->points_sent += ry_box_points(&full.box) * full.fields;
    /* The slower way starts first. */
    if (way != NULL) {
        send_to_targets(exchange, &full, false);
        ryi_exchange_note(exchange, way->end_part(exchange));
    }
    exchange->copies.past_cache =
        exchange->largest_bytes >= CACHE_BYTES / (exchange->transport->neighbours + 1);
    send_to_targets(exchange, &full, true);
    ryi_exchange_flush(exchange);
}

ry_status ryi_exchange_finish(ryi_exchange *exchange, ry_status status)
{
    const ryi_transport *transport = exchange->transport;
    const int64_t points = ry_box_points(&exchange->from[transport->comm->rank]) * exchange->fields;
    ryi_exchange_note(exchange, status);
    if (exchange->status == RY_OK && exchange->points_sent != points)
        exchange->status =
            RYI_FAIL(RY_ERR_STATE, "an exchange was given %" PRId64 " of its %" PRId64 " points",
                     exchange->points_sent, points);
    if (transport->way != NULL)
        ryi_exchange_note(exchange, transport->way->finish(exchange));
    /* Even after a failure, no write may land in a peer's buffer later than this. */
    ryi_exchange_note(exchange,
                      transport->device->backend->stream->finish(transport->device, exchange->stream));
    /* The agreement is also the barrier that tells each rank that its buffer is complete. */
    return ryi_transport_agree(transport, exchange->status);
}

ry_status ryi_exchange_fetch(ryi_exchange *exchange, const ryi_box_part *part, ry_stream stream)
{
    exchange->stream = stream;
    exchange->status = check_part(exchange, part);
    for (int i = 0; i < exchange->target_count; i++) {
        const int peer = exchange->targets[i];
        const ry_box shared = ryi_box_meet(&part->box, &exchange->to[peer]);
        for (int64_t field = 0; field < part->fields && ry_box_points(&shared) != 0; field++) {
            ryi_spot to = ryi_spot_in_part(exchange, part, &shared);
            to.start += field * part->field_pitch;
            ryi_exchange_copy(exchange, to, ryi_spot_in_buffer(exchange, peer, part->field + field, &shared),
                              &shared);
        }
    }
    ryi_exchange_flush(exchange);
    return exchange->status;
}
