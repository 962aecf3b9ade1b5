/* Private communicators, and agreement on failure. */
#ifndef RYI_COMM_H
#define RYI_COMM_H

#include "backend/ledger.h"
#include "base/error.h"

#include <mpi.h>
#include <stdbool.h>

/* Zeroed means not open. Its calls return their errors. */
typedef struct ryi_comm {
    MPI_Comm handle;
    int rank, size;
} ryi_comm;

/* This rank alone, with no need of MPI. It serves only to agree, to compare and to gather layouts. */
#define RYI_COMM_ALONE ((ryi_comm){MPI_COMM_NULL, 0, 1})

/* Between MPI_Init and MPI_Finalize. */
bool ryi_mpi_is_up(void);

/* Refuses unless MPI is up and its thread level lets this thread call it. */
ry_status ryi_mpi_check_usable(void);

/* Records `code`, which is a failure of `call`, and starts the countdown to the end of the job. */
void ryi_mpi_report(int code, const char *call);

static inline ry_status ryi_mpi_status(int code, const char *call)
{
    if (code == MPI_SUCCESS)
        return RY_OK;
    ryi_mpi_report(code, call);
    return RY_ERR_MPI;
}

static inline ry_status ryi_mpi_returned(int code, const char *call)
{
    ryi_talk_end();
    return ryi_mpi_status(code, call);
}

/* Calls MPI, as communication in a profile, and evaluates to a status: RYI_MPI(MPI_Barrier, comm). */
#define RYI_MPI(call, ...) (ryi_talk_begin(NULL, NULL), ryi_mpi_returned(call(__VA_ARGS__), #call))

/*
 * A collective call on a ryi_comm, which goes last, and agreement on its outcome, so that a rank on which it
 * fails leaves none waiting: RYI_TOGETHER(comm, MPI_Bcast, data, 1, MPI_INT, 0).
 */
#define RYI_TOGETHER(comm, call, ...) ryi_comm_agree(comm, RYI_MPI(call, __VA_ARGS__, (comm)->handle))

/* Duplicates `parent`. Collective, with one outcome for all. */
ry_status ryi_comm_open(MPI_Comm parent, ryi_comm *comm);

/* The ranks of `parent` that share this node, sorted by `order`. Likewise. */
ry_status ryi_comm_open_node(const ryi_comm *parent, int order, ryi_comm *node);

/* The ranks of `parent` that give this `colour`, which is not negative. Likewise. */
ry_status ryi_comm_open_part(const ryi_comm *parent, int colour, ryi_comm *part);

/* Collective while MPI is up. Accepts one that is not open. */
void ryi_comm_close(ryi_comm *comm);

/*
 * Collective: RY_OK only if `status` is RY_OK on every rank. Otherwise every rank returns the status of the
 * lowest failing rank; those that did not fail themselves also take its message, with its rank. On a
 * communicator that is not open it returns `status`.
 */
ry_status ryi_comm_agree(const ryi_comm *comm, ry_status status);

/* An operation on one element of a type of its own, which MPI therefore cannot split, though it may call the
 * function with a count of 0. Zeroed is not open. */
typedef struct ryi_merger {
    MPI_Datatype type;
    MPI_Op op;
    bool has_type, has_op;
} ryi_merger;

/* Collective, with one outcome for all. */
ry_status ryi_merger_open(const ryi_comm *comm, int bytes, MPI_User_function *merge, bool commutes,
                          ryi_merger *merger);

/* Local. Accepts one that is not open. */
void ryi_merger_close(ryi_merger *merger);

#endif
