/* The arithmetic and the tiling of emulated products, with no GPU. */
#include "backend/cuda/emulation.h"
#include "backend/cuda/emulation_tiling.h"
#include "backend/cuda/moduli.h"
#include "base/type.h"
#include "tests/support/compiles.h"

__extension__ typedef __int128 exact;

static const ry_type TYPES[] = {RY_F32, RY_F64, RY_CF32, RY_CF64};

typedef struct trial {
    ryi_moduli moduli;
    bool single;
    int parts;
    int64_t sums[RYI_MOST_MODULI][2];
    exact expected[2];
} trial;

static trial begin(ry_type type)
{
    return (trial){ryi_moduli_for(type), ryi_type(type)->real == RY_F32,
                   .parts = ryi_type(type)->is_complex ? 2 : 1};
}

static int residue_of(const trial *t, int index, int channel, const int64_t x[2])
{
    const ryi_modulus *modulus = &t->moduli.list[index];
    int32_t folded[2] = {0};
    for (int part = 0; part < t->parts; part++)
        folded[part] = ryi_fold(modulus, t->single, part, (uint64_t)x[part] + ryi_residue_offset(t->single));
    return (int8_t)ryi_residue(modulus, channel == 0 ? folded[0] + folded[1] : folded[0] - folded[1]);
}

static void add_terms(trial *t, const int64_t a[2], const int64_t b[2], int64_t count)
{
    t->expected[0] += ((exact)a[0] * b[0] - (exact)a[1] * b[1]) * count;
    t->expected[1] += ((exact)a[0] * b[1] + (exact)a[1] * b[0]) * count;
    for (int i = 0; i < t->moduli.count; i++)
        for (int channel = 0; channel < t->parts; channel++)
            t->sums[i][channel] += count * residue_of(t, i, channel, a) * residue_of(t, i, channel, b);
}

/* Exact if the result fits a double, and otherwise within one place. */
static void assert_rebuilt(const trial *t)
{
    for (int part = 0; part < t->parts; part++) {
        ryi_rebuilt rebuilt = {0};
        for (int i = 0; i < t->moduli.count; i++) {
            const int64_t sum = part == 0 ? t->sums[i][0] + t->sums[i][1] : t->sums[i][0] - t->sums[i][1];
            assert_true(sum == (int32_t)sum);
            ryi_rebuild_add(&t->moduli.list[i], part, (int32_t)sum, &rebuilt);
        }
        const double found = ryi_rebuild(&t->moduli, t->single, rebuilt),
                     expected = (double)t->expected[part];
        assert_true(found == expected ||
                    ((exact)expected != t->expected[part] && nextafter(found, expected) == expected));
    }
}

static void residues_are_the_nearest_to_zero(void **state)
{
    (void)state;
    for (int is_complex = 0; is_complex < 2; is_complex++) {
        const ryi_moduli moduli = ryi_moduli_for(is_complex ? RY_CF64 : RY_F64);
        for (const ryi_modulus *modulus = moduli.list; modulus < moduli.list + moduli.count; modulus++) {
            bool right = true;
            for (int32_t folded = -(1 << 19); folded <= 1 << 19; folded++) {
                const int8_t residue = (int8_t)ryi_residue(modulus, folded);
                right &= (folded - residue) % modulus->value == 0 && 2 * abs((int)residue) <= modulus->value;
            }
            assert_true(right);
        }
    }
}

static void random_dot_products_are_rebuilt(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 4000; round++) {
        trial t = begin(TYPES[round % 4]);
        const int64_t terms = 1 + test_random_below(&seed, 40);
        const double size =
            ldexp(t.moduli.radius / sqrt((double)(terms * t.parts)), -(int)test_random_below(&seed, 3) * 12);
        for (int term = 0; term < terms; term++) {
            int64_t x[2][2] = {0};
            for (int i = 0; i < 2 * t.parts; i++)
                x[i % 2][i / 2] = (int64_t)(size * test_random_real(&seed));
            add_terms(&t, x[0], x[1], 1);
        }
        assert_rebuilt(&t);
    }
}

/* Parallel vectors of the largest norm, as one term or the most, reach the ends of the range. */
static void the_largest_products_are_rebuilt(void **state)
{
    (void)state;
    uint64_t seed = 2;
    for (int round = 0; round < 4000; round++) {
        trial t = begin(TYPES[round % 4]);
        const int64_t terms = round / 4 % 2 ? RYI_MOST_RESIDUE_TERMS : 1;
        const int64_t size = (int64_t)(t.moduli.radius / sqrt((double)terms)) + 1;
        int64_t x[2][2] = {0};
        for (int side = 0; side < 2; side++)
            x[side][test_random_below(&seed, t.parts)] =
                (size - test_random_below(&seed, 256)) * (test_random(&seed) % 2 ? 1 : -1);
        add_terms(&t, x[0], x[1], terms);
        assert_rebuilt(&t);
    }
}

static ryi_product product_of(ry_type type, int64_t m, int64_t n, int64_t k, size_t limit)
{
    return (ryi_product){m, n, k, 1, .d.type = type, .accumulator = type, .workspace_limit = limit};
}

static void tiles_keep_to_the_limit(void **state)
{
    (void)state;
    uint64_t seed = 3;
    int fitted = 0;
    for (int round = 0; round < 400; round++) {
        int64_t extents[3];
        for (int i = 0; i < 3; i++)
            extents[i] = 1 + test_random_below(&seed, 16 << test_random_below(&seed, 16));
        const ryi_product product = product_of(TYPES[round % 4], extents[0], extents[1], extents[2],
                                               (size_t)1 << (16 + test_random_below(&seed, 20)));
        ryi_emulation_tiling tiling;
        if (!ryi_emulation_tile(&product, &tiling))
            continue;
        fitted++;
        assert_in_range(tiling.product.end, tiling.guard.end, product.workspace_limit);
        assert_in_range(tiling.terms, 1, RYI_MOST_RESIDUE_TERMS);
        assert_in_range(product.k, (tiling.chunks - 1) * tiling.terms + 1, tiling.chunks * tiling.terms);
    }
    assert_in_range(fitted, 200, 399);
}

static void only_large_products_count_as_faster(void **state)
{
    (void)state;
    for (size_t i = 0; i < 3 * COUNT(TYPES); i++) {
        static const int64_t shapes[3][3] = {{16384, 16384, 16384}, {256, 256, 256}, {16384, 16384, 64}};
        const int64_t *shape = shapes[i % 3];
        const ryi_product product = product_of(TYPES[i / 3], shape[0], shape[1], shape[2], (size_t)8 << 30);
        ryi_emulation_tiling tiling;
        assert_true(ryi_emulation_tile(&product, &tiling));
        assert_int_equal(tiling.is_faster, i % 3 == 0);
    }
}

static void the_kernels_compile(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT(TYPES); i++) {
        char prelude[RYI_EMULATION_PRELUDE_BYTES];
        ryi_emulation_prelude(&(ryi_product){.d.type = TYPES[i], .device_scalars = i % 3 == 0}, prelude);
        assert_compiles((ryi_source){"emulation.cu", prelude}, i % 2 ? 90 : 75);
    }
    assert_compiles((ryi_source){"branch.cu", ""}, 90);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(residues_are_the_nearest_to_zero),
                                       cmocka_unit_test(random_dot_products_are_rebuilt),
                                       cmocka_unit_test(the_largest_products_are_rebuilt),
                                       cmocka_unit_test(tiles_keep_to_the_limit),
                                       cmocka_unit_test(only_large_products_count_as_faster),
                                       cmocka_unit_test(the_kernels_compile)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
