/* Seeded random products of every kind, type and layout. */
#include "tests/gemm/cases.h"
#include "tests/gemm/numbers.h"

static bool chance(uint64_t *seed, int one_in)
{
    return test_random_below(seed, one_in) == 0;
}

static ry_type random_type(uint64_t *seed, bool is_complex)
{
    const number_type *type = &number_types[test_random_below(seed, NUMBER_TYPES - is_complex)];
    return is_complex ? type->twin : type->real;
}

static int64_t random_extent(uint64_t *seed, int64_t most)
{
    return 1 + test_random_below(seed, chance(seed, 4) ? most : 20);
}

/* Strides are packed, or a little more. */
static ry_matrix random_matrix(uint64_t *seed, const ry_gemm_config *config, ry_type type, int64_t rows,
                               int64_t columns, bool is_input)
{
    ry_matrix m = {.type = type, .layout = (ry_layout)test_random_below(seed, RY_LAYOUT_INVALID)};
    m.transpose = is_input && chance(seed, 2);
    m.conjugate = is_input && chance(seed, 2);
    m.shared = is_input && config->kind != RY_GEMM_ARRAY && chance(seed, 4);
    const int64_t stored_rows = m.transpose ? columns : rows, longest = rows > columns ? rows : columns;
    if (m.layout == RY_NCHW) {
        for (m.ld = 1 + test_random_below(seed, 9); stored_rows % m.ld != 0;)
            m.ld--;
    } else if (m.layout != RY_NHWC && chance(seed, 2)) {
        m.ld = (m.layout <= RY_ROW_MAJOR ? 1 : 16) * longest + 1 + test_random_below(seed, 3);
    }
    const int64_t room = (longest + 16) * (m.layout <= RY_ROW_MAJOR ? longest + 3 : 4 * longest + 48) + 1;
    const bool planar = config->kind == RY_GEMM_PLANAR || config->kind == RY_GEMM_PLANAR_BATCHED;
    if (planar && chance(seed, 3))
        m.imaginary_stride = room;
    if (chance(seed, 3))
        m.batch_stride = 2 * room + 1;
    return m;
}

/* The first cases take each type in turn for A and B. */
static ry_gemm_config random_config(uint64_t *seed, int index)
{
    ry_gemm_config config = RY_GEMM_CONFIG_INIT;
    const number_type *turn = &number_types[index / 2 % NUMBER_TYPES];
    const ry_type a = index % 2 != 0 && turn->twin != RY_TYPE_INVALID ? turn->twin : turn->real;
    const bool is_complex = number_parts(a) == 2 || chance(seed, 8);
    const ry_type b =
        index < 2 * NUMBER_TYPES || chance(seed, 2) ? a : random_type(seed, is_complex && chance(seed, 2));
    const ry_type d = random_type(seed, is_complex);
    config.kind = (ry_gemm_kind)test_random_below(seed, is_complex ? RY_GEMM_KIND_INVALID : RY_GEMM_PLANAR);
    config.m = random_extent(seed, 140);
    config.n = random_extent(seed, 140);
    config.k = random_extent(seed, 150) - 1;
    if (config.kind != RY_GEMM_PLAIN && config.kind != RY_GEMM_PLANAR)
        config.batch = 1 + test_random_below(seed, 3);
    config.a = random_matrix(seed, &config, a, config.m, config.k, true);
    config.b = random_matrix(seed, &config, b, config.k, config.n, true);
    config.c = random_matrix(seed, &config, d, config.m, config.n, false);
    if (chance(seed, 2)) {
        config.d = random_matrix(seed, &config, d, config.m, config.n, false);
        config.c.type = random_type(seed, is_complex && chance(seed, 2));
        config.c.shared = config.kind != RY_GEMM_ARRAY && chance(seed, 3);
    }
    const ry_type accumulator = random_type(seed, is_complex);
    const bool floating = number_type_of(a)->precision != 0 || number_type_of(b)->precision != 0;
    if (chance(seed, 3) && (!floating || number_type_of(accumulator)->precision != 0))
        config.accumulator = accumulator;
    if (chance(seed, 3))
        config.scalar = random_type(seed, is_complex && chance(seed, 2));
    if (chance(seed, 2)) {
        config.split_k = (ry_split_k)test_random_below(seed, RY_SPLIT_K_INVALID);
        config.split_k_slices = config.split_k != RY_SPLIT_K_NONE ? (int)test_random_below(seed, 12) : 0;
    }
    config.xor_form = a == RY_B1 && b == RY_B1 && index % 2 != 0;
    config.device_scalars = chance(seed, 3);
    config.own_workspace = chance(seed, 3);
    return config;
}

/* On a GPU every case costs a compilation. */
static void sweep(uint64_t seed, const char *operation, int gpu_cases, int cpu_cases)
{
    const int cases = ry_get_backend(test_rt) == RY_BACKEND_CPU ? cpu_cases : gpu_cases;
    for (int i = 0; i < cases; i++) {
        ry_gemm_config config = random_config(&seed, i);
        config.operation = operation;
        gemm_case how = {.seed = test_random(&seed)};
        how.in_place = config.d.type == RY_TYPE_INVALID && chance(&seed, 2);
        how.misaligned = chance(&seed, 2);
        gemm_check(&config, how);
    }
}

static void the_general_operation_takes_everything(void **state)
{
    (void)state;
    sweep(1, "general", 40, 900);
}

static void whatever_is_chosen_is_right(void **state)
{
    (void)state;
    sweep(2, NULL, 16, 600);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_general_operation_takes_everything),
                                       cmocka_unit_test(whatever_is_chosen_is_right)};
    return run_on_backends(tests);
}
