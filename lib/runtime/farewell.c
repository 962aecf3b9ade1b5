/* The process's list of farewells, and its hook in MPI_Finalize. */
#include "runtime/farewell.h"

static struct {
    pthread_mutex_t lock;
    bool awaits_finalize;
    ryi_farewell *due;
} process = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Those of `rt`, or all if it is NULL. */
static ryi_farewell *take_due(const ry_runtime *rt)
{
    ryi_farewell *taken = NULL;
    pthread_mutex_lock(&process.lock);
    for (ryi_farewell **link = &process.due, *each; (each = *link) != NULL;) {
        if (rt != NULL && each->rt != rt) {
            link = &each->next;
            continue;
        }
        *link = each->next;
        each->next = taken;
        taken = each;
    }
    pthread_mutex_unlock(&process.lock);
    return taken;
}

/* All start before any is awaited, since another rank may be ending these runtimes in any order. */
static void say(ryi_farewell *list)
{
    for (ryi_farewell *each = list; each != NULL; each = each->next) {
        const bool entered = ryi_waits_enter(&each->rt->listener, "MPI_Finalize");
        each->request = MPI_REQUEST_NULL;
        each->status = each->start(each, &each->request);
        if (entered)
            ryi_waits_leave();
    }
    for (ryi_farewell *each = list, *next; each != NULL; each = next) {
        const bool entered = ryi_waits_enter(&each->rt->listener, "MPI_Finalize");
        /* NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker) */
        const ry_status awaited = RYI_MPI(MPI_Wait, &each->request, MPI_STATUS_IGNORE);
        next = each->next;
        each->finish(each, each->status != RY_OK ? each->status : awaited);
        if (entered)
            ryi_waits_leave();
    }
}

/* MPI_Finalize deletes MPI_COMM_SELF's attributes first, while MPI still works. */
static int on_mpi_finalize(MPI_Comm comm, int key, void *value, void *extra)
{
    (void)comm, (void)key, (void)value, (void)extra;
    say(take_due(NULL));
    return MPI_SUCCESS;
}

static ry_status set_finalize_hook(void)
{
    int key;
    RYI_TRY(RYI_MPI(MPI_Comm_create_keyval, MPI_COMM_NULL_COPY_FN, on_mpi_finalize, &key, NULL));
    const ry_status status = RYI_MPI(MPI_Comm_set_attr, MPI_COMM_SELF, key, NULL);
    MPI_Comm_free_keyval(&key);
    process.awaits_finalize = status == RY_OK;
    return status;
}

ry_status ryi_farewell_prepare(void)
{
    pthread_mutex_lock(&process.lock);
    const ry_status status = process.awaits_finalize ? RY_OK : set_finalize_hook();
    pthread_mutex_unlock(&process.lock);
    return status;
}

void ryi_farewell_add(ryi_farewell *farewell)
{
    pthread_mutex_lock(&process.lock);
    farewell->next = process.due;
    process.due = farewell;
    pthread_mutex_unlock(&process.lock);
}

void ryi_farewell_say(const ry_runtime *rt)
{
    say(take_due(rt));
}
