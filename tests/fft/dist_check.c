/* Runs distributed plans of any kind in both directions, and compares them with a direct DFT. */
#include "tests/fft/dist_check.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_RANKS = 64, MOST_FIELDS = 4, GHOST_BYTE = 0x5a };

/* This rank's array on one side of a transform, as it should be. */
typedef struct side {
    bool single;
    int parts; /* Numbers in an element. */
    ry_box box, stored;
    size_t numbers, bytes;
    long double *values; /* NaN in ghost cells. */
} side;

static bool is_real(ry_type type)
{
    return type == RY_F32 || type == RY_F64;
}

static side side_make(const ry_dist_fft_config *config, bool spectrum)
{
    const ry_ghosts *ghosts = spectrum ? &config->spectrum_ghosts : &config->grid_ghosts;
    side made = {.single = config->type == RY_F32 || config->type == RY_CF32,
                 .parts = spectrum || !is_real(config->type) ? 2 : 1,
                 .box = spectrum ? config->spectrum : config->grid};
    if (config->ndims == 2)
        made.box.extents[2] = 1;
    made.stored = made.box;
    for (int axis = 0; axis < (config->ndims == 2 ? 2 : 3) && ry_box_points(&made.box) != 0; axis++) {
        made.stored.start[axis] -= ghosts->before[axis];
        made.stored.extents[axis] += ghosts->before[axis] + ghosts->after[axis];
    }
    made.numbers = (size_t)(ry_box_points(&made.stored) * made.parts * (config->fields ? config->fields : 1));
    made.bytes = made.numbers * (made.single ? sizeof(float) : sizeof(double));
    made.values = test_calloc(made.numbers + 1, sizeof *made.values);
    for (size_t i = 0; i < made.numbers; i++)
        made.values[i] = NAN;
    return made;
}

/* The spectrum of an array's real part is the Hermitian part of its spectrum. */
static exact mode_at(const problem *made, const int64_t *at, bool real)
{
    const int64_t *n = made->whole.extents;
    int64_t index = 0, mirror = 0;
    for (int axis = 0; axis < 3; axis++) {
        index = index * n[axis] + at[axis];
        mirror = mirror * n[axis] + (n[axis] - at[axis]) % n[axis];
    }
    return real ? (made->output[index] + conjl(made->output[mirror])) / 2 : made->output[index];
}

static int64_t modes_of(const ry_dist_fft_config *config, int axis)
{
    if (axis == 2 && config->ndims == 2)
        return 1;
    return config->modes[axis] != 0 ? config->modes[axis] : config->extents[axis];
}

/* The real or complex array whose spectrum has only the modes that the plan keeps. */
static void drop_modes(const ry_dist_fft_config *config, problem *made)
{
    const int64_t *n = made->whole.extents, points = ry_box_points(&made->whole);
    const int last = config->ndims == 2 ? 1 : 2;
    for (int64_t i = 0; i < points; i++) {
        const int64_t at[] = {i / n[2] / n[1], i / n[2] % n[1], i % n[2]};
        long double weight = 1;
        for (int axis = 0; axis < 3; axis++) {
            const int64_t m = modes_of(config, axis);
            const bool halved = is_real(config->type) && axis == last;
            if (at[axis] > m / 2 && (halved || n[axis] - at[axis] > (m - 1) / 2))
                weight = 0;
            else if (halved && 2 * at[axis] % n[axis] != 0)
                weight *= 2;
        }
        made->input[i] = weight * mode_at(made, at, is_real(config->type)) / (long double)points;
    }
    direct_dft(made->input, n, RY_FFT_BACKWARD);
}

static void side_fill(const side *array, int64_t field, const problem *made, const ry_dist_fft_config *config,
                      bool spectrum)
{
    for (int64_t i = 0; i < ry_box_points(&array->box); i++) {
        int64_t at[3], place = field;
        for (int64_t axis = 2, rest = i; axis >= 0; rest /= array->box.extents[axis--])
            at[axis] = array->box.start[axis] + rest % array->box.extents[axis];
        for (int axis = 0; axis < 3; axis++) {
            place = place * array->stored.extents[axis] + at[axis] - array->stored.start[axis];
            if (at[axis] > modes_of(config, axis) / 2)
                at[axis] += made->whole.extents[axis] - modes_of(config, axis);
        }
        const exact value = spectrum ? mode_at(made, at, is_real(config->type))
                                     : made->input[global_index(&made->whole, &array->box, i)];
        for (int part = 0; part < array->parts; part++)
            array->values[place * array->parts + part] = part ? cimagl(value) : creall(value);
    }
}

static void *side_bytes(const side *array)
{
    void *bytes = memset(test_malloc(array->bytes + 1), GHOST_BYTE, array->bytes);
    for (size_t i = 0; i < array->numbers; i++)
        if (!isnan(array->values[i]) && array->single)
            ((float *)bytes)[i] = (float)array->values[i];
        else if (!isnan(array->values[i]))
            ((double *)bytes)[i] = (double)array->values[i];
    return bytes;
}

/* `typical` is the size of the values before they are multiplied by `factor`. */
static void assert_holds(const side *array, const char *found, long double factor, long double typical,
                         bool ghosts_kept)
{
    const size_t width = array->single ? sizeof(float) : sizeof(double);
    const long double tolerance = 64 * (array->single ? FLT_EPSILON : DBL_EPSILON) * typical * factor;
    for (size_t i = 0; i < array->numbers; i++) {
        const void *number = found + i * width;
        const long double value = array->single ? *(const float *)number : *(const double *)number;
        for (size_t byte = 0; byte < width && ghosts_kept && isnan(array->values[i]); byte++)
            assert_int_equal(found[i * width + byte], GHOST_BYTE);
        if (!isnan(array->values[i]) && !(fabsl(value - factor * array->values[i]) <= tolerance))
            fail_msg("number %zu is %Lg, not %Lg", i, value, factor * array->values[i]);
    }
}

static void check_run(ry_dist_fft *plan, const ry_dist_fft_config *config, const side *sides, bool back,
                      uint64_t own_seed)
{
    const side *from = &sides[back], *to = &sides[1 + back];
    const bool in_place = test_random_below(&own_seed, 2);
    const size_t offset = test_random_below(&own_seed, 2) ? 0 : (size_t)1 << test_random_below(&own_seed, 4);
    const guarded in =
        guarded_make(config->space, offset, in_place && to->bytes > from->bytes ? to->bytes : from->bytes);
    const guarded out = in_place ? in : guarded_make(config->space, offset, to->bytes);
    void *input = side_bytes(from);
    guarded_write(&in, input, from->bytes);
    assert_ok(ry_dist_fft_run(plan, back ? RY_FFT_BACKWARD : RY_FFT_FORWARD, in.bytes != 0 ? in.data : NULL,
                              out.bytes != 0 ? out.data : NULL, NULL));
    if (!in_place) {
        void *kept = guarded_finish(&in);
        assert_memory_equal(kept, input, from->bytes);
        free(kept);
    }
    const int64_t *n = config->extents;
    const long double points = (long double)(n[0] * n[1] * (config->ndims == 2 ? 1 : n[2]));
    const long double divisors[] = {[RY_FFT_SCALE_NONE] = 1,
                                    [RY_FFT_SCALE_BACKWARD] = back ? points : 1,
                                    [RY_FFT_SCALE_FORWARD] = back ? 1 : points,
                                    [RY_FFT_SCALE_UNITARY] = sqrtl(points)};
    char *found = guarded_finish(&out);
    assert_holds(to, found, (back ? points : 1) / divisors[config->scaling], back ? 1 : sqrtl(points),
                 !in_place);
    free(found);
    test_free(input);
}

void check_plan(ry_dist_fft *plan, const ry_dist_fft_config *config, uint64_t *seed)
{
    const int64_t extents[] = {config->extents[0], config->extents[1],
                               config->ndims == 2 ? 1 : config->extents[2]};
    /* The grid, its spectrum, and the grid that comes back. */
    const side sides[] = {side_make(config, false), side_make(config, true), side_make(config, false)};
    for (int64_t field = 0; field == 0 || field < config->fields; field++) {
        problem made = problem_make(RY_CF64, RY_FFT_FORWARD, extents, seed);
        side_fill(&sides[0], field, &made, config, false);
        side_fill(&sides[1], field, &made, config, true);
        if (config->modes[0] != 0 || config->modes[1] != 0 || config->modes[2] != 0)
            drop_modes(config, &made);
        side_fill(&sides[2], field, &made, config, false);
        problem_free(&made);
    }
    for (int back = 0; back < 2; back++)
        check_run(plan, config, sides, back, test_random(seed) + (uint64_t)test_rank);
    for (size_t i = 0; i < COUNT(sides); i++)
        test_free(sides[i].values);
}

void check_config(ry_runtime *rt, const ry_dist_fft_config *config, uint64_t *seed)
{
    ry_dist_fft *plan;
    if (!can_transform(config->space))
        skip();
    assert_ok(ry_dist_fft_create(rt, config, &plan));
    check_plan(plan, config, seed);
    ry_dist_fft_destroy(plan);
}

static ry_ghosts random_ghosts(uint64_t own_seed)
{
    ry_ghosts ghosts = {0};
    for (int axis = 0; axis < 3; axis++)
        if (test_random_below(&own_seed, 3) == 0) {
            ghosts.before[axis] = test_random_below(&own_seed, 3);
            ghosts.after[axis] = test_random_below(&own_seed, 3);
        }
    return ghosts;
}

/* A 2-D plan would not see that a box is empty on axis 2. */
static ry_box own_box(const ry_box *layout)
{
    return layout[test_rank].extents[2] != 0 ? layout[test_rank] : (ry_box){0};
}

ry_dist_fft_config random_config(uint64_t *seed)
{
    static const ry_type types[] = {RY_F32, RY_F64, RY_CF32, RY_CF64};
    ry_dist_fft_config config = RY_DIST_FFT_CONFIG_INIT;
    config.type = types[test_random_below(seed, COUNT(types))];
    config.ndims = test_random_below(seed, 4) ? 3 : 2;
    config.fields = test_random_below(seed, MOST_FIELDS);
    config.scaling = (ry_fft_scaling)test_random_below(seed, 4);
    config.space = test_random_below(seed, 5) == 0 && can_transform(RY_HOST) ? RY_HOST : RY_DEVICE;
    config.grid_ghosts = random_ghosts(test_random(seed) + (uint64_t)test_rank);
    config.spectrum_ghosts = random_ghosts(test_random(seed) + (uint64_t)test_rank);
    ry_box whole = {.extents = {1, 1, 1}}, layout[MOST_RANKS];
    for (int axis = 0; axis < config.ndims; axis++)
        config.extents[axis] = whole.extents[axis] = 1 + test_random_below(seed, 7);
    const bool dealiases = test_random_below(seed, 3) == 0;
    for (int axis = 0; axis < config.ndims && dealiases; axis++)
        config.modes[axis] = test_random_below(seed, config.extents[axis] + 1);
    const int64_t kind = test_random_below(seed, 6);
    assert_ok(ry_dist_fft_suggest(&config, kind ? RY_SPECTRUM_TRANSPOSED : RY_SPECTRUM_NATURAL, test_rank,
                                  test_ranks));
    if (kind < 2)
        return config;
    random_layout(seed, &whole, test_ranks, layout);
    config.grid = own_box(layout);
    for (int axis = 0; axis < config.ndims; axis++)
        whole.extents[axis] = modes_of(&config, axis);
    if (is_real(config.type))
        whole.extents[config.ndims - 1] = whole.extents[config.ndims - 1] / 2 + 1;
    if (is_real(config.type) || dealiases || kind > 2)
        random_layout(seed, &whole, test_ranks, layout);
    config.spectrum = own_box(layout);
    return config;
}
