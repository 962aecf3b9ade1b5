/* Products of row stripes of random heights, against a serial product of the whole matrices. */
#include "runtime/runtime.h"
#include "tests/support/support.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const ry_type TYPES[] = {RY_F32, RY_F64, RY_CF32, RY_CF64};

typedef struct problem {
    ry_stripes_config config;
    int64_t first, total; /* This rank's first row, and all ranks' rows. */
    double complex alpha, beta;
    uint64_t seed;
} problem;

/* This rank's part of a matrix, with NaN between its columns. */
typedef struct matrix {
    char *host;
    void *given;
    int64_t ld;
    size_t bytes;
} matrix;

static bool is_complex(ry_type type)
{
    return type == RY_CF32 || type == RY_CF64;
}

static bool is_wide(ry_type type)
{
    return type == RY_F64 || type == RY_CF64;
}

static size_t element_bytes(ry_type type)
{
    return (size_t)4 << is_wide(type) << is_complex(type);
}

static void put(ry_type type, void *start, int64_t i, double complex value)
{
    const float complex narrow = (float complex)value;
    memcpy((char *)start + (size_t)i * element_bytes(type), is_wide(type) ? (const void *)&value : &narrow,
           element_bytes(type));
}

static double complex get(ry_type type, const void *start, int64_t i)
{
    float complex narrow = 0;
    double complex wide = 0;
    memcpy(is_wide(type) ? (void *)&wide : &narrow, (const char *)start + (size_t)i * element_bytes(type),
           element_bytes(type));
    return is_wide(type) ? wide : (double complex)narrow;
}

/* An element of the whole matrix `name`, which every rank can work out and every type can hold. */
static double complex element(const problem *p, char name, int64_t row, int64_t column)
{
    uint64_t state = p->seed + ((uint64_t)name << 56) + ((uint64_t)row << 20) + (uint64_t)column;
    const double real = (double)(float)test_random_real(&state);
    return CMPLX(real, is_complex(p->config.type) ? (double)(float)test_random_real(&state) : 0);
}

static bool is_small(const problem *p, char name)
{
    return name == (p->config.kind == RY_STRIPES_INNER ? 'c' : 'b');
}

static int64_t height_of(const problem *p, char name)
{
    return is_small(p, name) ? p->config.m : p->config.rows;
}

static matrix make_matrix(const problem *p, char name, ry_stripes_matrix layout, int64_t columns, bool read)
{
    const int64_t height = height_of(p, name), first = is_small(p, name) ? 0 : p->first;
    matrix x = {.ld = layout.ld != 0 ? layout.ld : height};
    x.bytes = (size_t)(x.ld * columns) * element_bytes(p->config.type);
    if (x.bytes == 0)
        return x;
    x.host = malloc(x.bytes);
    for (int64_t j = 0; j < columns; j++)
        for (int64_t i = 0; i < x.ld; i++)
            put(p->config.type, x.host, j * x.ld + i,
                read && i < height ? element(p, name, first + i, j) : (double)NAN);
    x.given =
        layout.space == RY_DEVICE ? test_upload(x.host, x.bytes) : memcpy(malloc(x.bytes), x.host, x.bytes);
    return x;
}

static void free_matrix(matrix *x, ry_stripes_matrix layout)
{
    if (layout.space == RY_HOST)
        free(x->given);
    else if (x->given != NULL)
        assert_ok(ry_free(test_rt, x->given));
    free(x->host);
}

static double complex expected_at(const problem *p, int64_t i, int64_t j)
{
    const ry_stripes_config *config = &p->config;
    const bool inner = config->kind == RY_STRIPES_INNER, conjugates = config->op != 'T' && config->op != 't';
    const int64_t row = inner ? i : p->first + i;
    double complex sum = 0;
    for (int64_t l = 0; l < (inner ? p->total : config->m); l++) {
        const double complex a =
            inner ? element(p, 'a', l, i) : element(p, config->in_place ? 'c' : 'a', row, l);
        sum += (inner && conjugates ? conj(a) : a) * element(p, 'b', l, j);
    }
    return p->alpha * sum + p->beta * element(p, 'c', row, j);
}

static bool is_written(const problem *p, int64_t i, int64_t j)
{
    const int triangle = p->config.triangle | ' ';
    return i < height_of(p, 'c') && j < p->config.n && (triangle != 'u' || i <= j) &&
           (triangle != 'l' || i >= j);
}

/* Of a large product, only a sample that meets every row and column is worked out. */
static void check_result(const problem *p, const matrix *c)
{
    const ry_stripes_config *config = &p->config;
    const size_t bytes = element_bytes(config->type);
    const int64_t terms = config->kind == RY_STRIPES_INNER ? p->total : config->m;
    const int64_t count = (int64_t)(c->bytes / bytes), stride = count * terms > 30000000 ? 509 : 1;
    const double tolerance = (is_wide(config->type) ? 1e-14 : 4e-6) * (double)(terms + 4);
    char *found = malloc(c->bytes + 1);
    if (c->bytes != 0)
        assert_ok(ry_copy(test_rt, found, c->given, c->bytes));
    int64_t wrong = 0;
    uint64_t hash = 0;
    for (int64_t at = 0; at < count; at++) {
        const int64_t i = at % c->ld, j = at / c->ld;
        const char *value = found + (size_t)at * bytes;
        if (!is_written(p, i, j)) {
            wrong += memcmp(value, c->host + (size_t)at * bytes, bytes) != 0;
            continue;
        }
        if ((i + j) % stride == 0)
            wrong += !(cabs(get(config->type, found, at) - expected_at(p, i, j)) <= tolerance);
        for (size_t byte = 0; byte < bytes; byte++)
            hash = hash * 1099511628211 + (unsigned char)value[byte];
    }
    free(found);
    uint64_t roots = hash;
    MPI_Bcast(&roots, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD);
    wrong += config->kind == RY_STRIPES_INNER && hash != roots;
    MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    if (wrong != 0)
        fail_msg(
            "%lld wrong: kind %d, type %d, m %lld, n %lld, %lld rows, triangle %d, in place %d, limit %zu",
            (long long)wrong, (int)config->kind, (int)config->type, (long long)config->m,
            (long long)config->n, (long long)p->total, config->triangle, config->in_place,
            config->workspace_limit);
}

/* What must not be read holds NaN. The plan runs twice, as its buffers are dirty the second time. */
static void check_problem(problem p)
{
    const ry_stripes_config *config = &p.config;
    MPI_Scan(&config->rows, &p.first, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    MPI_Allreduce(&config->rows, &p.total, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    p.first -= config->rows;
    size_t host_bytes, device_bytes;
    ry_stripes *plan;
    assert_ok(ry_stripes_workspace(test_rt, config, &host_bytes, &device_bytes));
    assert_true(config->workspace_limit == 0 || host_bytes + device_bytes <= config->workspace_limit);
    assert_ok(ry_stripes_create(test_rt, config, &plan));
    matrix a = make_matrix(&p, 'a', config->a, config->in_place ? 0 : config->m, p.alpha != 0);
    matrix b = make_matrix(&p, 'b', config->b, config->n, p.alpha != 0);
    matrix c =
        make_matrix(&p, 'c', config->c, config->in_place && config->m > config->n ? config->m : config->n,
                    p.beta != 0 || config->in_place);
    double complex alpha, beta;
    put(config->type, &alpha, 0, p.alpha);
    put(config->type, &beta, 0, p.beta);
    const ry_stripes_args args = {sizeof args, &alpha,  &beta, config->in_place ? c.given : a.given,
                                  b.given,     c.given, NULL};
    for (int run = 0; run < 2; run++) {
        if (c.bytes != 0)
            assert_ok(ry_copy(test_rt, c.given, c.host, c.bytes));
        assert_ok(ry_stripes_run(plan, &args));
    }
    check_result(&p, &c);
    ry_stripes_destroy(plan);
    free_matrix(&a, config->a);
    free_matrix(&b, config->b);
    free_matrix(&c, config->c);
}

static double complex random_scalar(uint64_t *seed, ry_type type)
{
    const double complex choices[] = {0, 1, -0.75, 0.5 - 1.25 * I, 0.25 + 0.5 * I};
    const double complex value = choices[test_random_below(seed, COUNT(choices))];
    return is_complex(type) ? value : creal(value);
}

/* `seed` is the same on every rank. Each rank has its own height, padding and spaces. */
static problem random_problem(uint64_t *seed, ry_stripes_kind kind, int64_t m, int64_t n, int64_t most_rows)
{
    problem p = {RY_STRIPES_CONFIG_INIT, .seed = test_random(seed)};
    ry_stripes_config *config = &p.config;
    uint64_t own = p.seed + (uint64_t)test_rank;
    config->type = TYPES[test_random_below(seed, COUNT(TYPES))];
    config->kind = kind;
    config->m = m;
    config->n = n;
    config->rows = test_random_below(&own, 4) == 0 ? 0 : test_random_below(&own, most_rows + 1);
    ry_stripes_matrix *layouts[] = {&config->a, &config->b, &config->c};
    for (int i = 0; i < 3; i++) {
        const int64_t padding = test_random_below(&own, 3);
        layouts[i]->ld = padding == 0 ? 0 : height_of(&p, "abc"[i]) + padding;
        layouts[i]->space = test_random_below(&own, 2) == 0 ? RY_HOST : RY_DEVICE;
    }
    p.alpha = random_scalar(seed, config->type);
    p.beta = random_scalar(seed, config->type);
    return p;
}

static void inner_products_match(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < 60; i++) {
        const char triangle = "\0U\0l\0uL"[i % 7];
        const int64_t m = test_random_below(&seed, 20), n = triangle != 0 ? m : test_random_below(&seed, 20);
        problem p = random_problem(&seed, RY_STRIPES_INNER, m, n, i % 10 == 0 ? 0 : 300);
        p.config.triangle = triangle;
        p.config.op = "\0CcTt"[test_random_below(&seed, 5)];
        check_problem(p);
    }
}

/* They are large enough for the threads to share the update of C. */
static void triangles_of_several_panels_match(void **state)
{
    (void)state;
    const int threads = test_rt->host->threads;
    uint64_t seed = 2;
    for (int i = 0; i < 8; i++) {
        test_rt->host->threads = 1 + i % 3;
        const int64_t n = i < 6 ? 257 + test_random_below(&seed, 150) : 801;
        problem p = random_problem(&seed, RY_STRIPES_INNER, n, n, 5);
        p.config.triangle = "UL"[i % 2];
        p.config.b.space = p.config.a.space;
        p.alpha = 1;
        check_problem(p);
    }
    test_rt->host->threads = threads;
}

static void combinations_match(void **state)
{
    (void)state;
    uint64_t seed = 3;
    for (int i = 0; i < 60; i++) {
        const int64_t m = test_random_below(&seed, 20), n = test_random_below(&seed, 20);
        problem p = random_problem(&seed, RY_STRIPES_COMBINE, m, n, 1500);
        p.config.in_place = i % 2 == 0;
        if (p.config.in_place) {
            p.config.a = p.config.c;
            p.config.workspace_limit = i % 4 == 0 ? 20000 : 0;
        }
        check_problem(p);
    }
}

/* Beside a GPU and one thread, these are large enough to go through the GPU. */
static void large_host_stripes_match(void **state)
{
    (void)state;
    uint64_t seed = 4;
    for (int i = 0; i < 3; i++) {
        problem p = random_problem(&seed, i == 0 ? RY_STRIPES_INNER : RY_STRIPES_COMBINE, 384, 384, 0);
        p.config.type = RY_CF64;
        p.config.rows = test_rank == 0 ? 2001 : 0;
        p.config.a = p.config.b = p.config.c = (ry_stripes_matrix){.space = RY_HOST};
        p.config.triangle = i == 0 ? 'L' : 0;
        p.config.in_place = i == 2;
        p.config.workspace_limit = 12 << 20;
        p.alpha = I;
        check_problem(p);
    }
}

static ry_stripes_config small_config(ry_stripes_kind kind)
{
    const ry_stripes_matrix host = {.space = RY_HOST};
    return (ry_stripes_config){
        sizeof(ry_stripes_config), RY_F64, kind, .m = 2, .n = 2, .rows = 2, .a = host, .b = host, .c = host};
}

static size_t host_workspace(const ry_stripes_config *config)
{
    size_t bytes;
    assert_ok(ry_stripes_workspace(test_rt, config, &bytes, NULL));
    return bytes;
}

static void a_triangle_forms_little_more_than_half(void **state)
{
    (void)state;
    ry_stripes_config config = small_config(RY_STRIPES_INNER);
    config.m = config.n = 768;
    const size_t whole = host_workspace(&config);
    config.triangle = 'U';
    assert_in_range(host_workspace(&config), whole / 2, whole * 55 / 100);
}

/* The last rank alone makes `change`. */
#define assert_refused(kind, change, words)                                                         \
    do {                                                                                            \
        ry_stripes_config config = small_config(kind);                                              \
        ry_stripes *plan = NULL;                                                                    \
        if (test_rank == test_ranks - 1)                                                            \
            (change);                                                                               \
        assert_fails(ry_stripes_workspace(test_rt, &config, NULL, NULL), RY_ERR_ARGUMENT, (words)); \
        assert_fails(ry_stripes_create(test_rt, &config, &plan), RY_ERR_ARGUMENT, (words));         \
        assert_null(plan);                                                                          \
    } while (0)

static void one_ranks_bad_config_fails_all(void **state)
{
    (void)state;
    assert_refused(RY_STRIPES_INNER, config.size = 0, "config");
    assert_refused(RY_STRIPES_INNER, config.rows = -1, "negative");
    assert_refused(RY_STRIPES_INNER, config.op = 'N', "config.op");
    assert_refused(RY_STRIPES_INNER, config.triangle = 'X', "config.triangle");
    assert_refused(RY_STRIPES_INNER, (config.triangle = 'U', config.n = 3), "square");
    assert_refused(RY_STRIPES_INNER, config.m = config.n = INT64_MAX, "one global sum");
    assert_refused(RY_STRIPES_INNER, config.b.ld = 1, "ldb is 1");
    assert_refused(RY_STRIPES_INNER, config.in_place = true, "config.in_place");
    assert_refused(RY_STRIPES_INNER, config.workspace_limit = 16, "needs at least");
    assert_refused(RY_STRIPES_COMBINE, config.triangle = 'U', "only for RY_STRIPES_INNER");
    assert_refused(RY_STRIPES_COMBINE, (config.in_place = true, config.a.ld = 5), "differ");
    assert_refused(RY_STRIPES_COMBINE, (config.in_place = true, config.workspace_limit = 8), "at least 16");
}

static void ranks_that_disagree_all_fail(void **state)
{
    (void)state;
    if (test_ranks == 1)
        skip();
    assert_refused(RY_STRIPES_INNER, config.type = RY_F32, "disagree on config.type");
    assert_refused(RY_STRIPES_INNER, config.kind = RY_STRIPES_COMBINE, "disagree on config.kind");
    assert_refused(RY_STRIPES_INNER, config.triangle = 'L', "disagree on config.triangle");
    assert_refused(RY_STRIPES_INNER, config.m = 0, "disagree on config.m");
    assert_refused(RY_STRIPES_COMBINE, config.n = 3, "disagree on config.n");
}

static void one_ranks_bad_run_fails_all_and_leaves_c(void **state)
{
    (void)state;
    const ry_stripes_config config = small_config(RY_STRIPES_INNER);
    const double a[4] = {1, 2, 3, 4}, before[4] = {5, 6, 7, 8}, one = 1, near_one = 1 + 0x1p-52;
    const double zero = test_rank == 0 ? -0.0 : 0.0;
    double c[4] = {5, 6, 7, 8};
    const ry_stripes_args good = {sizeof good, &one, &zero, a, a, c, NULL};
    const struct {
        ry_stripes_args args;
        const char *words;
    } cases[] = {{{sizeof good, NULL, &zero, a, a, c, NULL}, "args.alpha is NULL"},
                 {{sizeof good, &one, &zero, a, NULL, c, NULL}, "args.b is NULL"},
                 {{sizeof good, &one, &zero, c, a, c, NULL}, "args.c overlaps args.a"},
                 {{sizeof good, &near_one, &zero, a, a, c, NULL}, "disagree on args.alpha"},
                 {{sizeof good, &zero, &one, a, a, c, NULL}, "disagree on args.alpha"}};
    ry_stripes *plan;
    assert_ok(ry_stripes_create(test_rt, &config, &plan));
    for (size_t i = 0; i < (test_ranks == 1 ? 3 : COUNT(cases)); i++) {
        assert_fails(ry_stripes_run(plan, test_rank == test_ranks - 1 ? &cases[i].args : &good),
                     RY_ERR_ARGUMENT, cases[i].words);
        assert_memory_equal(c, before, sizeof c);
    }
    assert_ok(ry_stripes_run(plan, &good));
    assert_true(c[0] == 5 * test_ranks && c[3] == 25 * test_ranks);
    ry_stripes_destroy(plan);
}

static void one_rank_may_run_a_combination_alone(void **state)
{
    (void)state;
    ry_stripes_config config = small_config(RY_STRIPES_COMBINE);
    config.in_place = true;
    const double swap[4] = {0, 1, 1, 0}, swapped[4] = {3, 4, 1, 2}, one = 1, zero = 0;
    double x[4] = {1, 2, 3, 4};
    ry_stripes *plan;
    assert_ok(ry_stripes_create(test_rt, &config, &plan));
    if (test_rank == 0) {
        ry_stripes_args args = {sizeof args, &one, &zero, swapped, swap, x, NULL};
        assert_fails(ry_stripes_run(plan, &args), RY_ERR_ARGUMENT, "args.a is not args.c");
        args.a = x;
        assert_ok(ry_stripes_run(plan, &args));
        assert_memory_equal(x, swapped, sizeof x);
    }
    ry_stripes_destroy(plan);
}

static void only_the_given_communicator_takes_part(void **state)
{
    (void)state;
    MPI_Comm half;
    MPI_Comm_split(MPI_COMM_WORLD, test_rank % 2, 0, &half);
    ry_stripes_config config = small_config(RY_STRIPES_INNER);
    config.comm = &half;
    const double a[4] = {1, 2, 3, 4}, one = 1, zero = 0;
    const int members = (test_ranks + 1) / 2;
    double c[4];
    if (test_rank % 2 == 0) {
        ry_stripes *plan;
        assert_ok(ry_stripes_create(test_rt, &config, &plan));
        assert_ok(
            ry_stripes_run(plan, &(ry_stripes_args){sizeof(ry_stripes_args), &one, &zero, a, a, c, NULL}));
        assert_true(c[1] == 11 * members);
        ry_stripes_destroy(plan);
    }
    MPI_Comm_free(&half);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(inner_products_match),
        cmocka_unit_test(triangles_of_several_panels_match),
        cmocka_unit_test(combinations_match),
        cmocka_unit_test(large_host_stripes_match),
        cmocka_unit_test(a_triangle_forms_little_more_than_half),
        cmocka_unit_test(one_ranks_bad_config_fails_all),
        cmocka_unit_test(ranks_that_disagree_all_fail),
        cmocka_unit_test(one_ranks_bad_run_fails_all_and_leaves_c),
        cmocka_unit_test(one_rank_may_run_a_combination_alone),
        cmocka_unit_test(only_the_given_communicator_takes_part),
    };
    return run_on_backends_with_mpi(tests);
}
