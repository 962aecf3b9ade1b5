/*
 * A thread that keeps a team's ranks from waiting for ever for one that has failed. The program may be in a
 * wait of its own, and MPI may belong to its main thread, so only ranks that share the alarm can be freed. If
 * some are not known to be free in time, the sentry ends the job.
 */
#ifndef RYI_SENTRY_H
#define RYI_SENTRY_H

#include "backend/team.h"

#include <pthread.h>

typedef struct ryi_sentry {
    ryi_team *team;
    double grace;           /* In seconds; negative is for ever. */
    atomic_bool has_joined; /* The team's `join` has returned, so it can be checked and halted. */

    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    bool is_on_duty;
} ryi_sentry;

ry_status ryi_sentry_post(ryi_sentry *sentry, ryi_team *team);

/* Leaves the team, on which nothing may be queued. */
void ryi_sentry_dismiss(ryi_sentry *sentry);

#endif
