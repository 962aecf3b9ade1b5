/* GEMM plans refuse bad configurations and arguments by name, and write nothing. */
#include "runtime/heap.h"
#include "tests/support/support.h"

#include <math.h>
#include <string.h>

#define CONFIG(...)                         \
    {                                       \
        sizeof(ry_gemm_config), __VA_ARGS__ \
    }
#define SIZES .m = 6, .n = 5, .k = 4

static const struct {
    const char *words;
    ry_gemm_config config;
} BAD_CONFIGS[] = {
    {"config->size", {.type = RY_F32, SIZES}},
    {"config.kind is 5", CONFIG(RY_GEMM_KIND_INVALID, RY_F32, SIZES)},
    {"neither config.a.type nor config.type", CONFIG(SIZES)},
    {"config.type is 99", CONFIG(.type = (ry_type)99, SIZES)},
    {"config.b.type is fix8", CONFIG(.type = RY_F32, .b.type = RY_FIX8, SIZES)},
    {"config.scalar is void", CONFIG(.type = RY_F32, .scalar = RY_VOID, SIZES)},
    {"config.m is -1", CONFIG(.type = RY_F32, .m = -1)},
    {"config.n is -1", CONFIG(.type = RY_F32, .n = -1)},
    {"config.k is -1", CONFIG(.type = RY_F32, .k = -1)},
    {"config.batch is -1", CONFIG(RY_GEMM_BATCHED, RY_F32, SIZES, .batch = -1)},
    {"config.batch is 2", CONFIG(.type = RY_F32, SIZES, .batch = 2)},
    {"config.c.layout is 8", CONFIG(.type = RY_F32, .c.layout = RY_LAYOUT_INVALID, SIZES)},
    {"config.a.ld is 5; it must be at least 6", CONFIG(.type = RY_F32, .a.ld = 5, SIZES)},
    {"config.b.ld is 4; it must be at least 5",
     CONFIG(.type = RY_F32, .b = {.transpose = true, .ld = 4}, SIZES)},
    {"config.a.ld is 23; it must be at least 24",
     CONFIG(.type = RY_S8, .a = {.layout = RY_COLUMN_INTERLEAVED_4, .ld = 23}, SIZES)},
    {"config.a.ld is 4; in NCHW", CONFIG(.type = RY_F32, .a = {.layout = RY_NCHW, .ld = 4}, SIZES)},
    {"config.a.ld is 5; NHWC", CONFIG(.type = RY_F32, .a = {.layout = RY_NHWC, .ld = 5}, SIZES)},
    {"config.d.ld is -3", CONFIG(.type = RY_F32, .d.ld = -3, SIZES)},
    {"config.c.transpose", CONFIG(.type = RY_F32, .c.transpose = true, SIZES)},
    {"config.d.conjugate", CONFIG(.type = RY_CF32, .d.conjugate = true, SIZES)},
    {"config.a.reserved", CONFIG(.type = RY_F32, .a.reserved = {0, 0, 1}, SIZES)},
    {"config.d.shared", CONFIG(RY_GEMM_BATCHED, RY_F32, .d.shared = true, SIZES, .batch = 2)},
    {"config.a.shared", CONFIG(RY_GEMM_ARRAY, RY_F32, .a.shared = true, SIZES, .batch = 2)},
    {"config.a.batch_stride is -1", CONFIG(RY_GEMM_BATCHED, RY_F32, .a.batch_stride = -1, SIZES)},
    {"batch_stride and imaginary_stride of config.d",
     CONFIG(RY_GEMM_BATCHED, RY_F32, .d.batch_stride = 29, SIZES, .batch = 2)},
    {"batch_stride and imaginary_stride of config.d",
     CONFIG(RY_GEMM_PLANAR, RY_CF32, .d.imaginary_stride = 29, SIZES)},
    {"config.a.imaginary_stride", CONFIG(.type = RY_CF32, .a.imaginary_stride = 99, SIZES)},
    {"config.kind is planar", CONFIG(RY_GEMM_PLANAR, RY_F32, SIZES)},
    {"config.d.type is f32, but config.a.type is cf32", CONFIG(.type = RY_F32, .a.type = RY_CF32, SIZES)},
    {"config.accumulator is f32", CONFIG(.type = RY_CF32, .accumulator = RY_F32, SIZES)},
    {"config.accumulator is s32", CONFIG(.type = RY_F16, .accumulator = RY_S32, SIZES)},
    {"config.xor_form", CONFIG(.type = RY_U8, SIZES, .xor_form = true)},
    {"config.split_k is 5", CONFIG(.type = RY_F32, SIZES, .split_k = RY_SPLIT_K_INVALID)},
    {"config.split_k_slices is -2", CONFIG(.type = RY_F32, SIZES, .split_k_slices = -2)},
    {"config.split_k_slices is 2",
     CONFIG(.type = RY_F32, SIZES, .split_k = RY_SPLIT_K_NONE, .split_k_slices = 2)},
    {"config.space is 7", CONFIG(.type = RY_F32, SIZES, .space = (ry_space)7)},
    {"config.tune_seconds", CONFIG(.type = RY_F32, SIZES, .tune_seconds = NAN)},
    {"\"fastest\"; the manifest has", CONFIG(.type = RY_F32, SIZES, .operation = "fastest")},
    {"config.a is too large", CONFIG(.type = RY_F32, .a.ld = INT64_MAX / 8, SIZES)},
    {"config.b is too large", CONFIG(RY_GEMM_BATCHED, RY_B1, .b.batch_stride = INT64_MAX, SIZES, .batch = 3)},
    {"config.a", CONFIG(.type = RY_F32, .m = INT64_MAX, .n = INT64_MAX, .k = INT64_MAX)},
    {"config.batch", CONFIG(RY_GEMM_ARRAY, RY_F32, SIZES, .batch = INT64_MAX)},
};

static void bad_configurations_are_refused_by_field(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT(BAD_CONFIGS); i++) {
        ry_gemm_plan *plan = NULL;
        assert_fails(ry_gemm_can_implement(test_rt, &BAD_CONFIGS[i].config), RY_ERR_ARGUMENT,
                     BAD_CONFIGS[i].words);
        assert_fails(ry_gemm_create(test_rt, &BAD_CONFIGS[i].config, &plan), RY_ERR_ARGUMENT,
                     BAD_CONFIGS[i].words);
        assert_null(plan);
    }
}

static void null_handles_are_refused(void **state)
{
    (void)state;
    const ry_gemm_config config = CONFIG(.type = RY_F32, SIZES);
    ry_gemm_operation operation = RY_GEMM_OPERATION_INIT;
    ry_gemm_plan *plan;
    assert_fails(ry_gemm_create(NULL, &config, &plan), RY_ERR_ARGUMENT, "rt is NULL");
    assert_fails(ry_gemm_create(test_rt, NULL, &plan), RY_ERR_ARGUMENT, "config is NULL");
    assert_fails(ry_gemm_create(test_rt, &config, NULL), RY_ERR_ARGUMENT, "plan is NULL");
    assert_fails(ry_gemm_run(NULL, NULL), RY_ERR_ARGUMENT, "plan is NULL");
    assert_fails(ry_gemm_chosen(NULL, &operation), RY_ERR_ARGUMENT, "plan is NULL");
    assert_fails(ry_gemm_manifest(test_rt, RY_DEVICE, 0, NULL), RY_ERR_ARGUMENT, "operation is NULL");
    assert_fails(ry_gemm_manifest(test_rt, RY_DEVICE, -1, &operation), RY_ERR_ARGUMENT, "index is -1");
    assert_fails(ry_gemm_manifest(test_rt, (ry_space)7, 0, &operation), RY_ERR_ARGUMENT, "space is 7");
    ry_gemm_destroy(NULL);
}

enum { SIDE = 32, CELLS = SIDE * SIDE, HALF = SIDE / 2 };

/* Blocks of one SIDE x SIDE array, as in an LU factorisation: D and C at the bottom right, A to its left, B
 * above. */
static ry_gemm_args blocks_of(double *array)
{
    static const double minus_one = -1, one = 1;
    double *corner = array + HALF + (ptrdiff_t)HALF * SIDE;
    return (ry_gemm_args){sizeof(ry_gemm_args), &minus_one, &one,       array + HALF,
                          corner - HALF,        corner,     .d = corner};
}

static ry_gemm_config block_config(void)
{
    return (ry_gemm_config)CONFIG(.type = RY_F64, .a.ld = SIDE, .b.ld = SIDE, .c.ld = SIDE, .m = HALF,
                                  .n = HALF, .k = HALF);
}

static double *random_array(double host[CELLS])
{
    uint64_t seed = 1;
    for (int i = 0; i < CELLS; i++)
        host[i] = (double)test_random_below(&seed, 99);
    return test_upload(host, CELLS * sizeof *host);
}

static void expect_array(double *array, const double want[CELLS])
{
    double found[CELLS];
    assert_ok(ry_copy(test_rt, found, array, sizeof found));
    assert_memory_equal(found, want, sizeof found);
    assert_ok(ry_free(test_rt, array));
}

static void blocks_of_one_array_may_interleave(void **state)
{
    (void)state;
    double host[CELLS], *array = random_array(host);
    const ry_gemm_config config = block_config();
    const ry_gemm_args args = blocks_of(array);
    ry_gemm_plan *plan;
    assert_ok(ry_gemm_create(test_rt, &config, &plan));
    assert_ok(ry_gemm_run(plan, &args));
    for (int j = HALF; j < SIDE; j++)
        for (int i = HALF; i < SIDE; i++)
            for (int k = 0; k < HALF; k++)
                host[i + j * SIDE] -= host[i + k * SIDE] * host[k + j * SIDE];
    expect_array(array, host);
    ry_gemm_destroy(plan);
}

#define assert_refused(field, value, words)                                \
    do {                                                                   \
        ry_gemm_args changed = args;                                       \
        changed.field = (value);                                           \
        assert_fails(ry_gemm_run(plan, &changed), RY_ERR_ARGUMENT, words); \
    } while (0)

static void bad_arguments_leave_d_untouched(void **state)
{
    (void)state;
    double host[CELLS], *array = random_array(host);
    ry_gemm_config config = block_config();
    const ry_gemm_args args = blocks_of(array);
    ry_gemm_plan *plan;
    assert_ok(ry_gemm_create(test_rt, &config, &plan));
    assert_fails(ry_gemm_run(plan, NULL), RY_ERR_ARGUMENT, "args is NULL");
    assert_refused(size, 0, "args->size");
    assert_refused(alpha, NULL, "args.alpha is NULL");
    assert_refused(beta, NULL, "args.beta is NULL");
    assert_refused(a, NULL, "args.a is NULL");
    assert_refused(b, NULL, "args.b is NULL");
    assert_refused(c, NULL, "args.c is NULL");
    assert_refused(d, NULL, "args.d is NULL");
    assert_refused(a, (char *)array + 4, "args.a is not aligned to 8 bytes");
    assert_refused(d, (double *)args.d + 1, "its allocation ends");
    assert_refused(a, args.d, "args.d overlaps args.a");
    assert_refused(b, (const double *)args.b + 1, "args.d overlaps args.b");
    assert_refused(c, (const double *)args.c - 1, "args.d overlaps args.c");
    ry_gemm_destroy(plan);

    config.device_scalars = true;
    assert_ok(ry_gemm_create(test_rt, &config, &plan));
    assert_refused(alpha, args.d, "args.d overlaps args.alpha");
    ry_gemm_destroy(plan);

    config = block_config();
    config.d = (ry_matrix){.layout = RY_ROW_MAJOR, .ld = SIDE};
    assert_ok(ry_gemm_create(test_rt, &config, &plan));
    assert_refused(c, args.d, "config.c and config.d differ");
    ry_gemm_destroy(plan);
    expect_array(array, host);
}

static void accepted_arguments_can_turn_bad(void **state)
{
    (void)state;
    const ry_gemm_config config = CONFIG(.space = RY_HOST, .type = RY_F64, .m = 2, .n = 1, .k = 1);
    double alpha = 0, beta = 0, d[2];
    const ry_gemm_args args = {sizeof args, &alpha, &beta, .d = d};
    ry_gemm_plan *plan;
    assert_ok(ry_gemm_create(test_rt, &config, &plan));
    assert_ok(ry_gemm_run(plan, &args));
    alpha = 1;
    assert_fails(ry_gemm_run(plan, &args), RY_ERR_ARGUMENT, "args.b is NULL");
    alpha = 0, beta = 1;
    assert_fails(ry_gemm_run(plan, &args), RY_ERR_ARGUMENT, "args.c is NULL");
    beta = 0;
    assert_ok(ry_gemm_run(plan, &args));
    assert_refused(d, NULL, "args.d is NULL");
    /* As if a shorter allocation had been given d's address. */
    ryi_heap_block block = {d, sizeof *d, .kind = RYI_BLOCK_PINNED};
    assert_ok(ryi_heap_add_block(test_rt, &block));
    assert_fails(ry_gemm_run(plan, &args), RY_ERR_ARGUMENT, "its allocation ends");
    assert_ok(ryi_heap_take_block(test_rt, d, RYI_BLOCK_PINNED, &block));
    ry_gemm_destroy(plan);
}

static void a_bad_workspace_leaves_d_untouched(void **state)
{
    (void)state;
    double host[CELLS], *array = random_array(host);
    ry_gemm_config config = block_config();
    config.split_k = RY_SPLIT_K_PARALLEL;
    config.split_k_slices = 2;
    config.own_workspace = true;
    config.operation = "general";
    const ry_gemm_args args = blocks_of(array);
    size_t bytes;
    void *small;
    ry_gemm_plan *plan;
    assert_ok(ry_gemm_workspace(test_rt, &config, NULL, &bytes));
    assert_int_equal(bytes, sizeof(double[2][HALF][HALF]));
    assert_ok(ry_alloc(test_rt, bytes - 1, &small));
    assert_ok(ry_gemm_create(test_rt, &config, &plan));
    assert_refused(workspace, NULL, "args.workspace is NULL");
    assert_refused(workspace, small, "its allocation ends");
    assert_refused(workspace, array + 1, "args.workspace is not aligned to 256");
    assert_refused(workspace, array, "args.workspace overlaps");
    ry_gemm_destroy(plan);
    config.device_scalars = true;
    assert_ok(ry_gemm_create(test_rt, &config, &plan));
    const ry_gemm_args scalars_inside = {sizeof args, small,  small,  args.a,
                                         args.b,      args.c, args.d, .workspace = small};
    assert_fails(ry_gemm_run(plan, &scalars_inside), RY_ERR_ARGUMENT, "args.workspace overlaps args.alpha");
    ry_gemm_destroy(plan);
    config.workspace_limit = bytes - 1;
    assert_fails(ry_gemm_can_implement(test_rt, &config), RY_ERR_UNSUPPORTED, "config.workspace_limit");
    assert_ok(ry_free(test_rt, small));
    expect_array(array, host);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(bad_configurations_are_refused_by_field),
                                       cmocka_unit_test(null_handles_are_refused),
                                       cmocka_unit_test(blocks_of_one_array_may_interleave),
                                       cmocka_unit_test(bad_arguments_leave_d_untouched),
                                       cmocka_unit_test(accepted_arguments_can_turn_bad),
                                       cmocka_unit_test(a_bad_workspace_leaves_d_untouched)};
    return run_on_backends(tests);
}
