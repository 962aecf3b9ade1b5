/* Strict reading of short texts, as variables hold them. */
#include "base/text.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

static ryi_text trimmed(const char *start, const char *end)
{
    while (start < end && isspace((unsigned char)*start))
        start++;
    while (start < end && isspace((unsigned char)end[-1]))
        end--;
    return (ryi_text){start, (int)(end - start)};
}

ryi_text ryi_text_of(const char *string)
{
    return trimmed(string, string + strnlen(string, INT_MAX));
}

bool ryi_text_split(ryi_text *rest, char separator, ryi_text *piece)
{
    if (rest->start == NULL)
        return false;
    const char *end = rest->start + rest->length;
    const char *found = memchr(rest->start, separator, (size_t)rest->length);
    *piece = trimmed(rest->start, found != NULL ? found : end);
    *rest = found != NULL ? (ryi_text){found + 1, (int)(end - found - 1)} : (ryi_text){NULL, 0};
    return true;
}

/* Not tolower: in a Turkish locale, I is not the capital of i. */
static int lower_case(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

bool ryi_text_equals(ryi_text text, ryi_text other)
{
    bool equal = text.length == other.length;
    for (int i = 0; equal && i < text.length; i++)
        equal = lower_case(text.start[i]) == lower_case(other.start[i]);
    return equal;
}

bool ryi_text_number(ryi_text text, int64_t largest, int64_t *number)
{
    int64_t value = 0;
    for (int i = 0; i < text.length; i++)
        if (!isdigit((unsigned char)text.start[i]) || __builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, text.start[i] - '0', &value))
            return false;
    if (text.length == 0 || value > largest)
        return false;
    *number = value;
    return true;
}
