/*
 * Batches of small products. Each thread takes a run of entries through libxsmm's code or the patch kernels.
 */
#include "backend/cpu/product/grid.h"
#include "backend/cpu/product/xsmm.h"

#include <stdlib.h>

enum {
    LONGEST_SIDE = 1024,
    MOST_MULTIPLIES = 64 * 64 * 64,
    MOST_LONE_MULTIPLIES = 32 * 32 * 32,
    LEAST_DOT_DEPTH = 256,
    LEAST_TALL_SIDE = 128,
    MOST_TALL_DEPTH = 32,
    CACHED_SHARE_BYTES = 8 << 20
};

typedef struct small_plan {
    const ryi_device *device;
    ryi_job job;
    ryi_grid grid;
    ryi_xsmm xsmm;
    int threads;
} small_plan;

static ry_status offer_small(ryi_device *device, const ryi_product *product, ryi_offer *offer)
{
    ryi_job job;
    RYI_TRY(ryi_grid_job(product, &job));
    const ryi_product *p = &job.product;
    if (ryi_max(p->m, ryi_max(p->n, p->k)) > LONGEST_SIDE || p->m * p->n * p->k > MOST_MULTIPLIES ||
        (p->a.rows.stride != 1 && p->m * p->k * job.bytes > RYI_PACK_BYTES))
        return RYI_FAIL(RY_ERR_UNSUPPORTED, "the matrices are not small");
    /* One real product of this size repays the BLAS's start, even if it packs. */
    const bool suits_blas = ryi_grid_yields_to_blas(&job, device) ||
                            (p->batch == 1 && job.parts == 1 && p->m * p->n * p->k > MOST_LONE_MULTIPLIES &&
                             ryi_min(p->m, ryi_min(p->n, p->k)) > 8);
    /* Many short columns make tiny patches, of which "tall" runs a chunk in one call. */
    const bool suits_tall = p->batch == 1 && p->n >= LEAST_TALL_SIDE && p->m * job.bytes < RYI_WIDEST_BYTES &&
                            p->k <= MOST_TALL_DEPTH;
    /* Dot products along a long k need no packing. */
    const bool suits_dots =
        p->batch == 1 && p->a.rows.stride != 1 && p->b.rows.stride == 1 && p->k >= LEAST_DOT_DEPTH;
    const bool suits_another = suits_blas || suits_tall || suits_dots || ryi_job_suits_tiles(&job, device);
    *offer = (ryi_offer){.preferred = !suits_another, .variants = 1};
    return RY_OK;
}

/*
 * libxsmm goes across many long columns at once, in an order that the processor cannot foresee. That costs
 * little while a thread's share is in the last cache.
 */
static bool starves_xsmm(const small_plan *plan)
{
    enum { MANY_COLUMNS = 24, LONG_BYTES = 48 };
    const ryi_grid *grid = &plan->grid;
    const int64_t bytes = grid->m * grid->bytes;
    return grid->prefetches && ryi_job_bytes(&plan->job) / plan->threads > CACHED_SHARE_BYTES &&
           grid->n >= MANY_COLUMNS && grid->n > grid->m && bytes >= LONG_BYTES &&
           (bytes <= RYI_WIDEST_BYTES || grid->k * grid->bytes >= 3 * RYI_WIDEST_BYTES / 2);
}

/* From memory, its masked kernels take twice as long as ours; in a cache they are quicker. */
static bool masks_slow_xsmm(const small_plan *plan)
{
    const ryi_grid *grid = &plan->grid;
    return grid->kernels->bytes == RYI_WIDEST_BYTES && grid->m * grid->bytes < RYI_WIDEST_BYTES &&
           (grid->m & (grid->m - 1)) != 0 &&
           ryi_job_bytes(&plan->job) / plan->threads > 2 * CACHED_SHARE_BYTES;
}

/* On 32 bytes of rows, libxsmm keeps too few sums apart to hide the latency of a deep k. */
static bool stalls_xsmm(const ryi_grid *grid)
{
    enum { DEEP = 16 };
    return 2 * grid->m * grid->bytes <= RYI_WIDEST_BYTES && grid->k > DEEP;
}

static ry_status create_small(ryi_device *device, const ryi_product *product, int variant,
                              ry_gemm_operation *chosen, void **state)
{
    (void)variant;
    small_plan *plan;
    RYI_NEW(plan, 1);
    *state = plan;
    plan->device = device;
    RYI_TRY(ryi_grid_job(product, &plan->job));
    const ryi_product *p = &plan->job.product;
    plan->threads = (int)ryi_min(ryi_job_threads(&plan->job, device), p->batch);
    chosen->tile[0] = (int)product->m, chosen->tile[1] = (int)product->n, chosen->tile[2] = (int)product->k;
    const unsigned moving = (p->pointers || p->a.batch_stride != 0 ? 1U << RYI_A : 0) |
                            (p->pointers || p->b.batch_stride != 0 ? 1U << RYI_B : 0) | 1U << RYI_D;
    RYI_TRY(ryi_grid_create(&plan->job, ryi_grid_kernels(&plan->job, device), p->m, p->n, p->k, false, moving,
                            &plan->grid));
    ryi_job above_edge = plan->job;
    above_edge.product.m = plan->grid.m;
    if (plan->grid.m != 0 && !starves_xsmm(plan) && !masks_slow_xsmm(plan) && !stalls_xsmm(&plan->grid))
        ryi_xsmm_create(&above_edge, device, &plan->xsmm);
    return RY_OK;
}

static ryi_series series_of(const ryi_job *job, const ryi_matrix *matrix, const void *operand)
{
    if (job->product.pointers)
        return (ryi_series){operand, sizeof(void *), true};
    return (ryi_series){operand, matrix->batch_stride * job->bytes, false};
}

/* NULL if the run's scalars rule libxsmm out. */
static inline ryi_xsmm_kernel *xsmm_kernel(const small_plan *plan, const ryi_job_run *run)
{
    if (ryi_job_part(&plan->job, &run->alpha, 0) != 1)
        return NULL;
    if (!run->reads_c)
        return plan->xsmm.set;
    return run->c == run->d && ryi_job_part(&plan->job, &run->beta, 0) == 1 ? plan->xsmm.add : NULL;
}

static void run_xsmm_and_edge(ryi_xsmm_kernel *kernel, const small_plan *plan, const ryi_job_run *run,
                              ryi_span entries)
{
    const ryi_job *job = &plan->job;
    ryi_entries sweep;
    ryi_sweep_init(job, run, &sweep);
    for (int64_t e = entries.first; e < entries.first + entries.count; e++) {
        char *a = ryi_job_entry(job, &job->product.a, run->a, e);
        char *b = ryi_job_entry(job, &job->product.b, run->b, e);
        char *d = ryi_job_entry(job, &job->product.d, run->d, e);
        kernel(a, b, d);
        ryi_grid_run_edge(&plan->grid, &sweep, (char *[]){a, b, d, d});
    }
}

static void run_share(const void *state, const ryi_job_run *run, int share)
{
    const small_plan *plan = state;
    const ryi_job *job = &plan->job;
    const ryi_product *p = &job->product;
    /* D stands in for what is not read, which may be NULL. */
    const ryi_series d = series_of(job, &p->d, run->d);
    const ryi_series series[] = {run->k != 0 ? series_of(job, &p->a, run->a) : d,
                                 run->k != 0 ? series_of(job, &p->b, run->b) : d,
                                 run->reads_c ? series_of(job, &p->c, run->c) : d, d};
    const ryi_span entries = ryi_span_share(p->batch, plan->threads, share);
    ryi_xsmm_kernel *kernel = xsmm_kernel(plan, run);
    if (kernel == NULL) {
        ryi_entries sweep;
        ryi_sweep_init(job, run, &sweep);
        ryi_grid_run(&plan->grid, &sweep, series, entries, p->batch);
    } else if (plan->grid.edge == NULL) {
        ryi_xsmm_run(kernel, series, entries);
    } else {
        run_xsmm_and_edge(kernel, plan, run, entries);
    }
}

static ry_status run_small(void *state, const ryi_product_arguments *arguments)
{
    const small_plan *plan = state;
    const ryi_job_run run = ryi_job_start(&plan->job, arguments);
    ryi_xsmm_kernel *kernel = xsmm_kernel(plan, &run);
    if (plan->job.product.batch != 1 || plan->job.product.pointers)
        ryi_job_share_out(plan->device, plan->threads, run_share, plan, &run);
    else if (kernel == NULL)
        ryi_grid_run_one(&plan->grid, &plan->job, &run);
    else if (plan->grid.edge == NULL)
        kernel(run.a, run.b, run.d);
    else
        run_xsmm_and_edge(kernel, plan, &run, (ryi_span){0, 1});
    return RY_OK;
}

static void destroy_small(void *state)
{
    small_plan *plan = state;
    if (plan != NULL) {
        ryi_grid_destroy(&plan->grid);
        ryi_xsmm_destroy(&plan->xsmm);
    }
    free(plan);
}

const ryi_method ryi_cpu_small = {RYI_GRID_OPERATION("small"), offer_small, create_small, run_small,
                                  .destroy = destroy_small};
