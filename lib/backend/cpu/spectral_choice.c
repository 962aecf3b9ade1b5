/* Which spectral operations the host does as sweeps, and along which axes. */
#include "backend/cpu/spectral_choice.h"

#include "backend/cpu/spectral_sweep.h"
#include "backend/threads.h"
#include "base/type.h"

enum {
    LONGEST_LONE_AXIS = 1 << 15,
    SHORTEST_ROW = 64 /* In complex numbers. FFTW has shorter ones unrolled whole. */
};

bool ryi_sweeps_is_real_axis(const ryi_spectral_spec *spec, int dim)
{
    return spec->real && dim == RYI_FFT_DIMS - 1;
}

int ryi_sweeps_find_axes(const ryi_spectral_spec *spec, int *axes)
{
    int count = 0;
    for (int dim = 0; dim < RYI_FFT_DIMS; dim++) {
        if (spec->dims[dim].length > 1 || ryi_sweeps_is_real_axis(spec, dim))
            axes[count++] = dim;
        else if (spec->dims[dim].length == 1 && count == 0)
            axes[0] = dim;
    }
    return count > 0 ? count : 1;
}

bool ryi_sweeps_may_clash(const ryi_spectral_spec *spec)
{
    bool differ = spec->real && spec->kind != RYI_CONVOLVE;
    for (const ryi_spectral_dim *dim = spec->dims; dim < spec->dims + RYI_FFT_DIMS; dim++)
        differ |= (dim->points > 1 && dim->in_stride != dim->out_stride) ||
                  (spec->kind != RYI_CONVOLVE && dim->points != dim->modes);
    return spec->in_place && differ;
}

static int64_t count_lines(const ryi_spectral_spec *spec, int axis)
{
    int64_t lines = 1;
    for (int dim = 0; dim < RYI_FFT_DIMS; dim++)
        lines *= dim != axis ? spec->dims[dim].points : 1;
    return lines;
}

/* The fft table folds a long line, and shares it among the threads that would be idle here. */
bool ryi_sweeps_take(const ryi_device *device, const ryi_spectral_spec *spec)
{
    int axes[RYI_FFT_AXES] = {0};
    if (ryi_sweeps_find_axes(spec, axes) > 1)
        return true;
    const bool leaves_idle = count_lines(spec, axes[0]) <= device->threads / 8;
    const int64_t longest = leaves_idle ? (int64_t)RYI_MEASURED_LENGTH << spec->real : LONGEST_LONE_AXIS;
    return spec->dims[axes[0]].length <= longest && !ryi_sweeps_may_clash(spec);
}

/*
 * On a power of two, or three times one, sweeps at best tie with the fft table, so a few lines must nearly
 * fill their vectors.
 */
static bool wastes_lanes(const ryi_spectral_spec *spec, int64_t lines, int64_t lanes)
{
    int axes[RYI_FFT_AXES];
    const int64_t length = spec->dims[RYI_FFT_DIMS - 1].length;
    const bool only_ties =
        length > 0 && length / (length & -length) <= 3 && !(spec->real && spec->type == RY_CF32);
    return only_ties && ryi_sweeps_find_axes(spec, axes) == 1 && 10 * lines < 9 * ryi_round_up(lines, lanes);
}

/*
 * For planes and volumes, or batches of lines, that go wholly to the own kernel, and have rows enough to fill
 * its vectors on most of the threads.
 */
bool ryi_sweeps_outrun_fft(const ryi_device *device, const ryi_spectral_spec *spec)
{
    const ryi_spectral_dim *last = &spec->dims[RYI_FFT_DIMS - 1];
    bool wins = ryi_sweeps_take(device, spec) && last->in_stride == 1 && last->out_stride == 1 &&
                last->points / (spec->real ? 2 : 1) >= SHORTEST_ROW;
    int64_t rows = 1;
    for (const ryi_spectral_dim *dim = spec->dims; dim <= last; dim++) {
        wins &= dim->length <= 1 || ryi_column_fft_radix(device, dim->length) != 0;
        rows = ryi_max(rows, dim < last ? dim->points : 1);
    }
    const int64_t element = ryi_type(spec->type)->bytes, lanes = RYI_VECTOR_BYTES / element;
    const int64_t lines = count_lines(spec, RYI_FFT_DIMS - 1);
    const int threads =
        ryi_cpu_fft_team(device, lines, lines * last->points * element / (spec->real ? 2 : 1));
    return wins && rows >= lanes && 2 * ryi_ceil_div(lines, lanes) >= threads &&
           !wastes_lanes(spec, lines, lanes);
}
