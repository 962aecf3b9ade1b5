/*
 * The library's calls to MPI. One that involves other ranks is done and then reported as failed, which the
 * ranks can recover from. refused_mpi.c has the calls that are never done.
 */
#include "tests/faults/injector.h"

#include <mpi.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses,cert-dcl37-c,cert-dcl51-cpp) */
#define LIST(...) __VA_ARGS__

bool has_merged;

static void note_merge(void)
{
    has_merged |= injector_failed_call() == NULL;
}

#define DONE_THEN_FAILS(name, parameters, arguments, note)   \
    WRAP(int, name, LIST parameters)                         \
    {                                                        \
        const int code = __real_##name arguments;            \
        note;                                                \
        return injector_fails(#name) ? MPI_ERR_OTHER : code; \
    }

#define COLLECTIVE(name, parameters, arguments) DONE_THEN_FAILS(name, parameters, arguments, )
#define STARTS(name, parameters, arguments) \
    DONE_THEN_FAILS(name, parameters, arguments, resource_acquired("request", (uintptr_t)*request))

/* The other ranks have their communicator, and the failing one has none. */
#define OPENS(name, parameters, arguments)                                \
    WRAP(int, name, LIST parameters)                                      \
    {                                                                     \
        const int code = __real_##name arguments;                         \
        if (*made == MPI_COMM_NULL)                                       \
            return code;                                                  \
        if (!injector_fails(#name))                                       \
            return resource_acquired("MPI_Comm", (uintptr_t)*made), code; \
        PMPI_Comm_free(made);                                             \
        return MPI_ERR_OTHER;                                             \
    }

#define MAKES(kind, name, parameters, arguments)    \
    WRAP(int, name, LIST parameters)                \
    {                                               \
        if (injector_fails(#name))                  \
            return MPI_ERR_NO_MEM;                  \
        const int code = __real_##name arguments;   \
        resource_acquired(#kind, (uintptr_t)*made); \
        return code;                                \
    }

#define FREES(kind, name)                             \
    WRAP(int, name, kind *handle)                     \
    {                                                 \
        resource_released(#kind, (uintptr_t)*handle); \
        return __real_##name(handle);                 \
    }

/* clang-format off */
COLLECTIVE(MPI_Barrier, (MPI_Comm comm), (comm))
COLLECTIVE(MPI_Bcast, (void *data, int n, MPI_Datatype type, int root, MPI_Comm comm), (data, n, type, root, comm))
COLLECTIVE(MPI_Allgather, (const void *in, int m, MPI_Datatype from, void *out, int n, MPI_Datatype to, MPI_Comm comm),
           (in, m, from, out, n, to, comm))
COLLECTIVE(MPI_Alltoall, (const void *in, int m, MPI_Datatype from, void *out, int n, MPI_Datatype to, MPI_Comm comm),
           (in, m, from, out, n, to, comm))
COLLECTIVE(MPI_Recv, (void *data, int n, MPI_Datatype type, int peer, int tag, MPI_Comm comm, MPI_Status *status),
           (data, n, type, peer, tag, comm, status))
COLLECTIVE(MPI_Iprobe, (int peer, int tag, MPI_Comm comm, int *arrived, MPI_Status *status),
           (peer, tag, comm, arrived, status))
DONE_THEN_FAILS(MPI_Iallreduce, (const void *in, void *out, int n, MPI_Datatype type, MPI_Op op, MPI_Comm comm, MPI_Request *request),
       (in, out, n, type, op, comm, request), note_merge(); resource_acquired("request", (uintptr_t)*request))
STARTS(MPI_Ibarrier, (MPI_Comm comm, MPI_Request *request), (comm, request))
STARTS(MPI_Isend, (const void *data, int n, MPI_Datatype type, int peer, int tag, MPI_Comm comm, MPI_Request *request),
       (data, n, type, peer, tag, comm, request))
STARTS(MPI_Irecv, (void *data, int n, MPI_Datatype type, int peer, int tag, MPI_Comm comm, MPI_Request *request),
       (data, n, type, peer, tag, comm, request))
DONE_THEN_FAILS(MPI_Comm_create_keyval, (MPI_Comm_copy_attr_function *copy, MPI_Comm_delete_attr_function *end, int *key, void *with),
                (copy, end, key, with), )
DONE_THEN_FAILS(MPI_Comm_get_attr, (MPI_Comm comm, int key, void *value, int *found), (comm, key, value, found), )
DONE_THEN_FAILS(MPI_Comm_set_attr, (MPI_Comm comm, int key, void *value), (comm, key, value), )
OPENS(MPI_Comm_dup, (MPI_Comm comm, MPI_Comm *made), (comm, made))
OPENS(MPI_Comm_split, (MPI_Comm comm, int colour, int key, MPI_Comm *made), (comm, colour, key, made))
OPENS(MPI_Comm_split_type, (MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *made),
      (comm, type, key, info, made))
FREES(MPI_Comm, MPI_Comm_free)
MAKES(MPI_Datatype, MPI_Type_contiguous, (int n, MPI_Datatype of, MPI_Datatype *made), (n, of, made))
FREES(MPI_Datatype, MPI_Type_free)
MAKES(MPI_Op, MPI_Op_create, (MPI_User_function *function, int commutes, MPI_Op *made), (function, commutes, made))
FREES(MPI_Op, MPI_Op_free)
/* clang-format on */

WRAP(int, MPI_Allreduce, const void *in, void *out, int n, MPI_Datatype type, MPI_Op op, MPI_Comm comm)
{
    const int code = __real_MPI_Allreduce(in, out, n, type, op, comm);
    const bool is_agreement = type == MPI_UINT64_T && op == MPI_SUM;
    note_merge();
    return (is_agreement ? injector_fails_shallow : injector_fails)("MPI_Allreduce") ? MPI_ERR_OTHER : code;
}

WRAP(int, MPI_Type_commit, MPI_Datatype *type)
{
    return injector_fails("MPI_Type_commit") ? MPI_ERR_NO_MEM : __real_MPI_Type_commit(type);
}

WRAP(int, MPI_Wait, MPI_Request *request, MPI_Status *status)
{
    resource_released("request", (uintptr_t)*request);
    const int code = __real_MPI_Wait(request, status);
    return injector_fails("MPI_Wait") ? MPI_ERR_OTHER : code;
}

WRAP(int, MPI_Test, MPI_Request *request, int *done, MPI_Status *status)
{
    const uintptr_t handle = (uintptr_t)*request;
    const int code = __real_MPI_Test(request, done, status);
    if (*done)
        resource_released("request", handle);
    return injector_fails("MPI_Test") ? MPI_ERR_OTHER : code;
}
/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses,cert-dcl37-c,cert-dcl51-cpp) */
