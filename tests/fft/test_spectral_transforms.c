/* The back end's own transforms of random small specs. */
#include "tests/fft/spectral_check.h"

static void forward_matches_a_direct_dft(void **state)
{
    (void)state;
    spectral_check_random(spectral_own_table(), RYI_TO_SPECTRUM,
                          ry_get_backend(test_rt) == RY_BACKEND_CPU ? 200 : 22, 4);
}

static void backward_matches_a_direct_dft(void **state)
{
    (void)state;
    spectral_check_random(spectral_own_table(), RYI_TO_GRID,
                          ry_get_backend(test_rt) == RY_BACKEND_CPU ? 200 : 22, 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(forward_matches_a_direct_dft),
                                       cmocka_unit_test(backward_matches_a_direct_dft)};
    return run_on_backends(tests);
}
