/* The kernels in the vector instructions that every processor of the build's kind has. */
#define KERNELS ryi_kernels_baseline
#define TARGET
#define WIDEST 16
#define HEIGHT 2
#define LINES 4
#include "backend/cpu/product/widths.inc"
