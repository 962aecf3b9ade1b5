/* What the methods with their own kernels for the four BLAS types share. */
#ifndef RYI_CUDA_SHAPED_H
#define RYI_CUDA_SHAPED_H

#include "backend/cuda/kernels/gemm_launch.h"
#include "backend/product.h"

extern const ryi_method ryi_cuda_small, ryi_cuda_panels, ryi_cuda_tall, ryi_cuda_direct;

#define RYI_SHAPED_TYPES (1U << RY_F32 | 1U << RY_F64 | 1U << RY_CF32 | 1U << RY_CF64)
#define RYI_SHAPED_LAYOUTS (1U << RY_COLUMN_MAJOR | 1U << RY_ROW_MAJOR | 1U << RY_NHWC)

/* What their entries in the manifest have in common. */
#define RYI_SHAPED_ABOUT(title, takes_arrays)                                                          \
    .size = sizeof(ry_gemm_operation), .name = (title), .input_types = RYI_SHAPED_TYPES,               \
    .output_types = RYI_SHAPED_TYPES,                                                                  \
    .kinds = 1U << RY_GEMM_PLAIN | 1U << RY_GEMM_BATCHED | ((takes_arrays) ? 1U << RY_GEMM_ARRAY : 0), \
    .layouts = RYI_SHAPED_LAYOUTS, .alignment = 16

/* Declines all but plain matrices of one type, with a positive k and no split of it but `split`. */
ry_status ryi_shaped_check(const ryi_product *product, ry_split_k split);

/* Whether it is worth compiling a kernel for the product. */
bool ryi_shaped_repays(const ryi_product *product);

ryi_gemm_launch ryi_shaped_launch(const ryi_product *product, const ryi_product_arguments *arguments);

enum { RYI_SHAPED_PRELUDE_BYTES = 768 };

/* For kernels/gemm_tall.cu. Needs no GPU. */
void ryi_tall_prelude(const ryi_product *product, char prelude[RYI_SHAPED_PRELUDE_BYTES]);

/* For kernels/gemm_direct.cu. Needs no GPU. */
void ryi_direct_prelude(const ryi_product *product, char prelude[RYI_SHAPED_PRELUDE_BYTES]);

#endif
