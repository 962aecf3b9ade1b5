/* Random convolution plans, and their multipliers from every source. */
#include "tests/fft/conv_values.h"

#include <stdlib.h>
#include <string.h>

static bool chance(uint64_t *seed, int one_in)
{
    return test_random_below(seed, one_in) == 0;
}

/* This rank's part of a random cut. */
static ry_box random_box(const ry_conv_config *config, const int64_t *extents, uint64_t *seed)
{
    ry_box whole = {.extents = {1, 1, 1}};
    memcpy(whole.extents, extents, (size_t)config->ndims * sizeof *extents);
    if (!config->distributed)
        return whole;
    ry_box *layout = test_calloc((size_t)test_ranks, sizeof *layout);
    random_layout(seed, &whole, test_ranks, layout);
    const ry_box box = ry_box_points(&layout[test_rank]) != 0 ? layout[test_rank] : (ry_box){0};
    test_free(layout);
    return box;
}

ry_conv_config conv_random_config(bool distributed, uint64_t *seed)
{
    static const int64_t longest[] = {0, 40, 12, 7};
    ry_conv_config config =
        CONV_CONFIG((ry_type)(RY_F32 + test_random_below(seed, 4)), .distributed = distributed);
    config.ndims = 1 + (int)test_random_below(seed, 3);
    config.fields = test_random_below(seed, 4);
    config.form = chance(seed, 2) ? RY_CONV_KERNEL : RY_CONV_SPECTRUM;
    config.real_multiplier = chance(seed, 2);
    const bool ghosts = chance(seed, 2);
    uint64_t own = test_random(seed) + (uint64_t)(distributed ? test_rank : 0);
    config.space = chance(&own, 8) && can_transform(RY_HOST) ? RY_HOST : RY_DEVICE;
    for (int axis = 0; axis < config.ndims; axis++) {
        const int64_t n = config.extents[axis] = 1 + test_random_below(seed, longest[config.ndims]);
        config.boundaries[axis] = chance(seed, 2) ? RY_OPEN : RY_PERIODIC;
        if (chance(seed, 3))
            config.lengths[axis] =
                n + (config.boundaries[axis] == RY_OPEN ? test_random_below(seed, n + 3) : 0);
        config.ghosts.before[axis] = ghosts ? test_random_below(&own, 3) : 0;
        config.ghosts.after[axis] = ghosts ? test_random_below(&own, 3) : 0;
    }
    if (distributed)
        config.box = random_box(&config, config.extents, seed);
    return config;
}

static void assert_length(const ry_conv_config *config, int axis, int64_t length)
{
    const int64_t n = config->extents[axis];
    if (config->boundaries[axis] == RY_PERIODIC)
        assert_int_equal(length, n);
    else if (config->lengths[axis] != 0)
        assert_int_equal(length, config->lengths[axis]);
    else if (config->form == RY_CONV_SPECTRUM)
        assert_int_equal(length, 2 * n);
    else
        assert_in_range(length, 2 * n - 1, 4 * n);
}

conv_case conv_case_create(const ry_conv_config *config)
{
    if (!can_transform(RY_DEVICE))
        skip();
    conv_case c = {*config, NULL, {1, 1, 1}, {1, 1, 1}, .modes = {1, 1, 1}};
    ry_conv_info info = RY_CONV_INFO_INIT;
    assert_ok(ry_conv_create(test_rt, config, &c.plan));
    assert_ok(ry_conv_query(c.plan, &info));
    for (int axis = 0; axis < config->ndims; axis++) {
        assert_length(config, axis, info.lengths[axis]);
        c.extents[axis] = config->extents[axis];
        c.lengths[axis] = info.lengths[axis];
        c.modes[axis] =
            is_real(config->type) && axis == config->ndims - 1 ? c.lengths[axis] / 2 + 1 : c.lengths[axis];
        assert_int_equal(info.modes[axis], c.modes[axis]);
    }
    return c;
}

static bool lacks_padding(const conv_case *c, int axis)
{
    return c->config.boundaries[axis] == RY_OPEN && c->lengths[axis] < 2 * c->extents[axis] - 1;
}

/* An open axis with too little padding takes only a kernel that is too short to come round. */
static void draw_support(conv_case *c, int axis, uint64_t *seed)
{
    enum { MOST_TERMS = 1 << 23 };
    const int64_t n = c->extents[axis], length = c->lengths[axis],
                  points = c->extents[0] * c->extents[1] * c->extents[2];
    const int64_t most = 8 * points * points > MOST_TERMS && length > 3 ? 3 : length;
    int64_t count = chance(seed, 2) ? most : 1 + test_random_below(seed, most);
    int64_t first = -test_random_below(seed, count);
    const bool open = c->config.boundaries[axis] == RY_OPEN;
    if (c->config.real_multiplier && (open || count < n)) {
        first = -((count - 1) / 2);
        count = 1 - 2 * first;
    }
    if (lacks_padding(c, axis)) {
        const int64_t reach = length - n, last = first + count - 1 < reach ? first + count - 1 : reach;
        first = first > -reach ? first : -reach;
        count = last - first + 1;
    }
    c->support.start[axis] = first;
    c->support.extents[axis] = count;
}

static ry_type multiplier_type(const ry_conv_config *config)
{
    if (config->form == RY_CONV_KERNEL)
        return config->type;
    if (config->real_multiplier)
        return is_single(config->type) ? RY_F32 : RY_F64;
    return is_single(config->type) ? RY_CF32 : RY_CF64;
}

static void give_value(const int64_t *at, void *context, double *value)
{
    const conv_case *c = context;
    int64_t place[3] = {0};
    for (int axis = 0; axis < c->config.ndims; axis++) {
        const int64_t length = c->lengths[axis], n = c->extents[axis];
        if (c->config.form == RY_CONV_KERNEL && c->config.boundaries[axis] == RY_OPEN)
            assert_true(llabs(at[axis]) < n);
        else
            assert_true(at[axis] >= -((length - 1) / 2) && at[axis] <= length / 2);
        place[axis] = at[axis];
    }
    const exact found = conv_value(c, place);
    value[0] = (double)creall(found);
    if (!is_real(multiplier_type(&c->config)))
        value[1] = (double)cimagl(found);
}

static void set_array(conv_case *c, conv_source source, ry_conv_multiplier *multiplier, uint64_t *seed)
{
    const ry_box values = c->config.form == RY_CONV_KERNEL
                              ? c->support
                              : (ry_box){.extents = {c->modes[0], c->modes[1], c->modes[2]}};
    ry_box box = {0};
    for (int axis = 0; axis < 3; axis++) {
        multiplier->extents[axis] = box.extents[axis] = values.extents[axis];
        multiplier->origin[axis] = -values.start[axis];
    }
    multiplier->in_boxes = source == FROM_BOXES;
    if (multiplier->in_boxes)
        multiplier->box = box = random_box(&c->config, values.extents, seed);
    const size_t element = element_bytes(multiplier->type), bytes = (size_t)ry_box_points(&box) * element;
    char *host = test_malloc(bytes + 1);
    for (int64_t i = 0; i < ry_box_points(&box); i++) {
        int64_t at[3];
        box_point(&box, i, at);
        for (int axis = 0; axis < 3; axis++)
            at[axis] += values.start[axis];
        store_element(multiplier->type, host + (size_t)i * element, conv_value(c, at));
    }
    void *device =
        bytes != 0 && (source == FROM_DEVICE || (source == FROM_BOXES && (c->salt + (uint64_t)test_rank) % 2))
            ? test_upload(host, bytes)
            : NULL;
    multiplier->array = device != NULL ? device : bytes != 0 ? host : NULL;
    assert_ok(ry_conv_set_multiplier(c->plan, multiplier));
    /* The plan must have its own copy by now. */
    memset(host, 0xff, bytes);
    if (device != NULL) {
        assert_ok(ry_copy(test_rt, device, host, bytes));
        assert_ok(ry_free(test_rt, device));
    }
    test_free(host);
}

void conv_case_multiply(conv_case *c, conv_source source, uint64_t *seed)
{
    c->salt = test_random(seed);
    for (int axis = 0; axis < 3; axis++) {
        draw_support(c, axis, seed);
        /* A function's kernel reaches across the whole array. */
        if (source == FROM_FUNCTION && c->config.form == RY_CONV_KERNEL && lacks_padding(c, axis))
            source = FROM_HOST;
    }
    ry_conv_multiplier multiplier = {sizeof multiplier, .type = multiplier_type(&c->config)};
    if (source != FROM_FUNCTION) {
        set_array(c, source, &multiplier, seed);
        return;
    }
    multiplier.function = give_value;
    multiplier.context = c;
    assert_ok(ry_conv_set_multiplier(c->plan, &multiplier));
}

void conv_check_config(const ry_conv_config *config, int sources, uint64_t *seed)
{
    conv_case c = conv_case_create(config);
    const int64_t first = test_random_below(seed, CONV_SOURCES);
    for (int i = 0; i < sources; i++) {
        conv_case_multiply(&c, (conv_source)((first + i) % CONV_SOURCES), seed);
        conv_case_run(&c, seed);
    }
    ry_conv_destroy(c.plan);
}
