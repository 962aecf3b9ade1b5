/* What the CUDA back end does with a team. */
#ifndef RYI_CUDA_TEAM_H
#define RYI_CUDA_TEAM_H

#include "backend/reduce/partial.h"
#include "backend/team.h"

/*
 * A partial in device memory is followed by its count of elements again, so that its extremes and that count
 * are one record, and then by room for every rank's record.
 */
static inline size_t ryi_team_partial_words(ryi_layout layout, int ranks)
{
    return (size_t)ryi_partial_words(layout) + 1 + (size_t)ranks * (size_t)ryi_record_words(layout);
}

/*
 * One collective on `stream`: adds the headers and sums in place, and gathers the records. A rank whose
 * `status` is a failure takes part with an empty partial and a flag, and gets that status back.
 */
ry_status ryi_team_merge(ryi_team *team, ryi_layout layout, ry_status status, int64_t *partial,
                         ry_stream stream);

#endif
