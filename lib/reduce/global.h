/* Merges the ranks' partials, in one collective. */
#ifndef RYI_REDUCE_GLOBAL_H
#define RYI_REDUCE_GLOBAL_H

#include "backend/reduce/partial.h"
#include "comm/comm.h"

/*
 * Collective. A rank whose `status` is a failure takes part with an empty partial and a flag, and then every
 * rank fails. Otherwise every rank's `partial` becomes the whole, with the ranks laid end to end.
 */
ry_status ryi_merge_ranks(const ryi_comm *comm, ryi_layout layout, ry_status status, int64_t *partial);

#endif
