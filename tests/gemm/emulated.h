/* Products on chosen data, judged by double-double sums. A wrong one is printed and does not end the test. */
#ifndef TEST_GEMM_EMULATED_H
#define TEST_GEMM_EMULATED_H

#include "tests/gemm/trial.h"

#define EMULATED "emulated"
#define NATIVE "cublas"

/* An element of a row of op(A), or of a column of op(B) or C. */
typedef struct spot {
    int side; /* A, B or C. */
    int64_t line, term, terms;
    bool single, is_complex;
    uint64_t line_seed;
    uint64_t random, twin; /* States for the line; `twin` is the same for that line of A and of B. */
} spot;

/* The value is then rounded to the type. */
typedef double complex source(spot *at);

/* Each part has magnitude 1/2 to 1, so the guard accepts any shape. */
source level;
/* Large elements meet only small ones, so the guard accepts no shape. */
source opposed;

typedef enum verdict { EITHER, ACCEPTED, REFUSED } verdict;

typedef struct operand {
    int64_t lines, terms, line_stride, term_stride;
    double complex *values; /* Line after line. */
    double *gains, *norms;  /* A power of two that brings each line near 1, and its norm then. */
    size_t lead, bytes;     /* Before the first element, and in all. */
    char *image, *block;    /* On the host and on the device. */
} operand;

enum { D = MATRICES, OPERANDS };

typedef struct product {
    const char *name;
    ry_gemm_config config; /* Opening sets the leading dimensions. */
    double complex alpha, beta;
    int64_t gaps[OPERANDS];
    bool in_place, misaligned;
    int64_t samples; /* Entries to judge; 0 is all. */
    /* Made by product_open. */
    uint64_t seed;
    operand x[OPERANDS];
    double complex scalars[2];
    char *device_scalars;
    size_t workspace_bytes;
    ry_gemm_args args;
} product;

/* Relative to |alpha| |A| |B| + |beta| |C|, in unit roundoffs. */
typedef struct errors {
    double largest, rms;
    const char *ran;
} errors;

/* Skips the test where there is no GPU, or too old a driver. */
void need_emulation(void);

/* D = A B by EMULATED, with packed operands. */
product product_of(const char *name, ry_type type, int64_t m, int64_t n, int64_t k);
void product_open(product *p);
void product_close(product *p);

/* Sends the scalars and new operands to the device. What must not be read is NaN, or NULL if it may be. */
void product_fill(product *p, source *input, uint64_t seed);

/* Gives D its first contents again. */
void product_reset(const product *p);

/* NULL, after a complaint, if it cannot be made. */
ry_gemm_plan *product_plan(const product *p);

/* Resets D and queues a run. */
bool product_run(const product *p, ry_gemm_plan *plan);

/*
 * Fetches D into its image. Whether the expected operation ran, D is within that operation's bound, and C and
 * the bytes round D's elements and after the workspace are as they were. `found` may be NULL.
 */
bool product_judge(product *p, const ry_gemm_plan *plan, verdict expected, errors *found);

/* From an image of D. */
exact product_entry(const product *p, const char *image, int64_t row, int64_t column);

double unit_roundoff(ry_type type);

/* Prints the product and the message, and returns false. */
bool complain(const product *p, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
