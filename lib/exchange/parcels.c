/* Sends parcels of known sizes, as MPI messages or through a team of GPUs. */
#include "exchange/parcels.h"

#include "exchange/transport.h"

enum { PARCEL_TAG = 3 };

void ryi_parcels_link(ryi_transport *transport, int peer)
{
    transport->peers[peer].linked = true;
}

void ryi_parcels_reserve(ryi_transport *transport, size_t bytes)
{
    transport->parcel_bytes = bytes;
}

char *ryi_parcels_staging(const ryi_transport *transport)
{
    return transport->staging;
}

bool ryi_parcels_are_pinned(const ryi_transport *transport)
{
    return transport->staging_kind == RYI_MEMORY_PINNED;
}

bool ryi_parcels_is_direct(const ryi_transport *transport, int peer)
{
    return transport->peers[peer].direct;
}

char *ryi_parcels_window(const ryi_transport *transport, int peer)
{
    return transport->peers[peer].block.start;
}

static ryi_team_message message(const ryi_transport *transport, int peer, int64_t offset, int64_t bytes)
{
    return (ryi_team_message){peer, bytes != 0 ? transport->staging + offset : NULL, (size_t)bytes};
}

/* It is safe to await even if the call that is given it fails. */
static MPI_Request *next_request(ryi_transport *transport)
{
    MPI_Request *request = &transport->requests[transport->parcels_posted++];
    *request = MPI_REQUEST_NULL;
    return request;
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): requests are awaited in another function. */
static ry_status start_pair(ryi_transport *transport, ryi_team_message out, ryi_team_message in,
                            ry_stream stream)
{
    MPI_Comm comm = transport->comm->handle;
    if (transport->team != NULL && (out.bytes != 0 || in.bytes != 0))
        return transport->device->backend->team->send_receive(transport->team, out, in, stream);
    const ry_status received = in.bytes != 0 ? RYI_MPI(MPI_Irecv, in.data, (int)in.bytes, MPI_BYTE, in.peer,
                                                       PARCEL_TAG, comm, next_request(transport))
                                             : RY_OK;
    const ry_status sent = out.bytes != 0 ? RYI_MPI(MPI_Isend, out.data, (int)out.bytes, MPI_BYTE, out.peer,
                                                    PARCEL_TAG, comm, next_request(transport))
                                          : RY_OK;
    return received != RY_OK ? received : sent;
}

ry_status ryi_parcels_post(ryi_transport *transport, const ryi_parcel *parcels, ry_stream stream,
                           ry_status status)
{
    const int rank = transport->rank, ranks = transport->ranks;
    if (transport->way == NULL)
        return status;
    if (status == RY_OK)
        status = transport->device->backend->stream->finish(transport->device, stream);
    /* A rank whose GPU has failed could not answer, and its peers' streams would never end. */
    if (transport->team != NULL)
        RYI_TRY(ryi_transport_agree(transport, status));
    for (int turn = 1; turn < ranks; turn++) {
        const int to = (rank + turn) % ranks, from = (rank + ranks - turn) % ranks;
        const ry_status started =
            start_pair(transport, message(transport, to, parcels[to].out_offset, parcels[to].out_bytes),
                       message(transport, from, parcels[from].in_offset, parcels[from].in_bytes), stream);
        status = status != RY_OK ? status : started;
    }
    return status;
}

ry_status ryi_parcels_await(ryi_transport *transport)
{
    ry_status status = RY_OK;
    while (transport->parcels_posted > 0) {
        const ry_status awaited =
            RYI_MPI(MPI_Wait, &transport->requests[--transport->parcels_posted], MPI_STATUS_IGNORE);
        status = status != RY_OK ? status : awaited;
    }
    return status;
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */
