/* The kernels that move arrays compile. Needs NVRTC, but no GPU. */
#include "tests/support/compiles.h"

static void the_kernel_compiles(void **state)
{
    (void)state;
    if (ryi_compiler_load(CUDA_VERSION) == RY_ERR_UNSUPPORTED)
        skip();
    static const int architectures[] = {75, 90};
    static const ryi_source sources[] = {{.file = "pack.cu", .prelude = ""},
                                         {.file = "runs.cu", .prelude = ""},
                                         {.file = "fft.cu", .prelude = ""}};
    for (size_t i = 0; i < COUNT(sources) * COUNT(architectures); i++)
        assert_compiles(sources[i % COUNT(sources)], architectures[i / COUNT(sources)]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_kernel_compiles)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
