/* The back end's own spectral table at the sizes that programs use. */
#include "runtime/runtime.h"
#include "tests/fft/spectral_check.h"

/* clang-format off */
#define BATCH(n)     {0, (n), (n), .shares_multiplier = true}
#define VARYING(n)   {0, (n), .modes = (n)}
#define FULL(n)      {(n), (n), .modes = (n)}
#define OPEN(n)      {(n), (n) / 2, .modes = (n)}
#define DEALIASED(n) {(n), (n), .modes = 2 * (n) / 3}
/* clang-format on */

typedef struct size_case {
    ryi_spectral_kind kind;
    ry_type grid;
    ryi_spectral_dim dims[RYI_FFT_DIMS]; /* They become the last ones. */
} size_case;

static const size_case lines[] = {
    {RYI_CONVOLVE, RY_CF32, {BATCH(37), FULL(128)}},
    {RYI_CONVOLVE, RY_F64, {BATCH(9), OPEN(200)}},
    {RYI_CONVOLVE, RY_CF64, {FULL(270), VARYING(35)}},
    {RYI_CONVOLVE, RY_F32, {VARYING(5), FULL(384)}},
    {RYI_CONVOLVE, RY_CF32, {BATCH(2), OPEN(1024), VARYING(19)}},
    {RYI_CONVOLVE, RY_F64, {BATCH(3), FULL(4096)}},
    {RYI_CONVOLVE, RY_CF64, {OPEN(4096), VARYING(9)}},
    {RYI_CONVOLVE, RY_F32, {BATCH(3), FULL(101)}},
    {RYI_CONVOLVE, RY_CF32, {BATCH(2), FULL(1 << 16)}},
    {RYI_CONVOLVE, RY_F64, {OPEN(1 << 20)}},
    {RYI_TO_SPECTRUM, RY_CF32, {FULL(1 << 20)}},
    {RYI_TO_SPECTRUM, RY_F32, {VARYING(33), DEALIASED(512)}},
    {RYI_TO_GRID, RY_CF64, {DEALIASED(256), VARYING(21)}},
    {RYI_TO_GRID, RY_F64, {VARYING(7), FULL(2187)}},
};

static const size_case planes[] = {
    {RYI_CONVOLVE, RY_F32, {FULL(1024), FULL(1024)}},
    {RYI_CONVOLVE, RY_CF64, {BATCH(2), FULL(270), FULL(200)}},
    {RYI_CONVOLVE, RY_F64, {OPEN(512), OPEN(768)}},
    {RYI_CONVOLVE, RY_CF32, {OPEN(4096), FULL(128)}},
    {RYI_CONVOLVE, RY_F64, {FULL(101), OPEN(256)}},
    {RYI_TO_SPECTRUM, RY_F64, {DEALIASED(384), DEALIASED(384)}},
    {RYI_TO_GRID, RY_F32, {VARYING(3), DEALIASED(270), DEALIASED(512)}},
};

static const size_case volumes[] = {
    {RYI_CONVOLVE, RY_F32, {FULL(128), FULL(128), FULL(128)}},
    {RYI_CONVOLVE, RY_CF32, {FULL(64), FULL(128), FULL(128)}},
    {RYI_CONVOLVE, RY_F64, {OPEN(128), OPEN(128), OPEN(128)}},
    {RYI_CONVOLVE, RY_CF64, {OPEN(256), OPEN(40), OPEN(54)}},
    {RYI_CONVOLVE, RY_F64, {FULL(12), FULL(200), FULL(270)}},
    {RYI_CONVOLVE, RY_CF32, {FULL(384), OPEN(14), FULL(200)}},
    {RYI_CONVOLVE, RY_F32, {BATCH(2), OPEN(20), FULL(49), OPEN(512)}},
    {RYI_TO_SPECTRUM, RY_F64, {VARYING(2), DEALIASED(48), DEALIASED(96), DEALIASED(96)}},
    {RYI_TO_SPECTRUM, RY_CF32, {FULL(10), FULL(256), FULL(256)}},
    {RYI_TO_GRID, RY_F32, {DEALIASED(96), DEALIASED(96), DEALIASED(128)}},
    {RYI_TO_GRID, RY_CF64, {FULL(200), DEALIASED(45), FULL(63)}},
};

static ryi_spectral_spec spec_of(const size_case *c, bool real_multiplier)
{
    ryi_spectral_spec spec = {c->grid == RY_F32 || c->grid == RY_CF32 ? RY_CF32 : RY_CF64, c->kind,
                              c->grid == RY_F32 || c->grid == RY_F64,
                              real_multiplier && c->kind == RYI_CONVOLVE, .scale = 0.01};
    int unused = RYI_FFT_DIMS;
    while (unused > 0 && c->dims[RYI_FFT_DIMS - unused].points != 0)
        unused--;
    for (int dim = 0; dim < RYI_FFT_DIMS; dim++)
        spec.dims[dim] = dim < unused ? (ryi_spectral_dim)VARYING(1) : c->dims[dim - unused];
    spectral_pack(&spec);
    return spec;
}

static void check_cases(const size_case *cases, int count)
{
    const ryi_spectral_ops *ops = spectral_own_table();
    uint64_t seed = 7;
    int taken = 0;
    for (int i = 0; i < count; i++) {
        const ryi_spectral_spec spec = spec_of(&cases[i], i % 3 == 0);
        if (ops->takes(test_rt->device, &spec))
            spectral_check(ops, test_rt->device, &spec, taken++ % ops->variants, &seed);
        else
            print_message("case %d is left to the padded route\n", i);
    }
    assert_true(taken > 0);
}

static void lines_match(void **state)
{
    (void)state;
    check_cases(lines, COUNT(lines));
}

static void planes_match(void **state)
{
    (void)state;
    check_cases(planes, COUNT(planes));
}

static void volumes_match(void **state)
{
    (void)state;
    check_cases(volumes, COUNT(volumes));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(lines_match), cmocka_unit_test(planes_match),
                                       cmocka_unit_test(volumes_match)};
    return run_on_backends(tests);
}
