/* The groups of the reduce-fused suite, and what they share. */
#ifndef BENCH_FUSED_H
#define BENCH_FUSED_H

#include "cases.h"

void bench_fused_catalogue(bench_run *run);
void bench_fused_half(bench_run *run);
void bench_fused_cg(bench_run *run);
void bench_fused_block(bench_run *run, bool fast);

void bench_add_over_ranks(const bench_run *run, double *values, int count);

/* The largest difference, each relative to its expected value or to `least` if that is more. A NaN wins. */
double bench_difference(const double *found, const double *expected, int count, double least);

/* Fills `bytes` of the back end's memory with copies of a tile from the host. */
void bench_tile(const bench_run *run, void *data, size_t bytes, const void *tile, size_t tile_bytes);

/*
 * Random parts from -0.5 to 1 that repeat with a long odd period, and so are quick to make. For bench_free.
 */
void *bench_tiled_random(const bench_run *run, ry_type type, int64_t count);

#endif
