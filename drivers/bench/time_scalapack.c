/*
 * Usage: time-scalapack gemm|inverse d|z N BLOCK
 * A plain ScaLAPACK program: times C = A B, or the LU factors and inverse of A, and checks the result.
 */
#include "drivers/bench/blacs.h"

#include <complex.h>
#include <math.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CALLS = 3, LARGEST_N = 1 << 20 };

typedef struct problem {
    int n, block, parts; /* An element is 1 double or 2. */
    int grid[2], position[2], local[2], desc[DESC_ENTRIES];
    double *a, *b, *c;
} problem;

static void *zeroed(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    if (memory == NULL) {
        fputs("time-scalapack: out of memory\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, 1);
        exit(1);
    }
    return memory;
}

static size_t doubles_in(const problem *p)
{
    return (size_t)p->local[0] * (size_t)p->local[1] * (size_t)p->parts;
}

static double *random_doubles(size_t count)
{
    double *values = zeroed(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = drand48() - 0.5;
    return values;
}

/* Replaces x, which every rank has whole, by its product with a distributed matrix. */
static void apply(const problem *p, const double *matrix, double complex *x)
{
    double complex *y = zeroed((size_t)p->n, sizeof *y);
    for (int j = 0; j < p->local[1]; j++) {
        const double complex factor = x[global_index(j, p->block, p->position[1], p->grid[1])];
        for (int i = 0; i < p->local[0]; i++, matrix += p->parts)
            y[global_index(i, p->block, p->position[0], p->grid[0])] +=
                factor * (matrix[0] + (p->parts == 2 ? matrix[1] : 0) * I);
    }
    MPI_Allreduce(y, x, 2 * p->n, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    free(y);
}

/* The relative distance of first (second x) from expected x, for a random x. NULL is the identity. */
static double residual(const problem *p, const double *first, const double *second, const double *expected)
{
    double complex *x = zeroed((size_t)p->n, sizeof *x), *y = zeroed((size_t)p->n, sizeof *y);
    unsigned short seed[3] = {1, 2, 3};
    for (int i = 0; i < p->n; i++)
        x[i] = y[i] = erand48(seed) - 0.5;
    apply(p, second, x);
    apply(p, first, x);
    if (expected != NULL)
        apply(p, expected, y);
    double distance = 0, length = 0;
    for (int i = 0; i < p->n; i++) {
        distance = hypot(distance, cabs(x[i] - y[i]));
        length = hypot(length, cabs(y[i]));
    }
    free(x);
    free(y);
    return distance / length;
}

static void multiply(const problem *p)
{
    const double one[2] = {1}, zero[2] = {0};
    const int first = 1;
    (p->parts == 2 ? pzgemm_ : pdgemm_)("N", "N", &p->n, &p->n, &p->n, one, p->a, &first, &first, p->desc,
                                        p->b, &first, &first, p->desc, zero, p->c, &first, &first, p->desc);
}

/* A singular matrix shows in the residual. */
static void invert(const problem *p)
{
    const int first = 1, integers_size = 2 * (p->n + p->block), work_size = (p->local[0] + 1) * p->block;
    int *pivots = zeroed((size_t)p->n + (size_t)p->block, sizeof(int));
    int *integers = zeroed((size_t)integers_size, sizeof(int)), info;
    double complex *work = zeroed((size_t)work_size, sizeof *work);
    (p->parts == 2 ? pzgetrf_ : pdgetrf_)(&p->n, &p->n, p->c, &first, &first, p->desc, pivots, &info);
    (p->parts == 2 ? pzgetri_ : pdgetri_)(&p->n, p->c, &first, &first, p->desc, pivots, work, &work_size,
                                          integers, &integers_size, &info);
    free(pivots);
    free(integers);
    free(work);
}

static void lay_out(problem *p, int rank, int ranks)
{
    int context;
    const int source = 0;
    MPI_Dims_create(ranks, 2, p->grid);
    Cblacs_get(0, 0, &context);
    Cblacs_gridinit(&context, "Row", p->grid[1], p->grid[0]);
    Cblacs_gridinfo(context, &p->grid[0], &p->grid[1], &p->position[0], &p->position[1]);
    for (int axis = 0; axis < 2; axis++)
        p->local[axis] = numroc_(&p->n, &p->block, &p->position[axis], &source, &p->grid[axis]);
    const int desc[] = {1, context, p->n, p->n, p->block, p->block, 0, 0, p->local[0] > 0 ? p->local[0] : 1};
    memcpy(p->desc, desc, sizeof desc);
    srand48(rank);
    p->a = random_doubles(doubles_in(p));
    p->b = random_doubles(doubles_in(p));
    p->c = zeroed(doubles_in(p), sizeof(double));
}

/* Prints a line, and tells whether every call's result was right. */
static bool measure(const problem *p, bool is_gemm, int rank)
{
    double seconds[CALLS], worst = 0;
    for (int call = 0; call < CALLS; call++) {
        memcpy(p->c, p->a, doubles_in(p) * sizeof(double));
        MPI_Barrier(MPI_COMM_WORLD);
        const double start = MPI_Wtime();
        (is_gemm ? multiply : invert)(p);
        MPI_Barrier(MPI_COMM_WORLD);
        seconds[call] = MPI_Wtime() - start;
        const double error = is_gemm ? residual(p, p->a, p->b, p->c) : residual(p, p->a, p->c, NULL);
        worst = isnan(error) || error > worst ? error : worst;
    }
    const bool is_right = worst < (is_gemm ? 1e-12 : 1e-6);
    if (rank == 0)
        printf(
            "%c%s n %d, block %d, grid %d x %d: first call %.3f s, later %.3f and %.3f s, error %.1e, %s\n",
            p->parts == 2 ? 'z' : 'd', is_gemm ? "gemm" : " inverse", p->n, p->block, p->grid[0], p->grid[1],
            seconds[0], seconds[1], seconds[2], worst, is_right ? "right" : "WRONG");
    return is_right;
}

/* 0 for anything but a number from 1 to `largest`. */
static int size_from(const char *text, int largest)
{
    char *end;
    const long size = strtol(text, &end, 10);
    return *end == '\0' && size >= 1 && size <= largest ? (int)size : 0;
}

int main(int argc, char **argv)
{
    problem p = {0};
    if (argc == 5 && (strcasecmp(argv[1], "gemm") == 0 || strcasecmp(argv[1], "inverse") == 0))
        p = (problem){size_from(argv[3], LARGEST_N), size_from(argv[4], 1024),
                      .parts = (strcasecmp(argv[2], "d") == 0) + 2 * (strcasecmp(argv[2], "z") == 0)};
    if (p.n == 0 || p.block == 0 || p.parts == 0) {
        fputs("Usage: time-scalapack gemm|inverse d|z N BLOCK, with N up to 2^20 and BLOCK up to 1024\n",
              stderr);
        return 2;
    }
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    lay_out(&p, rank, ranks);
    const bool is_right = measure(&p, strcasecmp(argv[1], "gemm") == 0, rank);
    free(p.a);
    free(p.b);
    free(p.c);
    Cblacs_gridexit(p.desc[DESC_CONTEXT]);
    MPI_Finalize();
    return is_right ? 0 : 1;
}
