/* Rank 1 stays away from each collective call until rank 0 has said which call it waits in. */
#include "tests/endurance/scenes.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { WARNING_MS = 8, POLLED_WARNING_MS = 200, PATIENCE_MS = 5000 };

/* Both ranks see it. */
static struct board {
    atomic_int awaited, heard; /* `awaited` is set while `words` hold still. */
    char words[64];
} * board;

static bool holds_messages;

static void hear(void *context, ry_log_level level, const char *line)
{
    (void)context;
    if (test_rank == 0 && board->awaited && level == RY_LOG_WARNING && strstr(line, board->words) == line)
        board->heard++;
}

/* It stays long enough for a second warning, if there were one. */
static void stay_away(void)
{
    for (int waited = 0; board->heard == 0 && waited < PATIENCE_MS; waited++)
        usleep(1000);
    usleep(3 * WARNING_MS * 1000);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): each MPI names them differently. */
int MPI_Isend(const void *data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    if (holds_messages) {
        holds_messages = false;
        stay_away();
    }
    return PMPI_Isend(data, count, type, peer, tag, comm, request);
}

/* On rank 0, the kind of poll that finds nothing until the warning has come. */
static enum poll { NO_POLL, PROBE, TEST } fruitless;
static double patience_end;

static bool finds_nothing(enum poll kind, int *flag)
{
    if (kind != fruitless || board->heard != 0)
        return false;
    if (MPI_Wtime() > patience_end) {
        report_failure("a wait in %s was never named", kind == PROBE ? "MPI_Iprobe" : "MPI_Test");
        fruitless = NO_POLL;
    }
    usleep(100);
    *flag = false;
    return true;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int MPI_Iprobe(int peer, int tag, MPI_Comm comm, int *flag, MPI_Status *status)
{
    return finds_nothing(PROBE, flag) ? MPI_SUCCESS : PMPI_Iprobe(peer, tag, comm, flag, status);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int MPI_Test(MPI_Request *request, int *flag, MPI_Status *status)
{
    return finds_nothing(TEST, flag) ? MPI_SUCCESS : PMPI_Test(request, flag, status);
}

static void listen_for(const char *call)
{
    if (test_rank == 0) {
        snprintf(board->words, sizeof board->words, "%s on rank 0 has waited", call);
        board->heard = 0;
        board->awaited = true;
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

static void await(const char *call, bool in_messages)
{
    listen_for(call);
    if (test_rank == 1 && in_messages)
        holds_messages = true;
    else if (test_rank == 1)
        stay_away();
}

static void check_heard(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    if (test_rank == 0) {
        board->awaited = false;
        if (board->heard != 1)
            report_failure("\"%s\" was said %d times", board->words, board->heard);
    }
    if (holds_messages)
        report_failure("no message was sent");
    holds_messages = false;
}

static void visit_tasks(workload *w, bool in_messages)
{
    for (int i = 0; i < TASKS; i++) {
        const bool sends = tasks[i].first_create != NULL && strstr(tasks[i].first_create, "ry_dist_") != NULL;
        if (tasks[i].scope == LOCAL || (in_messages && !sends))
            continue;
        if (tasks[i].create != NULL) {
            await(tasks[i].first_create, false);
            workload_create_task(w, i);
            check_heard();
        }
        await(tasks[i].first_run, in_messages);
        workload_run_task(w, i);
        check_heard();
    }
}

/*
 * Many short polls are one wait. The warning is late, so that no single poll that the system delays draws it.
 */
static void visit_polls(void)
{
    const ry_options options = {sizeof options, .nccl = RY_OFF, .ranks_per_node = 1, .log_handler = hear,
                                .wait_warning = POLLED_WARNING_MS * 1e-3};
    ry_runtime *rt = NULL;
    RY_CHECK(runtime_init(MPI_COMM_WORLD, &options, &rt));
    workload *w = workload_open(rt, MPI_COMM_WORLD, 1);
    int transform = 0;
    while (strcmp(tasks[transform].first_run, "ry_dist_fft_run") != 0)
        transform++;
    workload_create_task(w, transform);
    for (enum poll kind = PROBE; kind <= TEST; kind++) {
        listen_for(tasks[transform].first_run);
        fruitless = test_rank == 0 ? kind : NO_POLL;
        patience_end = MPI_Wtime() + PATIENCE_MS * 1e-3;
        workload_run_task(w, transform);
        fruitless = NO_POLL;
        check_heard();
    }
    workload_close(w);
    RY_CHECK(runtime_finalize(rt));
}

void every_long_wait_is_named_once(void)
{
    MPI_Win window;
    MPI_Aint bytes;
    int unit;
    MPI_Win_allocate_shared(test_rank == 0 ? sizeof *board : 0, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &board,
                            &window);
    MPI_Win_shared_query(window, 0, &bytes, &unit, &board);
    for (int in_messages = 0; in_messages < 2; in_messages++) {
        /* A profile makes runtime_finalize wait. */
        const ry_options options = {sizeof options,      .nccl = RY_OFF,  .ranks_per_node = in_messages,
                                    .log_handler = hear, .profile = true, .wait_warning = WARNING_MS * 1e-3};
        ry_runtime *rt = NULL;
        await("runtime_init", false);
        RY_CHECK(runtime_init(MPI_COMM_WORLD, &options, &rt));
        check_heard();
        workload *w = workload_open(rt, MPI_COMM_WORLD, 1);
        visit_tasks(w, in_messages);
        workload_close(w);
        await("runtime_finalize", false);
        RY_CHECK(runtime_finalize(rt));
        check_heard();
    }
    visit_polls();
    MPI_Win_free(&window);
}
