/* Strided copies, products and clearing on the host. */
#ifndef RYI_CPU_FFT_MOVE_H
#define RYI_CPU_FFT_MOVE_H

#include "backend/fft.h"

/* Of `count` packed real numbers. `from` may be `to`. */
void ryi_cpu_scale_numbers(bool single, double scale, char *to, const char *from, int64_t count);

/* Multiplies `count` packed complex numbers by factors of one or two `parts`. */
void ryi_cpu_multiply_numbers(bool single, int parts, char *to, const char *from, int64_t count);

ry_status ryi_cpu_fft_move(ryi_device *device, const ryi_fft_move *move, ry_stream stream);
ry_status ryi_cpu_fft_multiply(ryi_device *device, const ryi_fft_move *move, ry_stream stream);
ry_status ryi_cpu_fft_pad(ryi_device *device, const ryi_fft_padding *padding, ry_stream stream);
void ryi_cpu_fft_clear(const ryi_device *device, void *array, size_t bytes);

#endif
