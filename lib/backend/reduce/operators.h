/* The arithmetic of reduction programs, stated once for the host, its vector loops and the GPU. */
#ifndef RYI_OPERATORS_H
#define RYI_OPERATORS_H

#include "base/portable.h"

/* Scaled by a power of two where the squares would overflow or underflow. */
static inline double ryi_modulus_of(double a, double b)
{
    const double size = fabs(a) + fabs(b);
    const double down = size > 0x1p500 ? 0x1p-600 : (size < 0x1p-400 ? 0x1p600 : 1);
    const double up = size > 0x1p500 ? 0x1p600 : (size < 0x1p-400 ? 0x1p-600 : 1);
    return sqrt((a * down) * (a * down) + (b * down) * (b * down)) * up;
}

/* The nearest integer within the limit; 0 for NaN. */
static inline double ryi_quantum_of(double value, double limit)
{
    const double clamped = fabs(value) <= limit ? value : (value > 0 ? limit : (value < 0 ? -limit : 0));
    return (clamped + 0x1.8p52) - 0x1.8p52;
}

/* Each is a name and a formula in up to three doubles. Products are rounded before they are added. */
#define RYI_OPERATORS(X)                \
    X(copy, a)                          \
    X(negate, -a)                       \
    X(absolute, fabs(a))                \
    X(root, sqrt(a))                    \
    X(narrow, (double)(float)a)         \
    X(add, a + b)                       \
    X(subtract, a - b)                  \
    X(multiply, (a * b))                \
    X(divide, a / b)                    \
    X(larger, a > b || a != a ? a : b)  \
    X(smaller, a < b || a != a ? a : b) \
    X(less, a < b ? 1.0 : 0.0)          \
    X(at_most, a <= b ? 1.0 : 0.0)      \
    X(equal, a == b ? 1.0 : 0.0)        \
    X(unequal, a != b ? 1.0 : 0.0)      \
    X(modulus, ryi_modulus_of(a, b))    \
    X(quantize, ryi_quantum_of(a, b))   \
    X(choose, a != 0 ? b : c)           \
    X(add_product, c + a * b)           \
    X(subtract_product, c - a * b)

#define RYI_OPERATOR_FUNCTION(name, formula)                         \
    static inline double ryi_op_##name(double a, double b, double c) \
    {                                                                \
        (void)b, (void)c;                                            \
        return formula;                                              \
    }
RYI_OPERATORS(RYI_OPERATOR_FUNCTION)

/* Part `part` of conj(x) * y, with the bits that the language gives it. */
static inline double ryi_dot_term(bool is_complex, int part, double x_re, double x_im, double y_re,
                                  double y_im)
{
    if (!is_complex)
        return x_re * y_re;
    return part == 0 ? x_re * y_re + x_im * y_im : x_re * y_im - x_im * y_re;
}

/*
 * The order of a sum over a site is fixed, so that its bits are too. With g lanes, lane l adds elements
 * l, l + g, l + 2g and so on; then the upper half of the lanes is added to the lower, until one is left.
 */
#define RYI_SITE_LANES(site) (((site) & -(site)) < 32 ? ((site) & -(site)) : 32)

#endif
