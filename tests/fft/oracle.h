/* What the FFT tests share: a direct DFT in long double, guarded arrays, and random layouts. */
#ifndef TEST_FFT_ORACLE_H
#define TEST_FFT_ORACLE_H

#include "tests/support/support.h"

#include <complex.h>

typedef long double complex exact;

/* In place, along the axis of `n` points that lie `stride` apart in a packed array. */
void dft_along(exact *values, int64_t points, int64_t n, int64_t stride, int sign);

/* In place, on a packed 3-D array. */
void direct_dft(exact *values, const int64_t *extents, int sign);

/* A 3-D array of random values that a float holds exactly, and its transform. */
typedef struct problem {
    ry_type type;
    int sign;
    ry_box whole;
    exact *input, *output;
} problem;

problem problem_make(ry_type type, int sign, const int64_t *extents, uint64_t *seed);
void problem_free(problem *made);

size_t box_bytes(ry_type type, const ry_box *box);

/* A box of the input, packed in the problem's type; to be freed. */
void *problem_input(const problem *made, const ry_box *box);

/* Whether `found` is the box of the output, to within a few roundings of its typical size. */
bool problem_matches(const problem *made, const ry_box *box, const void *found);

/* An array between guard bytes, `offset` bytes past an aligned address. */
typedef struct guarded {
    ry_space space;
    size_t offset, bytes;
    char *block, *data;
} guarded;

guarded guarded_make(ry_space space, size_t offset, size_t bytes);
void guarded_write(const guarded *array, const void *contents, size_t bytes);

/* Asserts that the guards are whole, frees the array, and returns its contents, to be freed. */
void *guarded_finish(const guarded *array);

/* Asserts that nothing has written to the array, and frees it. */
void guarded_finish_untouched(const guarded *array);

/* Asserts that `out` holds the output's `to` box and that a distinct `in` still holds `from`; frees both. */
void assert_transformed(const problem *made, const ry_box *from, const guarded *in, const ry_box *to,
                        const guarded *out);

/* Cuts `whole` at random into one box for each rank; some may be empty. */
void random_layout(uint64_t *seed, const ry_box *whole, int ranks, ry_box *layout);

/* Where point number `point` of a box lies in the whole array. */
int64_t global_index(const ry_box *whole, const ry_box *box, int64_t point);

/* Whether this build can transform arrays in `space` on the back end under test. */
bool can_transform(ry_space space);

#endif
