/* Ending the job, at once or after a failure that may have left ranks waiting. */
#include "comm/ending.h"

#include "base/background.h"
#include "base/clock.h"
#include "comm/comm.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { DEFAULT_GRACE = 60, FLUSH_SECONDS = 5, PAUSE_MICROSECONDS = 20000 };

static _Atomic double mpi_grace = DEFAULT_GRACE;

static struct {
    pthread_mutex_t lock;
    int failures;
    bool has_thread;
    /* Of the first failure. */
    double grace, end;
    char cause[RYI_MESSAGE_BYTES];
} countdown = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* A thread that is waiting to read holds its stream's lock, and then only the alarm ends the process. */
static void flush_streams(void)
{
    sigset_t only_alarm;
    sigemptyset(&only_alarm);
    sigaddset(&only_alarm, SIGALRM);
    signal(SIGALRM, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &only_alarm, NULL);
    alarm(FLUSH_SECONDS);
    fflush(NULL);
    alarm(0);
}

static void abort_mpi(void)
{
    flush_streams();
    if (ryi_mpi_is_up())
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

_Noreturn void ryi_end_job(void)
{
    abort_mpi();
    exit(EXIT_FAILURE);
}

double ryi_grace(const ry_options *options)
{
    return options->failure_grace != 0 ? options->failure_grace : DEFAULT_GRACE;
}

_Noreturn void ryi_end_job_overdue(const char *cause, double grace)
{
    fprintf(
        stderr,
        "rankyard: %s\nrankyard: other ranks may be waiting for it, and RANKYARD_FAILURE_GRACE (%g s) has "
        "passed, so the job ends\n",
        cause, grace);
    abort_mpi();
    _exit(EXIT_FAILURE); /* Exit handlers must not run beside the program's threads. */
}

void ryi_countdown_configure(const ry_options *options)
{
    if (options->failure_grace != 0)
        mpi_grace = options->failure_grace;
}

/* It goes on after MPI_Finalized says yes, which Open MPI does while it still waits for the other ranks. */
static void *count_down(void *unused)
{
    pthread_setname_np(pthread_self(), "rankyard-grace");
    for (bool goes_on = true; goes_on;) {
        usleep(PAUSE_MICROSECONDS);
        pthread_mutex_lock(&countdown.lock);
        goes_on = countdown.has_thread = countdown.failures != 0;
        if (goes_on && ryi_seconds() >= countdown.end)
            ryi_end_job_overdue(countdown.cause, countdown.grace);
        pthread_mutex_unlock(&countdown.lock);
    }
    return unused;
}

static void start_thread(void)
{
    Dl_info library; /* The thread's code must outlive a dlclose. */
    if (dladdr(&countdown, &library))
        dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    pthread_t thread;
    if (ryi_background_start(&thread, count_down, NULL) != 0)
        ryi_end_job_overdue(countdown.cause, 0);
    pthread_detach(thread);
    countdown.has_thread = true;
}

bool ryi_countdown_start(void)
{
    const double grace = mpi_grace;
    if (grace < 0)
        return false;
    int rank = 0;
    if (ryi_mpi_is_up())
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    pthread_mutex_lock(&countdown.lock);
    if (countdown.failures++ == 0) {
        countdown.grace = grace;
        countdown.end = ryi_seconds() + grace;
        snprintf(countdown.cause, sizeof countdown.cause, "on rank %d %s", rank, ry_error_message());
    }
    if (!countdown.has_thread)
        start_thread();
    pthread_mutex_unlock(&countdown.lock);
    return true;
}

void ryi_countdown_withdraw(void)
{
    pthread_mutex_lock(&countdown.lock);
    countdown.failures--;
    pthread_mutex_unlock(&countdown.lock);
}

/* The grace cannot change while a failure is counted. */
void ryi_countdown_announce(void)
{
    ryi_error_set("%s; the job ends within %g s (RANKYARD_FAILURE_GRACE)", ry_error_message(),
                  countdown.grace);
}
