/* The runtime's team of GPUs, formed when a plan first wants it. */
#ifndef RYI_RUNTIME_TEAM_H
#define RYI_RUNTIME_TEAM_H

#include "runtime/runtime.h"

/*
 * Collective, inside ryi_collective_begin and _end. The team is NULL on every rank unless each of them
 * `wants` it, and has NCCL and a GPU of its own. One that has failed is an error.
 */
ry_status ryi_runtime_team(ry_runtime *rt, bool wants, ryi_team **team);

/*
 * As ryi_comm_agree, on the team's ranks, but it also fails if the team has. All ranks then know of that, so
 * their GPUs stop waiting. `team` may be NULL.
 */
ry_status ryi_team_agree(ryi_team *team, const ryi_comm *comm, ry_status status);

/* Once no plan is left. */
void ryi_runtime_leave_team(ry_runtime *rt);

#endif
