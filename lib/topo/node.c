/* Builds the description of a node: its cores from hwloc, and the cards that a loader finds. */
#include "base/size.h"
#include "topo/discover.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CLASS_INFINIBAND = 0x0207, CLASS_FABRIC = 0x0208, VENDOR_CRAY = 0x17db };

ryi_set ryi_set_of_bitmap(hwloc_const_bitmap_t bitmap)
{
    ryi_set set = {0};
    for (int i = hwloc_bitmap_first(bitmap); i >= 0 && i < RYI_SET_LIMIT; i = hwloc_bitmap_next(bitmap, i))
        ryi_set_add(&set, i);
    return set;
}

/*
 * Some of hwloc's choices can be made only by a variable. setenv could free the environment under another
 * thread's getenv, so a longer copy stands in during the call, and is kept. The user's own value comes first.
 */
typedef struct hwloc_step {
    int (*call)(ryi_node *node);
    const char *name;
    char *variable, **copy;
} hwloc_step;

static ry_status call_with_variable(hwloc_step *step, ryi_node *node)
{
    char **const original = environ;
    size_t count = 0;
    while (original != NULL && original[count] != NULL)
        count++;
    free(step->copy);
    RYI_NEW(step->copy, count + 2);
    for (size_t i = 0; i < count; i++)
        step->copy[i] = original[i];
    step->copy[count] = step->variable;
    environ = step->copy;
    const int result = step->call(node);
    environ = original;
    return result == 0 ? RY_OK : RYI_FAIL(RY_ERR_LIBRARY, "%s failed: %s", step->name, strerror(errno));
}

static ry_status take_step(hwloc_step *step, ryi_node *node)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    const ry_status status = call_with_variable(step, node);
    pthread_mutex_unlock(&lock);
    return status;
}

static int init_topology(ryi_node *node)
{
    hwloc_topology_t topology = NULL;
    const int result = hwloc_topology_init(&topology);
    node->topology = topology;
    return result;
}

static int load_topology(ryi_node *node)
{
    return hwloc_topology_load(node->topology);
}

/* hwloc would load its plug-ins here, and X11, OpenCL and libxml2 with them. */
ry_status ryi_node_begin(ryi_node *node)
{
    static char no_plugins[] = "HWLOC_PLUGINS_PATH=";
    static hwloc_step step = {init_topology, "hwloc_topology_init", no_plugins, NULL};
    return take_step(&step, node);
}

/* Where a site sets HWLOC_XMLFILE, hwloc would take the machine for another and only pretend to pin. */
ry_status ryi_node_load_here(ryi_node *node)
{
    static char is_here[] = "HWLOC_THISSYSTEM=1";
    static hwloc_step step = {load_topology, "hwloc_topology_load", is_here, NULL};
    return take_step(&step, node);
}

static ryi_core describe_core(hwloc_topology_t topology, hwloc_obj_t core)
{
    const struct hwloc_obj *package = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_PACKAGE, core);
    /* The closest memory: further up the tree there may be a GPU's, or an expander's. */
    hwloc_obj_t memory = core;
    while (memory->memory_arity == 0 && memory->parent != NULL)
        memory = memory->parent;
    while (memory->memory_first_child != NULL)
        memory = memory->memory_first_child;
    return (ryi_core){.cpus = ryi_set_of_bitmap(core->cpuset),
                      .numa = (int)memory->os_index,
                      .package = package != NULL ? (int)package->logical_index : 0};
}

ry_status ryi_node_read_cores(ryi_node *node)
{
    hwloc_topology_t topology = node->topology;
    const int last = hwloc_bitmap_last(hwloc_topology_get_topology_cpuset(topology));
    if (last >= RYI_SET_LIMIT)
        return RYI_FAIL(RY_ERR_UNSUPPORTED, "the node has a CPU numbered %d; the limit is %d", last,
                        RYI_SET_LIMIT - 1);
    const int depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
    const ryi_set allowed = ryi_set_of_bitmap(hwloc_topology_get_allowed_cpuset(topology));
    RYI_NEW(node->cores, hwloc_get_nbobjs_by_depth(topology, depth));
    for (hwloc_obj_t core = NULL; (core = hwloc_get_next_obj_by_depth(topology, depth, core)) != NULL;) {
        node->cores[node->core_count] = describe_core(topology, core);
        ryi_set_include(&node->allowed, &node->cores[node->core_count++].cpus);
    }
    node->allowed = ryi_set_common(&node->allowed, &allowed);
    if (ryi_set_count(&node->allowed) == 0)
        return RYI_FAIL(RY_ERR_UNSUPPORTED, "the topology allows no CPU");
    return RY_OK;
}

/* Widens the attached CPUs to their NUMA nodes and packages. */
static void measure(const ryi_node *node, ryi_card *card)
{
    const ryi_set attached = card->within[RYI_ATTACHED];
    const bool is_located = ryi_set_count(&attached) != 0;
    const ryi_core *previous = NULL;
    for (int i = 0; i < node->core_count; i++) {
        const ryi_core *home = &node->cores[i];
        if (is_located && !ryi_set_meets(&home->cpus, &attached))
            continue;
        ryi_set_include(&card->within[RYI_ATTACHED], &home->cpus);
        if (previous != NULL && previous->numa == home->numa && previous->package == home->package)
            continue;
        previous = home;
        for (int j = 0; j < node->core_count; j++) {
            const ryi_core *core = &node->cores[j];
            if (core->numa == home->numa && core->package == home->package)
                ryi_set_include(&card->within[RYI_SAME_NUMA], &core->cpus);
            if (core->package == home->package)
                ryi_set_include(&card->within[RYI_SAME_PACKAGE], &core->cpus);
        }
    }
}

static ry_status append(const ryi_node *node, const ryi_card *card, ryi_card **cards, int *count)
{
    if (*count == RYI_SET_LIMIT)
        return RYI_FAIL(RY_ERR_UNSUPPORTED, "the node has more than %d GPUs or NICs", RYI_SET_LIMIT);
    ryi_card *grown = realloc(*cards, (size_t)(*count + 1) * sizeof *grown);
    if (grown == NULL)
        return RYI_FAIL(RY_ERR_MEMORY, "cannot allocate the description of %s", card->pci);
    *cards = grown;
    grown[*count] = *card;
    measure(node, &grown[(*count)++]);
    return RY_OK;
}

ry_status ryi_node_append_gpu(ryi_node *node, const ryi_card *gpu)
{
    return append(node, gpu, &node->gpus, &node->gpu_count);
}

ry_status ryi_node_offer_nic(ryi_node *node, const ryi_card *nic, ryi_nic_kind kind)
{
    const bool is_fabric =
        kind.pci_class == CLASS_INFINIBAND || kind.pci_class == CLASS_FABRIC || kind.vendor == VENDOR_CRAY;
    const int grade = 2 * is_fabric + kind.has_rdma;
    if (grade < node->nic_grade)
        return RY_OK;
    if (grade > node->nic_grade)
        node->nic_count = 0;
    node->nic_grade = grade;
    return append(node, nic, &node->nics, &node->nic_count);
}

ryi_distance ryi_card_distance(const ryi_card *card, const ryi_set *cpus)
{
    ryi_distance distance = RYI_ATTACHED;
    while (distance < RYI_FAR && !ryi_set_meets(&card->within[distance], cpus))
        distance++;
    return distance;
}

void ryi_node_release(ryi_node *node)
{
    if (node->topology != NULL)
        hwloc_topology_destroy(node->topology);
    free(node->cores);
    free(node->gpus);
    free(node->nics);
    *node = (ryi_node){0};
}
