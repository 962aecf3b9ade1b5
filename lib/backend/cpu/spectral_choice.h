/* Which spectral operations the host does as sweeps, and along which axes. */
#ifndef RYI_CPU_SPECTRAL_CHOICE_H
#define RYI_CPU_SPECTRAL_CHOICE_H

#include "backend/spectral.h"

bool ryi_sweeps_is_real_axis(const ryi_spectral_spec *spec, int dim);

/* Lists the axes that change anything, or else one that does not. */
int ryi_sweeps_find_axes(const ryi_spectral_spec *spec, int *axes);

/* Whether writing one line of `out` may spoil another of `in`. */
bool ryi_sweeps_may_clash(const ryi_spectral_spec *spec);

/* The spectral table's `takes` and `outruns_fft`. */
bool ryi_sweeps_take(const ryi_device *device, const ryi_spectral_spec *spec);
bool ryi_sweeps_outrun_fft(const ryi_device *device, const ryi_spectral_spec *spec);

#endif
