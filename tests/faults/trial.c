/* Runs and judges trials. It calls MPI through PMPI, and allocates nothing, so only the library fails. */
#include "tests/faults/trial.h"

#include "base/error.h"
#include "tests/faults/gpu.h"
#include "tests/support/support.h"

#include <ftw.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ARENA_REALS = 8 << 20, PATIENCE_SECONDS = 20, MOST_BAD_TRIALS = 8 };
enum { GAVE_UP = 1, SKIPPED };

ry_runtime *rt;
int rank, ranks;

static struct {
    const scenario *scenario;
    MPI_Comm comm;
    bool is_victim, is_repeat, was_blamed, has_lost_nccl;
    const char *step;
    int problems;
    int64_t reals_used;
    jmp_buf end;
} now;

void complain(const char *problem, const char *detail)
{
    const char *call = injector_failed_call();
    fprintf(stderr, "FAILED %s on rank %d of %d, in %s, with %s failing here: %s%s\n", now.scenario->name,
            rank, ranks, now.step, call != NULL ? call : "nothing", problem, detail);
    now.problems++;
}

/* The process is about to end, so it matters little that fprintf is not safe in a handler. */
static void end_on_signal(int signal_number)
{
    complain(signal_number == SIGALRM ? "it hangs" : "it crashed", "");
    injector_print_failed_site();
    if (signal_number != SIGALRM)
        return;
    sleep(2); /* For the other ranks to say where they are. */
    _exit(EXIT_FAILURE);
}

void begin_call(const char *text)
{
    now.step = text;
    has_merged = false;
    unsafe_call = NULL;
    ryi_error_set(STALE);
    injector_arm(now.is_victim);
}

/* The others cannot hear of a failure in the last collective of a call, or after it. */
static bool may_fail_alone(void)
{
    const bool is_run = now.scenario->merges_last && strstr(now.step, "create") == NULL &&
                        strstr(now.step, "workspace") == NULL && rt != NULL;
    return is_run && (now.scenario->uses_nccl || has_merged);
}

static bool is_final(void)
{
    return strstr(now.step, "runtime_finalize") != NULL;
}

/* The GPU's failure is the call's only once a result is on its way back. */
static void judge_offload(ry_status status)
{
    const char *call = injector_failed_call();
    if (unsafe_call != NULL && !is_final())
        complain("it would spoil a capture with ", unsafe_call);
    if (status != RY_OK && call != NULL && strncmp(call, "cu", 2) == 0 && strstr(call, "Memcpy") == NULL &&
        strstr(call, "Synchronize") == NULL && strstr(call, "cuPointer") == NULL)
        complain("the cores did not take over: ", ry_error_message());
}

/* The scenario goes on to its end, without results. Each of its later runs must say that NCCL is lost. */
static bool judge_loss_of_nccl(ry_status status)
{
    const bool is_excused = !now.has_lost_nccl && may_fail_alone() && injector_failed_call() == NULL;
    if (strstr(now.step, "run") != NULL && !is_excused &&
        (status == RY_OK || strstr(ry_error_message(), "can no longer use NCCL") == NULL))
        complain("it does not say that NCCL is lost: ", ry_error_message());
    now.has_lost_nccl = true;
    return false;
}

bool judge_call(ry_status status)
{
    injector_arm(false);
    if (now.scenario->offloads)
        judge_offload(status);
    const char *call = now.was_blamed ? NULL : injector_failed_call();
    now.was_blamed |= call != NULL;
    enum { FAILED, SUCCEEDED, INJECTED, EXCUSED, ALARMED, FLAGS };
    int any[FLAGS] = {status != RY_OK, status == RY_OK, call != NULL, call != NULL && may_fail_alone(),
                      now.scenario->uses_nccl && !is_final() && is_team_alarmed(rt)};
    PMPI_Allreduce(MPI_IN_PLACE, any, FLAGS, MPI_INT, MPI_LOR, now.comm);
    if (any[ALARMED])
        return judge_loss_of_nccl(status);
    const bool was_repeat = now.is_repeat;
    now.is_repeat = any[FAILED];
    if (!any[FAILED])
        return false;
    if (any[INJECTED] && (!any[SUCCEEDED] || any[EXCUSED])) {
        if (status != RY_OK && strstr(ry_error_message(), STALE) != NULL)
            complain("the message gives no cause: ", ry_error_message());
        return true;
    }
    if (status != RY_OK)
        complain(any[INJECTED] ? "only some ranks failed: "
                 : was_repeat  ? "the call failed again: "
                               : "a later call failed: ",
                 ry_error_message());
    longjmp(now.end, GAVE_UP);
}

void skip_scenario(void)
{
    longjmp(now.end, SKIPPED);
}

double *reals(int64_t count)
{
    static _Alignas(256) double arena[ARENA_REALS];
    double *taken = arena + now.reals_used;
    now.reals_used += count / 32 * 32 + 32;
    if (now.reals_used > ARENA_REALS)
        abort();
    return taken;
}

double random_whole(int sequence, int64_t index)
{
    const uint64_t bits = test_random(&(uint64_t){(uint64_t)sequence << 40 ^ (uint64_t)index});
    return (double)(1 + bits % 4) * (bits & 4 ? 1 : -1);
}

static void must(ry_status status)
{
    if (status != RY_OK)
        complain("the runtime is no longer usable: ", ry_error_message());
}

double *place(ry_space space, const double *values, int64_t count)
{
    void *array = reals(count);
    if (space == RY_DEVICE)
        must(ry_alloc(rt, (size_t)count * sizeof(double), &array));
    fill(array, values, count);
    return array;
}

void fill(double *array, const double *values, int64_t count)
{
    const size_t bytes = (size_t)count * sizeof *array;
    must(ry_copy(rt, array, values != NULL ? values : memset(reals(count), 0xff, bytes), bytes));
}

void expect(const double *array, const double *expected, int64_t count)
{
    double *found = reals(count), largest = 0;
    must(ry_copy(rt, found, array, (size_t)count * sizeof *array));
    if (gpu_is_dry || now.has_lost_nccl)
        return;
    for (int64_t i = 0; i < count; i++)
        largest = fmax(largest, fabs(expected[i]));
    for (int64_t i = 0; i < count; i++)
        if (!(fabs(found[i] - expected[i]) <= 1e-11 * largest)) {
            char detail[128];
            snprintf(detail, sizeof detail, "number %ld is %g, not %g", (long)i, found[i], expected[i]);
            complain("a result is wrong: ", detail);
            return;
        }
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *level)
{
    (void)status, (void)kind, (void)level;
    return remove(path);
}

/* The environment's cache may be the user's, so one that is to be emptied is a directory of its own. */
static void run_with_empty_cache(void (*run)(ry_backend), ry_backend backend)
{
    char kept[4096] = "", path[] = "/tmp/rankyard-faults-XXXXXX";
    const char *setting = getenv("RANKYARD_CACHE_DIR");
    snprintf(kept, sizeof kept, "%s", setting != NULL ? setting : "");
    if (mkdtemp(path) == NULL)
        abort();
    setenv("RANKYARD_CACHE_DIR", path, 1);
    run(backend);
    setenv("RANKYARD_CACHE_DIR", kept, 1);
    nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static int ending;

static void run_program(ry_backend backend)
{
    ry_options options = now.scenario->options;
    options.size = sizeof options;
    options.backend = backend;
    options.threads = options.threads != 0 ? options.threads : 1;
    options.log = RY_LOG_NONE;
    options.pin = RY_OFF;
    options.nccl = now.scenario->uses_nccl ? RY_ON : RY_OFF;
    options.offload = now.scenario->offloads ? RY_ON : RY_AUTO;
    rt = NULL;
    switch (setjmp(now.end)) {
    case 0:
        if (now.scenario->fails_init) {
            forget_placement();
            CALL(runtime_init(now.comm, &options, &rt));
        } else {
            RY_CHECK(runtime_init(now.comm, &options, &rt));
        }
        now.scenario->run(now.scenario);
        DESTROY(must(runtime_finalize(rt)));
        ending = 0;
        return;
    case SKIPPED:
        must(runtime_finalize(rt));
        ending = SKIPPED;
        return;
    default:
        ending = GAVE_UP;
    }
}

enum { HAS_INJECTED, HAS_KEPT, HAS_PROBLEMS, OUTCOMES };

/* Sets `any` to what holds on some rank. */
static void run_trial(ry_backend backend, effort how, int any[OUTCOMES])
{
    const int problems = now.problems;
    now.is_repeat = now.was_blamed = now.has_lost_nccl = false;
    now.reals_used = 0;
    now.step = "its start";
    injector_start_trial(how);
    alarm(PATIENCE_SECONDS);
    (now.scenario->compiles ? run_with_empty_cache(run_program, backend) : run_program(backend));
    any[HAS_INJECTED] = injector_failed_call() != NULL;
    any[HAS_KEPT] = ending == 0 && resources_kept() != 0;
    any[HAS_PROBLEMS] = now.problems != problems;
    PMPI_Allreduce(MPI_IN_PLACE, any, OUTCOMES, MPI_INT, MPI_LOR, now.comm);
    alarm(0);
}

int try_scenario(const scenario *self, ry_backend backend, int victim, effort how, int *trials)
{
    const struct sigaction action = {.sa_handler = end_on_signal, .sa_flags = (int)SA_RESETHAND};
    sigaction(SIGALRM, &action, NULL);
    sigaction(SIGSEGV, &action, NULL);
    now.scenario = self;
    now.comm = self->ranks == 1 ? MPI_COMM_SELF : MPI_COMM_WORLD;
    now.problems = 0;
    PMPI_Comm_rank(now.comm, &rank);
    PMPI_Comm_size(now.comm, &ranks);
    now.is_victim = rank == victim;
    int any[OUTCOMES], bad_trials = 0;
    do {
        run_trial(backend, how, any);
        /* What a process keeps for good is acquired once, and a leak every time. */
        if (any[HAS_KEPT] && !any[HAS_PROBLEMS]) {
            injector_repeat_trial();
            run_trial(backend, how, any);
            if (ending == 0 && resources_kept() != 0) {
                complain("it leaks", "");
                resources_print_kept();
            }
        }
        if (any[HAS_KEPT] || any[HAS_PROBLEMS]) {
            injector_print_failed_site();
            bad_trials++;
        }
        *trials += any[HAS_INJECTED];
    } while (any[HAS_INJECTED] && bad_trials < MOST_BAD_TRIALS);
    return now.problems;
}
