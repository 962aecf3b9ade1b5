/*
 * Products through the CBLAS. What it cannot address is packed, block by block: planar and interleaved
 * operands, conjugates that are not transposed, and leading dimensions past its int.
 */
#include "backend/cpu/product/blas_pool.h"
#include "backend/cpu/product/job.h"

#include <cblas.h>
#include <limits.h>
#include <omp.h>
#include <stdlib.h>

/* The largest side of a packed block of D; blocks of A and B are a quarter as deep. */
enum { PACKED_SIDE = 1024, LINE = 64 };

/* How the CBLAS sees a matrix. */
typedef struct form {
    bool packed;
    enum CBLAS_TRANSPOSE op;
    int ld;
    size_t offset; /* If packed: of its block, in a thread's workspace. */
} form;

typedef struct blas_plan {
    ryi_job job;
    form a, b, d;
    int64_t m_step, n_step, k_step;
    size_t thread_bytes;
    int threads;
    int tiles, row_parts; /* How each entry is cut among threads. */
    size_t slice_bytes;   /* If not 0, k is cut instead: each thread but the first has a copy of D. */
    bool blas_threads;    /* The BLAS may use OpenMP's threads itself. */
    bool holds_pool;
    bool is_one_call; /* Unless C must be copied, or A and B are not read. */
} blas_plan;

static form form_of(const ryi_matrix *matrix, int64_t rows, int64_t columns)
{
    const int64_t down = matrix->rows.stride, across = matrix->columns.stride;
    if (ryi_matrix_is_plain(matrix)) {
        if (down == 1 && !matrix->conjugate && across >= ryi_max(rows, 1) && across <= INT_MAX)
            return (form){.op = CblasNoTrans, .ld = (int)across};
        if (across == 1 && down >= ryi_max(columns, 1) && down <= INT_MAX)
            return (form){.op = matrix->conjugate ? CblasConjTrans : CblasTrans, .ld = (int)down};
    }
    return (form){.packed = true, .op = CblasNoTrans};
}

static void reserve(blas_plan *plan, form *block, int64_t rows, int64_t columns)
{
    if (!block->packed)
        return;
    block->ld = (int)rows;
    block->offset = plan->thread_bytes;
    plan->thread_bytes += (size_t)ryi_round_up(rows * columns * plan->job.bytes, LINE);
}

static void size_blocks(blas_plan *plan, int64_t side)
{
    const ryi_product *product = &plan->job.product;
    plan->m_step = ryi_min(product->m, plan->a.packed || plan->d.packed ? side : INT_MAX);
    plan->n_step = ryi_min(product->n, plan->b.packed || plan->d.packed ? side : INT_MAX);
    plan->k_step = ryi_min(ryi_max(product->k, 1), plan->a.packed || plan->b.packed ? side / 4 : INT_MAX);
    plan->thread_bytes = 0;
    reserve(plan, &plan->a, plan->m_step, plan->k_step);
    reserve(plan, &plan->b, plan->k_step, plan->n_step);
    reserve(plan, &plan->d, plan->m_step, plan->n_step);
}

/* How many ways to cut the rows so that D's tiles are nearest to square, and pack the least of A and B. */
static int row_parts_for(const ryi_product *product, int tiles)
{
    int best = 1;
    for (int parts = 2; parts <= tiles; parts++)
        if (tiles % parts == 0 && product->m / parts + product->n / (tiles / parts) <
                                      product->m / best + product->n / (tiles / best))
            best = parts;
    return best;
}

/* Tiles of a small D would each read and pack much of A and B again. Returns 0 if they are best even so. */
static size_t slice_bytes_for(const blas_plan *plan)
{
    enum { MOST_BYTES = 4 << 20, LEAST_ELONGATION = 4 };
    const ryi_product *p = &plan->job.product;
    if (plan->threads == 1 || plan->thread_bytes != 0 || p->batch != 1 || p->pointers ||
        !ryi_job_may_split_k(&plan->job) || (double)p->m * (double)p->n * plan->job.bytes > MOST_BYTES ||
        p->k < ryi_max(plan->threads, LEAST_ELONGATION) * ryi_max(p->m, p->n))
        return 0;
    const size_t bytes = (size_t)ryi_round_up(p->m * p->n * plan->job.bytes, LINE);
    return bytes * (size_t)(plan->threads - 1) <= p->workspace_limit ? bytes : 0;
}

static ry_status lay_out(const ryi_device *device, const ryi_product *given, blas_plan *plan)
{
    RYI_TRY(ryi_job_init(given, &plan->job));
    const ryi_product *product = &plan->job.product;
    plan->a = form_of(&product->a, product->m, product->k);
    plan->b = form_of(&product->b, product->k, product->n);
    plan->d = form_of(&product->d, product->m, product->n);
    if (plan->d.op != CblasNoTrans)
        plan->d = (form){.packed = true};
    plan->threads = ryi_job_blas_threads(&plan->job, device);
    const bool even = product->batch % plan->threads == 0 || product->batch >= 8 * (int64_t)plan->threads;
    plan->tiles = even ? 1 : plan->threads;
    plan->row_parts = row_parts_for(product, plan->tiles);
    plan->holds_pool = device->options->hold_blas != RY_OFF && ryi_blas_has_pool();
    for (int64_t side = PACKED_SIDE; side >= 4; side /= 2) {
        size_blocks(plan, side);
        plan->blas_threads = plan->thread_bytes == 0 && !even && !plan->holds_pool;
        plan->is_one_call = plan->threads == 1 && plan->thread_bytes == 0 && product->batch == 1 &&
                            !product->pointers && product->n <= INT_MAX && product->k <= INT_MAX;
        plan->slice_bytes = slice_bytes_for(plan);
        if (plan->thread_bytes * (size_t)plan->threads <= product->workspace_limit)
            return RY_OK;
    }
    return RYI_FAIL(RY_ERR_UNSUPPORTED, "workspace_limit is too small to pack the operands");
}

/* Where the CBLAS finds a block, after packing this much of it if need be. */
static char *present(const ryi_job *job, const form *how, ryi_submatrix block, int64_t rows, int64_t columns,
                     char *workspace)
{
    if (!how->packed)
        return ryi_submatrix_start(job, block);
    const ryi_matrix packed = ryi_job_packed(job, how->ld);
    ryi_submatrix_copy(job, (ryi_submatrix){&packed, workspace + how->offset, 0, 0}, block, rows, columns);
    return workspace + how->offset;
}

static inline void call_cblas(const blas_plan *plan, int m, int n, int k, const ryi_factor *alpha,
                              const void *a, const void *b, const ryi_factor *beta, void *d)
{
#define GEMM(routine, alpha, beta)                                                                        \
    routine(CblasColMajor, plan->a.op, plan->b.op, m, n, k, alpha, a, plan->a.ld, b, plan->b.ld, beta, d, \
            plan->d.ld)
    const ry_type type = plan->job.product.d.type;
    if (type == RY_F32)
        GEMM(cblas_sgemm, alpha->f32[0], beta->f32[0]);
    else if (type == RY_F64)
        GEMM(cblas_dgemm, alpha->f64[0], beta->f64[0]);
    else if (type == RY_CF32)
        GEMM(cblas_cgemm, alpha->f32, beta->f32);
    else
        GEMM(cblas_zgemm, alpha->f64, beta->f64);
#undef GEMM
}

static void multiply_block(const blas_plan *plan, const ryi_job_run *run, int64_t entry, ryi_span rows,
                           ryi_span columns, char *workspace)
{
    const ryi_job *job = &plan->job;
    const ryi_product *p = &job->product;
    const int m = (int)rows.count, n = (int)columns.count;
    const ryi_submatrix d = {&p->d, ryi_job_entry(job, &p->d, run->d, entry), rows.first, columns.first};
    const ryi_matrix by_columns = ryi_job_packed(job, plan->d.ld);
    const ryi_submatrix sums = {&by_columns, present(job, &plan->d, d, 0, 0, workspace), 0, 0};
    if (run->reads_c) {
        const ryi_submatrix c = {&p->c, ryi_job_entry(job, &p->c, run->c, entry), rows.first, columns.first};
        if (plan->d.packed || c.entry != d.entry)
            ryi_submatrix_copy(job, sums, c, m, n);
    }
    if (run->k == 0)
        call_cblas(plan, m, n, 0, &run->alpha, sums.entry, sums.entry, &run->beta, sums.entry);
    const ryi_factor one = ryi_job_factor(job, 1, 0);
    for (int64_t h = 0; h < run->k; h += plan->k_step) {
        const int k = (int)ryi_min(plan->k_step, run->k - h);
        const ryi_submatrix a = {&p->a, ryi_job_entry(job, &p->a, run->a, entry), rows.first, h};
        const ryi_submatrix b = {&p->b, ryi_job_entry(job, &p->b, run->b, entry), h, columns.first};
        call_cblas(plan, m, n, k, &run->alpha, present(job, &plan->a, a, m, k, workspace),
                   present(job, &plan->b, b, k, n, workspace), h == 0 ? &run->beta : &one, sums.entry);
    }
    if (plan->d.packed)
        ryi_submatrix_copy(job, d, sums, m, n);
}

static void multiply_tile(const blas_plan *plan, const ryi_job_run *run, int64_t entry, ryi_span rows,
                          ryi_span columns, char *workspace)
{
    for (int64_t j = 0; j < columns.count; j += plan->n_step)
        for (int64_t i = 0; i < rows.count; i += plan->m_step)
            multiply_block(
                plan, run, entry, (ryi_span){rows.first + i, ryi_min(plan->m_step, rows.count - i)},
                (ryi_span){columns.first + j, ryi_min(plan->n_step, columns.count - j)}, workspace);
}

static void multiply_slice(blas_plan plan, ryi_job_run run, int slice, char *workspace)
{
    ryi_product *p = &plan.job.product;
    const ryi_span depth = ryi_span_share(run.k, plan.threads, slice);
    run.k = depth.count;
    run.a = ryi_submatrix_start(&plan.job, (ryi_submatrix){&p->a, (char *)run.a, 0, depth.first});
    run.b = ryi_submatrix_start(&plan.job, (ryi_submatrix){&p->b, (char *)run.b, depth.first, 0});
    if (slice > 0) {
        p->d = ryi_job_packed(&plan.job, p->m);
        plan.d.ld = (int)p->m;
        run.d = workspace + (size_t)(slice - 1) * plan.slice_bytes;
        run.beta = ryi_job_factor(&plan.job, 0, 0);
        run.reads_c = false;
    }
    multiply_block(&plan, &run, 0, (ryi_span){0, p->m}, (ryi_span){0, p->n}, NULL);
}

/* In a fixed order, so that results repeat. */
static void add_slices(const blas_plan *plan, void *d, int64_t column, const char *workspace)
{
    const ryi_job *job = &plan->job;
    const int count = (int)job->product.m * job->parts;
    void *to = ryi_submatrix_start(job, (ryi_submatrix){&job->product.d, d, 0, column});
    const char *from = workspace + column * job->product.m * job->bytes;
    for (int slice = 1; slice < plan->threads; slice++, from += plan->slice_bytes) {
        if (job->part_bytes == sizeof(float))
            cblas_saxpy(count, 1, (const float *)from, 1, to, 1);
        else
            cblas_daxpy(count, 1, (const double *)from, 1, to, 1);
    }
}

static void multiply_in_slices(const blas_plan *plan, const ryi_job_run *run, char *workspace)
{
#pragma omp parallel num_threads(plan->threads)
    {
        omp_set_num_threads(1);
#pragma omp for schedule(static)
        for (int slice = 0; slice < plan->threads; slice++)
            multiply_slice(*plan, *run, slice, workspace);
#pragma omp for schedule(static) nowait
        for (int64_t column = 0; column < plan->job.product.n; column++)
            add_slices(plan, run->d, column, workspace);
    }
}

static void multiply(const blas_plan *plan, const ryi_product_arguments *arguments)
{
    const ryi_product *product = &plan->job.product;
    const ryi_job_run run = ryi_job_start(&plan->job, arguments);
    if (plan->slice_bytes != 0 && run.k != 0) {
        multiply_in_slices(plan, &run, arguments->workspace);
        return;
    }
    const int usual_threads = omp_get_max_threads();
    if (plan->threads == 1 || (plan->blas_threads && plan->threads == usual_threads)) {
        /* This thread's own setting, which a BLAS built on OpenMP follows. */
        if (plan->threads != usual_threads)
            omp_set_num_threads(plan->threads);
        if (plan->is_one_call && run.k != 0 && (!run.reads_c || run.c == run.d))
            call_cblas(plan, (int)product->m, (int)product->n, (int)run.k, &run.alpha, run.a, run.b,
                       &run.beta, run.d);
        else
            for (int64_t entry = 0; entry < product->batch; entry++)
                multiply_tile(plan, &run, entry, (ryi_span){0, product->m}, (ryi_span){0, product->n},
                              arguments->workspace);
        if (plan->threads != usual_threads)
            omp_set_num_threads(usual_threads);
        return;
    }
#pragma omp parallel num_threads(plan->threads)
    {
        /* This lasts until the region ends. */
        omp_set_num_threads(1);
        char *workspace = arguments->workspace;
        if (plan->thread_bytes != 0)
            workspace += (size_t)omp_get_thread_num() * plan->thread_bytes;
#pragma omp for collapse(2) schedule(static) nowait
        for (int64_t entry = 0; entry < product->batch; entry++)
            for (int tile = 0; tile < plan->tiles; tile++)
                multiply_tile(
                    plan, &run, entry, ryi_span_share(product->m, plan->row_parts, tile % plan->row_parts),
                    ryi_span_share(product->n, plan->tiles / plan->row_parts, tile / plan->row_parts),
                    workspace);
    }
}

static ry_status run_blas(void *state, const ryi_product_arguments *arguments)
{
    const blas_plan *plan = state;
    if (plan->holds_pool)
        ryi_blas_pool_hold();
    multiply(plan, arguments);
    if (plan->holds_pool)
        ryi_blas_pool_release();
    return RY_OK;
}

static ry_status offer_blas(ryi_device *device, const ryi_product *product, ryi_offer *offer)
{
    blas_plan plan;
    RYI_TRY(lay_out(device, product, &plan));
    const size_t threads = (size_t)plan.threads;
    *offer = (ryi_offer){.preferred = true,
                         .variants = 1,
                         .workspace_bytes = plan.thread_bytes * threads + plan.slice_bytes * (threads - 1)};
    return RY_OK;
}

static ry_status create_blas(ryi_device *device, const ryi_product *product, int variant,
                             ry_gemm_operation *chosen, void **state)
{
    (void)variant, (void)chosen;
    blas_plan *plan;
    RYI_NEW(plan, 1);
    *state = plan;
    return lay_out(device, product, plan);
}

const ryi_method ryi_cpu_blas = {
    .about = {.size = sizeof(ry_gemm_operation),
              .name = "cblas",
              .input_types = RYI_BLAS_TYPES,
              .output_types = RYI_BLAS_TYPES,
              .kinds = (1U << RY_GEMM_KIND_INVALID) - 1,
              .layouts = (1U << RY_LAYOUT_INVALID) - 1,
              .alignment = LINE,
              .instruction = {1, 1, 1},
              .opcode_class = RY_SIMT},
    .offer = offer_blas,
    .create = create_blas,
    .run = run_blas,
    .destroy = free,
};
