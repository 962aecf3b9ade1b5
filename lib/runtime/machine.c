/* The public view of a node's cores, GPUs and NICs. */
#include "base/size.h"
#include "runtime/call.h"
#include "topo/node.h"

#include <stdlib.h>
#include <string.h>

struct ry_machine {
    ryi_node node;
    char **core_cpus;
};

static ry_status load(const char *path, ry_machine *machine)
{
    const ryi_node *node = &machine->node;
    RYI_TRY(ryi_node_load_saved(&machine->node, path));
    RYI_NEW(machine->core_cpus, node->core_count);
    for (int core = 0; core < node->core_count; core++) {
        char cpus[RYI_SET_TEXT_BYTES];
        ryi_set_format(&node->cores[core].cpus, cpus);
        RYI_NEW(machine->core_cpus[core], strlen(cpus) + 1);
        memcpy(machine->core_cpus[core], cpus, strlen(cpus) + 1);
    }
    return RY_OK;
}

static ry_status create(const char *path, ry_machine **machine)
{
    RYI_REQUIRE_POINTER(machine);
    ry_machine *created;
    RYI_NEW(created, 1);
    const ry_status status = load(path, created);
    if (status == RY_OK)
        *machine = created;
    else
        ry_machine_destroy(created);
    return status;
}

ry_status ry_machine_create(const char *path, ry_machine **machine)
{
    const ryi_call call = ryi_call_begin(NULL, __func__);
    return ryi_call_end(&call, create(path, machine));
}

int ry_machine_count(const ry_machine *machine)
{
    return machine != NULL ? machine->node.core_count + machine->node.gpu_count + machine->node.nic_count : 0;
}

static ry_part describe_card(const ryi_node *node, ry_part_kind kind, const ryi_card *card)
{
    ry_part part = {.kind = kind, .socket = -1, .numa = -1, .pci = card->pci, .name = card->name};
    bool is_first = true;
    for (const ryi_core *core = node->cores; core < node->cores + node->core_count; core++)
        if (ryi_set_meets(&core->cpus, &card->within[RYI_ATTACHED])) {
            part.socket = is_first || part.socket == core->package ? core->package : -1;
            part.numa = is_first || part.numa == core->numa ? core->numa : -1;
            is_first = false;
        }
    return part;
}

static ry_status publish(const ry_machine *machine, int index, ry_part *part)
{
    RYI_REQUIRE(index >= 0 && index < ry_machine_count(machine), "index is %d; the machine has %d parts",
                index, ry_machine_count(machine));
    const ryi_node *node = &machine->node;
    const int gpu = index - node->core_count, nic = gpu - node->gpu_count;
    ry_part ours;
    if (nic >= 0)
        ours = describe_card(node, RY_PART_NIC, &node->nics[nic]);
    else if (gpu >= 0)
        ours = describe_card(node, RY_PART_GPU, &node->gpus[gpu]);
    else
        ours = (ry_part){.kind = RY_PART_CORE,
                         .socket = node->cores[index].package,
                         .numa = node->cores[index].numa,
                         .cpus = machine->core_cpus[index]};
    return ryi_struct_write(part, &ours, sizeof ours, "part");
}

ry_status ry_machine_get(const ry_machine *machine, int index, ry_part *part)
{
    RYI_RETURN_FRAMED(machine, NULL, publish(machine, index, part));
}

void ry_machine_destroy(ry_machine *machine)
{
    if (machine == NULL)
        return;
    for (int core = 0; machine->core_cpus != NULL && core < machine->node.core_count; core++)
        free(machine->core_cpus[core]);
    free((void *)machine->core_cpus);
    ryi_node_release(&machine->node);
    free(machine);
}
