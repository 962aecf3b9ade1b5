/* The runtime's team of GPUs, formed when a plan first wants it. */
#ifndef RYI_RUNTIME_TEAM_H
#define RYI_RUNTIME_TEAM_H

#include "runtime/runtime.h"

/*
 * Collective, inside ryi_collective_begin and _end. The team is NULL on every rank unless each of them
 * `wants` it, and has NCCL and a GPU of its own.
 */
ry_status ryi_runtime_team(ry_runtime *rt, bool wants, ryi_team **team);

#endif
