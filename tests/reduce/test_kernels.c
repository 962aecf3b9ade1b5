/* Every kind of reduction kernel compiles. Needs NVRTC, but no GPU. */
#include "backend/cuda/compile.h"
#include "backend/cuda/reduce_source.h"
#include "base/options.h"
#include "reduce/parser.h"
#include "tests/support/support.h"

#include <cuda.h>
#include <stdlib.h>
#include <string.h>

static void compile(const ry_reduce_config *config, ryi_delivery delivery, int architecture)
{
    static ryi_program program;
    ryi_names names = {0};
    ry_options options;
    char *prelude;
    void *image;
    memset(&program, 0, sizeof program);
    assert_ok(ryi_program_parse(config, &program, &names));
    assert_ok(ryi_reduce_prelude(&program, delivery, ryi_block_shape_of(&program), &prelude));
    assert_null(strstr(prelude, "mine"));
    assert_ok(ryi_options_resolve(NULL, &options));
    assert_ok(ryi_compile(&options, &(ryi_source){"reduce.cu", prelude}, architecture, CUDA_VERSION, &image));
    assert_memory_equal(image, "\177ELF", 4);
    ryi_options_release(&options);
    free(image);
    free(prelude);
}

static void kernels_compile_without_the_user_s_text(void **state)
{
    (void)state;
    if (ryi_compiler_load(CUDA_VERSION) == RY_ERR_UNSUPPORTED)
        skip();
    static const ry_type mixed[] = {RY_CFIX16, RY_FIX8, RY_CF32}, wide[] = {RY_CF64, RY_FIX16, RY_CFIX8};
    static const char everything[] =
        "mine += b*z/y; y = sqrt(abs(mine)); z = a > 0 ? conj(z) : 1; # mine\n"
        "s = mean(site(mine)); t = norm(z)/a; u = atmax(y, im(z)); v = argmin(y)";
    const ry_reduce_config configs[] = {
        {.program = "s = sum(mine*y)", .vectors = "mine y", .type = RY_F64},
        {.program = "mine = 0", .vectors = "mine", .type = RY_CF32},
        {.program = everything, "mine y z", "a, complex b", .types = mixed, .site = 12, .device_scalars = 1},
        {.program = everything, "mine y z", "a, complex b", .types = wide, .site = 3, .fast = true},
    };
    for (size_t i = 0; i < COUNT(configs); i++) {
        compile(&configs[i], RYI_PARTIAL_TO_HOST, i % 2 != 0 ? 75 : 90);
        compile(&configs[i], RYI_RESULTS_ON_DEVICE, i % 2 != 0 ? 90 : 75);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(kernels_compile_without_the_user_s_text)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
