/* Starting and ending in every order, options and pinning. A process is placed once, so each test forks. */
#include "runtime/runtime.h"
#include "tests/binding/helpers.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define SECOND_OF_TWO "PMI_RANK=1 PMI_SIZE=2 MPI_LOCALRANKID=1 MPI_LOCALNRANKS=2 "
#define ON_CPU "RANKYARD_BACKEND=cpu "

typedef struct scenario {
    const char *name;
    void (*run)(void);
    const char *environment;
    int exit_status;
} scenario;

static ry_runtime *started(void)
{
    ry_runtime *rt = NULL;
    assert_ok(runtime_init(MPI_COMM_WORLD, NULL, &rt));
    return rt;
}

static ry_placement placement_of(const ry_runtime *rt)
{
    ry_placement placement = RY_PLACEMENT_INIT;
    assert_ok(ry_get_placement(rt, &placement));
    return placement;
}

static void assert_collectives_work(ry_runtime *rt)
{
    assert_ok(ryi_collective_begin(rt));
    assert_fails(ryi_collective_begin(rt), RY_ERR_STATE, "another thread");
    ryi_collective_end(rt);
}

static void before_mpi_and_after_it(void)
{
    ry_runtime *rt = started();
    assert_false(ryi_mpi_is_up());
    assert_fails(ryi_collective_begin(rt), RY_ERR_STATE, "MPI is not up");
    MPI_Init(NULL, NULL);
    assert_collectives_work(rt);
    MPI_Finalize();
    assert_fails(ryi_collective_begin(rt), RY_ERR_STATE, "MPI is not up");
    assert_ok(runtime_finalize(rt));
    setenv("RANKYARD_INIT_MPI", "on", 1);
    assert_fails(runtime_init(MPI_COMM_WORLD, NULL, &rt), RY_ERR_STATE, "finalized");
}

static void inside_mpi(void)
{
    MPI_Init(NULL, NULL);
    ry_runtime *rt = started();
    assert_string_equal(placement_of(rt).launcher, "none");
    assert_collectives_work(rt);
    assert_ok(runtime_finalize(rt));
    assert_true(ryi_mpi_is_up());
    MPI_Finalize();
}

static void owns_mpi_until_the_last_runtime_ends(void)
{
    ry_runtime *first = started(), *second = started();
    assert_ok(runtime_finalize(first));
    assert_collectives_work(second);
    assert_ok(runtime_finalize(second));
    assert_false(ryi_mpi_is_up());
}

static void *finalize_in_vain(void *rt)
{
    assert_fails(runtime_finalize(rt), RY_ERR_STATE, "runtime_finalize on rank 0");
    return NULL;
}

static void keeps_to_mpis_thread_level(void)
{
    pthread_t thread;
    MPI_Init(NULL, NULL);
    ry_runtime *rt = started();
    assert_int_equal(pthread_create(&thread, NULL, finalize_in_vain, rt), 0);
    pthread_join(thread, NULL);
    assert_ok(runtime_finalize(rt));
    MPI_Finalize();
}

static void notices_a_launcher_that_is_not_mpis(void)
{
    ry_runtime *early = started(), *late = NULL;
    set_environment("");
    MPI_Init(NULL, NULL);
    assert_fails(ryi_collective_begin(early), RY_ERR_LAUNCHER, "believes that it is alone");
    assert_fails(ryi_collective_begin(early), RY_ERR_LAUNCHER, "believes that it is alone");
    assert_fails(runtime_init(MPI_COMM_WORLD, NULL, &late), RY_ERR_LAUNCHER, "believes that it is alone");
    MPI_Finalize();
}

static void knows_its_rank_without_mpi(void)
{
    int rank = -1;
    assert_ok(ry_world_rank(&rank));
    assert_int_equal(rank, 1);
    ry_runtime *rt = started();
    const ry_placement place = placement_of(rt);
    assert_string_equal(place.launcher, "hydra");
    assert_true(place.rank == 1 && place.ranks == 2 && place.local_rank == 1 && place.local_ranks == 2);
    assert_int_equal(place.backend, ry_get_backend(rt));
    assert_int_equal(place.device, ry_get_device(rt));
    assert_int_equal(place.gpu != NULL, place.backend == RY_BACKEND_CUDA);
    assert_int_equal(place.threads, rt->host->threads);
    assert_ok(ry_attach_thread(rt));
    assert_fails(ry_get_placement(rt, NULL), RY_ERR_ARGUMENT,
                 "ry_get_placement on rank 1: placement is NULL");
}

static void *report_affinity(void *barrier)
{
    static ryi_set affinity;
    pthread_barrier_wait(barrier);
    affinity = thread_affinity();
    return &affinity;
}

static void pins_every_thread_once(void)
{
    pthread_barrier_t barrier;
    pthread_t thread;
    void *theirs;
    const ryi_set before = thread_affinity();
    pthread_barrier_init(&barrier, NULL, 2);
    assert_int_equal(pthread_create(&thread, NULL, report_affinity, &barrier), 0);
    const ry_placement place = placement_of(started());
    pthread_barrier_wait(&barrier);
    pthread_join(thread, &theirs);
    const ryi_set after = thread_affinity();
    assert_string_equal(listed(&after), place.cpus);
    assert_string_equal(listed(theirs), place.cpus);
    if (place.pinned && ryi_set_count(&before) > 1)
        assert_true(ryi_set_count(&after) < ryi_set_count(&before));
    /* This one also looks for a GPU. */
    unsetenv("RANKYARD_BACKEND");
    const ry_placement again = placement_of(started());
    if (again.backend == RY_BACKEND_CPU)
        assert_string_equal(again.cpus, place.cpus);
}

static void leaves_the_affinity(void)
{
    const ryi_set before = thread_affinity();
    assert_false(placement_of(started()).pinned);
    const ryi_set after = thread_affinity();
    assert_true(ryi_set_equals(&before, &after));
}

static void respects_a_binding(void)
{
    const ryi_set before = thread_affinity();
    cpu_set_t first;
    CPU_ZERO(&first);
    CPU_SET((size_t)ryi_set_next(&before, -1), &first);
    assert_int_equal(sched_setaffinity(0, sizeof first, &first), 0);
    const ry_placement place = placement_of(started());
    const ryi_set after = thread_affinity();
    assert_int_equal(ryi_set_count(&after), 1);
    assert_true(ryi_set_has(&after, ryi_set_next(&before, -1)));
    assert_string_equal(place.cpus, listed(&after));
    assert_int_equal(place.threads, 1);
}

static void refuses_bad_options(void)
{
    static const char *const cases[][2] = {
        {"RANKYARD_BACKEND=gpu", "RANKYARD_BACKEND is \"gpu\"; it takes auto|cpu|cuda"},
        {"RANKYARD_VECTOR_BITS=2", "RANKYARD_VECTOR_BITS is \"2\""},
        {"RANKYARD_THREADS=-2", "RANKYARD_THREADS is \"-2\""},
        {"RANKYARD_PIN=maybe", "auto|on|off"},
        {"RANKYARD_POOL_LIMIT=1X", "RANKYARD_POOL_LIMIT is \"1X\""},
        {"RANKYARD_DEVICE=999", "names device 999"},
        {"RANKYARD_DEVICE_MAP=999,0", "\"999,0\"; it names device 999"},
        {ON_CPU "RANKYARD_DEVICE_MAP=0,,1", "RANKYARD_DEVICE_MAP is \"0,,1\""},
        {"RANKYARD_LAUNCHER=lsf", "RANKYARD_LAUNCHER is \"lsf\""},
    };
    ry_runtime *rt = NULL;
    for (size_t i = 0; i < COUNT(cases); i++) {
        set_environment(cases[i][0]);
        assert_fails(runtime_init(MPI_COMM_WORLD, NULL, &rt), RY_ERR_OPTION, cases[i][1]);
    }
    set_environment("");
    assert_fails(runtime_init(MPI_COMM_WORLD, &(ry_options){0}, &rt), RY_ERR_ARGUMENT, "options->size");
    assert_fails(runtime_init(MPI_COMM_WORLD, &(ry_options){.size = sizeof(ry_options), .threads = -1}, &rt),
                 RY_ERR_OPTION, "options->threads is -1");
    assert_fails(runtime_init(MPI_COMM_NULL, NULL, &rt), RY_ERR_ARGUMENT, "MPI_COMM_NULL");
    assert_fails(runtime_init(MPI_COMM_WORLD, NULL, NULL), RY_ERR_ARGUMENT, "rt is NULL");
    assert_null(rt);
    assert_ok(runtime_finalize(started()));
}

static void lets_the_environment_override_code(void)
{
    ry_runtime *rt = NULL;
    const ry_options options = {.size = sizeof options, .backend = RY_BACKEND_CUDA, .threads = 5};
    assert_ok(runtime_init(MPI_COMM_WORLD, &options, &rt));
    assert_int_equal(ry_get_backend(rt), RY_BACKEND_CPU);
    assert_int_equal(placement_of(rt).threads, 3);
}

static void refuses_cuda_without_a_gpu(void)
{
    ry_runtime *rt = NULL;
    assert_fails(runtime_init(MPI_COMM_WORLD, NULL, &rt), RY_ERR_UNSUPPORTED, "there is no GPU");
    unsetenv("RANKYARD_BACKEND");
    assert_int_equal(ry_get_backend(started()), RY_BACKEND_CPU);
}

static void aborts_when_asked(void)
{
    ry_runtime *rt = NULL;
    runtime_init(MPI_COMM_WORLD, NULL, &rt);
}

static void keeps_a_block_size(void)
{
    ry_runtime *rt = started(), *other = NULL;
    assert_int_equal(ry_get_threads_per_block(rt), 256);
    assert_ok(ry_set_threads_per_block(rt, 1024));
    assert_fails(ry_set_threads_per_block(rt, 1025), RY_ERR_ARGUMENT, "threads is 1025");
    assert_fails(ry_set_threads_per_block(rt, 0), RY_ERR_ARGUMENT, "from 1 to 1024");
    assert_fails(ry_set_threads_per_block(NULL, 1), RY_ERR_ARGUMENT, "rt is NULL");
    assert_int_equal(ry_get_threads_per_block(rt), 1024);
    setenv("RANKYARD_THREADS_PER_BLOCK", "2048", 1);
    assert_fails(runtime_init(MPI_COMM_WORLD, NULL, &other), RY_ERR_OPTION,
                 "RANKYARD_THREADS_PER_BLOCK is 2048");
    setenv("RANKYARD_THREADS_PER_BLOCK", " 64", 1);
    other = started();
    assert_int_equal(ry_get_threads_per_block(other), 64);
    assert_ok(runtime_finalize(other));
    assert_ok(runtime_finalize(rt));
}

static void describes_its_gpu_if_it_has_one(void)
{
    ry_runtime *rt = started();
    ry_gpu_info gpu = RY_GPU_INFO_INIT;
    if (ry_get_backend(rt) == RY_BACKEND_CPU) {
        assert_fails(ry_get_gpu_info(rt, &gpu), RY_ERR_UNSUPPORTED, "CPU back end");
    } else {
        assert_ok(ry_get_gpu_info(rt, &gpu));
        assert_int_equal(gpu.warp_size, 32);
        assert_true(gpu.memory_bytes > 0 && gpu.multiprocessors > 0 && gpu.architecture >= 50);
        assert_ok(ry_set_threads_per_block(rt, gpu.max_threads_per_block));
        assert_fails(ry_set_threads_per_block(rt, gpu.max_threads_per_block + 1), RY_ERR_ARGUMENT, "threads");
    }
    assert_ok(runtime_finalize(rt));
}

static void pins_for_a_wrapper_once(void)
{
    ry_placement place = RY_PLACEMENT_INIT;
    assert_fails(ry_pin_process(NULL, NULL), RY_ERR_ARGUMENT, "placement");
    assert_ok(ry_pin_process(NULL, &place));
    const ryi_set affinity = thread_affinity();
    assert_true(place.pinned);
    assert_string_equal(place.cpus, listed(&affinity));
    assert_fails(ry_pin_process(NULL, &place), RY_ERR_STATE, "placed already");
    ry_runtime *rt = started();
    assert_string_equal(placement_of(rt).cpus, place.cpus);
    assert_ok(runtime_finalize(rt));
}

static void run_in_child(void **state)
{
    const scenario *test = *state;
    fflush(NULL);
    const pid_t child = fork();
    if (child == 0) {
        set_environment(test->environment);
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        test->run();
        _exit(EXIT_SUCCESS);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    assert_int_equal(WEXITSTATUS(status), test->exit_status);
}

#define NAMED(function) #function, function

int main(void)
{
    static scenario scenarios[] = {
        {NAMED(before_mpi_and_after_it), "", 0},
        {NAMED(inside_mpi), "", 0},
        {NAMED(owns_mpi_until_the_last_runtime_ends), "RANKYARD_INIT_MPI=yes", 0},
        {NAMED(keeps_to_mpis_thread_level), "", 0},
        {NAMED(notices_a_launcher_that_is_not_mpis), SECOND_OF_TWO, 0},
        {NAMED(knows_its_rank_without_mpi), SECOND_OF_TWO, 0},
        {NAMED(pins_every_thread_once), SECOND_OF_TWO ON_CPU "RANKYARD_PIN=on", 0},
        {NAMED(leaves_the_affinity), SECOND_OF_TWO ON_CPU, 0},
        {NAMED(leaves_the_affinity), SECOND_OF_TWO "RANKYARD_PIN=off", 0},
        {NAMED(respects_a_binding), SECOND_OF_TWO "RANKYARD_PIN=on", 0},
        {NAMED(keeps_a_block_size), ON_CPU "RANKYARD_ABORT_ON_GPU_ERROR=on", 0},
        {NAMED(describes_its_gpu_if_it_has_one), "", 0},
        {NAMED(pins_for_a_wrapper_once), SECOND_OF_TWO "RANKYARD_PIN=off", 0},
        {NAMED(refuses_bad_options), "", 0},
        {NAMED(lets_the_environment_override_code), "RANKYARD_BACKEND=\tCpu\r RANKYARD_THREADS=3", 0},
        {NAMED(refuses_cuda_without_a_gpu), "RANKYARD_BACKEND=cuda CUDA_VISIBLE_DEVICES=", 0},
        {NAMED(aborts_when_asked), "RANKYARD_BACKEND=gpu RANKYARD_ABORT_ON_ERROR=1", EXIT_FAILURE},
    };
    struct CMUnitTest tests[COUNT(scenarios)];
    for (size_t i = 0; i < COUNT(scenarios); i++)
        tests[i] = (struct CMUnitTest){
            .name = scenarios[i].name, .test_func = run_in_child, .initial_state = &scenarios[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
