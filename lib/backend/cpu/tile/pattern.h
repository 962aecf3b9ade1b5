/* Recognises the parts of a graph that one step can do. */
#ifndef RYI_CPU_PATTERN_H
#define RYI_CPU_PATTERN_H

#include "backend/cpu/tile/steps.h"

typedef struct ryi_pattern {
    ryi_form form;
    int in[RYI_STEP_INPUTS]; /* Nodes; RYI_NO_NODE where the form has no such input. */
} ryi_pattern;

/* For a sum of plain terms. A form with complex terms covers the next sum too. */
ryi_pattern ryi_pattern_of_sum(const ryi_program *program, int sum);

ryi_pattern ryi_pattern_of_maximum(const ryi_program *program, int maximum);

/* y + sign * factor * x. The real part of y or of the factor is RYI_NO_NODE where there is none. */
typedef struct ryi_linear {
    ryi_value x, y, factor;
    double sign;
} ryi_linear;

/* False unless the value is such a sum or product, with a uniform factor. */
bool ryi_linear_of(const ryi_program *program, ryi_value value, ryi_linear *linear);

static inline bool ryi_same_value(ryi_value a, ryi_value b)
{
    return a.re == b.re && a.im == b.im;
}

#endif
