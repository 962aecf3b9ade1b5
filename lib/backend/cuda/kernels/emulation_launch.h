/* What the host and the kernels of emulated products agree on. */
#ifndef RYI_CUDA_EMULATION_LAUNCH_H
#define RYI_CUDA_EMULATION_LAUNCH_H

#include "backend/cuda/kernels/gemm_launch.h"
#include "backend/cuda/kernels/residues.h"

enum {
    RYI_MEASURED_LINES = 32, /* For a block, which has a warp for each. */
    RYI_PACKED_LINES = 16,
    RYI_PACKED_TERMS = 128,
    RYI_EMULATION_THREADS = 256,
    RYI_CHECKED_COLUMNS = 8
};

/* Of a row of A or a column of B, in one chunk of k. */
typedef struct ryi_line {
    double scale; /* A power of two. It makes the elements the integers that are multiplied. */
    double gain;  /* It makes their magnitudes the guard's bytes. */
    float need;   /* The guard's product for two lines must reach the sum of their needs. */
    float mix;    /* The sum of |re im| over that of the squares; 0 only if one part is all zeros. */
} ryi_line;

/* Some lines of A or B, and some of their terms. Strides count elements. */
typedef struct ryi_lines {
    const void *start;
    int64_t line_stride, term_stride;
    int count, terms;
    int conjugate;
    ryi_line *lines;
    int8_t *packed; /* Channel after channel, each with its lines `pitch` apart and padded with zeros. */
    int64_t pitch, channel_bytes;
} ryi_lines;

typedef struct ryi_emulation_launch {
    ryi_lines panels[2]; /* Of A and of B, but a kernel that takes one has it first. */
    const int32_t *sums; /* Channel after channel, each column-major. */
    int64_t sums_ld, sums_stride;
    int *refused;         /* The guard sets it. */
    ryi_gemm_launch gemm; /* Its C and D are the tile's. */
    int64_t c_strides[2], d_strides[2];
    int adds; /* To D, as an earlier chunk has dealt with C. */
    ryi_moduli moduli;
} ryi_emulation_launch;

#endif
