/* Chooses a method for a product, by name, rule or measurement. */
#ifndef RYI_GEMM_CHOICE_H
#define RYI_GEMM_CHOICE_H

#include "gemm/config.h"

enum { RYI_MOST_METHODS = 32 };

typedef struct ryi_candidate {
    const ryi_method *method;
    ryi_offer offer;
} ryi_candidate;

/* The rule's choice comes first. */
typedef struct ryi_candidates {
    int count;
    ryi_candidate list[RYI_MOST_METHODS];
} ryi_candidates;

/* The methods worth considering: at least one, and only `operation` unless that is NULL. */
ry_status ryi_candidates_find(ryi_device *device, const ryi_product *product, const char *operation,
                              ryi_candidates *candidates);

/* Enough for any of them. */
size_t ryi_candidates_workspace(const ryi_candidates *candidates);

/* The fastest in a search of `seconds`, or if that is 0 in an earlier one; otherwise the first. */
ry_status ryi_candidates_pick(ryi_device *device, const ryi_product *product,
                              const ryi_candidates *candidates, double seconds, const ryi_candidate **picked,
                              int *variant);

#endif
