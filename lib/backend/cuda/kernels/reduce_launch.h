/* What the host and the reduction kernels agree on. */
#ifndef RYI_REDUCE_LAUNCH_H
#define RYI_REDUCE_LAUNCH_H

#include "backend/reduce/partial.h"

/* The kernel defines this as the number that it uses, since a shorter argument is launched sooner. */
#ifndef OPERAND_WORDS
#define OPERAND_WORDS 128
#endif

typedef union ryi_operand_word {
    void *pointer;
    double value;
} ryi_operand_word;

typedef struct ryi_reduce_launch {
    int64_t sites;
    /* A ticket, a partial for the grid's exact sums, then each block's other words. Zero between launches. */
    int64_t *workspace;
    void *out;             /* The mailbox, or the results. */
    int64_t *team_partial; /* As team.h lays it out. */
    const volatile int *team_is_void;
    int team_size;
    bool updates_host;
    /* Each vector, then any scales it has; then two words for each scalar: its parts, or its address. */
    ryi_operand_word operands[OPERAND_WORDS];
} ryi_reduce_launch;

/* The words that cannot be merged by atomic addition start here. */
static inline int ryi_first_loose_word(ryi_layout layout)
{
    return layout.exact ? ryi_extreme_word(layout, 0) : RYI_HEADER_WORDS;
}

/*
 * The mailbox is mapped host memory, zero between launches, which the host polls. It carries a partial and
 * then the device's scalars. Most of their words are zero, so only the others are sent, in signed halves. An
 * entry is one atomic store that is never zero, so none needs a fence. Entry 0 is the number of entries.
 */
static inline uint64_t ryi_mail_entry(int word, int half, int32_t value)
{
    return (uint64_t)(2 * word + half) << 32 | (uint32_t)value;
}

static inline void ryi_mail_open(uint64_t entry, int64_t *words)
{
    int64_t *word = &words[entry >> 33];
    *word = (int64_t)((uint64_t)*word +
                      ((uint64_t)(int64_t)(int32_t)entry << (entry & (uint64_t)1 << 32 ? 32 : 0)));
}

#endif
