/*
 * Checks convolution plans on random data: a spectrum against explicit padding with unfused transforms, and a
 * kernel against the sum that defines it. For a distributed plan all is collective, with one seed.
 */
#ifndef TEST_FFT_CONV_CHECK_H
#define TEST_FFT_CONV_CHECK_H

#include "tests/fft/oracle.h"

#define CONV_CONFIG(...) ((ry_conv_config){sizeof(ry_conv_config), __VA_ARGS__})

/* A plan, and a random multiplier that suits it. Axes past ndims have one point. */
typedef struct conv_case {
    ry_conv_config config;
    ry_conv *plan;
    int64_t extents[3], lengths[3], modes[3];
    uint64_t salt;  /* Decides the multiplier's values. */
    ry_box support; /* A kernel's offsets. */
} conv_case;

typedef enum conv_source { FROM_FUNCTION, FROM_HOST, FROM_DEVICE, FROM_BOXES, CONV_SOURCES } conv_source;

/* This rank's arrays for one run, and the whole result. */
typedef struct conv_trial {
    const conv_case *c;
    guarded in, out;
    char *image; /* Of `in`. Its ghost cells are NaNs. */
    exact *expected;
} conv_trial;

/* Skips the test if this build cannot plan it. */
conv_case conv_case_create(const ry_conv_config *config);

/* Gives the plan a new multiplier. */
void conv_case_multiply(conv_case *c, conv_source source, uint64_t *seed);

/* The arrays lie `offset` bytes past an aligned address. */
conv_trial conv_trial_begin(const conv_case *c, bool in_place, size_t offset, uint64_t *seed);

/*
 * Asserts that no other byte changed, and that no value is off by more than 4 (2 + log2 N) roundings of a
 * typical result, where N is the product of the lengths.
 */
void conv_trial_finish(const conv_trial *trial);

/* One trial. Each rank makes its own choice of placement and alignment. */
void conv_case_run(const conv_case *c, uint64_t *seed);

/* Plans, and runs with a multiplier from each of `sources` sources. */
void conv_check_config(const ry_conv_config *config, int sources, uint64_t *seed);

/* A small problem of any kind. */
ry_conv_config conv_random_config(bool distributed, uint64_t *seed);

/* Each refusal names its cause, writes nothing and keeps the multiplier. */
void conv_check_bad_configs(bool distributed);
void conv_check_bad_spectra(bool distributed);
void conv_check_bad_kernels(bool distributed);
void conv_check_bad_runs(bool distributed);

#endif
