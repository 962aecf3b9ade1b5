/* What the two ways of discovering a node share. */
#ifndef RYI_DISCOVER_H
#define RYI_DISCOVER_H

#include "topo/node.h"

#include <hwloc.h>

/* What tells a cluster's fabric from its management network. */
typedef struct ryi_nic_kind {
    unsigned vendor, pci_class; /* The class without its programming interface, as 0x0207. */
    bool has_rdma;
} ryi_nic_kind;

/* Creates node->topology, ready to be configured. */
ry_status ryi_node_begin(ryi_node *node);

/* Loads the configured topology as this machine's. */
ry_status ryi_node_load_here(ryi_node *node);

/* Takes the cores from the loaded topology. */
ry_status ryi_node_read_cores(ryi_node *node);

/* Each takes a card of which `within` holds only the attached CPUs, or nothing when those are unknown. */
ry_status ryi_node_append_gpu(ryi_node *node, const ryi_card *gpu);
ry_status ryi_node_offer_nic(ryi_node *node, const ryi_card *nic, ryi_nic_kind kind);

ryi_set ryi_set_of_bitmap(hwloc_const_bitmap_t bitmap);

/* Reads a live node's NICs, CPU quota and count of GPUs. */
ry_status ryi_sysfs_read(ryi_node *node);

#endif
