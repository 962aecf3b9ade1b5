/*
 * The init suite. What happens once in a process is timed in probes: fresh copies of this program, which
 * rank 0 starts as `rankyard-bench --probe NAME SIDE` and which print their seconds and their error.
 */
#include "data.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <math.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FULL_ROUNDS = 5, FULL_START_ROUNDS = 11 };

static const struct service {
    const char *name;
    void (*first_result)(bench_run *run);
} services[] = {{"dot", bench_reduce_probe},
                {"plan", bench_plan_probe},
                {"gemm", bench_gemm_probe},
                {"fft", bench_fft_probe},
                {"conv-periodic", bench_conv_periodic_probe},
                {"conv-padded", bench_conv_padded_probe}};

/* Before MPI_Init, so that nothing else has touched the GPU. */
static int probe_start(bool ours)
{
    ry_runtime *rt = NULL;
    const double start = bench_seconds();
    if (ours)
        RY_CHECK(runtime_init(MPI_COMM_WORLD, NULL, &rt));
    else
        bench_bare_context();
    printf("%a 0\n", bench_seconds() - start);
    RY_CHECK(runtime_finalize(rt));
    return EXIT_SUCCESS;
}

int bench_probe(const char *name, const char *side)
{
    const bool ours = strcmp(side, "ours") == 0;
    if (strcmp(name, "start") == 0)
        return probe_start(ours);
    for (size_t i = 0; i < COUNT(services); i++) {
        if (strcmp(name, services[i].name) == 0) {
            bench_run run = {.probed_side = ours ? 0 : 1};
            bench_start(&run);
            services[i].first_result(&run);
            bench_stop(&run);
            return run.wrong_results == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
        }
    }
    bench_fail("there is no probe '%s'", name);
}

/* A probe that saw the launcher's variables would try to join the job. */
static bool is_inherited(const char *setting)
{
    static const char *const withheld[] = {"OMPI_",
                                           "PMI",
                                           "PRTE_",
                                           "SLURM_",
                                           "PALS_",
                                           "MV2_",
                                           "MVP_",
                                           "HYDRA_",
                                           "MPI_LOCAL",
                                           "RANKYARD_BACKEND=",
                                           "RANKYARD_CACHE_DIR="};
    for (size_t i = 0; i < COUNT(withheld); i++)
        if (strncmp(setting, withheld[i], strlen(withheld[i])) == 0)
            return false;
    return true;
}

/* The array is to be freed. */
static char **probe_environment(const bench_run *run, char *cache_setting)
{
    /* Open MPI then starts no daemon and opens no network for its one rank. */
    char *const added[] = {"OMPI_MCA_ess_singleton_isolated=1", "OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self",
                           run->on_gpu ? "RANKYARD_BACKEND=cuda" : "RANKYARD_BACKEND=cpu", cache_setting};
    size_t count = 0, used = COUNT(added);
    while (environ[count] != NULL)
        count++;
    char **settings = bench_allocate((used + count + 1) * sizeof *settings);
    memcpy(settings, added, sizeof added);
    for (size_t i = 0; i < count; i++)
        if (is_inherited(environ[i]))
            settings[used++] = environ[i];
    return settings;
}

/* Returns the probe's seconds, and raises `error` to its error. */
static double run_probe(const bench_run *run, const char *name, const char *side, const char *cache,
                        double *error)
{
    char cache_setting[PATH_MAX + sizeof "RANKYARD_CACHE_DIR="], line[128] = "";
    snprintf(cache_setting, sizeof cache_setting, "RANKYARD_CACHE_DIR=%s", cache);
    char *const arguments[] = {"rankyard-bench", "--probe", (char *)name, (char *)side, NULL};
    char **environment = probe_environment(run, cache_setting);
    int ends[2], status;
    if (pipe2(ends, O_CLOEXEC) != 0)
        bench_fail("cannot make a pipe: %m");

    pid_t child;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    const int failure = posix_spawn(&child, "/proc/self/exe", &actions, NULL, arguments, environment);
    if (failure != 0)
        bench_fail("cannot start a probe: %s", strerror(failure));
    posix_spawn_file_actions_destroy(&actions);
    free(environment);
    close(ends[1]);
    const ssize_t length = read(ends[0], line, sizeof line - 1);
    if (waitpid(child, &status, 0) != child || status != 0 || length <= 0)
        bench_fail("the probe '%s %s' failed", name, side);
    close(ends[0]);

    char *rest;
    const double seconds = strtod(line, &rest);
    *error = fmax(*error, strtod(rest, NULL));
    return seconds;
}

static void make_cache(char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/rankyard-bench-XXXXXX", P_tmpdir);
    if (mkdtemp(path) == NULL)
        bench_fail("cannot make a directory in %s: %m", P_tmpdir);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

/* Each round has an empty cache, which the cold probe fills for the warm one. */
static void compare(bench_run *run, const char *probe, const char *title, const char *peer, int rounds)
{
    double cold[BENCH_MAX_ROUNDS], warm[BENCH_MAX_ROUNDS], theirs[BENCH_MAX_ROUNDS];
    double error = 0, peer_error = 0;
    for (int round = 0; round < rounds; round++) {
        char cache[PATH_MAX];
        bench_show_progress(run, "measuring", title);
        make_cache(cache);
        cold[round] = run_probe(run, probe, "ours", cache, &error);
        theirs[round] = peer != NULL ? run_probe(run, probe, "peer", cache, &peer_error) : NAN;
        warm[round] = run_probe(run, probe, "ours", cache, &error);
        nftw(cache, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    }
    char name[BENCH_NAME_BYTES];
    bench_row row = {
        name,          peer, bench_median(cold, rounds), bench_median(theirs, rounds), .floor_seconds = NAN,
        .error = error};
    snprintf(name, sizeof name, "%s, cold cache", title);
    bench_report(run, &row);
    row.seconds = bench_median(warm, rounds);
    snprintf(name, sizeof name, "%s, warm cache", title);
    bench_report(run, &row);
}

static void compare_all(bench_run *run)
{
    const int rounds = run->quick ? 1 : FULL_ROUNDS;
    const bench_vendor *vendor = run->vendor;
    compare(run, "start", "runtime_init", run->on_gpu ? "bare CUDA context" : NULL,
            run->quick ? 1 : FULL_START_ROUNDS);
    compare(run, "dot", "first dot", vendor->blas_name, rounds);
    if (!run->quick)
        compare(run, "plan", "another reduction plan", NULL, 3);
    compare(run, "gemm", "first gemm", vendor->blas_name, rounds);
    if (vendor->fft != NULL)
        compare(run, "fft", "first fft", vendor->fft->name, rounds);
    else
        bench_skip(run, "the first FFT, as this build has no FFTW");
}

/* The other ranks sleep, where a plain barrier would spin on cores that the probes need. */
static void wait_for_probes(void)
{
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int done = 0; !done; usleep(1000))
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
}

void bench_init(bench_run *run)
{
    if (run->rank == 0)
        compare_all(run);
    wait_for_probes();
}

void bench_probe_once(bench_run *run, const char *probe, const char *title)
{
    if (run->rank == 0)
        compare(run, probe, title, NULL, 1);
    wait_for_probes();
}
