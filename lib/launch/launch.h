/* Who this process is, by its launcher's variables. No MPI. */
#ifndef RYI_LAUNCH_H
#define RYI_LAUNCH_H

#include <rankyard/status.h>

/* All four numbers come from one launcher. Each is -1 where that launcher does not say. */
typedef struct ryi_identity {
    const char *launcher; /* Static. */
    int rank, size, local_rank, local_size;
} ryi_identity;

/* A process that no launcher started. */
extern const ryi_identity ryi_identity_alone;

/* Reads the variables of the launcher called `wanted`, or of the innermost one for NULL or "auto". */
ry_status ryi_identity_read(const char *wanted, ryi_identity *identity);

/* The fewest ranks that a job with this process in it can have. */
int ryi_identity_least_size(const ryi_identity *identity);

/* Refuses an identity that cannot belong to an MPI_COMM_WORLD of `mpi_size` ranks. */
ry_status ryi_identity_check(const ryi_identity *identity, int mpi_size);

/* A wrapper tells the program that it becomes which warnings it has printed, as a set of bits. */
void ryi_launch_pass_warnings(unsigned printed);
unsigned ryi_launch_warnings(void);

#endif
