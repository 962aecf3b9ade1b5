/* Strided copies on the host. */
#include "backend/pack.h"

#include "backend/cpu/cpu.h"
#include "backend/cpu/team.h"

static ry_status prepare(ryi_device *device)
{
    (void)device;
    return RY_OK;
}

static ry_status copy(ryi_device *device, const ryi_rows *rows, ry_stream stream)
{
    (void)stream;
    const int64_t count = rows->planes * rows->rows;
#pragma omp parallel for schedule(static) num_threads(ryi_cpu_team(device, count, count * rows->row_bytes))
    for (int64_t row = 0; row < count; row++)
        memcpy(rows->to + ryi_row_offset(rows->rows, rows->to_pitches, row),
               rows->from + ryi_row_offset(rows->rows, rows->from_pitches, row), (size_t)rows->row_bytes);
    return RY_OK;
}

const ryi_pack_ops ryi_cpu_pack = {.prepare = prepare, .copy = copy};
