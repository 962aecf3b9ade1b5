/* Checks every side of a trial, then times them. */
#include "data.h"

#include <fnmatch.h>
#include <math.h>
#include <stdio.h>

bool bench_takes(const bench_run *run, bench_cost cost)
{
    return !run->quick || cost == QUICK || (cost == QUICK_ON_GPU && run->on_gpu);
}

bool bench_matches(const bench_run *run, const char *name)
{
    return run->cases == NULL || fnmatch(run->cases, name, FNM_CASEFOLD) == 0;
}

static void *state_of(const bench_trial *trial, int side)
{
    return trial->states[side] != NULL ? trial->states[side] : trial->state;
}

static bool is_excused(const bench_trial *trial, int side)
{
    return side > 0 && trial->excuses_peer;
}

/* Runs a side once and says whether it was right. */
static bool check(bench_run *run, const bench_trial *trial, const char *name, int side, double *seconds,
                  double *error)
{
    void *state = state_of(trial, side);
    trial->spoil(state);
    const double start = bench_seconds();
    trial->sides[side].run(state);
    *seconds = bench_seconds() - start;
    *error = bench_largest(trial->error(state));

    /* A peer is checked only to show that it was given the same job; its rounding is its own affair. */
    const double tolerance =
        trial->tolerance != NULL ? *trial->tolerance : bench_types[trial->type].tolerance;
    const double allowed =
        side == 0 ? tolerance * (trial->against_peer ? 10 : 1) : fmax(tolerance, sqrt(tolerance));
    if (*error <= allowed)
        return true;
    bench_hide_progress();
    if (run->rank == 0)
        fprintf(stderr, "rankyard-bench: %s: the result of %s has an error of %.1e, where %.1e is allowed\n",
                name, trial->sides[side].name, *error, allowed);
    run->wrong_results += !is_excused(trial, side);
    return false;
}

/* The init suite reads this line. */
static void probe(bench_run *run, const bench_trial *trial, const char *name)
{
    double seconds, error;
    if (check(run, trial, name, run->probed_side, &seconds, &error))
        printf("%a %a\n", run->probed_seconds > 0 ? run->probed_seconds : seconds, error);
}

static void time_sides(const bench_run *run, const bench_trial *trial, int count, bench_row *row)
{
    void *states[BENCH_MAX_SIDES];
    double seconds[BENCH_MAX_SIDES];
    for (int side = 0; side < BENCH_MAX_SIDES; side++)
        states[side] = state_of(trial, side);
    bench_time(run, trial->sides, count, trial->without_blas, states, seconds);
    row->seconds = seconds[0];
    for (int side = 1; side < count; side++) {
        if (side == 1 || seconds[side] < row->peer_seconds) {
            row->peer = trial->sides[side].name;
            row->peer_seconds = seconds[side];
        }
    }
}

bench_row bench_measure(bench_run *run, const bench_trial *trial, const char *name)
{
    bench_row row = bench_blank_row(name);
    if (run->probed_side >= 0) {
        probe(run, trial, name);
        return row;
    }
    bench_show_progress(run, "measuring", name);
    double seconds, errors[BENCH_MAX_SIDES] = {0};
    bool right = true;
    int count = 0;
    for (; count < BENCH_MAX_SIDES && trial->sides[count].run != NULL; count++) {
        if (check(run, trial, name, count, &seconds, &errors[count]))
            continue;
        if (is_excused(trial, count))
            snprintf(row.peer_failure, sizeof row.peer_failure, "is wrong by %.1e, so its time is unchecked",
                     errors[count]);
        else
            right = false;
    }

    row.error = errors[0];
    if (!right)
        return row;
    if (run->ranking == NULL) {
        const double least = bench_largest(bench_floor(run, trial->type, trial->bytes, trial->flops));
        row.floor_seconds = least > 0 ? least : NAN;
    }
    time_sides(run, trial, count, &row);
    if (run->ranking != NULL && run->ranking->exception == NULL &&
        row.peer_seconds < BENCH_LEAST_SPEED_UP * row.seconds) {
        bench_run patient = *run;
        patient.case_seconds *= 3;
        time_sides(&patient, trial, count, &row);
    }
    return row;
}

void bench_compare(bench_run *run, const bench_trial *trial)
{
    const bench_row row = bench_measure(run, trial, trial->name);
    bench_report(run, &row);
}
