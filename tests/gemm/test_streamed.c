/* Host operands sent through the back end's device in tiles. Entries are small integers, so D is exact. */
#include "gemm/config.h"
#include "gemm/streamed.h"
#include "tests/support/support.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { A, B, C, D, OPERANDS, MOST_ENTRIES = 3 };

typedef struct stored {
    ry_matrix *m;
    int64_t size;
    float complex *elements, *entries[MOST_ENTRIES];
} stored;

static bool coin(uint64_t *seed)
{
    return test_random_below(seed, 2) != 0;
}

static float complex *at(const stored *x, int64_t entry, int64_t i, int64_t j)
{
    const bool across = x->m->transpose != (x->m->layout == RY_ROW_MAJOR);
    return x->entries[entry] + (across ? i * x->m->ld + j : i + j * x->m->ld);
}

static float complex value(const stored *x, int64_t entry, int64_t i, int64_t j)
{
    return x->m->conjugate ? conjf(*at(x, entry, i, j)) : *at(x, entry, i, j);
}

/* What is not to be read is NaN. */
static stored store(uint64_t *seed, ry_matrix *m, int64_t rows, int64_t columns, bool is_read)
{
    const bool across = m->transpose != (m->layout == RY_ROW_MAJOR);
    m->ld = (across ? columns : rows) + test_random_below(seed, 3);
    const int64_t stride = m->ld * (across ? rows : columns);
    stored x = {
        m, MOST_ENTRIES * stride, test_malloc((size_t)(MOST_ENTRIES * stride) * sizeof *x.elements), {0}};
    for (int64_t i = 0; i < x.size; i++)
        x.elements[i] = is_read ? (float)(test_random_below(seed, 9) - 4) + (float)(i % 5 - 2) * I : NAN;
    for (int e = 0; e < MOST_ENTRIES; e++)
        x.entries[e] = x.elements + (m->shared ? 0 : e * stride);
    return x;
}

static ry_gemm_config random_config(uint64_t *seed)
{
    ry_gemm_config config = RY_GEMM_CONFIG_INIT;
    config.kind = (ry_gemm_kind)test_random_below(seed, RY_GEMM_PLANAR);
    config.type = RY_CF32;
    config.m = 2 + test_random_below(seed, 90);
    config.n = 2 + test_random_below(seed, 90);
    config.k = 1 + test_random_below(seed, 120);
    config.batch = config.kind == RY_GEMM_PLAIN ? 1 : 1 + test_random_below(seed, MOST_ENTRIES);
    config.c.layout = config.d.layout = coin(seed) ? RY_ROW_MAJOR : RY_COLUMN_MAJOR;
    config.a.transpose = coin(seed);
    config.b.transpose = coin(seed);
    config.a.conjugate = coin(seed);
    config.b.shared = config.kind == RY_GEMM_BATCHED && coin(seed);
    config.workspace_limit = (size_t)(90 + test_random_below(seed, 150)) << 10;
    return config;
}

static void check_product(uint64_t *seed, float complex alpha, float complex beta)
{
    ry_gemm_config config = random_config(seed);
    stored x[OPERANDS];
    x[A] = store(seed, &config.a, config.m, config.k, alpha != 0);
    x[B] = store(seed, &config.b, config.k, config.n, alpha != 0);
    x[C] = store(seed, &config.c, config.m, config.n, beta != 0);
    x[D] = store(seed, &config.d, config.m, config.n, false);
    void *starts[OPERANDS];
    for (int i = A; i <= D; i++)
        starts[i] = config.kind == RY_GEMM_ARRAY ? (void *)x[i].entries : x[i].elements;
    ryi_gemm_description description;
    ryi_streamed *streamed = NULL;
    assert_ok(ryi_gemm_describe(&config, &description));
    assert_ok(ryi_streamed_create(test_rt->device, &description.product, &streamed));
    /* The scalars lie in D, which overwrites them. */
    float complex *scalars[] = {at(&x[D], 0, 0, 0), at(&x[D], 0, 1, 0)};
    *scalars[0] = alpha;
    *scalars[1] = beta;
    const ryi_product_arguments arguments = {scalars[0], scalars[1], starts[A],
                                             starts[B],  starts[C],  .d = starts[D]};
    assert_ok(ry_pool_set_limit(test_rt, 1000));
    assert_fails(ryi_streamed_run(streamed, &arguments), RY_ERR_MEMORY, "limit of 1000");
    assert_ok(ry_pool_set_limit(test_rt, config.workspace_limit));
    assert_ok(ryi_streamed_run(streamed, &arguments));
    assert_ok(ry_pool_set_limit(test_rt, 0));
    ryi_streamed_destroy(streamed);
    for (int64_t e = 0; e < config.batch; e++)
        for (int64_t ij = 0; ij < config.m * config.n; ij++) {
            const int64_t i = ij % config.m, j = ij / config.m;
            float complex expected = beta != 0 ? beta * value(&x[C], e, i, j) : 0;
            for (int64_t h = 0; h < config.k && alpha != 0; h++)
                expected += alpha * value(&x[A], e, i, h) * value(&x[B], e, h, j);
            assert_true(*at(&x[D], e, i, j) == expected);
            *at(&x[D], e, i, j) = NAN;
        }
    for (int64_t i = 0; i < x[D].size; i++)
        assert_true(isnan(crealf(x[D].elements[i])));
    for (int i = A; i <= D; i++)
        test_free(x[i].elements);
}

static void tiles_within_a_small_limit(void **state)
{
    (void)state;
    uint64_t seed = 1;
    /* On a GPU, a new shape may cost a compilation. */
    for (int i = 0; i < (ry_get_backend(test_rt) == RY_BACKEND_CPU ? 150 : 8); i++)
        check_product(&seed, i % 7 == 6 ? 0 : 2 - I, i % 3 == 2 ? 0 : 1 + 3 * I);
}

/* With one core, the GPU wins from about this size. */
static void large_host_products_use_the_gpu(void **state)
{
    (void)state;
    enum { N = 700 };
    ry_options options = RY_OPTIONS_INIT;
    options.backend = ry_get_backend(test_rt);
    options.threads = 1;
    ry_runtime *rt;
    assert_ok(runtime_init(MPI_COMM_WORLD, &options, &rt));
    static double a[N * N], shift[N * N], d[N * N];
    for (int i = 0; i < N * N; i++) {
        a[i] = d[i] = i;
        shift[i] = i % N == (i / N + 1) % N;
    }
    const double one = 1;
    assert_ok(ry_gemm(rt, RY_F64, 'N', 'N', N, N, N, &one, a, N, shift, N, &one, d, N));
    ry_pool_info pool = RY_POOL_INFO_INIT;
    assert_ok(ry_pool_query(rt, &pool));
    const bool has_gpu = options.backend != RY_BACKEND_CPU;
    assert_int_equal(pool.peak >= 3 * sizeof a, has_gpu);

    ry_gemm_config config = RY_GEMM_CONFIG_INIT;
    config.type = RY_F64;
    config.m = config.n = config.k = N;
    config.space = RY_HOST;
    config.workspace_limit = 4 << 20;
    ry_gemm_plan *plan;
    ry_gemm_operation chosen = RY_GEMM_OPERATION_INIT;
    assert_ok(ry_gemm_create(rt, &config, &plan));
    assert_ok(ry_gemm_chosen(plan, &chosen));
    assert_int_equal(strcmp(chosen.name, "streamed") == 0, has_gpu);
    const ry_gemm_args args = {sizeof args, &one, &one, a, shift, d, .d = d};
    assert_ok(ry_gemm_run(plan, &args));
    assert_ok(ry_pool_set_limit(rt, 1000)); /* The cores take over. */
    assert_ok(ry_gemm_run(plan, &args));
    ry_gemm_destroy(plan);
    for (int i = 0; i < N * N; i++)
        assert_true(d[i] == i + 3 * ((i + N) % (N * N)));
    assert_ok(runtime_finalize(rt));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(tiles_within_a_small_limit),
                                       cmocka_unit_test(large_host_products_use_the_gpu)};
    return run_on_backends(tests);
}
