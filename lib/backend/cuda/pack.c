/* Strided copies on the GPU, by a kernel: the driver's are slow on short rows and limited in pitch. */
#include "backend/pack.h"

#include "backend/cuda/module.h"
#include "base/size.h"

enum { THREADS = 256, BYTES_PER_THREAD = 16 * RYI_COPY_WORDS, MOST_BLOCKS = 1 << 20 };

static ry_status get_kernel(ryi_device *device, CUfunction *kernel)
{
    static const ryi_source source = {.file = "pack.cu", .prelude = ""};
    return ryi_kernel_get(ryi_cuda_of(device), &source, "copy_rows", kernel);
}

static ry_status prepare(ryi_device *device)
{
    CUfunction kernel;
    return get_kernel(device, &kernel);
}

static ry_status copy(ryi_device *device, const ryi_copies *copies, ry_stream stream)
{
    CUfunction kernel;
    RYI_TRY(get_kernel(device, &kernel));
    int64_t largest = 0;
    for (int i = 0; i < copies->count; i++)
        largest = ryi_max(largest, ryi_rows_bytes(&copies->list[i]));
    const int64_t blocks_each =
        ryi_min(ryi_ceil_div(largest, (int64_t)THREADS * BYTES_PER_THREAD), MOST_BLOCKS);
    return ryi_kernel_launch(kernel, (unsigned)(blocks_each * copies->count), THREADS, copies, stream);
}

static ry_status launch_over(ryi_device *device, const char *name, int64_t elements, const void *argument,
                             ry_stream stream)
{
    static const ryi_source source = {.file = "runs.cu", .prelude = ""};
    CUfunction kernel;
    RYI_TRY(ryi_kernel_get(ryi_cuda_of(device), &source, name, &kernel));
    const int64_t blocks = ryi_min(ryi_ceil_div(elements, (int64_t)THREADS * RYI_COPY_WORDS), MOST_BLOCKS);
    return ryi_kernel_launch(kernel, (unsigned)blocks, THREADS, argument, stream);
}

static ry_status scatter(ryi_device *device, const ryi_scatter *s, ry_stream stream)
{
    return launch_over(device, "scatter", s->rows.indices * s->columns.indices, s, stream);
}

static ry_status update(ryi_device *device, const ryi_update *u, ry_stream stream)
{
    return launch_over(device, "update", u->rows * u->columns, u, stream);
}

const ryi_pack_ops ryi_cuda_pack = {.prepare = prepare, .copy = copy, .scatter = scatter, .update = update};
