/* What the files of the CPU back end share. */
#ifndef RYI_CPU_H
#define RYI_CPU_H

#include "backend/backend.h"

typedef struct ryi_cpu {
    ryi_device common;
} ryi_cpu;

extern const ryi_memory_ops ryi_cpu_memory;
extern const ryi_stream_ops ryi_cpu_stream;
extern const struct ryi_pack_ops ryi_cpu_pack;
extern const struct ryi_fft_ops ryi_cpu_fft;
extern const struct ryi_gemm_ops ryi_cpu_gemm;
extern const struct ryi_reduce_ops ryi_cpu_reduce;

#endif
