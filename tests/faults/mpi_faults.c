/*
 * Fails each allocation and each vendor call of the library's in turn, on one rank. It reads:
 *
 *   FAULTS_ONLY    a shell pattern for the cases to try, which are named as in "cuda/gemm emulated"
 *   FAULTS_VISITS  for a long run: every scenario is tried afresh, with every rank as the victim, and each
 *                  call stack fails on each of its first so many visits
 */
#include "runtime/runtime.h"
#include "tests/faults/gpu.h"
#include "tests/faults/trial.h"
#include "tests/support/support.h"

#include <fnmatch.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

static int job_rank, job_ranks;
static bool has_nccl;

static int try_case(const scenario *self, ry_backend backend, const char *name)
{
    const char *setting = getenv("FAULTS_VISITS");
    const int visits = setting != NULL ? (int)strtol(setting, NULL, 10) : 0;
    if (self->ranks != job_ranks && (visits == 0 || self->ranks == 1 || job_ranks == 1))
        return 0;
    /* Starting NCCL or compiling in each trial would take minutes. */
    const bool is_slow = (self->uses_nccl || self->compiles) && !gpu_is_dry;
    if ((self->uses_nccl && !has_nccl) || (is_slow && visits == 0))
        return 0;
    const double start = MPI_Wtime();
    int problems = 0, trials = 0;
    /* The CPU's scenarios make the same calls to MPI. */
    const effort quick = {1, true, backend == RY_BACKEND_CUDA && !self->uses_nccl};
    if (visits == 0)
        problems = try_scenario(self, backend, job_ranks % 2 == 0 ? job_ranks - 1 : 0, quick, &trials);
    for (int victim = 0; victim < job_ranks && visits != 0; victim++) {
        injector_forget_sites();
        problems += try_scenario(self, backend, victim, (effort){.visits = visits}, &trials);
    }
    if (job_rank == 0)
        printf("%s: %d calls failed in turn, in %.2f s\n", name, trials, MPI_Wtime() - start);
    fflush(stdout);
    return problems;
}

static int try_backend(ry_backend backend, const char *backend_name)
{
    const scenario *const lists[] = {runtime_scenarios, reduce_scenarios, gemm_scenarios,
                                     fft_scenarios,     dropin_scenarios, NULL};
    const char *pattern = getenv("FAULTS_ONLY");
    int problems = 0;
    for (const scenario *const *list = lists; *list != NULL; list++)
        for (const scenario *each = *list; each->name != NULL; each++) {
            char name[128];
            snprintf(name, sizeof name, "%s/%s", backend_name, each->name);
            if ((backend == RY_BACKEND_CUDA || !each->needs_gpu) &&
                (pattern == NULL || fnmatch(pattern, name, 0) == 0))
                problems += try_case(each, backend, name);
        }
    return problems;
}

static bool has_gpu(void)
{
    ry_options options = RY_OPTIONS_INIT;
    options.backend = RY_BACKEND_CUDA;
    options.log = RY_LOG_NONE;
    options.pin = RY_OFF;
    ry_runtime *probe;
    const ry_status status = runtime_init(MPI_COMM_WORLD, &options, &probe);
    if (status == RY_ERR_UNSUPPORTED) {
        if (job_rank == 0)
            printf("SKIPPED the faults on cuda: %s\n", ry_error_message());
        return false;
    }
    RY_CHECK(status);
    has_nccl = probe->device->backend->team->load(probe->device) == RY_OK;
    RY_CHECK(runtime_finalize(probe));
    return true;
}

int main(void)
{
    int provided;
    json_set_alloc_funcs(malloc, free);
    setenv("OMPI_MCA_mpi_yield_when_idle", "1", 0);
    setenv("RANKYARD_FAILURE_GRACE", "off", 1); /* The job outlives every failure of MPI. */
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &job_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &job_ranks);
    test_seem_separate_to_nccl(job_rank);
    int problems = try_backend(RY_BACKEND_CPU, "cpu");
    injector_forget_sites();
    if (has_gpu())
        problems += try_backend(RY_BACKEND_CUDA, "cuda");
    MPI_Finalize();
    return problems == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
