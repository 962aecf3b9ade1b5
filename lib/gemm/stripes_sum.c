/*
 * An inner product's one message: the columns of C, or of its triangle, end to end, then a trailer. Each
 * number in the trailer is 0 or 1 on each rank, so its sums are exact in either precision.
 */
#include "backend/threads.h"
#include "base/type.h"
#include "gemm/stripes.h"

#include <string.h>

typedef struct span {
    int64_t first, count;
} span;

static span rows_of(const ryi_stripes_request *r, int64_t column)
{
    const int64_t first = r->triangle == RYI_LOWER ? column : 0;
    return (span){first, r->triangle == RYI_UPPER ? column + 1 : r->m - first};
}

static bool is_wide(const ryi_stripes_request *r)
{
    return ryi_type(r->type)->real == RY_F64;
}

static inline double get(bool wide, const void *parts, int64_t i)
{
    return wide ? ((const double *)parts)[i] : (double)((const float *)parts)[i];
}

static inline void put(bool wide, void *parts, int64_t i, double value)
{
    if (wide)
        ((double *)parts)[i] = value;
    else
        ((float *)parts)[i] = (float)value;
}

/* Where the part of a column that is in the triangle lies, among the panels. */
static const char *find_column(const ry_stripes *plan, int64_t column)
{
    const ryi_stripes_request *r = &plan->request;
    const ryi_stripes_piece *panel = &plan->pieces[column / plan->pieces[0].shape.n];
    const int64_t first = (column - panel->column) * panel->shape.ldc + rows_of(r, column).first - panel->row;
    return plan->buffers[RYI_STRIPES_MESSAGE].start + (panel->offset + first) * r->element;
}

/* What a GPU has written is in no cache, and the columns are too short for the processor to foresee. */
static const char *fetch_column(const ry_stripes *plan, int64_t column)
{
    enum { AHEAD = 2, LINE = 64, LONGEST_UNFORESEEN = 4096 };
    const ryi_stripes_request *r = &plan->request;
    const int64_t later = ryi_min(column + AHEAD, r->n - 1);
    const char *start = find_column(plan, later);
    for (int64_t at = 0; at < ryi_min(rows_of(r, later).count * r->element, LONGEST_UNFORESEEN); at += LINE)
        __builtin_prefetch(start + at);
    return find_column(plan, column);
}

/* Whether the message holds a triangle's panels as they were formed. */
static bool has_panels(const ry_stripes *plan, const ryi_stripes_call *call)
{
    return call->multiplies && plan->request.triangle != RYI_WHOLE;
}

static char *packed_column(const ry_stripes *plan, int64_t j)
{
    const ryi_stripes_request *r = &plan->request;
    const int64_t before = (rows_of(r, 0).count + rows_of(r, j - 1).count) * j / 2;
    return plan->buffers[RYI_STRIPES_MESSAGE].start + before * r->element;
}

/* Moves the panels together, leaving only the triangle. */
static void pack(const ry_stripes *plan)
{
    const ryi_stripes_request *r = &plan->request;
    for (int64_t j = 0; j < r->n; j++)
        memmove(packed_column(plan, j), fetch_column(plan, j), (size_t)(rows_of(r, j).count * r->element));
}

static uint64_t hash_scalars(const ryi_stripes_call *call)
{
    const double parts[] = {call->alpha[0], call->alpha[1], call->beta[0], call->beta[1]};
    uint64_t hash = 0;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        uint64_t bits;
        memcpy(&bits, &parts[i], sizeof bits);
        hash ^= bits;
        for (int round = 0; round < 2; round++)
            hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15;
    }
    return hash >> (64 - RYI_STRIPES_HASH_BITS);
}

ry_status ryi_stripes_sum(const ry_stripes *plan, const ryi_stripes_call *call, ry_status status)
{
    const ryi_stripes_request *r = &plan->request;
    const bool wide = is_wide(r);
    char *const message = plan->buffers[RYI_STRIPES_MESSAGE].start;
    if (status != RY_OK || !call->multiplies)
        memset(message, 0, (size_t)(ryi_stripes_summed(r) * r->element));
    if (plan->comm.size == 1)
        return status;
    if (status == RY_OK && has_panels(plan, call))
        pack(plan);
    const int64_t parts = ryi_stripes_summed(r) << ryi_type(r->type)->is_complex;
    const uint64_t hash = hash_scalars(call);
    put(wide, message, parts, status != RY_OK);
    for (int bit = 0; bit < RYI_STRIPES_HASH_BITS; bit++)
        put(wide, message, parts + 1 + bit, (double)(hash >> bit & 1));
    RYI_TRY(RYI_MPI(MPI_Allreduce, MPI_IN_PLACE, message, (int)parts + RYI_STRIPES_TRAILER,
                    wide ? MPI_DOUBLE : MPI_FLOAT, MPI_SUM, plan->comm.handle));
    if (get(wide, message, parts) != 0)
        return ryi_comm_agree(&plan->comm, status);
    for (int bit = 0; bit < RYI_STRIPES_HASH_BITS; bit++) {
        const double ranks = get(wide, message, parts + 1 + bit);
        RYI_REQUIRE(ranks == 0 || ranks == plan->comm.size, "the ranks disagree on args.alpha or args.beta");
    }
    return RY_OK;
}

/* Real scalars act on each part alone, which is faster and keeps an infinite part out of the other. */
static inline void update_parts(bool wide, double alpha, double beta, const void *sum, void *c, int64_t count)
{
    if (beta == 0) {
#pragma omp simd
        for (int64_t i = 0; i < count; i++)
            put(wide, c, i, alpha * get(wide, sum, i));
    } else {
#pragma omp simd
        for (int64_t i = 0; i < count; i++)
            put(wide, c, i, alpha * get(wide, sum, i) + beta * get(wide, c, i));
    }
}

static void update_complex(bool wide, const ryi_stripes_call *call, const void *sum, void *c, int64_t count)
{
    const double *alpha = call->alpha, *beta = call->beta;
    const bool reads_c = beta[0] != 0 || beta[1] != 0;
    for (int64_t i = 0; i < count; i += 2) {
        const double x = get(wide, sum, i), y = get(wide, sum, i + 1);
        const double u = reads_c ? get(wide, c, i) : 0, v = reads_c ? get(wide, c, i + 1) : 0;
        put(wide, c, i, (alpha[0] * x - alpha[1] * y) + (beta[0] * u - beta[1] * v));
        put(wide, c, i + 1, (alpha[0] * y + alpha[1] * x) + (beta[0] * v + beta[1] * u));
    }
}

/* Columns are dealt out in turn, since a triangle's differ in length. */
enum { DEALT_COLUMNS = 6 };

typedef struct update {
    const ry_stripes *plan;
    const ryi_stripes_call *call;
    char *c;
    int64_t ld;
} update;

static void update_share(const void *state, int share, int shares)
{
    const update u = *(const update *)state;
    const ryi_stripes_request *r = &u.plan->request;
    const double *alpha = u.call->alpha, *beta = u.call->beta;
    const bool wide = is_wide(r), is_complex = ryi_type(r->type)->is_complex;
    const bool is_packed = u.plan->comm.size > 1 || !has_panels(u.plan, u.call);
    for (int64_t hand = share; hand * DEALT_COLUMNS < r->n; hand += shares)
        for (int64_t j = hand * DEALT_COLUMNS; j < ryi_min((hand + 1) * DEALT_COLUMNS, r->n); j++) {
            const char *sum = is_packed ? packed_column(u.plan, j) : fetch_column(u.plan, j);
            const span rows = rows_of(r, j);
            char *column = u.c + (j * u.ld + rows.first) * r->element;
            const int64_t parts = rows.count << is_complex;
            if (alpha[1] != 0 || beta[1] != 0)
                update_complex(wide, u.call, sum, column, parts);
            else if (wide)
                update_parts(true, alpha[0], beta[0], sum, column, parts);
            else
                update_parts(false, alpha[0], beta[0], sum, column, parts);
        }
}

/* One core reads a long message several times slower than the GPU formed it. */
void ryi_stripes_update(const ry_stripes *plan, const ryi_stripes_call *call, char *c, int64_t ld)
{
    const ryi_stripes_request *r = &plan->request;
    const ryi_device *host = plan->rt->host;
    const int shares =
        ryi_cpu_team(host, ryi_ceil_div(r->n, DEALT_COLUMNS), ryi_stripes_summed(r) * r->element);
    ryi_cpu_share_out(host, shares, update_share, &(update){plan, call, c, ld});
}
