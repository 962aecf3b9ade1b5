/* Sets of CPU or GPU numbers. */
#include "topo/set.h"

#include "base/size.h"

#include <stdio.h>
#include <string.h>

int ryi_set_next(const ryi_set *set, int after)
{
    for (int from = after + 1; from < RYI_SET_LIMIT; from = (from / 64 + 1) * 64) {
        const uint64_t rest = set->words[from / 64] >> from % 64;
        if (rest != 0)
            return from + __builtin_ctzll(rest);
    }
    return -1;
}

int ryi_set_count(const ryi_set *set)
{
    int count = 0;
    for (size_t i = 0; i < RYI_COUNT(set->words); i++)
        count += __builtin_popcountll(set->words[i]);
    return count;
}

bool ryi_set_equals(const ryi_set *a, const ryi_set *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

bool ryi_set_meets(const ryi_set *a, const ryi_set *b)
{
    for (size_t i = 0; i < RYI_COUNT(a->words); i++)
        if ((a->words[i] & b->words[i]) != 0)
            return true;
    return false;
}

ryi_set ryi_set_common(const ryi_set *a, const ryi_set *b)
{
    ryi_set common;
    for (size_t i = 0; i < RYI_COUNT(common.words); i++)
        common.words[i] = a->words[i] & b->words[i];
    return common;
}

void ryi_set_include(ryi_set *set, const ryi_set *more)
{
    for (size_t i = 0; i < RYI_COUNT(set->words); i++)
        set->words[i] |= more->words[i];
}

void ryi_set_format(const ryi_set *set, char text[RYI_SET_TEXT_BYTES])
{
    int length = 0;
    text[0] = '\0';
    for (int first = ryi_set_next(set, -1), last; first >= 0; first = ryi_set_next(set, last)) {
        for (last = first; ryi_set_next(set, last) == last + 1;)
            last++;
        length +=
            snprintf(text + length, (size_t)(RYI_SET_TEXT_BYTES - length), length > 0 ? ",%d" : "%d", first);
        if (last > first)
            length += snprintf(text + length, (size_t)(RYI_SET_TEXT_BYTES - length), "-%d", last);
    }
}
