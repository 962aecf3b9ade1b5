/* Chooses the call to fail, and keeps the list of resources. It allocates nothing. */
#include "tests/faults/injector.h"

#include <execinfo.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_FRAMES = 24,
    SHALLOW_FRAMES = 6,
    SOURCE_FRAMES = 7,
    SITE_SLOTS = 1 << 16,
    MOST_RESOURCES = 1 << 14
};

typedef struct stack {
    void *frames[MOST_FRAMES];
    int depth;
} stack;

typedef struct site {
    uint64_t hash;
    int trial, visits; /* The last trial to visit it, and how often that did. */
    int visits_failed;
} site;

typedef struct resource {
    const char *kind;
    uintptr_t hidden; /* The handle's complement, so that LeakSanitizer does not take it for a reference. */
    int trial;
    stack source; /* Only in a trial that is a repeat. */
} resource;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_armed;
static int trial, repeated_trial;
static effort trying;
static site sites[SITE_SLOTS];
static struct {
    const char *call;
    site *site;
    stack stack;
} failed;
static resource resources[MOST_RESOURCES];
static int resource_count, earlier_count;

void injector_start_trial(effort how)
{
    trial++;
    trying = how;
    failed.call = NULL;
    failed.stack.depth = 0;
    earlier_count = resource_count;
}

void injector_repeat_trial(void)
{
    repeated_trial = trial + 1;
    if (failed.call != NULL)
        failed.site->visits_failed--;
}

void injector_forget_sites(void)
{
    memset(sites, 0, sizeof sites);
}

void injector_arm(bool armed)
{
    is_armed = armed;
}

static site *site_of(const stack *calls, int depth)
{
    uint64_t hash = 1;
    for (int i = 0; i < calls->depth && i < depth; i++)
        hash = (hash ^ hash >> 29 ^ (uintptr_t)calls->frames[i]) * 0x9e3779b97f4a7c15U;
    size_t slot = hash >> 48;
    while (sites[slot].hash != 0 && sites[slot].hash != hash)
        slot = (slot + 1) % SITE_SLOTS;
    sites[slot].hash = hash;
    return &sites[slot];
}

/* Its calls come at no fixed point of a trial. test_lost_rank has them fail. */
static bool is_sentry(void)
{
    char name[16] = "";
    pthread_getname_np(pthread_self(), name, sizeof name);
    return strcmp(name, "rankyard-nccl") == 0;
}

static bool is_next(const char *call, int depth)
{
    if (!is_armed || failed.call != NULL || (trying.spares_mpi && strncmp(call, "MPI_", 4) == 0) ||
        is_sentry())
        return false;
    stack calls;
    calls.depth = backtrace(calls.frames, MOST_FRAMES);
    pthread_mutex_lock(&lock);
    site *here = site_of(&calls, depth);
    here->visits = here->trial == trial ? here->visits + 1 : 1;
    here->trial = trial;
    const bool fails =
        failed.call == NULL && here->visits > here->visits_failed && here->visits <= trying.visits;
    if (fails) {
        here->visits_failed = here->visits;
        failed.call = call;
        failed.site = here;
        failed.stack = calls;
    }
    pthread_mutex_unlock(&lock);
    return fails;
}

bool injector_fails(const char *call)
{
    return is_next(call, MOST_FRAMES);
}

bool injector_fails_shallow(const char *call)
{
    return is_next(call, trying.is_quick ? SHALLOW_FRAMES : MOST_FRAMES);
}

const char *injector_failed_call(void)
{
    return failed.call;
}

void injector_print_failed_site(void)
{
    if (failed.call != NULL)
        fprintf(stderr, "  %s failed in:\n", failed.call);
    backtrace_symbols_fd(failed.stack.frames, failed.stack.depth, STDERR_FILENO);
}

void resource_acquired(const char *kind, uintptr_t handle)
{
    pthread_mutex_lock(&lock);
    if (resource_count == MOST_RESOURCES)
        abort();
    resource *added = &resources[resource_count++];
    *added = (resource){kind, ~handle, .trial = trial};
    if (trial == repeated_trial)
        added->source.depth = backtrace(added->source.frames, SOURCE_FRAMES);
    pthread_mutex_unlock(&lock);
}

void resource_released(const char *kind, uintptr_t handle)
{
    pthread_mutex_lock(&lock);
    int i = resource_count - 1;
    while (i >= 0 && (resources[i].hidden != ~handle || strcmp(resources[i].kind, kind) != 0))
        i--;
    if (i >= 0)
        resources[i] = resources[--resource_count];
    pthread_mutex_unlock(&lock);
}

int resources_kept(void)
{
    return resource_count > earlier_count ? resource_count - earlier_count : 0;
}

void resources_print_kept(void)
{
    for (int i = 0; i < resource_count; i++) {
        if (resources[i].trial != trial)
            continue;
        fprintf(stderr, "  it keeps %s, from:\n", resources[i].kind);
        backtrace_symbols_fd(resources[i].source.frames, resources[i].source.depth, STDERR_FILENO);
    }
}
