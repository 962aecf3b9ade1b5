/* Checks any GEMM configuration on random data, against a reference that shares no code with the library. */
#ifndef TEST_GEMM_CASES_H
#define TEST_GEMM_CASES_H

#include "tests/support/support.h"

/* Zeroed: random scalars that are not 0, aligned operands, and a D apart from C. */
typedef struct gemm_case {
    uint64_t seed;
    bool fixed_scalars; /* Use these two, as real and imaginary parts. */
    double alpha[2], beta[2];
    bool in_place;    /* D is C; config.d must be zeroed. */
    bool misaligned;  /* Each operand begins one part past an aligned address. */
    bool omit_unread; /* With host scalars, pass NULL for what a zero keeps from being read. */
} gemm_case;

/*
 * Makes a plan, runs it twice, and fails the test unless D is right and the same both times, and every byte
 * round D's elements is as it was. What must not be read is NaN. Returns the operation that the plan chose.
 */
const char *gemm_check(const ry_gemm_config *config, gemm_case how);

#endif
