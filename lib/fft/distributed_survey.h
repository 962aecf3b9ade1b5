/* Checks the ranks' configurations of a distributed transform against each other, and finds its route. */
#ifndef RYI_FFT_DISTRIBUTED_SURVEY_H
#define RYI_FFT_DISTRIBUTED_SURVEY_H

#include "fft/route.h"

#include <rankyard/fft.h>

typedef struct ryi_survey {
    /* This rank's, with its defaults filled in. A 2-D array becomes one whose first extent is 1. */
    ry_dist_fft_config config;
    ryi_route route;
    ry_box *boxes; /* What the route points into; to be freed, even after a failure. */
} ryi_survey;

/* Collective, on a zeroed survey. All ranks get the same answer, which is a failure if any `status` is. */
ry_status ryi_survey_take(const ryi_comm *comm, ry_status status, const ry_dist_fft_config *given,
                          ryi_survey *survey);

#endif
