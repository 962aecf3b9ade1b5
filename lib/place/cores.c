/* Cuts a mask into even shares, each as near its rank's GPU as can be. */
#include "base/size.h"
#include "place/steps.h"

#include <stdlib.h>
#include <string.h>

/* What is dealt out: a core; with more ranks than cores, a hardware thread; with yet more, a turn on one. */
typedef struct piece {
    ryi_set cpus;
    int owner;
} piece;

typedef struct deal {
    int count, piece_count;
    piece *pieces;
    unsigned char *distances; /* For each piece, from each rank's GPU. */
    int *held;                /* Pieces, for each rank. */
} deal;

int ryi_count_cores(const ryi_node *node, const ryi_set *cpus)
{
    int count = 0;
    for (int core = 0; core < node->core_count; core++)
        count += ryi_set_meets(&node->cores[core].cpus, cpus);
    return count;
}

static void cut_cores(const ryi_node *node, const ryi_set *mask, piece *pieces)
{
    for (int core = 0; core < node->core_count; core++)
        if (ryi_set_meets(&node->cores[core].cpus, mask))
            *pieces++ = (piece){ryi_set_common(&node->cores[core].cpus, mask), -1};
}

/* Makes `count` pieces of fewer cores, splitting each core's threads between the pieces that fall on it. */
static void split_cores(piece *pieces, int cores, int count)
{
    for (int core = cores - 1; core >= 0; core--) {
        const ryi_set whole = pieces[core].cpus;
        const int first = core * count / cores, parts = (core + 1) * count / cores - first;
        const int threads = ryi_set_count(&whole);
        for (int part = 0; part < parts; part++)
            pieces[first + part] = (piece){.owner = -1};
        int cpu = -1;
        for (int turn = 0; turn < ryi_max(threads, parts); turn++) {
            cpu = ryi_set_next(&whole, turn % threads == 0 ? -1 : cpu);
            ryi_set_add(&pieces[first + turn % parts].cpus, cpu);
        }
    }
}

static unsigned char *distances_of(const deal *cards, int index)
{
    return cards->distances + (size_t)index * (size_t)cards->count;
}

static bool take_piece(const deal *cards, int rank, ryi_distance furthest)
{
    for (int i = 0; i < cards->piece_count; i++)
        if (cards->pieces[i].owner < 0 && distances_of(cards, i)[rank] <= furthest) {
            cards->pieces[i].owner = rank;
            cards->held[rank]++;
            return true;
        }
    return false;
}

/*
 * Ranks take turns, so that those which want the same cores all get some, and look further only in need.
 * Spare pieces are first offered at even steps through the ranks, so that shares end where sockets do.
 */
static void deal_pieces(const deal *cards)
{
    const int count = cards->count, each = cards->piece_count / count, spares = cards->piece_count % count;
    int spares_left = spares;
    for (ryi_distance furthest = RYI_ATTACHED; furthest <= RYI_FAR; furthest++)
        for (int round = 0; round <= each + 1; round++)
            for (int rank = 0; rank < count; rank++) {
                const bool is_offered = round > each || rank * spares % count < spares;
                const bool wants = round < each ? cards->held[rank] == round
                                                : cards->held[rank] == each && spares_left > 0 && is_offered;
                if (wants && take_piece(cards, rank, furthest))
                    spares_left -= round >= each;
            }
}

/* Turns leave shares interleaved. Sorting the owners of like pieces makes them runs, which share caches. */
static void gather_runs(const deal *cards)
{
    piece *pieces = cards->pieces;
    for (int i = 0; i < cards->piece_count; i++)
        for (int j = i + 1; j < cards->piece_count; j++)
            if (pieces[j].owner < pieces[i].owner &&
                memcmp(distances_of(cards, i), distances_of(cards, j), (size_t)cards->count) == 0) {
                const int owner = pieces[i].owner;
                pieces[i].owner = pieces[j].owner;
                pieces[j].owner = owner;
            }
}

static void measure(const ryi_node *node, const ryi_seat *seats, const deal *cards)
{
    for (int i = 0; i < cards->piece_count; i++)
        for (int rank = 0; rank < cards->count; rank++)
            if (seats[rank].gpu >= 0)
                distances_of(cards, i)[rank] =
                    (unsigned char)ryi_card_distance(&node->gpus[seats[rank].gpu], &cards->pieces[i].cpus);
}

ry_status ryi_share_cores(const ryi_node *node, const ryi_set *mask, bool toward_gpus, int count,
                          ryi_seat *seats)
{
    RYI_REQUIRE(count > 0, "there are no ranks to share the cores between");
    const int cores = ryi_count_cores(node, mask);
    const size_t pieces = (size_t)ryi_max(cores, count);
    const deal cards = {count, (int)pieces, ryi_calloc(pieces, sizeof(piece)),
                        ryi_calloc(pieces, (size_t)count), ryi_calloc((size_t)count, sizeof(int))};
    const bool allocated = cards.pieces != NULL && cards.distances != NULL && cards.held != NULL;
    if (allocated) {
        cut_cores(node, mask, cards.pieces);
        if (count > cores)
            split_cores(cards.pieces, cores, count);
        if (toward_gpus)
            measure(node, seats, &cards);
        deal_pieces(&cards);
        gather_runs(&cards);
        for (size_t i = 0; i < pieces; i++)
            ryi_set_include(&seats[cards.pieces[i].owner].cpus, &cards.pieces[i].cpus);
    }
    free(cards.pieces);
    free(cards.distances);
    free(cards.held);
    return allocated ? RY_OK : RY_ERR_MEMORY;
}
