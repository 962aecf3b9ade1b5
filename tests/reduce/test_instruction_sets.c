/* Every instruction set that this processor has gives the right bits, on any number of threads. */
#include "backend/cpu/tile/steps.h"
#include "base/size.h"
#include "reduce/engine.h"
#include "runtime/runtime.h"
#include "tests/reduce/oracle.h"

#include <math.h>
#include <stdlib.h>

static const int WIDTHS[] = {128, 256, 512};
static const ry_type TYPES[] = {RY_F32, RY_F64, RY_CF32, RY_CF64};

static const char *expected_steps(int bits)
{
    if (bits == 512 && ryi_steps_avx512() != NULL)
        return "avx512";
    return bits >= 256 && ryi_steps_avx2() != NULL ? "avx2" : "baseline";
}

/* Wider instructions get more threads. */
static void run_capped(int bits, const ry_reduce_config *config, const ryi_block_size *block,
                       ryi_pass_arguments arguments)
{
    ry_options options = test_rt->options;
    ryi_device device = *test_rt->host;
    options.vector_bits = bits;
    device.options = &options;
    device.threads = 1 + bits / 256;
    ryi_engine *engine;
    char description[RYI_PASS_TEXT_BYTES];
    assert_ok(ryi_engine_create(&device, config, block, &engine));
    assert_ok(ryi_engine_compile(engine, (ryi_pass_options){.delivery = RYI_RESULTS_ON_DEVICE}));
    engine->ops->describe(engine->pass, description);
    assert_non_null(strstr(description, expected_steps(bits)));
    assert_ok(engine->ops->start(engine->pass, &arguments));
    ryi_engine_destroy(engine);
}

enum { SITE = 6, MIXED_N = 9001 * SITE, MIXED_RESULTS = 8 };

static void run_mixed(int bits, spread kind, double *results)
{
    static const char program[] = "s = sum(x); n = norm(x); m = max(abs(x)); i = argmax(abs(x))\n"
                                  "y = y*x + 1; z = z/3 + re(y); t = sum(conj(y)*z); h = mean(site(abs2(z)))";
    static const ry_type types[] = {RY_F64, RY_CF32, RY_CFIX16};
    uint64_t seed = kind;
    test_vector x = vector_random(&seed, kind, RY_F64, MIXED_N, 1, SITE);
    test_vector y = vector_random(&seed, UNIFORM, RY_CF32, MIXED_N, 1, SITE);
    test_vector z = vector_random(&seed, UNIFORM, RY_CFIX16, MIXED_N, 1, SITE);
    run_capped(bits, &(ry_reduce_config){.program = program, "x y z", .types = types, .site = SITE}, NULL,
               (ryi_pass_arguments){MIXED_N, (void *[]){x.host, y.host, z.host},
                                    (float *[]){NULL, NULL, z.host_scales}, .results = results});
    assert_same(results[0], oracle_sum((const double *)x.host, MIXED_N));
    assert_same(results[1], oracle_norm((const double *)x.host, MIXED_N));
    vector_free(&x);
    vector_free(&y);
    vector_free(&z);
}

static void all_agree_on_updates(void **state)
{
    (void)state;
    for (spread kind = 0; kind < SPREADS; kind++) {
        double results[RYI_COUNT(WIDTHS)][MIXED_RESULTS] = {{0}};
        for (size_t w = 0; w < RYI_COUNT(WIDTHS); w++) {
            run_mixed(WIDTHS[w], kind, results[w]);
            assert_memory_equal(results[w], results[0], sizeof results[0]);
        }
    }
}

static const char *const PROGRAMS[] = {
    "s = sum(x); d = sum(conj(x)*y); r = sum(re(conj(y)*x)); q = sum(abs2(y)); n = norm(x); t = sum(x*x)",
    "m = max(maxpart(x)); i = argmax(maxpart(x)); s = sum(abs(y))",
    "m = max(abs(x)); i = argmax(abs(x)); j = argmax(re(y)); at = atmax(abs(y), re(x))",
    "y -= b*x; s = sum(conj(x)*y)",
    "x *= a; y = x*b + a*y; n = norm(y); m = max(abs(x))",
    "y = a*(x - y) - b*x; s = sum(y)",
    "y += a*x + b*y; s = sum(conj(x)*y)",
    "let old = x; x = y; y = old - a*y; s = sum(abs2(y))",
    "y = x; x = -a*y + x",
    "let old = y; y += a*x; n = norm(x - b*old); d = sum(conj(y)*(y - old)); m = max(abs(x - y))",
};

enum { RESULTS = 9, LONGEST = 8000 };

/* Runs a program on copies of x and y that are `stride` elements apart, and packs them again into `after`. */
static void run_on_copies(int bits, const char *program, const test_vector *x, const test_vector *y,
                          int64_t stride, char *after, double *results)
{
    const size_t bytes = element_bytes(x->type), n = (size_t)x->n, pitch = (size_t)stride * bytes;
    char *copies = malloc(2 * n * pitch);
    assert_non_null(copies);
    for (size_t i = 0; i < 2 * n; i++)
        memcpy(copies + i * pitch, (i < n ? x : y)->host + (i < n ? i : i - n) * bytes, bytes);
    const ry_reduce_config config = {.program = program,
                                     "x y",
                                     is_complex(x->type) ? "a, complex b" : "a, b",
                                     .type = x->type,
                                     .strides = (int64_t[]){stride, stride}};
    run_capped(bits, &config, NULL,
               (ryi_pass_arguments){x->n, (void *[]){copies, x == y ? copies : copies + n * pitch},
                                    .scalars = (const double *[]){(double[]){0.3}, (double[]){-0.7, 1.1}},
                                    .results = results});
    for (size_t i = 0; i < 2 * n; i++)
        memcpy(after + i * bytes, copies + i * pitch, bytes);
    free(copies);
}

/* Packed vectors are read and updated where they are, and strided ones through registers. */
static void compare_with_strided(const char *program, const test_vector *x, const test_vector *y)
{
    static double complex room[2][2 * LONGEST];
    const test_vector expected = {x->type, 2 * x->n, 1, 1, .host = (char *)room[0]};
    const test_vector found = {x->type, 2 * x->n, 1, 1, .host = (char *)room[1]};
    double strided[RESULTS] = {0}, packed[RESULTS] = {0};
    run_on_copies(128, program, x, y, 2, expected.host, strided);
    for (size_t w = 0; w < RYI_COUNT(WIDTHS); w++) {
        run_on_copies(WIDTHS[w], program, x, y, 1, found.host, packed);
        assert_memory_equal(packed, strided, sizeof packed);
        for (int64_t i = 0; i < found.n; i++) {
            assert_same(creal(vector_get(&found, i)), creal(vector_get(&expected, i)));
            assert_same(cimag(vector_get(&found, i)), cimag(vector_get(&expected, i)));
        }
    }
}

static void compare_programs(ry_type type, spread kind, int64_t n)
{
    uint64_t seed = (uint64_t)n + kind;
    test_vector x = vector_random(&seed, kind, type, n, 1, 1), y = vector_random(&seed, kind, type, n, 1, 1);
    for (size_t p = 0; p < RYI_COUNT(PROGRAMS); p++)
        compare_with_strided(PROGRAMS[p], &x, &y);
    compare_with_strided(PROGRAMS[1], &x, &x);
    vector_free(&x);
    vector_free(&y);
}

static void all_agree_on_vectors_used_in_place(void **state)
{
    (void)state;
    for (size_t t = 0; t < RYI_COUNT(TYPES); t++)
        for (spread kind = 0; kind < SPREADS; kind++)
            for (int64_t n = 1 + kind; n < LONGEST; n = 26 * n + 1)
                compare_programs(TYPES[t], kind, n);
}

/* The large floats cancel in the end, so a bit lost from a small one shows. */
static void compare_float_sums(int binades, int n)
{
    static float x[LONGEST];
    static double parts[2][LONGEST / 2], all[LONGEST];
    uint64_t seed = (uint64_t)n;
    test_vector random = vector_random(&seed, UNIFORM, RY_F64, n, 1, 1);
    for (int i = 0; i < n; i++) {
        const float size = 1.75F + (float)creal(vector_get(&random, i)) / 8;
        x[i] =
            i % 101 == 0 ? ldexpf(size, -binades) : (i % 103 == 0 ? 0 : (i / 2 % 2 != 0 ? 1.875F : -1.875F));
        all[i] = parts[i % 2][i / 2] = x[i];
    }
    for (size_t w = 0; w < RYI_COUNT(WIDTHS); w++)
        for (int width = 1; width <= 2; width++) {
            double sums[2];
            run_capped(
                WIDTHS[w],
                &(ry_reduce_config){.program = "s = sum(x)", "x", .type = width == 2 ? RY_CF32 : RY_F32},
                NULL, (ryi_pass_arguments){n / width, (void *[]){x}, .results = sums});
            for (int p = 0; p < width; p++)
                assert_same(sums[p], oracle_sum(width == 2 ? parts[p] : all, n / width));
        }
    vector_free(&random);
}

static void floats_add_exactly_whatever_their_range(void **state)
{
    (void)state;
    for (int binades = 18; binades <= 32; binades++)
        for (int n = 130 + binades; n < LONGEST; n = 7 * n - 50)
            compare_float_sums(binades, n);
}

static void compare_fast_block(ry_type type, ryi_block_size size)
{
    enum { N = 2500 + 3, MOST = 7 };
    test_vector vectors[2 * MOST];
    void *pointers[2 * MOST];
    uint64_t seed = (uint64_t)size.rows;
    for (int v = 0; v < size.rows + size.columns; v++) {
        vectors[v] = vector_random(&seed, UNIFORM, type, N, 1, 1);
        pointers[v] = vectors[v].host;
    }
    double exact[2 * MOST * MOST] = {0}, fast[2 * MOST * MOST] = {0};
    run_capped(128, &(ry_reduce_config){.type = type}, &size,
               (ryi_pass_arguments){N, pointers, .results = exact});
    for (size_t w = 0; w < RYI_COUNT(WIDTHS); w++) {
        run_capped(WIDTHS[w], &(ry_reduce_config){.type = type, .fast = true}, &size,
                   (ryi_pass_arguments){N, pointers, .results = fast});
        for (size_t r = 0; r < RYI_COUNT(fast); r++)
            assert_true(fabs(fast[r] - exact[r]) < 1e-10);
    }
    for (int v = 0; v < size.rows + size.columns; v++)
        vector_free(&vectors[v]);
}

static void fast_block_dots_of_ragged_sizes_are_close(void **state)
{
    (void)state;
    for (size_t t = 0; t < RYI_COUNT(TYPES); t++)
        for (int rows = 1; rows <= 7; rows += 3)
            compare_fast_block(TYPES[t], (ryi_block_size){rows, rows == 4 ? 2 : 7});
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(all_agree_on_updates),
                                       cmocka_unit_test(all_agree_on_vectors_used_in_place),
                                       cmocka_unit_test(floats_add_exactly_whatever_their_range),
                                       cmocka_unit_test(fast_block_dots_of_ragged_sizes_are_close)};
    return run_on_backends(tests);
}
