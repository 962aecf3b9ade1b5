/* Compiles the embedded kernels with NVRTC, through the disk cache. Needs no GPU. */
#ifndef RYI_CUDA_COMPILE_H
#define RYI_CUDA_COMPILE_H

#include "base/cache.h"

/* A file that scripts/embed built into the library. Kernels include one another by these names. */
typedef struct ryi_embedded {
    const char *name; /* The path below lib/. */
    const char *text;
} ryi_embedded;

extern const ryi_embedded ryi_embedded_files[];
extern const int ryi_embedded_count;

/* One specialisation of a kernel file. */
typedef struct ryi_source {
    const char *file;    /* Such as "reduce.cu", in backend/cuda/kernels. */
    const char *prelude; /* Text put before it: the macros that specialise it. Never a user's text. */
} ryi_source;

ry_status ryi_compiler_load(int driver_version);

ryi_key ryi_source_key(const ryi_source *source);

/*
 * Machine code for `architecture` (as 90), to be freed. Floating-point contraction is off: a kernel that
 * wants a fused multiply-add writes fma.
 */
ry_status ryi_compile(const ry_options *options, const ryi_source *source, int architecture,
                      int driver_version, void **image);

#endif
