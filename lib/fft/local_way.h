/* One direction of a local plan, as a plain transform or through the spectral table. */
#ifndef RYI_FFT_LOCAL_WAY_H
#define RYI_FFT_LOCAL_WAY_H

#include "fft/local_config.h"

/* It is made with a transform or a spectral plan; it has neither if it is zeroed. */
typedef struct ryi_fft_way {
    ryi_transform *transform;
    ryi_spectral_plan *spectral;
    ryi_spectral_plan *loose; /* The padded route, for arrays that are not even aligned as real numbers. */
    bool has_room_for_loose;
    size_t scratch_bytes;
} ryi_fft_way;

/* `way` starts zeroed, and on failure is still to be destroyed. */
ry_status ryi_fft_way_create(ryi_device *device, const ryi_fft_direction *direction, ryi_fft_way *way);

/* These two are as ryi_transform_suits and ryi_transform_run. */
bool ryi_fft_way_suits(const ryi_fft_way *way, const void *in, const void *out);
ry_status ryi_fft_way_run(ryi_fft_way *way, const void *in, void *out, void *scratch, ry_stream stream);

/*
 * With scratch from the pool, for an unpruned way and arrays that are aligned as real numbers. If the pool
 * has no room for a spectral plan, the way gains a transform of its `spec`, which often needs less.
 */
ry_status ryi_fft_way_run_pooled(ryi_fft_way *way, const ryi_transform_spec *spec, const void *in, void *out,
                                 ry_stream stream);

void ryi_fft_way_destroy(const ryi_fft_way *way);

#endif
