/* Locates this machine's GPUs and NICs from a few files in sysfs, in place of a scan of the PCI bus. */
#include "base/size.h"
#include "topo/discover.h"

#include <fnmatch.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PCI_PATTERN "*:??:??.?"

enum { LINE_BYTES = 4096 };

/* The first line of a file; empty if there is none. */
static const char *read_line(const char *directory, const char *name, char line[LINE_BYTES])
{
    char path[PATH_MAX];
    FILE *file = snprintf(path, sizeof path, "%s/%s", directory, name) < PATH_MAX ? fopen(path, "re") : NULL;
    if (file == NULL || fgets(line, LINE_BYTES, file) == NULL)
        line[0] = '\0';
    if (file != NULL)
        fclose(file);
    line[strcspn(line, "\n")] = '\0';
    return line;
}

/* Follows `link` to the directory of the PCI device that it belongs to. False if there is none. */
static bool find_device(const char *link, char directory[PATH_MAX])
{
    if (realpath(link, directory) == NULL)
        return false;
    for (char *slash; (slash = strrchr(directory, '/')) != NULL; *slash = '\0')
        if (fnmatch(PCI_PATTERN, slash + 1, 0) == 0)
            return true;
    return false;
}

static void locate(const char *directory, ryi_card *card)
{
    const char *address = strrchr(directory, '/') + 1, *host = strstr(directory, "/pci");
    snprintf(card->pci, sizeof card->pci, "%.*s", RYI_PCI_BYTES - 1, address);
    if (host != NULL && host < address)
        snprintf(card->route, sizeof card->route, "%.*s", (int)(address - host - 1), host + 1);
    char line[LINE_BYTES];
    hwloc_bitmap_t attached = hwloc_bitmap_alloc();
    if (attached != NULL &&
        hwloc_bitmap_list_sscanf(attached, read_line(directory, "local_cpulist", line)) == 0)
        card->within[RYI_ATTACHED] = ryi_set_of_bitmap(attached);
    hwloc_bitmap_free(attached);
}

ry_status ryi_node_add_gpu(ryi_node *node, const char *pci)
{
    ryi_card gpu = {0};
    char link[PATH_MAX], directory[PATH_MAX];
    snprintf(gpu.pci, sizeof gpu.pci, "%s", pci);
    snprintf(link, sizeof link, "%s/bus/pci/devices/%s", node->sysfs, pci);
    if (find_device(link, directory))
        locate(directory, &gpu);
    return ryi_node_append_gpu(node, &gpu);
}

static ry_status offer_nic(ryi_node *node, const char *link, bool has_rdma)
{
    char directory[PATH_MAX], line[LINE_BYTES];
    if (!find_device(link, directory))
        return RY_OK;
    ryi_card nic = {0};
    snprintf(nic.name, sizeof nic.name, "%s", strrchr(link, '/') + 1);
    locate(directory, &nic);
    ryi_nic_kind kind = {.has_rdma = has_rdma};
    kind.vendor = (unsigned)strtoul(read_line(directory, "vendor", line), NULL, 16);
    kind.pci_class = (unsigned)(strtoul(read_line(directory, "class", line), NULL, 16) >> 8);
    return ryi_node_offer_nic(node, &nic, kind);
}

/* Sorted; free it with globfree. */
static glob_t list(const ryi_node *node, const char *pattern)
{
    char path[PATH_MAX];
    glob_t found = {0};
    snprintf(path, sizeof path, "%s/%s", node->sysfs, pattern);
    glob(path, 0, NULL, &found);
    return found;
}

static ry_status offer_nics(ryi_node *node, const char *pattern, bool has_rdma)
{
    glob_t links = list(node, pattern);
    ry_status status = RY_OK;
    for (size_t i = 0; i < links.gl_pathc && status == RY_OK; i++)
        status = offer_nic(node, links.gl_pathv[i], has_rdma);
    globfree(&links);
    return status;
}

/* A container's cpu.max holds "max 100000", or microseconds of CPU time and their period. */
static int cpu_quota(const ryi_node *node)
{
    char line[LINE_BYTES], *rest;
    const long long time = strtoll(read_line(node->sysfs, "fs/cgroup/cpu.max", line), &rest, 10);
    const long long period = strtoll(rest, NULL, 10);
    return time > 0 && period > 0 ? (int)ryi_min(ryi_ceil_div(time, period), RYI_SET_LIMIT) : 0;
}

ry_status ryi_sysfs_read(ryi_node *node)
{
    glob_t gpus = list(node, "bus/pci/drivers/nvidia/" PCI_PATTERN);
    node->installed_gpus = (int)gpus.gl_pathc;
    globfree(&gpus);
    node->cpu_quota = cpu_quota(node);
    RYI_TRY(offer_nics(node, "class/infiniband/*", true));
    return offer_nics(node, "class/net/*", false);
}
