/*
 * The exact sum, for the host and the GPU alike.
 *
 * An accumulator is three flags (NaN, +Inf, -Inf), a spare word, and a long integer in base 2^32 whose bit
 * at position p is worth 2^(p - 1075): a double's last bit sits at its biased exponent. Digits are signed
 * 64-bit words, so accumulators merge by plain integer addition, in any order.
 */
#ifndef RYI_EXACT_H
#define RYI_EXACT_H

#include "base/portable.h"

enum { RYI_SEEN_NAN, RYI_SEEN_PLUS_INF, RYI_SEEN_MINUS_INF, RYI_FIRST_DIGIT = 4 };
enum { RYI_EXACT_WORDS = 72 };

static inline uint64_t ryi_bits(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline double ryi_double(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

#define RYI_INFINITY ryi_double(0x7ff0000000000000U)
#define RYI_NAN ryi_double(0x7ff8000000000000U)

static inline int ryi_biased_exponent(double value)
{
    return (int)(ryi_bits(value) >> 52 & 2047);
}

/* Digit `which`, from 0 to 2, of value * 2^(position % 32); it belongs at digit position / 32 + which. */
static inline int64_t ryi_digit_of(int64_t value, int position, int which)
{
    const int shift = position & 31;
    const int64_t upper = value >> (32 - shift);
    return which == 0 ? (int64_t)((uint64_t)value << shift & 0xffffffffU)
                      : (which == 1 ? upper & 0xffffffff : upper >> 32);
}

static inline void ryi_exact_add_integer(int64_t *digits, int64_t value, int position)
{
    for (int which = 0; which < 3; which++)
        RYI_ADD_SHARED(&digits[(position >> 5) + which], ryi_digit_of(value, position, which));
}

/* Any one term, slowly. */
static inline void ryi_exact_add(int64_t *accumulator, int64_t *digits, double term)
{
    const int exponent = ryi_biased_exponent(term);
    const int64_t fraction = (int64_t)(ryi_bits(term) & 0xfffffffffffffU);
    if (exponent == 2047) {
        accumulator[fraction != 0 ? RYI_SEEN_NAN : (term > 0 ? RYI_SEEN_PLUS_INF : RYI_SEEN_MINUS_INF)] = 1;
        return;
    }
    const int64_t whole = exponent != 0 ? fraction | (int64_t)1 << 52 : fraction;
    ryi_exact_add_integer(digits, term < 0 ? -whole : whole, exponent != 0 ? exponent : 1);
}

/*
 * A window takes terms whose biased exponent is at most `top`, in two levels of 51 bits. At each level,
 * adding the pivot rounds the term to an integer in the low bits of the sum; those bit patterns are added as
 * integers. What is left of the term goes to the next level, and after the last to a lower window. Every
 * step is exact, so the choice of `top` affects only speed.
 */
enum { RYI_LEVELS = 2, RYI_LOWEST_TOP = 49, RYI_HIGHEST_TOP = 2043, RYI_TOP_SLACK = 3 };

static inline int ryi_top_for(int exponent)
{
    const int top = exponent + RYI_TOP_SLACK;
    return top < RYI_LOWEST_TOP ? RYI_LOWEST_TOP : (top > RYI_HIGHEST_TOP ? RYI_HIGHEST_TOP : top);
}

static inline int ryi_level_position(int top, int level)
{
    return top + 3 - 51 * level;
}

static inline uint64_t ryi_pivot_bits(int top, int level)
{
    return (uint64_t)ryi_level_position(top, level) << 52 | (uint64_t)1 << 51;
}

/* One level, on a double or a vector of them. */
#define RYI_SPLIT(term, pivot, rounded) ((rounded) = (term) + (pivot), (term) -= (rounded) - (pivot))

/*
 * A sum of squares fills two accumulators' words, so that no square overflows or underflows. Values are in
 * three classes; the outer two are scaled by 2^576 or 2^-576, which moves their squares by 36 digits.
 */
enum { RYI_SMALL, RYI_MEDIUM, RYI_LARGE, RYI_CLASS_DIGITS = 36 };
#define RYI_SMALLEST_MEDIUM 0x1p-500
#define RYI_SMALLEST_LARGE 0x1p500

static inline int ryi_square_class(double value)
{
    const double size = fabs(value);
    return size < RYI_SMALLEST_LARGE ? (size < RYI_SMALLEST_MEDIUM && size > 0 ? RYI_SMALL : RYI_MEDIUM)
                                     : RYI_LARGE;
}

static inline int64_t *ryi_class_digits(int64_t *accumulator, int which)
{
    return &accumulator[RYI_FIRST_DIGIT + which * RYI_CLASS_DIGITS];
}

/* The scaled square of a value in class `wanted`; 0 for any other. */
static inline double ryi_class_square(double value, int wanted)
{
    const double scale = wanted == RYI_SMALL ? 0x1p576 : (wanted == RYI_LARGE ? 0x1p-576 : 1);
    const double scaled = (ryi_square_class(value) == wanted ? value : 0) * scale;
    return scaled * scaled;
}

/*
 * A word after one round of carrying, given the word below it. The result is within 2^32, which leaves room
 * for 2^31 additions. Small words carry nothing, so this may run across flags and neighbouring accumulators.
 */
static inline int64_t ryi_carried(int64_t word, int64_t below)
{
    return (int32_t)word + ((below - (int32_t)below) >> 32);
}

static inline bool ryi_is_negative(const int64_t *words, int low, int high)
{
    int64_t carry = 0;
    for (int i = low; i <= high; i++)
        carry = (carry + words[i]) >> 32;
    return carry < 0;
}

/* The magnitude's leading 64 bits, the last one set if any lower bit is, and that last bit's position. */
static inline uint64_t ryi_leading_bits(const int64_t *words, int low, int high, bool negative, int *position)
{
    int64_t carry = 0;
    uint64_t recent = 0, older = 0, head = 0, next = 0, rest = 0;
    for (int i = low; i <= high || carry != 0; i++) {
        if (i <= high)
            carry += negative ? -words[i] : words[i];
        const uint64_t digit = (uint64_t)carry & 0xffffffffU;
        carry >>= 32;
        if (digit != 0) {
            head = digit << 32 | recent >> 32;
            next = recent << 32;
            rest = older;
            *position = 32 * (i - RYI_FIRST_DIGIT - 1);
        }
        older |= recent & 0xffffffffU;
        recent = digit << 32 | recent >> 32;
    }
    if (head == 0)
        return 0;
    const int shift = RYI_LEADING_ZEROS(head);
    *position -= shift;
    return head << shift | next >> 1 >> (63 - shift) | ((next << shift | rest) != 0);
}

/* The same as scalbn, and mostly without its cost. */
static inline double ryi_scaled(double value, int exponent)
{
    return exponent > -1023 && exponent < 1024 ? value * ryi_double((uint64_t)(exponent + 1023) << 52)
                                               : scalbn(value, exponent);
}

/*
 * The sum rounded once, or the root of a sum of squares that was rounded once. Digits outside words `low` to
 * `high` are zero.
 */
static inline double ryi_exact_value(const int64_t *words, int low, int high, bool squares)
{
    if (words[RYI_SEEN_NAN] != 0 || (words[RYI_SEEN_PLUS_INF] != 0 && words[RYI_SEEN_MINUS_INF] != 0))
        return RYI_NAN;
    if (words[RYI_SEEN_PLUS_INF] != 0 || words[RYI_SEEN_MINUS_INF] != 0)
        return words[RYI_SEEN_PLUS_INF] != 0 ? RYI_INFINITY : -RYI_INFINITY;
    const bool negative = ryi_is_negative(words, low, high);
    int position = 0;
    const double leading = (double)ryi_leading_bits(words, low, high, negative, &position);
    if (!squares)
        return ryi_scaled(negative ? -leading : leading, position - 1075);
    const int exponent = position - 1075 - 32 * RYI_CLASS_DIGITS;
    return ryi_scaled(sqrt((exponent & 1) != 0 ? 2 * leading : leading), exponent >> 1);
}

#endif
