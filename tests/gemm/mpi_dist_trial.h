/* A block-cyclic product with this rank's parts, checked against the serial product of the whole matrices. */
#ifndef TEST_GEMM_DIST_TRIAL_H
#define TEST_GEMM_DIST_TRIAL_H

#include "tests/support/support.h"

#include <complex.h>

enum { PART_A, PART_B, PART_C, PARTS };

typedef struct dist_part {
    int64_t extents[2], ld;
    int64_t *global[2]; /* The whole matrix's row, or column, for each of the part's. */
    size_t bytes;       /* With a margin at each end. */
    char *before;       /* What `memory` held at first. */
    char *memory;       /* In the matrix's space. */
} dist_part;

typedef struct dist_trial {
    ry_dist_gemm_config config;
    double complex alpha, beta;
    uint64_t seed;
    dist_part parts[PARTS];
    double complex scalars[2]; /* Room for alpha and beta in the config's type. */
    ry_dist_gemm_args args;
} dist_trial;

bool on_gpu(void);

/* On the back end being tested. */
ry_runtime *runtime_with(MPI_Comm comm, ry_transport transport, int ranks_per_node);

/* Packed f64 matrices in square blocks, on the squarest grid of all ranks. */
ry_dist_gemm_config plain_config(char op_a, char op_b, int64_t m, int64_t n, int64_t k, int64_t block);

/* Any type, ops, grid and layouts, with the given sizes, for rank `rank` of `ranks`. */
ry_dist_gemm_config random_config(uint64_t *seed, const int64_t sizes[3], int rank, int ranks);

/* What must not be read is NaN, and A and B are NULL where they are not needed. */
void trial_begin(dist_trial *trial, const ry_dist_gemm_config *config, double complex alpha,
                 double complex beta, uint64_t seed);

/* Each of these ends the trial. */
void trial_assert_product(dist_trial *trial);
void trial_assert_untouched(dist_trial *trial);

void check_run(ry_dist_gemm *plan, const ry_dist_gemm_config *config, double complex alpha,
               double complex beta, uint64_t seed);

/* Both run a plan twice, with other data and scalars. */
void check_and_destroy(ry_dist_gemm *plan, const ry_dist_gemm_config *config, uint64_t *seed);
void check_config(ry_runtime *rt, const ry_dist_gemm_config *config, uint64_t *seed);

#endif
