/* Merges the ranks' partials, in one collective. */
#include "reduce/global.h"

/* MPI calls a user's operation on the thread that made the blocking call. */
static _Thread_local ryi_layout merging;

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature. */
static void merge(void *earlier, void *later, int *count, MPI_Datatype *type)
{
    (void)count, (void)type;
    ryi_partial_merge(merging, earlier, later, later);
}

/* One element of one type, so that MPI cannot split it; not commutative, so that ranks stay in order. */
static ry_status merge_in_order(const ryi_comm *comm, ryi_layout layout, int64_t *partial)
{
    MPI_Datatype whole;
    MPI_Op op;
    merging = layout;
    RYI_TRY(RYI_MPI(MPI_Type_contiguous, ryi_partial_words(layout), MPI_INT64_T, &whole));
    MPI_Type_commit(&whole);
    MPI_Op_create(merge, 0, &op);
    const ry_status status = RYI_MPI(MPI_Allreduce, MPI_IN_PLACE, partial, 1, whole, op, comm->handle);
    MPI_Op_free(&op);
    MPI_Type_free(&whole);
    return status;
}

ry_status ryi_merge_ranks(const ryi_comm *comm, ryi_layout layout, ry_status status, int64_t *partial)
{
    if (comm->size == 1)
        return status;
    const int words = ryi_partial_words(layout);
    if (status != RY_OK) {
        memset(partial, 0, (size_t)words * sizeof *partial);
        partial[RYI_WORD_FAILURES] = ryi_count_word(layout, 1);
    }
    ryi_partial_carry(layout, partial);
    if (layout.extremes != 0)
        RYI_TRY(merge_in_order(comm, layout, partial));
    else
        RYI_TRY(RYI_MPI(MPI_Allreduce, MPI_IN_PLACE, partial, words, layout.exact ? MPI_INT64_T : MPI_DOUBLE,
                        MPI_SUM, comm->handle));
    return partial[RYI_WORD_FAILURES] != 0 ? ryi_comm_agree(comm, status) : RY_OK;
}
