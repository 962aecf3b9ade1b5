/* The harness: a suite describes each case as a trial, which is checked, timed and reported. */
#ifndef BENCH_H
#define BENCH_H

#include "vendor.h"

#include <rankyard.h>

#include <stdbool.h>
#include <stdlib.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { BENCH_MAX_SIDES = 4, BENCH_MAX_ROUNDS = 101, BENCH_NAME_BYTES = 96, BENCH_EXIT_USAGE = 2 };

/* What the sweep asks of the harness: no floors, a second look at slow cases, and a ranking. */
typedef struct bench_ranking {
    const char *exception; /* Why the current case may be slower than its peer, or NULL. */
    struct bench_ranked *rows;
    size_t count;
    int matched; /* The cases that --case has let through, of which --part takes some. */
} bench_ranking;

/* A speed-up under this is a gap. */
#define BENCH_LEAST_SPEED_UP 0.9

typedef enum bench_host { BENCH_NOT_ON_HOST, BENCH_PAGEABLE, BENCH_PINNED } bench_host;

typedef struct bench_run {
    ry_runtime *rt, *alone;
    const bench_vendor *vendor;
    bool on_gpu, quick, json;
    bench_host host; /* The memory of a case that has host arrays on the GPU back end. */
    /* RY_HOST while the GPU back end gets host arrays. `vendor` and `on_gpu` are then the CPU's. */
    ry_space space;
    double case_seconds; /* How long the current suite times each case; 0 is the default. */
    int rank, ranks;
    int probed_side; /* In a probe of the init suite, the side whose first call is timed; otherwise -1. */
    double probed_seconds; /* What a probe reports in place of that call's time, unless 0. */
    const char *cases;     /* A pattern for the names of the cases, in some suites, or NULL. */
    const char *suite;     /* The one being run. */
    int part, part_count;  /* The suite, or the profiled problem, that progress is counted in. */
    /* The current group's peer times and floors, each over our time. */
    struct bench_mean {
        double logs, least;
        int count;
    } speed_up, of_floor;
    double last_seconds, last_peer_seconds; /* Of the latest row, on rank 0. */
    int wrong_results;
    int seed, scale;        /* Of the sweep's cases, and the factor on their number. */
    int slice, slices;      /* The sweep runs every `slices`th case, from number `slice`, counting from 1. */
    bench_ranking *ranking; /* NULL but in the sweep. */
} bench_run;

/* Which runs take a case. */
typedef enum bench_cost { QUICK, QUICK_ON_GPU, FULL } bench_cost;

/* How Rankyard is called. */
typedef enum bench_call { BENCH_PLAN, BENCH_ONE_LINE, BENCH_FORTRAN, BENCH_DROP_IN } bench_call;

/* One way to compute a case. `run` returns when the result is ready. */
typedef struct bench_side {
    const char *name;
    void (*run)(void *state);
} bench_side;

typedef struct bench_trial {
    char name[BENCH_NAME_BYTES];
    ry_type type; /* Sets the tolerance, and the GEMM rate behind the floor. */
    void *state;
    unsigned without_blas; /* A bit for each peer's side that never wakes the BLAS's own threads. */
    bench_side sides[BENCH_MAX_SIDES]; /* Rankyard, then its peers. */
    void *states[BENCH_MAX_SIDES];     /* In place of `state` for a side, unless NULL. */
    void (*spoil)(void *state);        /* Overwrites the result, so that no side passes on another's work. */
    double (*error)(void *state);      /* The result's relative error against an independent value. */
    bool against_peer;                 /* That value is the peer's, with its rounding. */
    bool excuses_peer;                 /* A wrong peer is timed and marked, and does not fail the run. */
    const double *tolerance;           /* In place of the type's, unless NULL. */
    double bytes, flops;               /* The least that this rank must move and compute. */
} bench_trial;

/* A figure that does not exist is NaN, and a peer that does not is NULL. */
typedef struct bench_row {
    const char *name, *peer;
    double seconds, peer_seconds, floor_seconds, error;
    const char *operation;    /* What a GEMM plan or a transform's plan chose. */
    double bytes, peer_bytes; /* The memory that each needs, or 0. */
    char peer_failure[64];    /* Why the peer's time is missing or unchecked, or empty. */
} bench_row;

/* trial.c. Calls that take a run are collective. */
bool bench_takes(const bench_run *run, bench_cost cost);
/* Checks each side and, if all are right, times them. */
bench_row bench_measure(bench_run *run, const bench_trial *trial, const char *name);
void bench_compare(bench_run *run, const bench_trial *trial); /* Reports the row too. */

/* Whether --case matches, or is not given. */
bool bench_matches(const bench_run *run, const char *name);

/* timing.c */
double bench_seconds(void);
double bench_median(double *values, int count);
double bench_largest(double value); /* Over the ranks; a NaN wins. */
/* Times the sides in turn, giving each one's median seconds a call on the slowest rank. */
void bench_time(const bench_run *run, const bench_side *sides, int count, unsigned without_blas,
                void *const *states, double *seconds);

/* floor.c: the time that the bytes need at the copy bandwidth, or the flops at the GEMM rate if longer. */
double bench_floor(const bench_run *run, ry_type type, double bytes, double flops);

/* report.c. Only rank 0 prints. */
bench_row bench_blank_row(const char *name);
void bench_begin_suite(bench_run *run, const char *suite);
void bench_report(bench_run *run, const bench_row *row);
void bench_end_group(bench_run *run, const char *group); /* Prints the means of the cases since the last. */
void bench_end_suite(bench_run *run);
void bench_note(const bench_run *run, const char *format, ...) __attribute__((format(printf, 2, 3)));
void bench_skip(const bench_run *run, const char *reason);
void bench_flush(void);
const char *bench_backend_name(const bench_run *run);
_Noreturn void bench_exit(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));
#define bench_fail(...) bench_exit(EXIT_FAILURE, __VA_ARGS__)
#define bench_refuse(...) bench_exit(BENCH_EXIT_USAGE, __VA_ARGS__)

/* ranking.c. Printing gives the gaps, worst first, and empties the ranking. */
void bench_rank(bench_ranking *ranking, const bench_row *row);
void bench_print_ranking(const bench_run *run);

/* progress.c. Hide it before printing anything else. */
void bench_show_progress(const bench_run *run, const char *activity, const char *name);
void bench_hide_progress(void);

/* The suites. */
void bench_init(bench_run *run);
void bench_reduce_small(bench_run *run);
void bench_reduce_large(bench_run *run);
void bench_reduce_fused(bench_run *run);
void bench_gemm_tiny(bench_run *run);
void bench_gemm_apps(bench_run *run);
void bench_gemm_tall(bench_run *run);
void bench_gemm_large(bench_run *run);
void bench_gemm_emulated(bench_run *run);
void bench_gemm_dist(bench_run *run);
void bench_gemm_stripes(bench_run *run); /* A group of the gemm-dist suite. */
void bench_fft_local(bench_run *run);
void bench_fft_dist(bench_run *run);
void bench_conv_periodic(bench_run *run);
void bench_conv_padded(bench_run *run);
void bench_growth(bench_run *run);
void bench_sweep(bench_run *run);

/* One small case of each service, for the probes. */
void bench_reduce_probe(bench_run *run);
void bench_plan_probe(bench_run *run);
void bench_gemm_probe(bench_run *run);
void bench_fft_probe(bench_run *run);
void bench_conv_periodic_probe(bench_run *run);
void bench_conv_padded_probe(bench_run *run);

/* main.c */
void bench_start(bench_run *run);
ry_runtime *bench_alone(bench_run *run); /* A runtime of this rank only, made on first use. */
void bench_stop(bench_run *run);

/* profiler.c: rankyard-bench gemm. Returns the exit status. */
int bench_profile(int argc, char **argv);

/* suite_init.c: what a process started with --probe does. Returns its exit status. */
int bench_probe(const char *name, const char *side);
/* Reports one probe with a cold cache and one with a warm cache. Collective. */
void bench_probe_once(bench_run *run, const char *probe, const char *title);

#endif
