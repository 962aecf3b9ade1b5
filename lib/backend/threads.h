/* How work on the host is shared among its threads, by the CPU back end and by services. */
#ifndef RYI_BACKEND_THREADS_H
#define RYI_BACKEND_THREADS_H

#include "backend/backend.h"
#include "base/size.h"

#include <omp.h>

/*
 * Into how many shares to cut work that divides into `tasks`, and is `worth` that many times what repays
 * waking the threads. Once they are awake, smaller shares pay.
 */
static inline int ryi_cpu_shares(const ryi_device *device, int64_t tasks, double worth)
{
    const double shares = worth <= 1 ? 1 : 16 * worth,
                 most = (double)ryi_max(1, ryi_min(device->threads, tasks));
    return (int)(shares < most ? shares : most);
}

/* For a pass over `bytes`. */
static inline int ryi_cpu_team(const ryi_device *device, int64_t tasks, int64_t bytes)
{
    return ryi_cpu_shares(device, tasks, (double)bytes / (128 << 10));
}

/* Transforms spend longer on a byte. */
enum { RYI_SHARED_FFT_BYTES = 40 << 10 };

static inline int ryi_cpu_fft_team(const ryi_device *device, int64_t tasks, int64_t bytes)
{
    return ryi_cpu_shares(device, tasks, (double)bytes / RYI_SHARED_FFT_BYTES);
}

/*
 * The threads of a region that has `shares`: one or all. GCC's OpenMP ends the threads that a smaller region
 * leaves out, and the next larger one, ours or the program's, can lose milliseconds to starting them again.
 */
static inline int ryi_cpu_region(const ryi_device *device, int shares)
{
    return shares > 1 ? device->threads : 1;
}

typedef void ryi_cpu_work(const void *state, int share, int shares);

static inline void ryi_cpu_share_out(const ryi_device *device, int shares, ryi_cpu_work *work,
                                     const void *state)
{
    /* Even a region of one thread costs as much as a small call. */
    if (shares == 1) {
        work(state, 0, 1);
        return;
    }
#pragma omp parallel for schedule(static, 1) num_threads(device->threads)
    for (int share = 0; share < shares; share++)
        work(state, share, shares);
}

/*
 * For work in several steps, between which its threads meet: that costs a third of what a new region does.
 * `work` gets a thread's number and their count, which OpenMP may make less than the device's.
 */
static inline void ryi_cpu_together(const ryi_device *device, bool is_shared, ryi_cpu_work *work,
                                    const void *state)
{
    if (!is_shared) {
        work(state, 0, 1);
        return;
    }
#pragma omp parallel num_threads(device->threads)
    work(state, omp_get_thread_num(), omp_get_num_threads());
}

/* A lone thread may be one of the program's own team, which must not be waited for. */
static inline void ryi_cpu_meet(int threads)
{
    if (threads > 1) {
#pragma omp barrier
    }
}

#endif
