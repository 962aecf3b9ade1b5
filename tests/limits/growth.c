/* At ten times the work, a plan that has run holds no more than ten times the memory. */
#include "tests/limits/growth_gpu.h"
#include "tests/support/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GROWTH = 10 };

static const double ONE = 1;
static double *x, *y, *z;
static size_t held;

static bool on_gpu(void)
{
    return ry_get_backend(test_rt) == RY_BACKEND_CUDA;
}

static size_t gauge(void)
{
    return on_gpu() ? gpu_bytes_allocated() : test_heap_bytes();
}

/* Runs a plan, and reads the gauge before it goes. */
#define USE(kind, plan, ...)                           \
    do {                                               \
        assert_ok(ry_##kind##_run(plan, __VA_ARGS__)); \
        held = gauge();                                \
        ry_##kind##_destroy(plan);                     \
    } while (0)

static void require_fftw(ry_status status)
{
    if (status == RY_ERR_UNSUPPORTED && strstr(ry_error_message(), "has no FFTW") != NULL)
        skip();
    assert_ok(status);
}

static void transform(ry_fft_config config)
{
    ry_fft_plan *plan;
    config.size = sizeof config;
    require_fftw(ry_fft_create(test_rt, &config, &plan));
    USE(fft, plan, RY_FFT_FORWARD, x, y, NULL);
}

static void line(int64_t count)
{
    transform((ry_fft_config){.type = RY_CF64, .ndims = 1, .extents = {count / 2}});
}

static void real_volume(int64_t count)
{
    transform((ry_fft_config){.type = RY_F64, .ndims = 3, .extents = {count / 1024, 32, 30}});
}

static void distributed_transform(int64_t count)
{
    ry_dist_fft_config config = {sizeof config, RY_CF64, .extents = {count / 2048, 32, 32}};
    ry_dist_fft *plan;
    assert_ok(ry_dist_fft_suggest(&config, RY_SPECTRUM_NATURAL, test_rank, test_ranks));
    require_fftw(ry_dist_fft_create(test_rt, &config, &plan));
    USE(dist_fft, plan, RY_FFT_FORWARD, x, y, NULL);
}

static void open_convolution(int64_t count)
{
    const ry_conv_config config = {sizeof config,         RY_F64, 2, {count / 128, 128}, {RY_OPEN, RY_OPEN},
                                   .form = RY_CONV_KERNEL};
    const ry_conv_multiplier kernel = {sizeof kernel, RY_F64, .array = &ONE, .extents = {1, 1}};
    ry_conv *plan;
    require_fftw(ry_conv_create(test_rt, &config, &plan));
    assert_ok(ry_conv_set_multiplier(plan, &kernel));
    USE(conv, plan, x, y, NULL);
}

static void batch_of_products(int64_t count)
{
    const ry_gemm_config config = {sizeof config, RY_GEMM_BATCHED,    RY_F64, .m = 8, .n = 8,
                                   .k = 8,        .batch = count / 64};
    ry_gemm_plan *plan;
    assert_ok(ry_gemm_create(test_rt, &config, &plan));
    USE(gemm, plan, &(ry_gemm_args){sizeof(ry_gemm_args), &ONE, &ONE, x, y, z, .d = z});
}

static void long_product(int64_t count)
{
    const ry_gemm_config config = {sizeof config, .type = RY_F64, .m = 80, .n = 80, .k = count / 80};
    ry_gemm_plan *plan;
    assert_ok(ry_gemm_create(test_rt, &config, &plan));
    USE(gemm, plan, &(ry_gemm_args){sizeof(ry_gemm_args), &ONE, &ONE, x, y, z, .d = z});
}

static void block_cyclic_product(int64_t count)
{
    const int64_t k = count / 32;
    const ry_dist_gemm_config config = {sizeof config,
                                        RY_F64,
                                        'N',
                                        'T',
                                        32,
                                        32,
                                        k,
                                        {1, test_ranks},
                                        {0, test_rank},
                                        .a = {{32, k}, {1, 1}},
                                        .b = {{32, k}, {3, 3}},
                                        .c = {{32, 32}, {2, 2}}};
    ry_dist_gemm *plan;
    assert_ok(ry_dist_gemm_create(test_rt, &config, &plan));
    USE(dist_gemm, plan, &(ry_dist_gemm_args){sizeof(ry_dist_gemm_args), &ONE, &ONE, x, y, .c = z});
}

static void stripes_in_place(int64_t count)
{
    const ry_stripes_config config = {
        sizeof config, RY_F64, RY_STRIPES_COMBINE, .m = 32, .n = 32, .rows = count / 32, .in_place = true};
    ry_stripes *plan;
    assert_ok(ry_stripes_create(test_rt, &config, &plan));
    USE(stripes, plan, &(ry_stripes_args){sizeof(ry_stripes_args), &ONE, &ONE, z, y, .c = z});
}

static void reduction(int64_t count)
{
    const ry_reduce_config config = {sizeof config, "x += y; s = sum(x*y)", "x, y", .type = RY_F64,
                                     .n = count};
    double sum;
    ry_reduce *plan;
    assert_ok(ry_reduce_create(test_rt, &config, &plan));
    USE(reduce, plan, &(ry_reduce_args){sizeof(ry_reduce_args), (void *[]){z, y}, .results = &sum});
}

typedef struct service {
    const char *name;
    void (*use)(int64_t count);
} service;

static service services[] = {
    {"a line", line},
    {"a real volume", real_volume},
    {"a distributed transform", distributed_transform},
    {"an open convolution", open_convolution},
    {"a batch of products", batch_of_products},
    {"a long product", long_product},
    {"a block-cyclic product", block_cyclic_product},
    {"stripes in place", stripes_in_place},
    {"a reduction", reduction},
};

static size_t bytes_held(const service *s, int64_t count)
{
    const size_t before = gauge();
    s->use(count);
    return held > before ? held - before : 0;
}

/* Doubles in an array. A GPU's memory comes in larger steps. */
static int64_t usual_count(void)
{
    return on_gpu() ? 1 << 22 : 1 << 15;
}

/*
 * The first use lets the libraries grow their own lists. One array's slack is for scratch that only the
 * larger plan's method needs.
 */
static void grows_with_the_work(void **state)
{
    const service *s = *state;
    const int64_t count = usual_count();
    const size_t bytes = (size_t)(GROWTH * count) * sizeof(double);
    void *zeros = calloc(1, bytes);
    assert_non_null(zeros);
    x = test_upload(zeros, bytes), y = test_upload(zeros, bytes), z = test_upload(zeros, bytes);
    free(zeros);
    s->use(count);
    const size_t usual = bytes_held(s, count), large = bytes_held(s, GROWTH * count);
    printf("%zu bytes, then %zu\n", usual, large);
    assert_in_range(large, 0, GROWTH * usual + bytes);
    assert_ok(ry_free(test_rt, x));
    assert_ok(ry_free(test_rt, y));
    assert_ok(ry_free(test_rt, z));
}

int main(void)
{
    struct CMUnitTest tests[COUNT(services)];
    for (size_t i = 0; i < COUNT(services); i++)
        tests[i] = (struct CMUnitTest){services[i].name, grows_with_the_work, .initial_state = &services[i]};
    return run_on_backends_with_mpi(tests);
}
