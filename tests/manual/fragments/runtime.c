/* The fragments on starting up, memory and types. */
#include "harness.h"

#include <omp.h>

static void handling_an_error(void)
{
    const int64_t n = -1;
    const double *x = filled(1, 1);
#include "adopting-2.inc"
    EXPECT(status == RY_ERR_ARGUMENT);
}

static void choosing_the_offload_device(void)
{
    const int before = omp_get_default_device();
#include "binding-1.inc"
    EXPECT(omp_get_default_device() == (ry_get_backend(rt) == RY_BACKEND_CUDA ? ry_get_device(rt) : before));
}

static void setting_options(void)
{
    ry_runtime *rt;
#include "options-1.inc"
    ry_pool_info pool = RY_POOL_INFO_INIT;
    RY_CHECK(ry_pool_query(rt, &pool));
    EXPECT(pool.limit == 512 << 20);
    RY_CHECK(runtime_finalize(rt));
}

static void launch_my_kernel(void *scratch, ry_stream stream)
{
    RY_CHECK(ry_copy_async(rt, scratch, filled(1, 7), sizeof(double), stream));
    EXPECT(value_at(scratch, 0) == 7);
}

static void borrowing_scratch(void)
{
    const size_t bytes = 1000;
    ry_stream stream = NULL;
#include "memory-1.inc"
    ry_pool_info pool = RY_POOL_INFO_INIT;
    RY_CHECK(ry_pool_query(rt, &pool));
    EXPECT(pool.used == 0 && pool.peak >= bytes);
}

static void ordering_streams(void)
{
    double *in = filled(4, 3), *out = filled(4, 0);
    const size_t bytes = 4 * sizeof *in;
#include "memory-2.inc"
    EXPECT(status == RY_OK && value_at(out, 3) == 3);
}

static void converting_values(void)
{
#include "types-1.inc"
    EXPECT(strcmp(text, "0.1-2i") == 0);
}

void run_runtime_fragments(void)
{
    handling_an_error();
    choosing_the_offload_device();
    setting_options();
    borrowing_scratch();
    ordering_streams();
    converting_values();
}
