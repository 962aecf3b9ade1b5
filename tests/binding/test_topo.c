/* Sets, and describing a node from a saved file and from sysfs. */
#include "tests/binding/helpers.h"
#include "topo/node.h"

#include <ftw.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void lists_sets(void **state)
{
    (void)state;
    static const int members[] = {0, 1, 2, 5, 63, 64, 127, RYI_SET_LIMIT - 1};
    ryi_set set = {0}, longest = {0};
    assert_string_equal(listed(&set), "");
    for (size_t i = 0; i < COUNT(members); i++)
        ryi_set_add(&set, members[i]);
    assert_string_equal(listed(&set), "0-2,5,63-64,127,4095");
    assert_int_equal(ryi_set_count(&set), COUNT(members));
    for (int member = 0; member < RYI_SET_LIMIT; member++)
        if (member % 3 != 2)
            ryi_set_add(&longest, member);
    assert_non_null(strstr(listed(&longest), ",4092-4093,4095"));
}

static void reads_a_saved_machine(void **state)
{
    (void)state;
    ryi_node node = {0};
    assert_ok(ryi_node_load_saved(&node, source_path("tests/binding/crossed.xml")));
    assert_int_equal(node.core_count, 4);
    assert_string_equal(listed(&node.cores[3].cpus), "3,7");
    assert_int_equal(node.cores[3].numa, 8);
    assert_int_equal(node.gpu_count, 2);
    assert_string_equal(node.gpus[0].pci, "0000:10:00.0");
    assert_string_equal(listed(&node.gpus[0].within[RYI_ATTACHED]), "2-3,6-7");
    assert_int_equal(ryi_card_distance(&node.gpus[0], &node.cores[0].cpus), RYI_FAR);
    assert_int_equal(node.nic_count, 3);
    assert_string_equal(node.nics[1].name, "mlx5_1");
    ryi_node_release(&node);
}

static void refuses_what_is_not_a_topology(void **state)
{
    (void)state;
    static const char *const paths[] = {"tests/binding/missing.xml", "tests/binding/info.sh",
                                        "tests/binding"};
    for (size_t i = 0; i < COUNT(paths); i++) {
        ry_preview *preview = NULL;
        assert_fails(ry_preview_create(source_path(paths[i]), 2, NULL, &preview), RY_ERR_ARGUMENT, paths[i]);
        assert_null(preview);
    }
}

/* Makes a file under `root` that holds `content`; content such as ">devices/x" makes a link to that. */
static void create(const char *root, const char *name, const char *content)
{
    char path[PATH_MAX], target[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')) != NULL; *slash = '/') {
        *slash = '\0';
        mkdir(path, S_IRWXU);
    }
    if (content[0] == '>') {
        snprintf(target, sizeof target, "%s/%s", root, content + 1);
        assert_int_equal(symlink(target, path), 0);
        return;
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fprintf(file, "%s\n", content);
    fclose(file);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

#define GPU "devices/pci0000:40/0000:40:01.1/0000:44:00.0"
#define FABRIC "devices/pci0000:40/0000:40:01.1/0000:45:00.0"
#define ETHERNET "devices/pci0000:00/0000:00:03.0"

static void locates_cards_in_sysfs(void **state)
{
    (void)state;
    static const char *const files[][2] = {
        {GPU "/local_cpulist", "0"},
        {FABRIC "/class", "0x020700"},
        {FABRIC "/infiniband/mlx5_0/node_type", ""},
        {FABRIC "/net/ib0/mtu", ""},
        {ETHERNET "/class", "0x020000"},
        {ETHERNET "/virtio1/net/eth0/mtu", ""},
        {"devices/virtual/net/lo/mtu", ""},
        {"bus/pci/devices/0000:44:00.0", ">" GPU},
        {"bus/pci/drivers/nvidia/0000:44:00.0", ">" GPU},
        {"bus/pci/drivers/nvidia/bind", ""},
        {"class/infiniband/mlx5_0", ">" FABRIC "/infiniband/mlx5_0"},
        {"class/net/ib0", ">" FABRIC "/net/ib0"},
        {"class/net/eth0", ">" ETHERNET "/virtio1/net/eth0"},
        {"class/net/lo", ">devices/virtual/net/lo"},
        {"fs/cgroup/cpu.max", "250000 100000"},
    };
    char root[] = "/tmp/rankyard-sysfs-XXXXXX";
    assert_non_null(mkdtemp(root));
    for (size_t i = 0; i < COUNT(files); i++)
        create(root, files[i][0], files[i][1]);
    ryi_node node = {0};
    assert_ok(ryi_node_load_live(&node, root));
    assert_ok(ryi_node_add_gpu(&node, "0000:44:00.0"));
    assert_ok(ryi_node_add_gpu(&node, "0000:99:00.0"));
    nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    assert_int_equal(node.installed_gpus, 1);
    assert_int_equal(node.cpu_quota, 3);
    assert_int_equal(node.nic_count, 1);
    assert_string_equal(node.nics[0].name, "mlx5_0");
    assert_string_equal(node.nics[0].pci, "0000:45:00.0");
    assert_string_equal(node.gpus[0].route, "pci0000:40/0000:40:01.1/");
    for (int core = 0; core < node.core_count; core++) {
        const ryi_set *cpus = &node.cores[core].cpus;
        assert_int_equal(ryi_card_distance(&node.gpus[0], cpus) == RYI_ATTACHED, ryi_set_has(cpus, 0));
        assert_int_equal(ryi_card_distance(&node.gpus[1], cpus), RYI_ATTACHED);
    }
    ryi_node_release(&node);
}

static int is_plugin(struct dl_phdr_info *library, size_t size, void *data)
{
    (void)size, (void)data;
    return strstr(library->dlpi_name, "/hwloc_") != NULL;
}

static void sees_this_process_and_leaves_no_trace(void **state)
{
    (void)state;
    ryi_node node = {0};
    unsetenv("HWLOC_PLUGINS_PATH");
    assert_ok(ryi_node_load_live(&node, "/sys"));
    const ryi_set mask = ryi_node_process_mask(&node), affinity = thread_affinity();
    assert_true(ryi_set_equals(&mask, &affinity));
    assert_null(getenv("HWLOC_PLUGINS_PATH"));
    assert_int_equal(dl_iterate_phdr(is_plugin, NULL), 0);
    ryi_node_release(&node);
}

static void lists_a_machines_parts(void **state)
{
    (void)state;
    ry_machine *machine = NULL;
    ry_part part = RY_PART_INIT;
    assert_fails(ry_machine_create("missing.xml", &machine), RY_ERR_ARGUMENT, "missing.xml");
    assert_ok(ry_machine_create(source_path("tests/binding/crossed.xml"), &machine));
    assert_int_equal(ry_machine_count(machine), 4 + 2 + 3);
    assert_ok(ry_machine_get(machine, 3, &part));
    assert_string_equal(part.cpus, "3,7");
    assert_ok(ry_machine_get(machine, 4, &part));
    assert_true(part.kind == RY_PART_GPU && part.socket == 1 && part.numa == 8);
    assert_string_equal(part.pci, "0000:10:00.0");
    assert_fails(ry_machine_get(machine, 9, &part), RY_ERR_ARGUMENT, "has 9 parts");
    assert_fails(ry_machine_get(NULL, 0, &part), RY_ERR_ARGUMENT, "machine is NULL");
    ry_machine_destroy(machine);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_a_machines_parts), cmocka_unit_test(lists_sets),
        cmocka_unit_test(reads_a_saved_machine),  cmocka_unit_test(refuses_what_is_not_a_topology),
        cmocka_unit_test(locates_cards_in_sysfs), cmocka_unit_test(sees_this_process_and_leaves_no_trace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
