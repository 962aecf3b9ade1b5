/* What the files of the CUDA back end share. */
#ifndef RYI_CUDA_GPU_H
#define RYI_CUDA_GPU_H

#include "backend/backend.h"
#include "backend/cuda/driver.h"
#include "backend/meter.h"

#include <pthread.h>

typedef struct ryi_cuda {
    ryi_device common;
    CUdevice handle;
    CUcontext context;
    int number;
    int driver_version; /* As 13000. */
    int architecture;   /* As 90. */
    int multiprocessors;
    int shared_bytes;  /* The most that a block may ask for. */
    bool fast_doubles; /* It has tensor cores for doubles, as the cards for data centres do. */
    ryi_meter pool_meter;
    pthread_mutex_t lock; /* Guards what is made on first use, below. */
    CUmemoryPool pool;
    struct ryi_module *modules;
    struct ryi_cublas *cublas;
} ryi_cuda;

static inline ryi_cuda *ryi_cuda_of(ryi_device *device)
{
    return (ryi_cuda *)device;
}

extern const ryi_memory_ops ryi_cuda_memory;
extern const ryi_stream_ops ryi_cuda_stream;
extern const struct ryi_pack_ops ryi_cuda_pack;
extern const struct ryi_share_ops ryi_cuda_share;
extern const struct ryi_fft_ops ryi_cuda_fft;
extern const struct ryi_spectral_ops ryi_cuda_spectral;
extern const struct ryi_reduce_ops ryi_cuda_reduce, ryi_cuda_block_dot;
extern const struct ryi_team_ops ryi_cuda_team;
extern const struct ryi_clock_ops ryi_cuda_clock;
extern const struct ryi_range_ops ryi_cuda_ranges;

#endif
