/* Plans for D = alpha op(A) op(B) + beta C, where D is m x n and op(A) is m x k, and their manifest. */
#ifndef RANKYARD_GEMM_PLAN_H
#define RANKYARD_GEMM_PLAN_H

#include "status.h"
#include "types.h"

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Where element (r, c) of a stored matrix is, in elements, with I = 4 or 16. */
typedef enum ry_layout {
    RY_COLUMN_MAJOR,         /**< r + c ld */
    RY_ROW_MAJOR,            /**< r ld + c */
    RY_COLUMN_INTERLEAVED_4, /**< (c / I) ld + r I + c % I */
    RY_COLUMN_INTERLEAVED_16,
    RY_ROW_INTERLEAVED_4, /**< (r / I) ld + c I + r % I */
    RY_ROW_INTERLEAVED_16,
    RY_NCHW, /**< Packed; rows are pixels and columns channels, and ld is H W. */
    RY_NHWC, /**< Packed; rows are pixels and columns channels. */
    RY_LAYOUT_INVALID
} ry_layout;

typedef enum ry_gemm_kind {
    RY_GEMM_PLAIN,
    RY_GEMM_BATCHED, /**< Entries are a stride apart. */
    RY_GEMM_ARRAY,   /**< Each operand is an array of pointers, which is in the plan's space too. */
    RY_GEMM_PLANAR,  /**< Complex, with the imaginary parts in a plane of their own. */
    RY_GEMM_PLANAR_BATCHED,
    RY_GEMM_KIND_INVALID
} ry_gemm_kind;

typedef enum ry_split_k {
    RY_SPLIT_K_AUTO,
    RY_SPLIT_K_NONE,
    RY_SPLIT_K_SERIAL,          /**< Slices of k are summed one after another, with no workspace. */
    RY_SPLIT_K_PARALLEL,        /**< All at once, into the workspace; a second pass adds them. */
    RY_SPLIT_K_PARALLEL_SERIAL, /**< Groups of slices in parallel, and each group serially. */
    RY_SPLIT_K_INVALID
} ry_split_k;

typedef enum ry_opcode_class {
    RY_SIMT,
    RY_TENSOR_OP,
    RY_WMMA_TENSOR_OP,
    RY_OPCODE_CLASS_INVALID
} ry_opcode_class;

/** One operand. Zeroed, it is packed and column-major, and of the configuration's type. */
typedef struct ry_matrix {
    ry_type type;
    ry_layout layout;
    bool transpose, conjugate; /**< op() of A and B. Each is independent of the other. */
    bool shared;               /**< The whole batch uses one matrix. */
    int64_t ld;                /**< In elements; 0 means packed. */
    int64_t batch_stride;      /**< In elements, or in real parts if planar; 0 means packed. */
    int64_t imaginary_stride;  /**< If planar: from a real part to its imaginary one, in real parts; 0 means
                                  packed. */
    int64_t reserved[3];       /**< Zero. */
} ry_matrix;

/** What the operation is, and how big. Start from RY_GEMM_CONFIG_INIT. */
typedef struct ry_gemm_config {
    size_t size;
    ry_gemm_kind kind;
    ry_type type;         /**< Of every operand that names none. */
    ry_matrix a, b, c, d; /**< A zeroed d is like c, but never shared. */
    ry_type accumulator;  /**< RY_TYPE_INVALID chooses one of 32 or 64 bits, to suit A, B and D. */
    ry_type scalar;       /**< Of alpha and beta; RY_TYPE_INVALID means the accumulator's. */
    int64_t m, n, k;
    int64_t batch; /**< Entries, for the kinds that have them; may be 0. */
    ry_split_k split_k;
    int split_k_slices;     /**< 0 chooses. */
    ry_space space;         /**< Where the operands live. */
    bool device_scalars;    /**< alpha and beta are in `space`, and are read in stream order. */
    bool own_workspace;     /**< The caller gives the device workspace to each run. */
    size_t workspace_limit; /**< In bytes; 0 means 1 GiB, or 8 GiB for a product that is emulated. */
    const char *operation;  /**< A name from the manifest; NULL chooses. */
    double tune_seconds;    /**< How long creation may search, on scratch; 0 is not at all. */
    bool xor_form;          /**< For A and B of b1: a term is a XOR b, so a sum is a Hamming distance. */
    /** Large products may go through 8-bit tensor cores, where a guard proves the native error bound. */
    int64_t emulate;
} ry_gemm_config;

#define RY_GEMM_CONFIG_INIT RY_SIZED(ry_gemm_config)

/** Start from RY_GEMM_ARGS_INIT. */
typedef struct ry_gemm_args {
    size_t size;
    const void *alpha, *beta; /**< Of the scalar type. */
    const void *a, *b, *c; /**< Aligned to one part of an element. With RY_GEMM_ARRAY, arrays of pointers. */
    void *d;               /**< The same as c, or apart from every other operand. */
    void *workspace;       /**< With own_workspace; aligned to 256 bytes. */
    ry_stream stream;
} ry_gemm_args;

#define RY_GEMM_ARGS_INIT RY_SIZED(ry_gemm_args)

/** An entry of the manifest: a family of kernels. A set has bit 1 << member for each of its members. */
typedef struct ry_gemm_operation {
    size_t size;
    const char *name;
    uint64_t input_types, output_types;
    unsigned kinds, layouts;
    int alignment;      /**< In bytes, at which it is fastest; any whole element is accepted. */
    int tile[3];        /**< m, n and k; 0 where it depends on the problem. */
    int instruction[3]; /**< m, n and k of the math instruction. */
    ry_opcode_class opcode_class;
} ry_gemm_operation;

#define RY_GEMM_OPERATION_INIT RY_SIZED(ry_gemm_operation)

typedef struct ry_gemm_plan ry_gemm_plan;

/** How many operations serve operands in `space`; 0 for a bad argument. Local, thread-safe. */
int ry_gemm_manifest_count(const ry_runtime *rt, ry_space space);

/** Best first. The last, "general", takes every product. Names are static strings. Local, thread-safe. */
ry_status ry_gemm_manifest(const ry_runtime *rt, ry_space space, int index, ry_gemm_operation *operation);

/**
 * RY_OK if a plan can be made. Otherwise RY_ERR_ARGUMENT for a bad field, or RY_ERR_UNSUPPORTED if the named
 * operation or the workspace limit rules the product out, and the message says why. Local, thread-safe.
 */
ry_status ry_gemm_can_implement(ry_runtime *rt, const ry_gemm_config *config);

/**
 * `device_bytes` is enough workspace, in config->space, for whichever operation a plan chooses. `host_bytes`
 * is the plan's record and its threads' scratch, which creation allocates. Either may be NULL. Local,
 * thread-safe.
 */
ry_status ry_gemm_workspace(ry_runtime *rt, const ry_gemm_config *config, size_t *host_bytes,
                            size_t *device_bytes);

/** Chooses an operation, and does all compiling, tuning and allocating. Local, blocking, thread-safe. */
ry_status ry_gemm_create(ry_runtime *rt, const ry_gemm_config *config, ry_gemm_plan **plan);

/** The plan's operation, with the tile that it uses. Local, thread-safe. */
ry_status ry_gemm_chosen(const ry_gemm_plan *plan, ry_gemm_operation *operation);

/**
 * When beta is 0, C is not read; when alpha or k is 0, A and B are not. Without device_scalars, what is not
 * read may be NULL. Refused arguments leave D as it was.
 *
 * Local. On GPU operands it queues the work on args->stream, allocates nothing and can be captured in a
 * graph; on host operands it blocks. A plan's runs must not overlap in time, whether on threads or on
 * streams. An emulated plan does allocate: it builds a CUDA graph for each new set of pointers and scalars.
 */
ry_status ry_gemm_run(ry_gemm_plan *plan, const ry_gemm_args *args);

/**
 * The name of the operation that did the plan's last run, which must have finished. It differs from the
 * chosen one where emulation's guard turned the operands down. Local, thread-safe.
 */
ry_status ry_gemm_ran(const ry_gemm_plan *plan, const char **operation);

/** Takes NULL, and may follow runtime_finalize. The plan's runs must have finished. Local. */
void ry_gemm_destroy(ry_gemm_plan *plan);

#ifdef __cplusplus
}
#endif

#endif
