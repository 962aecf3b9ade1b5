/* Where this rank runs. */
#ifndef RANKYARD_PLACEMENT_H
#define RANKYARD_PLACEMENT_H

#include "status.h"
#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __cplusplus
}
#endif

#endif
