/* What the host's methods for f32, f64, cf32 and cf64 share: a product turned to suit them, and its runs. */
#ifndef RYI_CPU_PRODUCT_JOB_H
#define RYI_CPU_PRODUCT_JOB_H

#include "backend/product.h"
#include "base/size.h"

#include <string.h>

#define RYI_BLAS_TYPES (1U << RY_F32 | 1U << RY_F64 | 1U << RY_CF32 | 1U << RY_CF64)
#define RYI_WHOLE_KINDS (1U << RY_GEMM_PLAIN | 1U << RY_GEMM_BATCHED | 1U << RY_GEMM_ARRAY)
#define RYI_PLAIN_LAYOUTS (1U << RY_COLUMN_MAJOR | 1U << RY_ROW_MAJOR | 1U << RY_NHWC)

extern const ryi_method ryi_cpu_small, ryi_cpu_tall, ryi_cpu_tall_dot, ryi_cpu_tiles, ryi_cpu_blas,
    ryi_cpu_general;

/* A product of one type. If D's columns were not contiguous, it is transposed, so A and B have swapped. */
typedef struct ryi_job {
    ryi_product product;
    bool swapped;
    int parts, part_bytes, bytes; /* Of an element. */
} ryi_job;

/* Refuses mixed types, and slices of k that the caller has asked for. */
ry_status ryi_job_init(const ryi_product *product, ryi_job *job);

static inline bool ryi_job_may_split_k(const ryi_job *job)
{
    return job->product.split_k != RY_SPLIT_K_NONE && job->product.split_k_slices != 1;
}

typedef union ryi_factor {
    double f64[2];
    float f32[2];
} ryi_factor;

/* A run's arguments, swapped as the job is. */
typedef struct ryi_job_run {
    ryi_factor alpha, beta; /* A real one has an imaginary part of 0. alpha is 0 if k is. */
    int64_t k;              /* 0 if A and B are not to be read. */
    bool reads_c;
    const void *a, *b, *c;
    void *d;
} ryi_job_run;

static inline ryi_factor ryi_job_factor(const ryi_job *job, double re, double im)
{
    return job->part_bytes == sizeof(float) ? (ryi_factor){.f32 = {(float)re, (float)im}}
                                            : (ryi_factor){.f64 = {re, im}};
}

static inline double ryi_job_part(const ryi_job *job, const ryi_factor *factor, int part)
{
    return job->part_bytes == sizeof(float) ? (double)factor->f32[part] : factor->f64[part];
}

/* Copies of constant length stay in registers. */
static inline ryi_factor ryi_job_read(const ryi_job *job, const void *scalar)
{
    ryi_factor factor = {{0}};
    if (job->bytes == 4)
        memcpy(&factor, scalar, 4);
    else if (job->bytes == 8)
        memcpy(&factor, scalar, 8);
    else
        memcpy(&factor, scalar, 16);
    return factor;
}

static inline bool ryi_job_is_zero(const ryi_job *job, const ryi_factor *factor)
{
    return ryi_job_part(job, factor, 0) == 0 && ryi_job_part(job, factor, 1) == 0;
}

static inline ryi_job_run ryi_job_start(const ryi_job *job, const ryi_product_arguments *arguments)
{
    const ryi_factor alpha = job->product.k > 0 ? ryi_job_read(job, arguments->alpha) : (ryi_factor){{0}};
    const ryi_factor beta = ryi_job_read(job, arguments->beta);
    return (ryi_job_run){.alpha = alpha,
                         .beta = beta,
                         .k = ryi_job_is_zero(job, &alpha) ? 0 : job->product.k,
                         .reads_c = !ryi_job_is_zero(job, &beta),
                         .a = job->swapped ? arguments->b : arguments->a,
                         .b = job->swapped ? arguments->a : arguments->b,
                         .c = arguments->c,
                         .d = arguments->d};
}

/* Of A, B and D, in all entries. */
double ryi_job_bytes(const ryi_job *job);

/* How many times over the job repays waking the threads. */
double ryi_job_worth(const ryi_job *job);

/* The same for long dot products, which only read, in whole vectors, and so spend less on a byte. */
double ryi_job_dots_worth(const ryi_job *job);

/* How many threads the job repays, up to the device's. */
int ryi_job_threads(const ryi_job *job, const ryi_device *device);

/* The same for calls of the BLAS. Those that start at once queue for its buffers, so threads pay later. */
int ryi_job_blas_threads(const ryi_job *job, const ryi_device *device);

/* Whether the "tiles" method is best for it, unless it is tall. */
bool ryi_job_suits_tiles(const ryi_job *job, const ryi_device *device);

typedef void ryi_job_work(const void *state, const ryi_job_run *run, int share);

/* Calls `work` for each of the shares, each on a thread of its own if OpenMP has one. */
void ryi_job_share_out(const ryi_device *device, int shares, ryi_job_work *work, const void *state,
                       const ryi_job_run *run);

/* Where one entry of an operand starts. */
static inline char *ryi_job_entry(const ryi_job *job, const ryi_matrix *matrix, const void *operand,
                                  int64_t entry)
{
    if (job->product.pointers)
        return ((char *const *)operand)[entry];
    return (char *)operand +
           entry * matrix->batch_stride * (matrix->imaginary_stride != 0 ? job->part_bytes : job->bytes);
}

typedef struct ryi_span {
    int64_t first, count;
} ryi_span;

/* One of `parts` nearly equal pieces. */
static inline ryi_span ryi_span_share(int64_t extent, int64_t parts, int64_t index)
{
    const int64_t each = extent / parts, extra = extent % parts;
    return (ryi_span){index * each + ryi_min(index, extra), each + (index < extra)};
}

/* The elements of a matrix from a given row and column on. */
typedef struct ryi_submatrix {
    const ryi_matrix *matrix;
    char *entry;
    int64_t row, column;
} ryi_submatrix;

/* Of a plain matrix. */
static inline char *ryi_submatrix_start(const ryi_job *job, ryi_submatrix block)
{
    const ryi_matrix *matrix = block.matrix;
    return block.entry +
           (block.row * matrix->rows.stride + block.column * matrix->columns.stride) * job->bytes;
}

/* Column-major, and of the job's type. */
static inline ryi_matrix ryi_job_packed(const ryi_job *job, int64_t ld)
{
    return (ryi_matrix){.type = job->product.d.type, .rows = {1, 1}, .columns = {1, ld}};
}

/* Between any layouts, planar or not. It conjugates if just one of the two matrices is conjugated. */
void ryi_submatrix_copy(const ryi_job *job, ryi_submatrix to, ryi_submatrix from, int64_t rows,
                        int64_t columns);

#endif
