/* Runs distributed plans of any kind in both directions, and compares them with a direct DFT. */
#ifndef TEST_FFT_DIST_CHECK_H
#define TEST_FFT_DIST_CHECK_H

#include "tests/fft/oracle.h"

/* Collective, with the same seed on every rank. Ranks make their own choices of placement and alignment. */
void check_plan(ry_dist_fft *plan, const ry_dist_fft_config *config, uint64_t *seed);

/* Plans on `rt` first; skips the test if this build cannot. */
void check_config(ry_runtime *rt, const ry_dist_fft_config *config, uint64_t *seed);

/* A small array of any type, in random boxes with random ghost cells. */
ry_dist_fft_config random_config(uint64_t *seed);

#endif
