/* Matrix products through the CBLAS, cut up to fit its int and the rank's threads. */
#include "backend/cpu/gemm.h"

#include "backend/cpu/cpu.h"
#include "base/size.h"
#include "base/type.h"

#include <cblas.h>
#include <limits.h>
#include <omp.h>

/* Multiply-adds that are worth waking a thread for. */
enum { WORK_PER_THREAD = 1 << 18 };

typedef struct product {
    ryi_gemm_shape shape;
    ryi_gemm_arguments arguments;
} product;

typedef struct span {
    int64_t first, count;
} span;

/* The offset of op(X)'s element in this row and column. */
static int64_t offset_of(ryi_op op, int64_t ld, int64_t row, int64_t column)
{
    return op == RYI_OP_NONE ? row + column * ld : column + row * ld;
}

/* The part of a product that adds these terms to these rows and columns of C. */
static product part_of(const ryi_gemm_shape *shape, const ryi_gemm_arguments *arguments, span rows,
                       span columns, span terms)
{
    const ryi_type_info *type = ryi_type(shape->type);
    product part = {*shape, *arguments};
    part.shape.m = rows.count;
    part.shape.n = columns.count;
    part.shape.k = terms.count;
    part.arguments.c =
        (char *)arguments->c + type->bytes * offset_of(RYI_OP_NONE, shape->ldc, rows.first, columns.first);
    if (terms.count > 0) {
        part.arguments.a = (const char *)arguments->a +
                           type->bytes * offset_of(shape->op_a, shape->lda, rows.first, terms.first);
        part.arguments.b = (const char *)arguments->b +
                           type->bytes * offset_of(shape->op_b, shape->ldb, terms.first, columns.first);
    }
    if (terms.first > 0)
        part.arguments.beta =
            type->real == RY_F32 ? (ryi_scalar){.f32 = {1, 0}} : (ryi_scalar){.f64 = {1, 0}};
    return part;
}

/* A leading dimension above `largest` comes with a single column, so any that is long enough will do. */
static void call_cblas(const product *part, int largest)
{
    static const enum CBLAS_TRANSPOSE ops[] = {
        [RYI_OP_NONE] = CblasNoTrans, [RYI_OP_TRANSPOSE] = CblasTrans, [RYI_OP_ADJOINT] = CblasConjTrans};
    const ryi_gemm_shape *shape = &part->shape;
    const ryi_gemm_arguments *with = &part->arguments;
#define GEMM(routine, alpha, beta)                                                                          \
    routine(CblasColMajor, ops[shape->op_a], ops[shape->op_b], (int)shape->m, (int)shape->n, (int)shape->k, \
            alpha, with->a, (int)ryi_min(shape->lda, largest), with->b, (int)ryi_min(shape->ldb, largest),  \
            beta, with->c, (int)ryi_min(shape->ldc, largest))
    if (shape->type == RY_F32)
        GEMM(cblas_sgemm, with->alpha.f32[0], with->beta.f32[0]);
    else if (shape->type == RY_F64)
        GEMM(cblas_dgemm, with->alpha.f64[0], with->beta.f64[0]);
    else if (shape->type == RY_CF32)
        GEMM(cblas_cgemm, with->alpha.f32, with->beta.f32);
    else
        GEMM(cblas_zgemm, with->alpha.f64, with->beta.f64);
#undef GEMM
}

void ryi_cblas_gemm(const ryi_gemm_shape *shape, const ryi_gemm_arguments *arguments, int largest)
{
    int64_t m_step = largest, n_step = largest, k_step = largest;
    if (shape->lda > largest && shape->k > 0)
        *(shape->op_a == RYI_OP_NONE ? &k_step : &m_step) = 1;
    if (shape->ldb > largest && shape->k > 0)
        *(shape->op_b == RYI_OP_NONE ? &n_step : &k_step) = 1;
    if (shape->ldc > largest)
        n_step = 1;
    for (int64_t j = 0; j < shape->n; j += n_step)
        for (int64_t i = 0; i < shape->m; i += m_step)
            for (int64_t h = 0; h == 0 || h < shape->k; h += k_step) {
                const product part = part_of(shape, arguments, (span){i, ryi_min(m_step, shape->m - i)},
                                             (span){j, ryi_min(n_step, shape->n - j)},
                                             (span){h, ryi_min(k_step, shape->k - h)});
                call_cblas(&part, largest);
            }
}

static span share(int64_t extent, int parts, int index)
{
    const int64_t each = extent / parts, extra = extent % parts;
    return (span){index * each + ryi_min(index, extra), each + (index < extra)};
}

/* How many ways to cut the rows so that the tiles of C are nearest to square, and pack the least of A and B.
 */
static int row_parts_for(const ryi_gemm_shape *shape, int tiles)
{
    int best = 1;
    for (int parts = 2; parts <= tiles; parts++)
        if (tiles % parts == 0 &&
            shape->m / parts + shape->n / (tiles / parts) < shape->m / best + shape->n / (tiles / best))
            best = parts;
    return best;
}

/* The BLAS's own thread count is the whole process's, so we leave it and give each of our threads a tile. */
static void run_on_threads(const ryi_gemm_shape *shape, const ryi_gemm_arguments *arguments, int threads)
{
    const int row_parts = row_parts_for(shape, threads);
#pragma omp parallel for num_threads(threads) schedule(static)
    for (int tile = 0; tile < threads; tile++) {
        /* This lasts until the region ends, and keeps a BLAS built on OpenMP to the calling thread. */
        omp_set_num_threads(1);
        const product part =
            part_of(shape, arguments, share(shape->m, row_parts, tile % row_parts),
                    share(shape->n, threads / row_parts, tile / row_parts), (span){0, shape->k});
        ryi_cblas_gemm(&part.shape, &part.arguments, INT_MAX);
    }
}

static ry_status run(ryi_device *device, void *engine, const ryi_gemm_shape *shape,
                     const ryi_gemm_arguments *arguments, ry_stream stream)
{
    (void)engine, (void)stream;
    const double work = (double)shape->m * (double)shape->n * (double)ryi_max(shape->k, 1);
    const double worth = 1 + work / WORK_PER_THREAD;
    if (device->threads == omp_get_max_threads() || omp_in_parallel())
        ryi_cblas_gemm(shape, arguments, INT_MAX);
    else
        run_on_threads(shape, arguments, worth < device->threads ? (int)worth : device->threads);
    return RY_OK;
}

const ryi_gemm_ops ryi_cpu_gemm = {.run = run};
