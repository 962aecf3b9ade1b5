/*
 * A small D from a long k. Each thread takes a run of k, slab by slab, and adds up the slabs' products in
 * double precision. The threads' totals are then added in order, so results repeat.
 */
#include "backend/cpu/product/grid.h"
#include "backend/threads.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { WIDEST = 64, PREFERRED_WIDTH = 32, SHORTEST = 128, LINE = 64 };
enum { NARROW = 16, WIDEST_FAN = 2048, LEAST_SHARE = 512, MOST_UNPACKED_TERMS = 1 << 20 };

/* A slab has this much of each line for dot products, and is at most this deep for outer ones. */
enum { SLAB_BYTES = 4096, SLAB_DEPTH = 512 };

typedef struct dot_plan {
    const ryi_device *device;
    ryi_job job;
    ryi_grid slab;
    int64_t unit; /* Elements in a vector. Slabs start at multiples of it, and none is shorter. */
    int threads;
    size_t reals; /* A thread's workspace is this many totals, then room for as many doubles again. */
} dot_plan;

/* The entry in hand. */
typedef struct dot_run {
    const dot_plan *plan;
    int64_t entry;
    double *workspace;
} dot_run;

static bool takes_dots(const ryi_product *p)
{
    return p->a.columns.stride == 1 && p->b.rows.stride == 1;
}

/* Many long lines times a few, which a BLAS would spend most of its time packing. */
static bool is_fan(const ryi_product *p)
{
    return takes_dots(p) && ryi_min(p->m, p->n) <= NARROW && ryi_max(p->m, p->n) <= WIDEST_FAN;
}

static int threads_for_an_entry(ryi_job job, const ryi_device *device)
{
    job.product.batch = 1;
    return ryi_cpu_shares(device, device->threads,
                          takes_dots(&job.product) ? ryi_job_dots_worth(&job) : ryi_job_worth(&job));
}

static ry_status lay_out(const ryi_device *device, const ryi_product *product, dot_plan *plan, size_t *bytes)
{
    RYI_TRY(ryi_grid_job(product, &plan->job));
    if ((ryi_max(product->m, product->n) > WIDEST && !is_fan(&plan->job.product)) || product->k < SHORTEST)
        return RYI_FAIL(RY_ERR_UNSUPPORTED, "it is not a small product with a long k");
    if (!ryi_job_may_split_k(&plan->job))
        return RYI_FAIL(RY_ERR_UNSUPPORTED, "it always splits k");
    /* One thread fetches the others' totals, each of which takes it as long as so many terms. */
    enum { TERMS_A_FETCH = 16 };
    plan->threads = (int)fmin(threads_for_an_entry(plan->job, device),
                              sqrt((double)product->k * plan->job.parts / TERMS_A_FETCH));
    plan->reals = (size_t)ryi_round_up(product->m * product->n * plan->job.parts, LINE / 8);
    *bytes = 2 * plan->reals * sizeof(double) * (size_t)plan->threads;
    if (*bytes > product->workspace_limit)
        return RYI_FAIL(RY_ERR_UNSUPPORTED, "workspace_limit is too small for its partial sums");
    return RY_OK;
}

/* A BLAS does not share k among threads, and packs only what does not fit its cache. */
static bool outruns_blas(const dot_plan *plan, const ryi_device *device)
{
    const ryi_product *p = &plan->job.product;
    if (plan->threads == 1 && ryi_job_blas_threads(&plan->job, device) == 1 &&
        ryi_grid_yields_to_blas(&plan->job, device))
        return false;
    if (ryi_max(p->m, p->n) <= (is_fan(p) ? WIDEST : PREFERRED_WIDTH))
        return true;
    const bool is_large = (double)(p->m * p->n) * (double)p->k > MOST_UNPACKED_TERMS;
    return is_large && p->k >= (int64_t)LEAST_SHARE * plan->threads && (is_fan(p) || plan->threads >= 4);
}

static ry_status offer_dot(ryi_device *device, const ryi_product *product, ryi_offer *offer)
{
    dot_plan plan;
    *offer = (ryi_offer){.variants = 1};
    RYI_TRY(lay_out(device, product, &plan, &offer->workspace_bytes));
    /* Otherwise the batch keeps more threads busy than k does. */
    offer->preferred =
        outruns_blas(&plan, device) &&
        (product->batch == 1 || threads_for_an_entry(plan.job, device) == ryi_job_threads(&plan.job, device));
    return RY_OK;
}

static ry_status create_dot(ryi_device *device, const ryi_product *product, int variant,
                            ry_gemm_operation *chosen, void **state)
{
    (void)variant;
    dot_plan *plan;
    RYI_NEW(plan, 1);
    *state = plan;
    plan->device = device;
    size_t bytes;
    RYI_TRY(lay_out(device, product, plan, &bytes));
    ryi_job job = plan->job;
    const int64_t m = job.product.m, n = job.product.n;
    job.product.d = ryi_job_packed(&job, m);
    const ryi_kernels *kernels = ryi_grid_kernels(&job, device);
    const bool dots = takes_dots(&job.product);
    /* A lone patch reads nothing twice, so its slab need not fit a cache. */
    const bool lone = m <= kernels->height && n * job.parts <= kernels->lines;
    const int64_t depth = dots ? SLAB_BYTES * (lone ? 8 : 1) / job.bytes
                               : ryi_min(SLAB_DEPTH, RYI_PACK_BYTES / 2 / (ryi_max(m, n) * job.bytes));
    plan->unit = kernels->bytes / job.bytes;
    chosen->tile[0] = (int)product->m, chosen->tile[1] = (int)product->n, chosen->tile[2] = (int)depth;
    return ryi_grid_create(&job, kernels, m, n, depth, dots, 1U << RYI_A | 1U << RYI_B, &plan->slab);
}

static void add_to_totals(const ryi_job *job, double *totals, const void *sums)
{
    const int64_t count = job->product.m * job->product.n * job->parts;
    /* NOLINTNEXTLINE(bugprone-branch-clone): it does not look inside OpenMP's loops. */
    if (job->part_bytes == sizeof(float)) {
#pragma omp simd
        for (int64_t i = 0; i < count; i++)
            totals[i] += (double)((const float *)sums)[i];
    } else {
#pragma omp simd
        for (int64_t i = 0; i < count; i++)
            totals[i] += ((const double *)sums)[i];
    }
}

static void add_share(const void *state, const ryi_job_run *run, int share)
{
    const dot_run *in_hand = state;
    const dot_plan *plan = in_hand->plan;
    const ryi_job *job = &plan->job;
    const ryi_product *p = &job->product;
    double *totals = in_hand->workspace + 2 * plan->reals * (size_t)share, *sums = totals + plan->reals;
    memset(totals, 0, plan->reals * sizeof *totals);
    ryi_entries sweep;
    ryi_sweep_init(job, &(ryi_job_run){.alpha = ryi_job_factor(job, 1, 0)}, &sweep);
    const ryi_span units = ryi_span_share(run->k / plan->unit, plan->threads, share);
    const int64_t end = share == plan->threads - 1 ? run->k : (units.first + units.count) * plan->unit;
    const ptrdiff_t a_step = plan->slab.across[RYI_A], b_step = plan->slab.down[RYI_B];
    for (int64_t h = units.first * plan->unit; h < end; h += sweep.k) {
        const int64_t left = end - h, depth = plan->slab.k;
        sweep.k = left <= depth ? left : ryi_min(depth, left - plan->unit) / plan->unit * plan->unit;
        const ryi_series series[] = {
            {ryi_job_entry(job, &p->a, run->a, in_hand->entry) + h * a_step, sweep.k * a_step, false},
            {ryi_job_entry(job, &p->b, run->b, in_hand->entry) + h * b_step, sweep.k * b_step, false},
            {sums, 0, false},
            {sums, 0, false}};
        ryi_grid_run(&plan->slab, &sweep, series, (ryi_span){0, 1}, h + sweep.k < end ? 2 : 1);
        add_to_totals(job, totals, sums);
    }
}

/* sum += factor * value */
static inline void add_scaled(int parts, double sum[2], const double factor[2], const double value[2])
{
    sum[0] += parts == 1 ? factor[0] * value[0] : factor[0] * value[0] - factor[1] * value[1];
    sum[1] += factor[0] * value[1] + factor[1] * value[0];
}

/* `single` and `parts` are constants wherever this is used. */
RYI_SPECIALISED void finish_as(const dot_run *in_hand, const ryi_job_run *run, bool single, int parts)
{
    const ryi_job *job = &in_hand->plan->job;
    const ryi_product *p = &job->product;
    const double alpha[] = {ryi_job_part(job, &run->alpha, 0), ryi_job_part(job, &run->alpha, 1)};
    const double beta[] = {ryi_job_part(job, &run->beta, 0), ryi_job_part(job, &run->beta, 1)};
    const void *c = run->reads_c ? ryi_job_entry(job, &p->c, run->c, in_hand->entry) : NULL;
    void *d = ryi_job_entry(job, &p->d, run->d, in_hand->entry);
    const double *total = in_hand->workspace;
    for (int64_t j = 0; j < p->n; j++) {
        for (int64_t i = 0; i < p->m; i++, total += parts) {
            const int64_t from = (i + j * p->c.columns.stride) * parts,
                          to = (i + j * p->d.columns.stride) * parts;
            double sum[2] = {0, 0}, old[2] = {0, 0};
            add_scaled(parts, sum, alpha, (double[]){total[0], parts == 2 ? total[1] : 0});
            for (int part = 0; part < parts && c != NULL; part++)
                old[part] =
                    single ? (double)((const float *)c)[from + part] : ((const double *)c)[from + part];
            if (c != NULL)
                add_scaled(parts, sum, beta, old);
            for (int part = 0; part < parts; part++)
                single ? (void)(((float *)d)[to + part] = (float)sum[part])
                       : (void)(((double *)d)[to + part] = sum[part]);
        }
    }
}

static void finish(const dot_run *in_hand, const ryi_job_run *run)
{
    const dot_plan *plan = in_hand->plan;
    double *totals = in_hand->workspace;
    for (size_t share = 1; share < (size_t)plan->threads; share++)
#pragma omp simd
        for (size_t i = 0; i < plan->reals; i++)
            totals[i] += totals[2 * plan->reals * share + i];
    const bool single = plan->job.part_bytes == sizeof(float);
    if (plan->job.parts == 1)
        single ? finish_as(in_hand, run, true, 1) : finish_as(in_hand, run, false, 1);
    else
        single ? finish_as(in_hand, run, true, 2) : finish_as(in_hand, run, false, 2);
}

static ry_status run_dot(void *state, const ryi_product_arguments *arguments)
{
    const dot_plan *plan = state;
    const ryi_product *p = &plan->job.product;
    const ryi_job_run run = ryi_job_start(&plan->job, arguments);
    for (dot_run in_hand = {plan, 0, arguments->workspace}; in_hand.entry < p->batch; in_hand.entry++) {
        ryi_job_share_out(plan->device, plan->threads, add_share, &in_hand, &run);
        finish(&in_hand, &run);
    }
    return RY_OK;
}

static void destroy_dot(void *state)
{
    dot_plan *plan = state;
    if (plan != NULL)
        ryi_grid_destroy(&plan->slab);
    free(plan);
}

const ryi_method ryi_cpu_tall_dot = {RYI_GRID_OPERATION("tall_dot"), offer_dot, create_dot, run_dot,
                                     .destroy = destroy_dot};
