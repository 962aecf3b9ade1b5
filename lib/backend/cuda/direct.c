/* Short products, on which cuBLAS spends longer than the arithmetic takes. One kernel serves every shape. */
#include "backend/cuda/module.h"
#include "backend/cuda/shaped.h"
#include "base/size.h"
#include "base/type.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_INDICES = 1 << 30, LEAST_WARPS = 4 };

/*
 * A multiprocessor's loads bound the kernel, so its time goes as the k of all the tiles that fall to one,
 * with a little more for each. Past this much, cuBLAS's larger tiles win.
 */
enum { MOST_PREFERRED_K = 1024, TILE_START_K = 32 };

typedef struct direct {
    ryi_product product; /* Transposed if need be, so that D's columns are contiguous. */
    bool swapped;
    ryi_direct_shape shape;
    CUfunction kernel;
    unsigned blocks, threads;
} direct;

static bool swaps(const ryi_product *p)
{
    return p->d.rows.stride != 1;
}

static int tile_width(const ryi_product *p)
{
    return RYI_DIRECT_LINES / (ryi_type(p->d.type)->is_complex ? 2 : 1);
}

static int64_t count_tiles(const ryi_product *p)
{
    const int64_t rows = swaps(p) ? p->n : p->m, columns = swaps(p) ? p->m : p->n;
    return ryi_ceil_div(rows, RYI_DIRECT_HEIGHT) * ryi_ceil_div(columns, tile_width(p)) * p->batch;
}

/* Enough to give each multiprocessor a whole block's warps. */
static int count_slices(const ryi_cuda *cuda, int64_t tiles, int64_t k)
{
    const int64_t most = ryi_min(RYI_DIRECT_WARPS, (int64_t)RYI_DIRECT_WARPS * cuda->multiprocessors / tiles);
    int64_t slices = 1;
    while (2 * slices <= most && slices * RYI_DIRECT_DEPTH < k)
        slices *= 2;
    return (int)slices;
}

/* Where few tiles have a long k, a cluster of blocks takes each. A part of a GPU may have no room for a large
 * one. */
static int count_spread(const ryi_cuda *cuda, int64_t tiles, int64_t k)
{
    enum { LARGEST_CLUSTER = 8, LEAST_SHARE = RYI_DIRECT_WARPS * RYI_DIRECT_DEPTH };
    const int64_t room = cuda->multiprocessors / ryi_max(tiles, 2 * LARGEST_CLUSTER);
    const int64_t most = cuda->architecture >= 90 && k > 2 * LEAST_SHARE ? ryi_min(room, LARGEST_CLUSTER) : 1;
    int64_t spread = 1;
    while (2 * spread <= most && spread * LEAST_SHARE < k)
        spread *= 2;
    return (int)spread;
}

void ryi_direct_prelude(const ryi_product *p, char prelude[RYI_SHAPED_PRELUDE_BYTES])
{
    const ryi_type_info *type = ryi_type(p->d.type);
    snprintf(prelude, RYI_SHAPED_PRELUDE_BYTES,
             "#define PART %s\n#define PARTS %d\n#define DEVICE_SCALARS %d\n",
             type->real == RY_F32 ? "float" : "double", type->is_complex ? 2 : 1, p->device_scalars);
}

static ry_status offer(ryi_device *device, const ryi_product *p, ryi_offer *made)
{
    const ryi_cuda *cuda = ryi_cuda_of(device);
    RYI_TRY(ryi_shaped_check(p, RY_SPLIT_K_AUTO));
    if (p->k > MOST_INDICES || (double)p->m * (double)p->n * (double)p->batch > MOST_INDICES)
        return RYI_FAIL(RY_ERR_UNSUPPORTED, "k, or the count of D's elements, is above 2^30");
    const int64_t tiles = count_tiles(p);
    const int64_t load =
        ryi_ceil_div(tiles, cuda->multiprocessors) * (p->k / count_spread(cuda, tiles, p->k) + TILE_START_K);
    *made = (ryi_offer){.preferred = cuda->fast_doubles && load <= MOST_PREFERRED_K, .variants = 1};
    return RY_OK;
}

static ryi_direct_strides strides_of(const ryi_matrix *x)
{
    const int64_t parts = ryi_type(x->type)->is_complex ? 2 : 1;
    return (ryi_direct_strides){parts * x->rows.stride, parts * x->columns.stride, parts * x->batch_stride};
}

static ry_status create(ryi_device *device, const ryi_product *product, int variant,
                        ry_gemm_operation *chosen, void **state)
{
    (void)variant;
    ryi_cuda *cuda = ryi_cuda_of(device);
    direct *plan;
    RYI_NEW(plan, 1);
    *state = plan;
    plan->swapped = swaps(product);
    plan->product = plan->swapped ? ryi_product_transposed(product) : *product;
    const ryi_product *p = &plan->product;
    const int64_t tiles = count_tiles(product);
    const int slices = count_slices(cuda, tiles, p->k), warps = (int)ryi_max(slices, LEAST_WARPS);
    plan->shape =
        (ryi_direct_shape){{strides_of(&p->a), strides_of(&p->b), strides_of(&p->c), strides_of(&p->d)},
                           (int)p->m,
                           (int)p->n,
                           (int)p->k,
                           (int)p->batch,
                           slices,
                           count_spread(cuda, tiles, p->k),
                           {p->a.conjugate, p->b.conjugate},
                           p->pointers};
    plan->threads = 32 * (unsigned)warps;
    plan->blocks = (unsigned)(ryi_ceil_div(tiles, warps / slices) * plan->shape.spread);
    chosen->tile[plan->swapped] = RYI_DIRECT_HEIGHT;
    chosen->tile[!plan->swapped] = tile_width(p);
    chosen->tile[2] = RYI_DIRECT_DEPTH;
    char prelude[RYI_SHAPED_PRELUDE_BYTES];
    ryi_direct_prelude(p, prelude);
    return ryi_kernel_get(cuda, &(ryi_source){"gemm_direct.cu", prelude}, "direct", &plan->kernel);
}

static ry_status run(void *state, const ryi_product_arguments *arguments)
{
    const direct *plan = state;
    const ryi_product_arguments turned = ryi_arguments_turned(arguments, plan->swapped);
    ryi_direct_launch launch = {ryi_shaped_launch(&plan->product, &turned), plan->shape};
    CUlaunchAttribute cluster = {.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                 .value.clusterDim = {(unsigned)plan->shape.spread, 1, 1}};
    const CUlaunchConfig config = {
        plan->blocks, 1, 1, plan->threads, 1, 1, 0, arguments->stream, &cluster, plan->shape.spread > 1};
    return RYI_CU(cuLaunchKernelEx, &config, plan->kernel, (void *[]){&launch}, NULL);
}

const ryi_method ryi_cuda_direct = {
    {RYI_SHAPED_ABOUT("direct", true), .instruction = {16, 8, 4}, .opcode_class = RY_TENSOR_OP},
    .offer = offer,
    .create = create,
    .run = run,
    .destroy = free,
};
