/* f16 and bf16 to and from double, for the C compiler and NVRTC. The rounding mode plays no part. */
#ifndef RYI_HALF_H
#define RYI_HALF_H

#include "base/portable.h"

/* Bits of the stored fraction. With the sign, the rest of the 16 are the exponent. */
enum { RYI_F16_FRACTION = 10, RYI_BF16_FRACTION = 7 };

/* Rounds once, to nearest even. What is too large becomes infinite, and a NaN stays one. */
static inline uint16_t ryi_half_of(double value, int fraction_bits)
{
    const uint64_t hidden = (uint64_t)1 << 52;
    const int special = 0x7fff >> fraction_bits, bias = special / 2;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    const int sign = (int)(bits >> 48) & 0x8000, exponent = ((int)(bits >> 52) & 0x7ff) - 1023 + bias;
    if (exponent >= special) {
        const bool is_nan = bits << 1 > hidden * 0xffe;
        return (uint16_t)(sign | special << fraction_bits | (is_nan ? 1 << (fraction_bits - 1) : 0));
    }
    if (exponent < -fraction_bits)
        return (uint16_t)sign;

    const int normal = exponent > 0 ? exponent : 1, dropped = 52 - fraction_bits + normal - exponent;
    const uint64_t significand = (bits & (hidden - 1)) | hidden;
    const uint64_t below_half = ((uint64_t)1 << (dropped - 1)) - 1, odd = significand >> dropped & 1;
    /* The hidden bit, and a carry out of the fraction, add to the exponent. */
    return (uint16_t)(sign |
                      (((normal - 1) << fraction_bits) + (int)((significand + below_half + odd) >> dropped)));
}

/* Exact. */
static inline double ryi_half_value(uint16_t half, int fraction_bits)
{
    const int special = 0x7fff >> fraction_bits, bias = special / 2, hidden = 1 << fraction_bits;
    const int exponent = (half & 0x7fff) >> fraction_bits, fraction = half & (hidden - 1);
    const int unit_exponent = (exponent > 0 ? exponent : 1) - bias - fraction_bits;
    const uint64_t bits = exponent == special
                              ? (uint64_t)0x7ff << 52 | (uint64_t)fraction << (52 - fraction_bits)
                              : (uint64_t)(unit_exponent + 1023) << 52;
    double unit;
    memcpy(&unit, &bits, sizeof unit);
    const double magnitude =
        exponent == special ? unit : unit * (exponent > 0 ? hidden + fraction : fraction);
    return half >> 15 ? -magnitude : magnitude;
}

static inline uint16_t ryi_f16_of(double value)
{
    return ryi_half_of(value, RYI_F16_FRACTION);
}

static inline uint16_t ryi_bf16_of(double value)
{
    return ryi_half_of(value, RYI_BF16_FRACTION);
}

static inline double ryi_f16_value(uint16_t half)
{
    return ryi_half_value(half, RYI_F16_FRACTION);
}

static inline double ryi_bf16_value(uint16_t half)
{
    return ryi_half_value(half, RYI_BF16_FRACTION);
}

#endif
