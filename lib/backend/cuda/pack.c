/* Strided copies on the GPU, by a kernel: the driver's are slow on short rows and limited in pitch. */
#include "backend/pack.h"

#include "backend/cuda/module.h"
#include "base/size.h"

enum { THREADS = 256, BYTES_PER_THREAD = 64, MOST_BLOCKS = 1 << 20 };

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

static ry_status copy(ryi_device *device, const ryi_rows *rows, ry_stream stream)
{
    CUfunction kernel;
    RYI_TRY(get_kernel(device, &kernel));
    const int64_t blocks =
        ryi_ceil_div(rows->planes * rows->rows * rows->row_bytes, (int64_t)THREADS * BYTES_PER_THREAD);
    return ryi_kernel_launch(kernel, (unsigned)ryi_min(blocks, MOST_BLOCKS), THREADS, rows, stream);
}

const ryi_pack_ops ryi_cuda_pack = {.prepare = prepare, .copy = copy};
