/* What the library's own sleeping threads share. */
#ifndef RYI_BACKGROUND_H
#define RYI_BACKGROUND_H

#include <pthread.h>
#include <signal.h>
#include <time.h>

/* The thread blocks every signal, so the program's handlers never run on it. Returns 0 or an errno. */
static inline int ryi_background_start(pthread_t *thread, void *(*run)(void *), void *state)
{
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    const int code = pthread_create(thread, NULL, run, state);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return code;
}

/* `lock` is held. */
static inline void ryi_background_rest(pthread_cond_t *wake, pthread_mutex_t *lock, double seconds)
{
    struct timespec until;
    timespec_get(&until, TIME_UTC);
    const long nanoseconds = until.tv_nsec + (long)(1e9 * seconds), second = 1000000000;
    until = (struct timespec){until.tv_sec + nanoseconds / second, nanoseconds % second};
    pthread_cond_timedwait(wake, lock, &until);
}

#endif
