/*
 * A partial result: what one thread, block or rank knows of a program's totals. It is an array of words, all
 * zero when empty: a header, the sums, then the extremes.
 */
#ifndef RYI_PARTIAL_H
#define RYI_PARTIAL_H

#include "backend/reduce/exact.h"

enum { RYI_MOST_SUMS = 32, RYI_MOST_EXTREMES = 8 };
/* The first word is for whoever carries the partial. */
enum { RYI_WORD_CARRIER, RYI_WORD_FAILURES, RYI_WORD_ELEMENTS, RYI_HEADER_WORDS };

typedef struct ryi_layout {
    int sums; /* An exact sum of squares counts as two. */
    int extremes;
    bool exact; /* Otherwise the header's words and each sum are one double. */
} ryi_layout;

/* The largest value so far, the lowest index that has it, and another value from the same place. */
typedef struct ryi_extreme {
    uint64_t key; /* 0 when there is none. */
    int64_t index;
    double companion;
} ryi_extreme;

enum { RYI_EXTREME_WORDS = 3 };

static inline int ryi_sum_word(ryi_layout layout, int sum)
{
    return RYI_HEADER_WORDS + sum * (layout.exact ? RYI_EXACT_WORDS : 1);
}

static inline int ryi_extreme_word(ryi_layout layout, int extreme)
{
    return ryi_sum_word(layout, layout.sums) + extreme * RYI_EXTREME_WORDS;
}

static inline int ryi_partial_words(ryi_layout layout)
{
    return ryi_extreme_word(layout, layout.extremes);
}

/* A rank's extremes, then its count of elements. */
static inline int ryi_record_words(ryi_layout layout)
{
    return layout.extremes * RYI_EXTREME_WORDS + 1;
}

static inline double ryi_word_double(int64_t word)
{
    return ryi_double((uint64_t)word);
}

static inline int64_t ryi_double_word(double value)
{
    return (int64_t)ryi_bits(value);
}

static inline int64_t ryi_count_word(ryi_layout layout, int64_t count)
{
    return layout.exact ? count : ryi_double_word((double)count);
}

static inline int64_t ryi_word_count(ryi_layout layout, int64_t word)
{
    return layout.exact ? word : (int64_t)ryi_word_double(word);
}

static inline int64_t ryi_word_add(ryi_layout layout, int64_t a, int64_t b)
{
    return layout.exact ? a + b : ryi_double_word(ryi_word_double(a) + ryi_word_double(b));
}

/* Keys order as values do, with both zeros equal and NaN above all. */
static inline uint64_t ryi_key_of(double value)
{
    const uint64_t bits = ryi_bits(value + 0.0);
    return value != value ? ~(uint64_t)0 : bits ^ ((uint64_t)((int64_t)bits >> 63) | (uint64_t)1 << 63);
}

/* The key 0 gives NaN. */
static inline double ryi_value_of_key(uint64_t key)
{
    return ryi_double(key >> 63 != 0 ? key ^ (uint64_t)1 << 63 : ~key);
}

static inline ryi_extreme ryi_extreme_read(const int64_t *words)
{
    const ryi_extreme extreme = {(uint64_t)words[0], words[1], ryi_word_double(words[2])};
    return extreme;
}

static inline void ryi_extreme_write(int64_t *words, ryi_extreme extreme)
{
    words[0] = (int64_t)extreme.key;
    words[1] = extreme.index;
    words[2] = ryi_double_word(extreme.companion);
}

static inline ryi_extreme ryi_extreme_merge(ryi_extreme a, ryi_extreme b)
{
    return a.key > b.key || (a.key == b.key && a.index <= b.index) ? a : b;
}

/* Merges the partials of two neighbouring runs of elements into `merged`, which may be either. */
static inline void ryi_partial_merge(ryi_layout layout, const int64_t *first, const int64_t *second,
                                     int64_t *merged)
{
    for (int e = 0; e < layout.extremes; e++) {
        const int word = ryi_extreme_word(layout, e);
        ryi_extreme later = ryi_extreme_read(second + word);
        later.index += ryi_word_count(layout, first[RYI_WORD_ELEMENTS]);
        ryi_extreme_write(merged + word, ryi_extreme_merge(ryi_extreme_read(first + word), later));
    }
    for (int i = RYI_WORD_FAILURES; i < ryi_sum_word(layout, layout.sums); i++)
        merged[i] = ryi_word_add(layout, first[i], second[i]);
}

/* Makes room in the exact sums for 2^31 more additions. */
static inline void ryi_partial_carry(ryi_layout layout, int64_t *partial)
{
    for (int i = ryi_sum_word(layout, layout.sums) - 1; layout.exact && i > RYI_HEADER_WORDS; i--)
        partial[i] = ryi_carried(partial[i], partial[i - 1]);
}

/* Totals are the doubles that a finished partial gives to the program's last step. */
enum { RYI_EXTREME_VALUE, RYI_EXTREME_INDEX, RYI_EXTREME_COMPANION };
enum {
    RYI_TOTAL_ELEMENTS,
    RYI_FIRST_EXTREME_TOTAL,
    RYI_FIRST_SUM_TOTAL = RYI_FIRST_EXTREME_TOTAL + 3 * RYI_MOST_EXTREMES,
    RYI_MOST_TOTALS = RYI_FIRST_SUM_TOTAL + RYI_MOST_SUMS
};

/* Every total but the sums. */
static inline void ryi_partial_read_totals(ryi_layout layout, const int64_t *partial, double *totals)
{
    totals[RYI_TOTAL_ELEMENTS] = (double)ryi_word_count(layout, partial[RYI_WORD_ELEMENTS]);
    for (int e = 0; e < layout.extremes; e++) {
        const ryi_extreme best = ryi_extreme_read(partial + ryi_extreme_word(layout, e));
        double *total = &totals[RYI_FIRST_EXTREME_TOTAL + 3 * e];
        total[RYI_EXTREME_VALUE] = best.key != 0 ? ryi_value_of_key(best.key) : -RYI_INFINITY;
        total[RYI_EXTREME_INDEX] = best.key != 0 ? (double)best.index : -1;
        total[RYI_EXTREME_COMPANION] = best.key != 0 ? best.companion : 0;
    }
}

/* Processors differ in the NaNs that they make. */
static inline double ryi_canonical(double result)
{
    return result != result ? RYI_NAN : result;
}

#endif
