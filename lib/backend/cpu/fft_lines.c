/*
 * A real line of even length is a complex one of half the length, whose modes are then mixed with their
 * opposites. One of odd length is copied to a complex line.
 */
#include "backend/cpu/fft_lines.h"

#include "backend/cpu/cpu.h"
#include "backend/cpu/fft_choice.h"
#include "backend/cpu/fft_move.h"
#include "backend/cpu/fft_piece.h"
#include "backend/threads.h"
#include "base/type.h"

#include <string.h>

enum { ALIGNMENT = 256 };

static bool is_halved(const ryi_fft_shape *shape)
{
    return shape->real && shape->extents[0] % 2 == 0;
}

ryi_fft_plan ryi_lines_line(const ryi_fft_plan *whole)
{
    ryi_fft_plan line = {whole->device, .shape = whole->shape};
    line.shape.extents[0] /= is_halved(&whole->shape) ? 2 : 1;
    line.shape.outer = 1;
    /* A real line that is too long to measure whole is better folded, though its half is not too long. */
    line.shape.patient &= whole->shape.extents[0] <= ryi_patient_points(whole->shape.extents[0]);
    line.shape.real = false;
    line.bytes = (size_t)(line.shape.extents[0] * ryi_type(line.shape.type)->bytes);
    return line;
}

static size_t copy_offset(const ryi_lines *lines)
{
    return ryi_align(lines->line->scratch_bytes, ALIGNMENT);
}

ry_status ryi_lines_create(ryi_fft_plan *whole, ryi_lines *lines)
{
    const ryi_fft_plan line = ryi_lines_line(whole);
    const bool halved = is_halved(&whole->shape);
    RYI_TRY(ryi_cpu_fft.create(&line, &lines->line));
    whole->scratch_bytes = copy_offset(lines) + (whole->shape.real && !halved ? line.bytes : 0);
    return halved ? ryi_twiddles_create_halved(&whole->shape, &lines->halved) : RY_OK;
}

typedef struct mixing {
    const ryi_lines *lines;
    void *modes;
} mixing;

static void mix_share(const void *state, int share, int shares)
{
    const mixing *m = state;
    const ryi_fft_shape *half = &m->lines->line->shape;
    ryi_twiddles_mix(&m->lines->halved, half->sign, half->extents[0], m->modes, share, shares);
}

static void mix(const ryi_lines *lines, void *modes)
{
    const ryi_device *device = lines->line->device;
    const int shares = ryi_fft_team(lines->line, device->threads);
    ryi_cpu_share_out(device, shares, mix_share, &(mixing){lines, modes});
}

/* `count` real numbers, each so many from the last. */
static void copy(const ryi_fft_plan *line, void *to, int to_step, const void *from, int from_step,
                 int64_t count, double scale)
{
    const int64_t bytes = ryi_type(line->shape.type)->bytes / 2;
    const ryi_fft_move move = {.to = to,
                               .from = from,
                               .dims = 1,
                               .extents = {count},
                               .to_strides = {to_step * bytes},
                               .from_strides = {from_step * bytes},
                               .points = count,
                               .scale = scale,
                               .single = line->shape.type == RY_CF32,
                               .parts = 1};
    ryi_cpu_fft_move(line->device, &move, NULL);
}

/* Backward, the real part of the positive modes' sum, with all but the first doubled, is the whole sum. */
static void run_odd(const ryi_lines *lines, const char *in, char *out, char *scratch)
{
    ryi_fft_plan *line = lines->line;
    const int64_t length = line->shape.extents[0];
    char *values = scratch + copy_offset(lines);
    ryi_cpu_fft_clear(line->device, values, line->bytes);
    if (line->shape.sign < 0) {
        copy(line, values, 2, in, 1, length, 1);
        ryi_cpu_fft.run(line, values, values, scratch, NULL);
        copy(line, out, 1, values, 1, length + 1, 1);
        return;
    }
    const size_t element = (size_t)ryi_type(line->shape.type)->bytes;
    memcpy(values, in, element / 2);
    copy(line, values + element, 1, in + element, 1, length - 1, 2);
    ryi_cpu_fft.run(line, values, values, scratch, NULL);
    copy(line, out, 1, values, 2, length, 1);
}

void ryi_lines_run(const ryi_fft_plan *whole, const ryi_lines *lines, const char *in, char *out,
                   char *scratch)
{
    const ryi_fft_shape *shape = &whole->shape;
    const bool forward = shape->sign < 0, halved = is_halved(shape);
    const int64_t spectrum = (int64_t)whole->bytes / shape->outer;
    const int64_t grid = shape->extents[0] * ryi_type(shape->type)->bytes / (shape->real ? 2 : 1);
    for (int64_t i = 0; i < shape->outer; i++) {
        if (halved && !forward)
            mix(lines, (void *)in);
        if (shape->real && !halved)
            run_odd(lines, in, out, scratch);
        else
            ryi_cpu_fft.run(lines->line, in, out, scratch, NULL);
        if (halved && forward)
            mix(lines, out);
        in += forward ? grid : spectrum;
        out += forward ? spectrum : grid;
    }
}

void ryi_lines_destroy(ryi_lines *lines)
{
    if (lines->line != NULL)
        ryi_cpu_fft.destroy(lines->line);
    ryi_twiddles_destroy(&lines->halved);
}
