/* The steps round a vendor's transform, as both the host and the GPU's kernels take them. */
#ifndef RYI_BACKEND_FFT_STEPS_H
#define RYI_BACKEND_FFT_STEPS_H

#include "base/portable.h"

/* Two batch levels and three axes. */
enum { RYI_FFT_DIMS = 5 };

/*
 * Copies an array from one layout to another, times `scale`, at any alignment. Dimensions go from the
 * fastest, and strides are in bytes. The two sides are the same or share no element.
 */
typedef struct ryi_fft_move {
    char *to;
    const char *from;
    int64_t extents[RYI_FFT_DIMS], to_strides[RYI_FFT_DIMS], from_strides[RYI_FFT_DIMS];
    int64_t points;
    double scale;
    int dims, single, parts;
} ryi_fft_move;

/* A move into the first corner of a packed array of `points`, the rest of which becomes 0. */
typedef struct ryi_fft_padding {
    ryi_fft_move move;
    int64_t points;
} ryi_fft_padding;

/* Packed half spectra of `count` x `planes` x `rows` real rows of `length` points. */
typedef struct ryi_fft_spectra {
    char *data;
    int64_t count, planes, rows, length;
    int single, parts;
    int keeps_nan; /* Even in an imaginary part that does not count. */
} ryi_fft_spectra;

/* Multiplies the two parts of `value` by the one or two `parts` of `factor`. */
#define RYI_FFT_MULTIPLY(real, value, factor, parts)                                                \
    do {                                                                                            \
        const real re = (value)[0], im = (value)[1];                                                \
        (value)[0] = (parts) == 1 ? re * (factor)[0] : re * (factor)[0] - im * (factor)[(parts)-1]; \
        (value)[1] = (parts) == 1 ? im * (factor)[0] : im * (factor)[0] + re * (factor)[(parts)-1]; \
    } while (0)

static inline int64_t ryi_fft_move_element_bytes(const ryi_fft_move *move, int parts)
{
    return parts * (int64_t)(move->single ? sizeof(float) : sizeof(double));
}

/* Where point number `index` of a move lies on each side. */
static inline void ryi_fft_move_find(const ryi_fft_move *move, int64_t index, char **to, const char **from)
{
    *to = move->to;
    *from = move->from;
    for (int dim = 0; dim < RYI_FFT_DIMS; dim++) {
        if (dim >= move->dims)
            break;
        const int64_t rest = dim + 1 < move->dims ? index / move->extents[dim] : 0;
        const int64_t place = index - rest * move->extents[dim];
        *to += place * move->to_strides[dim];
        *from += place * move->from_strides[dim];
        index = rest;
    }
}

#endif
