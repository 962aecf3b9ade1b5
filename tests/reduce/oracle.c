/* Reference sums from MPFR, hard random data, and vectors of any type for the reductions' tests. */
#include "tests/reduce/oracle.h"

#include <float.h>
#include <math.h>
#include <mpfr.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Enough for every square of a double, and carries. */
enum { EXACT_BITS = 4400 };

double oracle_sum(const double *terms, int64_t count)
{
    MPFR_DECL_INIT(sum, EXACT_BITS);
    mpfr_set_zero(sum, 1);
    for (int64_t i = 0; i < count; i++)
        mpfr_add_d(sum, sum, terms[i], MPFR_RNDN);
    return mpfr_get_d(sum, MPFR_RNDN);
}

double oracle_norm(const double *values, int64_t count)
{
    MPFR_DECL_INIT(sum, EXACT_BITS);
    MPFR_DECL_INIT(rounded, DBL_MANT_DIG);
    mpfr_set_zero(sum, 1);
    for (int64_t i = 0; i < count; i++) {
        mpfr_set_d(rounded, values[i], MPFR_RNDN);
        mpfr_sqr(rounded, rounded, MPFR_RNDN);
        mpfr_add(sum, sum, rounded, MPFR_RNDN);
    }
    mpfr_set(rounded, sum, MPFR_RNDN);
    mpfr_sqrt(rounded, rounded, MPFR_RNDN);
    return mpfr_get_d(rounded, MPFR_RNDN);
}

void test_assert_same(double found, double expected, const char *file, int line)
{
    if ((found == expected && signbit(found) == signbit(expected)) || (isnan(found) && isnan(expected)))
        return;
    fprintf(stderr, "%s:%d: found %a, expected %a\n", file, line, found, expected);
    _fail(file, line);
}

static const struct {
    size_t part_bytes;
    bool is_complex;
    int steps;
} TYPES[] = {[RY_F32] = {4, false, 0},    [RY_F64] = {8, false, 0},       [RY_CF32] = {4, true, 0},
             [RY_CF64] = {8, true, 0},    [RY_FIX16] = {2, false, 32767}, [RY_CFIX16] = {2, true, 32767},
             [RY_FIX8] = {1, false, 127}, [RY_CFIX8] = {1, true, 127}};

bool is_complex(ry_type type)
{
    return TYPES[type].is_complex;
}

size_t element_bytes(ry_type type)
{
    return TYPES[type].part_bytes * (is_complex(type) ? 2 : 1);
}

int fixed_steps(ry_type type)
{
    return TYPES[type].steps;
}

static double part_get(ry_type type, const void *data, int64_t i)
{
    switch (TYPES[type].part_bytes) {
    case 8:
        return ((const double *)data)[i];
    case 4:
        return (double)((const float *)data)[i];
    case 2:
        return ((const int16_t *)data)[i];
    default:
        return ((const int8_t *)data)[i];
    }
}

static void part_put(ry_type type, void *data, int64_t i, double value)
{
    switch (TYPES[type].part_bytes) {
    case 8:
        ((double *)data)[i] = value;
        break;
    case 4:
        ((float *)data)[i] = (float)value;
        break;
    case 2:
        ((int16_t *)data)[i] = (int16_t)value;
        break;
    default:
        ((int8_t *)data)[i] = (int8_t)value;
    }
}

static double random_part(uint64_t *seed, spread kind, bool single, int64_t i, int64_t count)
{
    const int highest = single ? FLT_MAX_EXP - 1 : DBL_MAX_EXP - 1, lowest = single ? -149 : -1074;
    const double unit = test_random_real(seed) / 3 + test_random_real(seed) / 7;
    const int64_t draw = test_random_below(seed, 1 << 20);
    const double specials[] = {INFINITY, -INFINITY, NAN, -0.0}, few[] = {1, -1, 0x1p-53, 0x1p-27, 0x1p-600};
    switch (kind) {
    case SCATTERED:
        return ldexp(unit, (int)(draw % 67) - 33);
    case DECAYING:
        return ldexp(unit, (int)((lowest - 20) * i / count));
    case SPARSE:
        return draw % 300 == 0 ? unit : 0;
    case ANY_FINITE:
        return ldexp(unit, lowest + (int)(draw % (highest - lowest)));
    case SUBNORMAL:
        return ldexp(unit, lowest + (int)(draw % 30));
    case NEAR_LIMIT:
        return ldexp(fabs(unit), highest - (int)(draw % 3)) * (i < count / 2 ? 1 : -1);
    case CANCELLING:
        return i % 50 < 2 && i + 1 < count ? ldexp(i % 2 != 0 ? 1 : -1, (int)(i / 50 % 120)) : unit;
    case FEW_VALUES:
        return few[draw % 5];
    case WITH_SPECIALS:
        return test_random_below(seed, count) < 2 ? specials[draw % 4] : unit;
    default:
        return unit;
    }
}

static size_t vector_bytes(const test_vector *vector)
{
    return (size_t)(vector->n * vector->stride) * element_bytes(vector->type);
}

static size_t scale_bytes(const test_vector *vector)
{
    return fixed_steps(vector->type) != 0 ? (size_t)(vector->n / vector->site) * sizeof(float) : 0;
}

test_vector vector_random(uint64_t *seed, spread kind, ry_type type, int64_t n, int64_t stride, int site)
{
    test_vector vector = {.type = type, .n = n, .stride = stride, .site = site};
    const int steps = fixed_steps(type);
    const int64_t parts = (int64_t)(vector_bytes(&vector) / TYPES[type].part_bytes);
    vector.host = calloc(vector_bytes(&vector) + 1, 1);
    vector.host_scales = calloc(scale_bytes(&vector) / sizeof(float) + 1, sizeof(float));
    for (int64_t i = 0; i < parts; i++)
        part_put(type, vector.host, i,
                 steps != 0 ? test_random_real(seed) * steps
                            : random_part(seed, kind, TYPES[type].part_bytes == 4, i, parts));
    for (int64_t s = 0; steps != 0 && s < n / site; s++)
        vector.host_scales[s] = (float)(fabs(random_part(seed, kind, true, s, n / site)) / steps);
    vector.device = test_upload(vector.host, vector_bytes(&vector));
    vector.device_scales = test_upload(vector.host_scales, scale_bytes(&vector));
    return vector;
}

double complex vector_get(const test_vector *vector, int64_t i)
{
    const ry_type type = vector->type;
    const double scale = fixed_steps(type) != 0 ? (double)vector->host_scales[i / vector->site] : 1;
    if (!is_complex(type))
        return scale * part_get(type, vector->host, i * vector->stride);
    return __builtin_complex(scale * part_get(type, vector->host, 2 * i * vector->stride),
                             scale * part_get(type, vector->host, 2 * i * vector->stride + 1));
}

static double encode(const test_vector *vector, int64_t i, double value)
{
    const int steps = fixed_steps(vector->type);
    if (steps == 0)
        return value;
    const double whole = nearbyint(value * (1 / (double)vector->host_scales[i / vector->site]));
    return isnan(whole) ? 0 : fmax(-steps, fmin(whole, steps));
}

void vector_put_site(const test_vector *vector, int64_t first, double complex *values)
{
    const ry_type type = vector->type;
    double largest = 0;
    for (int k = 0; k < vector->site; k++) {
        const double re = fabs(creal(values[k])), im = fabs(cimag(values[k]));
        largest = isnan(largest + re + im) ? (double)NAN : fmax(largest, fmax(re, im));
    }
    if (fixed_steps(type) != 0)
        vector->host_scales[first / vector->site] = (float)(largest / fixed_steps(type));
    for (int64_t i = first; i < first + vector->site; i++) {
        const int64_t at = i * vector->stride * (is_complex(type) ? 2 : 1);
        part_put(type, vector->host, at, encode(vector, i, creal(values[i - first])));
        if (is_complex(type))
            part_put(type, vector->host, at + 1, encode(vector, i, cimag(values[i - first])));
        values[i - first] = vector_get(vector, i);
    }
}

void vector_download(const test_vector *vector)
{
    assert_ok(ry_copy(test_rt, vector->host, vector->device, vector_bytes(vector)));
    assert_ok(ry_copy(test_rt, vector->host_scales, vector->device_scales, scale_bytes(vector)));
}

void vector_free(test_vector *vector)
{
    assert_ok(ry_free(test_rt, vector->device));
    assert_ok(ry_free(test_rt, vector->device_scales));
    free(vector->host);
    free(vector->host_scales);
}

void random_share(uint64_t *seed, int64_t count, int64_t *first, int64_t *length)
{
    int64_t start = 0;
    for (int rank = 0; rank < test_ranks; rank++) {
        const int64_t drawn = test_random_below(seed, count - start + 1);
        const bool empty = test_random_below(seed, 4) == 0;
        const int64_t taken = rank == test_ranks - 1 ? count - start : (empty ? 0 : drawn);
        if (rank == test_rank) {
            *first = start;
            *length = taken;
        }
        start += taken;
    }
}
