/* Each entry of the catalogue against its formula in long double. */
#include "tests/reduce/oracle.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { VECTORS = 5, SITE = 12, SITES = 300, N = SITE * SITES };

typedef long double complex number;

/* The vectors at one element, in the entry's order, and the totals so far. */
typedef struct place {
    number *x, *y, *z, *w, *v;
    long double *totals;
    int next;
    long double site_x, site_r;
    int64_t index;
} place;

static const double A[] = {0.75, -0.4}, B[] = {-1.25, 0.3};
#define a ((long double)A[0])
#define b ((long double)B[0])
#define alpha __builtin_complex(a, (long double)A[1])
#define beta __builtin_complex(b, (long double)B[1])

static void re_dot(place *p, number u, number v)
{
    p->totals[p->next++] += creall(conjl(u) * v);
}

static void dot(place *p, number u, number v)
{
    re_dot(p, u, v);
    p->totals[p->next++] += cimagl(conjl(u) * v);
}

static void norm(place *p, number u)
{
    re_dot(p, u, u);
}

static void heavy_quark(place *p, number x, number r)
{
    norm(p, x);
    norm(p, r);
    p->site_x += creall(conjl(x) * x);
    p->site_r += creall(conjl(r) * r);
    if (p->index % SITE == SITE - 1) {
        p->totals[2] += (p->site_x > 0 ? p->site_r / p->site_x : 1) / SITES;
        p->site_x = p->site_r = 0;
    }
}

static void deviation(place *p, long double x, long double y)
{
    if (fabsl(x - y) > p->totals[0]) {
        p->totals[0] = fabsl(x - y);
        p->totals[1] = fabsl(y);
    }
}

#define x (*p->x)
#define y (*p->y)
#define z (*p->z)
#define w (*p->w)
#define v (*p->v)

/* clang-format off */
#define FORMULAS(X) \
    X(norm1, p->totals[0] += cabsl(x)) \
    X(norm2, norm(p, x)) \
    X(max, deviation(p, creall(x), 0); deviation(p, cimagl(x), 0)) \
    X(max_deviation, deviation(p, creall(x), creall(y)); deviation(p, cimagl(x), cimagl(y))) \
    X(reDotProduct, re_dot(p, x, y)) \
    X(reDotProductNormA, re_dot(p, x, y); norm(p, x)) \
    X(cDotProduct, dot(p, x, y)) \
    X(cDotProductNormA, dot(p, x, y); norm(p, x)) \
    X(cDotProductNormB, dot(p, x, y); norm(p, y)) \
    X(cDotProductNormAB, dot(p, x, y); norm(p, x); norm(p, y)) \
    X(axpyNorm, y += a * x; norm(p, y)) \
    X(axpbyzNorm, z = a * x + b * y; norm(p, z)) \
    X(xmyNorm, y = x - y; norm(p, y)) \
    X(caxpyNorm, y += alpha * x; norm(p, y)) \
    X(caxpbyNorm, y = alpha * x + beta * y; norm(p, y)) \
    X(axpyReDot, y += a * x; re_dot(p, x, y)) \
    X(caxpyXmazNormX, y += alpha * x; x -= alpha * z; norm(p, x)) \
    X(cabxpyAxNorm, x *= a; y += beta * x; norm(p, y)) \
    X(cabxpyzAxNorm, x *= a; z = y + beta * x; norm(p, z)) \
    X(xpaycDotzy, y = x + a * y; dot(p, z, y)) \
    X(caxpyDotzy, y += alpha * x; dot(p, z, y)) \
    X(caxpbypzYmbwcDotProductUYNormY, z += alpha * x + beta * y; y -= beta * w; dot(p, v, y); norm(p, y)) \
    X(axpyCGNorm, y += a * x; norm(p, y); re_dot(p, y, a * x)) \
    X(HeavyQuarkResidualNorm, heavy_quark(p, x, y)) \
    X(xpyHeavyQuarkResidualNorm, heavy_quark(p, x + y, z)) \
    X(tripleCGReduction, norm(p, x); norm(p, y); re_dot(p, y, z)) \
    X(quadrupleCGReduction, norm(p, x); norm(p, y); re_dot(p, y, z); norm(p, w)) \
    X(quadrupleCG3InitNorm, z = x; w = y; x += a * y; y -= a * v; norm(p, y)) \
    X(quadrupleCG3UpdateNorm, const number new_x = b * (x + a * y) + (1 - b) * z; \
      const number new_y = b * (y - a * v) + (1 - b) * w; z = x; w = y; x = new_x; y = new_y; norm(p, y))

#define FORMULA_FUNCTION(name, steps) static void formula_##name(place *p) { steps; }
#define FORMULA_ENTRY(name, steps) {#name, formula_##name},
/* clang-format on */

FORMULAS(FORMULA_FUNCTION)

static const struct formula {
    const char *name;
    void (*step)(place *p);
} FORMULA_TABLE[] = {FORMULAS(FORMULA_ENTRY)};

static void check_entry(const struct formula *formula, uint64_t seed)
{
    test_vector vectors[VECTORS];
    void *pointers[VECTORS];
    number(*want)[VECTORS] = calloc(N, sizeof *want);
    for (int k = 0; k < VECTORS; k++) {
        vectors[k] = vector_random(&seed, k == 0 && seed % 2 == 0 ? SPARSE : UNIFORM, RY_CF64, N, 1, SITE);
        pointers[k] = vectors[k].device;
        for (int i = 0; i < N; i++)
            want[i][k] = vector_get(&vectors[k], i);
    }
    long double totals[4] = {0};
    place p = {.totals = totals};
    for (int i = 0; i < N; i++) {
        p = (place){want[i], want[i] + 1, want[i] + 2, want[i] + 3, want[i] + 4,
                    totals,  0,           p.site_x,    p.site_r,    i};
        formula->step(&p);
    }
    ry_reduce_config config = {sizeof config, .type = RY_CF64, .n = N, .site = SITE, .local = true};
    double results[4];
    ry_reduce *plan;
    assert_ok(ry_reduce_lookup(formula->name, &config));
    assert_ok(ry_reduce_create(test_rt, &config, &plan));
    assert_ok(ry_reduce_run(plan, &(ry_reduce_args){sizeof(ry_reduce_args), pointers, NULL,
                                                    (const double *[]){A, B}, results, NULL}));
    assert_true(ry_reduce_result_count(plan) >= (p.next > 0 ? p.next : 1));
    for (int r = 0; r < ry_reduce_result_count(plan); r++)
        assert_true(fabsl(results[r] - totals[r]) <= 1e-14L * (1 + fabsl(totals[r])));
    for (int k = 0; k < VECTORS; k++) {
        vector_download(&vectors[k]);
        for (int i = 0; i < N; i++)
            assert_true(cabsl(vector_get(&vectors[k], i) - want[i][k]) < 1e-15L);
        vector_free(&vectors[k]);
    }
    ry_reduce_destroy(plan);
    free(want);
}

static void every_entry_matches_its_formula(void **state)
{
    (void)state;
    for (int i = 0; i < (int)COUNT(FORMULA_TABLE); i++) {
        assert_string_equal(ry_reduce_catalogue(i), FORMULA_TABLE[i].name);
        check_entry(&FORMULA_TABLE[i], (uint64_t)i);
    }
    assert_null(ry_reduce_catalogue((int)COUNT(FORMULA_TABLE)));
    assert_null(ry_reduce_catalogue(-1));
}

static void names_are_found_as_people_type_them(void **state)
{
    (void)state;
    ry_reduce_config config = RY_REDUCE_CONFIG_INIT;
    assert_ok(ry_reduce_lookup(" AXPYNORM\r\n", &config));
    assert_string_equal(config.scalars, "a");
    assert_fails(ry_reduce_lookup("axpyNrom", &config), RY_ERR_ARGUMENT, "'axpyNrom'");
    assert_fails(ry_reduce_lookup(NULL, &config), RY_ERR_ARGUMENT, "name is NULL");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_entry_matches_its_formula),
                                       cmocka_unit_test(names_are_found_as_people_type_them)};
    return run_on_backends(tests);
}
