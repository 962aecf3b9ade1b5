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

/* Defines a function that updates element i of a column. A real factor keeps the parts apart, so that an
 * infinity in one does not spoil the other. */
#define RYI_DEFINE_UPDATE(name, real)                                                      \
    static inline void name(const ryi_update *u, real *to, const real *from, int64_t i)    \
    {                                                                                      \
        const real re = (real)u->factor[0], im = (real)u->factor[1];                       \
        const int64_t at = u->is_complex ? 2 * i : i;                                      \
        const bool reads = re != 0 || im != 0;                                             \
        const real x = reads ? to[at] : 0, y = reads && u->is_complex ? to[at + 1] : 0;    \
        to[at] = (im != 0 ? re * x - im * y : re * x) + (from ? from[at] : 0);             \
        if (u->is_complex)                                                                 \
            to[at + 1] = (im != 0 ? re * y + im * x : re * y) + (from ? from[at + 1] : 0); \
    }

RYI_DEFINE_UPDATE(ryi_update_float, float)
RYI_DEFINE_UPDATE(ryi_update_double, double)

static inline void ryi_update_element(const ryi_update *u, int64_t row, int64_t column)
{
    const int64_t parts = u->is_complex ? 2 : 1;
    const int64_t to = column * u->to_ld * parts, from = column * u->from_ld * parts;
    if (u->is_double)
        ryi_update_double(u, (double *)u->to + to, u->from ? (const double *)u->from + from : 0, row);
    else
        ryi_update_float(u, (float *)u->to + to, u->from ? (const float *)u->from + from : 0, row);
}

#endif
