/* Properties of placement, on random machines and on saved ones. */
#include "place/place.h"
#include "tests/binding/helpers.h"
#include "topo/discover.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_RANKS = 32, MOST_GPUS = 16 };

typedef struct shape {
    int packages, numa_per_package, cores_per_numa, threads_per_core;
} shape;

static int draw(uint64_t *seed, int least, int most)
{
    return least + (int)test_random_below(seed, most - least + 1);
}

static ryi_node machine_of(shape size)
{
    const int cores = size.packages * size.numa_per_package * size.cores_per_numa;
    ryi_node node = {.cores = calloc((size_t)cores, sizeof(ryi_core)), .core_count = cores};
    assert_non_null(node.cores);
    for (int core = 0; core < cores; core++) {
        node.cores[core].numa = core / size.cores_per_numa;
        node.cores[core].package = node.cores[core].numa / size.numa_per_package;
        for (int thread = 0; thread < size.threads_per_core; thread++)
            ryi_set_add(&node.cores[core].cpus, core + thread * cores);
        ryi_set_include(&node.allowed, &node.cores[core].cpus);
    }
    return node;
}

static ryi_set cpus_of_numa(const ryi_node *node, int numa)
{
    ryi_set cpus = {0};
    for (int core = 0; core < node->core_count; core++)
        if (node->cores[core].numa == numa)
            ryi_set_include(&cpus, &node->cores[core].cpus);
    return cpus;
}

static void attach_gpu(ryi_node *node, int numa)
{
    ryi_card gpu = {.within = {cpus_of_numa(node, numa)}};
    snprintf(gpu.pci, sizeof gpu.pci, "0000:%02x:00.0", node->gpu_count & 0xff);
    assert_ok(ryi_node_append_gpu(node, &gpu));
    node->installed_gpus++;
}

static ryi_node random_machine(uint64_t *seed, int gpus)
{
    const shape size = {draw(seed, 1, 2), draw(seed, 1, 4), draw(seed, 1, 9), draw(seed, 1, 4)};
    ryi_node node = machine_of(size);
    for (int gpu = 0; gpu < gpus; gpu++)
        attach_gpu(&node, draw(seed, 0, size.packages * size.numa_per_package - 1));
    return node;
}

static int cores_in(const ryi_node *node, const ryi_set *cpus)
{
    int cores = 0;
    for (int core = 0; core < node->core_count; core++)
        cores += ryi_set_meets(&node->cores[core].cpus, cpus);
    return cores;
}

static void assert_even_gpus(const ryi_node *node, const ryi_seat *seats, int count)
{
    for (int gpu = 0; gpu < node->gpu_count; gpu++) {
        int load = 0;
        for (int rank = 0; rank < count; rank++)
            load += seats[rank].gpu == gpu;
        assert_in_range(load, count / node->gpu_count, (count + node->gpu_count - 1) / node->gpu_count);
    }
    for (int rank = 0; rank < count; rank++)
        assert_int_equal(seats[rank].gpu >= 0, node->gpu_count > 0);
}

static void assert_even_shares(const ryi_node *node, const ryi_seat *seats, int count)
{
    const int cores = cores_in(node, &node->allowed);
    ryi_set covered = {0};
    for (int rank = 0; rank < count; rank++) {
        assert_true(seats[rank].is_share);
        if (count <= ryi_set_count(&node->allowed))
            assert_false(ryi_set_meets(&covered, &seats[rank].cpus));
        assert_in_range(cores_in(node, &seats[rank].cpus), count <= cores ? cores / count : 1,
                        (cores + count - 1) / count);
        assert_int_equal(seats[rank].threads, cores_in(node, &seats[rank].cpus));
        ryi_set_include(&covered, &seats[rank].cpus);
    }
    assert_true(ryi_set_equals(&covered, &node->allowed));
}

/* Wherever a GPU has as many attached cores as there are ranks that want them. */
static void assert_near_cores(const ryi_node *node, const ryi_seat *seats, int count)
{
    for (int rank = 0; rank < count && node->gpu_count > 0; rank++) {
        const ryi_set attached =
            ryi_set_common(&node->gpus[seats[rank].gpu].within[RYI_ATTACHED], &node->allowed);
        int rivals = 0;
        for (int other = 0; other < count; other++)
            rivals += ryi_set_meets(&node->gpus[seats[other].gpu].within[RYI_ATTACHED], &attached);
        if (rivals == 0 || rivals > cores_in(node, &attached))
            continue;
        const ryi_set home = cpus_of_numa(node, seats[rank].numa);
        assert_true(ryi_set_meets(&seats[rank].cpus, &attached));
        assert_true(ryi_set_meets(&home, &attached));
    }
}

static void assert_near_nics(const ryi_node *node, const ryi_seat *seats, int count)
{
    for (int rank = 0; rank < count && node->nic_count > 0; rank++) {
        const ryi_set *home =
            seats[rank].gpu >= 0 ? &node->gpus[seats[rank].gpu].within[RYI_ATTACHED] : &seats[rank].cpus;
        assert_in_range(seats[rank].nic, 0, node->nic_count - 1);
        for (int nic = 0; nic < node->nic_count; nic++)
            assert_true(ryi_card_distance(&node->nics[seats[rank].nic], home) <=
                        ryi_card_distance(&node->nics[nic], home));
    }
}

static void check_unbound(const ryi_node *node, int count)
{
    ryi_resident residents[MOST_RANKS] = {0};
    ryi_seat seats[MOST_RANKS], alone;
    for (int rank = 0; rank < count; rank++)
        residents[rank] = ryi_resident_of(&node->allowed, node->gpu_count, -1);
    assert_ok(ryi_place_all(node, residents, count, seats));
    assert_even_gpus(node, seats, count);
    assert_even_shares(node, seats, count);
    assert_near_cores(node, seats, count);
    assert_near_nics(node, seats, count);
    /* A rank gets the same seat before MPI_Init as after. */
    for (int rank = 0; rank < count; rank++) {
        assert_ok(ryi_place_alone(node, &(ryi_loner){rank, count, node->allowed, -1, NULL}, &alone));
        assert_int_equal(alone.gpu, seats[rank].gpu);
        assert_true(ryi_set_equals(&alone.cpus, &seats[rank].cpus));
    }
}

static void shares_random_machines(void **state)
{
    (void)state;
    for (uint64_t trial = 0, seed = 1; trial < 300; trial++) {
        ryi_node node = random_machine(&seed, draw(&seed, 0, 8));
        if (trial % 3 == 0) {
            node.allowed = node.cores[0].cpus;
            for (int core = 1; core < node.core_count; core++)
                if (draw(&seed, 0, 1))
                    ryi_set_include(&node.allowed, &node.cores[core].cpus);
        }
        check_unbound(&node, draw(&seed, 1, 20));
        ryi_node_release(&node);
    }
}

static void check_saved(const char *path)
{
    ryi_node node = {0};
    assert_ok(ryi_node_load_saved(&node, path));
    printf("%s: %d GPUs\n", strrchr(path, '/') + 1, node.gpu_count);
    assert_in_range(node.gpu_count, 0, MOST_GPUS);
    node.installed_gpus = node.gpu_count;
    for (int count = 1; count <= (node.gpu_count > 4 ? 2 * node.gpu_count : 8); count++)
        check_unbound(&node, count);
    ryi_node_release(&node);
}

static void shares_the_crossed_machine(void **state)
{
    (void)state;
    check_saved(source_path("tests/binding/crossed.xml"));
}

static void shares_real_machines(void **state)
{
    (void)state;
    glob_t files = shared_files("topologies/*.xml");
    for (size_t i = 0; i < files.gl_pathc; i++)
        check_saved(files.gl_pathv[i]);
    globfree(&files);
}

/* Unevenness first, then distance; INT_MAX if a rank has a GPU that it may not take. */
static int badness(const ryi_node *node, const ryi_resident *residents, const int *gpus, int count)
{
    int loads[MOST_GPUS] = {0}, total = 0;
    for (int rank = 0; rank < count; rank++) {
        if (!ryi_set_has(&residents[rank].gpus, gpus[rank]))
            return INT_MAX;
        total += 1000 * loads[gpus[rank]]++ +
                 (int)ryi_card_distance(&node->gpus[gpus[rank]], &residents[rank].mask);
    }
    return total;
}

static int least_badness(const ryi_node *node, const ryi_resident *residents, int count)
{
    int gpus[MOST_RANKS] = {0}, least = INT_MAX;
    for (int carry = 0; carry < count;) {
        const int found = badness(node, residents, gpus, count);
        least = found < least ? found : least;
        for (carry = 0; carry < count && ++gpus[carry] == node->gpu_count; carry++)
            gpus[carry] = 0;
    }
    return least;
}

static void matches_bindings_as_well_as_a_full_search(void **state)
{
    (void)state;
    for (uint64_t trial = 0, seed = 2; trial < 400; trial++) {
        ryi_node node = random_machine(&seed, draw(&seed, 1, 4));
        const int count = draw(&seed, 1, 6);
        ryi_resident residents[MOST_RANKS] = {0};
        ryi_seat seats[MOST_RANKS];
        int gpus[MOST_RANKS];
        for (int rank = 0; rank < count; rank++) {
            const int device = trial % 2 == 0 ? -1 : draw(&seed, -1, node.gpu_count - 1);
            residents[rank] = ryi_resident_of(&node.cores[draw(&seed, 0, node.core_count - 1)].cpus,
                                              node.gpu_count, device);
            ryi_set_add(&residents[rank].gpus, draw(&seed, 0, node.gpu_count - 1));
        }
        assert_ok(ryi_place_all(&node, residents, count, seats));
        for (int rank = 0; rank < count; rank++) {
            const ryi_set inside = ryi_set_common(&seats[rank].cpus, &residents[rank].mask);
            assert_true(
                ryi_set_equals(seats[rank].is_share ? &inside : &residents[rank].mask, &seats[rank].cpus));
            gpus[rank] = seats[rank].gpu;
        }
        assert_int_equal(badness(&node, residents, gpus, count), least_badness(&node, residents, count));
        ryi_node_release(&node);
    }
}

static void bound_loners_keep_their_masks_and_do_not_collide(void **state)
{
    (void)state;
    ryi_node node = machine_of((shape){2, 1, 8, 2});
    for (int gpu = 0; gpu < 4; gpu++)
        attach_gpu(&node, gpu % 2);
    for (int local_size = -1; local_size <= 4; local_size += 5) {
        ryi_seat seats[4];
        for (int rank = 0; rank < 4; rank++) {
            const ryi_loner loner = {rank, local_size, cpus_of_numa(&node, rank / 2), -1, NULL};
            assert_ok(ryi_place_alone(&node, &loner, &seats[rank]));
            assert_true(ryi_set_equals(&seats[rank].cpus, &loner.mask));
            assert_false(seats[rank].is_share);
            assert_true(seats[rank].is_near);
            assert_int_equal(seats[rank].threads, 4);
        }
        assert_even_gpus(&node, seats, 4);
    }
    ryi_node_release(&node);
}

static void loners_that_each_see_one_gpu_get_disjoint_shares(void **state)
{
    (void)state;
    ryi_seat seats[4];
    ryi_node whole = machine_of((shape){2, 2, 3, 2});
    for (int rank = 0; rank < 4; rank++) {
        ryi_node node = machine_of((shape){2, 2, 3, 2});
        attach_gpu(&node, 3 - rank);
        node.installed_gpus = 4;
        assert_ok(ryi_place_alone(&node, &(ryi_loner){rank, 4, node.allowed, -1, NULL}, &seats[rank]));
        assert_int_equal(seats[rank].gpu, 0);
        ryi_node_release(&node);
    }
    assert_even_shares(&whole, seats, 4);
    ryi_node_release(&whole);
}

static void assert_on_sockets_in_order(const ryi_node *node, int count)
{
    for (int rank = 0; rank < count; rank++) {
        ryi_seat seat;
        assert_ok(ryi_place_alone(node, &(ryi_loner){rank, count, node->allowed, -1, NULL}, &seat));
        const ryi_set other_socket = cpus_of_numa(node, rank < count / 2);
        assert_false(ryi_set_meets(&seat.cpus, &other_socket));
        assert_true(seat.is_near);
    }
}

/* With no GPU, with all in view, and with half of them another job's. */
static void an_even_count_halves_at_the_socket(void **state)
{
    (void)state;
    for (int installed = 0; installed <= 4; installed += 2) {
        ryi_node node = machine_of((shape){2, 1, 18, 2});
        for (int gpu = 0; gpu < 2 && installed > 0; gpu++)
            attach_gpu(&node, 1 - gpu);
        node.installed_gpus = installed;
        for (int count = 2; count <= 72; count += 2)
            assert_on_sockets_in_order(&node, count);
        ryi_node_release(&node);
    }
}

static void follows_a_map_and_a_quota(void **state)
{
    (void)state;
    ryi_node node = machine_of((shape){2, 1, 4, 1});
    ryi_seat seat;
    attach_gpu(&node, 0);
    attach_gpu(&node, 1);
    node.cpu_quota = 4;
    assert_ok(ryi_place_alone(&node, &(ryi_loner){0, 2, node.allowed, 1, "1, 0"}, &seat));
    assert_int_equal(seat.gpu, 1);
    assert_string_equal(listed(&seat.cpus), "4-7");
    assert_int_equal(seat.threads, 2);
    assert_fails(ryi_place_alone(&node, &(ryi_loner){0, 3, node.allowed, 1, "1,0"}, &seat), RY_ERR_OPTION,
                 "no entry for local rank 2");
    assert_fails(ryi_place_alone(&node, &(ryi_loner){0, INT_MAX, node.allowed, -1, NULL}, &seat),
                 RY_ERR_UNSUPPORTED, "the limit is 2048");
    ryi_node_release(&node);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shares_random_machines),
        cmocka_unit_test(shares_the_crossed_machine),
        cmocka_unit_test(shares_real_machines),
        cmocka_unit_test(matches_bindings_as_well_as_a_full_search),
        cmocka_unit_test(bound_loners_keep_their_masks_and_do_not_collide),
        cmocka_unit_test(loners_that_each_see_one_gpu_get_disjoint_shares),
        cmocka_unit_test(an_even_count_halves_at_the_socket),
        cmocka_unit_test(follows_a_map_and_a_quota),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
