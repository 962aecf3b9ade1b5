/* Usage: grids SCENE, on 4 ranks. A ScaLAPACK program with 9-entry descriptors that checks each product. */
#include "drivers/bench/blacs.h"

#include <complex.h>
#include <mpi.h>
#include <omp.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#define REQUIRE(condition) ((condition) ? (void)0 : fail(#condition))

enum { BLOCK = 8, A_SEED = 1, B_SEED, C_SEED };

typedef struct matrix {
    int desc[DESC_ENTRIES], grid[2], position[2], local[2];
    double *values;
} matrix;

static int rank;
static int surplus_columns; /* That descriptors claim and no product uses. */

static double beta = -1;

static _Noreturn void fail(const char *condition)
{
    fprintf(stderr, "grids: rank %d: not so: %s\n", rank, condition);
    MPI_Abort(MPI_COMM_WORLD, 1);
    exit(1);
}

/* Small integers, so that every product is exact. */
static double entry(int seed, int i, int j)
{
    uint32_t bits = ((uint32_t)i * 2654435761U ^ (uint32_t)j * 2246822519U) + (uint32_t)seed * 3266489917U;
    bits = (bits ^ bits >> 15) * 2654435761U;
    return (double)(bits >> 28) - 8;
}

static int global(const matrix *x, int axis, int local)
{
    return global_index(local, BLOCK, x->position[axis], x->grid[axis]);
}

static double *element(const matrix *x, int i, int j)
{
    return &x->values[(size_t)j * (size_t)x->desc[DESC_LLD] + (size_t)i];
}

/* A part with no columns gets the leading dimension 1, which PBLAS allows. */
static matrix make(int context, int rows, int columns, int padding, int seed)
{
    matrix x = {.desc = {1, context, rows, columns, BLOCK, BLOCK, 0, 0}};
    const int block = BLOCK, source = 0;
    Cblacs_gridinfo(context, &x.grid[0], &x.grid[1], &x.position[0], &x.position[1]);
    for (int axis = 0; axis < 2; axis++)
        x.local[axis] = numroc_(&x.desc[DESC_M + axis], &block, &x.position[axis], &source, &x.grid[axis]);
    x.desc[DESC_LLD] = x.local[0] > 0 && x.local[1] > 0 ? x.local[0] + padding : 1;
    x.values = calloc((size_t)x.desc[DESC_LLD] * (size_t)x.local[1] + 1, sizeof(double));
    REQUIRE(x.values != NULL);
    for (int j = 0; j < x.local[1]; j++)
        for (int i = 0; i < x.local[0]; i++)
            *element(&x, i, j) = entry(seed, global(&x, 0, i), global(&x, 1, j));
    x.desc[DESC_N] += surplus_columns;
    return x;
}

/* C = 2 A B + beta C. Each of a large C's columns is checked on a sample of rows that differs by column. */
static void check_product(ry_pgemm *gemm, matrix a, matrix b, matrix c, int m, int n, int k)
{
    const double alpha = 2;
    const int first = 1, step = m > 5000 ? 4093 : m > 500 ? 61 : 1;
    gemm("n", "No transpose", &m, &n, &k, &alpha, a.values, &first, &first, a.desc, b.values, &first, &first,
         b.desc, &beta, c.values, &first, &first, c.desc);
    for (int j = 0; j < c.local[1]; j++)
        for (int i = j % step; i < c.local[0]; i += step) {
            const int row = global(&c, 0, i), column = global(&c, 1, j);
            double expected = beta * entry(C_SEED, row, column);
            for (int l = 0; l < k; l++)
                expected += alpha * entry(A_SEED, row, l) * entry(B_SEED, l, column);
            REQUIRE(*element(&c, i, j) == expected);
        }
}

static void multiply(ry_pgemm *gemm, int context, int m, int n, int k, int padding)
{
    const matrix a = make(context, m, k, padding, A_SEED), b = make(context, k, n, padding, B_SEED);
    const matrix c = make(context, m, n, padding, C_SEED);
    check_product(gemm, a, b, c, m, n, k);
    free(a.values);
    free(b.values);
    free(c.values);
}

/* `ranks` lists the grid by columns. Any other rank gets a negative context. */
static int grid_on(const int *ranks, int rows, int columns)
{
    int context;
    Cblacs_get(0, 0, &context);
    Cblacs_gridmap(&context, ranks, rows, rows, columns);
    return context;
}

static int square_grid(void)
{
    return grid_on((int[]){2, 0, 3, 1}, 2, 2);
}

/* Rank 1 is in both grids, and rank 3 in neither. MPI_Finalize finds them still open. */
static void subsets(void)
{
    const int row = grid_on((int[]){1, 0}, 1, 2), column = grid_on((int[]){2, 1}, 2, 1);
    for (int round = 0; round < 2; round++) {
        if (row >= 0)
            multiply(pdgemm_, row, 40, 30, 20, 0);
        if (column >= 0)
            multiply(pdgemm_, column, 40, 30, 20, 0);
    }
}

/* Rank 0 sees the same number, shape, position and descriptors each time, but another partner. */
static void reuse(void)
{
    for (int partner = 1; partner < 4; partner++) {
        const int context = grid_on((int[]){0, partner}, 1, 2);
        if (context < 0)
            continue;
        REQUIRE(context == 0);
        multiply(pdgemm_, context, 40, 30, 20, 0);
        Cblacs_gridexit(context);
    }
}

/* Of 11 products, the second, fourth and last find a plan. */
static void cache(void)
{
    const int context = square_grid();
    for (int call = 0; call < 4; call++)
        multiply(pdgemm_, context, 33, 34, 35, call == 2 && rank == 3 ? 5 : 0);
    for (int k = 0; k < 5; k++)
        multiply(pdgemm_, context, 33, 5, 7 * k, 0);
    multiply(pdgemm_, context, 33, 34, 35, 0);
    multiply(pdgemm_, context, 33, 5, 28, 0);
    Cblacs_gridexit(context);
}

/* The first is small; the others are large, or ask for Rankyard by name. */
static void sizes(void)
{
    const int context = square_grid();
    multiply(pdgemm_, context, 50, 50, 50, 0);
    multiply(ry_pdgemm_, context, 50, 50, 50, 0);
    multiply(pdgemm_, context, 2100, 2000, 2050, 3);
    Cblacs_gridexit(context);
}

/* All three matrices lie in the grid's first column, and only that column calls. */
static void column(void)
{
    const int context = square_grid(), n = 2048, first = 1;
    const int desc[] = {1, context, n, n, n / 2, n, 0, 0, n / 2};
    const size_t count = (size_t)n * (size_t)n / 2;
    const double one = 1;
    double *a = malloc(count * sizeof *a), *c = calloc(count, sizeof *c);
    REQUIRE(a != NULL && c != NULL);
    for (size_t i = 0; i < count; i++)
        a[i] = 1;
    if (rank == 0 || rank == 2) {
        pdgemm_("N", "N", &n, &n, &n, &one, a, &first, &first, desc, a, &first, &first, desc, &one, c, &first,
                &first, desc);
        REQUIRE(c[0] == n && c[count - 1] == n);
    }
    free(a);
    free(c);
    MPI_Barrier(MPI_COMM_WORLD);
}

/* PBLAS does not notice that one rank's descriptors are wider, but a plan is refused. */
static void sloppy(void)
{
    surplus_columns = rank == 3;
    multiply(pdgemm_, square_grid(), 2100, 2000, 2050, 0);
}

/* PBLAS lets each rank scale its part of C as it likes, but a run is refused. */
static void scalars(void)
{
    beta = rank == 3 ? 3 : -1;
    multiply(pdgemm_, square_grid(), 2100, 2000, 2050, 0);
}

/* A part's doubles become complex floats, which are as large, or the reverse. */
static void convert(const void *part, const int *desc, bool to_complex)
{
    int grid[2], position[2];
    Cblacs_gridinfo(desc[DESC_CONTEXT], &grid[0], &grid[1], &position[0], &position[1]);
    const int columns = numroc_(&desc[DESC_N], &(int){BLOCK}, &position[1], &(int){0}, &grid[1]);
    union {
        double real;
        float complex single;
    } *values = (void *)part;
    for (size_t i = 0; i < (size_t)desc[DESC_LLD] * (size_t)columns; i++) {
        const double value = to_complex ? values[i].real : crealf(values[i].single);
        if (to_complex)
            values[i].single = (float)value;
        else
            values[i].real = value;
    }
}

static void through_pcgemm(const char *op_a, const char *op_b, const int *m, const int *n, const int *k,
                           const void *alpha, const void *a, const int *ia, const int *ja, const int *desc_a,
                           const void *b, const int *ib, const int *jb, const int *desc_b, const void *factor,
                           void *c, const int *ic, const int *jc, const int *desc_c)
{
    const float complex scalars[] = {(float)*(const double *)alpha, (float)*(const double *)factor};
    convert(a, desc_a, true);
    convert(b, desc_b, true);
    convert(c, desc_c, true);
    pcgemm_(op_a, op_b, m, n, k, &scalars[0], a, ia, ja, desc_a, b, ib, jb, desc_b, &scalars[1], c, ic, jc,
            desc_c);
    convert(c, desc_c, false);
}

static void slight(void)
{
    multiply(through_pcgemm, square_grid(), 40, 30, 20, 0);
}

/* The large product's plan is too large to keep, and the small one's outlives it. */
static void heavy(void)
{
    const int context = square_grid();
    multiply(through_pcgemm, context, 40, 30, 20, 0);
    multiply(through_pcgemm, context, 8192, 8192, 4096, 0);
    multiply(through_pcgemm, context, 40, 30, 20, 0);
}

/* Each part's last columns lie past 2^32 elements. Only the few pages that hold values are ever backed. */
static void far(void)
{
    enum { SIDE = 4 * BLOCK, LD = (1 << 29) + 5 };
    const int context = square_grid();
    const size_t bytes = (size_t)LD * SIDE / 2 * sizeof(double);
    double *values =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    REQUIRE(values != MAP_FAILED);
    matrix spread[3];
    for (int i = 0; i < 3; i++) {
        const matrix packed = spread[i] = make(context, SIDE, SIDE, 0, A_SEED + i);
        spread[i].desc[DESC_LLD] = LD;
        spread[i].values = values + (ptrdiff_t)i * SIDE;
        for (int j = 0; j < packed.local[1]; j++)
            memcpy(element(&spread[i], 0, j), element(&packed, 0, j),
                   (size_t)packed.local[0] * sizeof(double));
        free(packed.values);
    }
    check_product(ry_pdgemm_, spread[0], spread[1], spread[2], SIDE, SIDE, SIDE);
    munmap(values, bytes);
}

static void late(void)
{
    const int context = square_grid();
    multiply(ry_pdgemm_, context, 40, 30, 20, 0);
    if (rank == 3)
        nanosleep(&(struct timespec){.tv_nsec = 300000000}, NULL);
    multiply(ry_pdgemm_, context, 40, 30, 20, 0);
}

static void disagree(void)
{
    multiply(ry_pdgemm_, square_grid(), 40, 30, rank == 3 ? 21 : 20, 0);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenes[] = {{"subsets", subsets}, {"reuse", reuse},   {"cache", cache},     {"sizes", sizes},
                  {"column", column},   {"sloppy", sloppy}, {"scalars", scalars}, {"disagree", disagree},
                  {"slight", slight},   {"heavy", heavy},   {"far", far},         {"late", late}};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    size_t scene = 0;
    while (argc == 2 && scene < sizeof scenes / sizeof *scenes && strcmp(argv[1], scenes[scene].name) != 0)
        scene++;
    REQUIRE(argc == 2 && scene < sizeof scenes / sizeof *scenes);
    cpu_set_t before, after;
    const int threads = omp_get_max_threads();
    REQUIRE(sched_getaffinity(0, sizeof before, &before) == 0);
    scenes[scene].run();
    REQUIRE(sched_getaffinity(0, sizeof after, &after) == 0);
    REQUIRE(CPU_EQUAL(&before, &after) && omp_get_max_threads() == threads);
    return MPI_Finalize();
}
