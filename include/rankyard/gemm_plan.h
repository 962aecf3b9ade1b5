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
    RY_SPLIT_K_SERIAL,
    RY_SPLIT_K_PARALLEL,
    RY_SPLIT_K_PARALLEL_SERIAL,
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
    ry_matrix a, b, c, d; /**< A zeroed d is like c. */
    ry_type accumulator;  /**< RY_TYPE_INVALID chooses one that loses no precision. */
    ry_type scalar;       /**< Of alpha and beta; RY_TYPE_INVALID means the accumulator's. */
    int64_t m, n, k;
    int64_t batch; /**< Entries, for the kinds that have them; may be 0. */
    ry_split_k split_k;
    int split_k_slices;     /**< 0 chooses. */
    ry_space space;         /**< Where the operands live. */
    bool device_scalars;    /**< alpha and beta are in `space`, and are read in stream order. */
    bool own_workspace;     /**< The caller gives the device workspace to each run. */
    size_t workspace_limit; /**< In bytes; 0 is the default. */
    const char *operation;  /**< A name from the manifest; NULL chooses. */
    double tune_seconds;    /**< How long creation may search, on scratch; 0 is not at all. */
    bool xor_form;          /**< For A and B of b1: a term is a XOR b, so a sum is a Hamming distance. */
} ry_gemm_config;

#define RY_GEMM_CONFIG_INIT RY_SIZED(ry_gemm_config)

/** Start from RY_GEMM_ARGS_INIT. */
typedef struct ry_gemm_args {
    size_t size;
    const void *alpha, *beta;
    const void *a, *b, *c;
    void *d;         /**< The same as c, or apart from every other operand. */
    void *workspace; /**< With own_workspace; aligned to 256 bytes. */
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

int ry_gemm_manifest_count(const ry_runtime *rt, ry_space space);
ry_status ry_gemm_manifest(const ry_runtime *rt, ry_space space, int index, ry_gemm_operation *operation);
ry_status ry_gemm_can_implement(ry_runtime *rt, const ry_gemm_config *config);
ry_status ry_gemm_workspace(ry_runtime *rt, const ry_gemm_config *config, size_t *host_bytes,
                            size_t *device_bytes);
ry_status ry_gemm_create(ry_runtime *rt, const ry_gemm_config *config, ry_gemm_plan **plan);
ry_status ry_gemm_chosen(const ry_gemm_plan *plan, ry_gemm_operation *operation);
ry_status ry_gemm_run(ry_gemm_plan *plan, const ry_gemm_args *args);
void ry_gemm_destroy(ry_gemm_plan *plan);

#ifdef __cplusplus
}
#endif

#endif
