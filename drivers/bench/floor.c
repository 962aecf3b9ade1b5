/* The ceilings behind a case's floor, each measured on first use, while every rank does the same. */
#include "data.h"

#include <math.h>

typedef struct load {
    const bench_vendor *vendor;
    bench_array from, to;
    bench_product product;
} load;

static void copy(void *state)
{
    const load *work = state;
    work->vendor->copy(work->to.data, work->from.data, work->from.bytes);
}

static void multiply(void *state)
{
    const load *work = state;
    work->vendor->gemm(&work->product);
}

/* Seconds for one call on two square matrices. */
static double measure(const bench_run *run, void (*call)(void *), ry_type type, int order)
{
    const int64_t count = (int64_t)order * order;
    load work = {.vendor = run->vendor,
                 .from = bench_array_random(run, type, count, -1),
                 .to = bench_array_create(run, type, count)};
    work.product = (bench_product){
        type, 'N', 'N', order, order, order, order, order, work.from.data, work.from.data, work.to.data};
    call(&work);
    double seconds;
    bench_time(run, &(bench_side){"ceiling", call}, 1, 0, (void *[]){&work}, &seconds);
    bench_array_destroy(&work.from);
    bench_array_destroy(&work.to);
    return seconds;
}

double bench_floor(const bench_run *run, ry_type type, double bytes, double flops)
{
    static double bytes_per_second, flops_per_second[RY_F64 + 1];
    if (bytes_per_second == 0) {
        /* 1 GiB or 512 MiB: far past any cache, and long enough to hide a launch. */
        const int order = run->on_gpu ? 11585 : run->quick ? 4096 : 8192;
        bytes_per_second = 2.0 * sizeof(double) * order * order / measure(run, copy, RY_F64, order);
    }
    if (flops == 0)
        return bytes / bytes_per_second;
    const ry_type real = bench_types[type].real;
    if (flops_per_second[real] == 0) {
        const int order = run->on_gpu ? 4096 : run->quick ? 1024 : 2048;
        flops_per_second[real] = 2 * pow(order, 3) / measure(run, multiply, real, order);
    }
    return fmax(bytes / bytes_per_second, flops / flops_per_second[real]);
}
