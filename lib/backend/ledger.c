/* Times calls and their communication, by the host's clock or with stamps in a GPU's stream. */
#include "backend/ledger.h"

#include "backend/clock.h"
#include "base/clock.h"
#include "base/size.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

/* With this many still queued, a call goes untimed rather than wait. */
enum { MOST_SPANS = 1 << 14 };

/* Two stamps in a stream, and what the time between them is for. */
typedef struct span {
    struct span *next;
    void *start, *stop;
    ry_stream stream;
    ryi_account *account;
    bool is_talk;
    ryi_work work;
} span;

struct ryi_ledger {
    pthread_mutex_t lock;
    int count;
    const char
        *names[RYI_MOST_OPERATIONS]; /* Each is one function's __func__, so addresses tell them apart. */
    ryi_account accounts[RYI_MOST_OPERATIONS];
    ryi_device *gpu; /* Once there is a span. */
    int spans;
    span *idle, *queued, **queue_end; /* The oldest is first. */
};

/* A stretch of time that is being measured. On a GPU with no span, it cannot be. */
typedef struct stopwatch {
    double started;
    bool on_gpu;
    span *span;
} stopwatch;

static _Thread_local struct entry {
    int depth, talk_depth;
    ryi_ledger *ledger; /* NULL outside a call, and in one that has none. */
    ryi_account *account;
    stopwatch whole, talk;
    double talk_seconds;
    ryi_work work;
} entry;

atomic_int ryi_watchers;

static const ryi_range_ops *tool;

static void find_tool(void)
{
    const ryi_backend *gpu = ryi_backend_gpu();
    if (gpu == NULL || gpu->ranges->attach == NULL || !gpu->ranges->attach())
        return;
    tool = gpu->ranges;
    ryi_watchers++;
}

void ryi_watch_find_tool(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_tool);
}

ry_status ryi_ledger_create(ryi_ledger **ledger)
{
    RYI_NEW(*ledger, 1);
    **ledger = (ryi_ledger){.lock = PTHREAD_MUTEX_INITIALIZER, .queue_end = &(*ledger)->queued};
    ryi_watchers++;
    return RY_OK;
}

static void discard_spans(const ryi_ledger *ledger, span *list)
{
    for (span *next; list != NULL; list = next) {
        next = list->next;
        ledger->gpu->backend->clock->discard(list->start);
        ledger->gpu->backend->clock->discard(list->stop);
        free(list);
    }
}

void ryi_ledger_destroy(ryi_ledger *ledger)
{
    if (ledger == NULL)
        return;
    if (ledger->gpu != NULL) {
        void *entered = ledger->gpu->backend->device->enter(ledger->gpu);
        discard_spans(ledger, ledger->idle);
        discard_spans(ledger, ledger->queued);
        ledger->gpu->backend->device->leave(entered);
    }
    pthread_mutex_destroy(&ledger->lock);
    free(ledger);
    ryi_watchers--;
}

static void credit(ryi_account *account, double seconds, ryi_work work)
{
    account->seconds += seconds;
    account->work.flops += work.flops;
    account->work.bytes += work.bytes;
}

static void shelve(ryi_ledger *ledger, span *done)
{
    done->next = ledger->idle;
    ledger->idle = done;
}

/* Books the spans that the GPU has passed. The lock is held. */
static void settle(ryi_ledger *ledger, bool waits)
{
    for (span *oldest; (oldest = ledger->queued) != NULL;) {
        double seconds;
        const ryi_reading reading =
            ledger->gpu->backend->clock->read(oldest->start, oldest->stop, waits, &seconds);
        if (reading == RYI_NOT_YET)
            return;
        if (reading == RYI_LOST)
            oldest->account->untimed += !oldest->is_talk;
        else if (oldest->is_talk)
            oldest->account->talk_seconds += seconds;
        else
            credit(oldest->account, seconds, oldest->work);
        ledger->queued = oldest->next;
        shelve(ledger, oldest);
    }
    ledger->queue_end = &ledger->queued;
}

int ryi_ledger_read(ryi_ledger *ledger, ryi_account accounts[RYI_MOST_OPERATIONS])
{
    pthread_mutex_lock(&ledger->lock);
    if (ledger->queued != NULL) {
        void *entered = ledger->gpu->backend->device->enter(ledger->gpu);
        settle(ledger, true);
        ledger->gpu->backend->device->leave(entered);
    }
    const int count = ledger->count;
    for (int i = 0; i < count; i++)
        accounts[i] = ledger->accounts[i];
    pthread_mutex_unlock(&ledger->lock);
    return count;
}

/* NULL if the stream cannot be stamped. */
static span *start_span(ryi_ledger *ledger, ryi_device *gpu, ry_stream stream)
{
    pthread_mutex_lock(&ledger->lock);
    ledger->gpu = gpu;
    if (ledger->idle == NULL)
        settle(ledger, false);
    if (ledger->idle == NULL && ledger->spans < MOST_SPANS) {
        ledger->idle = calloc(1, sizeof *ledger->idle);
        ledger->spans += ledger->idle != NULL;
    }
    span *taken = ledger->idle;
    if (taken != NULL && gpu->backend->clock->stamp(&taken->start, stream)) {
        ledger->idle = taken->next;
        taken->stream = stream;
    } else {
        taken = NULL;
    }
    pthread_mutex_unlock(&ledger->lock);
    return taken;
}

/* Whether the span will be read. The lock is held. */
static bool stop_span(ryi_ledger *ledger, span *open, bool is_talk, ryi_work work)
{
    if (open == NULL)
        return false;
    if (!ledger->gpu->backend->clock->stamp(&open->stop, open->stream)) {
        shelve(ledger, open);
        return false;
    }
    *open = (span){NULL, open->start, open->stop, open->stream, entry.account, is_talk, work};
    *ledger->queue_end = open;
    ledger->queue_end = &open->next;
    return true;
}

static stopwatch start_stopwatch(ryi_device *device, ry_stream stream)
{
    if (device != NULL && device->backend->clock != NULL)
        return (stopwatch){.on_gpu = true, .span = start_span(entry.ledger, device, stream)};
    return (stopwatch){.started = ryi_seconds()};
}

static ryi_account *open_account(ryi_ledger *ledger, const char *name)
{
    pthread_mutex_lock(&ledger->lock);
    int i = 0;
    while (i < ledger->count && ledger->names[i] != name)
        i++;
    if (i == ledger->count && i < RYI_MOST_OPERATIONS) {
        ledger->names[ledger->count++] = name;
        snprintf(ledger->accounts[i].name, sizeof ledger->accounts[i].name, "%s", name);
    }
    pthread_mutex_unlock(&ledger->lock);
    return i < RYI_MOST_OPERATIONS ? &ledger->accounts[i] : NULL;
}

void ryi_watch_begin(ryi_ledger *ledger, const char *name)
{
    if (entry.depth++ != 0)
        return;
    if (tool != NULL)
        tool->push(name);
    ryi_account *account = ledger != NULL ? open_account(ledger, name) : NULL;
    if (account != NULL)
        entry = (struct entry){1, 0, ledger, account, .whole = start_stopwatch(NULL, NULL)};
}

static void book(ryi_ledger *ledger, ryi_work work)
{
    const double ended = ryi_seconds();
    pthread_mutex_lock(&ledger->lock);
    entry.account->calls++;
    entry.account->talk_seconds += entry.talk_seconds;
    if (entry.whole.on_gpu)
        entry.account->untimed += !stop_span(ledger, entry.whole.span, false, work);
    else
        credit(entry.account, ended - entry.whole.started, work);
    pthread_mutex_unlock(&ledger->lock);
}

void ryi_watch_end(bool succeeded)
{
    if (--entry.depth != 0)
        return;
    if (entry.ledger != NULL)
        book(entry.ledger, succeeded ? entry.work : (ryi_work){0, 0});
    entry.ledger = NULL;
    if (tool != NULL)
        tool->pop();
}

static bool is_entered(void)
{
    return entry.ledger != NULL && entry.depth == 1;
}

void ryi_watch_work(ryi_work work)
{
    if (is_entered())
        entry.work = (ryi_work){entry.work.flops + work.flops, entry.work.bytes + work.bytes};
}

void ryi_watch_stream(ryi_device *device, ry_stream stream)
{
    if (is_entered() && !entry.whole.on_gpu && device->backend->clock != NULL)
        entry.whole = start_stopwatch(device, stream);
}

void ryi_watch_talk_begin(ryi_device *device, ry_stream stream)
{
    if (is_entered() && entry.talk_depth++ == 0)
        entry.talk = start_stopwatch(device, stream);
}

void ryi_watch_talk_end(void)
{
    if (!is_entered() || --entry.talk_depth != 0)
        return;
    if (!entry.talk.on_gpu) {
        entry.talk_seconds += ryi_seconds() - entry.talk.started;
        return;
    }
    pthread_mutex_lock(&entry.ledger->lock);
    stop_span(entry.ledger, entry.talk.span, true, (ryi_work){0, 0});
    pthread_mutex_unlock(&entry.ledger->lock);
}
