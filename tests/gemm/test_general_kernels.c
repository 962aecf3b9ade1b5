/* The general kernels compile for every type. Needs NVRTC, but no GPU. */
#include "backend/cuda/general.h"
#include "gemm/config.h"
#include "tests/gemm/numbers.h"
#include "tests/support/compiles.h"

static void compile(const ry_gemm_config *config, int architecture)
{
    if (ryi_compiler_load(CUDA_VERSION) == RY_ERR_UNSUPPORTED)
        skip();
    ryi_gemm_description description;
    ryi_general g;
    char prelude[RYI_GENERAL_PRELUDE_BYTES];
    assert_ok(ryi_gemm_describe(config, &description));
    assert_ok(ryi_cuda_general_describe(&description.product, 132, &g));
    assert_compiles(ryi_cuda_general_source(&g, prelude), architecture);
}

static void every_type_compiles(void **state)
{
    (void)state;
    for (int i = 0; i < NUMBER_TYPES; i++) {
        const number_type *type = &number_types[i];
        const ry_gemm_config config = {sizeof config,
                                       i % 3 == 0 ? RY_GEMM_ARRAY : RY_GEMM_BATCHED,
                                       i % 2 != 0 ? type->twin : type->real,
                                       .a.layout = (ry_layout)(i % RY_LAYOUT_INVALID),
                                       .b.conjugate = true,
                                       .m = 3,
                                       .n = 5,
                                       .k = 7,
                                       .batch = 2,
                                       .xor_form = type->real == RY_B1};
        compile(&config, i % 2 != 0 ? 75 : 90);
    }
}

static void the_largest_tile_compiles(void **state)
{
    (void)state;
    compile(&(ry_gemm_config){sizeof(ry_gemm_config), RY_GEMM_PLANAR, RY_CF64, .m = 99, .n = 99, .k = 99,
                              .split_k = RY_SPLIT_K_SERIAL},
            90);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_type_compiles),
                                       cmocka_unit_test(the_largest_tile_compiles)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
