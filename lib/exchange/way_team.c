/*
 * Sends through a team of GPUs. A team's receiver must know each size beforehand, so the parts are gathered
 * into one piece for each peer. The staging holds one arriving piece, then all those that leave.
 */
#include "base/size.h"
#include "exchange/transport.h"

enum { ALIGNMENT = 256 };

static int64_t piece_bytes(const ryi_exchange *exchange, int peer, bool leaving)
{
    const int rank = exchange->transport->comm->rank;
    if (exchange->transport->peers[peer].direct)
        return 0;
    return ryi_exchange_bytes_between(exchange, leaving ? rank : peer, leaving ? peer : rank);
}

static int64_t aligned(int64_t bytes)
{
    return ryi_round_up(bytes, ALIGNMENT);
}

/* Returns the bytes in all, and gives any `peers` their offsets. */
static int64_t lay_out(const ryi_exchange *exchange, ryi_peer *peers)
{
    const int ranks = exchange->transport->comm->size;
    int64_t bytes = 0;
    for (int peer = 0; peer < ranks; peer++)
        bytes = ryi_max(bytes, aligned(piece_bytes(exchange, peer, false)));
    for (int peer = 0; peer < ranks; peer++) {
        if (peers != NULL)
            peers[peer].staging_offset = bytes;
        bytes += aligned(piece_bytes(exchange, peer, true));
    }
    return bytes;
}

static size_t staging_bytes(const ryi_exchange *exchange)
{
    return (size_t)lay_out(exchange, NULL);
}

static void begin(ryi_exchange *exchange)
{
    lay_out(exchange, exchange->transport->peers);
}

static ry_status gather(ryi_exchange *exchange, int peer, const ryi_box_part *part, const ry_box *shared)
{
    const ryi_transport *transport = exchange->transport;
    const ry_box piece = ryi_box_meet(&exchange->from[transport->comm->rank], &exchange->to[peer]);
    char *gathered = transport->staging + transport->peers[peer].staging_offset;
    ryi_exchange_copy(exchange, ryi_spot_packed(exchange, gathered, &piece, part->field, shared),
                      ryi_spot_in_part(exchange, part, shared), shared);
    return RY_OK;
}

static ry_status end_part(ryi_exchange *exchange)
{
    (void)exchange;
    return RY_OK;
}

static void unpack(ryi_exchange *exchange, int sender)
{
    const ryi_transport *transport = exchange->transport;
    const int rank = transport->comm->rank;
    const ry_box piece = ryi_box_meet(&exchange->from[sender], &exchange->to[rank]);
    for (int64_t field = 0; field < exchange->fields; field++)
        ryi_exchange_copy(exchange, ryi_spot_in_buffer(exchange, rank, field, &piece),
                          ryi_spot_packed(exchange, transport->staging, &piece, field, &piece), &piece);
    ryi_exchange_flush(exchange);
}

static ry_status finish(ryi_exchange *exchange)
{
    const ryi_transport *transport = exchange->transport;
    const int rank = transport->comm->rank, ranks = transport->comm->size;
    /* A rank whose GPU has failed could not answer, and its peers' streams would never end. */
    ryi_exchange_wait(exchange);
    exchange->status = ryi_transport_agree(transport, exchange->status);
    RYI_TRY(exchange->status);
    ryi_talk_begin(transport->device, exchange->stream);
    for (int turn = 1; turn < ranks; turn++) {
        const int receiver = (rank + turn) % ranks, sender = (rank + ranks - turn) % ranks;
        ryi_team_message out = {receiver, NULL, (size_t)piece_bytes(exchange, receiver, true)};
        const ryi_team_message in = {sender, transport->staging,
                                     (size_t)piece_bytes(exchange, sender, false)};
        if (out.bytes != 0)
            out.data = transport->staging + transport->peers[receiver].staging_offset;
        if (out.bytes != 0 || in.bytes != 0)
            ryi_exchange_note(exchange, transport->device->backend->team->send_receive(transport->team, out,
                                                                                       in, exchange->stream));
        if (in.bytes != 0)
            unpack(exchange, sender);
    }
    ryi_talk_end();
    ryi_wait_begin();
    ryi_exchange_wait(exchange);
    ryi_wait_end();
    return RY_OK;
}

const ryi_way ryi_way_team = {staging_bytes, begin, gather, end_part, finish};
