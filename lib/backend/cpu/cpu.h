/* What the files of the CPU back end share. */
#ifndef RYI_CPU_H
#define RYI_CPU_H

#include "backend/backend.h"
#include "backend/meter.h"

#include <pthread.h>

enum { RYI_CPU_IDLE_BLOCKS = 64 };

/* Freed scratch is kept, because fresh pages cost a fault each. */
typedef struct ryi_cpu_pool {
    ryi_meter meter;
    pthread_mutex_t lock; /* Guards the rest. */
    size_t idle_bytes;
    int idle_count;
    struct {
        void *start;
        size_t bytes;
    } idle[RYI_CPU_IDLE_BLOCKS]; /* Oldest first. */
} ryi_cpu_pool;

typedef struct ryi_cpu {
    ryi_device common;
    ryi_cpu_pool pool;
} ryi_cpu;

extern const ryi_memory_ops ryi_cpu_memory;
extern const ryi_stream_ops ryi_cpu_stream;
extern const struct ryi_pack_ops ryi_cpu_pack;
extern const struct ryi_share_ops ryi_cpu_share;
extern const struct ryi_fft_ops ryi_cpu_fft;
extern const struct ryi_spectral_ops ryi_cpu_spectral;
extern const struct ryi_reduce_ops ryi_cpu_reduce;

#endif
