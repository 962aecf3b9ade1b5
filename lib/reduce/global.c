/* Merges the ranks' partials, in one collective. */
#include "reduce/global.h"

/* MPI gives an operation no context, so the layout travels in the partial. */
static int64_t pack_layout(ryi_layout layout)
{
    return (int64_t)layout.sums << 16 | layout.extremes << 1 | layout.exact;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature. */
static void merge(void *earlier, void *later, int *count, MPI_Datatype *type)
{
    (void)count, (void)type;
    const int64_t packed = ((const int64_t *)later)[RYI_WORD_CARRIER];
    const ryi_layout layout = {(int)(packed >> 16), (int)(packed >> 1 & 0x7fff), (packed & 1) != 0};
    ryi_partial_merge(layout, earlier, later, later);
}

static ry_status allreduce(const ryi_comm *comm, int64_t *partial, int count, MPI_Datatype type, MPI_Op op,
                           MPI_Request *request)
{
    return request == NULL
               ? RYI_MPI(MPI_Allreduce, MPI_IN_PLACE, partial, count, type, op, comm->handle)
               : RYI_MPI(MPI_Iallreduce, MPI_IN_PLACE, partial, count, type, op, comm->handle, request);
}

/* One element of one type, so that MPI cannot split it; not commutative, so that ranks stay in order. */
static ry_status merge_in_order(const ryi_comm *comm, ryi_layout layout, int64_t *partial,
                                MPI_Request *request)
{
    MPI_Datatype whole;
    MPI_Op op;
    partial[RYI_WORD_CARRIER] = pack_layout(layout);
    RYI_TRY(RYI_MPI(MPI_Type_contiguous, ryi_partial_words(layout), MPI_INT64_T, &whole));
    MPI_Type_commit(&whole);
    MPI_Op_create(merge, 0, &op);
    const ry_status status = allreduce(comm, partial, 1, whole, op, request);
    MPI_Op_free(&op);
    MPI_Type_free(&whole);
    return status;
}

ry_status ryi_merge_start(const ryi_comm *comm, ryi_layout layout, ry_status status, int64_t *partial,
                          MPI_Request *request)
{
    const int words = ryi_partial_words(layout);
    if (status != RY_OK) {
        memset(partial, 0, (size_t)words * sizeof *partial);
        partial[RYI_WORD_FAILURES] = ryi_count_word(layout, 1);
    }
    ryi_partial_carry(layout, partial);
    if (layout.extremes != 0)
        return merge_in_order(comm, layout, partial, request);
    return allreduce(comm, partial, words, layout.exact ? MPI_INT64_T : MPI_DOUBLE, MPI_SUM, request);
}
