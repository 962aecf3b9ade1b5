/* The elements and multipliers that the two halves of the convolution checks share. */
#ifndef TEST_FFT_CONV_VALUES_H
#define TEST_FFT_CONV_VALUES_H

#include "tests/fft/conv_check.h"

#include <string.h>

static inline bool is_real(ry_type type)
{
    return type == RY_F32 || type == RY_F64;
}

static inline bool is_single(ry_type type)
{
    return type == RY_F32 || type == RY_CF32;
}

static inline size_t element_bytes(ry_type type)
{
    return (is_single(type) ? sizeof(float) : sizeof(double)) * (is_real(type) ? 1 : 2);
}

static inline void store_element(ry_type type, char *to, exact value)
{
    const float complex single = (float complex)value;
    const double complex twice = (double complex)value;
    memcpy(to, is_single(type) ? (const void *)&single : &twice, element_bytes(type));
}

static inline exact load_element(ry_type type, const char *from)
{
    float complex single = 0;
    double complex twice = 0;
    memcpy(is_single(type) ? (void *)&single : &twice, from, element_bytes(type));
    return single + twice;
}

/* The coordinates of a box's point number `point`. */
static inline void box_point(const ry_box *box, int64_t point, int64_t *at)
{
    for (int axis = 2; axis >= 0; point /= box->extents[axis--])
        at[axis] = box->start[axis] + point % box->extents[axis];
}

/* The multiplier at any wavenumbers or offsets. A float holds it exactly. */
exact conv_value(const conv_case *c, const int64_t *at);

#endif
