/* Random programs on random types, strides, sites and splits give the bits of a direct evaluation. */
#include "tests/reduce/oracle.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { VECTORS = 3, MOST_RESULTS = 16 };

/* An expression, and its value at each element. */
typedef struct expression {
    char text[4096];
    bool is_complex;
    double complex *values;
} expression;

typedef struct trial {
    uint64_t seed;
    int64_t n;
    int site;
    test_vector vectors[VECTORS];
    double a, b[2];
    char program[RY_REDUCE_LONGEST_TEXT];
    double results[MOST_RESULTS];
    int result_count;
} trial;

#define PAIR __builtin_complex
#define APPEND(text, ...) snprintf((text) + strlen(text), sizeof(text) - strlen(text), __VA_ARGS__)

static int draw(trial *t, int bound)
{
    return (int)test_random_below(&t->seed, bound);
}

static void leaf(trial *t, expression *e)
{
    const int which = draw(t, 3 * VECTORS + 3), v = which % VECTORS;
    const char *const uniform_texts[] = {"a", "b", "1.5"};
    const double complex uniforms[] = {t->a, PAIR(t->b[0], t->b[1]), 1.5};
    const bool is_vector = which < 3 * VECTORS;
    APPEND(e->text, "%s", is_vector ? (const char *[]){"x", "y", "z"}[v] : uniform_texts[v]);
    e->is_complex = is_vector ? is_complex(t->vectors[v].type) : v == 1;
    for (int64_t i = 0; i < t->n; i++)
        e->values[i] = is_vector ? vector_get(&t->vectors[v], i) : uniforms[v];
}

static double complex times(double complex p, bool p_complex, double complex q, bool q_complex)
{
    const double a = creal(p), b = cimag(p), c = creal(q), d = cimag(q);
    if (p_complex && q_complex)
        return PAIR(a * c - b * d, a * d + b * c);
    return PAIR(a * c, p_complex ? b * c : (q_complex ? a * d : 0));
}

static double complex site_sum(const double complex *values, int site)
{
    int lanes = 1;
    while (site % (2 * lanes) == 0 && lanes < 32)
        lanes *= 2;
    double complex sums[32] = {0};
    for (int k = 0; k < site; k++)
        sums[k % lanes] += values[k];
    for (; lanes > 1; lanes /= 2)
        for (int l = 0; l < lanes / 2; l++)
            sums[l] += sums[l + lanes / 2];
    return sums[0];
}

typedef enum form {
    ADD,
    SUBTRACT,
    MULTIPLY,
    DOT,
    DIVIDE,
    ABS2,
    ROOT,
    NEGATE,
    CHOOSE,
    SITE,
    PARTS,
    FORMS
} form;

static const char *const FORM_TEXTS[FORMS][3] = {
    {"(", " + ", ")"},
    {"(", " - ", ")"},
    {"(", "*", ")"},
    {"(conj(", ")*", ")"},
    {"(", "/(1 + abs2(", ")))"},
    {"(abs2(", ") - re(", "))"},
    {"(sqrt(abs(", ")) + im(", "))"},
    {"(-", " - -", ")"},
    {"(re(x) < 0.1 ? ", " : ", ")"},
    {"(site(", ") + ", ")"},
    {"complex(max(re(", "), 0), min(0.25, im(", ")))"},
};

static double complex apply(const trial *t, form f, const expression *left, const expression *right,
                            int64_t i)
{
    const double complex p = left->values[i], q = right->values[i];
    const double a = creal(p), b = cimag(p), c = creal(q), d = cimag(q);
    switch (f) {
    case ADD:
        return p + q;
    case SUBTRACT:
        return p - q;
    case MULTIPLY:
    case DOT:
        return times(f == DOT ? conj(p) : p, left->is_complex, q, right->is_complex);
    case DIVIDE:
        return PAIR(a / (1 + (c * c + d * d)), b / (1 + (c * c + d * d)));
    case ABS2:
        return (a * a + b * b) - c;
    case ROOT:
        return sqrt(left->is_complex ? oracle_norm((const double[]){a, b}, 2) : fabs(a)) + d;
    case NEGATE:
        return q - p;
    case CHOOSE:
        return creal(vector_get(&t->vectors[0], i)) < 0.1 ? p : q;
    case SITE:
        return site_sum(left->values + i / t->site * t->site, t->site) + q;
    default:
        return PAIR(fmax(a, 0), fmin(0.25, d));
    }
}

static expression random_expression(trial *t, int depth) /* NOLINT(misc-no-recursion) */
{
    expression e = {.values = calloc((size_t)t->n + 1, sizeof *e.values)};
    if (depth == 0) {
        leaf(t, &e);
        return e;
    }
    const form f = (form)draw(t, FORMS);
    const expression left = random_expression(t, draw(t, depth)), right = random_expression(t, depth - 1);
    APPEND(e.text, "%s%.1900s%s%.1900s%s", FORM_TEXTS[f][0], left.text, FORM_TEXTS[f][1], right.text,
           FORM_TEXTS[f][2]);
    e.is_complex =
        f == PARTS || (f != ABS2 && f != ROOT && (left.is_complex || (f != DIVIDE && right.is_complex)));
    for (int64_t i = 0; i < t->n; i++)
        e.values[i] = apply(t, f, &left, &right, i);
    free(left.values);
    free(right.values);
    return e;
}

static void add_update(trial *t, int v)
{
    const test_vector *vector = &t->vectors[v];
    const expression e = random_expression(t, draw(t, 3));
    APPEND(t->program, "%c = %s(%s)\n", "xyz"[v], is_complex(vector->type) ? "" : "re", e.text);
    for (int64_t i = 0; i < t->n && !is_complex(vector->type); i++)
        e.values[i] = creal(e.values[i]);
    for (int64_t first = 0; first < t->n; first += t->site)
        vector_put_site(vector, first, e.values + first);
    free(e.values);
}

static void expect_result(trial *t, double value)
{
    t->results[t->result_count++] = value;
}

static void expect_extremes(trial *t, const double *re, const double *im)
{
    int64_t high = 0, low = 0;
    for (int64_t i = 0; i < t->n; i++) {
        high = re[i] > re[high] ? i : high;
        low = re[i] < re[low] ? i : low;
    }
    expect_result(t, re[high]);
    expect_result(t, (double)high);
    expect_result(t, im[high]);
    expect_result(t, re[low]);
    expect_result(t, (double)low);
}

/* Adding 0*re(x) makes any expression one that is per element. */
static void add_results(trial *t)
{
    const expression e = random_expression(t, draw(t, 4));
    const int64_t n = t->n, sites = n / t->site;
    double *re = calloc(3 * (size_t)n, sizeof *re), *im = re + n, *site_re = im + n;
    for (int64_t i = 0; i < n; i++) {
        re[i] = creal(e.values[i]);
        im[i] = cimag(e.values[i]);
    }
    for (int64_t s = 0; s < sites; s++)
        site_re[s] = creal(site_sum(e.values + s * t->site, t->site));
    APPEND(t->program, "let e = %s + 0*re(x); s = sum(e); q = a*norm(e); m = mean(site(re(e)))\n", e.text);
    expect_result(t, oracle_sum(re, n));
    if (e.is_complex)
        expect_result(t, oracle_sum(im, n));
    expect_result(t, t->a * oracle_norm(re, 2 * n));
    expect_result(t, oracle_sum(site_re, sites) / (double)sites);
    APPEND(t->program,
           "let r = re(e); h = max(r); i = argmax(r); c = atmax(r, im(e)); l = min(r); k = argmin(r)");
    expect_extremes(t, re, im);
    free(re);
    free(e.values);
}

/* This rank's share has the values on the host, and the gaps between elements are untouched. */
static void check_vector(const test_vector *vector, int64_t first, int64_t length)
{
    test_vector found = *vector;
    const size_t bytes = (size_t)(vector->n * vector->stride) * element_bytes(vector->type);
    found.host = calloc(bytes + 1, 1);
    found.host_scales = calloc((size_t)vector->n + 1, sizeof(float));
    vector_download(&found);
    for (int64_t i = first; i < first + length; i++)
        assert_true(vector_get(&found, i) == vector_get(vector, i));
    const size_t width = element_bytes(vector->type), pitch = width * (size_t)vector->stride;
    for (size_t at = 0; at < bytes && pitch != width; at += pitch)
        assert_memory_equal(found.host + at + width, vector->host + at + width, pitch - width);
    free(found.host);
    free(found.host_scales);
}

static void run_trial(trial *t, ry_reduce_config config, int64_t first)
{
    void *vectors[VECTORS];
    float *scales[VECTORS];
    for (int v = 0; v < VECTORS; v++) {
        const test_vector *vector = &t->vectors[v];
        vectors[v] = vector->device + (size_t)(first * vector->stride) * element_bytes(vector->type);
        scales[v] = fixed_steps(vector->type) != 0 ? vector->device_scales + first / t->site : NULL;
    }
    double found[MOST_RESULTS] = {0}, *device_results = test_upload(found, sizeof found);
    double *device_a = test_upload(&t->a, sizeof t->a);
    const ry_reduce_args args = {sizeof args,
                                 vectors,
                                 scales,
                                 (const double *[]){config.device_scalars != 0 ? device_a : &t->a, t->b},
                                 config.device_results ? device_results : found,
                                 NULL};
    ry_reduce *plan;
    assert_ok(ry_reduce_create(test_rt, &config, &plan));
    assert_int_equal(ry_reduce_result_count(plan), t->result_count);
    assert_ok(ry_reduce_run(plan, &args));
    assert_ok(ry_copy(test_rt, found, args.results, sizeof found));
    for (int r = 0; r < t->result_count; r++)
        if (config.fast)
            assert_true(fabs(found[r] - t->results[r]) <= 1e-9 * (1 + fabs(t->results[r])));
        else
            assert_same(found[r] + 0.0, t->results[r] + 0.0);
    for (int v = 0; v < VECTORS; v++)
        check_vector(&t->vectors[v], first, config.n);
    ry_reduce_destroy(plan);
    assert_ok(ry_free(test_rt, device_results));
    assert_ok(ry_free(test_rt, device_a));
}

static void check_trial(int number)
{
    static const int sites[] = {1, 1, 1, 3, 12, 24, 5, 64};
    trial t = {
        .seed = (uint64_t)number, .site = sites[number % (int)COUNT(sites)], .a = 0.3, .b = {-0.7, 0.2}};
    t.n = (int64_t)t.site * (1 + draw(&t, (number % 5 == 0 ? 40000 : 3000) / t.site));
    ry_type types[VECTORS];
    int64_t strides[VECTORS], first, length;
    for (int v = 0; v < VECTORS; v++) {
        types[v] = (ry_type)(RY_F32 + draw(&t, t.site > 1 ? 8 : 4));
        strides[v] = draw(&t, 3) == 0 ? 3 : 1;
        t.vectors[v] = vector_random(&t.seed, UNIFORM, types[v], t.n, strides[v], t.site);
    }
    for (int updates = draw(&t, 4); updates > 0; updates--)
        add_update(&t, draw(&t, VECTORS));
    add_results(&t);
    ry_reduce_config config = {sizeof config,  t.program,          "x, y, z",     "a, complex b",
                               .types = types, .strides = strides, .site = t.site};
    config.device_scalars = (uint32_t)draw(&t, 2);
    config.device_results = draw(&t, 2) == 0;
    config.fast = draw(&t, 4) == 0;
    random_share(&t.seed, t.n / t.site, &first, &length);
    config.n = length * t.site;
    run_trial(&t, config, first * t.site);
    for (int v = 0; v < VECTORS; v++)
        vector_free(&t.vectors[v]);
}

static void random_programs_match_a_direct_evaluation(void **state)
{
    (void)state;
    /* Each program costs the GPU a compilation. */
    const int trials = ry_get_backend(test_rt) == RY_BACKEND_CPU ? 100 : 16;
    for (int number = 0; number < trials; number++)
        check_trial(number);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_programs_match_a_direct_evaluation)};
    return run_on_backends_with_mpi(tests);
}
