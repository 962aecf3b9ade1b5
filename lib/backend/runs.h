/* Copies and sums of parts of column-major matrices, as both the host and the GPU's kernels take them. */
#ifndef RYI_BACKEND_RUNS_H
#define RYI_BACKEND_RUNS_H

#include "base/portable.h"

/* `length` adjacent indices, `repeats` times over. Neither is 0. */
typedef struct ryi_run {
    int64_t length, repeats;
    int64_t to, from, to_stride, from_stride;
} ryi_run;

enum { RYI_MOST_RUNS = 32 };

typedef struct ryi_runs {
    int64_t indices; /* In all. */
    int count;
    ryi_run list[RYI_MOST_RUNS];
} ryi_runs;

/* Every listed row of every listed column; at least one. Elements are made of aligned words of 4 bytes. */
typedef struct ryi_scatter {
    char *to;
    const char *from;
    int64_t to_ld, from_ld, element_bytes;
    ryi_runs rows, columns;
} ryi_scatter;

/* to = factor to + from, where `from` may be NULL. With a factor of 0, `to` is not read. It is not empty. */
typedef struct ryi_update {
    void *to;
    const void *from;
    int64_t to_ld, from_ld, rows, columns;
    double factor[2];
    bool is_double, is_complex;
} ryi_update;

/* A real factor keeps the parts apart, so that an infinity in one does not spoil the other. */
static inline ryi_update ryi_update_simplified(ryi_update u)
{
    if (u.is_complex && u.factor[1] == 0) {
        u.is_complex = false;
        u.rows *= 2, u.to_ld *= 2, u.from_ld *= 2;
    }
    return u;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `real` is a type. */
#define RYI_DEFINE_UPDATE(name, real)                                                          \
    static inline void name(const ryi_update *u, int64_t column, int64_t first, int64_t end)   \
    {                                                                                          \
        const int64_t parts = u->is_complex ? 2 : 1;                                           \
        const real re = (real)u->factor[0], im = (real)u->factor[1];                           \
        real *to = (real *)u->to + column * u->to_ld * parts;                                  \
        const real *from = u->from ? (const real *)u->from + column * u->from_ld * parts : 0;  \
        if (u->is_complex)                                                                     \
            for (int64_t i = 2 * first; i < 2 * end; i += 2) {                                 \
                const real x = to[i], y = to[i + 1];                                           \
                to[i] = re * x - im * y + (from ? from[i] : 0);                                \
                to[i + 1] = re * y + im * x + (from ? from[i + 1] : 0);                        \
            }                                                                                  \
        else if (re != 0 && from)                                                              \
            RYI_IN_VECTORS for (int64_t i = first; i < end; i++) to[i] = re * to[i] + from[i]; \
        else                                                                                   \
            for (int64_t i = first; i < end; i++)                                              \
                to[i] = from ? from[i] : re != 0 ? re * to[i] : 0;                             \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#ifdef _OPENMP
#define RYI_IN_VECTORS _Pragma("omp simd")
#else
#define RYI_IN_VECTORS
#endif

RYI_DEFINE_UPDATE(ryi_update_floats, float)
RYI_DEFINE_UPDATE(ryi_update_doubles, double)

/* Some rows of one column of a simplified update. */
static inline void ryi_update_rows(const ryi_update *u, int64_t column, int64_t first, int64_t end)
{
    if (u->is_double)
        ryi_update_doubles(u, column, first, end);
    else
        ryi_update_floats(u, column, first, end);
}

#endif
