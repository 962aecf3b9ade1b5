/* At ten times the work, a host plan that has run holds no more than ten times the memory. */
#include "tests/support/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Doubles in an array. The slack is for scratch that only the larger plan's method needs. */
enum { GROWTH = 10, USUAL = 1 << 15, LARGE = GROWTH * USUAL, SLACK = LARGE };

static const double ONE = 1;
static double x[LARGE], y[LARGE], z[LARGE];
static size_t held;

/* Runs a plan, and notes the heap's size before it goes. */
#define USE(kind, plan, ...)                           \
    do {                                               \
        assert_ok(ry_##kind##_run(plan, __VA_ARGS__)); \
        held = test_heap_bytes();                      \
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
    config.size = sizeof config, config.space = RY_HOST;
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
    ry_dist_fft_config config = {sizeof config, RY_CF64, .extents = {count / 2048, 32, 32}, .space = RY_HOST};
    ry_dist_fft *plan;
    assert_ok(ry_dist_fft_suggest(&config, RY_SPECTRUM_NATURAL, test_rank, test_ranks));
    require_fftw(ry_dist_fft_create(test_rt, &config, &plan));
    USE(dist_fft, plan, RY_FFT_FORWARD, x, y, NULL);
}

static void open_convolution(int64_t count)
{
    const ry_conv_config config = {
        sizeof config,          RY_F64,          2, {count / 128, 128}, {RY_OPEN, RY_OPEN},
        .form = RY_CONV_KERNEL, .space = RY_HOST};
    const ry_conv_multiplier kernel = {sizeof kernel, RY_F64, .array = &ONE, .extents = {1, 1}};
    ry_conv *plan;
    require_fftw(ry_conv_create(test_rt, &config, &plan));
    assert_ok(ry_conv_set_multiplier(plan, &kernel));
    USE(conv, plan, x, y, NULL);
}

static void batch_of_products(int64_t count)
{
    const ry_gemm_config config = {sizeof config, RY_GEMM_BATCHED,     RY_F64,          .m = 8, .n = 8,
                                   .k = 8,        .batch = count / 64, .space = RY_HOST};
    ry_gemm_plan *plan;
    assert_ok(ry_gemm_create(test_rt, &config, &plan));
    USE(gemm, plan, &(ry_gemm_args){sizeof(ry_gemm_args), &ONE, &ONE, x, y, z, .d = z});
}

static void long_product(int64_t count)
{
    const ry_gemm_config config = {sizeof config, .type = RY_F64,  .m = 80,
                                   .n = 80,       .k = count / 80, .space = RY_HOST};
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
                                        .a = {{32, k}, {1, 1}, .space = RY_HOST},
                                        .b = {{32, k}, {3, 3}, .space = RY_HOST},
                                        .c = {{32, 32}, {2, 2}, .space = RY_HOST}};
    ry_dist_gemm *plan;
    assert_ok(ry_dist_gemm_create(test_rt, &config, &plan));
    USE(dist_gemm, plan, &(ry_dist_gemm_args){sizeof(ry_dist_gemm_args), &ONE, &ONE, x, y, .c = z});
}

static void stripes_in_place(int64_t count)
{
    const ry_stripes_config config = {sizeof config,
                                      RY_F64,
                                      RY_STRIPES_COMBINE,
                                      .m = 32,
                                      .n = 32,
                                      .rows = count / 32,
                                      .in_place = true,
                                      .a.space = RY_HOST,
                                      .b.space = RY_HOST,
                                      .c.space = RY_HOST};
    ry_stripes *plan;
    assert_ok(ry_stripes_create(test_rt, &config, &plan));
    USE(stripes, plan, &(ry_stripes_args){sizeof(ry_stripes_args), &ONE, &ONE, z, y, .c = z});
}

static void reduction(int64_t count)
{
    const ry_reduce_config config = {sizeof config, "x += y; s = sum(x*y)", "x, y", .type = RY_F64,
                                     .n = count,    .space = RY_HOST};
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
    const size_t before = test_heap_bytes();
    s->use(count);
    return held > before ? held - before : 0;
}

/* The first use lets FFTW and MPI grow their own lists. */
static void grows_with_the_work(void **state)
{
    const service *s = *state;
    s->use(USUAL);
    const size_t usual = bytes_held(s, USUAL), large = bytes_held(s, LARGE);
    assert_in_range(large, 0, GROWTH * usual + SLACK * sizeof(double));
}

int main(void)
{
    struct CMUnitTest tests[COUNT(services)];
    for (size_t i = 0; i < COUNT(services); i++)
        tests[i] = (struct CMUnitTest){services[i].name, grows_with_the_work, .initial_state = &services[i]};
    /* With messages, all of a plan is on the heap. */
    const ry_options options = {sizeof options, RY_BACKEND_CPU, .threads = 1, .transport = RY_TRANSPORT_MPI};
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &test_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &test_ranks);
    if (test_rank != 0 && freopen("/dev/null", "w", stdout) == NULL)
        return EXIT_FAILURE;
    RY_CHECK(runtime_init(MPI_COMM_WORLD, &options, &test_rt));
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    RY_CHECK(runtime_finalize(test_rt));
    MPI_Finalize();
    return failures != 0;
}
