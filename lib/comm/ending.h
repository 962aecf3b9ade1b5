/* Ending the job, at once or after a failure that may have left ranks waiting. */
#ifndef RYI_ENDING_H
#define RYI_ENDING_H

#include <rankyard/options.h>

#include <stdbool.h>

/* With MPI_Abort, if MPI is up. */
_Noreturn void ryi_end_job(void);

/* The seconds that a program has to save its state after such a failure. Negative is for ever. */
double ryi_grace(const ry_options *options);

/* For a background thread, once `grace` has passed since the failure that `cause` describes. */
_Noreturn void ryi_end_job_overdue(const char *cause, double grace);

/* A grace that the options give holds for the whole process, as a failure of MPI does. */
void ryi_countdown_configure(const ry_options *options);

/*
 * Ends the job when the grace has passed, for the thread's latest error, which came from MPI. Returns false
 * if the grace is off. A lost message or a skipped collective call puts the ranks out of step, so no later
 * meeting proves them free.
 */
bool ryi_countdown_start(void);

/* After a start that returned true, one of these: its failure proved harmless, or the error gives notice. */
void ryi_countdown_withdraw(void);
void ryi_countdown_announce(void);

#endif
