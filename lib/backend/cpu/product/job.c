/* Turns a product and its arguments to suit the host's fast methods, and copies blocks between layouts. */
#include "backend/cpu/product/job.h"

#include "backend/threads.h"
#include "base/type.h"

#include <string.h>

/* What is worth waking the threads for, counting each multiply-add of doubles as 1. */
enum { SHARED_WORK = 1 << 18 };

ry_status ryi_job_init(const ryi_product *product, ryi_job *job)
{
    const ry_type type = product->d.type;
    if (product->a.type != type || product->b.type != type || product->c.type != type ||
        product->accumulator != type || product->scalar != type)
        return RYI_FAIL(RY_ERR_UNSUPPORTED, "the operands, accumulator and scalars are not of one type");
    if (product->split_k > RY_SPLIT_K_NONE || product->split_k_slices > 1)
        return RYI_FAIL(RY_ERR_UNSUPPORTED, "it takes no split_k but automatic or none");
    const int parts = ryi_type(type)->is_complex ? 2 : 1, bytes = ryi_type(type)->bytes;
    *job = (ryi_job){*product, product->d.rows.stride != 1, parts, bytes / parts, bytes};
    if (job->swapped)
        job->product = ryi_product_transposed(product);
    return RY_OK;
}

typedef struct shared_run {
    ryi_job_work *work;
    const void *state;
    const ryi_job_run *run;
} shared_run;

static void run_share(const void *state, int share, int shares)
{
    (void)shares;
    const shared_run *shared = state;
    shared->work(shared->state, shared->run, share);
}

void ryi_job_share_out(const ryi_device *device, int shares, ryi_job_work *work, const void *state,
                       const ryi_job_run *run)
{
    ryi_cpu_share_out(device, shares, run_share, &(shared_run){work, state, run});
}

double ryi_job_bytes(const ryi_job *job)
{
    const double m = (double)job->product.m, n = (double)job->product.n, k = (double)job->product.k;
    return (m * k + k * n + m * n) * job->bytes * (double)job->product.batch;
}

static double worth(const ryi_job *job, double byte_cost)
{
    const ryi_product *p = &job->product;
    const double terms = (double)p->m * (double)p->n * (double)p->k * (double)p->batch;
    return (terms * job->parts * job->bytes / sizeof(double) + byte_cost * ryi_job_bytes(job)) / SHARED_WORK;
}

double ryi_job_worth(const ryi_job *job)
{
    return worth(job, 4);
}

double ryi_job_dots_worth(const ryi_job *job)
{
    return worth(job, 0.5);
}

int ryi_job_threads(const ryi_job *job, const ryi_device *device)
{
    return ryi_cpu_shares(device, device->threads, ryi_job_worth(job));
}

int ryi_job_blas_threads(const ryi_job *job, const ryi_device *device)
{
    enum { LEAST_SHARED_WORTH = 6 };
    return ryi_job_worth(job) > LEAST_SHARED_WORTH ? device->threads : 1;
}

static int64_t along(ryi_axis axis, int64_t index)
{
    return axis.group == 1 ? index * axis.stride : index / axis.group * axis.stride + index % axis.group;
}

/* A run of elements down a column, in real parts. */
typedef struct strip {
    char *start;
    int64_t step, imaginary;
} strip;

static strip strip_at(const ryi_job *job, ryi_submatrix block, int64_t row, int64_t column)
{
    const ryi_matrix *matrix = block.matrix;
    const bool planar = matrix->imaginary_stride != 0;
    const int64_t unit = planar ? 1 : job->parts;
    const int64_t offset =
        along(matrix->rows, block.row + row) + along(matrix->columns, block.column + column);
    return (strip){block.entry + offset * unit * job->part_bytes,
                   (matrix->rows.group == 1 ? matrix->rows.stride : 1) * unit,
                   planar ? matrix->imaginary_stride : 1};
}

/* How many rows from this one on are evenly spaced, up to `most`. */
static int64_t even_rows(ryi_submatrix block, int64_t row, int64_t most)
{
    const int64_t group = block.matrix->rows.group;
    return group == 1 ? most : ryi_min(most, group - (block.row + row) % group);
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define COPY_STRIP(real)                                                                    \
    static void copy_##real(strip to, strip from, int64_t count, int parts, bool conjugate) \
    {                                                                                       \
        real *out = (real *)to.start;                                                       \
        const real *in = (const real *)from.start;                                          \
        for (int64_t i = 0; i < count; i++, out += to.step, in += from.step) {              \
            *out = *in;                                                                     \
            if (parts == 2)                                                                 \
                out[to.imaginary] = conjugate ? -in[from.imaginary] : in[from.imaginary];   \
        }                                                                                   \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
COPY_STRIP(float)
COPY_STRIP(double)

void ryi_submatrix_copy(const ryi_job *job, ryi_submatrix to, ryi_submatrix from, int64_t rows,
                        int64_t columns)
{
    const bool conjugate = to.matrix->conjugate != from.matrix->conjugate;
    const bool verbatim = !conjugate && ryi_matrix_is_plain(to.matrix) && ryi_matrix_is_plain(from.matrix) &&
                          to.matrix->rows.stride == 1 && from.matrix->rows.stride == 1;
    /* Short strips keep a transposition's lines in the cache until the next column needs them. */
    const int64_t longest = verbatim ? rows : 128;
    for (int64_t i = 0, count; i < rows; i += count) {
        count = even_rows(to, i, even_rows(from, i, ryi_min(longest, rows - i)));
        for (int64_t j = 0; j < columns; j++) {
            const strip out = strip_at(job, to, i, j), in = strip_at(job, from, i, j);
            if (verbatim)
                memcpy(out.start, in.start, (size_t)(count * job->bytes));
            else if (job->part_bytes == sizeof(float))
                copy_float(out, in, count, job->parts, conjugate);
            else
                copy_double(out, in, count, job->parts, conjugate);
        }
    }
}
