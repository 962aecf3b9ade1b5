/* One single-threaded FFTW plan, of either precision, made without disturbing a program that uses FFTW. */
#ifndef RYI_CPU_FFT_PIECE_H
#define RYI_CPU_FFT_PIECE_H

#include "backend/fft.h"
#include "base/size.h"

#include <fftw3.h>

/* What FFTW asks of the arrays that a piece runs on. */
enum { RYI_PIECE_ALIGNMENT = 16 };

/* Measuring takes tenths of a second up to these many points, in all and on one axis, and seconds beyond. */
enum { RYI_MEASURED_POINTS = 1 << 16, RYI_MEASURED_LENGTH = 1 << 13 };

/* Whether it has a prime factor for which FFTW has no unrolled code. */
static inline bool ryi_has_large_prime(int64_t length)
{
    enum { LARGEST_UNROLLED_PRIME = 13 };
    return ryi_has_prime_above(length, LARGEST_UNROLLED_PRIME);
}

/* How many points a patient plan measures. With a large prime in `length`, more take tens of seconds. */
static inline int64_t ryi_patient_points(int64_t length)
{
    return ryi_has_large_prime(length) ? 1 << 16 : 1 << 17;
}

typedef struct ryi_piece_shape {
    ry_type type;
    int sign, axes;
    fftw_iodim64 dimensions[RYI_FFT_AXES], batch;
    bool real, patient; /* As in ryi_fft_shape. */
} ryi_piece_shape;

typedef struct ryi_piece {
    fftw_plan in_double;
    fftwf_plan in_single;
    size_t bytes;  /* Of each array; a real one needs less. */
    int real_sign; /* 0 for complex to complex. */
} ryi_piece;

/* From now on, the planning of the whole process takes the lock that ours does. */
void ryi_piece_share_planner_lock(void);

/* Measures small shapes, on arrays of its own and through the disk cache, and estimates the rest. */
ry_status ryi_piece_create(const ry_options *options, const ryi_piece_shape *shape, ryi_piece *piece);

/* Out of place, keeping `in` unless complex to real. Any number of threads may run one piece. */
void ryi_piece_run(const ryi_piece *piece, const void *in, void *out);

/* Accepts a zeroed piece. */
void ryi_piece_destroy(ryi_piece *piece);

#endif
