/* A small D from a long k, such as the Gram matrix of tall matrices. Sums are in double precision. */
#include "backend/cuda/module.h"
#include "backend/cuda/pair_tiling.h"
#include "backend/cuda/shaped.h"
#include "base/size.h"
#include "base/type.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { LARGEST = 128, LARGEST_PREFERRED = 32, LEAST_PREFERRED_K = 4096, WARPS = 8, MOST_RESIDENT = 4 };

typedef struct tall {
    const ryi_product *product;
    CUfunction kernel, finish;
    int slices, tiles;
} tall;

static ryi_pair_tiling tiling_of(const ryi_product *p)
{
    return ryi_pair_tiling_of(p->d.type, (int)p->m, (int)p->n, false, 0);
}

void ryi_tall_prelude(const ryi_product *p, char prelude[RYI_SHAPED_PRELUDE_BYTES])
{
    const ryi_pair_tiling tiling = tiling_of(p);
    snprintf(prelude, RYI_SHAPED_PRELUDE_BYTES,
             "%s#define DEVICE_SCALARS %d\n#define CONJUGATE_A %d\n#define CONJUGATE_B %d\n"
             "#define A_PITCH %" PRId64 "LL\n#define ROW_STRIDE %" PRId64 "LL\n"
             "#define B_PITCH %" PRId64 "LL\n#define COLUMN_STRIDE %" PRId64 "LL\n"
             "#define C_AT(r, c) ((r) * %" PRId64 "LL + (c) * %" PRId64 "LL)\n"
             "#define D_AT(r, c) ((r) * %" PRId64 "LL + (c) * %" PRId64 "LL)\n",
             tiling.prelude, p->device_scalars, p->a.conjugate, p->b.conjugate, p->a.rows.stride,
             p->a.columns.stride, p->b.columns.stride, p->b.rows.stride, p->c.rows.stride,
             p->c.columns.stride, p->d.rows.stride, p->d.columns.stride);
}

static size_t slot_bytes(const ryi_product *p)
{
    return (size_t)(p->m * p->n) * (ryi_type(p->d.type)->is_complex ? 2 : 1) * sizeof(double);
}

static int64_t count_slices(const ryi_cuda *cuda, const ryi_product *p, int resident)
{
    const ryi_pair_tiling tiling = tiling_of(p);
    const int64_t filling = ryi_max(resident * cuda->multiprocessors / tiling.count, 1);
    const size_t fitting = p->workspace_limit / slot_bytes(p);
    const int64_t useful = ryi_min(filling, ryi_ceil_div(p->k, tiling.step));
    return fitting < (size_t)useful ? (int64_t)fitting : useful;
}

static ry_status offer(ryi_device *device, const ryi_product *p, ryi_offer *made)
{
    const ryi_cuda *cuda = ryi_cuda_of(device);
    RYI_TRY(ryi_shaped_check(p, RY_SPLIT_K_PARALLEL));
    if (p->batch != 1 || p->pointers || p->m > LARGEST || p->n > LARGEST)
        return RYI_FAIL(RY_ERR_UNSUPPORTED, "it takes one product with an m and n of at most %d", LARGEST);
    const int64_t slices = count_slices(cuda, p, MOST_RESIDENT);
    if (slices == 0)
        return RYI_FAIL(RY_ERR_UNSUPPORTED, "it needs a workspace of %zu bytes", slot_bytes(p));
    /* cuBLAS has no tensor cores for floats, so there a long k wins up to twice the width. */
    const bool wider = ryi_type(p->d.type)->real == RY_F32 && p->k >= 16 * LEAST_PREFERRED_K;
    const bool skinny = p->k >= LEAST_PREFERRED_K && ryi_max(p->m, p->n) <= LARGEST_PREFERRED << wider;
    /* Beyond this the tensor cores are the limit, and cuBLAS keeps them busier. */
    const bool bound = p->d.type == RY_CF64 && ryi_min(p->m, p->n) > 24;
    *made = (ryi_offer){.preferred = skinny && !bound && cuda->fast_doubles && ryi_shaped_repays(p),
                        .variants = 1,
                        .workspace_bytes = (size_t)slices * slot_bytes(p)};
    return RY_OK;
}

static ry_status create(ryi_device *device, const ryi_product *product, int variant,
                        ry_gemm_operation *chosen, void **state)
{
    (void)variant;
    ryi_cuda *cuda = ryi_cuda_of(device);
    tall *t;
    RYI_NEW(t, 1);
    *state = t;
    char prelude[RYI_SHAPED_PRELUDE_BYTES];
    const ryi_source source = {"gemm_tall.cu", prelude};
    int resident;
    ryi_tall_prelude(product, prelude);
    RYI_TRY(ryi_kernel_get(cuda, &source, "tall", &t->kernel));
    RYI_TRY(ryi_kernel_get(cuda, &source, "finish", &t->finish));
    RYI_TRY(RYI_CU(cuOccupancyMaxActiveBlocksPerMultiprocessor, &resident, t->kernel, 32 * WARPS, 0));
    const ryi_pair_tiling tiling = tiling_of(product);
    t->product = product;
    t->tiles = tiling.count;
    t->slices = (int)count_slices(cuda, product, (int)ryi_min(resident, MOST_RESIDENT));
    memcpy(chosen->tile, (int[]){tiling.rows, tiling.columns, tiling.step}, sizeof chosen->tile);
    return RY_OK;
}

static ry_status run(void *state, const ryi_product_arguments *arguments)
{
    const tall *t = state;
    ryi_gemm_launch launch = ryi_shaped_launch(t->product, arguments);
    launch.count = t->product->k;
    launch.slices = t->slices;
    RYI_TRY(ryi_kernel_launch(t->kernel, (unsigned)(t->slices * t->tiles), 32 * WARPS, &launch,
                              arguments->stream));
    return ryi_kernel_launch(t->finish, (unsigned)ryi_ceil_div(t->product->m * t->product->n, WARPS),
                             32 * WARPS, &launch, arguments->stream);
}

const ryi_method ryi_cuda_tall = {
    {RYI_SHAPED_ABOUT("tall", false), .instruction = {16, 8, 4}, .opcode_class = RY_TENSOR_OP},
    .offer = offer,
    .create = create,
    .run = run,
    .destroy = free,
};
