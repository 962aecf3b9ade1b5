/* Matrix products. */
#ifndef RANKYARD_GEMM_H
#define RANKYARD_GEMM_H

#include "status.h"
#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __cplusplus
}
#endif

#endif
