/* Reductions. */
#ifndef RANKYARD_REDUCE_H
#define RANKYARD_REDUCE_H

#include "status.h"
#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __cplusplus
}
#endif

#endif
