/* What a C program that links ScaLAPACK needs of it, as ScaLAPACK has no header. */
#ifndef BENCH_BLACS_H
#define BENCH_BLACS_H

#include <rankyard/scalapack.h>

/* The entries of a descriptor of type 1. */
enum {
    DESC_TYPE,
    DESC_CONTEXT,
    DESC_M,
    DESC_N,
    DESC_MB,
    DESC_NB,
    DESC_RSRC,
    DESC_CSRC,
    DESC_LLD,
    DESC_ENTRIES
};

void Cblacs_get(int context, int what, int *value);
void Cblacs_gridinit(int *context, const char *order, int rows, int columns);
void Cblacs_gridmap(int *context, const int *ranks, int ld, int rows, int columns);
void Cblacs_gridinfo(int context, int *rows, int *columns, int *row, int *column);
void Cblacs_gridexit(int context);
int numroc_(const int *n, const int *block, const int *position, const int *source, const int *positions);

typedef void factor_call(const int *m, const int *n, void *a, const int *ia, const int *ja, const int *desc,
                         int *pivots, int *info);
typedef void invert_call(const int *n, void *a, const int *ia, const int *ja, const int *desc,
                         const int *pivots, void *work, const int *work_size, int *integers,
                         const int *integers_size, int *info);
factor_call pdgetrf_, pzgetrf_;
invert_call pdgetri_, pzgetri_;
ry_pgemm pdgemm_, pcgemm_, pzgemm_;

/* The global index of a local one, both from 0, where position 0 holds the first block. */
static inline int global_index(int local, int block, int position, int positions)
{
    return (local / block * positions + position) * block + local % block;
}

#endif
