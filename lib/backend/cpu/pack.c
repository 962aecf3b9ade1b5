/* Strided copies on the host. */
#include "backend/pack.h"

#include "backend/cpu/cpu.h"
#include "backend/cpu/team.h"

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

static ry_status copy(ryi_device *device, const ryi_copies *copies, ry_stream stream)
{
    (void)stream;
    int64_t bytes = 0;
    for (int i = 0; i < copies->count; i++)
        bytes += ryi_rows_bytes(&copies->list[i]);
    const int threads = ryi_cpu_team(device, bytes, bytes);
#pragma omp parallel for schedule(static) num_threads(threads) if (threads > 1)
    for (int thread = 0; thread < threads; thread++) {
        for (const ryi_rows *rows = copies->list; rows < copies->list + copies->count; rows++) {
            const int64_t count = rows->planes * rows->rows;
            copy_share(rows, copies->past_cache && can_stream(rows), count * thread / threads,
                       count * (thread + 1) / threads);
        }
        if (copies->past_cache)
            end_streaming();
    }
    return RY_OK;
}

const ryi_pack_ops ryi_cpu_pack = {.prepare = prepare, .copy = copy};
