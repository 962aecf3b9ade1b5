/* What a convolution plan refuses. Only the last rank is at fault, and every rank must hear of it. */
#include "tests/fft/conv_check.h"

#include <math.h>

static bool is_last_rank(void)
{
    return test_rank == test_ranks - 1;
}

/* Its lengths are 8, 6 and 12. */
static ry_conv_config good_config(bool distributed, ry_conv_form form)
{
    ry_conv_config config =
        CONV_CONFIG(RY_F64, 3, {8, 6, 6}, {RY_PERIODIC, RY_PERIODIC, RY_OPEN}, {0, 0, 12}, .form = form,
                    .distributed = distributed, .box = {.extents = {8, 6, 6}});
    assert_ok(ry_box_split(&config.box, 0, test_rank, test_ranks));
    return config;
}

static void assert_config_refused(const ry_conv_config *good, const ry_conv_config *bad, const char *words)
{
    ry_conv *plan = NULL;
    assert_fails(ry_conv_create(test_rt, is_last_rank() ? bad : good, &plan), RY_ERR_ARGUMENT, words);
    assert_null(plan);
}

#define CONFIG_REFUSED(change, words)              \
    do {                                           \
        ry_conv_config bad = good;                 \
        (change);                                  \
        assert_config_refused(&good, &bad, words); \
    } while (0)

void conv_check_bad_configs(bool distributed)
{
    const ry_conv_config good = good_config(distributed, RY_CONV_SPECTRUM);
    CONFIG_REFUSED(bad.type = RY_F16, "type");
    CONFIG_REFUSED(bad.ndims = 4, "ndims is 4");
    CONFIG_REFUSED(bad.extents[1] = -6, "extents[1] is negative");
    CONFIG_REFUSED(bad.extents[2] = INT64_MAX, "too large");
    CONFIG_REFUSED(bad.lengths[2] = INT64_MAX, "too large");
    CONFIG_REFUSED(bad.boundaries[1] = (ry_boundary)5, "boundaries[1] is 5");
    CONFIG_REFUSED(bad.lengths[0] = 16, "lengths[0] is 16, but the axis is periodic");
    CONFIG_REFUSED(bad.lengths[2] = 5, "lengths[2] is 5");
    CONFIG_REFUSED(bad.fields = -1, "fields is negative");
    CONFIG_REFUSED(bad.fields = INT64_MAX, "too large");
    CONFIG_REFUSED(bad.form = (ry_conv_form)3, "form is 3");
    CONFIG_REFUSED(bad.space = (ry_space)7, "space is 7");
    CONFIG_REFUSED(bad.ghosts.after[1] = -1, "ghosts is negative on axis 1");
    CONFIG_REFUSED(bad.tune_seconds = NAN, "tune_seconds");
    ry_conv *plan;
    assert_fails(ry_conv_create(test_rt, &good, is_last_rank() ? NULL : &plan), RY_ERR_ARGUMENT,
                 "plan is NULL");
    if (!distributed)
        return;
    CONFIG_REFUSED(bad.box.extents[2] = 5, "leave a gap");
    CONFIG_REFUSED(bad.box.start[1] = 1, "leaves the array");
    if (test_ranks == 1)
        return;
    CONFIG_REFUSED(bad.box.start[0] = 0, "overlap");
    CONFIG_REFUSED(bad.type = RY_F32, "disagree on type");
    CONFIG_REFUSED(bad.lengths[2] = 14, "disagree on lengths[2]");
    CONFIG_REFUSED(bad.boundaries[0] = RY_OPEN, "disagree on");
    CONFIG_REFUSED(bad.form = RY_CONV_KERNEL, "disagree on form");
    CONFIG_REFUSED(bad.real_multiplier = true, "disagree on real_multiplier");
}

static void give_offset(const int64_t *at, void *context, double *value)
{
    (void)context;
    value[0] = (double)at[1];
}

#define MULTIPLIER_REFUSED(change, words)                                                                    \
    do {                                                                                                     \
        ry_conv_multiplier bad = good;                                                                       \
        (change);                                                                                            \
        assert_fails(ry_conv_set_multiplier(c.plan, is_last_rank() ? &bad : &good), RY_ERR_ARGUMENT, words); \
    } while (0)

static conv_case case_with_multiplier(const ry_conv_config *config, uint64_t *seed)
{
    conv_case c = conv_case_create(config);
    conv_case_multiply(&c, FROM_HOST, seed);
    return c;
}

static void assert_multiplier_kept(const conv_case *c, uint64_t *seed)
{
    conv_case_run(c, seed);
    ry_conv_destroy(c->plan);
}

void conv_check_bad_spectra(bool distributed)
{
    static const double complex zeros[8 * 6 * 7];
    uint64_t seed = 11;
    const ry_conv_config config = good_config(distributed, RY_CONV_SPECTRUM);
    const conv_case c = case_with_multiplier(&config, &seed);
    ry_conv_multiplier good = {sizeof good, RY_CF64, .array = zeros, .extents = {8, 6, 7}};
    assert_fails(ry_conv_set_multiplier(c.plan, is_last_rank() ? NULL : &good), RY_ERR_ARGUMENT,
                 "multiplier is NULL");
    MULTIPLIER_REFUSED(bad.size = 0, "multiplier->size");
    MULTIPLIER_REFUSED(bad.type = RY_CF32, "multiplier's type");
    MULTIPLIER_REFUSED(bad.type = RY_F64, "lacks real_multiplier");
    MULTIPLIER_REFUSED(bad.type = (ry_type)99, "type");
    MULTIPLIER_REFUSED(bad.extents[2] = 12, "extents[2] is 12, but the plan has 7 modes");
    MULTIPLIER_REFUSED(bad.array = NULL, "neither a function nor an array");
    MULTIPLIER_REFUSED(bad.function = give_offset, "both a function and an array");
    good.in_boxes = true;
    good.box = (ry_box){.extents = {8, 6, 7}};
    assert_ok(ry_box_split(&good.box, 1, test_rank, test_ranks));
    MULTIPLIER_REFUSED(bad.box.extents[0] = 7, "leave a gap");
    MULTIPLIER_REFUSED(bad.box.extents[0] = 9, "leaves the array");
    MULTIPLIER_REFUSED(bad.array = NULL, "array is NULL");
    if (test_ranks > 1)
        MULTIPLIER_REFUSED(bad.in_boxes = false, "disagree on the multiplier's in_boxes");
    assert_multiplier_kept(&c, &seed);
}

void conv_check_bad_kernels(bool distributed)
{
    static const double weights[9] = {1, 2, 1};
    uint64_t seed = 12;
    ry_conv_config config = good_config(distributed, RY_CONV_KERNEL);
    config.real_multiplier = true;
    config.lengths[2] = 8;
    const conv_case c = case_with_multiplier(&config, &seed);
    ry_conv_multiplier good = {sizeof good, RY_F64, .array = weights, .extents = {1, 1, 3},
                               .origin = {0, 0, 1}};
    MULTIPLIER_REFUSED(bad.type = RY_CF64, "multiplier's type");
    MULTIPLIER_REFUSED(bad.extents[0] = 9, "extents[0] is 9");
    MULTIPLIER_REFUSED(bad.extents[1] = 0, "extents[1] is 0");
    MULTIPLIER_REFUSED(bad.origin[2] = 3, "origin[2] is 3");
    MULTIPLIER_REFUSED(bad.extents[2] = 5, "would alias");
    if (test_ranks > 1)
        MULTIPLIER_REFUSED(bad.origin[2] = 0, "disagree on the multiplier's origin[2]");
    good.origin[2] = 0;
    assert_fails(ry_conv_set_multiplier(c.plan, &good), RY_ERR_ARGUMENT, "spectrum is not real");
    assert_multiplier_kept(&c, &seed);
}

void conv_check_bad_runs(bool distributed)
{
    uint64_t seed = 13;
    const ry_conv_config config = good_config(distributed, RY_CONV_SPECTRUM);
    conv_case c = conv_case_create(&config);
    const size_t bytes = (size_t)ry_box_points(&config.box) * sizeof(double);
    const guarded array = guarded_make(RY_DEVICE, 0, 2 * bytes);
    char *in = array.data, *out = in + bytes;
    const bool last = is_last_rank();
    assert_fails(ry_conv_run(c.plan, in, out, NULL), RY_ERR_STATE, "no multiplier");
    conv_case_multiply(&c, FROM_FUNCTION, &seed);
    assert_fails(ry_conv_run(NULL, in, out, NULL), RY_ERR_ARGUMENT, "plan is NULL");
    assert_fails(ry_conv_run(c.plan, last ? NULL : in, out, NULL), RY_ERR_ARGUMENT, "in is NULL");
    assert_fails(ry_conv_run(c.plan, in, last ? NULL : out, NULL), RY_ERR_ARGUMENT, "out is NULL");
    assert_fails(ry_conv_run(c.plan, in, last ? in + 8 : out, NULL), RY_ERR_ARGUMENT, "overlap");
    assert_fails(ry_conv_run(c.plan, in, last ? out + 512 : out, NULL), RY_ERR_ARGUMENT, "allocation ends");
    guarded_finish_untouched(&array);
    assert_multiplier_kept(&c, &seed);
}
