/*
 * One pass of a reduction program, bound by memory. The prelude gives its shape and its steps.
 *
 * Totals go from threads to a partial for each warp in shared memory, then to one for the block. Blocks add
 * their exact sums to the workspace with atomics and leave their other words in slots; the block that takes
 * the last ticket merges those and delivers.
 */
#include "backend/cuda/kernels/reduce_launch.h"
#include "backend/cuda/kernels/reduce_steps.cu"

#define LAYOUT (ryi_layout{SUMS, EXTREMES, EXACT})
#define WARPS (THREADS / 32)
#define WARP ((int)(threadIdx.x / 32))
#define LOOSE ryi_first_loose_word(LAYOUT)
#define EACH_WORD(word, first, end) \
    ROLLED                          \
    for (int word = (first) + (int)threadIdx.x; word < (end); word += THREADS)
#define IS_SQUARES(sum) ((SQUARE_SUMS >> (sum)&1) != 0)

/* A thread's totals. C has no empty arrays. */
typedef struct totals {
    window windows[SUMS + 1];
    double sums[SUMS + 1];
    ryi_extreme extremes[EXTREMES + 1];
} totals;

/* The first warp's partial becomes the block's, and has room after it for the device's scalars. */
enum { ROW_WORDS = PARTIAL_WORDS + SCALAR_WORDS };
static __shared__ int64_t partials[WARPS][ROW_WORDS];

static inline void merge_loose_in_warp(const totals *held, int64_t *mine)
{
    UNROLLED
        for (int s = 0; s < (EXACT ? 0 : SUMS); s++) {
            const double sum = warp_add_double(held->sums[s]);
            if (LANE == 0)
                mine[ryi_sum_word(LAYOUT, s)] = ryi_double_word(sum);
        }
    UNROLLED
        for (int e = 0; e < EXTREMES; e++) {
            ryi_extreme best = held->extremes[e];
            for (int other = 16; other > 0; other /= 2)
                best = ryi_extreme_merge(best, {__shfl_xor_sync(WHOLE_WARP, best.key, other),
                                                __shfl_xor_sync(WHOLE_WARP, best.index, other),
                                                __shfl_xor_sync(WHOLE_WARP, best.companion, other)});
            if (LANE == 0)
                ryi_extreme_write(mine + ryi_extreme_word(LAYOUT, e), best);
        }
}

/* Merges the warps' words from `first` on into the block's. */
static inline void merge_warps(int first)
{
    __syncthreads();
    EACH_WORD (word, first, ryi_extreme_word(LAYOUT, 0)) {
        int64_t merged = partials[0][word];
        UNROLLED
            for (int w = 1; w < WARPS; w++)
                merged = ryi_word_add(LAYOUT, merged, partials[w][word]);
        partials[0][word] = merged;
    }
    EACH_WORD (e, 0, EXTREMES) {
        const int word = ryi_extreme_word(LAYOUT, e);
        ryi_extreme best = ryi_extreme_read(&partials[0][word]);
        for (int w = 1; w < WARPS; w++)
            best = ryi_extreme_merge(best, ryi_extreme_read(&partials[w][word]));
        ryi_extreme_write(&partials[0][word], best);
    }
    __syncthreads();
}

static inline int64_t carried(int word)
{
    return ryi_carried(partials[0][word], word > RYI_HEADER_WORDS ? partials[0][word - 1] : 0);
}

static inline bool leave_and_take_ticket(int64_t *ticket, int64_t *grid, int64_t *slots)
{
    EACH_WORD (word, RYI_HEADER_WORDS, PARTIAL_WORDS) {
        if (word >= LOOSE)
            slots[(word - LOOSE) * gridDim.x + blockIdx.x] = partials[0][word];
        else if (const int64_t digit = carried(word))
            atomicAdd((uint64_t *)&grid[word], (uint64_t)digit);
    }
    __syncthreads();
    bool last = false;
    if (threadIdx.x == 0) {
        __threadfence();
        last = atomicInc((unsigned *)ticket, gridDim.x - 1) == gridDim.x - 1;
        if (last)
            __threadfence();
    }
    return __syncthreads_or(last);
}

static inline void merge_slots(const int64_t *slots)
{
    totals held = {};
    EACH_WORD (block, 0, (int)gridDim.x) {
        int64_t words[PARTIAL_WORDS];
        UNROLLED
            for (int word = LOOSE; word < PARTIAL_WORDS; word++)
                words[word] = __ldcg(&slots[(word - LOOSE) * gridDim.x + block]);
        UNROLLED
            for (int s = 0; s < (EXACT ? 0 : SUMS); s++)
                held.sums[s] += ryi_word_double(words[ryi_sum_word(LAYOUT, s)]);
        UNROLLED
            for (int e = 0; e < EXTREMES; e++)
                held.extremes[e] = ryi_extreme_merge(held.extremes[e],
                                                     ryi_extreme_read(words + ryi_extreme_word(LAYOUT, e)));
    }
    merge_loose_in_warp(&held, partials[WARP]);
    merge_warps(LOOSE);
}

/* True in the one block that then has the grid's partial. */
static inline bool merge_blocks(int64_t *workspace)
{
    int64_t *grid = workspace + 1, *slots = grid + PARTIAL_WORDS;
    if (!leave_and_take_ticket(workspace, grid, slots))
        return false;
    EACH_WORD (word, RYI_HEADER_WORDS, LOOSE)
        partials[0][word] = (int64_t)atomicExch((uint64_t *)&grid[word], 0);
    if (LOOSE < PARTIAL_WORDS)
        merge_slots(slots);
    return true;
}

/* The entries are gathered first, since every separate write to a line that the host polls costs a round
 * trip. */
static inline void mail(volatile uint64_t *mailbox, bool updates_host)
{
    static __shared__ uint64_t gathered[THREADS];
    static __shared__ int entries;
    if (threadIdx.x == 0) {
        entries = 1;
        /* Once the host has the results, it may read the vectors or hand them to MPI. */
        if (UPDATES && updates_host)
            __threadfence_system();
        else if (UPDATES && gridDim.x == 1)
            __threadfence();
    }
    __syncthreads();
    EACH_WORD (word, 0, ROW_WORDS) {
        const int64_t value = partials[0][word];
        const int32_t halves[] = {(int32_t)value,
                                  (int32_t)(((uint64_t)value - (uint64_t)(int64_t)(int32_t)value) >> 32)};
        if (value == 0)
            continue;
        int place = atomicAdd(&entries, (halves[0] != 0) + (halves[1] != 0));
        UNROLLED
            for (int half = 0; half < 2; half++) {
                if (halves[half] != 0 && place < THREADS)
                    gathered[place++] = ryi_mail_entry(word, half, halves[half]);
                else if (halves[half] != 0)
                    mailbox[place++] = ryi_mail_entry(word, half, halves[half]);
            }
    }
    __syncthreads();
    if ((int)threadIdx.x < entries)
        mailbox[threadIdx.x] = threadIdx.x == 0 ? (uint64_t)entries : gathered[threadIdx.x];
}

/* Each warp rounds a sum. */
static inline const double *finish_totals(void)
{
    static __shared__ double total[RYI_MOST_TOTALS];
    __syncthreads();
    for (int s = WARP; s < SUMS; s += WARPS) {
        if (s > 0 && IS_SQUARES(s - 1))
            continue;
        const int64_t *words = &partials[0][ryi_sum_word(LAYOUT, s)];
        const double value = EXACT ? warp_exact_value(words, IS_SQUARES(s)) : ryi_word_double(*words);
        if (LANE == 0)
            total[RYI_FIRST_SUM_TOTAL + s] = value;
    }
    if (threadIdx.x == 0)
        ryi_partial_read_totals(LAYOUT, partials[0], total);
    __syncthreads();
    return total;
}

/* Carried, as the ranks' words are about to be added. */
static inline void leave_for_team(int64_t *partial)
{
    __syncthreads();
    EACH_WORD (word, 0, PARTIAL_WORDS)
        partial[word] = word >= RYI_HEADER_WORDS && word < LOOSE ? carried(word) : partials[0][word];
    if (threadIdx.x == 0)
        partial[PARTIAL_WORDS] = partials[0][RYI_WORD_ELEMENTS];
}

/* The sums have been added; the extremes are in the ranks' records. */
static inline void take_from_team(const int64_t *partial, int ranks)
{
    EACH_WORD (word, 0, ryi_extreme_word(LAYOUT, 0))
        partials[0][word] = partial[word];
    EACH_WORD (e, 0, EXTREMES) {
        const int64_t *record = partial + PARTIAL_WORDS + 1;
        ryi_extreme best = {};
        for (int64_t rank = 0, before = 0; rank < ranks; rank++, record += ryi_record_words(LAYOUT)) {
            ryi_extreme theirs = ryi_extreme_read(record + e * RYI_EXTREME_WORDS);
            theirs.index += before;
            best = ryi_extreme_merge(best, theirs);
            before += ryi_word_count(LAYOUT, record[EXTREMES * RYI_EXTREME_WORDS]);
        }
        ryi_extreme_write(&partials[0][ryi_extreme_word(LAYOUT, e)], best);
    }
}

#define HOST_SCALAR(word, part) launch.operands[(word) + (part)].value
#define DEVICE_SCALAR(word, part) OPERAND(const double, word)[part]
#define SEND_SCALAR(place, value) partials[0][PARTIAL_WORDS + (place)] = ryi_double_word(value);
#define RESULT(place, value)        \
    ((double *)launch.out)[place] = \
        TO_TEAM && partials[0][RYI_WORD_FAILURES] != 0 ? RYI_NAN : ryi_canonical(value);

extern "C" __global__ void __launch_bounds__(THREADS) reduce(const ryi_reduce_launch launch)
{
    UNIFORMS
    totals held = {};
    int64_t *mine = partials[WARP];
    UNROLLED
        for (int word = 0; word < (HAS_RESULTS ? ROW_WORDS : 0); word += 32)
            if (word + LANE < ROW_WORDS)
                mine[word + LANE] = 0;
    __syncwarp();
    for (int64_t base = (int64_t)blockIdx.x * (ROWS * ROW_SITES); base < launch.sites;
         base += (int64_t)gridDim.x * (ROWS * ROW_SITES)) {
        const int64_t first_site = base + threadIdx.x / SITE_LANES;
        const int64_t first_element = first_site * SITE + threadIdx.x % SITE_LANES;
        const int sites_left = (int)min(launch.sites - first_site, (int64_t)(ROWS * ROW_SITES));
        /* Only the last tile needs to ask which elements are there. */
        if (launch.sites - base >= ROWS * ROW_SITES) {
            const bool whole = true;
            PASS
        } else {
            const bool whole = false;
            PASS
        }
    }
    if (!HAS_RESULTS)
        return;
    UNROLLED
        for (int s = 0; s < (EXACT ? SUMS : 0); s++)
            window_close(&held.windows[s], ryi_class_digits(ACCUMULATOR(s), IS_SQUARES(s) ? RYI_MEDIUM : 0));
    merge_loose_in_warp(&held, mine);
    merge_warps(RYI_HEADER_WORDS);
    if (gridDim.x > 1 && !merge_blocks(launch.workspace))
        return;
    if (threadIdx.x == 0)
        partials[0][RYI_WORD_ELEMENTS] = ryi_count_word(LAYOUT, launch.sites * SITE);
#if TO_HOST
    if (threadIdx.x == 0) {
        SEND_SCALARS
    }
    mail((uint64_t *)launch.out, launch.updates_host);
#elif TO_TEAM
    leave_for_team(launch.team_partial);
#else
    const double *total = finish_totals();
    if (threadIdx.x == 0) {
        FINISH
    }
#endif
}

#if TO_TEAM
extern "C" __global__ void __launch_bounds__(THREADS) finish(const ryi_reduce_launch launch)
{
    UNIFORMS
    /* It is in host memory, so it is read well before it is needed. */
    const int is_void = threadIdx.x == 0 ? *launch.team_is_void : 0;
    take_from_team(launch.team_partial, launch.team_size);
    const double *total = finish_totals();
    if (threadIdx.x == 0) {
        partials[0][RYI_WORD_FAILURES] |= is_void;
        FINISH
    }
}
#endif
