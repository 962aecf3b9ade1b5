/* An element of PARTS reals of type PART, and a product's scalars. */
#include "backend/cuda/kernels/gemm_launch.h"

typedef struct __align__(PARTS * sizeof(PART)) element
{
    PART at[PARTS];
}
element;

enum { ALPHA, BETA };

/* In memory only the parts are aligned. */
static inline element read_element(const void *from)
{
    element value;
    for (int p = 0; p < PARTS; p++)
        value.at[p] = ((const PART *)from)[p];
    return value;
}

static inline void write_element(void *to, element value)
{
    for (int p = 0; p < PARTS; p++)
        ((PART *)to)[p] = value.at[p];
}

static inline element read_scalar(const ryi_gemm_launch *launch, int which)
{
    return DEVICE_SCALARS ? read_element(launch->on_device[which]) : read_element(launch->on_host[which]);
}

static inline bool is_zero(element value)
{
    return value.at[0] == 0 && value.at[PARTS - 1] == 0;
}

static inline element conjugated_if(bool conjugate, element value)
{
    if (conjugate && PARTS == 2)
        value.at[PARTS - 1] = -value.at[PARTS - 1];
    return value;
}

static inline element multiply_add(element a, element b, element sum)
{
    enum { IM = PARTS - 1 };
    sum.at[0] = fma(a.at[0], b.at[0], sum.at[0]);
    if (PARTS == 2) {
        sum.at[0] = fma(-a.at[IM], b.at[IM], sum.at[0]);
        sum.at[IM] = fma(a.at[IM], b.at[0], fma(a.at[0], b.at[IM], sum.at[IM]));
    }
    return sum;
}

/* An element of D. `old` is C's, or zero if beta is. */
static inline element combined(element alpha, element sum, element beta, element old)
{
    return multiply_add(beta, old, multiply_add(alpha, sum, element{}));
}
