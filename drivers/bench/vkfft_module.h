/* The interface of the shared object that holds VkFFT. A status is a VkFFTResult, and 0 is success. */
#ifndef BENCH_VKFFT_H
#define BENCH_VKFFT_H

#include <stdbool.h>
#include <stddef.h>

typedef struct bench_vkfft_shape {
    int ndims, fields, length; /* Every axis has that length. */
    bool single, real;
    bool open;    /* The second half of each axis is taken as zero. */
    size_t bytes; /* Of the array, and of the kernel: both hold every field, with room for a spectrum. */
} bench_vkfft_shape;

typedef struct bench_vkfft bench_vkfft;

/* Runs are in place, and are queued on the default stream. */
typedef struct bench_vkfft_calls {
    int (*version)(void);
    int (*create)(const bench_vkfft_shape *shape, bench_vkfft **plan); /* Thread-safe. */
    int (*transform_kernel)(bench_vkfft *plan, void *kernel);
    int (*convolve)(bench_vkfft *plan, void *array, void *kernel);
    void (*destroy)(bench_vkfft *plan);
} bench_vkfft_calls;

const bench_vkfft_calls *bench_vkfft_open(void);

#endif
