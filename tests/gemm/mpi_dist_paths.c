/* The ways through a block-cyclic product that small calls do not take: staging, faults and long columns. */
#include "backend/pack.h"
#include "gemm/dist.h"
#include "tests/gemm/mpi_dist_trial.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

static void staged_operands_travel_as_messages_too(void **state)
{
    (void)state;
    static const int64_t shapes[][3] = {
        {90, 80, 70}, {150, 20, 140}, {20, 150, 140}, {14, 17, 900}, {5, 3, 4}};
    uint64_t seed = 1;
    ry_runtime *rt = runtime_with(MPI_COMM_WORLD, RY_TRANSPORT_AUTO, (test_ranks + 1) / 2);
    for (size_t trial = 0; trial < (on_gpu() ? 10 : 45); trial++) {
        ry_dist_gemm_config config =
            random_config(&seed, shapes[trial % COUNT(shapes)], test_rank, test_ranks);
        config.workspace_limit = trial % 3 == 0 ? 0 : on_gpu() ? 96 << 10 : 48 << 10;
        ry_dist_gemm *plan;
        assert_ok(ryi_cyclic_create(rt, &config, true, &plan));
        check_and_destroy(plan, &config, &seed);
    }
    assert_ok(runtime_finalize(rt));
}

static void messages_stand_in_for_memory_that_cannot_be_shared(void **state)
{
    (void)state;
    if (test_ranks == 1 || on_gpu())
        skip();
    ry_runtime *rt = runtime_with(MPI_COMM_WORLD, RY_TRANSPORT_AUTO, 0);
    ry_dist_gemm_config config = plain_config('T', 'T', 100, 90, 80, 3);
    config.workspace_limit = 64 << 10;
    struct rlimit usual;
    ry_dist_gemm *plan;
    getrlimit(RLIMIT_FSIZE, &usual);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){test_rank == 1 ? 1 : usual.rlim_cur, usual.rlim_max});
    const ry_status status = ry_dist_gemm_create(rt, &config, &plan);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_ok(status);
    assert_non_null(strstr(ry_dist_gemm_describe(plan), "MPI messages"));
    assert_in_range(ryi_transport_bytes(plan->transport) + (size_t)plan->schedule.private_bytes, 1,
                    config.workspace_limit);
    check_and_destroy(plan, &config, &(uint64_t){2});
    assert_ok(runtime_finalize(rt));
}

static const ryi_pack_ops *sound_pack;
static int scatters_left;

static ry_status scatter_for_a_while(ryi_device *device, const ryi_scatter *scatter, ry_stream stream)
{
    return scatters_left-- > 0 ? sound_pack->scatter(device, scatter, stream)
                               : RYI_FAIL(RY_ERR_DEVICE, "the device has worn out");
}

static void check_fault(ry_runtime *rt, const ry_dist_gemm_config *config, int sound_scatters)
{
    ry_dist_gemm *plan;
    dist_trial trial;
    assert_ok(ry_dist_gemm_create(rt, config, &plan));
    const ryi_backend *sound = plan->device->backend;
    ryi_backend faulty = *sound;
    ryi_pack_ops pack = *(sound_pack = sound->pack);
    pack.scatter = scatter_for_a_while;
    faulty.pack = &pack;
    scatters_left = sound_scatters;
    trial_begin(&trial, config, 1, 0, 3);
    plan->device->backend = test_rank == test_ranks - 1 ? &faulty : sound;
    const ry_status status = ry_dist_gemm_run(plan, &trial.args);
    plan->device->backend = sound;
    assert_fails(status, RY_ERR_DEVICE, "worn out");
    assert_ok(ry_dist_gemm_run(plan, &trial.args));
    trial_assert_product(&trial);
    ry_dist_gemm_destroy(plan);
}

static void a_fault_in_mid_run_reaches_all_and_spares_the_plan(void **state)
{
    (void)state;
    if (test_ranks == 1)
        skip();
    for (int ranks_per_node = 0; ranks_per_node <= 1; ranks_per_node++) {
        ry_runtime *rt = runtime_with(MPI_COMM_WORLD, RY_TRANSPORT_AUTO, ranks_per_node);
        for (int trial = 0; trial < 4; trial++) {
            ry_dist_gemm_config config = plain_config('T', 'T', 200, trial % 2 ? 200 : 30, 190, 2);
            config.workspace_limit = 40 << 10;
            check_fault(rt, &config, 2 * trial);
        }
        assert_ok(runtime_finalize(rt));
    }
}

static int64_t global_index(const ry_dist_gemm_config *config, int axis, int64_t local)
{
    return local * config->grid[axis] + config->position[axis];
}

/* Only the pages that hold the few elements are ever backed. With A(i, h) = i + 2h and B(j, h) = j + 2h, C is
 * known in closed form. */
static void columns_may_lie_past_two_billion_elements(void **state)
{
    (void)state;
    enum { SIDE = 8 };
    const int64_t ld = ((int64_t)1 << 31) + 5;
    const size_t bytes = (size_t)ld * SIDE * sizeof(float);
    float *a = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (a == MAP_FAILED)
        skip();
    float *c = a + SIDE;
    ry_dist_gemm_config config = plain_config('N', 'T', SIDE, SIDE, SIDE, 1);
    config.type = RY_F32;
    config.a.ld = config.b.ld = config.c.ld = ld;
    config.a.space = config.b.space = config.c.space = RY_HOST;
    int64_t held[2];
    assert_ok(ry_dist_matrix_local_extents(&config.a, config.grid, config.position, held));
    for (int64_t j = 0; j < held[1]; j++)
        for (int64_t i = 0; i < held[0]; i++)
            a[i + j * ld] = (float)(global_index(&config, 0, i) + 2 * global_index(&config, 1, j));
    for (int staged = 0; staged <= 1; staged++) {
        ry_dist_gemm *plan;
        const ry_dist_gemm_args args = {sizeof args, &(float){1}, &(float){1}, a, a, .c = c};
        assert_ok(ryi_cyclic_create(test_rt, &config, staged, &plan));
        assert_ok(ry_dist_gemm_run(plan, &args));
        ry_dist_gemm_destroy(plan);
    }
    for (int64_t j = 0; j < held[1]; j++)
        for (int64_t i = 0; i < held[0]; i++) {
            const int64_t row = global_index(&config, 0, i), column = global_index(&config, 1, j);
            assert_true(c[i + j * ld] == (float)(2 * (8 * row * column + 56 * (row + column) + 560)));
        }
    munmap(a, bytes);
}

static void a_tall_product_sends_only_its_result(void **state)
{
    (void)state;
    if (test_ranks == 1)
        skip();
    ry_dist_gemm_config config = plain_config('T', 'N', 16, 16, 100000, 32);
    config.grid[0] = test_ranks, config.grid[1] = 1;
    config.position[0] = test_rank, config.position[1] = 0;
    ry_dist_gemm *plan;
    assert_ok(ry_dist_gemm_create(test_rt, &config, &plan));
    assert_non_null(strstr(ry_dist_gemm_describe(plan), "stays and C moves; 1 step "));
    ry_dist_gemm_destroy(plan);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(staged_operands_travel_as_messages_too),
        cmocka_unit_test(messages_stand_in_for_memory_that_cannot_be_shared),
        cmocka_unit_test(a_fault_in_mid_run_reaches_all_and_spares_the_plan),
        cmocka_unit_test(columns_may_lie_past_two_billion_elements),
        cmocka_unit_test(a_tall_product_sends_only_its_result),
    };
    return run_on_backends_with_mpi(tests);
}
