/* A machine saved by lstopo, or this one scanned as lstopo would. */
#include "base/size.h"
#include "topo/discover.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BASE_NETWORK = 0x02, BASE_DISPLAY = 0x03, BASE_ACCELERATOR = 0x12, CLASS_VGA = 0x0300 };
enum { VENDOR_AMD = 0x1002, VENDOR_NVIDIA = 0x10de };

static hwloc_obj_t interface_of(hwloc_obj_t device, hwloc_obj_osdev_type_t type)
{
    for (hwloc_obj_t child = device->io_first_child; child != NULL; child = child->next_sibling)
        if (child->type == HWLOC_OBJ_OS_DEVICE && child->attr->osdev.type == type && child->name != NULL)
            return child;
    return NULL;
}

static bool is_gpu(hwloc_obj_t device)
{
    const struct hwloc_pcidev_attr_s *pci = &device->attr->pcidev;
    const bool is_known = pci->vendor_id == VENDOR_NVIDIA || pci->vendor_id == VENDOR_AMD ||
                          interface_of(device, HWLOC_OBJ_OSDEV_COPROC) != NULL;
    /* Most servers have a VGA chip for management. */
    if (pci->class_id == CLASS_VGA || pci->class_id >> 8 == BASE_ACCELERATOR)
        return is_known;
    return pci->class_id >> 8 == BASE_DISPLAY;
}

static ryi_card describe(hwloc_topology_t topology, hwloc_obj_t device, const char *name)
{
    const struct hwloc_pcidev_attr_s *pci = &device->attr->pcidev;
    ryi_card card = {0};
    snprintf(card.pci, sizeof card.pci, "%04x:%02x:%02x.%x", pci->domain & 0xffffU, pci->bus, pci->dev,
             pci->func & 0xfU);
    snprintf(card.name, sizeof card.name, "%s", name != NULL ? name : card.pci);
    for (hwloc_obj_t bridge = device->parent; bridge->type == HWLOC_OBJ_BRIDGE; bridge = bridge->parent) {
        char below[sizeof card.route];
        memcpy(below, card.route, sizeof below);
        snprintf(card.route, sizeof card.route, "%u/%.240s", bridge->logical_index, below);
    }
    card.within[RYI_ATTACHED] = ryi_set_of_bitmap(hwloc_get_non_io_ancestor_obj(topology, device)->cpuset);
    return card;
}

static ry_status offer_nic(ryi_node *node, hwloc_obj_t device)
{
    const struct hwloc_obj *rdma = interface_of(device, HWLOC_OBJ_OSDEV_OPENFABRICS);
    const struct hwloc_obj *named = rdma != NULL ? rdma : interface_of(device, HWLOC_OBJ_OSDEV_NETWORK);
    const ryi_card nic = describe(node->topology, device, named != NULL ? named->name : NULL);
    const ryi_nic_kind kind = {device->attr->pcidev.vendor_id, device->attr->pcidev.class_id, rdma != NULL};
    return ryi_node_offer_nic(node, &nic, kind);
}

/* Keeps the GPUs in PCI order, which is how their drivers can be asked to number them. */
static ry_status insert_gpu(ryi_node *node, hwloc_obj_t device)
{
    const ryi_card gpu = describe(node->topology, device, hwloc_obj_get_info_by_name(device, "PCIDevice"));
    RYI_TRY(ryi_node_append_gpu(node, &gpu));
    for (ryi_card *at = &node->gpus[node->gpu_count - 1]; at > node->gpus && strcmp(at[-1].pci, at->pci) > 0;
         at--) {
        const ryi_card later = at[-1];
        at[-1] = *at;
        *at = later;
    }
    return RY_OK;
}

/* hwloc's own parser takes neither a byte-order mark nor carriage returns. */
static void tidy(char *xml)
{
    for (const char *from = xml + strspn(xml, "\xef\xbb\xbf"); *from != '\0'; from++)
        if (*from != '\r')
            *xml++ = *from;
    *xml = '\0';
}

static bool tag_has(const char *tag, const char *attribute)
{
    return memmem(tag, strcspn(tag, ">"), attribute, strlen(attribute)) != NULL;
}

/* hwloc crashes on a file that is cut short, or that gives an object's sets without the complete ones. */
static bool is_whole(const char *xml)
{
    for (const char *tag = xml; (tag = strstr(tag, "<object ")) != NULL; tag++)
        if (tag_has(tag, " cpuset=") != tag_has(tag, " complete_cpuset=") ||
            tag_has(tag, " nodeset=") != tag_has(tag, " complete_nodeset="))
            return false;
    return strstr(xml, "</topology>") != NULL;
}

static bool load_text(hwloc_topology_t topology, char *xml)
{
    tidy(xml);
    const size_t bytes = strlen(xml) + 1;
    return bytes <= INT_MAX && is_whole(xml) &&
           hwloc_topology_set_xmlbuffer(topology, xml, (int)bytes) == 0 && hwloc_topology_load(topology) == 0;
}

static ry_status load_file(hwloc_topology_t topology, const char *path)
{
    FILE *file = fopen(path, "re");
    RYI_REQUIRE(file != NULL, "cannot read the topology \"%s\": %s", path, strerror(errno));
    char *xml = NULL;
    size_t room = 0;
    const bool is_loaded = getdelim(&xml, &room, '\0', file) > 0 && load_text(topology, xml);
    free(xml);
    fclose(file);
    RYI_REQUIRE(is_loaded, "\"%s\" is not a topology that this hwloc can read; save one with lstopo --of xml",
                path);
    return RY_OK;
}

ry_status ryi_node_load_saved(ryi_node *node, const char *path)
{
    RYI_TRY(ryi_node_begin(node));
    hwloc_topology_t topology = node->topology;
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_ALL);
    RYI_TRY(path == NULL ? ryi_node_load_here(node) : load_file(topology, path));
    RYI_TRY(ryi_node_read_cores(node));
    for (hwloc_obj_t device = NULL; (device = hwloc_get_next_pcidev(topology, device)) != NULL;)
        if (is_gpu(device))
            RYI_TRY(insert_gpu(node, device));
        else if (device->attr->pcidev.class_id >> 8 == BASE_NETWORK)
            RYI_TRY(offer_nic(node, device));
    return RY_OK;
}
