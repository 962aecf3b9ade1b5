/* Ending the job, at once or after a failure that may have left ranks waiting. */
#ifndef RYI_ENDING_H
#define RYI_ENDING_H

#include <rankyard/options.h>

/* With MPI_Abort, if MPI is up. */
_Noreturn void ryi_end_job(void);

/* The seconds that a program has to save its state after such a failure. Negative is for ever. */
double ryi_grace(const ry_options *options);

/* Says that `grace` has passed since the failure that `cause` describes. */
_Noreturn void ryi_end_job_overdue(const char *cause, double grace);

/* For ryi_end_job_later. It holds for the whole process, as a failure of MPI does. */
void ryi_set_mpi_grace(double grace);

/*
 * For the thread's latest error, which came from MPI, and to which it adds the notice. Nothing calls this
 * off: a lost message or a skipped collective call puts the ranks out of step, so no later meeting proves
 * them free.
 */
void ryi_end_job_later(void);

#endif
