/* Sets of CPU or GPU numbers, as plain values that can be copied and sent. */
#ifndef RYI_SET_H
#define RYI_SET_H

#include <stdbool.h>
#include <stdint.h>

/* The longest list, "1000-1001,1003-1004,...", takes under 4 bytes for each possible member. */
enum { RYI_SET_LIMIT = 4096, RYI_SET_TEXT_BYTES = 4 * RYI_SET_LIMIT };

/* Zeroed means empty. Members run from 0 to RYI_SET_LIMIT - 1. */
typedef struct ryi_set {
    uint64_t words[RYI_SET_LIMIT / 64];
} ryi_set;

static inline void ryi_set_add(ryi_set *set, int member)
{
    set->words[member / 64] |= UINT64_C(1) << member % 64;
}

static inline bool ryi_set_has(const ryi_set *set, int member)
{
    return (set->words[member / 64] >> member % 64 & 1) != 0;
}

/* The least member above `after`, which may be -1; -1 if there is none. */
int ryi_set_next(const ryi_set *set, int after);

/* NOLINTBEGIN(bugprone-macro-parentheses): `member` is declared here. */
#define RYI_SET_EACH(member, set) \
    for (int member = ryi_set_next(set, -1); (member) >= 0; (member) = ryi_set_next(set, member))
/* NOLINTEND(bugprone-macro-parentheses) */

int ryi_set_count(const ryi_set *set);
bool ryi_set_equals(const ryi_set *a, const ryi_set *b);
bool ryi_set_meets(const ryi_set *a, const ryi_set *b);
ryi_set ryi_set_common(const ryi_set *a, const ryi_set *b);
void ryi_set_include(ryi_set *set, const ryi_set *more);

/* Writes a list such as "0-5,48-53". */
void ryi_set_format(const ryi_set *set, char text[RYI_SET_TEXT_BYTES]);

#endif
