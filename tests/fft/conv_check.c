/* What a convolution should give, and whether a run gave it. */
#include "tests/fft/conv_values.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { MOST_EXACT_POINTS = 1 << 13, NAN_BYTE = 0xff, GAP_BYTE = 0xfe };

static int64_t wrapped(int64_t index, int64_t n)
{
    return (index % n + n) % n;
}

static exact random_value(uint64_t *seed, bool real)
{
    const long double re = (long double)(test_random_below(seed, 2001) - 1000) / 1024;
    const long double im = (long double)(test_random_below(seed, 2001) - 1000) / 1024;
    return CMPLXL(re, real ? 0 : im);
}

static exact hashed(const conv_case *c, const int64_t *at, int64_t sign, bool real)
{
    uint64_t seed = c->salt;
    for (int axis = 0; axis < 3; axis++) {
        const bool endless = c->config.form == RY_CONV_KERNEL && c->config.boundaries[axis] == RY_OPEN;
        seed = test_random(&seed) +
               (uint64_t)(endless ? sign * at[axis] : wrapped(sign * at[axis], c->lengths[axis]));
    }
    return random_value(&seed, real);
}

exact conv_value(const conv_case *c, const int64_t *at)
{
    if (c->config.form == RY_CONV_SPECTRUM)
        return hashed(c, at, 1, c->config.real_multiplier);
    for (int axis = 0; axis < 3; axis++) {
        const int64_t offset = at[axis] - c->support.start[axis];
        const int64_t index =
            c->config.boundaries[axis] == RY_OPEN ? offset : wrapped(offset, c->extents[axis]);
        if (index < 0 || index >= c->support.extents[axis])
            return 0;
    }
    const bool real = is_real(c->config.type);
    const exact value = hashed(c, at, 1, real);
    return c->config.real_multiplier ? (value + conjl(hashed(c, at, -1, real))) / 2 : value;
}

static ry_box box_of(const int64_t *extents)
{
    return (ry_box){.extents = {extents[0], extents[1], extents[2]}};
}

static void sum_directly(const conv_case *c, const exact *in, exact *out)
{
    const ry_box whole = box_of(c->extents);
    for (int64_t term = 0; term < ry_box_points(&c->support); term++) {
        int64_t offset[3], at[3];
        box_point(&c->support, term, offset);
        const exact weight = conv_value(c, offset);
        for (int64_t i = 0; i < ry_box_points(&whole); i++) {
            box_point(&whole, i, at);
            int64_t source = 0;
            bool inside = true;
            for (int axis = 0; axis < 3; axis++) {
                const int64_t n = c->extents[axis], y = at[axis] - offset[axis];
                inside &= c->config.boundaries[axis] == RY_PERIODIC || (y >= 0 && y < n);
                source = source * n + wrapped(y, n);
            }
            out[i] += inside ? weight * in[source] : 0;
        }
    }
}

static void transform(exact *values, const ry_box *padded, int sign)
{
    const int64_t points = ry_box_points(padded);
    if (points <= MOST_EXACT_POINTS) {
        direct_dft(values, padded->extents, sign);
        return;
    }
    double complex *rounded = test_malloc((size_t)points * sizeof *rounded);
    for (int64_t i = 0; i < points; i++)
        rounded[i] = (double complex)values[i];
    const guarded array = guarded_make(RY_DEVICE, 0, (size_t)points * sizeof *rounded);
    guarded_write(&array, rounded, array.bytes);
    test_free(rounded);
    assert_ok(ry_fft(test_rt, RY_CF64, 3, padded->extents, sign, array.data, array.data));
    rounded = guarded_finish(&array);
    for (int64_t i = 0; i < points; i++)
        values[i] = rounded[i];
    free(rounded);
}

/* A real result is the real part of a sum over the half spectrum, in which a mode may stand for two. */
static void pad_and_transform(const conv_case *c, const exact *in, exact *out)
{
    const ry_box whole = box_of(c->extents), padded = box_of(c->lengths);
    const int64_t points = ry_box_points(&padded), last = c->config.ndims - 1;
    exact *values = test_calloc((size_t)points, sizeof *values);
    for (int64_t i = 0; i < ry_box_points(&whole); i++)
        values[global_index(&padded, &whole, i)] = in[i];
    transform(values, &padded, RY_FFT_FORWARD);
    for (int64_t i = 0; i < points; i++) {
        int64_t k[3];
        box_point(&padded, i, k);
        const int64_t twice = 2 * k[last], n = c->lengths[last];
        const int weight = !is_real(c->config.type) || twice == 0 || twice == n ? 1 : twice < n ? 2 : 0;
        values[i] *= conv_value(c, k) * weight / (long double)points;
    }
    transform(values, &padded, RY_FFT_BACKWARD);
    for (int64_t i = 0; i < ry_box_points(&whole); i++) {
        const exact value = values[global_index(&padded, &whole, i)];
        out[i] = is_real(c->config.type) ? creall(value) : value;
    }
    test_free(values);
}

/* This rank's part of the arrays. */
typedef struct storage {
    ry_box whole, box;
    ry_box padded, interior; /* With the ghost cells, and the box's place among them. */
    int64_t fields, points;
    size_t element, bytes;
} storage;

static storage storage_of(const conv_case *c)
{
    const ry_conv_config *config = &c->config;
    storage s = {box_of(c->extents), box_of(c->extents), .fields = config->fields != 0 ? config->fields : 1};
    for (int axis = 0; axis < 3; axis++) {
        if (config->distributed && axis < config->ndims) {
            s.box.start[axis] = config->box.start[axis];
            s.box.extents[axis] = config->box.extents[axis];
        }
        s.interior.start[axis] = config->ghosts.before[axis];
        s.interior.extents[axis] = s.box.extents[axis];
        s.padded.extents[axis] =
            config->ghosts.before[axis] + s.box.extents[axis] + config->ghosts.after[axis];
    }
    s.points = s.fields * ry_box_points(&s.box);
    s.element = element_bytes(config->type);
    s.bytes = (size_t)(s.fields * ry_box_points(&s.padded)) * s.element;
    return s;
}

/* Gives the byte at which this rank stores its point number `i`, and the point's index among all. */
static size_t locate(const storage *s, int64_t i, int64_t *index)
{
    const int64_t field = i / ry_box_points(&s->box), point = i % ry_box_points(&s->box);
    *index = field * ry_box_points(&s->whole) + global_index(&s->whole, &s->box, point);
    return (size_t)(field * ry_box_points(&s->padded) + global_index(&s->padded, &s->interior, point)) *
           s->element;
}

conv_trial conv_trial_begin(const conv_case *c, bool in_place, size_t offset, uint64_t *seed)
{
    const storage s = storage_of(c);
    const int64_t points = ry_box_points(&s.whole);
    conv_trial t = {c, .image = test_malloc(s.bytes + 1)};
    exact *in = test_malloc((size_t)(s.fields * points) * sizeof *in);
    t.expected = test_calloc((size_t)(s.fields * points), sizeof *t.expected);
    for (int64_t i = 0; i < s.fields * points; i++)
        in[i] = random_value(seed, is_real(c->config.type));
    for (int64_t first = 0; first < s.fields * points; first += points)
        (c->config.form == RY_CONV_KERNEL ? sum_directly : pad_and_transform)(c, in + first,
                                                                              t.expected + first);
    t.out = guarded_make(c->config.space, offset, s.bytes);
    t.in = in_place ? t.out : guarded_make(c->config.space, offset, s.bytes);
    guarded_write(&t.out, memset(t.image, GAP_BYTE, s.bytes), s.bytes);
    memset(t.image, NAN_BYTE, s.bytes);
    for (int64_t i = 0, index; i < s.points; i++) {
        const size_t place = locate(&s, i, &index);
        store_element(c->config.type, t.image + place, in[index]);
    }
    guarded_write(&t.in, t.image, s.bytes);
    test_free(in);
    return t;
}

static long double bound_of(const conv_case *c)
{
    const ry_box whole = box_of(c->extents), padded = box_of(c->lengths);
    const double points = (double)ry_box_points(&padded);
    const double terms = c->config.form == RY_CONV_KERNEL ? (double)ry_box_points(&c->support) : 1;
    return 4 * (2 + log2(points)) * (is_single(c->config.type) ? FLT_EPSILON : DBL_EPSILON) *
           sqrt(terms * (double)ry_box_points(&whole) / points);
}

static void print_case(const conv_case *c)
{
    const ry_conv_config *config = &c->config;
    print_error("rank %d, type %d, form %d, real multiplier %d, %ld fields: %s\n", test_rank, config->type,
                config->form, config->real_multiplier, (long)config->fields, ry_conv_describe(c->plan));
    for (int axis = 0; axis < config->ndims; axis++)
        print_error("  extent %ld, open %d, length %ld, %ld offsets from %ld\n", (long)c->extents[axis],
                    config->boundaries[axis], (long)c->lengths[axis], (long)c->support.extents[axis],
                    (long)c->support.start[axis]);
}

void conv_trial_finish(const conv_trial *trial)
{
    const conv_case *c = trial->c;
    const storage s = storage_of(c);
    const bool in_place = trial->in.block == trial->out.block;
    const int gap = in_place ? NAN_BYTE : GAP_BYTE;
    const long double bound = bound_of(c);
    char *found = guarded_finish(&trial->out);
    for (int64_t i = 0, index; i < s.points; i++) {
        char *element = found + locate(&s, i, &index);
        const long double error = cabsl(load_element(c->config.type, element) - trial->expected[index]);
        if (!(error <= bound)) {
            print_case(c);
            fail_msg("point %ld is off by %Lg, past %Lg", (long)index, error, bound);
        }
        memset(element, gap, s.element);
    }
    for (size_t i = 0; i < s.bytes; i++)
        assert_int_equal((unsigned char)found[i], gap);
    free(found);
    if (!in_place) {
        char *kept = guarded_finish(&trial->in);
        assert_memory_equal(kept, trial->image, s.bytes);
        free(kept);
    }
    test_free(trial->image);
    test_free(trial->expected);
}

void conv_case_run(const conv_case *c, uint64_t *seed)
{
    uint64_t own = test_random(seed) + (uint64_t)test_rank;
    const bool in_place = test_random_below(&own, 2) == 0, misaligned = test_random_below(&own, 2) == 0;
    const size_t offset = misaligned ? (size_t)1 << test_random_below(&own, 4) : 0;
    const conv_trial t = conv_trial_begin(c, in_place, offset, seed);
    const bool absent = storage_of(c).points == 0 && test_random_below(&own, 2) == 0;
    assert_ok(ry_conv_run(c->plan, absent ? NULL : t.in.data, absent ? NULL : t.out.data, NULL));
    conv_trial_finish(&t);
}
