/* The handles and enumerations that every service shares. */
#ifndef RANKYARD_TYPES_H
#define RANKYARD_TYPES_H

#include <stddef.h>
#include <stdint.h>

/** Initialises a public struct: its size, then zeros. The size lets later releases add fields. */
/* clang-format off */
#ifdef __cplusplus
#define RY_SIZED(type) [] { type sized{}; sized.size = sizeof sized; return sized; }()
#else
#define RY_SIZED(type) {.size = sizeof(type)}
#endif
/* clang-format on */

/** A rank's GPU, cores and services. */
typedef struct ry_runtime ry_runtime;

/** A cudaStream_t or CUstream. NULL is CUDA's default stream. Work on host memory ignores it. */
typedef void *ry_stream;

/** Element types. A complex number is its real part, then its imaginary part. See also type_utils.h. */
typedef enum ry_type {
    RY_TYPE_INVALID,
    RY_F32,
    RY_F64,
    RY_CF32,
    RY_CF64,
    /* Fixed point, for reduction plans only: integers, times a float for each site. */
    RY_FIX16,
    RY_CFIX16,
    RY_FIX8,
    RY_CFIX8,
    /* For GEMM plans only. Types of less than a byte are packed from its lowest bit. */
    RY_VOID,
    RY_B1,
    RY_U4,
    RY_U8,
    RY_U16,
    RY_U32,
    RY_U64,
    RY_S4,
    RY_S8,
    RY_S16,
    RY_S32,
    RY_S64,
    RY_F16,
    RY_BF16,
    RY_CU4,
    RY_CU8,
    RY_CU16,
    RY_CU32,
    RY_CU64,
    RY_CS4,
    RY_CS8,
    RY_CS16,
    RY_CS32,
    RY_CS64,
    RY_CF16,
    RY_CBF16
} ry_type;

/** Where operands live. */
typedef enum ry_space {
    RY_DEVICE, /**< Memory like ry_alloc's: the rank's GPU, or the host on the CPU back end. */
    RY_HOST    /**< Host memory, pinned or not. */
} ry_space;

#endif
