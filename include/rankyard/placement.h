/* Where this rank runs, and where the ranks of a job would run on a saved machine. */
#ifndef RANKYARD_PLACEMENT_H
#define RANKYARD_PLACEMENT_H

#include "options.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * A number that is unknown or does not apply is -1, and such a string is NULL. Strings last as long as the
 * runtime or preview that gave them. Start from RY_PLACEMENT_INIT.
 */
typedef struct ry_placement {
    size_t size;
    int rank, ranks;             /**< In MPI_COMM_WORLD, whatever the runtime's communicator. */
    int local_rank, local_ranks; /**< On this node. */
    const char *launcher;        /**< Who gave those numbers, such as "slurm"; else "mpi" or "none". */
    ry_backend backend;
    int device;           /**< The number for cudaSetDevice, OpenACC or OpenMP offload. */
    const char *gpu;      /**< Its PCI address, as "0000:44:00.0". */
    const char *gpu_name; /**< Its model. */
    const char *gpu_uuid; /**< As nvidia-smi prints it, without the "GPU-" or "MIG-". */
    const char *cpus;     /**< The launcher's binding, or else the rank's share, as "0-5,48-53". */
    int pinned;           /**< Nonzero when Rankyard has pinned the process to `cpus`. */
    int threads;          /**< Host threads for Rankyard's own work. */
    int numa;             /**< The NUMA node of the rank's core that is nearest its GPU. */
    const char *nic;      /**< The nearest of the node's fastest NICs, as "mlx5_0" or "hsn0". */
} ry_placement;

#define RY_PLACEMENT_INIT RY_SIZED(ry_placement)

/** Describes this rank's place. Local, thread-safe. */
ry_status ry_get_placement(const ry_runtime *rt, ry_placement *placement);

/** The rank's device number; -1 on the CPU back end or for NULL. Local, thread-safe. */
int ry_get_device(const ry_runtime *rt);

/**
 * Makes the rank's GPU the calling thread's, for the program's own CUDA calls; Rankyard's calls do not need
 * it. Does nothing on the CPU back end. Local, thread-safe.
 */
ry_status ry_attach_thread(const ry_runtime *rt);

/**
 * This process's rank in MPI_COMM_WORLD: from MPI when it is up, else from the launcher, and -1 if that does
 * not say. Needs no runtime. Local, thread-safe.
 */
ry_status ry_world_rank(int *rank);

/** The placement of unbound ranks on a saved machine. */
typedef struct ry_preview ry_preview;

/**
 * Places 1 to 2048 ranks on the machine in `path`, a file from `lstopo --of xml`. GPUs of any vendor count,
 * numbered in PCI order. `options` may be NULL. Needs no GPU, launcher or MPI. Local, blocking.
 */
ry_status ry_preview_create(const char *path, int ranks, const ry_options *options, ry_preview **preview);

/** Describes one rank of the preview. Local, thread-safe. */
ry_status ry_preview_get(const ry_preview *preview, int rank, ry_placement *placement);

/** NULL is allowed. */
void ry_preview_destroy(ry_preview *preview);

#ifdef __cplusplus
}
#endif

#endif
