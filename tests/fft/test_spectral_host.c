/* What is particular to the host's spectral table: its radices, threads, scratch and FFTW tiles. */
#include "runtime/runtime.h"
#include "tests/fft/spectral_check.h"

enum { KINDS = RYI_CONVOLVE + 1 };

static ryi_device saved_device;

static int save_device(void **state)
{
    (void)state;
    saved_device = *test_rt->device;
    return 0;
}

static int restore_device(void **state)
{
    (void)state;
    test_rt->device->threads = saved_device.threads;
    test_rt->device->options = saved_device.options;
    return 0;
}

static const ryi_spectral_ops *host_table(void)
{
    if (ryi_device_is_gpu(test_rt->device))
        skip();
    return spectral_own_table();
}

static ryi_spectral_dim axis(int64_t length, int64_t points)
{
    return (ryi_spectral_dim){length, points, .modes = length};
}

static ryi_spectral_dim batch(int64_t count)
{
    return (ryi_spectral_dim){0, count, .modes = count};
}

static ryi_spectral_spec spec_of(ry_type type, int kind, bool real, ryi_spectral_dim slowest,
                                 ryi_spectral_dim middle, ryi_spectral_dim fastest)
{
    ryi_spectral_spec spec = {type, (ryi_spectral_kind)kind, real,
                              .dims = {batch(1), batch(1), slowest, middle, fastest}, .scale = 0.5};
    spectral_pack(&spec);
    return spec;
}

/* Each radix comes alone and beside another, along rows and down columns, with a ragged last vector. */
static void every_radix_matches(void **state)
{
    (void)state;
    const ryi_spectral_ops *ops = host_table();
    uint64_t seed = 1;
    for (int turn = 0; turn < 2 * 2 * 30; turn++) {
        const int64_t radix = 2 + turn / 4, length = turn % 2 == 0 ? radix : radix * (radix < 25 ? radix : 3);
        const ry_type type = turn / 2 % 2 == 0 ? RY_CF64 : RY_CF32;
        const int kind = length > 100 ? RYI_CONVOLVE : (int)test_random_below(&seed, KINDS);
        const ryi_spectral_dim line = axis(length, length - test_random_below(&seed, 2));
        const ryi_spectral_spec specs[] = {
            spec_of(type, RYI_CONVOLVE, false, batch(1), line, batch(9)),
            spec_of(type, kind, kind != RYI_CONVOLVE, batch(1), batch(9), line)};
        for (size_t i = 0; i < COUNT(specs); i++)
            spectral_check(ops, test_rt->device, &specs[i], 0, &seed);
    }
}

/* These go through a chirp, pruned or not. The longest fills the kernel's longest column. */
static void large_primes_match(void **state)
{
    (void)state;
    const ryi_spectral_ops *ops = host_table();
    static const int64_t lengths[] = {131, 2 * 137, 257, 4097};
    uint64_t seed = 5;
    for (size_t turn = 0; turn < 2 * KINDS * COUNT(lengths); turn++) {
        const int64_t length = lengths[turn / (2 * KINDS)];
        const ry_type type = turn % 2 == 0 ? RY_CF64 : RY_CF32;
        const int kind = (int)(turn / 2 % KINDS);
        ryi_spectral_dim line = axis(length, length - test_random_below(&seed, 2) * (length / 3));
        line.modes -= kind != RYI_CONVOLVE ? test_random_below(&seed, 2) * (length / 3) : 0;
        ryi_spectral_spec specs[] = {spec_of(type, kind, false, batch(1), line, batch(9)),
                                     spec_of(type, kind, kind != RYI_CONVOLVE, batch(1), batch(9), line)};
        for (size_t i = 0; i < COUNT(specs); i++) {
            specs[i].real_multiplier = kind == RYI_CONVOLVE && test_random_below(&seed, 2) == 0;
            spectral_check(ops, test_rt->device, &specs[i], 0, &seed);
        }
    }
}

/* Three threads take a chunk each, and seven share the larger ones. */
static void check_large_arrays(const ryi_spectral_ops *ops)
{
    const ryi_spectral_spec specs[] = {
        spec_of(RY_CF64, RYI_CONVOLVE, true, axis(96, 48), axis(360, 180), axis(20, 10)),
        spec_of(RY_CF32, RYI_CONVOLVE, false, axis(24, 12), axis(48, 24), axis(400, 200)),
        spec_of(RY_CF64, RYI_CONVOLVE, false, axis(4, 4), axis(240, 240), axis(250, 250)),
        spec_of(RY_CF64, RYI_TO_GRID, true, axis(30, 30), axis(64, 64), axis(90, 90)),
    };
    uint64_t seed = 2;
    for (size_t i = 0; i < 2 * COUNT(specs); i++) {
        test_rt->device->threads = i % 2 == 0 ? 3 : 7;
        spectral_check(ops, test_rt->device, &specs[i / 2], 0, &seed);
    }
}

static void threads_share_the_work(void **state)
{
    (void)state;
    check_large_arrays(host_table());
}

static void other_processors_use_fftw(void **state)
{
    (void)state;
    const ryi_spectral_ops *ops = host_table();
    ry_options options = *test_rt->device->options;
    options.vector_bits = 256;
    test_rt->device->options = &options;
    for (int kind = 0; kind < KINDS; kind++)
        spectral_check_random(ops, (ryi_spectral_kind)kind, 30, 3);
    check_large_arrays(ops);
}

/* 32 MiB is written past the cache. */
static void streamed_arrays_match(void **state)
{
    (void)state;
    const ryi_spectral_ops *ops = host_table();
    const ryi_spectral_spec spec =
        spec_of(RY_CF64, RYI_CONVOLVE, true, axis(256, 256), axis(128, 128), axis(128, 128));
    uint64_t seed = 4;
    spectral_check(ops, test_rt->device, &spec, 0, &seed);
}

static void open_volumes_need_little_scratch(void **state)
{
    (void)state;
    const ryi_spectral_ops *ops = host_table();
    for (int turn = 0; turn < 16; turn++) {
        const int64_t n = turn & 1 ? 128 : 270, real = turn >> 1 & 1, element = turn & 4 ? 8 : 16;
        const ryi_spectral_dim open = axis(2 * n, n);
        const ryi_spectral_spec spec =
            spec_of(turn & 4 ? RY_CF32 : RY_CF64, RYI_CONVOLVE, real, open, open, open);
        test_rt->device->threads = turn & 8 ? 16 : 1;
        ryi_spectral_plan *plan;
        assert_int_equal(ryi_spectral_create_variant(ops, test_rt->device, &spec, 0, &plan), RY_OK);
        assert_in_range(plan->scratch_bytes, 1, 26 * n * n * n * element / (real ? 20 : 10));
        ryi_spectral_destroy(plan);
    }
}

#define ON_BORROWED_DEVICE(test) cmocka_unit_test_setup_teardown(test, save_device, restore_device)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_radix_matches),         cmocka_unit_test(large_primes_match),
        cmocka_unit_test(streamed_arrays_match),       ON_BORROWED_DEVICE(threads_share_the_work),
        ON_BORROWED_DEVICE(other_processors_use_fftw), ON_BORROWED_DEVICE(open_volumes_need_little_scratch)};
    return run_on_backends(tests);
}
