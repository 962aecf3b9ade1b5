/* Emulated products of easy and hard inputs keep their bound, with at most twice the error of cuBLAS. */
#include "tests/gemm/emulated.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { M = 384, N = 320, K = 4096, LARGE = 4096, SAMPLES = 4096 };

/* Marsaglia's polar method. */
static double complex normal_pair(uint64_t *state)
{
    for (;;) {
        const double x = test_random_real(state), y = test_random_real(state), square = x * x + y * y;
        if (square > 0 && square < 1)
            return CMPLX(x, y) * sqrt(-2 * log(square) / square);
    }
}

static double complex gaussian(spot *at)
{
    return normal_pair(&at->random);
}

static double complex spread(spot *at, double phi)
{
    const double complex value = gaussian(at);
    return value * exp(phi * creal(gaussian(at)));
}

static double complex spread_half(spot *at)
{
    return spread(at, 0.5);
}

static double complex spread_1(spot *at)
{
    return spread(at, 1);
}

static double complex spread_2(spot *at)
{
    return spread(at, 2);
}

static double complex spread_4(spot *at)
{
    return spread(at, 4);
}

/* Vectors with norms near 1, against their own conjugates. */
static double complex gram(spot *at)
{
    const double complex value = normal_pair(&at->twin) / sqrt((double)at->terms * (at->is_complex ? 2 : 1));
    return at->side == A ? conj(value) : value;
}

static double complex gram_near_axes(spot *at)
{
    return (at->term == at->line) + 1e-4 * gram(at);
}

static double complex scaled_lines(spot *at)
{
    const int most = at->single ? 50 : 380;
    return gaussian(at) * ldexp(1, (int)(at->line_seed % (uint64_t)(2 * most + 1)) - most);
}

/* One element of each line holds most of its norm, and meets a small one. */
static double complex one_outlier(spot *at)
{
    return gaussian(at) * (at->term > B ? 1 : at->term == at->side ? 0x1p24 : 0x1p-24);
}

static double complex triangular(spot *at)
{
    return at->term <= at->line * (at->terms / M) ? gaussian(at) : 0;
}

static double complex sparse(spot *at)
{
    return test_random_below(&at->random, 50) == 0 ? gaussian(at) : 0;
}

static double complex half_zeros(spot *at)
{
    return test_random_below(&at->random, 2) == 0 ? gaussian(at) : 0;
}

static double complex zero_lines(spot *at)
{
    return at->line % 5 == 0 ? 0 : gaussian(at);
}

static double complex small_integers(spot *at)
{
    const double real = (double)test_random_below(&at->random, 31) - 15;
    return CMPLX(real, (double)test_random_below(&at->random, 31) - 15);
}

static double complex infinities(spot *at)
{
    return at->side == A && at->line % 97 == 5 && at->term % 3000 == 7 * at->line ? INFINITY : gaussian(at);
}

static double complex one_nan(spot *at)
{
    return at->side == B && at->line == N - 1 && at->term == at->terms - 1 ? NAN : gaussian(at);
}

/* Their product is a NaN. */
static double complex infinity_and_zeros(spot *at)
{
    return at->side == B ? 0 : at->line == 3 && at->term == 9 ? -INFINITY : gaussian(at);
}

static double complex denormal_by_huge(spot *at)
{
    return gaussian(at) * (at->side == A ? at->single ? 0x1p-135 : 0x1p-1040
                           : at->single  ? 0x1p120
                                         : 0x1p1000);
}

static double complex denormal_results(spot *at)
{
    return gaussian(at) * (at->single ? 0x1p-70 : 0x1p-520);
}

static double complex huge_results(spot *at)
{
    return gaussian(at) * (at->single ? 0x1p56 : 0x1p504);
}

/* In double precision, these two have norms just inside the range that is emulated. */
static double complex large_norms(spot *at)
{
    return gaussian(at) * (at->single ? 0x1p40 : 0x1p393);
}

static double complex small_norms(spot *at)
{
    return gaussian(at) * (at->single ? 0x1p-40 : 0x1p-405);
}

/* The terms cancel as they come, so a native sum's roundings stay small. */
static double complex smooth_by_fourier(spot *at)
{
    const double x = ((double)at->term + 0.5) / (double)at->terms, line = (double)at->line;
    return at->side == A ? CMPLX(1 + sin(x * (3 + line)) / 2, 1 + cos(x * (2 + line)) / 2)
                         : cexp(I * M_PI * x * (11 * line + 241));
}

static double complex offset_by_signs(spot *at)
{
    return at->side == A ? CMPLX(1.2, 1.2) + 0.01 * gaussian(at) : at->term % 2 == 0 ? 1 : -1;
}

static double complex nearly_real(spot *at)
{
    const double complex value = gaussian(at);
    return CMPLX(creal(value), 1e-20 * cimag(value));
}

typedef struct input {
    const char *name;
    source *make;
    verdict in_single, in_double;
} input;

static const input INPUTS[] = {{"Gaussian", gaussian, ACCEPTED, ACCEPTED},
                               {"phi = 0.5", spread_half, ACCEPTED, EITHER},
                               {"phi = 1", spread_1, EITHER, EITHER},
                               {"phi = 2", spread_2, EITHER, EITHER},
                               {"phi = 4", spread_4, REFUSED, REFUSED},
                               {"Gram, norms near 1", gram, ACCEPTED, ACCEPTED},
                               {"Gram, near the axes", gram_near_axes, REFUSED, REFUSED},
                               {"Scaled lines", scaled_lines, ACCEPTED, ACCEPTED},
                               {"Large meets small", opposed, REFUSED, REFUSED},
                               {"One outlier a line", one_outlier, REFUSED, REFUSED},
                               {"Triangular", triangular, EITHER, EITHER},
                               {"2% not zero", sparse, REFUSED, REFUSED},
                               {"50% not zero", half_zeros, EITHER, EITHER},
                               {"Zero lines", zero_lines, ACCEPTED, ACCEPTED},
                               {"Smooth by Fourier", smooth_by_fourier, ACCEPTED, ACCEPTED},
                               {"Offset by signs", offset_by_signs, ACCEPTED, ACCEPTED},
                               {"Nearly real", nearly_real, ACCEPTED, ACCEPTED},
                               {"Small integers", small_integers, ACCEPTED, ACCEPTED},
                               {"Infinities", infinities, REFUSED, REFUSED},
                               {"One NaN", one_nan, REFUSED, REFUSED},
                               {"Infinity by zeros", infinity_and_zeros, REFUSED, REFUSED},
                               {"Denormal by huge", denormal_by_huge, ACCEPTED, REFUSED},
                               {"Denormal results", denormal_results, ACCEPTED, REFUSED},
                               {"Huge results", huge_results, ACCEPTED, REFUSED},
                               {"Large norms", large_norms, ACCEPTED, ACCEPTED},
                               {"Small norms", small_norms, ACCEPTED, ACCEPTED}};

static bool parts_agree(long double x, long double y, long double allowed)
{
    return x == y || (isnan(x) && isnan(y)) || (isfinite(x) && isfinite(y) && fabsl(x - y) <= allowed);
}

/* Covers the entries that the sample leaves out, more loosely. */
static bool agrees_everywhere(const product *p, const char *native, bool exactly)
{
    const operand *a = &p->x[A], *b = &p->x[B];
    const long double k = (long double)p->config.k, u = unit_roundoff(p->config.type);
    const long double least = u > 0x1p-53 ? 0x1p-149L : 0x1p-1074L;
    int64_t differences = 0, first = INT64_MAX;
#pragma omp parallel for reduction(+ : differences) reduction(min : first)
    for (int64_t column = 0; column < b->lines; column++)
        for (int64_t row = 0; row < a->lines; row++) {
            const exact x = product_entry(p, p->x[D].image, row, column),
                        y = product_entry(p, native, row, column);
            const long double norms =
                (long double)a->norms[row] / a->gains[row] * b->norms[column] / b->gains[column];
            const long double allowed = exactly ? 0 : 4 * sqrtl(k) * u * norms + k * least;
            if (parts_agree(creall(x), creall(y), allowed) && parts_agree(cimagl(x), cimagl(y), allowed))
                continue;
            if (differences++ == 0)
                first = column * a->lines + row;
        }
    if (differences == 0)
        return true;
    const int64_t row = first % a->lines, column = first / a->lines;
    const exact x = product_entry(p, p->x[D].image, row, column), y = product_entry(p, native, row, column);
    return complain(
        p, "%" PRId64 " entries differ from %s's: (%" PRId64 ", %" PRId64 ") is %Lg%+Lgi, not %Lg%+Lgi",
        differences, NATIVE, row, column, creall(x), cimagl(x), creall(y), cimagl(y));
}

/* plans[0] is the native one. Prints a row of the manual's table. */
static bool compare(product *p, ry_gemm_plan *const plans[2], const input *in, verdict expected)
{
    errors native = {0}, found = {0};
    p->name = in->name;
    product_fill(p, in->make, 1);
    bool right = product_run(p, plans[0]) && product_judge(p, plans[0], REFUSED, &native);
    char *native_image = memcpy(test_malloc(p->x[D].bytes), p->x[D].image, p->x[D].bytes);
    right &= product_run(p, plans[1]) && product_judge(p, plans[1], expected, &found);
    printf("| %-19s | %-4s | %4" PRId64 " | %-8s | %8.3g | %8.3g | %8.3g | %8.3g |\n", in->name,
           ry_type_name(p->config.type, false), p->config.m, found.ran != NULL ? found.ran : "nothing",
           found.largest, found.rms, native.largest, native.rms);
    fflush(stdout);
    if (!(found.largest <= 2 * native.largest && found.rms <= 2 * native.rms))
        right = complain(p, "the error is more than twice %s's", NATIVE);
    const bool integers = in->make == small_integers;
    if (integers && found.largest != 0)
        right = complain(p, "it is not exact");
    right &= agrees_everywhere(p, native_image, integers);
    test_free(native_image);
    return right;
}

/* Returns the number of inputs that failed. */
static int compare_inputs(product p, size_t count)
{
    p.samples = p.config.m + SAMPLES;
    product_open(&p);
    product native = p;
    native.config.operation = NATIVE;
    native.config.emulate = 0;
    ry_gemm_plan *const plans[] = {product_plan(&native), product_plan(&p)};
    ry_gemm_operation chosen = RY_GEMM_OPERATION_INIT;
    const bool planned = plans[0] != NULL && plans[1] != NULL && ry_gemm_chosen(plans[1], &chosen) == RY_OK;
    int failures = !planned;
    for (const input *in = INPUTS; planned && in < INPUTS + count; in++) {
        const bool unmixed =
            in->make == nearly_real && (p.config.type == RY_CF32 || p.config.type == RY_CF64);
        const verdict of_guard = unmixed                                  ? REFUSED
                                 : unit_roundoff(p.config.type) > 0x1p-53 ? in->in_single
                                                                          : in->in_double;
        failures += !compare(&p, plans, in, strcmp(chosen.name, EMULATED) == 0 ? of_guard : REFUSED);
    }
    ry_gemm_destroy(plans[0]);
    ry_gemm_destroy(plans[1]);
    product_close(&p);
    return failures;
}

static void every_input_is_as_exact_as_the_native_product(void **state)
{
    (void)state;
    need_emulation();
    printf(
        "Errors in units of u |A||B|:\n| Input | Type | m | Ran | Largest | RMS | Largest, %s | RMS, %s |\n",
        NATIVE, NATIVE);
    int failures = 0;
    for (size_t i = 0; i < COUNT(TYPES); i++)
        failures += compare_inputs(product_of("every input", TYPES[i], M, N, K), COUNT(INPUTS));
    assert_int_equal(failures, 0);
}

/* Whether emulation is chosen depends on the GPU. */
static void large_products_need_only_the_switch(void **state)
{
    (void)state;
    need_emulation();
    int failures = 0;
    for (size_t i = 0; i < COUNT(TYPES); i++) {
        product p = product_of("the switch", TYPES[i], LARGE, LARGE, LARGE);
        p.config.operation = NULL;
        p.config.emulate = 1;
        failures += compare_inputs(p, 1);
    }
    assert_int_equal(failures, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_input_is_as_exact_as_the_native_product),
                                       cmocka_unit_test(large_products_need_only_the_switch)};
    return run_on_backends(tests);
}
