/* The kernels that move arrays compile. Needs NVRTC, but no GPU. */
#include "backend/cuda/compile.h"
#include "base/options.h"
#include "tests/support/support.h"

#include <cuda.h>
#include <stdlib.h>

static void the_kernel_compiles(void **state)
{
    (void)state;
    if (ryi_compiler_load(CUDA_VERSION) == RY_ERR_UNSUPPORTED)
        skip();
    static const int architectures[] = {75, 90};
    static const ryi_source sources[] = {{.file = "pack.cu", .prelude = ""},
                                         {.file = "fft.cu", .prelude = ""}};
    ry_options options;
    assert_ok(ryi_options_resolve(NULL, &options));
    for (size_t i = 0; i < 2 * COUNT(architectures); i++) {
        void *image;
        assert_ok(ryi_compile(&options, &sources[i % 2], architectures[i / 2], CUDA_VERSION, &image));
        assert_memory_equal(image, "\177ELF", 4);
        free(image);
    }
    ryi_options_release(&options);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_kernel_compiles)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
