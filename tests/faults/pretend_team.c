/* Usage: pretend_team SCENE. Tries the sentry without a GPU, on a team whose last rank fails on cue. */
#include "runtime/team.h"
#include "tests/support/support.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { GRACE_MS = 500, LOOK_MS = 100 };

static atomic_bool has_failed, is_halted, is_deaf;
static atomic_int is_void;
static pthread_t halter;
static bool never_joins, has_left;
static ryi_team own;

static void rest(int milliseconds)
{
    usleep(1000 * (useconds_t)milliseconds);
}

static bool is_victim(void)
{
    return test_rank == test_ranks - 1;
}

static void await_halt(void)
{
    while (!is_halted)
        rest(1);
}

static ry_status load(ryi_device *device)
{
    (void)device;
    return RY_OK;
}

static ry_status make_name(ryi_team_name *name)
{
    *name = (ryi_team_name){"name"};
    return RY_OK;
}

static ry_status create(ryi_device *device, int rank, int size, ryi_team **team)
{
    own = (ryi_team){rank, size, device, .is_void = &is_void};
    *team = &own;
    return RY_OK;
}

static ry_status join(ryi_team *team, const ryi_team_name *name)
{
    (void)team, (void)name;
    if (never_joins && !is_victim())
        await_halt();
    return never_joins ? RYI_FAIL(RY_ERR_LIBRARY, "the cue") : RY_OK;
}

static ry_status check(ryi_team *team)
{
    (void)team;
    while (is_deaf)
        rest(1);
    return has_failed ? RYI_FAIL(RY_ERR_DEVICE, "the cue") : RY_OK;
}

static void halt(ryi_team *team)
{
    (void)team;
    halter = pthread_self();
    is_halted = true;
}

static void leave(ryi_team *team)
{
    (void)team;
    has_left = !is_halted || pthread_equal(halter, pthread_self());
}

static void *enter_nothing(ryi_device *device)
{
    return device;
}

static void leave_nothing(void *entered)
{
    (void)entered;
}

static ry_status seek_team(void)
{
    ryi_team *team;
    return ryi_runtime_team(test_rt, true, &team);
}

static void pretend_to_be_a_gpu(void)
{
    static const ryi_team_ops ops = {load, make_name, create, join, check, halt, .leave = leave};
    static ryi_device_ops device_ops;
    static ryi_backend backend;
    backend = *test_rt->device->backend;
    device_ops = *backend.device;
    device_ops.enter = enter_nothing;
    device_ops.leave = leave_nothing;
    backend.id = RY_BACKEND_CUDA;
    backend.device = &device_ops;
    backend.team = &ops;
    test_rt->device->backend = &backend;
}

static void expect_loss(void)
{
    await_halt();
    assert_true(is_void);
    assert_fails(seek_team(), RY_ERR_DEVICE,
                 "can no longer use NCCL, since on rank 2 of the communicator the cue");
    rest(2 * GRACE_MS);
}

static void nothing_fails(void)
{
    rest(2 * GRACE_MS);
    assert_ok(seek_team());
    assert_false(is_halted || is_void);
}

static void peers_wait(void)
{
    has_failed = is_victim();
    expect_loss();
}

static void one_sentry_is_late(void)
{
    is_deaf = test_rank == 0;
    rest(5 * LOOK_MS);
    MPI_Barrier(MPI_COMM_WORLD);
    has_failed = is_victim();
    while (test_rank != 0 && !is_void)
        rest(1);
    rest(3 * LOOK_MS);
    assert_false(is_halted);
    MPI_Barrier(MPI_COMM_WORLD);
    is_deaf = false;
    expect_loss();
}

static void the_ranks_meet(void)
{
    has_failed = is_victim();
    assert_int_equal(ryi_team_agree(&own, &test_rt->comm, check(&own)), RY_ERR_DEVICE);
    expect_loss();
}

/* Rank 0 ends MPI first, and the others their runtime. */
static void the_ranks_end(void)
{
    has_failed = is_victim();
    if (test_rank == 0)
        MPI_Finalize();
    ryi_runtime_retain(test_rt);
    assert_ok(runtime_finalize(test_rt));
    if (test_rank != 0)
        MPI_Finalize();
    rest(2 * GRACE_MS);
    ryi_runtime_release(test_rt);
    assert_true(has_left && is_halted == is_victim());
    exit(EXIT_SUCCESS);
}

/* A plan outlives the runtime, and the program launches its graph. */
static void a_graph_runs_after_the_end(void)
{
    own.in_graph = true;
    ryi_runtime_retain(test_rt);
    assert_ok(runtime_finalize(test_rt));
    has_failed = is_victim();
    await_halt();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"well", nothing_fails},
                  {"wait", peers_wait},
                  {"late", one_sentry_is_late},
                  {"meet", the_ranks_meet},
                  {"end", the_ranks_end},
                  {"graph", a_graph_runs_after_the_end},
                  {"join", NULL}};
    size_t scene = 0;
    while (strcmp(scenes[scene].name, argv[argc - 1]) != 0)
        assert_true(++scene < COUNT(scenes));
    never_joins = scenes[scene].play == NULL;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &test_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &test_ranks);
    const ry_options options = {sizeof options, RY_BACKEND_CPU, .nccl = RY_ON,
                                .failure_grace = GRACE_MS * 1e-3};
    assert_ok(runtime_init(MPI_COMM_WORLD, &options, &test_rt));
    pretend_to_be_a_gpu();
    assert_ok(seek_team());
    if (!never_joins)
        scenes[scene].play();
    assert_ok(runtime_finalize(test_rt));
    assert_true(has_left);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
