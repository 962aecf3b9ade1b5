/* runtime_init across ranks: one rank's failure is everyone's, and a process keeps its place. */
#include "tests/binding/helpers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_last(void)
{
    return test_rank == test_ranks - 1;
}

/* It runs first, while the process is still unplaced, so that each stage of placing is reached. */
static void all_fail_with_one(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"RANKYARD_THREADS", "many", "RANKYARD_THREADS is \"many\""},
        {"RANKYARD_LAUNCHER", "lsf", "RANKYARD_LAUNCHER is \"lsf\""},
        {"RANKYARD_DEVICE", "999", "names device 999"},
    };
    ry_runtime *rt = NULL;
    for (size_t i = 0; i < COUNT(cases); i++) {
        if (is_last())
            setenv(cases[i][0], cases[i][1], 1);
        assert_fails(runtime_init(MPI_COMM_WORLD, NULL, &rt), RY_ERR_OPTION, cases[i][2]);
        assert_int_equal(strstr(ry_error_message(), "of the communicator failed") == NULL, is_last());
        unsetenv(cases[i][0]);
    }
    assert_fails(runtime_init(MPI_COMM_WORLD, NULL, is_last() ? NULL : &rt), RY_ERR_ARGUMENT, "rt is NULL");
    assert_null(rt);
}

static ry_placement place_on(MPI_Comm comm, ry_runtime **rt)
{
    ry_placement place = RY_PLACEMENT_INIT;
    assert_ok(runtime_init(comm, NULL, rt));
    assert_ok(ry_get_placement(*rt, &place));
    assert_int_equal(place.rank, test_rank);
    assert_int_equal(place.ranks, test_ranks);
    assert_int_equal(place.local_ranks, test_ranks);
    return place;
}

/* The last rank is placed by itself; then the others are placed with it looking on. */
static void a_process_is_placed_once(void **state)
{
    (void)state;
    ry_runtime *first = NULL, *second = NULL, *third = NULL;
    const ry_placement early = is_last() ? place_on(MPI_COMM_SELF, &first) : (ry_placement){0};
    const ry_placement world = place_on(MPI_COMM_WORLD, &second);
    const ry_placement self = place_on(MPI_COMM_SELF, &third);
    const ry_placement *other = is_last() ? &early : &self;
    assert_int_equal(other->local_rank, world.local_rank);
    assert_int_equal(other->device, world.device);
    assert_string_equal(other->cpus, world.cpus);
    int local_ranks = 1 << world.local_rank;
    MPI_Allreduce(MPI_IN_PLACE, &local_ranks, 1, MPI_INT, MPI_BOR, MPI_COMM_WORLD);
    assert_int_equal(local_ranks, (1 << test_ranks) - 1);
    assert_ok(runtime_finalize(second));
    assert_ok(runtime_finalize(first));
    assert_ok(runtime_finalize(third));
}

static void refuses_an_intercommunicator(void **state)
{
    (void)state;
    if (test_ranks == 1)
        return;
    MPI_Comm half, bridge;
    ry_runtime *rt = NULL;
    MPI_Comm_split(MPI_COMM_WORLD, test_rank % 2, 0, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - test_rank % 2, 0, &bridge);
    assert_fails(runtime_init(bridge, NULL, &rt), RY_ERR_ARGUMENT, "intercommunicator");
    MPI_Comm_free(&bridge);
    MPI_Comm_free(&half);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(all_fail_with_one),
                                       cmocka_unit_test(a_process_is_placed_once),
                                       cmocka_unit_test(refuses_an_intercommunicator)};
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &test_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &test_ranks);
    if (test_rank != 0 && freopen("/dev/null", "w", stdout) == NULL)
        return EXIT_FAILURE;
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    MPI_Finalize();
    return failures;
}
