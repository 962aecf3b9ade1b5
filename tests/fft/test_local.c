/* ry_fft against a direct DFT, and its refusals. */
#include "tests/fft/oracle.h"

#include "fft/local_config.h"
#include "runtime/runtime.h"

#include <math.h>
#include <omp.h>
#include <pthread.h>
#include <stdlib.h>

static const size_t offsets[] = {0, 0, 1, 4, 8, 16};

static guarded random_array(uint64_t *seed, size_t bytes)
{
    const ry_space space = test_random_below(seed, 3) == 0 && can_transform(RY_HOST) ? RY_HOST : RY_DEVICE;
    return guarded_make(space, offsets[test_random_below(seed, COUNT(offsets))], bytes);
}

/* In place and out of place, with arrays in random spaces at random alignments. */
static void check_shape(uint64_t *seed, ry_type type, int ndims, const int64_t *extents)
{
    problem made = problem_make(type, test_random_below(seed, 2) ? 1 : -1, extents, seed);
    const size_t bytes = box_bytes(type, &made.whole);
    void *input = problem_input(&made, &made.whole);
    for (int in_place = 0; in_place < 2; in_place++) {
        const guarded in = random_array(seed, bytes), out = in_place ? in : random_array(seed, bytes);
        guarded_write(&in, input, bytes);
        assert_ok(ry_fft(test_rt, type, ndims, extents + 3 - ndims, made.sign, in.data, out.data));
        assert_transformed(&made, &made.whole, &in, &made.whole, &out);
    }
    free(input);
    problem_free(&made);
}

static void random_shapes_match_a_direct_dft(void **state)
{
    (void)state;
    if (!can_transform(RY_DEVICE))
        skip();
    uint64_t seed = 1;
    for (int trial = 0; trial < 72; trial++) {
        const int ndims = 1 + trial % 3;
        int64_t extents[3] = {1, 1, 1};
        for (int axis = 3 - ndims; axis < 3; axis++)
            extents[axis] = 1 + test_random_below(&seed, ndims == 1 ? 40 : 9);
        check_shape(&seed, trial % 2 ? RY_CF32 : RY_CF64, ndims, extents);
    }
}

/* Large enough for several threads and passes, with a last tile that is not full; then the edge cases. */
static void chosen_shapes_match_a_direct_dft(void **state)
{
    (void)state;
    if (!can_transform(RY_DEVICE))
        skip();
    static const int64_t shapes[][3] = {{45, 42, 37}, {2, 211, 160}, {1, 1, 1 << 14}, {1, 1, 67 * 1024},
                                        {1, 1, 1009}, {98, 1, 1},    {1, 1, 1}};
    uint64_t seed = 2;
    for (size_t i = 0; i < COUNT(shapes); i++) {
        check_shape(&seed, RY_CF32, 3, shapes[i]);
        check_shape(&seed, RY_CF64, 3, shapes[i]);
    }
}

/* Element `at` of one real line's transform, by definition. Backward, the input has no symmetry. */
static exact real_line_sum(const double *in, int64_t n, int sign, int64_t at)
{
    exact sum = 0;
    for (int64_t j = 0; j < (sign < 0 ? n : n / 2 + 1); j++) {
        const exact root = cexp(sign * 2 * M_PI * I * (double)(j * at % n) / (double)n);
        sum += sign < 0 ? in[j] * root
                        : creall(CMPLX(in[2 * j], in[2 * j + 1]) * root) * (2 * j % n == 0 ? 1 : 2);
    }
    return sum;
}

static void check_real_lines(ryi_device *device, int64_t n, int sign, uint64_t *seed)
{
    enum { LINES = 2, SAMPLES = 6 };
    const int64_t modes = n / 2 + 1, inputs = sign < 0 ? n : modes, outputs = sign < 0 ? modes : n;
    const ryi_transform_spec spec = {
        RY_CF64, sign, true, .extents = {1, LINES, 1, 1, n}, {1, inputs, 1, 1, 1}, {1, outputs, 1, 1, 1}};
    const int64_t room = 2 * modes * LINES;
    double *in = test_calloc(2 * (size_t)room, sizeof *in), *out = in + room;
    for (int64_t i = 0; i < room; i++)
        in[i] = test_random_real(seed);
    ryi_transform *plan;
    assert_ok(ryi_transform_create(device, &spec, &plan));
    assert_ok(ryi_transform_run_pooled(plan, in, out, NULL));
    for (int64_t i = 0; i < (int64_t)LINES * SAMPLES; i++) {
        const int64_t line = i % LINES, edges[] = {0, outputs / 2, outputs - 1};
        const int64_t at = i / LINES < 3 ? edges[i / LINES] : test_random_below(seed, outputs),
                      place = line * outputs + at;
        const exact found = sign < 0 ? CMPLX(out[2 * place], out[2 * place + 1]) : out[place];
        assert_true(cabsl(found - real_line_sum(in + line * (sign < 0 ? n : 2 * modes), n, sign, at)) <
                    1e-10);
    }
    ryi_transform_destroy(plan);
    test_free(in);
}

/* An odd length, and an odd and an even number of pairs; then with a large prime, beside few rows or many. */
static void many_threads_share_a_few_long_real_lines(void **state)
{
    (void)state;
    if (ry_get_backend(test_rt) != RY_BACKEND_CPU || !can_transform(RY_HOST))
        skip();
    const int threads = test_rt->host->threads;
    test_rt->host->threads = 12;
    uint64_t seed = 4;
    static const int64_t lengths[] = {8415, 2L * 8415, 4L * 8415, 9L * 1031, 2L * 9 * 1031, 2L * 64 * 263};
    for (size_t i = 0; i < COUNT(lengths); i++)
        for (int sign = -1; sign <= 1; sign += 2)
            check_real_lines(test_rt->host, lengths[i], sign, &seed);
    test_rt->host->threads = threads;
}

/*
 * The caller is one of a team whose other thread never arrives, and the pool has room only for plain passes.
 */
static void a_plane_needs_neither_its_threads_nor_much_of_the_pool(void **state)
{
    (void)state;
    if (ry_get_backend(test_rt) != RY_BACKEND_CPU || !can_transform(RY_HOST))
        skip();
    static const struct {
        int threads;
        bool is_capped;
        int64_t rows, columns;
    } cases[] = {{7, false, 66, 64}, {7, false, 100, 41}, {1, true, 132, 128}};
    const int threads = test_rt->host->threads;
    uint64_t seed = 5;
    for (size_t i = 0; i < COUNT(cases); i++) {
        const int64_t extents[] = {1, cases[i].rows, cases[i].columns};
        const ry_fft_config config = {.type = RY_CF64, .ndims = 2, .extents = {extents[1], extents[2]}};
        problem made = problem_make(RY_CF64, -1, extents, &seed);
        void *array = problem_input(&made, &made.whole);
        ryi_fft_direction direction;
        ryi_transform *plain;
        test_rt->host->threads = cases[i].threads;
        assert_ok(ryi_fft_describe(&config, -1, &direction));
        assert_ok(ryi_transform_create(test_rt->host, &direction.spec, &plain));
        assert_ok(ry_pool_set_limit(test_rt, cases[i].is_capped ? plain->scratch_bytes : 0));
        ry_status status = RY_ERR_STATE;
#pragma omp parallel num_threads(2)
        if (omp_get_thread_num() == 0)
            status = ry_fft(test_rt, RY_CF64, 3, extents, -1, array, array);
        assert_ok(ry_pool_set_limit(test_rt, 0));
        test_rt->host->threads = threads;
        assert_ok(status);
        assert_true(problem_matches(&made, &made.whole, array));
        ryi_transform_destroy(plain);
        free(array);
        problem_free(&made);
    }
}

typedef struct job {
    problem made;
    guarded in, out;
    ry_status status;
} job;

static void *transform_often(void *argument)
{
    job *own = argument;
    for (int i = 0; i < 50 && own->status == RY_OK; i++)
        own->status = ry_fft(test_rt, own->made.type, 3, own->made.whole.extents, own->made.sign,
                             own->in.data, own->out.data);
    return NULL;
}

/* Threads share shapes in pairs, and each has its own data. */
static void threads_plan_and_run_at_once(void **state)
{
    (void)state;
    if (!can_transform(RY_DEVICE))
        skip();
    job jobs[6];
    pthread_t threads[COUNT(jobs)];
    uint64_t seed = 3;
    for (size_t i = 0; i < COUNT(jobs); i++) {
        const problem made = problem_make(RY_CF64, -1, (int64_t[]){10 + (int64_t)i / 2, 6, 10}, &seed);
        const size_t bytes = box_bytes(RY_CF64, &made.whole);
        void *input = problem_input(&made, &made.whole);
        jobs[i] = (job){made, guarded_make(RY_DEVICE, 8, bytes), guarded_make(RY_DEVICE, 0, bytes), RY_OK};
        guarded_write(&jobs[i].in, input, bytes);
        free(input);
    }
    for (size_t i = 0; i < COUNT(jobs); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, transform_often, &jobs[i]), 0);
    for (size_t i = 0; i < COUNT(jobs); i++)
        pthread_join(threads[i], NULL);
    for (job *each = jobs; each < jobs + COUNT(jobs); each++) {
        assert_int_equal(each->status, RY_OK);
        assert_transformed(&each->made, &each->made.whole, &each->in, &each->made.whole, &each->out);
        problem_free(&each->made);
    }
}

static void bad_input_is_refused_and_nothing_is_written(void **state)
{
    (void)state;
    static const struct {
        ry_type type;
        int ndims;
        int64_t extents[3];
        int sign;
        const char *words;
    } cases[] = {
        {RY_F32, 1, {4}, -1, "complex to complex"},
        {RY_F64, 1, {4}, -1, "complex to complex"},
        {(ry_type)99, 1, {4}, -1, "type"},
        {RY_CF64, 0, {4}, -1, "ndims is 0"},
        {RY_CF64, 4, {4}, -1, "ndims is 4"},
        {RY_CF64, 2, {4, -1}, -1, "extents[1] is negative"},
        {RY_CF64, 3, {1 << 20, 1 << 20, 1 << 20}, -1, "extents is too large"},
        {RY_CF64, 1, {4}, 0, "sign is 0"},
    };
    const guarded array = guarded_make(RY_DEVICE, 0, 128);
    char *data = array.data;
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_fails(
            ry_fft(test_rt, cases[i].type, cases[i].ndims, cases[i].extents, cases[i].sign, data, data),
            RY_ERR_ARGUMENT, cases[i].words);
    const int64_t four = 4;
    assert_fails(ry_fft(NULL, RY_CF64, 1, &four, -1, data, data), RY_ERR_ARGUMENT, "rt is NULL");
    assert_fails(ry_fft(test_rt, RY_CF64, 1, NULL, -1, data, data), RY_ERR_ARGUMENT, "extents is NULL");
    assert_fails(ry_fft(test_rt, RY_CF64, 1, &four, -1, NULL, data), RY_ERR_ARGUMENT, "in is NULL");
    assert_fails(ry_fft(test_rt, RY_CF64, 1, &four, -1, data, NULL), RY_ERR_ARGUMENT, "out is NULL");
    assert_fails(ry_fft(test_rt, RY_CF64, 1, &four, -1, data, data + 48), RY_ERR_ARGUMENT, "overlap");
    assert_ok(ry_fft(test_rt, RY_CF64, 3, (int64_t[]){INT64_MAX, INT64_MAX, 0}, -1, NULL, NULL));
    guarded_finish_untouched(&array);
}

static void host_arrays_need_fftw(void **state)
{
    (void)state;
    double complex values[2] = {3, 1};
    const ry_status status = ry_fft(test_rt, RY_CF64, 1, (int64_t[]){2}, -1, values, values);
    if (can_transform(RY_HOST)) {
        assert_ok(status);
        assert_true(values[0] == 4 && values[1] == 2);
    } else {
        assert_fails(status, RY_ERR_UNSUPPORTED, "no FFTW");
        assert_true(values[0] == 3 && values[1] == 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_shapes_match_a_direct_dft),
        cmocka_unit_test(chosen_shapes_match_a_direct_dft),
        cmocka_unit_test(many_threads_share_a_few_long_real_lines),
        cmocka_unit_test(a_plane_needs_neither_its_threads_nor_much_of_the_pool),
        cmocka_unit_test(threads_plan_and_run_at_once),
        cmocka_unit_test(bad_input_is_refused_and_nothing_is_written),
        cmocka_unit_test(host_arrays_need_fftw),
    };
    return run_on_backends(tests);
}
