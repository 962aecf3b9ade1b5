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
    int mig;              /**< Nonzero when the GPU is a MIG partition. */
} ry_placement;

#define RY_PLACEMENT_INIT RY_SIZED(ry_placement)

/** Describes this rank's place. Local, thread-safe. */
ry_status ry_get_placement(const ry_runtime *rt, ry_placement *placement);

/** The rank's device number; -1 on the CPU back end or for NULL. Local, thread-safe. */
int ry_get_device(const ry_runtime *rt);

/** What the rank's GPU is. Start from RY_GPU_INFO_INIT. */
typedef struct ry_gpu_info {
    size_t size;
    size_t memory_bytes;
    int architecture;   /**< Its compute capability, as 90. */
    int driver_version; /**< The newest CUDA that the driver runs, as 13000. */
    int multiprocessors, warp_size;
    int max_threads_per_block;
    int shared_bytes_per_block; /**< The most that a kernel can opt in to. */
    int l2_bytes;
    int managed_memory; /**< Nonzero when it has any. */
    int mps;            /**< 1 under MPS, 0 without, -1 if the driver is too old to say. */
} ry_gpu_info;

#define RY_GPU_INFO_INIT RY_SIZED(ry_gpu_info)

/** RY_ERR_UNSUPPORTED on the CPU back end. Local, thread-safe. */
ry_status ry_get_gpu_info(const ry_runtime *rt, ry_gpu_info *info);

/** A block size for the program's own kernels; Rankyard's do not use it. 0 for NULL. Local, thread-safe. */
int ry_get_threads_per_block(const ry_runtime *rt);

/** Takes from 1 to the GPU's limit, or to 1024 on the CPU back end. Local, thread-safe. */
ry_status ry_set_threads_per_block(ry_runtime *rt, int threads);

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

/**
 * For a wrapper that is about to exec: places the process as runtime_init does before MPI_Init, pins it to
 * its CPUs whatever the option `pin` says, and creates no CUDA context. RY_ERR_STATE if the process has been
 * placed. `options` may be NULL. The strings last as long as the process. Local, blocking. It notes its
 * warnings in the environment, for the next program not to repeat, so no other thread may be using that.
 */
ry_status ry_pin_process(const ry_options *options, ry_placement *placement);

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

typedef enum ry_part_kind { RY_PART_CORE, RY_PART_GPU, RY_PART_NIC } ry_part_kind;

/** Strings last as long as the machine, and are NULL where they do not apply. Start from RY_PART_INIT. */
typedef struct ry_part {
    size_t size;
    ry_part_kind kind;
    int socket, numa; /**< -1 for a card that is as near to several. */
    const char *cpus; /**< A core's hardware threads, as "0,48". */
    const char *pci;  /**< A card's address. */
    const char *name; /**< A GPU's model or a NIC's interface; else its address. */
} ry_part;

#define RY_PART_INIT RY_SIZED(ry_part)

/** The parts of a node: its cores, then its GPUs of any vendor in PCI order, then its fastest NICs. */
typedef struct ry_machine ry_machine;

/** Reads a file from `lstopo --of xml`, or scans this node for NULL. Local, blocking. */
ry_status ry_machine_create(const char *path, ry_machine **machine);

/** The number of parts; 0 for NULL. Local, thread-safe. */
int ry_machine_count(const ry_machine *machine);

/** Describes one part. Local, thread-safe. */
ry_status ry_machine_get(const ry_machine *machine, int index, ry_part *part);

/** NULL is allowed. */
void ry_machine_destroy(ry_machine *machine);

#ifdef __cplusplus
}
#endif

#endif
