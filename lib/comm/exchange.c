/* Moves an array between two layouts, in either direction, by MPI messages. */
#include "comm/exchange.h"

#include "backend/pack.h"
#include "base/size.h"

#include <stdlib.h>

/* MPI counts in int. */
enum { MESSAGE_BYTES = 1 << 30, BUFFER_ALIGNMENT = 256 };

/* What this rank's box in one layout shares with a peer's box in the other. */
typedef struct piece {
    int peer;
    int64_t planes, rows, row_bytes, bytes;
    int64_t offset; /* In this rank's array. */
    bool buffered;  /* Else MPI works on the array itself. */
    int64_t buffer_offset;
    int messages;
    MPI_Request *requests; /* One for each message. */
} piece;

/* This rank's array in one layout. */
typedef struct side {
    ryi_pitches pitches;
    piece own; /* What stays on this rank. */
    piece *pieces;
    int count;
} side;

struct ryi_exchange {
    const ryi_transport *transport;
    side sides[2];
    int64_t buffer_bytes;
};

/* Open MPI and MPICH have this call; an MPI without it is taken not to be CUDA-aware. */
__attribute__((weak)) int MPIX_Query_cuda_support(void); /* NOLINT(readability-redundant-declaration) */

ryi_transport ryi_transport_of(const ryi_comm *comm, ryi_device *device)
{
    const ry_switch aware = device->options->gpu_aware_mpi;
    const bool direct = !ryi_device_is_gpu(device) || aware == RY_ON ||
                        (aware == RY_AUTO && MPIX_Query_cuda_support != NULL && MPIX_Query_cuda_support());
    return (ryi_transport){.comm = comm, .device = device, .staged = !direct, .message_bytes = MESSAGE_BYTES};
}

static ryi_memory_kind buffer_kind(const ryi_transport *transport)
{
    return transport->staged ? RYI_MEMORY_PINNED : RYI_MEMORY_DEVICE;
}

ry_status ryi_transport_open(ryi_transport *transport)
{
    if (transport->buffer_bytes == 0)
        return RY_OK;
    return transport->device->backend->memory->alloc(transport->device, buffer_kind(transport),
                                                     transport->buffer_bytes, &transport->buffer);
}

void ryi_transport_close(ryi_transport *transport)
{
    if (transport->buffer != NULL)
        transport->device->backend->memory->free(transport->device, buffer_kind(transport),
                                                 transport->buffer);
    transport->buffer = NULL;
}

static piece piece_of(const side *array, int64_t element_bytes, const ry_box *mine, const ry_box *theirs)
{
    const ry_box shared = ryi_box_meet(mine, theirs);
    if (ry_box_points(&shared) == 0)
        return (piece){0};
    return (piece){.planes = shared.extents[0],
                   .rows = shared.extents[1],
                   .row_bytes = shared.extents[2] * element_bytes,
                   .bytes = ry_box_points(&shared) * element_bytes,
                   .offset = (shared.start[0] - mine->start[0]) * array->pitches.plane +
                             (shared.start[1] - mine->start[1]) * array->pitches.row +
                             (shared.start[2] - mine->start[2]) * element_bytes};
}

static bool is_contiguous(const piece *each, ryi_pitches pitches)
{
    return ryi_row_offset(each->rows, pitches, each->planes * each->rows - 1) + each->row_bytes ==
           each->bytes;
}

static ry_status add_piece(ryi_exchange *exchange, side *array, int peer, piece added)
{
    added.peer = peer;
    added.buffered = exchange->transport->staged || !is_contiguous(&added, array->pitches);
    added.buffer_offset = exchange->buffer_bytes;
    if (added.buffered)
        exchange->buffer_bytes += ryi_ceil_div(added.bytes, BUFFER_ALIGNMENT) * BUFFER_ALIGNMENT;
    const int64_t messages = ryi_ceil_div(added.bytes, exchange->transport->message_bytes);
    added.requests = ryi_calloc((size_t)messages, sizeof(MPI_Request));
    if (added.requests == NULL)
        return RY_ERR_MEMORY;
    added.messages = (int)messages;
    array->pieces[array->count++] = added;
    return RY_OK;
}

/* The two sides list their peers in opposite turns, so that what is sent first is also awaited first. */
static ry_status add_side(ryi_exchange *exchange, int index, int64_t element_bytes, const ry_box *layout,
                          const ry_box *other)
{
    const ryi_comm *comm = exchange->transport->comm;
    const ry_box *mine = &layout[comm->rank];
    side *array = &exchange->sides[index];
    array->pitches.row = mine->extents[2] * element_bytes;
    array->pitches.plane = mine->extents[1] * array->pitches.row;
    array->own = piece_of(array, element_bytes, mine, &other[comm->rank]);
    RYI_NEW(array->pieces, comm->size);
    for (int turn = 1; turn < comm->size; turn++) {
        const int peer = (comm->rank + (index == 0 ? turn : comm->size - turn)) % comm->size;
        const piece shared = piece_of(array, element_bytes, mine, &other[peer]);
        if (shared.bytes != 0)
            RYI_TRY(add_piece(exchange, array, peer, shared));
    }
    return RY_OK;
}

ry_status ryi_exchange_create(ryi_transport *transport, int64_t element_bytes, const ry_box *first,
                              const ry_box *second, ryi_exchange **exchange)
{
    RYI_NEW(*exchange, 1);
    (*exchange)->transport = transport;
    RYI_TRY(add_side(*exchange, 0, element_bytes, first, second));
    RYI_TRY(add_side(*exchange, 1, element_bytes, second, first));
    transport->buffer_bytes = (size_t)ryi_max((int64_t)transport->buffer_bytes, (*exchange)->buffer_bytes);
    return transport->device->backend->pack->prepare(transport->device);
}

/* Where a piece lies, in an array or in the buffer. */
typedef struct place {
    char *start;
    ryi_pitches pitches;
} place;

static place in_array(const side *array, const piece *each, const void *data)
{
    return (place){(char *)data + each->offset, array->pitches};
}

static place in_buffer(const ryi_transport *transport, const piece *each)
{
    return (place){(char *)transport->buffer + each->buffer_offset,
                   {each->row_bytes, each->rows * each->row_bytes}};
}

static ry_status copy_piece(ryi_device *device, const piece *each, place to, place from, ry_stream stream)
{
    /* A GPU's copy engines cross the bus faster than its kernels. */
    if (ryi_device_is_gpu(device) && is_contiguous(each, to.pitches) && is_contiguous(each, from.pitches))
        return device->backend->memory->copy(device, to.start, from.start, (size_t)each->bytes, stream);
    const ryi_rows rows = {to.start,     from.start, to.pitches,     from.pitches,
                           each->planes, each->rows, each->row_bytes};
    return device->backend->pack->copy(device, &rows, stream);
}

/* The wait also ends earlier work on the buffer and on the array that is about to be received into. */
static ry_status pack_and_wait(const ryi_transport *transport, const side *source, const void *from,
                               ry_stream stream)
{
    for (const piece *each = source->pieces; each < source->pieces + source->count; each++)
        if (each->buffered)
            RYI_TRY(copy_piece(transport->device, each, in_buffer(transport, each),
                               in_array(source, each, from), stream));
    return transport->device->backend->stream->finish(transport->device, stream);
}

/* Only the first failure sets the message. */
static void note_mpi(ry_status *status, int code, const char *call)
{
    if (*status == RY_OK)
        *status = ryi_mpi_status(code, call);
}

static void post(const ryi_transport *transport, const side *array, const void *data, bool sending,
                 ry_status *status)
{
    for (const piece *each = array->pieces; each < array->pieces + array->count; each++) {
        char *next = (each->buffered ? in_buffer(transport, each) : in_array(array, each, data)).start;
        for (int i = 0; i < each->messages; i++) {
            const int bytes =
                (int)ryi_min(transport->message_bytes, each->bytes - i * transport->message_bytes);
            MPI_Comm comm = transport->comm->handle;
            MPI_Request *request = &each->requests[i];
            *request = MPI_REQUEST_NULL;
            if (sending)
                note_mpi(status, MPI_Isend(next, bytes, MPI_BYTE, each->peer, 0, comm, request), "MPI_Isend");
            else
                note_mpi(status, MPI_Irecv(next, bytes, MPI_BYTE, each->peer, 0, comm, request), "MPI_Irecv");
            next += bytes;
        }
    }
}

static void await(const piece *each, ry_status *status)
{
    for (int i = 0; i < each->messages; i++)
        note_mpi(status, MPI_Wait(&each->requests[i], MPI_STATUS_IGNORE), "MPI_Wait");
}

ry_status ryi_exchange_run(ryi_exchange *exchange, ry_status status, bool back, const void *from, void *to,
                           ry_stream stream)
{
    const ryi_transport *transport = exchange->transport;
    const side *source = &exchange->sides[back], *target = &exchange->sides[!back];
    if (status == RY_OK)
        status = pack_and_wait(transport, source, from, stream);
    post(transport, target, to, false, &status);
    post(transport, source, from, true, &status);
    if (status == RY_OK && source->own.bytes != 0)
        status = copy_piece(transport->device, &source->own, in_array(target, &target->own, to),
                            in_array(source, &source->own, from), stream);
    for (const piece *each = target->pieces; each < target->pieces + target->count; each++) {
        await(each, &status);
        if (status == RY_OK && each->buffered)
            status = copy_piece(transport->device, each, in_array(target, each, to),
                                in_buffer(transport, each), stream);
    }
    for (const piece *each = source->pieces; each < source->pieces + source->count; each++)
        await(each, &status);
    return status;
}

void ryi_exchange_destroy(ryi_exchange *exchange)
{
    if (exchange == NULL)
        return;
    for (size_t index = 0; index < RYI_COUNT(exchange->sides); index++) {
        const side *array = &exchange->sides[index];
        for (int i = 0; i < array->count; i++)
            free(array->pieces[i].requests);
        free(array->pieces);
    }
    free(exchange);
}
