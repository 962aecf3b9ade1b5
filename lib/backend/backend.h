/* The tables through which the runtime and its services use a back end. No MPI, no vendor types. */
#ifndef RYI_BACKEND_H
#define RYI_BACKEND_H

#include <rankyard/memory.h>
#include <rankyard/options.h>
#include <rankyard/placement.h>

#include <stdbool.h>

typedef struct ryi_backend ryi_backend;

/* An open GPU, or the host. Each back end's own struct begins with this. All tables are thread-safe. */
typedef struct ryi_device {
    const ryi_backend *backend;
    const ry_options *options; /* The runtime's; it outlives the device. */
    int threads;               /* Host threads that work on this device may use. */
    bool slow_doubles;         /* Set by open, for a GPU that is not made for data centres. */
    char model[128]; /* Set by open. A choice that is fastest on one device is taken to be on all of its
                        model. */
} ryi_device;

/* A GPU as its driver lists it; its position in the list is its device number. */
typedef struct ryi_gpu {
    char name[96];
    char pci[16]; /* As "0000:44:00.0". */
    unsigned char uuid[16];
    bool is_mig;
} ryi_gpu;

typedef struct ryi_gpu_list {
    ryi_gpu *gpus; /* To be freed. */
    int count;
    int current; /* The device that the program has already chosen on this thread, or -1. */
} ryi_gpu_list;

/* The host has only open and close. */
typedef struct ryi_device_ops {
    /* Creates no context. With no GPU the count is 0 and the error message says why. */
    ry_status (*list)(ryi_gpu_list *list);
    /* For a GPU of that list. Creates no context. */
    ry_status (*inspect)(int number, ry_gpu_info *info);
    /* Opens GPU `number` and makes it the calling thread's; `common` is copied. */
    ry_status (*open)(const ryi_device *common, int number, ryi_device **device);
    void (*close)(ryi_device *device);
    /* Every other entry runs between these two. They leave a thread's own choice of device as found. */
    void *(*enter)(ryi_device *device);
    void (*leave)(void *entered);
    ry_status (*preload)(ryi_device *device);
} ryi_device_ops;

typedef enum ryi_memory_kind { RYI_MEMORY_HOST, RYI_MEMORY_PINNED, RYI_MEMORY_DEVICE } ryi_memory_kind;

/* `count` columns of `width` bytes, whose starts are a pitch apart. No pitch is less than the width. */
typedef struct ryi_columns {
    size_t width, count, to_pitch, from_pitch;
} ryi_columns;

typedef struct ryi_memory_ops {
    /* `kind` is pinned or device, and `bytes` is not 0. The memory is aligned to 256 bytes. */
    ry_status (*alloc)(ryi_device *device, ryi_memory_kind kind, size_t bytes, void **pointer);
    ry_status (*free)(ryi_device *device, ryi_memory_kind kind, void *pointer);
    /* Refuses a pointer on another GPU, naming `argument`. */
    ry_status (*locate)(ryi_device *device, const void *pointer, const char *argument, ryi_memory_kind *kind);
    /* Ordered on `stream`, in any direction. */
    ry_status (*copy)(ryi_device *device, void *to, const void *from, size_t bytes, ry_stream stream);
    /* The same, leaving the bytes between columns alone. */
    ry_status (*copy_columns)(ryi_device *device, void *to, const void *from, ryi_columns columns,
                              ry_stream stream);
    /* The pool. A block may be used on `stream` from its allocation until its release. */
    ry_status (*pool_alloc)(ryi_device *device, size_t bytes, ry_stream stream, void **pointer);
    ry_status (*pool_free)(ryi_device *device, void *pointer, size_t bytes, ry_stream stream);
    ry_status (*pool_query)(ryi_device *device, ry_pool_info *info);
    ry_status (*pool_set_limit)(ryi_device *device, size_t limit);
    /* Waits for the device, then gives idle memory back while the pool holds more than `keep`. */
    ry_status (*pool_trim)(ryi_device *device, size_t keep);
} ryi_memory_ops;

typedef struct ryi_stream_ops {
    ry_status (*create)(ryi_device *device, ry_stream *stream);
    ry_status (*destroy)(ryi_device *device, ry_stream stream);
    /* Blocks the host until the stream's work is done. */
    ry_status (*finish)(ryi_device *device, ry_stream stream);
    /* The same for every stream of the device. */
    ry_status (*finish_all)(ryi_device *device);
    ry_status (*is_capturing)(ryi_device *device, ry_stream stream, bool *capturing);
    /*
     * Between these, what the thread does on its own streams spoils no capture of the program's. They nest.
     */
    int (*relax)(void);
    void (*restore)(int relaxed);
    ry_status (*event_create)(ryi_device *device, void **event);
    ry_status (*event_destroy)(ryi_device *device, void *event);
    ry_status (*event_record)(ryi_device *device, void *event, ry_stream stream);
    /* Makes `stream` wait for `event`; the host does not. */
    ry_status (*event_wait)(ryi_device *device, void *event, ry_stream stream);
} ryi_stream_ops;

/* The other tables are in pack.h, share.h, fft.h, spectral.h, product.h, reduce.h, team.h and clock.h
 * beside this file. */
struct ryi_backend {
    ry_backend id;
    const ryi_device_ops *device;
    const ryi_memory_ops *memory;
    const ryi_stream_ops *stream;
    const struct ryi_pack_ops *pack;
    const struct ryi_share_ops *share;
    const struct ryi_fft_ops *fft;
    const struct ryi_spectral_ops *spectral; /* NULL if it has none of its own. */
    const struct ryi_method *const *methods; /* For products; see product.h. */
    const struct ryi_reduce_ops *reduce, *block_dot;
    const struct ryi_team_ops *team; /* The host has none of these three. */
    const struct ryi_clock_ops *clock;
    const struct ryi_range_ops *ranges;
};

const ryi_backend *ryi_backend_host(void);

/* NULL in a build without CUDA. */
const ryi_backend *ryi_backend_gpu(void);

static inline bool ryi_device_is_gpu(const ryi_device *device)
{
    return device->backend->id != RY_BACKEND_CPU;
}

#endif
