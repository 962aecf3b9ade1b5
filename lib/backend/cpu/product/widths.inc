/*
 * Every kernel of one instruction set. The includer defines KERNELS (their name), TARGET, WIDEST (a vector's
 * bytes), and HEIGHT and LINES, the largest patch that its registers hold.
 */
#include "backend/cpu/product/kernels.h"

#define INLINE TARGET RYI_SPECIALISED
/* NOLINTNEXTLINE(bugprone-macro-parentheses): for a constant count, so that arrays can live in registers. */
#define UNROLLED(i, count) _Pragma("GCC unroll 16") for (int i = 0; i < (count); i++)

/* A smaller patch has too little arithmetic to hide the prefetches behind. */
enum { LEAST_PREFETCHING_BYTES = 2 * LINES * WIDEST };

/* Memory bounds a kernel that prefetches, so the registers and the straight path go to one that does not. */
#define SELDOM(condition) __builtin_expect(condition, 0)

/* GCC would otherwise work out the address of each of a patch's vectors beforehand, and spill them. */
INLINE char *in_register(char *address)
{
    __asm__("" : "+r"(address));
    return address;
}

INLINE char *start_of(const ryi_entries *sweep, const ryi_patch *patch, int operand, int entry)
{
    return sweep->entries[operand].list[entry] + (sweep->entries[operand].shift + patch->offsets[operand]);
}

INLINE void start_streams(const ryi_entries *sweep, const ryi_patch *patch, int entry, const char **streams)
{
    UNROLLED (s, RYI_STREAMS) {
        const ryi_starts *coming = &sweep->coming[patch->streams[s].operand];
        streams[s] = coming->list[entry] + (coming->shift + patch->streams[s].offset);
    }
}

INLINE void prefetch(const ryi_patch *patch, const char **streams)
{
    UNROLLED (s, RYI_STREAMS) {
        __builtin_prefetch(streams[s], 0, 2);
        streams[s] += patch->streams[s].step;
    }
}

#define PASTE(name, real, bytes) name##_##real##_##bytes
#define NAMED(name, real, bytes) PASTE(name, real, bytes)
#define OWN(name) NAMED(name, REAL, BYTES)

/* These call `each` with the parts, height and columns of every patch up to a size. */
/* clang-format off */
#define LINES_2(each, body, h) each(body, 1, h, 1) each(body, 1, h, 2) each(body, 2, h, 1)
#define LINES_4(each, body, h) LINES_2(each, body, h) each(body, 1, h, 3) each(body, 1, h, 4) each(body, 2, h, 2)
#define LINES_6(each, body, h) LINES_4(each, body, h) each(body, 1, h, 5) each(body, 1, h, 6) each(body, 2, h, 3)
#define LINES_8(each, body, h) LINES_6(each, body, h) each(body, 1, h, 7) each(body, 1, h, 8) each(body, 2, h, 4)
#define LOW_4 LINES_6
#define LOW_6 LINES_8
#define HEIGHT_2(low, high, each, body) low(each, body, 1) low(each, body, 2)
#define HEIGHT_3(low, high, each, body) HEIGHT_2(low, high, each, body) high(each, body, 3)
#define HEIGHT_4(low, high, each, body) HEIGHT_3(low, high, each, body) high(each, body, 4)
#define PATCHES(height, lines, each, body) HEIGHT_##height(LOW_##lines, LINES_##lines, each, body)
/* clang-format on */

#define KERNEL(body, parts, height, columns)                                                               \
    TARGET static void OWN(body##parts##height##columns)(const ryi_entries *sweep, const ryi_patch *patch) \
    {                                                                                                      \
        OWN(body)(sweep, patch, parts, height, columns);                                                   \
    }
#define ENTRY(body, parts, height, columns) \
    [(parts)-1][(height)-1][(columns)-1] = OWN(body##parts##height##columns),
#define SIZED_TABLE(body, height, lines) \
    PATCHES(height, lines, KERNEL, body) \
    static ryi_kernel_table OWN(body##s) = {PATCHES(height, lines, ENTRY, body)};
#define KERNEL_TABLE(body, height) SIZED_TABLE(body, height, LINES)

#define REAL float
#if WIDEST >= 64
#define BYTES 64
#include "backend/cpu/product/patch.inc"
#endif
#if WIDEST >= 32
#define BYTES 32
#include "backend/cpu/product/patch.inc"
#endif
#define BYTES 16
#include "backend/cpu/product/patch.inc"
#define BYTES 8
#include "backend/cpu/product/patch.inc"
#define BYTES 4
#include "backend/cpu/product/patch.inc"

#undef REAL
#define REAL double
#if WIDEST >= 64
#define BYTES 64
#include "backend/cpu/product/patch.inc"
#endif
#if WIDEST >= 32
#define BYTES 32
#include "backend/cpu/product/patch.inc"
#endif
#define BYTES 16
#include "backend/cpu/product/patch.inc"
#define BYTES 8
#include "backend/cpu/product/patch.inc"

#if WIDEST == 64
#define OUTERS(real) &outers_##real##_64, &outers_##real##_32, &outers_##real##_16
#elif WIDEST == 32
#define OUTERS(real) &outers_##real##_32, &outers_##real##_16
#else
#define OUTERS(real) &outers_##real##_16
#endif

const ryi_kernels KERNELS[2] = {
    {WIDEST, HEIGHT, LINES, {OUTERS(float), &outers_float_8, &outers_float_4}, &NAMED(dots, float, WIDEST)},
    {WIDEST, HEIGHT, LINES, {OUTERS(double), &outers_double_8}, &NAMED(dots, double, WIDEST)},
};
