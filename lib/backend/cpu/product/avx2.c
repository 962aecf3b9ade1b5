/* The kernels in AVX2. */
#include "backend/cpu/product/kernels.h"

#ifdef __x86_64__
#define KERNELS ryi_kernels_avx2
#define TARGET RYI_TARGET_AVX2
#define WIDEST 32
#define HEIGHT 3
#define LINES 4
#include "backend/cpu/product/widths.inc"
#endif
