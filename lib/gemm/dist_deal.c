/* The arithmetic of block-cyclic indices. */
#include "gemm/dist_deal.h"

#include "base/size.h"

static const int64_t ENDLESS = INT64_MAX / 2;

ryi_deal ryi_deal_of(const ry_dist_matrix *matrix, const int grid[2], int axis)
{
    const int64_t longest = ryi_max(matrix->extents[axis], 1), first = matrix->first_block[axis];
    const bool replicated = matrix->source[axis] == RY_REPLICATED;
    return (ryi_deal){.first = ryi_min(first != 0 ? first : matrix->block[axis], longest),
                      .block = ryi_min(matrix->block[axis], longest),
                      .offset = matrix->offset[axis],
                      .source = replicated ? 0 : matrix->source[axis],
                      .parts = replicated ? 1 : grid[axis],
                      .axis = axis};
}

/* The same deal, beginning at `index`, with no offset. */
static ryi_deal rest_from(ryi_deal deal, int64_t index)
{
    const int64_t past_first = deal.offset + index - deal.first;
    deal.offset = 0;
    deal.first = past_first < 0 ? -past_first : deal.block - past_first % deal.block;
    if (past_first >= 0)
        deal.source = (int)((deal.source + 1 + past_first / deal.block) % deal.parts);
    return deal;
}

bool ryi_deals_match(ryi_deal x, ryi_deal y, int64_t extent)
{
    if (x.parts == 1 || y.parts == 1)
        return x.parts == y.parts;
    x = rest_from(x, 0);
    y = rest_from(y, 0);
    return x.axis == y.axis && x.source == y.source && ryi_min(x.first, extent) == ryi_min(y.first, extent) &&
           (x.block == y.block || x.first + ryi_min(x.block, y.block) >= extent);
}

static int64_t saturated_product(int64_t a, int64_t b)
{
    int64_t product;
    return __builtin_mul_overflow(a, b, &product) || product > ENDLESS ? ENDLESS : product;
}

int ryi_deal_sole_part(ryi_deal deal, int64_t extent)
{
    const ryi_deal rest = rest_from(deal, 0);
    return deal.parts == 1 || rest.first >= extent ? rest.source : -1;
}

bool ryi_deal_is_one_round(ryi_deal deal, int64_t extent)
{
    return deal.parts == 1 ||
           rest_from(deal, 0).first + saturated_product(deal.parts - 1, deal.block) >= extent;
}

int64_t ryi_deal_period(ryi_deal deal)
{
    return deal.parts == 1 ? 1 : saturated_product(deal.block, deal.parts);
}

int64_t ryi_deal_largest(ryi_deal deal, int64_t extent)
{
    int64_t largest = 0;
    for (int part = 0; part < deal.parts; part++)
        largest = ryi_max(largest, ryi_hand_count((ryi_hand){deal, part}, (ryi_range){0, extent}));
    return largest;
}

int64_t ryi_deal_bound(ryi_deal deal, int64_t length)
{
    if (deal.parts == 1)
        return length;
    const int64_t period = ryi_deal_period(deal), excess = ryi_max(rest_from(deal, 0).first - deal.block, 0);
    return ryi_min(length, excess + length / period * deal.block + ryi_min(length % period, deal.block));
}

/* How many blocks come between the first and the part's next. */
static int turn_of(ryi_deal deal, int part)
{
    return (int)(((int64_t)part - deal.source - 1 + deal.parts) % deal.parts);
}

int64_t ryi_hand_place(ryi_hand hand, int64_t index)
{
    const ryi_deal deal = hand.deal;
    const int64_t global = deal.offset + index;
    if (deal.parts == 1)
        return global;
    const int64_t in_first = hand.part == deal.source ? ryi_min(global, deal.first) : 0;
    const int64_t rest = ryi_max(global - deal.first, 0), blocks = rest / deal.block;
    const int64_t turn = turn_of(deal, hand.part), last_turn = blocks % deal.parts;
    return in_first + (blocks / deal.parts + (turn < last_turn)) * deal.block +
           (turn == last_turn ? rest % deal.block : 0);
}

int64_t ryi_hand_count(ryi_hand hand, ryi_range range)
{
    return ryi_hand_place(hand, range.end) - ryi_hand_place(hand, range.start);
}

ryi_range ryi_hand_next(ryi_hand hand, int64_t index)
{
    if (hand.deal.parts == 1)
        return (ryi_range){index, ENDLESS};
    const ryi_deal rest = rest_from(hand.deal, index);
    if (rest.source == hand.part)
        return (ryi_range){index, index + rest.first};
    const int64_t start = index + rest.first + saturated_product(turn_of(rest, hand.part), rest.block);
    return (ryi_range){start, start + rest.block};
}

static int64_t common_multiple(int64_t a, int64_t b)
{
    if (a <= 1 || b <= 1)
        return ryi_max(ryi_max(a, b), 1);
    int64_t divisor = a;
    for (int64_t other = b, rest; other != 0; divisor = other, other = rest)
        rest = divisor % other;
    return saturated_product(a / divisor, b);
}

static int64_t block_end(ryi_deal deal, int64_t index)
{
    return deal.parts == 1 ? index : index + rest_from(deal, index).first;
}

ryi_overlap_walk ryi_overlap_begin(ryi_hand to, ryi_hand from, ryi_range range)
{
    const int64_t cycle = common_multiple(ryi_deal_period(to.deal), ryi_deal_period(from.deal));
    const int64_t start = ryi_max(block_end(to.deal, range.start), block_end(from.deal, range.start));
    const int64_t cycles = (range.end - start) / cycle;
    const bool repeats = cycle > 1 && cycles > 1;
    return (ryi_overlap_walk){.to = to,
                              .from = from,
                              .to_base = ryi_hand_place(to, range.start),
                              .from_base = ryi_hand_place(from, range.start),
                              .at = range.start,
                              .end = range.end,
                              .cycle_start = repeats ? start : range.end,
                              .cycle = repeats ? cycle : 0,
                              .cycles = cycles};
}

/* The first shared stretch from `at` on, which is empty if there is none before `limit`. */
static ryi_range next_shared(const ryi_overlap_walk *walk, int64_t at, int64_t limit)
{
    while (at < limit) {
        const ryi_range to = ryi_hand_next(walk->to, at);
        if (to.start >= limit)
            break;
        const ryi_range from = ryi_hand_next(walk->from, to.start);
        at = from.start;
        if (at < ryi_min(to.end, limit))
            return (ryi_range){at, ryi_min(ryi_min(to.end, from.end), limit)};
    }
    return (ryi_range){limit, limit};
}

bool ryi_overlap_is_empty(const ryi_overlap_walk *walk)
{
    const ryi_range shared = next_shared(walk, walk->at, walk->cycle_start + walk->cycle);
    return shared.start == shared.end;
}

/* Lets `last` take in `next` if that carries it on. */
static bool absorb(ryi_run *last, ryi_run next)
{
    const int64_t to = next.to - last->to, from = next.from - last->from;
    if (next.repeats != 1)
        return false;
    if (last->repeats == 1 && to == last->length && from == last->length) {
        last->length += next.length;
        return true;
    }
    if (next.length != last->length)
        return false;
    if (last->repeats == 1)
        last->to_stride = to, last->from_stride = from;
    if (to != last->repeats * last->to_stride || from != last->repeats * last->from_stride)
        return false;
    last->repeats++;
    return true;
}

static void append(ryi_runs *runs, ryi_run run)
{
    runs->indices += run.length * run.repeats;
    if (run.to_stride == run.length && run.from_stride == run.length)
        run.length *= run.repeats, run.repeats = 1;
    if (runs->count == 0 || !absorb(&runs->list[runs->count - 1], run))
        runs->list[runs->count++] = run;
}

bool ryi_overlap_next(ryi_overlap_walk *walk, ryi_runs *runs)
{
    const int64_t cycle_end = walk->cycle_start + walk->cycle;
    runs->indices = runs->count = 0;
    while (walk->at < walk->end && runs->count < RYI_MOST_RUNS) {
        const bool before = walk->at < walk->cycle_start, within = !before && walk->at < cycle_end;
        const int64_t limit = before ? walk->cycle_start : within ? cycle_end : walk->end;
        const ryi_range shared = next_shared(walk, walk->at, limit);
        if (shared.start != shared.end)
            append(runs, (ryi_run){.length = shared.end - shared.start,
                                   .repeats = within ? walk->cycles : 1,
                                   .to = ryi_hand_place(walk->to, shared.start) - walk->to_base,
                                   .from = ryi_hand_place(walk->from, shared.start) - walk->from_base,
                                   .to_stride = walk->cycle / walk->to.deal.parts,
                                   .from_stride = walk->cycle / walk->from.deal.parts});
        walk->at =
            within && shared.end == limit ? walk->cycle_start + walk->cycles * walk->cycle : shared.end;
    }
    return runs->count != 0;
}

int64_t ryi_overlap_count(ryi_overlap_walk walk)
{
    int64_t count = 0;
    for (ryi_runs runs; ryi_overlap_next(&walk, &runs);)
        count += runs.indices;
    return count;
}
