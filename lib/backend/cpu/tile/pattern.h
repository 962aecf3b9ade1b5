/* Recognises the terms that a sum or a maximum can make by itself, with no step before it. */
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

#endif
