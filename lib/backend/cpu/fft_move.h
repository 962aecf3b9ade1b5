/* Strided copies, products and clearing on the host. */
#ifndef RYI_CPU_FFT_MOVE_H
#define RYI_CPU_FFT_MOVE_H

#include "backend/fft.h"

ry_status ryi_cpu_fft_move(ryi_device *device, const ryi_fft_move *move, ry_stream stream);
ry_status ryi_cpu_fft_multiply(ryi_device *device, const ryi_fft_move *move, ry_stream stream);
ry_status ryi_cpu_fft_clear(ryi_device *device, void *array, size_t bytes, ry_stream stream);

#endif
