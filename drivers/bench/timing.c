/* Times rival calls fairly: in turn, warm, in batches, with every rank working at once. */
#include "bench.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

static const double longest_batch_seconds = 1e-3, quick_case_seconds = 0.05, full_case_seconds = 0.6;
enum { LEAST_ROUNDS = 3, LEAST_BATCHES = 40 };

double bench_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static int ascending(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double bench_median(double *values, int count)
{
    qsort(values, (size_t)count, sizeof *values, ascending);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

double bench_largest(double value)
{
    double largest[] = {isnan(value) ? 0 : value, isnan(value) ? 1 : 0};
    MPI_Allreduce(MPI_IN_PLACE, largest, 2, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return largest[1] > 0 ? NAN : largest[0];
}

static double time_batch(const bench_side *side, void *state, int calls)
{
    /* A short call would otherwise pay for waking its threads and for what the last side left in cache. */
    if (calls > 1)
        side->run(state);
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = bench_seconds();
    for (int call = 0; call < calls; call++)
        side->run(state);
    return bench_largest(bench_seconds() - start) / calls;
}

/* `chosen` has a bit for each side that takes part. */
static void take_turns(const bench_side *sides, unsigned chosen, void *const *states, double remaining,
                       double *seconds)
{
    int calls[BENCH_MAX_SIDES], rounds = 0;
    for (int side = 0; side < BENCH_MAX_SIDES; side++)
        calls[side] = 1;
    double samples[BENCH_MAX_SIDES][BENCH_MAX_ROUNDS];
    /* The ranks stay in step because all of them see the same samples. */
    const double batch_seconds = fmin(longest_batch_seconds, remaining / LEAST_BATCHES);
    for (; rounds < LEAST_ROUNDS || (remaining > 0 && rounds < BENCH_MAX_ROUNDS); rounds++) {
        for (unsigned left = chosen; left != 0; left &= left - 1) {
            const int side = __builtin_ctz(left);
            const double sample = time_batch(&sides[side], states[side], calls[side]);
            samples[side][rounds] = sample;
            remaining -= sample * calls[side];
            calls[side] = (int)ceil(batch_seconds / fmax(sample, 1e-8));
        }
    }
    for (int side = 0; side < BENCH_MAX_SIDES; side++)
        if (chosen >> side & 1)
            seconds[side] = bench_median(samples[side], rounds);
}

/* Sleeps until this process's other threads have stopped spinning, or for a quarter of a second. */
static void let_threads_settle(void)
{
    for (int naps = 0; naps < 50; naps++) {
        const clock_t before = clock();
        nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
        if (clock() - before < CLOCKS_PER_SEC / 1000)
            return;
    }
}

void bench_time(const bench_run *run, const bench_side *sides, int count, unsigned without_blas,
                void *const *states, double *seconds)
{
    double allowed = run->case_seconds > 0 ? run->case_seconds : full_case_seconds;
    if (run->quick)
        allowed = fmin(allowed, quick_case_seconds);
    /* Two pools that took turns would each meet the other's spinning threads. */
    const bool uses_cores = !run->on_gpu || run->host != BENCH_NOT_ON_HOST;
    if (!uses_cores || run->quick || bench_largest(bench_blas_has_pool) == 0) {
        take_turns(sides, (1U << count) - 1, states, allowed, seconds);
        return;
    }
    const unsigned with_ours = (without_blas | 1) & ((1U << count) - 1);
    for (int side = 0; side < count; side++) {
        if (side != 0 && (with_ours >> side & 1))
            continue;
        const unsigned chosen = side == 0 ? with_ours : 1U << side;
        let_threads_settle();
        take_turns(sides, chosen, states, allowed * __builtin_popcount(chosen) / count, seconds);
    }
}
