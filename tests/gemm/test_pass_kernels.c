/* The passes round cuBLAS compile. Needs NVRTC, but no GPU. */
#include "backend/cuda/passes.h"
#include "tests/support/compiles.h"

static void the_kernels_compile(void **state)
{
    (void)state;
    if (ryi_compiler_load(CUDA_VERSION) == RY_ERR_UNSUPPORTED)
        skip();
    static const struct {
        const char *file;
        ry_type input, output, accumulator, packed, sum;
        int architecture;
    } cases[] = {
        {"gemm_guards.cu", RY_CF64, RY_CF64, RY_CF64, RY_CF64, RY_CF64, 90},
        {"gemm_guards.cu", RY_BF16, RY_BF16, RY_F32, RY_BF16, RY_F32, 75},
        {"gemm_packing.cu", RY_S4, RY_S4, RY_S32, RY_S8, RY_S32, 90},
        {"gemm_packing.cu", RY_CF16, RY_CF16, RY_CF32, RY_F16, RY_F32, 90},
        {"gemm_packing.cu", RY_CU8, RY_CS64, RY_CS64, RY_F64, RY_F64, 75},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const ryi_product product = {.a.type = cases[i].input,
                                     .b.type = cases[i].input,
                                     .c.type = cases[i].output,
                                     .d.type = cases[i].output,
                                     .accumulator = cases[i].accumulator,
                                     .scalar = cases[i].accumulator};
        const ryi_pass_prelude prelude = ryi_pass_specialise(&product, cases[i].packed, cases[i].sum);
        assert_compiles((ryi_source){cases[i].file, prelude.text}, cases[i].architecture);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_kernels_compile)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
