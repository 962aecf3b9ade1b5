/* What Fortran cannot do for itself: make C communicators, and keep what a struct's members point to. */
#include <rankyard.h>

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

const MPI_Comm *ry_fortran_comm(int handle, int world, int self);
const char *ry_fortran_string(const char *text);
ry_status ry_fortran_init(const MPI_Comm *comm, const ry_options *options, ry_runtime **rt);

typedef int comparison(const void *, const void *);

static int compare_comms(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(MPI_Comm));
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(a, b);
}

/* The one lasting copy of `value` in `tree`, or NULL without memory. */
static const void *keep(void **tree, comparison *compare, const void *value, size_t bytes)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    void *copy = malloc(bytes);
    if (copy == NULL)
        return NULL;
    memcpy(copy, value, bytes);
    pthread_mutex_lock(&lock);
    void *const *node = tsearch(copy, tree, compare);
    const void *kept = node != NULL ? *node : NULL;
    pthread_mutex_unlock(&lock);
    if (kept != copy)
        free(copy);
    return kept; /* NOLINT(clang-analyzer-unix.Malloc): the tree holds the copy. */
}

/* MPI_Comm_f2c needs MPI to be up, while runtime_init may be given a predefined communicator before then. */
static MPI_Comm convert(int handle, int world, int self)
{
    if (handle == world)
        return MPI_COMM_WORLD;
    if (handle == self)
        return MPI_COMM_SELF;
    int started = 0, ended = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    /* Open MPI gives a null pointer for a handle that it does not know. */
    MPI_Comm comm = started && !ended ? MPI_Comm_f2c(handle) : MPI_COMM_NULL;
    return comm ? comm : MPI_COMM_NULL;
}

/* Never NULL, which would stand for the runtime's communicator. */
const MPI_Comm *ry_fortran_comm(int handle, int world, int self)
{
    static void *comms;
    static MPI_Comm none = MPI_COMM_NULL;
    MPI_Comm comm = convert(handle, world, self);
    const MPI_Comm *kept = keep(&comms, compare_comms, &comm, sizeof(MPI_Comm));
    return kept != NULL ? kept : &none;
}

const char *ry_fortran_string(const char *text)
{
    static void *strings;
    return keep(&strings, compare_strings, text, strlen(text) + 1);
}

ry_status ry_fortran_init(const MPI_Comm *comm, const ry_options *options, ry_runtime **rt)
{
    return runtime_init(*comm, options, rt);
}
