/* Strict reading of short texts, as variables hold them. */
#ifndef RYI_TEXT_H
#define RYI_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A piece of a string; not terminated. Print it with "%.*s". */
typedef struct ryi_text {
    const char *start;
    int length;
} ryi_text;

/* `string` without the white space round it. */
ryi_text ryi_text_of(const char *string);

/* Takes the next trimmed piece, up to `separator`, off `rest`. False once every piece has been taken. */
bool ryi_text_split(ryi_text *rest, char separator, ryi_text *piece);

/* Equality in any letter case. */
bool ryi_text_equals(ryi_text text, ryi_text other);

/* Reads decimal digits, and nothing else, as a number from 0 to `largest`. */
bool ryi_text_number(ryi_text text, int64_t largest, int64_t *number);

#endif
