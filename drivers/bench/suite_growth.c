/* The growth suite: each service at a size that few caches hold, and with one extent ten times as long. */
#include "cases.h"
#include "convolution.h"
#include "product.h"

#include <math.h>
#include <stdio.h>

enum { FACTOR = 10, BLOCK_WIDTH = 8, TINY_ORDER = 8, TALL_WIDTH = 16 };

/* Each runner takes a volume of doubles, `planes` x `side` x `side`, and shapes it to its own service. */
typedef struct volume {
    int planes, side;
    const char *name;
} volume;

static int count_of(volume v)
{
    return v.planes * v.side * v.side;
}

static void dot(bench_run *run, volume v)
{
    bench_compare_reduction(run, &(bench_reduce_case){BENCH_DOT, RY_F64, count_of(v), .call = BENCH_ONE_LINE},
                            v.name);
}

static void fused(bench_run *run, volume v)
{
    bench_fused_case posed = bench_fused_entry(0.5);
    posed.count = count_of(v) / bench_types[posed.type].parts;
    bench_compare_fused(run, &posed, v.name);
}

static void block_dot(bench_run *run, volume v)
{
    bench_compare_block(
        run, &(bench_block_case){RY_F64, BLOCK_WIDTH, BLOCK_WIDTH, count_of(v) / BLOCK_WIDTH, true}, v.name);
}

static void multiply(bench_run *run, ry_gemm_config config, const char *name)
{
    bench_problem problem = {.config = config};
    problem.config.size = sizeof config;
    problem.config.a.type = problem.config.b.type = problem.config.c.type = RY_F64;
    RY_CHECK(bench_problem_complete(&problem, "1", "0"));
    const bench_row row = bench_measure_product(run, &problem, name);
    bench_report(run, &row);
}

static void single_product(bench_run *run, volume v)
{
    multiply(run, (ry_gemm_config){.m = 4 * v.side, .n = count_of(v) / (4 * v.side), .k = 4 * v.side},
             v.name);
}

static void batch(bench_run *run, volume v)
{
    multiply(run,
             (ry_gemm_config){.kind = RY_GEMM_BATCHED,
                              .m = TINY_ORDER,
                              .n = TINY_ORDER,
                              .k = TINY_ORDER,
                              .batch = count_of(v) / (TINY_ORDER * TINY_ORDER)},
             v.name);
}

static void tall_product(bench_run *run, volume v)
{
    multiply(run,
             (ry_gemm_config){
                 .m = TALL_WIDTH, .n = TALL_WIDTH, .k = count_of(v) / TALL_WIDTH, .a.transpose = true},
             v.name);
}

static void cyclic_product(bench_run *run, volume v)
{
    const int order = 4 * v.side;
    const bench_cyclic_case posed = {RY_F64, {'N', 'N'}, order,         count_of(v) / order,
                                     order,  v.side / 2, .grid_rows = 1};
    bench_compare_cyclic(run, &posed, v.name);
}

static void stripes(bench_run *run, volume v)
{
    bench_compare_stripes(run, (bench_stripes_case){BENCH_WHOLE, RY_F64, v.side, v.planes * v.side}, v.name);
}

static double planning_seconds(const bench_run *run)
{
    return run->quick ? 0.005 : 2;
}

static void transform(bench_run *run, volume v)
{
    const bench_fft_case posed = {
        .transform = {RY_F64, 3, {v.planes, v.side, v.side}, 1, .planning_seconds = planning_seconds(run)}};
    bench_compare_transform(run, &posed, v.name);
}

static void spread_transform(bench_run *run, volume v)
{
    bench_compare_spread(run, RY_F64, (int[]){v.planes, v.side, v.side}, RY_SPECTRUM_TRANSPOSED, v.name);
}

/* An open one has planes of half the side, since its peer pads every axis. */
static void convolve(bench_run *run, volume v, bool open)
{
    conv_problem problem = {run,
                            .type = RY_F64,
                            .multiplier_type = RY_F64,
                            .open = open,
                            .distributed = run->ranks > 1,
                            .ndims = 3,
                            .fields = 1,
                            .sizes = {v.planes, v.side >> open, v.side >> open},
                            .planning_seconds = planning_seconds(run)};
    snprintf(problem.name, sizeof problem.name, "%s", v.name);
    conv_derive_shapes(&problem);
    conv_compare(run, &problem, conv_first_peer(run, problem.distributed), NULL);
}

static void periodic_convolution(bench_run *run, volume v)
{
    convolve(run, v, false);
}

static void open_convolution(bench_run *run, volume v)
{
    convolve(run, v, true);
}

static const struct service {
    const char *name;
    void (*compare)(bench_run *run, volume v);
    bool transforms;
} services[] = {{"dot", dot, false},
                {"fused", fused, false},
                {"fast-block-dot", block_dot, false},
                {"gemm", single_product, false},
                {"gemm-batch", batch, false},
                {"gemm-tall-inner", tall_product, false},
                {"gemm-dist", cyclic_product, false},
                {"stripes", stripes, false},
                {"fft-3d", transform, true},
                {"fft-dist", spread_transform, true},
                {"conv-periodic", periodic_convolution, true},
                {"conv-open", open_convolution, true}};

static void compare_sizes(bench_run *run, const struct service *service)
{
    char name[BENCH_NAME_BYTES];
    volume v = run->quick ? (volume){4, 16, name} : (volume){96, 512, name};
    const double points = count_of(v);
    double ours[2], theirs[2];
    for (int grown = 0; grown < 2; grown++, v.planes *= FACTOR) {
        snprintf(name, sizeof name, "%s %dx%dx%d", service->name, v.planes, v.side, v.side);
        service->compare(run, v);
        bench_operands_release(run);
        ours[grown] = run->last_seconds;
        theirs[grown] = run->last_peer_seconds;
    }
    bench_note(run, "  %.1f times the work takes %.1f times as long, and the peer %.1f",
               FACTOR * (service->transforms ? log(FACTOR * points) / log(points) : 1), ours[1] / ours[0],
               theirs[1] / theirs[0]);
}

void bench_growth(bench_run *run)
{
    if (run->vendor->fft == NULL)
        bench_skip(run, "the transforms and convolutions, as this build has no FFTW");
    bool matched = false;
    for (const struct service *service = services; service < services + COUNT(services); service++) {
        if (!bench_matches(run, service->name))
            continue;
        matched = true;
        if (!service->transforms || run->vendor->fft != NULL)
            compare_sizes(run, service);
    }
    if (!matched)
        bench_skip(run, "every case, as --case names no service, such as gemm or fft-3d");
}
