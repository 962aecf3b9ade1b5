/* Reference sums from MPFR, hard random data, and vectors of any type for the reductions' tests. */
#ifndef TEST_REDUCE_ORACLE_H
#define TEST_REDUCE_ORACLE_H

#include "tests/support/support.h"

#include <complex.h>

/* The exact sum, rounded once. */
double oracle_sum(const double *terms, int64_t count);

/* The root of the rounded sum of rounded squares, with no limit on the exponent. */
double oracle_norm(const double *values, int64_t count);

/* Equal bits, or both NaN. */
#define assert_same(found, expected) test_assert_same((found), (expected), __FILE__, __LINE__)
void test_assert_same(double found, double expected, const char *file, int line);

typedef enum spread {
    UNIFORM,
    SCATTERED,  /* Neighbours differ by up to 20 decades. */
    DECAYING,   /* Smoothly down to zero. */
    SPARSE,     /* Mostly zeros. */
    ANY_FINITE, /* Every exponent. */
    SUBNORMAL,
    NEAR_LIMIT, /* Partial sums overflow. */
    CANCELLING, /* Large pairs that cancel, among small values. */
    FEW_VALUES, /* Ties, in sums and maxima. */
    WITH_SPECIALS,
    SPREADS
} spread;

/* A vector on the host, and its copy in ry_alloc's memory. */
typedef struct test_vector {
    ry_type type;
    int64_t n, stride;
    int site;
    char *host, *device;
    float *host_scales, *device_scales;
} test_vector;

bool is_complex(ry_type type);
size_t element_bytes(ry_type type);
int fixed_steps(ry_type type);

/* Fills the gaps between strided elements too. */
test_vector vector_random(uint64_t *seed, spread kind, ry_type type, int64_t n, int64_t stride, int site);

double complex vector_get(const test_vector *vector, int64_t i);

/* Stores a site's values on the host, as the manual says, and replaces them by what is then stored. */
void vector_put_site(const test_vector *vector, int64_t first, double complex *values);

void vector_download(const test_vector *vector);
void vector_free(test_vector *vector);

/* This rank's run of `count` items, the same split on every rank; runs are often empty. */
void random_share(uint64_t *seed, int64_t count, int64_t *first, int64_t *length);

#endif
