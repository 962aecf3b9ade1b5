/* A count of the bytes that the library asks of the GPU's driver. */
#ifndef TEST_GROWTH_GPU_H
#define TEST_GROWTH_GPU_H

#include <stddef.h>

/* Device, pool and pinned memory since the first call; freeing takes nothing off. NULL without CUDA. */
__attribute__((weak)) size_t gpu_bytes_allocated(void);

#endif
