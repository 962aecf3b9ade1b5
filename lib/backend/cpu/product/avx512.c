/* The kernels in AVX-512. */
#include "backend/cpu/product/kernels.h"

#ifdef __x86_64__
#define KERNELS ryi_kernels_avx512
#define TARGET RYI_TARGET_AVX512
#define WIDEST 64
#define HEIGHT 4
#define LINES 6
#include "backend/cpu/product/widths.inc"
#endif
