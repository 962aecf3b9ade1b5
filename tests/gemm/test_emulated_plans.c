/* Emulated plans on random shapes, under tight caps, on changing operands, on streams and in graphs. */
#include "tests/gemm/emulated.h"
#include "tests/support/own_cuda.h"

#include <string.h>

static bool coin(uint64_t *seed)
{
    return test_random_below(seed, 2) != 0;
}

static double complex random_scalar(uint64_t *seed)
{
    const double real = test_random_real(seed);
    return test_random_below(seed, 4) == 0 ? 1 : CMPLX(real, test_random_real(seed));
}

/* The index goes through every type with every transposition and conjugation of A and B. */
static product random_product(const char *name, uint64_t *seed, int index, int64_t m, int64_t n, int64_t k)
{
    product p = product_of(name, TYPES[index % 4], m, n, k);
    ry_gemm_config *c = &p.config;
    c->a = (ry_matrix){.transpose = index & 4, .conjugate = index & 16};
    c->b = (ry_matrix){.transpose = index & 8, .conjugate = index & 32};
    ry_matrix *const matrices[] = {&c->a, &c->b, &c->c, &c->d};
    for (int side = A; side <= D; side++) {
        matrices[side]->layout = coin(seed) ? RY_ROW_MAJOR : RY_COLUMN_MAJOR;
        p.gaps[side] = coin(seed) ? test_random_below(seed, 9) : 0;
    }
    c->device_scalars = coin(seed);
    c->own_workspace = coin(seed);
    p.in_place = coin(seed);
    p.misaligned = coin(seed);
    p.alpha = random_scalar(seed);
    p.beta = test_random_below(seed, 3) == 0 ? 0 : random_scalar(seed);
    return p;
}

/* What the guard accepts, and then what it refuses. */
static source *const INPUTS[] = {level, opposed};

static verdict verdict_on(const product *p, int input)
{
    return p->alpha == 0 ? EITHER : INPUTS[input] == level ? ACCEPTED : REFUSED;
}

static bool is_right_twice(product *p, ry_gemm_plan *plan, int input, uint64_t seed)
{
    const operand *d = &p->x[D];
    product_fill(p, INPUTS[input], seed);
    if (!product_run(p, plan) || !product_judge(p, plan, verdict_on(p, input), NULL))
        return false;
    char *first = memcpy(test_malloc(d->bytes), d->image, d->bytes);
    const bool same = product_run(p, plan) && ry_copy(test_rt, d->image, d->block, d->bytes) == RY_OK &&
                      memcmp(first, d->image, d->bytes) == 0;
    test_free(first);
    return same || complain(p, "two runs differ");
}

typedef struct tally {
    int failures;
    int cut[3]; /* Plans that cut m, n and k. */
} tally;

static void check(product p, uint64_t seed, tally *so_far)
{
    product_open(&p);
    ry_gemm_plan *plan = product_plan(&p);
    bool right = plan != NULL;
    if (p.config.workspace_limit != 0 && p.workspace_bytes > p.config.workspace_limit)
        right = complain(&p, "it asks for %zu bytes of workspace", p.workspace_bytes);
    if (plan != NULL) {
        ry_gemm_operation chosen = RY_GEMM_OPERATION_INIT;
        assert_ok(ry_gemm_chosen(plan, &chosen));
        const int64_t extents[] = {p.config.m, p.config.n, p.config.k};
        for (int i = 0; i < 3; i++)
            so_far->cut[i] += chosen.tile[i] > 0 && chosen.tile[i] < extents[i];
        for (int input = 0; input < 2; input++)
            right &= is_right_twice(&p, plan, input, seed);
    }
    so_far->failures += !right;
    ry_gemm_destroy(plan);
    product_close(&p);
}

static void random_shapes_and_layouts(void **state)
{
    (void)state;
    need_emulation();
    static const int64_t most[][2] = {{70, 70}, {600, 9}, {9, 600}, {1, 40}, {40, 1}};
    uint64_t seed = 1;
    tally so_far = {0};
    for (int i = 0; i < 128; i++) {
        const int64_t m = 1 + test_random_below(&seed, most[i % 5][0]);
        const int64_t n = 1 + test_random_below(&seed, most[i % 5][1]);
        const int64_t k = i % 7 == 0 ? 16 : 16 + test_random_below(&seed, 300);
        check(random_product("a random shape", &seed, i, m, n, k), (uint64_t)i, &so_far);
    }
    assert_int_equal(so_far.failures, 0);
}

static void zeros_keep_operands_from_being_read(void **state)
{
    (void)state;
    need_emulation();
    uint64_t seed = 2;
    tally so_far = {0};
    for (int i = 0; i < 48; i++) {
        product p = random_product("zero scalars", &seed, i % 4, 37, 21, 50);
        p.config.device_scalars = i & 4;
        p.in_place = i & 8;
        p.alpha = i / 16 == 0 ? 2 : 0;
        p.beta = i / 16 == 1 ? 3 : 0;
        check(p, (uint64_t)i / 4, &so_far);
    }
    assert_int_equal(so_far.failures, 0);
}

static void tight_caps_cut_tiles_and_chunks(void **state)
{
    (void)state;
    need_emulation();
    uint64_t seed = 3;
    tally so_far = {0};
    for (int i = 0; i < 32; i++) {
        const int64_t m = 17 + test_random_below(&seed, 60), n = 17 + test_random_below(&seed, 60);
        product p = random_product("a tight cap", &seed, i, m, n, 129 + test_random_below(&seed, 600));
        size_t *cap = &p.config.workspace_limit;
        for (*cap = 1 << 14; *cap < 1 << 22 && ry_gemm_can_implement(test_rt, &p.config) != RY_OK;)
            *cap += *cap / 8;
        *cap *= (size_t)(1 + i % 3);
        p.config.own_workspace = i % 5 != 0;
        check(p, (uint64_t)i, &so_far);
    }
    assert_int_equal(so_far.failures, 0);
    for (int i = 0; i < 3; i++)
        assert_int_not_equal(so_far.cut[i], 0);
}

static void long_sums_are_cut_into_chunks(void **state)
{
    (void)state;
    need_emulation();
    uint64_t seed = 4;
    tally so_far = {0};
    for (int i = 0; i < 12; i++) {
        static const int64_t lengths[] = {65536, 70000, 140000};
        check(random_product("a long sum", &seed, i, 9, 5, lengths[i / 4]), (uint64_t)i, &so_far);
    }
    assert_int_equal(so_far.failures, 0);
    assert_in_range(so_far.cut[2], 8, 12);
}

static void what_it_cannot_do_is_declined(void **state)
{
    (void)state;
    need_emulation();
    ry_gemm_config config = product_of("", RY_F32, 64, 64, 15).config;
    assert_fails(ry_gemm_can_implement(test_rt, &config), RY_ERR_UNSUPPORTED, "k is less than 16");
    config.k = 64;
    config.workspace_limit = 1024;
    assert_fails(ry_gemm_can_implement(test_rt, &config), RY_ERR_UNSUPPORTED, "workspace limit");
    config = product_of("", RY_F16, 64, 64, 64).config;
    assert_fails(ry_gemm_can_implement(test_rt, &config), RY_ERR_UNSUPPORTED, "cannot do this product");
    config.type = RY_F32;
    config.kind = RY_GEMM_BATCHED;
    config.batch = 2;
    assert_fails(ry_gemm_can_implement(test_rt, &config), RY_ERR_UNSUPPORTED, "cannot do this product");
}

/* The tests below take each type with host scalars, and then with device scalars. */
enum { FLAVOURS = 8 };

static product opened(const char *name, int flavour)
{
    product p = product_of(name, TYPES[flavour % 4], 50, 30, 200);
    p.config.device_scalars = flavour >= 4;
    p.config.own_workspace = flavour % 3 == 0;
    p.alpha = CMPLX(0.75, -2);
    p.beta = CMPLX(-0.5, 1);
    product_open(&p);
    return p;
}

/* There are more sets of operands than a plan keeps graphs for. */
static void a_plan_follows_new_pointers_scalars_and_data(void **state)
{
    (void)state;
    need_emulation();
    uint64_t seed = 5;
    int failures = 0;
    for (int flavour = 0; flavour < FLAVOURS; flavour++) {
        product sets[11];
        for (size_t i = 0; i < COUNT(sets); i++)
            sets[i] = opened("new operands", flavour);
        ry_gemm_plan *plan = product_plan(sets);
        failures += plan == NULL;
        for (size_t turn = 0; plan != NULL && turn < 3 * COUNT(sets); turn++) {
            product *p = &sets[turn < COUNT(sets) ? turn : turn % 3];
            if (turn >= 2 * COUNT(sets))
                *(coin(&seed) ? &p->alpha : &p->beta) = coin(&seed) ? 0 : random_scalar(&seed);
            failures += !is_right_twice(p, plan, coin(&seed), turn);
        }
        ry_gemm_destroy(plan);
        for (size_t i = 0; i < COUNT(sets); i++)
            product_close(&sets[i]);
    }
    assert_int_equal(failures, 0);
}

/* Only the workspace and the data differ between the runs. */
static void a_plan_follows_a_new_workspace(void **state)
{
    (void)state;
    need_emulation();
    product p = opened("a new workspace", 0), other = opened("a new workspace", 0);
    ry_gemm_plan *plan = product_plan(&p);
    assert_non_null(plan);
    int failures = 0;
    for (int turn = 0; turn < 6; turn++) {
        void *spare = other.args.workspace;
        other.args.workspace = p.args.workspace;
        p.args.workspace = spare;
        failures += !is_right_twice(&p, plan, turn % 3 == 1, (uint64_t)turn);
    }
    ry_gemm_destroy(plan);
    product_close(&p);
    product_close(&other);
    assert_int_equal(failures, 0);
}

static CUstream new_stream(void)
{
    CUstream stream;
    assert_cuda(ryi_driver.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    return stream;
}

/* A is NaN until a copy that waits behind slow ones on the run's stream. */
static bool run_behind_a_producer(const product *p, ry_gemm_plan *plan, char *spare, size_t slow_bytes)
{
    const operand *a = &p->x[A];
    char *nans = memset(test_malloc(a->bytes), 0xff, a->bytes);
    assert_ok(ry_copy(test_rt, a->block, nans, a->bytes));
    test_free(nans);
    assert_ok(ry_copy(test_rt, spare, a->image, a->bytes));
    product_reset(p);
    for (int copy = 0; copy < 50; copy++)
        assert_ok(ry_copy_async(test_rt, spare + slow_bytes, spare, slow_bytes, p->args.stream));
    assert_ok(ry_copy_async(test_rt, a->block, spare, a->bytes, p->args.stream));
    return ry_gemm_run(plan, &p->args) == RY_OK || complain(p, "no run: %s", ry_error_message());
}

/* The two get opposite verdicts, and exchange streams. */
static void two_plans_keep_to_their_streams(void **state)
{
    (void)state;
    need_emulation();
    need_gpu();
    const size_t slow_bytes = 1 << 27;
    const CUstream streams[] = {new_stream(), new_stream()};
    char *spare;
    assert_ok(ry_alloc(test_rt, 4 * slow_bytes, (void **)&spare));
    int failures = 0;
    for (int flavour = 0; flavour < FLAVOURS; flavour++) {
        product p[] = {opened("the first stream", flavour), opened("the second stream", flavour)};
        ry_gemm_plan *const plans[] = {product_plan(&p[0]), product_plan(&p[1])};
        assert_true(plans[0] != NULL && plans[1] != NULL);
        for (int turn = 0; turn < 4; turn++) {
            for (int i = 0; i < 2; i++) {
                product_fill(&p[i], INPUTS[(turn + i) % 2], (uint64_t)turn);
                p[i].args.stream = streams[(turn / 2 + i) % 2];
            }
            for (size_t i = 0; i < 2; i++)
                failures += !run_behind_a_producer(&p[i], plans[i], spare + 2 * i * slow_bytes, slow_bytes);
            for (int i = 0; i < 2; i++) {
                assert_cuda(ryi_driver.cuStreamSynchronize(p[i].args.stream));
                failures += !product_judge(&p[i], plans[i], verdict_on(&p[i], (turn + i) % 2), NULL);
            }
        }
        for (int i = 0; i < 2; i++) {
            ry_gemm_destroy(plans[i]);
            product_close(&p[i]);
        }
    }
    for (int i = 0; i < 2; i++)
        assert_cuda(ryi_driver.cuStreamDestroy(streams[i]));
    assert_ok(ry_free(test_rt, spare));
    assert_int_equal(failures, 0);
}

/* The graph ends with a copy of D, which must wait for the product. NULL, after a complaint, if it fails. */
static CUgraphExec capture(const product *p, ry_gemm_plan *plan, void *copy)
{
    CUgraph graph = NULL;
    CUgraphExec ready = NULL;
    assert_cuda(cuda.cuStreamBeginCapture(p->args.stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    if (ry_gemm_run(plan, &p->args) != RY_OK ||
        ry_copy_async(test_rt, copy, p->x[D].block, p->x[D].bytes, p->args.stream) != RY_OK)
        complain(p, "no capture: %s", ry_error_message());
    CUresult result = cuda.cuStreamEndCapture(p->args.stream, &graph);
    if (result == CUDA_SUCCESS) {
        result = cuda.cuGraphInstantiateWithFlags(&ready, graph, 0);
        assert_cuda(cuda.cuGraphDestroy(graph));
    }
    if (result != CUDA_SUCCESS)
        complain(p, "no graph: CUDA error %d", (int)result);
    return ready;
}

static bool replay(product *p, const ry_gemm_plan *plan, CUgraphExec graph, char *copy, int turn)
{
    if (p->config.device_scalars)
        p->alpha = turn == 3 ? 0 : turn + 1;
    product_fill(p, INPUTS[turn % 2], (uint64_t)turn);
    product_reset(p);
    assert_cuda(cuda.cuGraphLaunch(graph, p->args.stream));
    assert_cuda(ryi_driver.cuStreamSynchronize(p->args.stream));
    product copied = *p;
    copied.x[D].block = copy;
    return product_judge(&copied, plan, verdict_on(p, turn % 2), NULL);
}

/* The capture is the plan's first run, and an ordinary run comes last. */
static void a_graph_judges_its_operands_at_each_launch(void **state)
{
    (void)state;
    need_emulation();
    need_gpu();
    int failures = 0;
    for (int flavour = 0; flavour < FLAVOURS; flavour++) {
        product p = opened("a graph", flavour);
        ry_gemm_plan *plan = product_plan(&p);
        assert_non_null(plan);
        char *copy = test_upload(p.x[D].image, p.x[D].bytes);
        product_fill(&p, level, 9);
        CUstream stream = p.args.stream = new_stream();
        CUgraphExec graph = capture(&p, plan, copy);
        failures += graph == NULL;
        for (int turn = 0; graph != NULL && turn < 6; turn++)
            failures += !replay(&p, plan, graph, copy, turn);
        if (graph != NULL)
            assert_cuda(cuda.cuGraphExecDestroy(graph));
        p.args.stream = NULL;
        failures += !is_right_twice(&p, plan, 0, 9);
        assert_cuda(ryi_driver.cuStreamDestroy(stream));
        assert_ok(ry_free(test_rt, copy));
        ry_gemm_destroy(plan);
        product_close(&p);
    }
    assert_int_equal(failures, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(what_it_cannot_do_is_declined),
                                       cmocka_unit_test(random_shapes_and_layouts),
                                       cmocka_unit_test(zeros_keep_operands_from_being_read),
                                       cmocka_unit_test(tight_caps_cut_tiles_and_chunks),
                                       cmocka_unit_test(long_sums_are_cut_into_chunks),
                                       cmocka_unit_test(a_plan_follows_new_pointers_scalars_and_data),
                                       cmocka_unit_test(a_plan_follows_a_new_workspace),
                                       cmocka_unit_test(two_plans_keep_to_their_streams),
                                       cmocka_unit_test(a_graph_judges_its_operands_at_each_launch)};
    return run_on_backends(tests);
}
