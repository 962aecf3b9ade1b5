/*
 * A few long lines, real or complex, each taken through a plan for one complex line that all threads share.
 */
#ifndef RYI_CPU_FFT_LINES_H
#define RYI_CPU_FFT_LINES_H

#include "backend/cpu/fft_twiddle.h"

typedef struct ryi_lines {
    ryi_fft_plan *line;
    ryi_twiddles halved;
} ryi_lines;

/* The complex line behind a plan of one axis: half as long for a real one of even length. */
ryi_fft_plan ryi_lines_line(const ryi_fft_plan *whole);

/* Sets the whole plan's scratch. */
ry_status ryi_lines_create(ryi_fft_plan *whole, ryi_lines *lines);

void ryi_lines_run(const ryi_fft_plan *whole, const ryi_lines *lines, const char *in, char *out,
                   char *scratch);

/* Accepts a zeroed or half-built one. */
void ryi_lines_destroy(ryi_lines *lines);

#endif
