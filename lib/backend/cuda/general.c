/* The method that takes every product: specialises and launches general.cu. */
#include "backend/cuda/general.h"

#include "backend/cuda/module.h"
#include "base/size.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 16, THREADS = SIDE * SIDE, BLOCKS_PER_MULTIPROCESSOR = 4 };

typedef struct state {
    ryi_general g;
    CUfunction multiply, add_lanes;
} state;

/* Rows or columns of a tile. */
static int tile_extent(int64_t extent)
{
    return extent <= SIDE ? SIDE : (extent <= (int64_t)2 * SIDE ? 2 * SIDE : 4 * SIDE);
}

ry_status ryi_cuda_general_describe(const ryi_product *product, int multiprocessors, ryi_general *g)
{
    return ryi_general_describe(product, tile_extent(product->m), tile_extent(product->n),
                                (int64_t)BLOCKS_PER_MULTIPROCESSOR * multiprocessors, g);
}

RYI_PRINTF(2) static void append(char *prelude, const char *format, ...)
{
    const size_t used = strlen(prelude);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(prelude + used, RYI_GENERAL_PRELUDE_BYTES - used, format, arguments);
    va_end(arguments);
}

static void fix_format(char *prelude, const char *field, ryi_format format)
{
    append(prelude, " g.%s = {%d, %d, %d};", field, format.encoding, format.bits, format.parts);
}

static void fix_view(char *prelude, char name, const ryi_view *view)
{
    char field[] = "?.format";
    field[0] = name;
    fix_format(prelude, field, view->format);
    append(prelude, " g.%c.conjugate = %d; g.%c.rows.group = %" PRId64 "; g.%c.columns.group = %" PRId64 ";",
           name, view->conjugate, name, view->rows.group, name, view->columns.group);
}

static bool is_nearer(ryi_walk x, ryi_walk y)
{
    return ryi_walk_to(x, 1) < ryi_walk_to(y, 1);
}

ryi_source ryi_cuda_general_source(const ryi_general *g, char prelude[RYI_GENERAL_PRELUDE_BYTES])
{
    static const char *const sums[2][2] = {{"float", "double"}, {"uint32_t", "uint64_t"}};
    const bool integer = ryi_is_integer(g->accumulator);
    *prelude = '\0';
    append(prelude, "#define SUM %s\n#define FIELD %s\n#define SLICED %d\n",
           sums[integer][ryi_sum_bytes(g) == 8], integer ? "whole" : "real", g->lane_depth > g->slice_depth);
    append(prelude, "#define ROWS_EACH %d\n#define A_PARTS %d\n#define A_ALONG_K %d\n",
           tile_extent(g->m) / SIDE, g->a.format.parts, is_nearer(g->a.columns, g->a.rows));
    append(prelude, "#define COLUMNS_EACH %d\n#define B_PARTS %d\n#define B_ALONG_K %d\n",
           tile_extent(g->n) / SIDE, g->b.format.parts, is_nearer(g->b.rows, g->b.columns));
    append(prelude, "#define FIX(g) g.pointers = %d; g.xor_form = %d;", g->pointers, g->xor_form);
    fix_format(prelude, "accumulator", g->accumulator);
    fix_format(prelude, "scalar", g->scalar);
    fix_view(prelude, 'a', &g->a);
    fix_view(prelude, 'b', &g->b);
    fix_view(prelude, 'c', &g->c);
    fix_view(prelude, 'd', &g->d);
    append(prelude, "\n");
    return (ryi_source){"general.cu", prelude};
}

static ry_status offer(ryi_device *device, const ryi_product *product, ryi_offer *offered)
{
    ryi_general g;
    RYI_TRY(ryi_cuda_general_describe(product, ryi_cuda_of(device)->multiprocessors, &g));
    *offered = ryi_general_offer(&g);
    offered->preferred = true; /* To methods that would not repay their compiling or packing. */
    return RY_OK;
}

static ry_status create(ryi_device *device, const ryi_product *product, int variant,
                        ry_gemm_operation *chosen, void **made)
{
    (void)variant;
    ryi_cuda *cuda = ryi_cuda_of(device);
    state *s;
    RYI_NEW(s, 1);
    *made = s;
    RYI_TRY(ryi_cuda_general_describe(product, cuda->multiprocessors, &s->g));
    chosen->tile[0] = tile_extent(product->m);
    chosen->tile[1] = tile_extent(product->n);
    char prelude[RYI_GENERAL_PRELUDE_BYTES];
    const ryi_source source = ryi_cuda_general_source(&s->g, prelude);
    RYI_TRY(ryi_kernel_get(cuda, &source, "multiply", &s->multiply));
    return ryi_kernel_get(cuda, &source, "add_lanes", &s->add_lanes);
}

static ry_status launch(CUfunction kernel, int64_t blocks, const ryi_general *g, ry_stream stream)
{
    return ryi_kernel_launch(kernel, (unsigned)ryi_min(blocks, INT32_MAX), THREADS, g, stream);
}

static ry_status run(void *given, const ryi_product_arguments *arguments)
{
    state *s = given;
    ryi_general *g = &s->g;
    ryi_general_bind(g, arguments);
    const int64_t tiles =
        ryi_ceil_div(g->m, tile_extent(g->m)) * ryi_ceil_div(g->n, tile_extent(g->n)) * g->batch;
    RYI_TRY(launch(s->multiply, tiles * g->lanes, g, arguments->stream));
    return g->lanes == 1
               ? RY_OK
               : launch(s->add_lanes, ryi_ceil_div(g->m * g->n * g->batch, THREADS), g, arguments->stream);
}

const ryi_method ryi_cuda_general = {.about = {RYI_GENERAL_ABOUT, .tile = {0, 0, SIDE}},
                                     .offer = offer,
                                     .create = create,
                                     .run = run,
                                     .destroy = free,
                                     .takes_xor_form = true};
