/* A caller's matrix: its checks, and the bytes that it covers. */
#include "gemm/matrix.h"

#include "base/size.h"
#include "base/type.h"

#include <inttypes.h>

ry_status ryi_op_read(char letter, const char *name, ryi_op *op)
{
    switch (letter) {
    case 'N':
    case 'n':
        *op = RYI_OP_NONE;
        return RY_OK;
    case 'T':
    case 't':
        *op = RYI_OP_TRANSPOSE;
        return RY_OK;
    case 'C':
    case 'c':
        *op = RYI_OP_ADJOINT;
        return RY_OK;
    default:
        return letter >= ' ' && letter <= '~'
                   ? RYI_FAIL(RY_ERR_ARGUMENT, "%s is '%c'; use 'N', 'T' or 'C'", name, letter)
                   : RYI_FAIL(RY_ERR_ARGUMENT, "%s is character %d; use 'N', 'T' or 'C'", name, letter);
    }
}

ry_status ryi_matrix_measure(ryi_operand *matrix, ryi_op op, int64_t rows, int64_t columns, int64_t ld)
{
    const char *name = matrix->name;
    const int64_t height = op == RYI_OP_NONE ? rows : columns, count = op == RYI_OP_NONE ? columns : rows;
    RYI_REQUIRE(ld >= ryi_max(height, 1),
                "ld%s is %" PRId64 "; it must be at least %" PRId64 ", as %s is stored %" PRId64
                " x %" PRId64,
                name, ld, ryi_max(height, 1), name, height, count);
    if (height == 0 || count == 0)
        return RY_OK;
    const int element = ryi_type(matrix->type)->bytes;
    int64_t span;
    RYI_REQUIRE(!__builtin_mul_overflow(ld, count - 1, &span) &&
                    !__builtin_add_overflow(span, height, &span) &&
                    !__builtin_mul_overflow(span, element, &span),
                "%s is too large: %" PRId64 " x %" PRId64 " with ld%s %" PRId64 " overflows 64 bits", name,
                height, count, name, ld);
    matrix->bytes = (size_t)span;
    matrix->width = (size_t)(height * element);
    matrix->pitch = count > 1 ? (size_t)(ld * element) : matrix->width;
    return RY_OK;
}

static double batch_bytes(const ryi_product *product, const ryi_matrix *x, int64_t rows, int64_t columns)
{
    const int64_t copies = product->pointers || x->batch_stride != 0 ? product->batch : 1;
    return (double)copies * (double)rows * (double)columns * ryi_type(x->type)->bits / 8;
}

ryi_work ryi_product_work(const ryi_product *p)
{
    const double per_term =
        (ryi_type(p->a.type)->is_complex ? 2 : 1) * (ryi_type(p->b.type)->is_complex ? 4 : 2);
    return (ryi_work){per_term * (double)p->m * (double)p->n * (double)p->k * (double)p->batch,
                      batch_bytes(p, &p->a, p->m, p->k) + batch_bytes(p, &p->b, p->k, p->n) +
                          batch_bytes(p, &p->d, p->m, p->n)};
}

ryi_work ryi_gemm_work(ry_type type, int64_t m, int64_t n, int64_t k)
{
    const ryi_matrix x = {.type = type};
    return ryi_product_work(&(ryi_product){m, n, k, 1, .a = x, .b = x, .d = x});
}
