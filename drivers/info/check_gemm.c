/* Checks products of A(i, l) = i + l and B(l, j) = l - 2 j, whose sums over l are polynomials. */
#include "drivers/info/check.h"

enum { BLOCK = 8 };

static const double one = 1, zero = 0;

/* The rows, or the columns, that a rank holds: blocks that are dealt in turn to `places`. */
typedef struct share {
    int64_t count, block;
    int place, places;
} share;

typedef struct matrix {
    enum { A, B, PRODUCT } role;
    share rows, columns;
    int64_t k; /* Of the product. */
} matrix;

static share all_of(int64_t count)
{
    return (share){count, count, 0, 1};
}

static double global_index(share s, int64_t local)
{
    const int64_t block = local / s.block * s.places + s.place;
    return (double)(block * s.block + local % s.block);
}

static double complex matrix_element(const void *shape, int64_t index)
{
    const matrix *m = shape;
    const double i = global_index(m->rows, index % m->rows.count),
                 j = global_index(m->columns, index / m->rows.count);
    if (m->role != PRODUCT)
        return m->role == A ? i + j : i - 2 * j;
    const double k = (double)m->k, sum = k * (k - 1) / 2, sum_of_squares = sum * (2 * k - 1) / 3;
    return sum_of_squares + (i - 2 * j) * sum - 2 * i * j * k;
}

static check_array matrix_array(const matrix *m)
{
    return (check_array){RY_F64, m->rows.count * m->columns.count, matrix_element, m};
}

void check_local_gemm(check *c)
{
    enum { M = 96, N = 80, K = 72 };
    const matrix a = {A, all_of(M), all_of(K), K}, b = {B, all_of(K), all_of(N), K},
                 product = {PRODUCT, all_of(M), all_of(N), K};
    const void *left = check_input(c, matrix_array(&a)), *right = check_input(c, matrix_array(&b));
    void *out = check_output(c, matrix_array(&product));
    CHECK_CALL(c, ry_gemm(c->rt, RY_F64, 'N', 'N', M, N, K, &one, left, M, right, K, &zero, out, M));
    check_compare(c, "the product", out, matrix_array(&product));
}

void check_block_cyclic_gemm(check *c)
{
    ry_dist_gemm_config config = RY_DIST_GEMM_CONFIG_INIT;
    MPI_Dims_create(c->ranks, 2, config.grid);
    config.position[0] = c->rank % config.grid[0];
    config.position[1] = c->rank / config.grid[0];
    /* The grid's first side is the longer. The last blocks go to only some of its places. */
    const int64_t n = (int64_t)BLOCK * 3 * config.grid[0] + BLOCK + 3;
    config.type = RY_F64;
    config.m = config.n = config.k = n;
    config.a = config.b = config.c = (ry_dist_matrix){.extents = {n, n}, .block = {BLOCK, BLOCK}};
    int64_t local[2] = {0, 0};
    check_status(c, ry_dist_matrix_local_extents(&config.a, config.grid, config.position, local));
    const share rows = {local[0], BLOCK, config.position[0], config.grid[0]},
                columns = {local[1], BLOCK, config.position[1], config.grid[1]};
    const matrix a = {A, rows, columns, n}, b = {B, rows, columns, n}, product = {PRODUCT, rows, columns, n};
    ry_dist_gemm_args args = RY_DIST_GEMM_ARGS_INIT;
    args.alpha = &one;
    args.beta = &zero;
    args.a = check_input(c, matrix_array(&a));
    args.b = check_input(c, matrix_array(&b));
    args.c = check_output(c, matrix_array(&product));
    ry_dist_gemm *plan = NULL;
    CHECK_CALL(c, ry_dist_gemm_create(c->rt, &config, &plan));
    CHECK_CALL(c, ry_dist_gemm_run(plan, &args));
    check_compare(c, "the block-cyclic product", args.c, matrix_array(&product));
    ry_dist_gemm_destroy(plan);
}

static void multiply_stripes(check *c, ry_stripes_kind kind, const matrix *a, const matrix *b,
                             const matrix *product)
{
    ry_stripes_config config = RY_STRIPES_CONFIG_INIT;
    config.type = RY_F64;
    config.kind = kind;
    config.rows = a->rows.count;
    config.m = a->columns.count;
    config.n = b->columns.count;
    ry_stripes_args args = RY_STRIPES_ARGS_INIT;
    args.alpha = &one;
    args.beta = &zero;
    args.a = check_input(c, matrix_array(a));
    args.b = check_input(c, matrix_array(b));
    args.c = check_output(c, matrix_array(product));
    ry_stripes *plan = NULL;
    CHECK_CALL(c, ry_stripes_create(c->rt, &config, &plan));
    CHECK_CALL(c, ry_stripes_run(plan, &args));
    check_compare(c, kind == RY_STRIPES_INNER ? "the inner product" : "the combination", args.c,
                  matrix_array(product));
    ry_stripes_destroy(plan);
}

/* A is symmetric in its indices, so one stripe serves as A and as its transpose. */
void check_stripes(check *c)
{
    enum { ROWS = 64, M = 6, N = 4 };
    const share stripe = {ROWS, ROWS, c->rank, c->ranks};
    const int64_t height = (int64_t)ROWS * c->ranks;
    const matrix a = {A, stripe, all_of(M), 0};
    multiply_stripes(c, RY_STRIPES_INNER, &a, &(matrix){B, stripe, all_of(N), 0},
                     &(matrix){PRODUCT, all_of(M), all_of(N), height});
    multiply_stripes(c, RY_STRIPES_COMBINE, &a, &(matrix){B, all_of(M), all_of(N), 0},
                     &(matrix){PRODUCT, stripe, all_of(N), M});
}
