/*
 * Integers as their residues modulo numbers of one byte, and back (Ozaki, Uchino and Imamura's second
 * scheme). Both the host and the GPU's kernels take it.
 *
 * For complex numbers every modulus has a square root r of -1. Then x + iy maps to x + ry and x - ry, and
 * both maps keep products, so a complex product costs two real ones. Each such residue is a channel.
 */
#ifndef RYI_CUDA_RESIDUES_H
#define RYI_CUDA_RESIDUES_H

#include "base/portable.h"

enum { RYI_MOST_MODULI = 17 };

/* The sums of this many products of residues, and for complex numbers their sums in pairs, fit 32 bits. */
enum { RYI_MOST_RESIDUE_TERMS = 1 << 16 };

/* The bits of the float 1.5 * 2^23. Adding a small integer to them adds it to the float. */
enum { RYI_ROUNDER_BITS = 0x4b400000 };

typedef __uint128_t ryi_wide;

/* Each pair is for the real part, then the imaginary one. */
typedef struct ryi_modulus {
    int32_t value;
    float inverse;
    uint32_t digits[2][2];  /* Eight signed bytes: what each byte of a part counts for. */
    int32_t bias[2];        /* Takes off the offset that made the part positive. */
    uint64_t weights[2][2]; /* What a residue counts for in a part of the result: low word, high word. */
    double fractions[2];    /* The same over the moduli's product. */
} ryi_modulus;

typedef struct ryi_moduli {
    ryi_modulus list[RYI_MOST_MODULI];
    uint64_t product[2];
    double radius; /* Two vectors whose norms are within this have a dot product that can be rebuilt. */
    int count;
} ryi_moduli;

/* Single precision needs only 4 bytes of a part, and 8 of a result. */
static inline uint64_t ryi_residue_offset(bool single)
{
    return (uint64_t)1 << (single ? 31 : 63);
}

static inline int32_t ryi_dot_bytes(uint32_t unsigned_bytes, uint32_t signed_bytes, int32_t sum)
{
#ifdef __CUDACC_RTC__
    asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(unsigned_bytes), "r"(signed_bytes));
#else
    for (int shift = 0; shift < 32; shift += 8)
        sum += (uint8_t)(unsigned_bytes >> shift) * (int8_t)(signed_bytes >> shift);
#endif
    return sum;
}

/* A number below 2^19 with the residue of `offset_part`, times the root if it is imaginary. */
static inline int32_t ryi_fold(const ryi_modulus *modulus, bool single, int part, uint64_t offset_part)
{
    const int32_t low = ryi_dot_bytes((uint32_t)offset_part, modulus->digits[part][0], modulus->bias[part]);
    return single ? low : ryi_dot_bytes((uint32_t)(offset_part >> 32), modulus->digits[part][1], low);
}

/* The low byte is the residue nearest 0. Floats find the quotient, as a GPU converts and divides slowly. */
static inline uint32_t ryi_residue(const ryi_modulus *modulus, int32_t folded)
{
    const float rounder = 0x1.8p23F;
    uint32_t bits = (uint32_t)(RYI_ROUNDER_BITS + folded), quotient;
    float number;
    memcpy(&number, &bits, sizeof number);
    number = fmaf(number - rounder, modulus->inverse, rounder);
    memcpy(&quotient, &number, sizeof quotient);
    return bits - quotient * (uint32_t)modulus->value;
}

/* One part of a result: a multiple of the moduli's product too large, and that multiple but for rounding. */
typedef struct ryi_rebuilt {
    ryi_wide sum;
    double multiple;
} ryi_rebuilt;

/* It wraps round. */
static inline ryi_wide ryi_wide_times(const uint64_t words[2], int64_t factor)
{
    const ryi_wide widened = (ryi_wide)factor;
    return ((ryi_wide)words[1] << 64 | words[0]) * widened;
}

/* A complex number's parts take the sum of its two channels, and their difference. */
static inline void ryi_rebuild_add(const ryi_modulus *modulus, int part, int32_t residue,
                                   ryi_rebuilt *rebuilt)
{
    rebuilt->sum += ryi_wide_times(modulus->weights[part], residue);
    rebuilt->multiple = fma((double)residue, modulus->fractions[part], rebuilt->multiple);
}

/* The sums have wrapped round, but the result fits, so it is exact until it becomes a double. */
static inline double ryi_rebuild(const ryi_moduli *moduli, bool single, ryi_rebuilt rebuilt)
{
    const ryi_wide exact = rebuilt.sum - ryi_wide_times(moduli->product, llrint(rebuilt.multiple));
    if (single)
        return (double)(int64_t)exact;
    const bool negative = exact >> 127 != 0;
    const ryi_wide size = negative ? -exact : exact;
    const double rounded = fma((double)(uint64_t)(size >> 64), 0x1p64, (double)(uint64_t)size);
    return negative ? -rounded : rounded;
}

#endif
