/* Checks a spectral table on random data. */
#ifndef TEST_FFT_SPECTRAL_CHECK_H
#define TEST_FFT_SPECTRAL_CHECK_H

#include "fft/spectral.h"
#include "tests/fft/oracle.h"

enum { EVERY_VARIANT = -1 };

/*
 * Runs a plan on aligned arrays, on misaligned ones, in place where the spec allows, and with a NaN in one
 * member of a batch. Asserts the values, and that no other byte changed. `device` is test_rt's.
 *
 * The oracle is a DFT in long double, or the padded route for more than 2^16 padded points. No value may be
 * off by more than 2 (2 + log2 N) roundings of a typical result, where N is the product of the lengths.
 */
void spectral_check(const ryi_spectral_ops *ops, ryi_device *device, const ryi_spectral_spec *spec,
                    int variant, uint64_t *seed);

/* A small spec of any type, shape and layout. */
ryi_spectral_spec spectral_random_spec(ryi_spectral_kind kind, uint64_t *seed);

/* Sets the strides of packed arrays. */
void spectral_pack(ryi_spectral_spec *spec);

/* Checks `count` random specs that the table takes, on the variants of spectral_variant. */
void spectral_check_random(const ryi_spectral_ops *ops, ryi_spectral_kind kind, int count, uint64_t seed);

/* Every variant; but a GPU, which compiles for each, takes them in turn. */
int spectral_variant(const ryi_spectral_ops *ops, int turn);

/* The table of the back end under test. Skips the test if there is none. */
const ryi_spectral_ops *spectral_own_table(void);

#endif
