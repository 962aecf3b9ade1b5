/* Merges the ranks' ledgers, as a runtime's farewell. */
#include "runtime/profile.h"

#include "base/log.h"
#include "base/size.h"
#include "runtime/farewell.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Allocated beforehand, so that no rank can fail to take part. */
typedef struct merger {
    ryi_farewell farewell;
    ryi_merger adder;
    ryi_profile profile;
} merger;

ry_status ryi_profile_start(ry_runtime *rt)
{
    ryi_watch_find_tool();
    return rt->options.profile || rt->options.profile_json != NULL ? ryi_ledger_create(&rt->ledger) : RY_OK;
}

static void summarise(const ry_runtime *rt, int rank, ryi_profile *profile)
{
    ryi_account accounts[RYI_MOST_OPERATIONS];
    *profile = (ryi_profile){.ranks = 1,
                             .profiled_ranks = rt->ledger != NULL,
                             .printer = rt->options.profile ? rank : INT_MAX,
                             .writer = rt->options.profile_json != NULL ? rank : INT_MAX};
    const int count = rt->ledger != NULL ? ryi_ledger_read(rt->ledger, accounts) : 0;
    for (ryi_account *account = accounts; account < accounts + count; account++) {
        /* The host's and the GPU's communication may overlap each other, or earlier work. */
        account->talk_seconds = fmin(account->talk_seconds, account->seconds);
        if (account->calls != 0)
            profile->rows[profile->count++] =
                (ryi_profile_row){*account, 1, account->seconds, account->seconds};
    }
}

static void add_row(ryi_profile *profile, const ryi_profile_row *row)
{
    ryi_profile_row *sum = profile->rows, *end = sum + profile->count;
    while (sum < end && strcmp(sum->total.name, row->total.name) != 0)
        sum++;
    if (sum == end) {
        if (profile->count < RYI_MOST_OPERATIONS)
            profile->rows[profile->count++] = *row;
        return;
    }
    sum->total.calls += row->total.calls;
    sum->total.untimed += row->total.untimed;
    sum->total.seconds += row->total.seconds;
    sum->total.talk_seconds += row->total.talk_seconds;
    sum->total.work.flops += row->total.work.flops;
    sum->total.work.bytes += row->total.work.bytes;
    sum->ranks += row->ranks;
    sum->least = fmin(sum->least, row->least);
    sum->most = fmax(sum->most, row->most);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature. */
static void add_profiles(void *term, void *total, int *count, MPI_Datatype *type)
{
    (void)type;
    if (*count == 0)
        return;
    const ryi_profile *more = term;
    ryi_profile *sum = total;
    sum->ranks += more->ranks;
    sum->profiled_ranks += more->profiled_ranks;
    sum->printer = (int)ryi_min(sum->printer, more->printer);
    sum->writer = (int)ryi_min(sum->writer, more->writer);
    for (int i = 0; i < more->count; i++)
        add_row(sum, &more->rows[i]);
}

static ry_status start_merge(ryi_farewell *farewell, MPI_Request *request)
{
    merger *m = (merger *)farewell;
    const ry_runtime *rt = farewell->rt;
    summarise(rt, rt->comm.rank, &m->profile);
    return RYI_MPI(MPI_Iallreduce, MPI_IN_PLACE, &m->profile, 1, m->adder.type, m->adder.op, rt->comm.handle,
                   request);
}

static void report_merged(ryi_farewell *farewell, ry_status status)
{
    merger *m = (merger *)farewell;
    const ry_runtime *rt = farewell->rt;
    if (status == RY_OK)
        ryi_profile_report(rt, &m->profile, rt->comm.rank);
    else
        ryi_log(&rt->options, RY_LOG_WARNING, "the profile is lost: %s", ry_error_message());
    ryi_merger_close(&m->adder);
    free(m);
}

static ry_status prepare(merger **m)
{
    RYI_NEW(*m, 1);
    return ryi_farewell_prepare();
}

ry_status ryi_profile_join(ry_runtime *rt)
{
    int wanted = rt->ledger != NULL;
    if (rt->comm.size == 0)
        return RY_OK;
    RYI_TRY(RYI_TOGETHER(&rt->comm, MPI_Allreduce, MPI_IN_PLACE, &wanted, 1, MPI_INT, MPI_LOR));
    if (!wanted)
        return RY_OK;
    merger *m = NULL;
    ry_status status = ryi_comm_agree(&rt->comm, prepare(&m));
    if (status == RY_OK && m != NULL)
        status = ryi_merger_open(&rt->comm, sizeof m->profile, add_profiles, true, &m->adder);
    if (status != RY_OK || m == NULL) {
        free(m);
        return status;
    }
    rt->merges_profile = true;
    m->farewell = (ryi_farewell){.rt = rt, .start = start_merge, .finish = report_merged};
    ryi_farewell_add(&m->farewell);
    return RY_OK;
}

void ryi_profile_report_alone(const ry_runtime *rt)
{
    ryi_profile alone;
    if (rt->merges_profile || rt->ledger == NULL)
        return;
    summarise(rt, 0, &alone);
    ryi_profile_report(rt, &alone, 0);
}
