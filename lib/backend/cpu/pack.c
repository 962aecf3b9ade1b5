/* Strided copies on the host. */
#include "backend/pack.h"

#include "backend/cpu/cpu.h"
#include "backend/threads.h"

#ifdef __x86_64__
#include <emmintrin.h>

/* Whole words of 8 bytes. Ordinary stores at the ends would pull in the lines that the rest bypass. */
static void stream_row(char *to, const char *from, int64_t bytes)
{
    for (int64_t done = 0; done < bytes;) {
        if ((uintptr_t)(to + done) % 16 != 0 || bytes - done < 16) {
            long long word;
            memcpy(&word, from + done, sizeof word);
            _mm_stream_si64((long long *)(to + done), word);
            done += 8;
        }
#pragma GCC unroll 4
        for (; done + 16 <= bytes; done += 16)
            _mm_stream_si128((__m128i *)(to + done), _mm_loadu_si128((const __m128i *)(from + done)));
    }
}

static void end_streaming(void)
{
    _mm_sfence();
}
#else
static void stream_row(char *to, const char *from, int64_t bytes)
{
    memcpy(to, from, (size_t)bytes);
}

static void end_streaming(void)
{
}
#endif

/* Streaming a short run leaves too many lines partly written. */
enum { LEAST_STREAMED_RUN = 512 };

static ry_status prepare(ryi_device *device)
{
    (void)device;
    return RY_OK;
}

static bool can_stream(const ryi_rows *rows)
{
    const int64_t run = rows->row_bytes * (rows->to_pitches.row == rows->row_bytes ? rows->rows : 1);
    const int64_t bits = (int64_t)rows->to | rows->to_pitches.row | rows->to_pitches.plane | rows->row_bytes;
    return run >= LEAST_STREAMED_RUN && bits % 8 == 0;
}

static void copy_share(const ryi_rows *rows, bool streaming, int64_t first, int64_t end)
{
    int64_t plane = first / rows->rows, row = first % rows->rows;
    for (int64_t i = first; i < end; i++) {
        char *to = rows->to + ryi_row_offset(rows->to_pitches, plane, row);
        const char *from = rows->from + ryi_row_offset(rows->from_pitches, plane, row);
        if (streaming)
            stream_row(to, from, rows->row_bytes);
        else
            memcpy(to, from, (size_t)rows->row_bytes);
        if (++row == rows->rows)
            row = 0, plane++;
    }
}

static void copy_all(const void *task, int share, int shares)
{
    const ryi_copies *copies = task;
    for (const ryi_rows *rows = copies->list; rows < copies->list + copies->count; rows++) {
        const int64_t count = rows->planes * rows->rows;
        copy_share(rows, copies->past_cache && can_stream(rows), count * share / shares,
                   count * (share + 1) / shares);
    }
    if (copies->past_cache)
        end_streaming();
}

static ry_status copy(ryi_device *device, const ryi_copies *copies, ry_stream stream)
{
    (void)stream;
    int64_t bytes = 0;
    for (int i = 0; i < copies->count; i++)
        bytes += ryi_rows_bytes(&copies->list[i]);
    ryi_cpu_share_out(device, ryi_cpu_team(device, device->threads, bytes), copy_all, copies);
    return RY_OK;
}

static inline void copy_repeats(char *to, const char *from, const ryi_run *run, int64_t element, size_t bytes)
{
    const int64_t repeats = run->repeats, to_step = run->to_stride * element,
                  from_step = run->from_stride * element;
    for (int64_t i = 0; i < repeats; i++)
        memcpy(to + i * to_step, from + i * from_step, bytes);
}

static void scatter_column(const ryi_scatter *s, int64_t to_column, int64_t from_column)
{
    const int64_t element = s->element_bytes;
    for (const ryi_run *run = s->rows.list; run < s->rows.list + s->rows.count; run++) {
        char *to = s->to + (to_column * s->to_ld + run->to) * element;
        const char *from = s->from + (from_column * s->from_ld + run->from) * element;
        const size_t bytes = (size_t)(run->length * element);
        /* A constant size spares a call for each element. */
        if (bytes == 4)
            copy_repeats(to, from, run, element, 4);
        else if (bytes == 8)
            copy_repeats(to, from, run, element, 8);
        else if (bytes == 16)
            copy_repeats(to, from, run, element, 16);
        else
            copy_repeats(to, from, run, element, bytes);
    }
}

static void scatter_share(const void *task, int share, int shares)
{
    const ryi_scatter *s = task;
    for (const ryi_run *run = s->columns.list; run < s->columns.list + s->columns.count; run++) {
        const int64_t count = run->length * run->repeats, end = count * (share + 1) / shares;
        int64_t i = count * share / shares;
        for (int64_t repeat = i / run->length, within = i % run->length; i < end; i++) {
            scatter_column(s, run->to + repeat * run->to_stride + within,
                           run->from + repeat * run->from_stride + within);
            if (++within == run->length)
                within = 0, repeat++;
        }
    }
}

static void update_share(const void *task, int share, int shares)
{
    const ryi_update u = ryi_update_simplified(*(const ryi_update *)task);
    for (int64_t column = u.columns * share / shares; column < u.columns * (share + 1) / shares; column++)
        ryi_update_rows(&u, column, 0, u.rows);
}

static ry_status scatter(ryi_device *device, const ryi_scatter *s, ry_stream stream)
{
    (void)stream;
    const int64_t columns = s->columns.indices;
    ryi_cpu_share_out(device, ryi_cpu_team(device, columns, columns * s->rows.indices * s->element_bytes),
                      scatter_share, s);
    return RY_OK;
}

static ry_status update(ryi_device *device, const ryi_update *u, ry_stream stream)
{
    (void)stream;
    ryi_cpu_share_out(device,
                      ryi_cpu_team(device, u->columns, u->columns * u->rows * (int64_t)sizeof(double)),
                      update_share, u);
    return RY_OK;
}

const ryi_pack_ops ryi_cpu_pack = {.prepare = prepare, .copy = copy, .scatter = scatter, .update = update};
