/* A local transform of any config on random data, checked against a direct DFT. */
#ifndef TEST_FFT_PLAN_CHECK_H
#define TEST_FFT_PLAN_CHECK_H

#include "tests/fft/oracle.h"

/* One side of a trial: where each element lies, in bytes, and the array with its gaps as it began. */
typedef struct trial_side {
    bool real;
    int64_t points;
    size_t *places, bytes;
    exact *values;
    char *image;
    guarded array;
} trial_side;

typedef struct trial {
    ry_fft_config config;
    int sign;
    long double tolerance;
    trial_side in, out;
} trial;

/* The arrays lie `offset` bytes past an aligned address. The input of complex to real has no symmetry. */
trial trial_begin(const ry_fft_config *config, int sign, size_t offset, uint64_t *seed);

/* Asserts the result, and that no other byte changed but those of an input that was given up. */
void trial_finish(trial *t);

#endif
