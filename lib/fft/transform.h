/*
 * A batch of transforms between any two layouts on one device: the back end's transform, with a gather before
 * it and a scatter after it where the back end cannot take a layout as it is.
 */
#ifndef RYI_FFT_TRANSFORM_H
#define RYI_FFT_TRANSFORM_H

#include "backend/fft.h"

enum { RYI_FFT_LEVELS = RYI_FFT_DIMS - RYI_FFT_AXES, RYI_FFT_LAST = RYI_FFT_DIMS - 1 };

/*
 * Dimensions are two batch levels and then three axes; an unused one has extent 1, and none has 0. Strides
 * are positive and count each array's own elements, so either array may be a box within a larger one. To run
 * on part of a batch, plan for the part and move the pointers.
 */
typedef struct ryi_transform_spec {
    ry_type type; /* The complex one. */
    int sign;
    bool real;           /* As in ryi_fft_shape, and so are the extents. */
    bool in_place;       /* `in` may be `out`. Complex arrays of one layout always may. */
    bool gives_up_input; /* Spares a complex-to-real transform a copy. */
    bool misaligned;   /* The scratch has room for arrays that the device cannot transform where they lie. */
    bool patient;      /* As in ryi_fft_shape. */
    bool is_hermitian; /* As in ryi_fft_plan. */
    int64_t extents[RYI_FFT_DIMS], in_strides[RYI_FFT_DIMS], out_strides[RYI_FFT_DIMS];
    double scale; /* 0 means 1. */
} ryi_transform_spec;

typedef struct ryi_transform {
    ryi_device *device;
    ryi_transform_spec spec;
    ryi_fft_plan *core; /* NULL if there is no axis to transform. */
    bool gathers, scatters;
    ryi_fft_move gather, scatter, rescale;
    size_t scratch_bytes, gathered_offset, result_offset;
    struct ryi_transform *twin; /* For misaligned arrays that the spec did not announce. */
} ryi_transform;

/* Whether the input, or else the output, is real. */
static inline bool ryi_transform_side_is_real(const ryi_transform_spec *spec, bool input)
{
    return spec->real && input == (spec->sign < 0);
}

/* An extent as one side stores it. */
static inline int64_t ryi_transform_extent(const ryi_transform_spec *spec, bool input, int dim)
{
    const bool halved = spec->real && dim == RYI_FFT_LAST && !ryi_transform_side_is_real(spec, input);
    return halved ? spec->extents[dim] / 2 + 1 : spec->extents[dim];
}

int64_t ryi_transform_element_bytes(const ryi_transform_spec *spec, bool input);

/* A move with no arrays yet. `order` lists the dimensions from the slowest; strides count elements. */
ryi_fft_move ryi_fft_move_between(const int *order, const int64_t *extents, ry_type to_type,
                                  const int64_t *to, ry_type from_type, const int64_t *from);

/* Adds room to a scratch, aligned to 256, and returns where it begins. */
size_t ryi_scratch_reserve(size_t *scratch_bytes, size_t bytes);

ry_status ryi_transform_create(ryi_device *device, const ryi_transform_spec *spec, ryi_transform **transform);

/* Whether a run on these arrays needs nothing but its scratch. */
bool ryi_transform_suits(const ryi_transform *transform, const void *in, const void *out);

/*
 * Ordered on `stream`; one thread at a time. `scratch` has scratch_bytes, aligned to 256. Arrays that do not
 * suit the transform make it plan again, once, and draw on the pool.
 */
ry_status ryi_transform_run(ryi_transform *transform, const void *in, void *out, void *scratch,
                            ry_stream stream);

/* The same, with scratch from the pool. */
ry_status ryi_transform_run_pooled(ryi_transform *transform, const void *in, void *out, ry_stream stream);

/* Takes an ryi_transform, or NULL. */
void ryi_transform_destroy(void *transform);

#endif
