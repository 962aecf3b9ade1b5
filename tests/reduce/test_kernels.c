/* Every kind of reduction kernel compiles. Needs NVRTC, but no GPU. */
#include "backend/cuda/pair_tiling.h"
#include "backend/cuda/reduce_source.h"
#include "reduce/parser.h"
#include "tests/support/compiles.h"

#include <stdlib.h>
#include <string.h>

static ryi_program program;
static ryi_names names;

static void compile(const ry_reduce_config *config, ryi_delivery delivery, int architecture)
{
    char *prelude;
    memset(&program, 0, sizeof program);
    assert_ok(ryi_program_parse(config, &program, &names));
    assert_ok(ryi_reduce_prelude(&program, delivery, ryi_block_shape_of(&program, 0), &prelude));
    assert_null(strstr(prelude, "mine"));
    assert_compiles((ryi_source){"reduce.cu", prelude}, architecture);
    free(prelude);
}

static void block_dots_compile(void **state)
{
    (void)state;
    if (ryi_compiler_load(CUDA_VERSION) == RY_ERR_UNSUPPORTED)
        skip();
    static const struct {
        ry_type type;
        ryi_block_size size;
        bool fast;
        int architecture;
    } cases[] = {{RY_F32, {3, 11}, false, 90},
                 {RY_CF64, {2, 1}, false, 75},
                 {RY_F64, {2, 2}, true, 75},
                 {RY_CF32, {9, 3}, true, 80},
                 {RY_CF64, {40, 17}, true, 90}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        const ryi_pair_tiling tiling =
            ryi_pair_tiling_of(cases[i].type, cases[i].size.rows, cases[i].size.columns, !cases[i].fast, 0);
        assert_compiles((ryi_source){"block_dot.cu", tiling.prelude}, cases[i].architecture);
    }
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
        compile(&configs[i], i < 3 ? RYI_RESULTS_OF_TEAM : RYI_RESULTS_ON_DEVICE, i % 2 != 0 ? 90 : 75);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(kernels_compile_without_the_user_s_text),
                                       cmocka_unit_test(block_dots_compile)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
