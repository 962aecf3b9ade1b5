/* ry_gemm: checks, BLAS's rules for zeros, and a run on whichever device holds the operands. */
#include "base/size.h"
#include "base/type.h"
#include "gemm/config.h"
#include "gemm/recent.h"
#include "gemm/scalar.h"
#include "gemm/streamed.h"
#include "runtime/call.h"

#include <rankyard/gemm.h>

#include <inttypes.h>

enum { A, B, C, MATRICES };

typedef struct request {
    char op_a, op_b;
    const void *alpha, *beta;
    ryi_gemm_shape shape;
    size_t element; /* Its bytes, a power of two. */
    ryi_gemm_scalar alpha_value, beta_value;
    ryi_operand matrices[MATRICES];
} request;

static inline bool equals(ry_type type, const ryi_gemm_scalar *scalar, float real)
{
    return type == RY_F32 || type == RY_CF32 ? scalar->f32[0] == real && scalar->f32[1] == 0
                                             : scalar->f64[0] == real && scalar->f64[1] == 0;
}

static ry_status check_extent(int64_t extent, const char *name)
{
    RYI_REQUIRE(extent >= 0, "%s is %" PRId64 "; it must not be negative", name, extent);
    return RY_OK;
}

static ry_status read_request(const ry_runtime *rt, request *asked)
{
    ryi_gemm_shape *shape = &asked->shape;
    RYI_TRY(ryi_type_check(shape->type, "type"));
    RYI_TRY(ryi_op_read(asked->op_a, "op_a", &shape->op_a));
    RYI_TRY(ryi_op_read(asked->op_b, "op_b", &shape->op_b));
    RYI_TRY(check_extent(shape->m, "m"));
    RYI_TRY(check_extent(shape->n, "n"));
    RYI_TRY(check_extent(shape->k, "k"));
    RYI_TRY(ryi_matrix_measure(&asked->matrices[A], shape->op_a, shape->m, shape->k, shape->lda));
    RYI_TRY(ryi_matrix_measure(&asked->matrices[B], shape->op_b, shape->k, shape->n, shape->ldb));
    RYI_TRY(ryi_matrix_measure(&asked->matrices[C], RYI_OP_NONE, shape->m, shape->n, shape->ldc));
    asked->element = (size_t)ryi_type(shape->type)->bytes;
    RYI_TRY(ryi_scalar_fetch(rt, asked->alpha, asked->element, "alpha", &asked->alpha_value));
    return ryi_scalar_fetch(rt, asked->beta, asked->element, "beta", &asked->beta_value);
}

/* What must not be read is neither checked nor copied. */
static void apply_zero_rules(request *asked)
{
    const ryi_gemm_shape *shape = &asked->shape;
    asked->matrices[C].read = !equals(shape->type, &asked->beta_value, 0);
    if (shape->k == 0 || equals(shape->type, &asked->alpha_value, 0))
        asked->matrices[A].bytes = asked->matrices[B].bytes = 0;
}

static ry_status check_matrices(const ryi_operand matrices[MATRICES])
{
    for (int i = A; i <= C; i++)
        RYI_REQUIRE(matrices[i].bytes == 0 || matrices[i].given != NULL, "%s is NULL", matrices[i].name);
    for (int i = A; i <= B; i++)
        RYI_REQUIRE(!ryi_matrices_overlap(&matrices[C], &matrices[i]),
                    "c overlaps %s; the result needs memory of its own", matrices[i].name);
    return RY_OK;
}

/* A copy is packed, and a single column's leading dimension may be any number, which vendors mishandle. */
static int64_t leading_dimension(const ryi_operand *matrix, size_t element, int64_t if_empty)
{
    const size_t pitch = matrix->pointer == matrix->given ? matrix->pitch : matrix->width;
    return matrix->width != 0 ? (int64_t)(pitch >> __builtin_ctzl(element)) : if_empty;
}

static ry_status run_and_wait(ry_runtime *rt, const ryi_operands *operands, const request *asked)
{
    const ryi_operand *matrices = asked->matrices;
    ryi_gemm_shape shape = asked->shape;
    shape.lda = leading_dimension(&matrices[A], asked->element, shape.m);
    shape.ldb = leading_dimension(&matrices[B], asked->element, shape.n);
    shape.ldc = leading_dimension(&matrices[C], asked->element, shape.m);
    return ryi_shape_run(rt, operands->device, &shape, false,
                         &(ryi_product_arguments){&asked->alpha_value, &asked->beta_value,
                                                  matrices[A].pointer, matrices[B].pointer,
                                                  matrices[C].pointer, matrices[C].pointer,
                                                  .stream = operands->stream});
}

/* Host matrices are streamed if that beats the cores, or if the GPU needs them and cannot stage them. */
static bool should_stream(const ry_runtime *rt, const ryi_operands *operands, const request *asked)
{
    const ryi_operand *x = asked->matrices;
    if (!ryi_device_is_gpu(rt->device) || x[A].bytes == 0)
        return false;
    if (operands->device == rt->host) {
        const ryi_product product = ryi_shape_product(&asked->shape, 0);
        return ryi_offload_pays(rt, ryi_streaming_effort(&product), operands->are_pinned);
    }
    size_t host_bytes = 0;
    for (int i = A; i <= C; i++)
        host_bytes += x[i].on_device ? 0 : x[i].bytes;
    return host_bytes > RYI_DEFAULT_WORKSPACE_LIMIT;
}

static ry_status run_streamed(ry_runtime *rt, const ryi_operands *operands, const request *asked)
{
    const ryi_operand *x = asked->matrices;
    if (operands->device != rt->host) {
        ryi_time_on(rt->device, operands->stream);
        RYI_TRY(rt->device->backend->stream->finish(rt->device, operands->stream));
    }
    return ryi_shape_run(rt, rt->device, &asked->shape, true,
                         &(ryi_product_arguments){&asked->alpha_value, &asked->beta_value, x[A].given,
                                                  x[B].given, x[C].given, .d = (void *)x[C].given});
}

static ry_status multiply(ry_runtime *rt, request *asked)
{
    const ryi_operand *c = &asked->matrices[C];
    RYI_TRY(read_request(rt, asked));
    if (c->bytes == 0)
        return RY_OK;
    apply_zero_rules(asked);
    RYI_TRY(check_matrices(asked->matrices));
    RYI_COUNT_WORK(ryi_gemm_work(asked->shape.type, asked->shape.m, asked->shape.n, asked->shape.k));
    ryi_operands operands = {.list = asked->matrices, .count = MATRICES};
    RYI_TRY(ryi_operands_locate(rt, &operands));
    if (should_stream(rt, &operands, asked)) {
        const ry_status status = run_streamed(rt, &operands, asked);
        if (!ryi_offload_declined(status))
            return status;
    }
    const bool changes_c = asked->matrices[A].bytes != 0 || !equals(asked->shape.type, &asked->beta_value, 1);
    ry_status status = ryi_operands_stage(&operands);
    if (status == RY_OK && changes_c)
        status = run_and_wait(rt, &operands, asked);
    RYI_TRY(ryi_operands_end(&operands, status));
    const bool waited = changes_c && c->pointer == c->given;
    return waited ? RY_OK : operands.device->backend->stream->finish(operands.device, operands.stream);
}

ry_status ry_gemm(ry_runtime *rt, ry_type type, char op_a, char op_b, int64_t m, int64_t n, int64_t k,
                  const void *alpha, const void *a, int64_t lda, const void *b, int64_t ldb, const void *beta,
                  void *c, int64_t ldc)
{
    /* Piece by piece, since the compiler clears a large struct with an instruction that is slow to start. */
    request asked;
    asked.op_a = op_a, asked.op_b = op_b;
    asked.alpha = alpha, asked.beta = beta;
    asked.alpha_value = asked.beta_value = (ryi_gemm_scalar){.f64 = {0, 0}};
    asked.shape = (ryi_gemm_shape){.type = type, .m = m, .n = n, .k = k, .lda = lda, .ldb = ldb, .ldc = ldc};
    asked.matrices[A] = (ryi_operand){.name = "a", .given = a, .type = type, .read = true};
    asked.matrices[B] = (ryi_operand){.name = "b", .given = b, .type = type, .read = true};
    asked.matrices[C] = (ryi_operand){.name = "c", .given = c, .type = type, .written = true};
    RYI_RETURN_CALL(multiply(rt, &asked));
}
