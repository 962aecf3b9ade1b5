/* Looks at a team's GPU and alarm now and then, and acts on a failure. */
#include "runtime/sentry.h"

#include "base/background.h"
#include "base/clock.h"
#include "base/waits.h"
#include "comm/ending.h"

#include <string.h>

static const double PAUSE = 0.1;

typedef struct duty {
    double alarmed_at; /* 0 until then. */
    bool is_ready, has_halted;
} duty;

static void halt(ryi_team *team, duty *done)
{
    if (!done->has_halted)
        team->device->backend->team->halt(team);
    done->has_halted = true;
}

/* A halted GPU passes rubbish on to its peers, so none is halted until all are ready for that. */
static void look(const ryi_sentry *sentry, duty *done)
{
    ryi_team *team = sentry->team;
    const bool has_joined = sentry->has_joined;
    if (done->has_halted || (has_joined ? ryi_team_check(team) : ryi_alarm_status(team->alarm)) == RY_OK)
        return;
    if (done->alarmed_at == 0)
        done->alarmed_at = ryi_seconds();
    if (has_joined && !done->is_ready) {
        *team->is_void = done->is_ready = true;
        team->alarm->ranks_ready++;
    }
    if (done->is_ready && team->alarm->ranks_ready >= team->size) {
        halt(team, done);
    } else if (!team->is_at_rest && sentry->grace >= 0 && ryi_seconds() - done->alarmed_at > sentry->grace) {
        ryi_end_job_overdue(ry_error_message(), sentry->grace);
    }
}

static void *stand_guard(void *state)
{
    ryi_sentry *sentry = state;
    ryi_team *team = sentry->team;
    const ryi_backend *backend = team->device->backend;
    duty done = {0};
    pthread_setname_np(pthread_self(), "rankyard-nccl");
    backend->device->enter(team->device);
    backend->stream->relax();
    pthread_mutex_lock(&sentry->lock);
    while (sentry->is_on_duty) {
        look(sentry, &done);
        ryi_background_rest(&sentry->wake, &sentry->lock, PAUSE);
    }
    pthread_mutex_unlock(&sentry->lock);
    /* A peer that is still at work must not wait for this rank to get ready. */
    team->alarm->ranks_ready += !done.is_ready;
    if (done.has_halted || ryi_team_check(team) != RY_OK)
        halt(team, &done);
    backend->team->leave(team);
    return NULL;
}

ry_status ryi_sentry_post(ryi_sentry *sentry, ryi_team *team)
{
    *sentry = (ryi_sentry){team, ryi_grace(team->device->options), .lock = PTHREAD_MUTEX_INITIALIZER,
                           .wake = PTHREAD_COND_INITIALIZER, .is_on_duty = true};
    const int code = ryi_background_start(&sentry->thread, stand_guard, sentry);
    if (code != 0)
        sentry->is_on_duty = false;
    return code == 0 ? RY_OK : RYI_FAIL(RY_ERR_MEMORY, "pthread_create failed: %s", strerror(code));
}

void ryi_sentry_dismiss(ryi_sentry *sentry)
{
    pthread_mutex_lock(&sentry->lock);
    sentry->is_on_duty = false;
    pthread_cond_signal(&sentry->wake);
    pthread_mutex_unlock(&sentry->lock);
    ryi_wait_begin();
    pthread_join(sentry->thread, NULL);
    ryi_wait_end();
}
