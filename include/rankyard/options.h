/* Options for runtime_init. A RANKYARD_ variable of the same name overrides each, bar the log's handler. */
#ifndef RANKYARD_OPTIONS_H
#define RANKYARD_OPTIONS_H

#include "status.h"
#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum ry_backend { RY_BACKEND_AUTO, RY_BACKEND_CPU, RY_BACKEND_CUDA } ry_backend;

typedef enum ry_switch { RY_AUTO, RY_ON, RY_OFF } ry_switch;

typedef enum ry_log_level { RY_LOG_WARNING, RY_LOG_NONE, RY_LOG_INFO } ry_log_level;

/**
 * Takes one line, with no prefix or line end, that would have gone to stderr. It is called on the thread
 * that has something to say, possibly on several at once, and must not call Rankyard. The warning of a long
 * wait comes from a thread of Rankyard's own.
 */
typedef void (*ry_log_handler)(void *context, ry_log_level level, const char *line);

/** How a distributed transform's data travel. See doc/transports.md. */
typedef enum ry_transport {
    RY_TRANSPORT_AUTO,
    RY_TRANSPORT_DIRECT,
    RY_TRANSPORT_NCCL,
    RY_TRANSPORT_MPI,
    RY_TRANSPORT_STAGED
} ry_transport;

/** A zeroed field means its default. Start from RY_OPTIONS_INIT. Strings are copied. */
typedef struct ry_options {
    size_t size;
    ry_backend backend;      /**< Automatic: CUDA when there is a GPU, else the CPU. */
    int use_device;          /**< Nonzero when `device` is meant. */
    int device;              /**< The CUDA device number to bind to. */
    const char *device_map;  /**< Device numbers by local rank, such as "3,2,1,0". */
    ry_switch pin;           /**< Whether to pin a rank that the launcher left unbound. */
    int threads;             /**< Host threads for Rankyard's work. Default: the rank's share of cores. */
    int init_mpi;            /**< Start MPI if it is not up; the last runtime_finalize ends it. */
    ry_switch gpu_aware_mpi; /**< Whether MPI may be given device pointers. Automatic: ask MPI. */
    int preload;             /**< Load the GPU's libraries at start-up, not on first use. */
    size_t pool_limit;       /**< Cap on the scratch pool in bytes. Default: none. */
    const char *cache_dir;   /**< Where compiled kernels and plans are kept. */
    int abort_on_error;      /**< End the job instead of returning an error. */
    ry_log_level log;        /**< What is printed to stderr. */
    const char *launcher;    /**< The launcher whose variables are read. Default: the innermost. */
    ry_switch fftw_lock; /**< Whether the program's own FFTW planning takes Rankyard's lock. Default: yes. */
    int threads_per_block;  /**< The first value of ry_get_threads_per_block. Default: 256. */
    int abort_on_gpu_error; /**< As abort_on_error, but only for RY_ERR_DEVICE. */
    int report;             /**< Print the rank's place and its GPU's properties to stderr at start-up. */
    ry_switch nccl;  /**< Whether NCCL is used. Automatic: where it is found and no ranks share a GPU. */
    int vector_bits; /**< Cap on the host's vector width: 128, 256 or 512. Default: none. */
    ry_transport transport; /**< Forces one way between ranks. Automatic: the fastest that works. */
    int ranks_per_node; /**< Transports take each group of this many ranks for a node. Default: real nodes. */
    ry_switch scalapack; /**< Whether librankyard-scalapack computes a product. Automatic: a large one. */
    int unused;          /**< Ignored: it was padding, which a program need not have cleared. */
    int emulate;         /**< Nonzero is as if every product's configuration set `emulate`. */
    const char *profile_json;   /**< A file to write the profile to. It needs no `profile`. */
    ry_log_handler log_handler; /**< Takes the log, the report and the profile's table. Default: stderr. */
    void *log_context;          /**< Passed to `log_handler`, until the runtime and its plans have ended. */
    int profile;                /**< Print where the time went at runtime_finalize. See doc/profiling.md. */
    int unused_too;             /**< Ignored, as `unused` is. */
    ry_switch offload;    /**< Whether work on host memory may go through the GPU. Automatic: if faster. */
    ry_switch hold_blas;  /**< Whether a pthreads OpenBLAS has one thread in our products. Default: yes. */
    double wait_warning;  /**< Seconds of waiting for other ranks before a warning. Default: 60. Negative:
                                   never. */
    double failure_grace; /**< Seconds from a failure of MPI or NCCL that may leave ranks waiting to the end
                             of the job. Default: 60. Negative: never. For MPI it holds for the whole process.
                             See doc/failures.md. */
} ry_options;

#define RY_OPTIONS_INIT RY_SIZED(ry_options)

/**
 * The options that runtime_init would use: `given`, which may be NULL, overridden by the environment. Start
 * `resolved` from RY_OPTIONS_INIT; its strings are left NULL. Local, thread-safe.
 */
ry_status ry_options_resolve(const ry_options *given, ry_options *resolved);

/** One row of the option table. */
typedef struct ry_option_help {
    const char *variable; /**< Such as "RANKYARD_BACKEND". */
    const char *values;   /**< What it takes. */
    const char *meaning;
} ry_option_help;

/** Describes option number `index`, from 0; NULL past the last. Local, thread-safe. */
const ry_option_help *ry_option_describe(int index);

#ifdef __cplusplus
}
#endif

#endif
