/* A caller's GEMM plan. */
#ifndef RYI_GEMM_SERVICE_H
#define RYI_GEMM_SERVICE_H

#include "backend/general/setup.h"
#include "gemm/matrix.h"
#include "gemm/plan.h"
#include "gemm/streamed.h"
#include "runtime/runtime.h"

/* What the checks of every run need to know of the product. */
typedef struct ryi_gemm_demands {
    size_t alignments[RYI_OPERANDS], scalar_alignment, scalar_bytes;
    ryi_format scalar;
    bool c_is_like_d;
} ryi_gemm_demands;

ryi_gemm_demands ryi_gemm_demands_of(const ryi_product *product);

/* The last arguments to pass the checks, which then need not be repeated. */
typedef struct ryi_gemm_accepted {
    ry_gemm_args args;
    bool multiplies, reads_c;   /* alpha and beta were not 0. */
    unsigned long heap_version; /* 0 if there are none. */
} ryi_gemm_accepted;

struct ry_gemm_plan {
    ry_runtime *rt;
    ryi_gemm_description description;
    ryi_gemm_demands demands;
    ryi_gemm_accepted accepted;
    bool on_gpu;            /* Where the operands are. */
    size_t workspace_bytes; /* That the caller gives to each run. */
    ryi_multiplier *multiplier;
    ryi_streamed *streamed; /* If host operands may go through the GPU. */
    bool needs_pinned;      /* Only pinned ones gain by it. */
    bool was_streamed;      /* The last run was, or before one, any run would be. */
};

/* Checks the arguments of a run of a product that is not empty, before anything is written. */
ry_status ryi_gemm_check_args(ry_gemm_plan *plan, const ry_gemm_args *args);

#endif
