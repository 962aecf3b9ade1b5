/* The tests' own reading of the element types. */
#include "tests/gemm/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const number_type number_types[NUMBER_TYPES] = {
    {RY_F32, RY_CF32, 32, 24, true},  {RY_F64, RY_CF64, 64, 53, true}, {RY_F16, RY_CF16, 16, 11, true},
    {RY_BF16, RY_CBF16, 16, 8, true}, {RY_S4, RY_CS4, 4, 0, true},     {RY_S8, RY_CS8, 8, 0, true},
    {RY_S16, RY_CS16, 16, 0, true},   {RY_S32, RY_CS32, 32, 0, true},  {RY_S64, RY_CS64, 64, 0, true},
    {RY_U4, RY_CU4, 4, 0, false},     {RY_U8, RY_CU8, 8, 0, false},    {RY_U16, RY_CU16, 16, 0, false},
    {RY_U32, RY_CU32, 32, 0, false},  {RY_U64, RY_CU64, 64, 0, false}, {RY_B1, RY_TYPE_INVALID, 1, 0, false}};

const number_type *number_type_of(ry_type type)
{
    for (const number_type *t = number_types; t < number_types + NUMBER_TYPES; t++)
        if (t->real == type || t->twin == type)
            return t;
    abort();
}

int number_parts(ry_type type)
{
    return number_type_of(type)->real == type ? 1 : 2;
}

static int exponent_bias(const number_type *type)
{
    return (1 << (type->bits - type->precision - 1)) - 1;
}

uint64_t number_word(long double value)
{
    return value < 0 ? 0 - (uint64_t)-value : (uint64_t)value;
}

long double number_wrap(const number_type *type, uint64_t word)
{
    const uint64_t mask = UINT64_MAX >> (64 - type->bits), low = word & mask;
    return type->is_signed && low > mask / 2 ? -(long double)(mask - low) - 1 : (long double)low;
}

static long double half_value(const number_type *type, unsigned word)
{
    const int fraction_bits = type->precision - 1, bias = exponent_bias(type);
    const int exponent = (int)(word & 0x7fff) >> fraction_bits;
    const long double fraction = ldexpl(word & ((1U << fraction_bits) - 1), -fraction_bits);
    long double size = exponent == 0 ? ldexpl(fraction, 1 - bias) : ldexpl(1 + fraction, exponent - bias);
    if (exponent == 2 * bias + 1)
        size = fraction == 0 ? INFINITY : NAN;
    return word >> 15 != 0 ? -size : size;
}

/* Finite magnitudes rise with their words. */
static unsigned half_word(const number_type *type, long double value)
{
    unsigned word = 0;
    for (unsigned bit = 1 << 14; bit != 0; bit /= 2)
        if (half_value(type, word | bit) <= fabsl(value))
            word |= bit;
    return value < 0 ? word | 0x8000 : word;
}

long double number_get(const number_type *type, const void *start, int64_t index)
{
    if (type->real == RY_F32)
        return ((const float *)start)[index];
    if (type->real == RY_F64)
        return ((const double *)start)[index];
    uint64_t word = 0;
    memcpy(&word, (const char *)start + index * type->bits / 8, (size_t)(type->bits + 7) / 8);
    return type->precision != 0 ? half_value(type, (unsigned)word)
                                : number_wrap(type, word >> (index * type->bits % 8));
}

void number_put(const number_type *type, void *start, int64_t index, long double value)
{
    if (type->real == RY_F32) {
        ((float *)start)[index] = (float)value;
    } else if (type->real == RY_F64) {
        ((double *)start)[index] = (double)value;
    } else {
        uint64_t word = type->precision != 0 ? half_word(type, value) : number_word(value);
        unsigned char *byte = (unsigned char *)start + index * type->bits / 8;
        if (type->bits < 8) {
            const int shift = (int)(index * type->bits % 8);
            const uint64_t mask = ((1U << type->bits) - 1) << shift;
            word = (*byte & ~mask) | (word << shift & mask);
        }
        memcpy(byte, &word, (size_t)(type->bits + 7) / 8);
    }
}

long double number_round(const number_type *type, long double value)
{
    if (type->precision == 0) {
        const long double beyond = ldexpl(1, type->bits - type->is_signed);
        return fminl(fmaxl(rintl(value), type->is_signed ? -beyond : 0), beyond - 1);
    }
    if (type->bits > 16)
        return type->bits == 32 ? (float)value : (double)value;
    if (value == 0 || !isfinite(value))
        return value;
    const int bias = exponent_bias(type), exponent = ilogbl(value) > -bias ? ilogbl(value) : 1 - bias;
    const long double unit = ldexpl(1, exponent - type->precision + 1), nearest = rintl(value / unit) * unit;
    return fabsl(nearest) < ldexpl(2, bias) ? nearest : copysignl(INFINITY, value);
}
