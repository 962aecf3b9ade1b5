/* Loads, stores and conversions of every element type, for the C compiler and NVRTC. */
#ifndef RYI_GENERAL_ELEMENT_H
#define RYI_GENERAL_ELEMENT_H

#include "base/half.h"

/* Inlined, these functions fold to a few instructions wherever the format is a constant. */
#ifdef __CUDACC_RTC__
#define RYI_FOLDED static __forceinline__
#else
#define RYI_FOLDED static inline __attribute__((always_inline))
#endif

enum { RYI_AS_UNSIGNED, RYI_AS_SIGNED, RYI_AS_FLOAT, RYI_AS_BFLOAT };

/* An element is `parts` parts of `bits` bits each. */
typedef struct ryi_format {
    int encoding, bits, parts;
} ryi_format;

/* One part. `whole` holds an integer modulo 2^64, and is 0 for floating point. */
typedef struct ryi_part {
    double real;
    uint64_t whole;
} ryi_part;

RYI_FOLDED bool ryi_is_integer(ryi_format format)
{
    return format.encoding < RYI_AS_FLOAT;
}

RYI_FOLDED int ryi_fraction_bits(ryi_format format)
{
    return format.encoding == RYI_AS_BFLOAT ? RYI_BF16_FRACTION : RYI_F16_FRACTION;
}

RYI_FOLDED ryi_part ryi_real_part(double real)
{
    const ryi_part part = {real, 0};
    return part;
}

/* The integer in the low bits of `word`. */
RYI_FOLDED ryi_part ryi_wrap(ryi_format format, uint64_t word)
{
    const int spare = 64 - format.bits;
    const uint64_t plain = word << spare >> spare;
    const int64_t extended = (int64_t)(word << spare) >> spare;
    const bool is_signed = format.encoding == RYI_AS_SIGNED;
    const ryi_part part = {is_signed ? (double)extended : (double)plain,
                           is_signed ? (uint64_t)extended : plain};
    return part;
}

/* `index` counts parts. */
RYI_FOLDED ryi_part ryi_load(ryi_format format, const void *start, int64_t index)
{
    if (!ryi_is_integer(format))
        return ryi_real_part(format.bits == 64   ? ((const double *)start)[index]
                             : format.bits == 32 ? (double)((const float *)start)[index]
                                                 : ryi_half_value(((const uint16_t *)start)[index],
                                                                  ryi_fraction_bits(format)));
    switch (format.bits) {
    case 64:
        return ryi_wrap(format, ((const uint64_t *)start)[index]);
    case 32:
        return ryi_wrap(format, ((const uint32_t *)start)[index]);
    case 16:
        return ryi_wrap(format, ((const uint16_t *)start)[index]);
    default:
        index *= format.bits;
        return ryi_wrap(format, (uint64_t)((const uint8_t *)start)[index >> 3] >> (index & 7));
    }
}

/* Other threads may be storing the rest of the byte. */
RYI_FOLDED void ryi_flip_bits(uint8_t *byte, unsigned bits)
{
#ifdef __CUDACC_RTC__
    const unsigned within = (unsigned)((uint64_t)byte & 3);
    atomicXor((unsigned *)(byte - within), bits << (8 * within));
#else
    __atomic_fetch_xor(byte, (uint8_t)bits, __ATOMIC_RELAXED);
#endif
}

RYI_FOLDED void ryi_store_word(int bits, void *start, int64_t index, uint64_t word)
{
    if (bits == 64) {
        ((uint64_t *)start)[index] = word;
    } else if (bits == 32) {
        ((uint32_t *)start)[index] = (uint32_t)word;
    } else if (bits == 16) {
        ((uint16_t *)start)[index] = (uint16_t)word;
    } else if (bits == 8) {
        ((uint8_t *)start)[index] = (uint8_t)word;
    } else {
        uint8_t *byte = (uint8_t *)start + (index * bits >> 3);
        const int shift = (int)(index * bits & 7);
        ryi_flip_bits(byte, (*byte ^ (unsigned)word << shift) & ((1U << bits) - 1) << shift);
    }
}

/* Stores the integer of an integer format that is nearest to the given one. */
RYI_FOLDED void ryi_store_saturated(ryi_format format, void *start, int64_t index, bool negative,
                                    uint64_t magnitude)
{
    const bool is_signed = format.encoding == RYI_AS_SIGNED;
    const uint64_t most = ~(uint64_t)0 >> (64 - format.bits + is_signed);
    const uint64_t limit = !negative ? most : (is_signed ? most + 1 : 0);
    const uint64_t kept = magnitude < limit ? magnitude : limit;
    ryi_store_word(format.bits, start, index, negative ? 0 - kept : kept);
}

/* Rounds to nearest even. An integer format saturates, and takes a NaN as 0. */
RYI_FOLDED void ryi_store_real(ryi_format format, void *start, int64_t index, double value)
{
    if (ryi_is_integer(format)) {
        const double size = rint(fabs(value)), beyond = 18446744073709551616.0;
        ryi_store_saturated(format, start, index, value < 0,
                            size < beyond ? (uint64_t)size : (size >= beyond ? ~(uint64_t)0 : 0));
    } else if (format.bits == 64) {
        ((double *)start)[index] = value;
    } else if (format.bits == 32) {
        ((float *)start)[index] = (float)value;
    } else {
        ((uint16_t *)start)[index] = ryi_half_of(value, ryi_fraction_bits(format));
    }
}

#endif
