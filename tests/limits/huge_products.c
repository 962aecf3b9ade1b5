/* Products with an extent or an operand past 2^31. All are C += op(A) B in whole numbers, and so exact. */
#include "tests/limits/huge.h"

#include <string.h>

enum { SIDE = 65600, LONGEST_DENSE = 1 << 17 };

typedef enum interface { PLAN, ONE_LINE, INNER, COMBINE } interface;

typedef struct product {
    const char *name, *operation; /* The operation is the GPU's. */
    int64_t m, n, k, batch;
    bool transposes_a;
    interface through;
} product;

static const product LOCAL[] = {
    {"gemm small", "small", 4, 4, 4, .batch = EDGE / 8 + 77},
    {"gemm small, long batch", "small", 2, 1, 1, .batch = EDGE + 77},
    {"gemm panels, tall", "panels", EDGE + 77, 2, 2, .batch = 1},
    {"gemm panels, wide", "panels", 2, EDGE + 77, 2, .batch = 1},
    {"gemm tall", "tall", 2, 2, EDGE + 76, .batch = 1, true},
    {"gemm tall, strided", "tall", 2, 1, EDGE + 77, .batch = 1},
    {"gemm direct, large A", "direct", SIDE, 8, SIDE, .batch = 1},
    {"gemm cublas, large C", "cublas", SIDE, SIDE, 16, .batch = 1},
    {"gemm cublas, large A", "cublas", SIDE, 8, SIDE, .batch = 1},
    {"gemm cublas, large A transposed", "cublas", SIDE, 8, SIDE, .batch = 1, true},
    {"gemm cublas, long n", "cublas", 2, EDGE + 77, 2, .batch = 1},
    {"gemm cublas, batch", "cublas", 64, 64, 64, .batch = EDGE / 2048 + 77},
    {"gemm packed, large C", "packed", SIDE, SIDE, 16, .batch = 1},
    {"gemm packed, large A", "packed", SIDE, 8, SIDE, .batch = 1},
    {"gemm general, large C", "general", SIDE, SIDE, 16, .batch = 1},
    {"gemm general, long m", "general", EDGE + 77, 2, 1, .batch = 1},
    {"gemm general, long k", "general", 2, 2, EDGE + 77, .batch = 1, true},
    {"gemm emulated, large C", "emulated", SIDE, SIDE, 128, .batch = 1},
    {"gemm emulated, large A", "emulated", SIDE, 128, SIDE, .batch = 1},
    {"gemm one-line, long m", NULL, EDGE + 77, 2, 2, .batch = 1, false, ONE_LINE},
    {"gemm one-line, long k", NULL, 2, 2, EDGE + 77, .batch = 1, true, ONE_LINE},
};

static const product STRIPES[] = {
    {"stripes, inner", NULL, 2, 1, EDGE + 77, .batch = 1, true, INNER},
    {"stripes, combine", NULL, EDGE + 77, 1, 2, .batch = 1, false, COMBINE},
};

/* A sum over a long k would hide a wrong term, so A is then 0 but for these terms. */
typedef struct terms {
    int count;
    int64_t list[PLACES];
} terms;

static const float ONE = 1;

static int64_t index_in_a(const product *p, int64_t entry, int64_t row, int64_t term)
{
    return entry * p->m * p->k + (p->transposes_a ? term + row * p->k : row + term * p->m);
}

static ry_status make_a(const product *p, terms *sparse, float **a)
{
    sparse->count = p->k > LONGEST_DENSE || p->through == INNER ? huge_places(p->k, sparse->list) : 0;
    if (sparse->count == 0)
        return huge_pattern(p->m * p->k * p->batch, 0, a);
    RYI_TRY(huge_zeros(p->m * p->k, a));
    for (int64_t i = 0; i < sparse->count * p->m; i++) {
        const int64_t index = index_in_a(p, 0, i % p->m, sparse->list[i / p->m]);
        RYI_TRY(huge_write(*a, index, huge_value(index)));
    }
    return RY_OK;
}

static ry_status run_plan(const product *p, const float *a, const float *b, float *c)
{
    const bool on_gpu = ry_get_backend(test_rt) == RY_BACKEND_CUDA;
    const ry_gemm_config config = {sizeof config,
                                   p->batch > 1 ? RY_GEMM_BATCHED : RY_GEMM_PLAIN,
                                   RY_F32,
                                   .a = {.transpose = p->transposes_a},
                                   .m = p->m,
                                   .n = p->n,
                                   .k = p->k,
                                   .batch = p->batch,
                                   .operation = on_gpu ? p->operation : NULL};
    ry_gemm_plan *plan;
    const char *ran = "";
    float first;
    RYI_TRY(ry_gemm_create(test_rt, &config, &plan));
    ry_status status = ry_gemm_run(plan, &(ry_gemm_args){sizeof(ry_gemm_args), &ONE, &ONE, a, b, c, .d = c});
    /* The copy waits for the run. */
    if (status == RY_OK)
        status = ry_copy(test_rt, &first, c, sizeof first);
    if (status == RY_OK)
        status = ry_gemm_ran(plan, &ran);
    ry_gemm_destroy(plan);
    RYI_TRY(status);
    RYI_REQUIRE(!on_gpu || strcmp(ran, p->operation) == 0, "%s ran instead", ran);
    return RY_OK;
}

static ry_status run_stripes(const product *p, const float *a, const float *b, float *c)
{
    const bool inner = p->through == INNER;
    const ry_stripes_config config = {sizeof config,
                                      RY_F32,
                                      inner ? RY_STRIPES_INNER : RY_STRIPES_COMBINE,
                                      .m = inner ? p->m : p->k,
                                      .n = p->n,
                                      .rows = inner ? p->k : p->m};
    ry_stripes *plan;
    RYI_TRY(ry_stripes_create(test_rt, &config, &plan));
    const ry_status status =
        ry_stripes_run(plan, &(ry_stripes_args){sizeof(ry_stripes_args), &ONE, &ONE, a, b, .c = c});
    ry_stripes_destroy(plan);
    return status;
}

static double expected_sum(const product *p, const terms *sparse, int64_t place)
{
    const int64_t row = place % p->m, column = place / p->m % p->n, entry = place / p->m / p->n;
    double sum = 0;
    for (int64_t i = 0; i < (sparse->count != 0 ? sparse->count : p->k); i++) {
        const int64_t term = sparse->count != 0 ? sparse->list[i] : i;
        sum += huge_value(index_in_a(p, entry, row, term)) *
               huge_value((entry * p->n + column) * p->k + term + 1);
    }
    return p->through == INNER ? test_ranks * sum : sum;
}

static ry_status multiply(product p)
{
    int64_t extents[] = {p.m, p.n, p.k, p.batch}, places[PLACES];
    huge_shrink(4, extents);
    p = (product){p.name,     p.operation, extents[0],     extents[1],
                  extents[2], extents[3],  p.transposes_a, p.through};
    float *a, *b, *c;
    terms sparse;
    RYI_TRY(make_a(&p, &sparse, &a));
    RYI_TRY(huge_pattern(p.k * p.n * p.batch, 1, &b));
    RYI_TRY(huge_pattern(p.m * p.n * p.batch, 2, &c));
    if (p.through == ONE_LINE)
        RYI_TRY(ry_gemm(test_rt, RY_F32, p.transposes_a ? 'T' : 'N', 'N', p.m, p.n, p.k, &ONE, a,
                        p.transposes_a ? p.k : p.m, b, p.k, &ONE, c, p.m));
    else
        RYI_TRY((p.through == PLAN ? run_plan : run_stripes)(&p, a, b, c));
    for (int i = huge_places(p.m * p.n * p.batch, places) - 1; i >= 0; i--)
        RYI_TRY(
            huge_expect(c, places[i], huge_value(places[i] + 2) + expected_sum(&p, &sparse, places[i]), 0));
    return RY_OK;
}

enum { BLOCK = 8, TERMS = 24 };

/* The grid is one row of ranks, and a rank's part is the pattern from its own number on. */
static float cyclic_value(int64_t side, int64_t row, int64_t column)
{
    const int64_t own_column = column / BLOCK / test_ranks * BLOCK + column % BLOCK;
    return huge_value(row + own_column * side + column / BLOCK % test_ranks);
}

/* A is the last columns of a square matrix, and B its last rows. C is as large, and starts as its copy. */
static ry_status multiply_cyclic(void)
{
    int64_t sides[] = {SIDE, SIDE}, own[2], places[PLACES];
    huge_shrink(2, sides);
    const int64_t side = sides[0], first = side - TERMS;
    const ry_dist_matrix whole = {{side, side}, .block = {BLOCK, BLOCK}};
    ry_dist_gemm_config config = {sizeof config,   RY_F32,         .m = side, .n = side, .k = TERMS,
                                  {1, test_ranks}, {0, test_rank}, whole,     whole,     .c = whole};
    config.a.offset[1] = config.b.offset[0] = first;
    float *inputs, *c;
    ry_dist_gemm *plan;
    RYI_TRY(ry_dist_matrix_local_extents(&whole, config.grid, config.position, own));
    RYI_TRY(huge_pattern(own[0] * own[1], test_rank, &inputs));
    RYI_TRY(huge_pattern(own[0] * own[1], test_rank, &c));
    RYI_TRY(ry_dist_gemm_create(test_rt, &config, &plan));
    const ry_status status = ry_dist_gemm_run(
        plan, &(ry_dist_gemm_args){sizeof(ry_dist_gemm_args), &ONE, &ONE, inputs, inputs, .c = c});
    ry_dist_gemm_destroy(plan);
    RYI_TRY(status);
    for (int i = huge_places(own[0] * own[1], places) - 1; i >= 0; i--) {
        const int64_t row = places[i] % side, own_column = places[i] / side;
        const int64_t column = (own_column / BLOCK * test_ranks + test_rank) * BLOCK + own_column % BLOCK;
        double expected = cyclic_value(side, row, column);
        for (int64_t term = first; term < side; term++)
            expected += cyclic_value(side, row, term) * cyclic_value(side, term, column);
        RYI_TRY(huge_expect(c, places[i], expected, 0));
    }
    return RY_OK;
}

void huge_products(void)
{
    const product *list = test_ranks == 1 ? LOCAL : STRIPES;
    for (size_t i = 0; i < (test_ranks == 1 ? COUNT(LOCAL) : COUNT(STRIPES)); i++)
        if (huge_begin(list[i].name))
            huge_report(multiply(list[i]));
    if (test_ranks > 1 && huge_begin("block-cyclic"))
        huge_report(multiply_cyclic());
}
