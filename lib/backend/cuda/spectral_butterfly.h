/* Writes a small Fourier transform as straight code on a thread's variables. */
#ifndef RYI_CUDA_SPECTRAL_BUTTERFLY_H
#define RYI_CUDA_SPECTRAL_BUTTERFLY_H

#include <stdio.h>

/* Point j is in the variable x<names[j]>. Afterwards, so is mode j: `names` is permuted. */
void ryi_butterfly_write(FILE *out, int radix, int sign, int *names);

#endif
