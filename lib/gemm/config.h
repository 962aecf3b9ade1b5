/* Checks a caller's configuration, and turns it into a product. */
#ifndef RYI_GEMM_CONFIG_H
#define RYI_GEMM_CONFIG_H

#include "gemm/footprint.h"

enum { RYI_A, RYI_B, RYI_C, RYI_D, RYI_OPERANDS };

enum { RYI_DEFAULT_WORKSPACE_LIMIT = 1 << 30 };

typedef struct ryi_gemm_description {
    ryi_product product;                    /* Its m, n or batch may be 0. */
    ryi_footprint footprints[RYI_OPERANDS]; /* For the array kind, of the arrays. */
} ryi_gemm_description;

/* `config` has been through ryi_struct_read. */
ry_status ryi_gemm_describe(const ry_gemm_config *config, ryi_gemm_description *description);

/* Of a product's matrices, all entries included; for the array kind, of one entry. */
ry_status ryi_product_measure(const ryi_product *product, ryi_footprint footprints[RYI_OPERANDS]);

static inline bool ryi_product_is_empty(const ryi_product *product)
{
    return product->m == 0 || product->n == 0 || product->batch == 0;
}

#endif
