/* A caller's matrix: its checks, and the bytes that it covers. */
#ifndef RYI_GEMM_MATRIX_H
#define RYI_GEMM_MATRIX_H

#include "backend/ledger.h"
#include "backend/product.h"
#include "gemm/footprint.h"

typedef enum ryi_op { RYI_OP_NONE, RYI_OP_TRANSPOSE, RYI_OP_ADJOINT } ryi_op;

/* Reads 'N', 'T' or 'C', in either case. */
ry_status ryi_op_read(char letter, const char *name, ryi_op *op);

/*
 * Checks the leading dimension of X, where op(X) is rows x columns, and fills the bytes, width and pitch of
 * `matrix`, whose name and type are set.
 */
ry_status ryi_matrix_measure(ryi_operand *matrix, ryi_op op, int64_t rows, int64_t columns, int64_t ld);

/* Refuses a plan's argument that is NULL, misaligned, or not where the plan expects it. */
static inline ry_status ryi_gemm_check_place(const ry_runtime *rt, const char *name, const void *start,
                                             size_t bytes, size_t alignment, bool on_gpu)
{
    ryi_memory_kind kind;
    RYI_TRY(ryi_locate(rt, start, bytes, name, &kind));
    RYI_REQUIRE(((uintptr_t)start & (alignment - 1)) == 0, "%s is not aligned to %zu bytes", name, alignment);
    RYI_REQUIRE(kind != RYI_MEMORY_HOST || !on_gpu,
                "%s is in host memory, but the plan's configuration puts it on the GPU", name);
    RYI_REQUIRE(kind != RYI_MEMORY_DEVICE || on_gpu,
                "%s is on the GPU, but the plan's configuration puts it in host memory", name);
    return RY_OK;
}

/* Of a product of one type, whose matrices each count once. */
ryi_work ryi_gemm_work(ry_type type, int64_t m, int64_t n, int64_t k);

/* The same of any product. */
ryi_work ryi_product_work(const ryi_product *product);

#endif
