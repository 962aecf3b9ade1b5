/* What a rank does at one stop, in one direction: it transforms its box part by part, and sends each on. */
#ifndef RYI_FFT_DISTRIBUTED_STAGE_H
#define RYI_FFT_DISTRIBUTED_STAGE_H

#include "comm/exchange.h"
#include "fft/transform.h"

/* How a box is stored. The offset, to its first point, and the strides count elements. */
typedef struct ryi_storage {
    ry_box box;
    int64_t element_bytes, offset, strides[RYI_BOX_AXES], field_stride;
} ryi_storage;

/* Where a part lies between its transform and the next stage. */
typedef enum ryi_stage_home {
    RYI_HOME_SOURCE, /* Where it was. */
    RYI_HOME_PART,   /* In a buffer of the plan's own, which holds one part. */
    RYI_HOME_SPARE,  /* In the transport's second buffer, which is idle until the first exchange ends. */
    RYI_HOME_OUTPUT  /* In the caller's array. */
} ryi_stage_home;

typedef struct ryi_stage {
    ryi_device *device;
    ryi_transform_spec spec; /* All but its extents and strides. */
    unsigned axes;
    int64_t fields;
    ryi_storage from, to;
    bool is_first;
    ryi_exchange *exchange; /* NULL in the last stage. */
    /* Set by ryi_stage_cut. */
    ryi_stage_home home;
    int cut_axis;
    int64_t part_planes;
    size_t part_bytes;
    ryi_transform *transforms[2]; /* For a whole part, and for a shorter last one. */
} ryi_stage;

/* `ghosts` may be NULL. */
ryi_storage ryi_storage_of(const ry_box *box, const ry_ghosts *ghosts, int64_t element_bytes);

size_t ryi_storage_bytes(const ryi_storage *storage, int64_t fields);

/* Whether the stage leaves every element where it found it, so that its two arrays may be one. */
bool ryi_stage_keeps_places(const ryi_stage *stage);

/* Chooses the parts and their home. With `overlap` they are never larger, and have the same home. */
void ryi_stage_cut(ryi_stage *stage, bool overlap);

/* Plans the transforms of a cut stage, and grows `scratch_bytes` to what they need. */
ry_status ryi_stage_plan(ryi_stage *stage, size_t *scratch_bytes);

/* Ordered on `stream`, within the stage's exchange if it has one. */
ry_status ryi_stage_run(const ryi_stage *stage, const void *from, void *home, void *scratch,
                        ry_stream stream);

/* Accepts a zeroed stage. */
void ryi_stage_release(ryi_stage *stage);

#endif
