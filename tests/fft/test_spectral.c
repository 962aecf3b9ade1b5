/* The padded route against a direct DFT, and the choice of a table and a variant. */
#include "runtime/runtime.h"
#include "tests/fft/spectral_check.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

static void the_padded_route_matches_a_direct_dft(void **state)
{
    (void)state;
    if (!can_transform(RY_DEVICE))
        skip();
    for (ryi_spectral_kind kind = RYI_TO_SPECTRUM; kind <= RYI_CONVOLVE; kind++)
        spectral_check_random(&ryi_spectral_padded, kind,
                              ry_get_backend(test_rt) == RY_BACKEND_CPU ? 120 : 30, kind);
}

static ryi_spectral_spec line_of(int64_t length, int64_t points)
{
    ryi_spectral_spec spec = {RY_CF64, RYI_CONVOLVE, .scale = 1};
    for (int dim = 0; dim < RYI_FFT_DIMS - 1; dim++)
        spec.dims[dim] = (ryi_spectral_dim){.points = 1, .modes = 1};
    spec.dims[RYI_FFT_DIMS - 1] = (ryi_spectral_dim){length, points, .modes = length};
    spectral_pack(&spec);
    return spec;
}

static void the_padded_route_copies_only_to_pad(void **state)
{
    (void)state;
    if (!can_transform(RY_DEVICE))
        skip();
    static const char *const texts[] = {"unfused: transform, multiply, transform",
                                        "unfused: pad, transform, multiply, transform, cut"};
    for (int open = 0; open < 2; open++) {
        const ryi_spectral_spec spec = line_of(16, open ? 8 : 16);
        ryi_spectral_plan *plan;
        assert_ok(ryi_spectral_create_variant(&ryi_spectral_padded, test_rt->device, &spec, 0, &plan));
        assert_string_equal(plan->text, texts[open]);
        ryi_spectral_destroy(plan);
    }
}

/* The padded route for even lengths, in variants of which all but one dawdle. */
enum { VARIANTS = 3, BRISK_VARIANT = 2 };
static int rigged_runs;

static bool takes_even(const ryi_device *device, const ryi_spectral_spec *spec)
{
    (void)device;
    return spec->dims[RYI_FFT_DIMS - 1].length % 2 == 0;
}

static ry_status run_rigged(ryi_spectral_plan *plan, const ryi_spectral_arrays *arrays, ry_stream stream)
{
    rigged_runs++;
    if (plan->variant != BRISK_VARIANT)
        nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    return ryi_spectral_padded.run(plan, arrays, stream);
}

/* Returns -1 for the padded route itself. */
static int variant_chosen(int64_t length, double tune_seconds)
{
    ryi_spectral_ops rigged = ryi_spectral_padded;
    rigged.variants = VARIANTS;
    rigged.takes = takes_even;
    rigged.run = run_rigged;
    ryi_device *device = test_rt->device;
    const ryi_backend *original = device->backend;
    ryi_backend backend = *original;
    backend.spectral = &rigged;
    const ryi_spectral_spec spec = line_of(length, length);
    ryi_spectral_plan *plan;
    device->backend = &backend;
    const ry_status status = ryi_spectral_create(device, &spec, tune_seconds, &plan);
    device->backend = original;
    assert_ok(status);
    const int variant = plan->ops == &rigged ? plan->variant : -1;
    ryi_spectral_destroy(plan);
    return variant;
}

static void a_search_is_remembered_and_not_repeated(void **state)
{
    (void)state;
    if (!can_transform(RY_DEVICE))
        skip();
    /* A model of which the cache knows nothing. */
    snprintf(test_rt->device->model, sizeof test_rt->device->model, "rigged %ld %ld", (long)getpid(),
             (long)time(NULL));
    rigged_runs = 0;
    assert_int_equal(variant_chosen(15, 60), -1);
    assert_int_equal(variant_chosen(16, 0), 0);
    assert_int_equal(rigged_runs, 0);
    assert_int_equal(variant_chosen(16, 1e-9), 0);
    assert_int_equal(variant_chosen(16, 60), BRISK_VARIANT);
    rigged_runs = 0;
    assert_int_equal(variant_chosen(16, 0), BRISK_VARIANT);
    assert_int_equal(variant_chosen(16, 60), BRISK_VARIANT);
    assert_int_equal(variant_chosen(18, 0), 0);
    assert_int_equal(rigged_runs, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_padded_route_matches_a_direct_dft),
                                       cmocka_unit_test(the_padded_route_copies_only_to_pad),
                                       cmocka_unit_test(a_search_is_remembered_and_not_repeated)};
    return run_on_backends(tests);
}
