/* Chooses the way between each pair of ranks, and holds the buffers and staging that they need. */
#include "exchange/transport.h"

#include "backend/pack.h"
#include "base/size.h"
#include "runtime/team.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BUFFER_ALIGNMENT = 256 };

/* Open MPI and MPICH have this call; an MPI without it is taken not to be CUDA-aware. */
__attribute__((weak)) int MPIX_Query_cuda_support(void); /* NOLINT(readability-redundant-declaration) */

static bool mpi_takes_memory_of(const ryi_device *device)
{
    const ry_switch aware = device->options->gpu_aware_mpi;
    return !ryi_device_is_gpu(device) || aware == RY_ON ||
           (aware == RY_AUTO && MPIX_Query_cuda_support != NULL && MPIX_Query_cuda_support());
}

static ryi_rank_card *own_card(const ryi_transport *transport)
{
    return &transport->cards[transport->comm->rank];
}

static const ryi_share_ops *share_ops(const ryi_transport *transport)
{
    return transport->device->backend->share;
}

static void describe(ryi_transport *transport, const char *first, const char *second)
{
    const size_t used = strlen(transport->description);
    snprintf(transport->description + used, sizeof transport->description - used, "%s%s", first, second);
}

static ry_status swap_cards(const ryi_transport *transport)
{
    return RYI_TOGETHER(transport->comm, MPI_Allgather, MPI_IN_PLACE, 0, MPI_BYTE, transport->cards,
                        sizeof(ryi_rank_card), MPI_BYTE);
}

static ry_status introduce(const ryi_transport *transport)
{
    const ry_options *options = transport->device->options;
    ryi_rank_card *card = own_card(transport);
    ryi_comm node = {0};
    RYI_TRY(ryi_comm_open_node(transport->comm, transport->comm->rank, &node));
    card->node = transport->comm->rank;
    card->group = options->ranks_per_node != 0 ? node.rank / options->ranks_per_node : 0;
    card->circle = share_ops(transport)->circle();
    card->wanted = options->transport;
    card->on_gpu = ryi_device_is_gpu(transport->device);
    card->mpi_takes_device = mpi_takes_memory_of(transport->device);
    const ry_status status = RYI_MPI(MPI_Bcast, &card->node, 1, MPI_INT, 0, node.handle);
    ryi_comm_close(&node);
    RYI_TRY(ryi_comm_agree(transport->comm, status));
    return swap_cards(transport);
}

static bool can_be_direct(const ryi_rank_card *a, const ryi_rank_card *b)
{
    return a == b || (a->node == b->node && a->group == b->group && a->on_gpu == b->on_gpu &&
                      (a->wanted == RY_TRANSPORT_AUTO || a->wanted == RY_TRANSPORT_DIRECT));
}

/* The runtime's team numbers ranks as the runtime does. */
static ry_status seek_team(ryi_transport *transport)
{
    int likeness;
    if (transport->rt == NULL)
        return RY_OK;
    if (transport->rt->is_finalized) { /* A convolution that has outlived it is taking a multiplier. */
        transport->team = transport->rt->team;
        return RY_OK;
    }
    RYI_TRY(RYI_MPI(MPI_Comm_compare, transport->comm->handle, transport->rt->comm.handle, &likeness));
    if (likeness != MPI_IDENT && likeness != MPI_CONGRUENT)
        return RY_OK;
    return ryi_runtime_team(transport->rt, true, &transport->team);
}

/* Collective. Every rank decides from the same cards. */
static ry_status choose_way(ryi_transport *transport)
{
    const ry_transport wanted = own_card(transport)->wanted;
    bool all_gpus = true, any_gpu = false, aware = true;
    for (const ryi_rank_card *card = transport->cards; card < transport->cards + transport->comm->size;
         card++) {
        all_gpus &= card->on_gpu;
        any_gpu |= card->on_gpu;
        aware &= card->mpi_takes_device;
    }
    if (all_gpus && wanted != RY_TRANSPORT_MPI && wanted != RY_TRANSPORT_STAGED)
        RYI_TRY(seek_team(transport));
    if (any_gpu && wanted == RY_TRANSPORT_NCCL && transport->team == NULL)
        return RYI_FAIL(RY_ERR_UNSUPPORTED,
                        "RANKYARD_TRANSPORT is nccl, but NCCL is off or missing, or ranks "
                        "share a GPU; RANKYARD_NCCL=on tries it regardless");
    if (wanted == RY_TRANSPORT_MPI && !aware)
        return RYI_FAIL(RY_ERR_UNSUPPORTED,
                        "RANKYARD_TRANSPORT is mpi, but MPI is not known to take GPU memory; "
                        "use staged, or set RANKYARD_GPU_AWARE_MPI=on");
    const bool staged = any_gpu && transport->team == NULL && (wanted == RY_TRANSPORT_STAGED || !aware);
    transport->way = transport->team != NULL ? &ryi_way_team : &ryi_way_mpi;
    transport->staging_kind = staged ? RYI_MEMORY_PINNED : RYI_MEMORY_DEVICE;
    transport->way_title = transport->team != NULL ? "NCCL"
                           : staged                ? "MPI staged through pinned memory"
                           : any_gpu               ? "CUDA-aware MPI"
                                                   : "MPI messages";
    return RY_OK;
}

static ry_status choose(ryi_transport *transport)
{
    const ryi_comm *comm = transport->comm;
    const ryi_rank_card *cards = transport->cards;
    int all_direct = true;
    for (int peer = 0; peer < comm->size; peer++) {
        RYI_REQUIRE(cards[peer].wanted == cards[0].wanted, "ranks 0 and %d disagree on RANKYARD_TRANSPORT",
                    peer);
        transport->peers[peer].direct = can_be_direct(own_card(transport), &cards[peer]);
        all_direct &= transport->peers[peer].direct;
        transport->neighbours += transport->peers[peer].direct && peer != comm->rank;
    }
    int some_direct = transport->neighbours != 0;
    RYI_TRY(RYI_TOGETHER(comm, MPI_Allreduce, MPI_IN_PLACE, &some_direct, 1, MPI_INT, MPI_LOR));
    if (all_direct) {
        describe(transport, some_direct ? share_ops(transport)->title : "local copies", "");
        return RY_OK;
    }
    RYI_TRY(choose_way(transport));
    if (some_direct)
        describe(transport, share_ops(transport)->title, " within nodes, ");
    const bool forced = cards[0].wanted != RY_TRANSPORT_AUTO && cards[0].wanted != RY_TRANSPORT_DIRECT;
    describe(transport, transport->way_title, forced ? ", as RANKYARD_TRANSPORT is set" : " between nodes");
    return RY_OK;
}

static ry_status allocate_lists(ry_runtime *rt, const ryi_comm *comm, ryi_device *device,
                                ryi_transport **transport)
{
    RYI_NEW(*transport, 1);
    ryi_transport *made = *transport;
    *made = (ryi_transport){
        .rt = rt, .comm = comm, .device = device, .ranks = comm->size, .rank = comm->rank, .busy_buffer = -1};
    RYI_NEW(made->cards, comm->size);
    RYI_NEW(made->peers, comm->size);
    RYI_NEW(made->reached, 2 * (size_t)comm->size);
    made->requests = ryi_calloc(2 * (size_t)comm->size, sizeof(MPI_Request));
    return made->requests != NULL ? RY_OK : RY_ERR_MEMORY;
}

ry_status ryi_transport_create(ry_runtime *rt, const ryi_comm *comm, ryi_device *device,
                               ryi_transport **transport)
{
    const ry_status status = allocate_lists(rt, comm, device, transport);
    RYI_TRY(ryi_comm_agree(comm, status));
    RYI_TRY(status);
    RYI_TRY(introduce(*transport));
    return choose(*transport);
}

void ryi_transport_reserve(ryi_transport *transport, int buffer, size_t bytes)
{
    const size_t rounded = ryi_align(bytes, BUFFER_ALIGNMENT);
    if (rounded > transport->buffer_bytes[buffer])
        transport->buffer_bytes[buffer] = rounded;
}

static size_t staging_bytes(const ryi_transport *transport)
{
    int64_t bytes = transport->way != NULL ? (int64_t)transport->parcel_bytes : 0;
    for (const ryi_exchange *each = transport->exchanges; each != NULL && transport->way != NULL;
         each = each->next)
        bytes = ryi_max(bytes, (int64_t)transport->way->staging_bytes(each));
    return (size_t)bytes;
}

size_t ryi_transport_bytes(const ryi_transport *transport)
{
    return transport->buffer_bytes[0] + transport->buffer_bytes[1] + staging_bytes(transport);
}

static ry_status allocate(const ryi_transport *transport, ryi_memory_kind kind, size_t bytes, char **pointer)
{
    ryi_device *device = transport->device;
    void *block = NULL;
    if (bytes != 0)
        RYI_TRY(device->backend->memory->alloc(device, kind, bytes, &block));
    *pointer = block;
    return RY_OK;
}

static bool neighbours_are_in_circle(const ryi_transport *transport)
{
    const uint64_t circle = own_card(transport)->circle;
    for (int peer = 0; peer < transport->ranks; peer++)
        if (transport->peers[peer].direct && transport->cards[peer].circle != circle)
            return false;
    return circle != 0;
}

/* A failure here only sends some pairs of ranks another way. */
static ry_status offer_block(ryi_transport *transport)
{
    ryi_rank_card *card = own_card(transport);
    card->offsets[1] = transport->buffer_bytes[0];
    card->bytes = transport->buffer_bytes[0] + transport->buffer_bytes[1];
    if (transport->neighbours == 0 || card->bytes == 0)
        return RY_OK;
    RYI_TRY(share_ops(transport)->create(card->bytes, neighbours_are_in_circle(transport),
                                         &transport->peers[transport->rank].block, &card->name));
    card->shares = true;
    return RY_OK;
}

static bool is_written_to(const ryi_transport *transport, int peer)
{
    for (const ryi_exchange *each = transport->exchanges; each != NULL; each = each->next)
        if (ryi_exchange_bytes_between(each, transport->rank, peer) != 0)
            return true;
    return transport->peers[peer].linked;
}

/* A pair stays direct if each of the two reaches the other, or has nothing for it. */
static ry_status attach_peers(ryi_transport *transport, ry_status *shared)
{
    char *reaches = transport->reached, *reached_by = reaches + transport->ranks;
    RYI_TRY(swap_cards(transport));
    for (int peer = 0; peer < transport->ranks; peer++) {
        const ryi_rank_card *card = &transport->cards[peer];
        const bool needed = peer != transport->rank && is_written_to(transport, peer);
        ryi_shared_block *block = &transport->peers[peer].block;
        if (needed && transport->peers[peer].direct && card->shares) {
            const ry_status attached = share_ops(transport)->attach(&card->name, card->bytes, block);
            *shared = attached != RY_OK ? attached : *shared;
        }
        reaches[peer] = (char)(!needed || block->start != NULL);
    }
    RYI_TRY(RYI_TOGETHER(transport->comm, MPI_Alltoall, reaches, 1, MPI_CHAR, reached_by, 1, MPI_CHAR));
    for (int peer = 0; peer < transport->ranks; peer++)
        transport->peers[peer].direct &= reaches[peer] && reached_by[peer];
    return RY_OK;
}

/* Collective. The thread's message is the cause, on the `first` rank that could not share. */
static ry_status fall_back(ryi_transport *transport, int first)
{
    char cause[200], text[sizeof cause + 96];
    snprintf(cause, sizeof cause, "%s", ry_error_message());
    RYI_TRY(RYI_TOGETHER(transport->comm, MPI_Bcast, cause, sizeof cause, MPI_CHAR, first));
    if (own_card(transport)->wanted == RY_TRANSPORT_DIRECT)
        return RYI_FAIL(RY_ERR_UNSUPPORTED, "RANKYARD_TRANSPORT is direct, but on rank %d %s", first, cause);
    if (transport->way == NULL)
        RYI_TRY(choose_way(transport));
    snprintf(text, sizeof text, "; %s where that failed (rank %d: %s)", transport->way_title, first, cause);
    describe(transport, text, "");
    return RY_OK;
}

static ry_status allocate_rest(ryi_transport *transport)
{
    const ryi_rank_card *card = own_card(transport);
    if (!card->shares)
        RYI_TRY(allocate(transport, RYI_MEMORY_DEVICE, card->bytes,
                         &transport->peers[transport->rank].block.start));
    RYI_TRY(allocate(transport, transport->staging_kind, staging_bytes(transport), &transport->staging));
    return transport->exchanges != NULL ? transport->device->backend->pack->prepare(transport->device)
                                        : RY_OK;
}

ry_status ryi_transport_open(ryi_transport *transport)
{
    ry_status shared = offer_block(transport);
    const ry_status status = attach_peers(transport, &shared);
    if (own_card(transport)->shares)
        share_ops(transport)->withdraw(&own_card(transport)->name);
    RYI_TRY(status);
    int first = shared != RY_OK ? transport->rank : transport->ranks;
    RYI_TRY(RYI_TOGETHER(transport->comm, MPI_Allreduce, MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN));
    if (first != transport->ranks)
        RYI_TRY(fall_back(transport, first));
    return ryi_comm_agree(transport->comm, allocate_rest(transport));
}

ry_status ryi_transport_agree(const ryi_transport *transport, ry_status status)
{
    return ryi_team_agree(transport->team, transport->comm, status);
}

void *ryi_transport_buffer(const ryi_transport *transport, int buffer)
{
    char *block = transport->peers[transport->rank].block.start;
    return block != NULL ? block + own_card(transport)->offsets[buffer] : NULL;
}

bool ryi_transport_is_direct(const ryi_transport *transport)
{
    return transport->way == NULL;
}

const char *ryi_transport_describe(const ryi_transport *transport)
{
    return transport->description;
}

void ryi_transport_mark_idle(ryi_transport *transport)
{
    transport->busy_buffer = -1;
}

/* Every exchange ended with all writes landed, so no collective is needed here. */
static void release_memory(const ryi_transport *transport)
{
    ryi_device *device = transport->device;
    for (int peer = 0; peer < transport->ranks; peer++)
        if (peer != transport->rank && transport->peers[peer].block.start != NULL)
            share_ops(transport)->detach(&transport->peers[peer].block);
    const ryi_shared_block *block = &transport->peers[transport->rank].block;
    if (transport->cards[transport->rank].shares)
        share_ops(transport)->destroy(block);
    else if (block->start != NULL)
        device->backend->memory->free(device, RYI_MEMORY_DEVICE, block->start);
    if (transport->staging != NULL)
        device->backend->memory->free(device, transport->staging_kind, transport->staging);
}

void ryi_transport_destroy(ryi_transport *transport)
{
    if (transport == NULL)
        return;
    if (transport->peers != NULL)
        release_memory(transport);
    for (ryi_exchange *each = transport->exchanges, *next; each != NULL; each = next) {
        next = each->next;
        free(each->targets);
        free(each->from);
        free(each);
    }
    free(transport->requests);
    free(transport->reached);
    free(transport->peers);
    free(transport->cards);
    free(transport);
}
