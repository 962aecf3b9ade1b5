/* Which passes a host transform takes, on how many threads, and whether FFTW or the own kernel does them. */
#ifndef RYI_CPU_FFT_CHOICE_H
#define RYI_CPU_FFT_CHOICE_H

#include "backend/fft.h"

enum {
    RYI_FFT_CACHED_BYTES = 2 << 20,
    RYI_LARGE_PRIME_COST = 6 /* Of a byte, over its cost in a power of two. */
};

/* The threads for a pass that divides into `tasks`. */
int ryi_fft_team(const ryi_fft_plan *common, int64_t tasks);

/* Whether the own kernel is faster than FFTW on the columns of a matrix, and on `count` contiguous rows. */
bool ryi_fft_suits_columns(const ryi_fft_plan *common, int64_t rows, int64_t columns);
bool ryi_fft_suits_rows(const ryi_fft_plan *common, int64_t length, int64_t count);

/* Whether an axis is better left out of the contiguous pass that could take it. */
bool ryi_fft_merits_own_pass(const ryi_fft_plan *common, int64_t rows, int64_t columns);

/* The rows of the matrix that a lone line folds into, or 0 if it is best left straight. */
int64_t ryi_fft_folded_rows(const ryi_fft_plan *common);

/* Whether there are too few lines for the threads, and each can be folded widely enough to share. */
bool ryi_fft_takes_lines_in_turn(const ryi_fft_plan *common);

#endif
