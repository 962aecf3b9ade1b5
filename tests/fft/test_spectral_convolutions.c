/* The back end's own convolutions of random small specs. */
#include "tests/fft/spectral_check.h"

static void convolutions_match_a_direct_dft(void **state)
{
    (void)state;
    spectral_check_random(spectral_own_table(), RYI_CONVOLVE,
                          ry_get_backend(test_rt) == RY_BACKEND_CPU ? 300 : 44, 6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(convolutions_match_a_direct_dft)};
    return run_on_backends(tests);
}
