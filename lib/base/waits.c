/* The threads' notes of their waits, and the watcher that reads them. */
#include "base/waits.h"

#include "base/background.h"
#include "base/clock.h"
#include "base/log.h"

#include <math.h>
#include <stdio.h>

static const double DEFAULT_SECONDS = 60, LOOKS_PER_WAIT = 8, LEAST_PAUSE = 1e-3, MOST_PAUSE = 3600;

typedef struct waiter {
    /* Its own thread writes these. */
    _Atomic(const ryi_listener *) listener;
    _Atomic(const char *) name;
    atomic_ulong calls, steps; /* `steps` is odd during a wait. */
    int depth;

    /* These are written under the lock. */
    atomic_bool is_listed;
    struct waiter *next;
    unsigned long seen_step, told_call;
    double seen_at;
} waiter;

static _Thread_local waiter self;

/* `life` is held to start or stop the watcher, which itself takes only `lock`. */
static struct watch {
    pthread_mutex_t life, lock;
    pthread_cond_t wake;
    int listeners;
    double pause;
    bool is_running;
    pthread_t thread;
    pthread_key_t thread_end; /* It exists while the watcher runs. */
    waiter *waiters;
} watch = {
    .life = PTHREAD_MUTEX_INITIALIZER, .lock = PTHREAD_MUTEX_INITIALIZER, .wake = PTHREAD_COND_INITIALIZER};

static void tell(const ryi_listener *listener, const char *name)
{
    char place[32] = "";
    const int rank = listener->rank;
    if (rank >= 0)
        snprintf(place, sizeof place, " on rank %d", rank);
    ryi_log(&listener->log, RY_LOG_WARNING,
            "%s%s has waited over %g s for other ranks; check that they all make this call, or set "
            "RANKYARD_WAIT_WARNING to more seconds or off",
            name, place, listener->seconds);
}

/* The listener stays valid, since closing it takes the lock. */
static void look_at(waiter *thread, double now)
{
    const unsigned long step = thread->steps, call = thread->calls;
    const ryi_listener *listener = thread->listener;
    const char *name = thread->name;
    if (step != thread->seen_step || step != thread->steps) {
        thread->seen_step = step;
        thread->seen_at = now;
    } else if (step % 2 == 1 && listener != NULL && call != thread->told_call &&
               now - thread->seen_at >= listener->seconds) {
        thread->told_call = call;
        tell(listener, name);
    }
}

static void *keep_watch(void *unused)
{
    pthread_setname_np(pthread_self(), "rankyard-waits");
    pthread_mutex_lock(&watch.lock);
    while (watch.is_running) {
        const double now = ryi_seconds();
        for (waiter *thread = watch.waiters; thread != NULL; thread = thread->next)
            look_at(thread, now);
        ryi_background_rest(&watch.wake, &watch.lock, watch.pause);
    }
    pthread_mutex_unlock(&watch.lock);
    return unused;
}

static void strike_off(void *ended)
{
    pthread_mutex_lock(&watch.lock);
    waiter **link = &watch.waiters;
    while (*link != NULL && *link != ended)
        link = &(*link)->next;
    if (*link != NULL)
        *link = (*link)->next;
    self.is_listed = false;
    pthread_mutex_unlock(&watch.lock);
}

/* Both locks are held. */
static void start_watcher(void)
{
    if (pthread_key_create(&watch.thread_end, strike_off) != 0)
        return;
    watch.is_running = ryi_background_start(&watch.thread, keep_watch, NULL) == 0;
    if (!watch.is_running)
        pthread_key_delete(watch.thread_end);
}

/* `life` is held. */
static void stop_watcher(void)
{
    if (!watch.is_running)
        return;
    pthread_mutex_lock(&watch.lock);
    for (; watch.waiters != NULL; watch.waiters = watch.waiters->next)
        watch.waiters->is_listed = false;
    pthread_key_delete(watch.thread_end);
    watch.is_running = false;
    pthread_cond_signal(&watch.wake);
    pthread_mutex_unlock(&watch.lock);
    pthread_join(watch.thread, NULL);
}

/* A child has no watcher, and the locks may have been held by threads that it lacks. */
static void forget_parent(void)
{
    if (watch.is_running)
        pthread_key_delete(watch.thread_end);
    watch = (struct watch){PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                           watch.listeners, .pause = watch.pause};
    self.is_listed = false;
}

__attribute__((constructor)) static void on_load(void)
{
    pthread_atfork(NULL, NULL, forget_parent);
}

/* The watcher must not outlive its code. It gets here itself if the log's handler calls exit. */
__attribute__((destructor)) static void on_unload(void)
{
    if (pthread_equal(pthread_self(), watch.thread))
        return;
    pthread_mutex_lock(&watch.life);
    stop_watcher();
    pthread_mutex_unlock(&watch.life);
}

void ryi_listener_open(ryi_listener *listener, const ry_options *options, int rank)
{
    const double seconds = options->wait_warning != 0 ? options->wait_warning : DEFAULT_SECONDS;
    if (!(seconds > 0) || options->log == RY_LOG_NONE)
        return;
    listener->log = (ry_options){.log_handler = options->log_handler, .log_context = options->log_context};
    listener->seconds = seconds;
    listener->rank = rank;
    const double pause = fmin(fmax(seconds / LOOKS_PER_WAIT, LEAST_PAUSE), MOST_PAUSE);
    pthread_mutex_lock(&watch.life);
    pthread_mutex_lock(&watch.lock);
    if (watch.listeners++ == 0 || pause < watch.pause) {
        watch.pause = pause;
        pthread_cond_signal(&watch.wake);
    }
    pthread_mutex_unlock(&watch.lock);
    pthread_mutex_unlock(&watch.life);
}

void ryi_listener_close(ryi_listener *listener)
{
    if (listener->seconds == 0)
        return;
    pthread_mutex_lock(&watch.life);
    pthread_mutex_lock(&watch.lock);
    listener->seconds = 0;
    const bool is_last = --watch.listeners == 0;
    pthread_mutex_unlock(&watch.lock);
    if (is_last)
        stop_watcher();
    pthread_mutex_unlock(&watch.life);
}

/* If the system has no thread or key to spare, this thread's waits go unreported. */
static void enlist(void)
{
    pthread_mutex_lock(&watch.life);
    pthread_mutex_lock(&watch.lock);
    if (!watch.is_running)
        start_watcher();
    if (watch.is_running && pthread_setspecific(watch.thread_end, &self) == 0) {
        self.next = watch.waiters;
        watch.waiters = &self;
    }
    self.is_listed = true;
    pthread_mutex_unlock(&watch.lock);
    pthread_mutex_unlock(&watch.life);
}

/* Only one thread writes the count, so it needs no locked instruction. */
static void advance(atomic_ulong *count)
{
    atomic_store_explicit(count, atomic_load_explicit(count, memory_order_relaxed) + 1, memory_order_release);
}

bool ryi_waits_enter(const ryi_listener *listener, const char *name)
{
    if (listener->seconds == 0 || atomic_load_explicit(&self.listener, memory_order_relaxed) != NULL)
        return false;
    atomic_store_explicit(&self.name, name, memory_order_release);
    atomic_store_explicit(&self.listener, listener, memory_order_release);
    advance(&self.calls);
    return true;
}

void ryi_waits_leave(void)
{
    atomic_store_explicit(&self.listener, NULL, memory_order_release);
}

void ryi_wait_begin(void)
{
    if (self.depth++ != 0)
        return;
    advance(&self.steps);
    if (!atomic_load_explicit(&self.is_listed, memory_order_relaxed) &&
        atomic_load_explicit(&self.listener, memory_order_relaxed) != NULL)
        enlist();
}

void ryi_wait_end(void)
{
    if (--self.depth == 0)
        advance(&self.steps);
}
