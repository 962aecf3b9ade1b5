/* What the language accepts, and what it says of the rest. */
#include "tests/reduce/oracle.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static ry_reduce_config config_of(const char *program)
{
    static const ry_type types[] = {RY_F64, RY_CF64};
    return (ry_reduce_config){sizeof(ry_reduce_config), program, "x, z",           "a, complex b",
                              .types = types,           .n = 2,  .space = RY_HOST, .local = true};
}

/* The first result, with x = {3, -4}, z = {1 + 2i, 3 + 4i}, a = 2 and b = 1e200 i. */
static double value_of(const char *program)
{
    const ry_reduce_config config = config_of(program);
    double x[] = {3, -4}, z[] = {1, 2, 3, 4}, results[RY_REDUCE_MOST_RESULTS];
    const ry_reduce_args args = {sizeof args, (void *[]){x, z},
                                 NULL,        (const double *[]){&(double){2}, (double[]){0, 1e200}},
                                 results,     NULL};
    ry_reduce *plan;
    assert_ok(ry_reduce_create(test_rt, &config, &plan));
    assert_ok(ry_reduce_run(plan, &args));
    ry_reduce_destroy(plan);
    return results[0];
}

static void programs_mean_what_they_say(void **state)
{
    (void)state;
    static const struct {
        const char *program;
        double value;
    } cases[] = {
        {"s = sum(1 + 2*x - 8/a/2)", -4},
        {"\xef\xbb\xbf X *= A # doubled\r\n\r\n\tS = SUM(\r\n x\r\n + .5e0);;", -1},
        {"x /= a\nx -= 1\rs = sum(x)", -2.5},
        {"s = sum(x >= 3) + 10*sum(x != 3) + 100*sum(x <= 3) + 1000*sum(x == 0x1p2)", 211},
        {"s = sum(x > 0 ? 1 : x > -5 ? 10 : 100)", 11},
        {"let t = norm(x); s = t*t/sum(a)", 6.25},
        {"s = im(sum(b*z/b))", 6},
        {"s = re(sum(z)/sum(z))", 1},
        {"let h = complex(1e308, 1e308); s = re(sum(h/h))", 2},
        {"s = im(sum(x))", 0},
        {"s = max(abs(z*b))/1e200", 5},
        {"s = sum(im(1 - z)) + sum(im(x))", -6},
        {"s = min(abs(x)/0)", INFINITY},
        {"s = max(sqrt(x))", NAN},
        {"s = argmin(sqrt(x))", 1},
        {"s = sum(max(sqrt(x), 9))", NAN},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_same(value_of(cases[i].program), cases[i].value);
}

static void assert_refused(const ry_reduce_config *config, const char *words)
{
    ry_reduce *plan = NULL;
    assert_fails(ry_reduce_create(test_rt, config, &plan), RY_ERR_ARGUMENT, words);
    assert_null(plan);
}

static void bad_programs_are_refused_with_their_place(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"s = sum(x", "line 1, column 10: expected ')', found the end"},
        {"x += a\r\nx *= * 2", "line 2, column 6: expected a name, a number or '(', found '*'"},
        {"x = a x", "column 7: expected an operator, ';' or a new line, found 'x'"},
        {"x = a ? 1", "expected ':'"},
        {"x + 1", "expected '=', '+='"},
        {"s sum(x)", "expected '='"},
        {"3 = x", "expected a name, found '3'"},
        {"x = \xe2\x88\x92 1", "found the byte 0xe2"},
        {"x = 1; } __global__ void f() {", "column 8: expected a name, found '}'"},
        {"s = sum(y)", "column 9: 'y' is an unknown name"},
        {"s = exp(x)", "'exp' is an unknown function"},
        {"y = a*x", "'y' is an unknown name, and its value is no reduction"},
        {"y += a*x", "'y' is not in config.vectors"},
        {"a = sum(x)", "'a' is already defined"},
        {"s = sum(x, x)", "'sum' takes one argument"},
        {"s = atmax(x)", "'atmax' takes two arguments"},
        {"x = z", "a complex value cannot be stored in a real vector"},
        {"x *= b", "a complex value cannot be stored in a real vector"},
        {"s = max(z)", "'max' takes real values"},
        {"x = z < 1", "complex values cannot be compared"},
        {"x = z ? 1 : 0", "a condition must be real"},
        {"x = 0 < x < 1", "follows another comparison"},
        {"x /= norm(x)", "second plan"},
        {"s = sum(x - mean(x))", "second plan"},
        {"s = sum(sum(x))", "second plan"},
        {"z = complex(sum(x), x)", "second plan"},
        {"x = 1e999", "too large"},
        {" # nothing\n", "updates no vector and has no result"},
        {NULL, "config.program is NULL"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const ry_reduce_config config = config_of(cases[i][0]);
        assert_refused(&config, cases[i][1]);
    }
}

/* `start`, then `count` pieces, in each of which every '@' is the piece's number. */
static const char *repeated(const char *start, const char *piece, int count)
{
    static char text[2 * RY_REDUCE_LONGEST_TEXT];
    char *end = text + sprintf(text, "%s", start);
    for (int i = 0; i < count; i++)
        for (const char *c = piece; *c != '\0'; c++)
            end += *c == '@' ? sprintf(end, "%d", i) : sprintf(end, "%c", *c);
    return text;
}

static void limits_are_stated(void **state)
{
    (void)state;
    static const struct {
        const char *start, *piece;
        int count;
        const char *words;
    } cases[] = {
        {"x = 1", " ", RY_REDUCE_LONGEST_TEXT, "longer than 8192"},
        {"x = ", "(", 4000, "deeper than 64"},
        {"x = ", "-", 4000, "deeper than 64"},
        {"x = ", "x?1:", 2000, "deeper than 64"},
        {"z = z", "*z", 2000, "more than 2048"},
        {"", "s@ = sum(x + @);", 33, "more than 32 real sums"},
        {"", "s@ = max(x + @);", 9, "more than 8 minima"},
        {"", "s@ = sum(x) + @;", 65, "more than 64 doubles"},
        {"", "let t@ = 1;", 300, "more than 256 names"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const ry_reduce_config config = config_of(repeated(cases[i].start, cases[i].piece, cases[i].count));
        assert_refused(&config, cases[i].words);
    }
    assert_same(value_of(repeated("", "s@ = sum(x + @);", 32)), -1);
    assert_same(value_of(repeated("let y = sum(x); s = y", "+y", 2000)), -2001);
}

#define REFUSED_WITH(change, words)                        \
    do {                                                   \
        ry_reduce_config config = config_of("s = sum(x)"); \
        change;                                            \
        assert_refused(&config, (words));                  \
    } while (0)

static void bad_configurations_name_their_field(void **state)
{
    (void)state;
    REFUSED_WITH(config.vectors = NULL, "config.vectors is NULL");
    REFUSED_WITH(config.vectors = "x, X", "config.vectors, line 1, column 4: 'X' is already defined");
    REFUSED_WITH(config.vectors = repeated("", "x", 64), "at most 63 characters");
    REFUSED_WITH(config.scalars = "a, complex", "config.scalars, line 1, column 11: expected a name");
    REFUSED_WITH(config.scalars = repeated("", "a@ ", 33), "more than 32 names");
    REFUSED_WITH(config.types = NULL, "config.type is 0");
    REFUSED_WITH((config.types = NULL, config.type = RY_F32, config.vectors = repeated("x ", "x@ ", 32)),
                 "more than 32 names");
    REFUSED_WITH(config.strides = ((const int64_t[]){1, -1}), "config.strides[1] is -1");
    REFUSED_WITH(config.strides = ((const int64_t[]){INT64_MAX, 1}), "config.strides");
    REFUSED_WITH(config.n = -1, "config.n is -1");
    REFUSED_WITH(config.n = INT64_MAX, "config.n");
    REFUSED_WITH(config.site = 3, "not a whole number of sites of 3");
    REFUSED_WITH(config.site = 65, "config.site is 65");
    REFUSED_WITH(config.space = (ry_space)7, "config.space is 7");
    REFUSED_WITH(config.device_scalars = 4, "has only 2 names");
    REFUSED_WITH(config.size = 0, "config");
    assert_refused(NULL, "config");
}

/* Damaged programs are accepted or refused, and never crash. */
static void random_damage_is_survived(void **state)
{
    (void)state;
    static const char original[] =
        "x += a*re(z/b); z = x > 0 ? conj(z) : -b; s = sum(site(z))/norm(x); i = argmax(x)";
    uint64_t seed = 1;
    int accepted = 0;
    for (int round = 0; round < 3000; round++) {
        char text[sizeof original];
        memcpy(text, original, sizeof text);
        for (int64_t edits = 1 + test_random_below(&seed, 2); edits > 0; edits--)
            text[test_random_below(&seed, sizeof text - 1)] =
                "xzab(),;?:+-*/=<1 \n#"[test_random_below(&seed, 20)];
        const ry_reduce_config config = config_of(text);
        ry_reduce *plan = NULL;
        const ry_status status = ry_reduce_create(test_rt, &config, &plan);
        assert_true(status == RY_OK || status == RY_ERR_ARGUMENT);
        ry_reduce_destroy(plan);
        if (status == RY_OK)
            value_of(text);
        accepted += status == RY_OK;
    }
    assert_in_range(accepted, 100, 2000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(programs_mean_what_they_say),
        cmocka_unit_test(bad_programs_are_refused_with_their_place),
        cmocka_unit_test(limits_are_stated),
        cmocka_unit_test(bad_configurations_name_their_field),
        cmocka_unit_test(random_damage_is_survived),
    };
    return run_on_backends(tests);
}
