/* Private communicators, and agreement on failure. */
#include "comm/comm.h"

#include "comm/ending.h"

#include <stdint.h>
#include <stdio.h>

bool ryi_mpi_is_up(void)
{
    int started = 0, ended = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    return started && !ended;
}

ry_status ryi_mpi_check_usable(void)
{
    if (!ryi_mpi_is_up())
        return RYI_FAIL(
            RY_ERR_STATE,
            "this call is collective and MPI is not up; make it between MPI_Init and MPI_Finalize");
    int level, is_main;
    RYI_TRY(ryi_mpi_status(MPI_Query_thread(&level), "MPI_Query_thread"));
    RYI_TRY(ryi_mpi_status(MPI_Is_thread_main(&is_main), "MPI_Is_thread_main"));
    if (!is_main && level < MPI_THREAD_SERIALIZED)
        return RYI_FAIL(RY_ERR_STATE,
                        "this call is collective and only the main thread may use MPI; start it with "
                        "MPI_Init_thread and MPI_THREAD_SERIALIZED or higher");
    return RY_OK;
}

static void describe(int code, const char *call)
{
    char meaning[MPI_MAX_ERROR_STRING] = "";
    int length;
    MPI_Error_string(code, meaning, &length);
    ryi_error_set("%s failed with code %d: %s", call, code, meaning);
}

void ryi_mpi_report(int code, const char *call)
{
    describe(code, call);
    if (ryi_countdown_start())
        ryi_countdown_announce();
}

static ry_status spread_first_failure(const ryi_comm *comm, ry_status status)
{
    int first = status != RY_OK ? comm->rank : comm->size;
    RYI_TRY(RYI_MPI(MPI_Allreduce, MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, comm->handle));
    struct {
        ry_status status;
        char message[RYI_MESSAGE_BYTES];
    } failure = {.status = status};
    snprintf(failure.message, sizeof failure.message, "%s", ry_error_message());
    RYI_TRY(RYI_MPI(MPI_Bcast, &failure, sizeof failure, MPI_BYTE, first, comm->handle));
    if (status == RY_OK)
        ryi_error_set("rank %d of the communicator failed: %s", first, failure.message);
    return failure.status;
}

static ry_status agree(const ryi_comm *comm, ry_status status, bool *all_failed)
{
    *all_failed = comm->size <= 1 && status != RY_OK;
    if (comm->size <= 1)
        return status;
    /* The low half counts the ranks. A full count proves that the word is whole, whatever MPI returns. */
    uint64_t tally = (uint64_t)(status != RY_OK) << 32 | 1;
    const ry_status summed =
        RYI_MPI(MPI_Allreduce, MPI_IN_PLACE, &tally, 1, MPI_UINT64_T, MPI_SUM, comm->handle);
    if ((uint32_t)tally != (uint32_t)comm->size)
        return summed != RY_OK ? summed
                               : RYI_FAIL(RY_ERR_STATE, "the ranks are in different collective calls");
    *all_failed = tally >> 32 == (uint64_t)comm->size;
    return tally >> 32 == 0 ? RY_OK : spread_first_failure(comm, status);
}

ry_status ryi_comm_agree(const ryi_comm *comm, ry_status status)
{
    bool all_failed;
    return agree(comm, status, &all_failed);
}

/* If `call` failed on every rank, as when MPI runs out of communicators, they are in step and can go on. */
static ry_status adopt(const ryi_comm *parent, ryi_comm *comm, int code, const char *call)
{
    ryi_talk_end();
    bool is_counting = false, all_failed;
    if (code == MPI_SUCCESS) {
        MPI_Comm_set_errhandler(comm->handle, MPI_ERRORS_RETURN);
        MPI_Comm_rank(comm->handle, &comm->rank);
        MPI_Comm_size(comm->handle, &comm->size);
    } else {
        describe(code, call);
        is_counting = ryi_countdown_start();
    }
    const ry_status status = agree(parent, code == MPI_SUCCESS ? RY_OK : RY_ERR_MPI, &all_failed);
    if (is_counting)
        (all_failed ? ryi_countdown_withdraw : ryi_countdown_announce)();
    if (status != RY_OK)
        ryi_comm_close(comm);
    return status;
}

#define OPEN(parent, comm, call, ...) \
    (ryi_talk_begin(NULL, NULL), adopt(parent, comm, call((parent)->handle, __VA_ARGS__), #call))

ry_status ryi_comm_open(MPI_Comm parent, ryi_comm *comm)
{
    int is_inter;
    RYI_TRY(RYI_MPI(MPI_Comm_test_inter, parent, &is_inter));
    RYI_REQUIRE(!is_inter, "comm is an intercommunicator; merge it with MPI_Intercomm_merge");
    ryi_comm theirs = {.handle = parent};
    MPI_Comm_rank(parent, &theirs.rank);
    MPI_Comm_size(parent, &theirs.size);
    return OPEN(&theirs, comm, MPI_Comm_dup, &comm->handle);
}

ry_status ryi_comm_open_node(const ryi_comm *parent, int order, ryi_comm *node)
{
    return OPEN(parent, node, MPI_Comm_split_type, MPI_COMM_TYPE_SHARED, order, MPI_INFO_NULL, &node->handle);
}

ry_status ryi_comm_open_part(const ryi_comm *parent, int colour, ryi_comm *part)
{
    return OPEN(parent, part, MPI_Comm_split, colour, 0, &part->handle);
}

void ryi_comm_close(ryi_comm *comm)
{
    /* Whatever was open at MPI_Finalize can no longer be freed. */
    if (comm->size != 0 && comm->handle != MPI_COMM_NULL && ryi_mpi_is_up()) {
        ryi_wait_begin();
        MPI_Comm_free(&comm->handle);
        ryi_wait_end();
    }
    comm->size = 0;
}

static ry_status make_merger(int bytes, MPI_User_function *merge, bool commutes, ryi_merger *merger)
{
    RYI_TRY(RYI_MPI(MPI_Type_contiguous, bytes, MPI_BYTE, &merger->type));
    merger->has_type = true;
    RYI_TRY(RYI_MPI(MPI_Type_commit, &merger->type));
    RYI_TRY(RYI_MPI(MPI_Op_create, merge, commutes, &merger->op));
    merger->has_op = true;
    return RY_OK;
}

ry_status ryi_merger_open(const ryi_comm *comm, int bytes, MPI_User_function *merge, bool commutes,
                          ryi_merger *merger)
{
    const ry_status status = ryi_comm_agree(comm, make_merger(bytes, merge, commutes, merger));
    if (status != RY_OK)
        ryi_merger_close(merger);
    return status;
}

void ryi_merger_close(ryi_merger *merger)
{
    if (merger->has_op && ryi_mpi_is_up())
        MPI_Op_free(&merger->op);
    if (merger->has_type && ryi_mpi_is_up())
        MPI_Type_free(&merger->type);
    merger->has_op = merger->has_type = false;
}
