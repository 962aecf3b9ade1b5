/* The profiler's command line: a list of values for each option, and every problem that they make. */
#ifndef BENCH_SWEEP_H
#define BENCH_SWEEP_H

#include "product.h"

#include <stdio.h>

/* The last changes fastest. */
typedef enum sweep_option {
    SWEEP_SPACE,
    SWEEP_KIND,
    SWEEP_TYPE,
    SWEEP_A,
    SWEEP_B,
    SWEEP_C,
    SWEEP_D,
    SWEEP_ACCUMULATOR,
    SWEEP_SCALAR,
    SWEEP_SCALARS,
    SWEEP_ALPHA,
    SWEEP_BETA,
    SWEEP_BATCH,
    SWEEP_M,
    SWEEP_N,
    SWEEP_K,
    SWEEP_SPLIT_K,
    SWEEP_SLICES,
    SWEEP_OPERATION,
    SWEEP_OPTIONS
} sweep_option;

typedef struct sweep_list {
    char **values;
    int count;
} sweep_list;

/* Zeroed, it has one problem: the default. */
typedef struct sweep {
    sweep_list lists[SWEEP_OPTIONS];
} sweep;

/* One value of each option; NULL where it was not given. */
typedef struct sweep_point {
    const char *values[SWEEP_OPTIONS];
} sweep_point;

const char *sweep_option_name(sweep_option option);
void sweep_print_help(FILE *stream);

/* These end the program, with the status of a bad argument, unless the text is right. */
void sweep_add(sweep *all, sweep_option option, const char *list);
void sweep_match_operations(sweep *all,
                            const ry_runtime *rt); /* Replaces patterns by the manifest's names. */
int sweep_size(const sweep *all);

bool sweep_holds(const sweep_list *list, const char *text);
bool sweep_has_space(const sweep *all, ry_space space);
sweep_point sweep_at(const sweep *all, int index);

/* Fails if alpha or beta does not fit in the scalar type. */
ry_status sweep_problem(const sweep_point *point, bench_problem *problem);

void sweep_free(sweep *all);

#endif
