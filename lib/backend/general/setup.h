/* What the back ends' general methods share on the host. */
#ifndef RYI_GENERAL_SETUP_H
#define RYI_GENERAL_SETUP_H

#include "backend/general/problem.h"
#include "backend/product.h"

/* A ry_gemm_operation's fields for a method that takes everything. */
#define RYI_GENERAL_ABOUT                                                                \
    .size = sizeof(ry_gemm_operation), .name = "general", .input_types = RYI_GEMM_TYPES, \
    .output_types = RYI_GEMM_TYPES, .kinds = (1U << RY_GEMM_KIND_INVALID) - 1,           \
    .layouts = (1U << RY_LAYOUT_INVALID) - 1, .alignment = 1, .instruction = {1, 1, 1},  \
    .opcode_class = RY_SIMT

ryi_format ryi_format_of(ry_type type);

/* Of one part of a sum while it is formed: 4 or 8. */
int ryi_sum_bytes(const ryi_general *g);

/*
 * Describes a product whose tiles of D are `tile_m` x `tile_n`, and splits k as asked, or else until there
 * are about `tasks` tasks. Declines only a parallel split that exceeds the workspace limit.
 */
ry_status ryi_general_describe(const ryi_product *product, int tile_m, int tile_n, int64_t tasks,
                               ryi_general *g);

ryi_offer ryi_general_offer(const ryi_general *g);

/* Fills in a run's arguments. */
void ryi_general_bind(ryi_general *g, const ryi_product_arguments *arguments);

#endif
