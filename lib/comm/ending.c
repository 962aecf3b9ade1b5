/* Ending the job, at once or after a failure that may have left ranks waiting. */
#include "comm/ending.h"

#include "base/background.h"
#include "base/clock.h"
#include "comm/comm.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { PAUSE_MICROSECONDS = 20000 };

static const double DEFAULT_GRACE = 60;

static _Atomic double mpi_grace;

/* The first failure of MPI. */
static struct {
    atomic_flag has_happened;
    double grace;
    char cause[RYI_MESSAGE_BYTES];
} failure = {.has_happened = ATOMIC_FLAG_INIT};

_Noreturn void ryi_end_job(void)
{
    fflush(NULL);
    if (ryi_mpi_is_up())
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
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
    ryi_end_job();
}

void ryi_set_mpi_grace(double grace)
{
    mpi_grace = grace;
}

static void *count_down(void *unused)
{
    (void)unused;
    pthread_setname_np(pthread_self(), "rankyard-grace");
    for (const double end = ryi_seconds() + failure.grace; ryi_seconds() < end;)
        usleep(PAUSE_MICROSECONDS);
    ryi_end_job_overdue(failure.cause, failure.grace);
}

void ryi_end_job_later(void)
{
    const double grace = mpi_grace;
    if (grace < 0)
        return;
    if (!atomic_flag_test_and_set(&failure.has_happened)) {
        pthread_t thread;
        int rank = 0;
        if (ryi_mpi_is_up())
            MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        failure.grace = grace;
        snprintf(failure.cause, sizeof failure.cause, "on rank %d %s", rank, ry_error_message());
        if (ryi_background_start(&thread, count_down, NULL) != 0)
            ryi_end_job_overdue(failure.cause, 0);
    }
    ryi_error_set("%s; the job ends within %g s (RANKYARD_FAILURE_GRACE)", ry_error_message(), grace);
}
