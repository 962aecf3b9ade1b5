/* A plain description of a node, from this machine or from a saved one. */
#ifndef RYI_NODE_H
#define RYI_NODE_H

#include "topo/set.h"

#include <rankyard/status.h>

enum { RYI_PCI_BYTES = 16, RYI_NAME_BYTES = 96 };

/* How far a CPU is from a GPU or NIC. */
typedef enum ryi_distance { RYI_ATTACHED, RYI_SAME_NUMA, RYI_SAME_PACKAGE, RYI_FAR } ryi_distance;

typedef struct ryi_core {
    ryi_set cpus; /* Its hardware threads. */
    int numa;     /* The operating system's number. */
    int package;
} ryi_core;

/* A GPU or a NIC. */
typedef struct ryi_card {
    char name[RYI_NAME_BYTES];
    char pci[RYI_PCI_BYTES]; /* As "0000:44:00.0". */
    char route[256];         /* The bridges above it, from the host's down, each followed by '/'. */
    ryi_set within[RYI_FAR]; /* The CPUs no further away than each distance. */
} ryi_card;

typedef struct ryi_node {
    ryi_core *cores; /* All of them, allowed or not; neighbours are adjacent. */
    ryi_card *gpus;
    ryi_card *nics; /* Only those of the fastest kind that the node has. */
    int core_count, gpu_count, nic_count;
    int nic_grade;
    ryi_set allowed;    /* The CPUs that the cgroup allows. */
    int cpu_quota;      /* The cgroup's cap on CPU time, in CPUs; 0 is none. */
    int installed_gpus; /* Counts those that are hidden from this process too; 0 when unknown. */
    const char *sysfs;  /* Where this machine's devices are described. */
    void *topology;     /* hwloc's. */
} ryi_node;

/* Both loaders fill a zeroed node, which is to be released whatever the status. */

/* This machine, with no GPUs yet. `sysfs` is "/sys", and outlives the node. */
ry_status ryi_node_load_live(ryi_node *node, const char *sysfs);

/* A file from `lstopo --of xml`, with its GPUs of any vendor in PCI order. NULL scans this machine. */
ry_status ryi_node_load_saved(ryi_node *node, const char *path);

void ryi_node_release(ryi_node *node);

/* Appends a GPU to a live node. One that the system cannot locate is near every CPU. */
ry_status ryi_node_add_gpu(ryi_node *node, const char *pci);

/* The CPUs on which the launcher lets this process run. */
ryi_set ryi_node_process_mask(const ryi_node *node);

/* Pins every thread to `cpus`. If they lie in one NUMA node, the caller's memory prefers that node. */
ry_status ryi_node_pin(const ryi_node *node, const ryi_set *cpus);

/* From the nearest of `cpus`. */
ryi_distance ryi_card_distance(const ryi_card *card, const ryi_set *cpus);

#endif
