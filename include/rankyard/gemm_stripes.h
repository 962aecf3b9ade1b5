/* Products of tall matrices of which each rank holds a stripe of rows. */
#ifndef RANKYARD_GEMM_STRIPES_H
#define RANKYARD_GEMM_STRIPES_H

#include "status.h"
#include "types.h"

#include <mpi.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A is always a stripe of rows x m. */
typedef enum ry_stripes_kind {
    /** C = alpha op(A) B + beta C, summed over the ranks. B is rows x n, and every rank has C, m x n. */
    RY_STRIPES_INNER,
    /** C = alpha A B + beta C. C is rows x n, and every rank has B, m x n. */
    RY_STRIPES_COMBINE
} ry_stripes_kind;

/** How this rank stores a column-major matrix. */
typedef struct ry_stripes_matrix {
    int64_t ld; /**< 0 means packed. */
    ry_space space;
} ry_stripes_matrix;

/** The members up to `n` are the same on every rank. Start from RY_STRIPES_CONFIG_INIT. */
typedef struct ry_stripes_config {
    size_t size;
    ry_type type; /**< RY_F32, RY_F64, RY_CF32 or RY_CF64. */
    ry_stripes_kind kind;
    char op;       /**< Inner only: 'C' or 'T' in either case; 0 means 'C'. */
    char triangle; /**< Inner only: 'U' or 'L' in either case, of a square C; 0 means all of C. */
    int64_t m, n;
    int64_t rows;  /**< The height of this rank's stripes; it may be 0. */
    bool in_place; /**< Combine only: A is C, and so `a` and `c` are alike. */
    ry_stripes_matrix a, b, c;
    const MPI_Comm *comm; /**< The ranks that take part; NULL means the runtime's. */
    /** In bytes, on this rank, host and device together; 0 means 1 GiB beyond the small matrix's copies. */
    size_t workspace_limit;
} ry_stripes_config;

#define RY_STRIPES_CONFIG_INIT RY_SIZED(ry_stripes_config)

/** Start from RY_STRIPES_ARGS_INIT. */
typedef struct ry_stripes_args {
    size_t size;
    const void *alpha, *beta; /**< Of the plan's type, on the host; if inner, the same on every rank. */
    const void *a, *b;        /**< They may be one matrix, and NULL if empty or not read. */
    void *c;                  /**< It shares no element with them, unless it is `a` in place. */
    ry_stream stream;
} ry_stripes_args;

#define RY_STRIPES_ARGS_INIT RY_SIZED(ry_stripes_args)

typedef struct ry_stripes ry_stripes;

/**
 * The most that a plan would use on this rank, which is within its limit. Either result may be NULL. It
 * checks `config` as creation does. Collective, blocking; one thread per runtime.
 */
ry_status ry_stripes_workspace(ry_runtime *rt, const ry_stripes_config *config, size_t *host_bytes,
                               size_t *device_bytes);

/** Ranks that disagree all get the same error. Collective, blocking; one thread per runtime. */
ry_status ry_stripes_create(ry_runtime *rt, const ry_stripes_config *config, ry_stripes **plan);

/**
 * Runs after the work queued on args->stream; one thread per plan. When beta is 0, C's values are not used;
 * when alpha is 0, A and B are not read.
 *
 * An inner product is collective and blocking, and adds the same bits to every rank's C. If one rank's
 * arguments are refused, or the scalars differ, all get the error and C is as it was.
 *
 * A combination is local. If all three matrices are on the GPU it is only queued, and can be captured in a
 * CUDA graph; otherwise it blocks.
 */
ry_status ry_stripes_run(ry_stripes *plan, const ry_stripes_args *args);

/** NULL is allowed. Collective while MPI is up; it may follow runtime_finalize or MPI_Finalize. */
void ry_stripes_destroy(ry_stripes *plan);

#ifdef __cplusplus
}
#endif

#endif
