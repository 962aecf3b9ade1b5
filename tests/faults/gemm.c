/* Scenarios of products. */
#include "tests/faults/gemm.h"

#include <string.h>

enum { MIXED = 1, TUNED = 2, TRANSPOSED = 4, COMBINE = 8, AS_DROP_IN = 16 };

static deal all(int64_t extent)
{
    return (deal){extent, extent, 0, 1};
}

static double *held(int sequence, deal d, int64_t *count)
{
    double *values = reals(d.extent);
    *count = 0;
    for (int64_t i = 0; i < d.extent; i++)
        if (i / d.block % d.places == d.position)
            values[(*count)++] = random_whole(sequence, i);
    return values;
}

matrix outer(int column, int row, deal rows, deal columns)
{
    int64_t m, n;
    const double *x = held(column, rows, &m), *y = held(row, columns, &n);
    const matrix made = {reals(m * n), m, m * n};
    for (int64_t j = 0; j < n; j++)
        for (int64_t i = 0; i < m; i++)
            made.values[i + j * m] = x[i] * y[j];
    return made;
}

static double *place_matrix(ry_space space, matrix x)
{
    return place(space, x.values, x.count);
}

void expect_product(const double *found, deal rows, deal columns, int64_t k)
{
    double inner = 0;
    for (int64_t l = 0; l < k; l++)
        inner += random_whole(V, l) * random_whole(W, l);
    const matrix ab = outer(U, Z, rows, columns), c = outer(P, Q, rows, columns);
    for (int64_t i = 0; i < c.count; i++)
        c.values[i] = ALPHA * inner * ab.values[i] + BETA * c.values[i];
    expect(found, c.values, c.count);
}

static ry_space space_of_a(const scenario *self)
{
    return self->variant & MIXED ? RY_DEVICE : self->space;
}

static void one_line(const scenario *self)
{
    const int64_t m = self->size[0], n = self->size[1], k = self->size[2];
    const matrix old = outer(P, Q, all(m), all(n));
    const double *a = place_matrix(space_of_a(self), outer(U, V, all(m), all(k)));
    const double *b = place_matrix(self->space, outer(W, Z, all(k), all(n)));
    double *c = place_matrix(self->space, old);
    for (int run = 0; run < 2; run++) {
        do
            fill(c, old.values, old.count);
        while (MUST_REPEAT(ry_gemm(rt, RY_F64, 'N', 'N', m, n, k, &ALPHA, a, m, b, k, &BETA, c, m)));
        expect_product(c, all(m), all(n), k);
    }
}

static bool has_operation(ry_space space, const char *name)
{
    ry_gemm_operation operation = RY_GEMM_OPERATION_INIT;
    for (int i = 0; i < ry_gemm_manifest_count(rt, space); i++)
        if (ry_gemm_manifest(rt, space, i, &operation) == RY_OK && strcmp(operation.name, name) == 0)
            return true;
    return false;
}

static void local_plan(const scenario *self)
{
    const int64_t m = self->size[0], n = self->size[1], k = self->size[2];
    if (self->text != NULL && !has_operation(self->space, self->text))
        skip_scenario();
    const ry_gemm_config config = {.size = sizeof config,
                                   .type = RY_F64,
                                   .m = m,
                                   .n = n,
                                   .k = k,
                                   .space = self->space,
                                   .operation = self->text,
                                   .tune_seconds = self->variant & TUNED ? 1e-3 : 0};
    ry_gemm_plan *plan;
    CALL(ry_gemm_create(rt, &config, &plan));
    const ry_gemm_args args = {sizeof args,
                               &ALPHA,
                               &BETA,
                               place_matrix(self->space, outer(U, V, all(m), all(k))),
                               place_matrix(self->space, outer(W, Z, all(k), all(n))),
                               place_matrix(self->space, outer(P, Q, all(m), all(n))),
                               .d = place(self->space, NULL, m * n)};
    do
        fill(args.d, NULL, m * n);
    while (MUST_REPEAT(ry_gemm_run(plan, &args)));
    expect_product(args.d, all(m), all(n), k);
    DESTROY(ry_gemm_destroy(plan));
}

static void stripes(const scenario *self)
{
    const bool combines = self->variant & COMBINE;
    const int64_t m = self->size[0], n = self->size[1], rows = self->size[2];
    const deal stripe = {rows * ranks, rows, rank, ranks}, c_rows = combines ? stripe : all(m);
    const ry_stripes_config config = {.size = sizeof config,
                                      .type = RY_F64,
                                      .kind = combines ? RY_STRIPES_COMBINE : RY_STRIPES_INNER,
                                      .m = m,
                                      .n = n,
                                      .rows = rows,
                                      .a.space = space_of_a(self),
                                      .b.space = self->space,
                                      .c.space = self->space};
    ry_stripes *plan;
    size_t bytes;
    CALL(ry_stripes_workspace(rt, &config, &bytes, NULL));
    CALL(ry_stripes_create(rt, &config, &plan));
    const matrix old = outer(P, Q, c_rows, all(n));
    const ry_stripes_args args = {
        sizeof args,
        &ALPHA,
        &BETA,
        place_matrix(config.a.space, combines ? outer(U, V, stripe, all(m)) : outer(V, U, stripe, all(m))),
        place_matrix(self->space, outer(W, Z, combines ? all(m) : stripe, all(n))),
        .c = place_matrix(self->space, old)};
    do
        fill(args.c, old.values, old.count);
    while (MUST_REPEAT(ry_stripes_run(plan, &args)));
    expect_product(args.c, c_rows, all(n), combines ? m : stripe.extent);
    DESTROY(ry_stripes_destroy(plan));
}

static deal cyclic(const ry_dist_gemm_config *config, const ry_dist_matrix *x, int axis)
{
    return (deal){x->extents[axis], x->block[axis], config->position[axis], config->grid[axis]};
}

static matrix cyclic_outer(int column, int row, const ry_dist_gemm_config *config, const ry_dist_matrix *x)
{
    return outer(column, row, cyclic(config, x, 0), cyclic(config, x, 1));
}

static void block_cyclic(const scenario *self)
{
    const int64_t m = self->size[0], n = self->size[1], k = self->size[2];
    const bool turned = self->variant & TRANSPOSED;
    MPI_Comm world = MPI_COMM_WORLD;
    const int columns = ranks % 2 == 0 ? 2 : 1;
    const ry_dist_gemm_config config = {
        .size = sizeof config,
        .type = RY_F64,
        .op_a = turned ? 'T' : 'N',
        .m = m,
        .n = n,
        .k = k,
        .grid = {ranks / columns, columns},
        .position = {rank / columns, rank % columns},
        .a = {{turned ? k : m, turned ? m : k}, {4, 5}, .space = self->space},
        .b = {{k, n}, {3, 4}, .space = self->space},
        .c = {{m, n}, {5, 3}, .space = self->space},
        .comm = self->variant & AS_DROP_IN ? &world : NULL,
        .always_gpu = 1,
    };
    ry_dist_gemm *plan;
    if (self->variant & AS_DROP_IN)
        CALL(ry_dist_gemm_workspace(rt, &config, NULL, NULL));
    CALL(ry_dist_gemm_create(rt, &config, &plan));
    const matrix old = cyclic_outer(P, Q, &config, &config.c);
    const ry_dist_gemm_args args = {
        sizeof args,
        &ALPHA,
        &BETA,
        place_matrix(self->space, cyclic_outer(turned ? V : U, turned ? U : V, &config, &config.a)),
        place_matrix(self->space, cyclic_outer(W, Z, &config, &config.b)),
        .c = place_matrix(self->space, old)};
    do
        fill(args.c, old.values, old.count);
    while (MUST_REPEAT(ry_dist_gemm_run(plan, &args)));
    expect_product(args.c, cyclic(&config, &config.c, 0), cyclic(&config, &config.c, 1), k);
    DESTROY(ry_dist_gemm_destroy(plan));
}

const scenario gemm_scenarios[] = {
    {"gemm one line", one_line, 1, .size = {9, 7, 5}},
    {"gemm one line, larger", one_line, 1, .size = {150, 140, 130}},
    {"gemm one line, k among threads", one_line, 1, RY_HOST, .size = {80, 70, 600},
     .options = {.threads = 2}},
    {"gemm one line, mixed", one_line, 1, RY_HOST, true, .size = {9, 7, 5}, .variant = MIXED},
    {"gemm one line, streamed", one_line, 1, RY_HOST, true, .offloads = true, .size = {40, 40, 60}},
    {"gemm streamed", local_plan, 1, RY_HOST, true, .offloads = true, .size = {40, 40, 60}},
    {"gemm tuned", local_plan, 1, .size = {9, 7, 5}, .variant = TUNED},
    {"gemm small", local_plan, 1, .size = {9, 7, 5}, .text = "small"},
    {"gemm panels", local_plan, 1, .size = {4096, 4, 4}, .text = "panels"},
    {"gemm tall", local_plan, 1, .needs_gpu = true, .size = {4, 4, 8192}, .text = "tall"},
    {"gemm tall on the host", local_plan, 1, RY_HOST, .size = {4096, 4, 4}, .text = "tall"},
    {"gemm tall_dot", local_plan, 1, .size = {4, 4, 8192}, .text = "tall_dot"},
    {"gemm tiles", local_plan, 1, .size = {40, 30, 20}, .text = "tiles"},
    {"gemm direct", local_plan, 1, .size = {40, 30, 20}, .text = "direct"},
    {"gemm cblas", local_plan, 1, .size = {40, 30, 20}, .text = "cblas"},
    {"gemm cublas", local_plan, 1, .size = {40, 30, 20}, .text = "cublas"},
    {"gemm packed", local_plan, 1, .size = {40, 30, 20}, .text = "packed"},
    {"gemm emulated", local_plan, 1, .size = {64, 48, 128}, .text = "emulated"},
    {"gemm general", local_plan, 1, .size = {40, 30, 20}, .text = "general"},
    {"gemm stripes combined", stripes, 1, .size = {5, 4, 300}, .variant = COMBINE},
    {"gemm stripes", stripes, 2, .merges_last = true, .size = {5, 4, 300}},
    {"gemm stripes, mixed", stripes, 2, RY_HOST, true, .merges_last = true, .size = {5, 4, 300},
     .variant = MIXED},
    {"gemm block-cyclic", block_cyclic, 2, .size = {23, 19, 17}},
    {"gemm block-cyclic as the drop-in calls it", block_cyclic, 2, RY_HOST, .size = {23, 19, 17},
     .variant = AS_DROP_IN},
    {"gemm block-cyclic in messages", block_cyclic, 3, .size = {7, 9, 200}, .variant = TRANSPOSED,
     .options = {.transport = RY_TRANSPORT_STAGED}},
    {"gemm block-cyclic with NCCL", block_cyclic, 2, .needs_gpu = true, .uses_nccl = true,
     .size = {23, 19, 17}, .options = {.transport = RY_TRANSPORT_NCCL}},
    {0},
};
