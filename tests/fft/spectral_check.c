/* Checks a spectral table on random data. */
#include "tests/fft/spectral_check.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DIMS = RYI_FFT_DIMS, LAST = DIMS - 1, MOST_EXACT_POINTS = 1 << 16, NAN_BYTE = 0xff, GAP_BYTE = 0xfe };

/* A strided array on the host. */
typedef struct array {
    bool single, real;
    int64_t extents[DIMS], strides[DIMS], count;
    size_t element, bytes;
    char *image;
} array;

/* Visits an array's elements in order. */
typedef struct cursor {
    int64_t index, at[DIMS];
    size_t place;
} cursor;

typedef struct problem_data {
    const ryi_spectral_spec *spec;
    array in, out, multiplier; /* The image of `out` is as a run finds it. */
    int64_t whole[DIMS], whole_points;
    double complex *expected;
    double bound;
} problem_data;

typedef struct attempt {
    const char *name;
    size_t in_offset, out_offset;
    bool in_place;
    const int64_t *nan_at;
} attempt;

static void advance(const array *a, cursor *c)
{
    c->index++;
    for (int dim = LAST; dim >= 0; dim--) {
        c->place += (size_t)a->strides[dim] * a->element;
        if (++c->at[dim] < a->extents[dim])
            return;
        c->place -= (size_t)(c->at[dim] * a->strides[dim]) * a->element;
        c->at[dim] = 0;
    }
}

static size_t place_of(const array *a, const int64_t *at)
{
    int64_t place = 0;
    for (int dim = 0; dim < DIMS; dim++)
        place += at[dim] * a->strides[dim];
    return (size_t)place * a->element;
}

static double complex load(const array *a, const char *from)
{
    if (a->single)
        return CMPLX(((const float *)from)[0], a->real ? 0 : ((const float *)from)[1]);
    return CMPLX(((const double *)from)[0], a->real ? 0 : ((const double *)from)[1]);
}

/* Takes the extents and strides as they are, and fills the elements if there is a seed. */
static void make_image(array *a, ry_type type, uint64_t *seed)
{
    a->single = type == RY_F32 || type == RY_CF32;
    a->real = type == RY_F32 || type == RY_F64;
    a->element = (a->single ? sizeof(float) : sizeof(double)) * (a->real ? 1 : 2);
    a->bytes = a->element;
    a->count = 1;
    for (int dim = 0; dim < DIMS; dim++) {
        a->count *= a->extents[dim];
        a->bytes += (size_t)((a->extents[dim] - 1) * a->strides[dim]) * a->element;
    }
    a->image = memset(test_malloc(a->bytes), seed != NULL ? NAN_BYTE : GAP_BYTE, a->bytes);
    for (cursor c = {0}; seed != NULL && c.index < a->count; advance(a, &c))
        for (int part = 0; part < (a->real ? 1 : 2); part++) {
            if (a->single)
                ((float *)(a->image + c.place))[part] = (float)test_random_real(seed);
            else
                ((double *)(a->image + c.place))[part] = test_random_real(seed);
        }
}

static bool is_spectrum(const ryi_spectral_spec *spec, bool input)
{
    return spec->kind == (input ? RYI_TO_GRID : RYI_TO_SPECTRUM);
}

static array make_side(const ryi_spectral_spec *spec, bool input, uint64_t *seed)
{
    array a;
    for (int dim = 0; dim < DIMS; dim++) {
        a.extents[dim] = ryi_spectral_extent(spec, input, dim);
        a.strides[dim] = input ? spec->dims[dim].in_stride : spec->dims[dim].out_stride;
    }
    make_image(&a, ryi_spectral_element(spec, input), input ? seed : NULL);
    return a;
}

/* Packed, or with its dimensions reversed and gaps between them. */
static array make_multiplier(const ryi_spectral_spec *spec, uint64_t *seed)
{
    array a;
    const bool reversed = test_random_below(seed, 3) == 0;
    for (int64_t i = 0, stride = 1; i < DIMS; i++) {
        const int dim = (int)(reversed ? i : LAST - i);
        const bool shared = spec->kind != RYI_CONVOLVE || spec->dims[dim].shares_multiplier;
        a.extents[dim] = shared ? 1 : ryi_spectral_stored_modes(spec, dim);
        a.strides[dim] = shared ? 0 : stride;
        stride = stride * a.extents[dim] + reversed;
    }
    make_image(&a, !spec->real_multiplier ? spec->type : spec->type == RY_CF32 ? RY_F32 : RY_F64, seed);
    return a;
}

/* Where an element of the input or output lies in the padded array. */
static int64_t whole_index(const problem_data *p, bool input, const int64_t *at)
{
    int64_t index = 0;
    for (int dim = 0; dim < DIMS; dim++) {
        const int64_t modes = p->spec->dims[dim].modes;
        const bool negative = is_spectrum(p->spec, input) && at[dim] > modes / 2;
        index = index * p->whole[dim] + at[dim] + (negative ? p->whole[dim] - modes : 0);
    }
    return index;
}

static void transform_whole(const problem_data *p, exact *values, int sign)
{
    for (int64_t dim = LAST, stride = 1; dim >= 0; stride *= p->whole[dim--])
        if (p->spec->dims[dim].length != 0)
            dft_along(values, p->whole_points, p->whole[dim], stride, sign);
}

/* A real result is the real part of a sum over the half spectrum, in which a mode may stand for two. */
static void weigh_modes(const problem_data *p, exact *values)
{
    for (int64_t i = 0; i < p->whole_points; i++) {
        int64_t at[DIMS];
        for (int64_t dim = LAST, rest = i; dim >= 0; rest /= p->whole[dim--])
            at[dim] = rest % p->whole[dim];
        const int64_t twice = 2 * at[LAST], n = p->whole[LAST];
        const int weight = !p->spec->real || twice == 0 || twice == n ? 1 : twice < n ? 2 : 0;
        values[i] *= weight;
        if (weight != 0 && p->spec->kind == RYI_CONVOLVE)
            values[i] *= load(&p->multiplier, p->multiplier.image + place_of(&p->multiplier, at));
    }
}

static void expect_exactly(const problem_data *p)
{
    exact *values = test_calloc((size_t)p->whole_points, sizeof *values);
    for (cursor c = {0}; c.index < p->in.count; advance(&p->in, &c))
        values[whole_index(p, true, c.at)] = load(&p->in, p->in.image + c.place);
    if (p->spec->kind != RYI_TO_GRID)
        transform_whole(p, values, RY_FFT_FORWARD);
    if (p->spec->kind != RYI_TO_SPECTRUM) {
        weigh_modes(p, values);
        transform_whole(p, values, RY_FFT_BACKWARD);
    }
    for (cursor c = {0}; c.index < p->out.count; advance(&p->out, &c)) {
        const exact value = values[whole_index(p, false, c.at)] * p->spec->scale;
        p->expected[c.index] = (double complex)(p->out.real ? creall(value) : value);
    }
    test_free(values);
}

/* An array that begins with `image`, if there is one, and goes on with NaNs. */
static guarded upload(size_t offset, size_t bytes, const array *image)
{
    const guarded made = guarded_make(RY_DEVICE, offset, bytes);
    char *contents = memset(test_malloc(bytes + 1), NAN_BYTE, bytes);
    if (image != NULL)
        memcpy(contents, image->image, image->bytes);
    guarded_write(&made, contents, bytes);
    test_free(contents);
    return made;
}

static void finish_work(const ryi_spectral_plan *plan)
{
    assert_ok(plan->device->backend->stream->finish(plan->device, NULL));
}

static guarded arrange(const problem_data *p, ryi_spectral_plan *plan)
{
    const guarded arranged = upload(0, plan->multiplier_bytes, NULL);
    if (p->spec->kind != RYI_CONVOLVE)
        return arranged;
    void *from = test_upload(p->multiplier.image, p->multiplier.bytes);
    assert_ok(plan->ops->arrange(plan, from, p->multiplier.strides, arranged.data, NULL));
    finish_work(plan);
    assert_ok(ry_free(test_rt, from));
    return arranged;
}

static size_t out_bytes(const problem_data *p, const attempt *how)
{
    return how->in_place && p->in.bytes > p->out.bytes ? p->in.bytes : p->out.bytes;
}

/* Returns the output's bytes, to be freed. */
static char *run(const problem_data *p, ryi_spectral_plan *plan, const guarded *multiplier,
                 const attempt *how)
{
    const guarded out = upload(how->out_offset, out_bytes(p, how), how->in_place ? &p->in : &p->out);
    const guarded in = how->in_place ? out : upload(how->in_offset, p->in.bytes, &p->in);
    const guarded scratch = upload(0, plan->scratch_bytes, NULL);
    assert_ok(plan->ops->run(plan, &(ryi_spectral_arrays){in.data, out.data, multiplier->data, scratch.data},
                             NULL));
    finish_work(plan);
    free(guarded_finish(&scratch));
    if (!how->in_place) {
        char *kept = guarded_finish(&in);
        if (memcmp(kept, p->in.image, p->in.bytes) != 0)
            fail_msg("the input changed");
        free(kept);
    }
    return guarded_finish(&out);
}

static void expect_as_padded(const problem_data *p, ryi_device *device)
{
    ryi_spectral_plan *plan;
    assert_ok(ryi_spectral_create_variant(&ryi_spectral_padded, device, p->spec, 0, &plan));
    const guarded multiplier = arrange(p, plan);
    char *found = run(p, plan, &multiplier, &(attempt){0});
    for (cursor c = {0}; c.index < p->out.count; advance(&p->out, &c))
        p->expected[c.index] = load(&p->out, found + c.place);
    free(found);
    free(guarded_finish(&multiplier));
    ryi_spectral_destroy(plan);
}

static void print_plan(const ryi_spectral_plan *plan, const attempt *how)
{
    const ryi_spectral_spec *s = &plan->spec;
    print_error("%s, variant %d (%s)\n{%s, kind %d, real %d, real multiplier %d, in place %d, scale %g}\n",
                how->name, plan->variant, plan->text, s->type == RY_CF32 ? "cf32" : "cf64", (int)s->kind,
                s->real, s->real_multiplier, s->in_place, s->scale);
    for (const ryi_spectral_dim *d = s->dims; d < s->dims + DIMS; d++)
        print_error("  length %ld, points %ld, modes %ld, strides %ld and %ld, shared %d\n", (long)d->length,
                    (long)d->points, (long)d->modes, (long)d->in_stride, (long)d->out_stride,
                    d->shares_multiplier);
}

static bool same_member(const ryi_spectral_spec *spec, const int64_t *a, const int64_t *b)
{
    for (int dim = 0; dim < DIMS; dim++)
        if (spec->dims[dim].length == 0 && a[dim] != b[dim])
            return false;
    return true;
}

static bool values_match(const problem_data *p, const attempt *how, const char *found)
{
    int64_t wrong = 0;
    for (cursor c = {0}; c.index < p->out.count; advance(&p->out, &c)) {
        const double complex value = load(&p->out, found + c.place), off = value - p->expected[c.index];
        if (creal(off) * creal(off) + cimag(off) * cimag(off) <= p->bound * p->bound ||
            (how->nan_at != NULL && same_member(p->spec, how->nan_at, c.at)))
            continue;
        if (wrong++ == 0)
            print_error("(%ld, %ld, %ld, %ld, %ld) is %g%+gi, off by %g, past %g\n", (long)c.at[0],
                        (long)c.at[1], (long)c.at[2], (long)c.at[3], (long)c.at[4], creal(value),
                        cimag(value), cabs(off), p->bound);
    }
    if (wrong != 0)
        print_error("%ld of %ld values are wrong\n", (long)wrong, (long)p->out.count);
    return wrong == 0;
}

/* Spoils `found`. */
static bool gaps_are_kept(const problem_data *p, const attempt *how, char *found)
{
    const int gap = how->in_place ? NAN_BYTE : GAP_BYTE;
    for (cursor c = {0}; c.index < p->out.count; advance(&p->out, &c))
        memset(found + c.place, gap, p->out.element);
    for (cursor c = {0}; how->in_place && c.index < p->in.count; advance(&p->in, &c))
        memset(found + c.place, gap, p->in.element);
    for (size_t i = 0, bytes = out_bytes(p, how); i < bytes; i++)
        if ((unsigned char)found[i] != gap) {
            print_error("byte %zu, in a gap of the output, was written\n", i);
            return false;
        }
    return true;
}

static void check_attempt(const problem_data *p, ryi_spectral_plan *plan, const guarded *multiplier,
                          attempt how)
{
    char *found = run(p, plan, multiplier, &how);
    if (!values_match(p, &how, found) || !gaps_are_kept(p, &how, found)) {
        print_plan(plan, &how);
        fail();
    }
    free(found);
}

static void check_nan(const problem_data *p, ryi_spectral_plan *plan, const guarded *multiplier,
                      uint64_t *seed)
{
    int64_t at[DIMS];
    for (int dim = 0; dim < DIMS; dim++)
        at[dim] = test_random_below(seed, p->in.extents[dim]);
    char saved[sizeof(double complex)], *element = p->in.image + place_of(&p->in, at);
    memcpy(saved, element, p->in.element);
    memset(element, NAN_BYTE, p->in.element);
    check_attempt(p, plan, multiplier, (attempt){"with a NaN", .nan_at = at});
    memcpy(element, saved, p->in.element);
}

static bool may_be_in_place(const problem_data *p)
{
    return p->spec->in_place ||
           (p->in.real == p->out.real && memcmp(p->in.extents, p->out.extents, sizeof p->in.extents) == 0 &&
            memcmp(p->in.strides, p->out.strides, sizeof p->in.strides) == 0);
}

static void check_plan(const problem_data *p, ryi_spectral_plan *plan, uint64_t *seed)
{
    const size_t number = p->in.single ? sizeof(float) : sizeof(double);
    const size_t in_offset = number * (size_t)test_random_below(seed, 4);
    const size_t out_offset = number * (size_t)(in_offset == 0 ? 1 : test_random_below(seed, 4));
    const guarded multiplier = arrange(p, plan);
    check_attempt(p, plan, &multiplier, (attempt){.name = "aligned"});
    check_attempt(p, plan, &multiplier, (attempt){"misaligned", in_offset, .out_offset = out_offset});
    if (may_be_in_place(p))
        check_attempt(p, plan, &multiplier, (attempt){"in place", .out_offset = in_offset, .in_place = true});
    /* cuFFT does not promise to keep real rows apart. */
    const bool vendor_may_mix =
        plan->ops == &ryi_spectral_padded && ryi_device_is_gpu(plan->device) && p->spec->real;
    if (p->whole_points <= MOST_EXACT_POINTS && !vendor_may_mix)
        check_nan(p, plan, &multiplier, seed);
    free(guarded_finish(&multiplier));
}

static void set_sizes(problem_data *p)
{
    double terms = 1, lengths = 1;
    p->whole_points = 1;
    for (int dim = 0; dim < DIMS; dim++) {
        const ryi_spectral_dim *d = &p->spec->dims[dim];
        p->whole[dim] = d->length != 0 ? d->length : d->points;
        p->whole_points *= p->whole[dim];
        if (d->length == 0)
            continue;
        lengths *= (double)d->length;
        terms *= (double)(p->spec->kind == RYI_TO_GRID ? d->modes : d->points);
    }
    const double typical = fabs(p->spec->scale) * sqrt(terms * (p->spec->kind == RYI_CONVOLVE ? lengths : 1));
    p->bound = 2 * (2 + log2(lengths)) * (p->in.single ? FLT_EPSILON : DBL_EPSILON) * typical;
}

void spectral_check(const ryi_spectral_ops *ops, ryi_device *device, const ryi_spectral_spec *spec,
                    int variant, uint64_t *seed)
{
    problem_data p = {spec, .in = make_side(spec, true, seed)};
    p.out = make_side(spec, false, seed);
    p.multiplier = make_multiplier(spec, seed);
    p.expected = test_malloc((size_t)p.out.count * sizeof *p.expected);
    set_sizes(&p);
    if (p.whole_points <= MOST_EXACT_POINTS)
        expect_exactly(&p);
    else
        expect_as_padded(&p, device);
    assert_in_range(variant + 1, 0, ops->variants);
    for (int each = 0; each < ops->variants; each++) {
        if (variant != EVERY_VARIANT && each != variant)
            continue;
        ryi_spectral_plan *plan;
        assert_ok(ryi_spectral_create_variant(ops, device, spec, each, &plan));
        check_plan(&p, plan, seed);
        ryi_spectral_destroy(plan);
    }
    test_free(p.expected);
    test_free(p.multiplier.image);
    test_free(p.out.image);
    test_free(p.in.image);
}
