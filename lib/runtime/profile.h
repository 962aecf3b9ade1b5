/* A runtime's profile: the ranks' ledgers, merged and reported once. */
#ifndef RYI_PROFILE_H
#define RYI_PROFILE_H

#include "backend/ledger.h"
#include "runtime/runtime.h"

/* One operation, over the ranks that called it. */
typedef struct ryi_profile_row {
    ryi_account total;
    int64_t ranks;
    double least, most; /* Of one rank's seconds. */
} ryi_profile_row;

typedef struct ryi_profile {
    int ranks, profiled_ranks;
    int printer, writer; /* The lowest ranks that ask for the table and for the file, or INT_MAX. */
    int count;
    ryi_profile_row rows[RYI_MOST_OPERATIONS];
} ryi_profile;

/* Local. Looks for a tool, and opens rt->ledger if the options ask for a profile. */
ry_status ryi_profile_start(ry_runtime *rt);

/* Collective over rt->comm, which has just been opened: finds whether any rank has a ledger to merge. */
ry_status ryi_profile_join(ry_runtime *rt);

/* Reports a profile that the ranks do not merge in their farewell. */
void ryi_profile_report_alone(const ry_runtime *rt);

/* Prints and writes what falls to `rank` of the profile's ranks. It sorts the rows. */
void ryi_profile_report(const ry_runtime *rt, ryi_profile *profile, int rank);

#endif
