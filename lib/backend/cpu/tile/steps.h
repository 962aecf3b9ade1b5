/*
 * The host runs a program as a list of steps, each a vector loop over one tile of elements. Values between
 * steps sit in tile-sized registers that stay in the first-level cache.
 */
#ifndef RYI_CPU_STEPS_H
#define RYI_CPU_STEPS_H

#include "backend/reduce.h"

/* An exact sum takes this many elements at once. */
enum { RYI_LARGEST_TILE = 512 };

typedef enum ryi_step_kind {
    /* Below these, a kind is an operator: out[0] from in[0], in[1] and in[2]. */
    RYI_STEP_LOAD = RYI_OPERATOR_COUNT, /* Vector `index` to out[0] and out[1]. */
    RYI_STEP_STORE,                     /* in[0] and in[1] to vector `index`. */
    RYI_STEP_LOAD_SCALES,
    RYI_STEP_STORE_SCALES,
    RYI_STEP_SITE_SUM,
    RYI_STEP_SITE_MAX,
    RYI_STEP_SITE_FIRST,
    RYI_STEP_ADD_FAST,  /* in[0], times in[1] if there is one, to sum `index`. */
    RYI_STEP_ADD_EXACT, /* Likewise. */
    RYI_STEP_ADD_SQUARES,
    RYI_STEP_MAXIMIZE, /* in[0], with in[1] as its companion if there is one, to maximum `index`. */
    RYI_STEP_KINDS
} ryi_step_kind;

/* Slots below RYI_FIRST_REGISTER are the packed f64 vectors themselves, read where they are. */
enum { RYI_NO_SLOT = RY_REDUCE_MOST_VECTORS, RYI_FIRST_REGISTER };

typedef struct ryi_step {
    int kind, index;
    int out[2], in[3];
} ryi_step;

enum { RYI_MOST_STEPS = RYI_MOST_NODES + 256 };

typedef struct ryi_schedule {
    int step_count, registers;
    int tile;                  /* In elements; a whole number of sites. */
    uint32_t in_place;         /* The vectors that are read where they are. */
    int slots[RYI_MOST_NODES]; /* Of each node. A uniform one keeps its register for the whole pass. */
    ryi_step steps[RYI_MOST_STEPS];
} ryi_schedule;

ry_status ryi_schedule_build(const ryi_program *program, ryi_schedule *schedule);

/* What the last tile of a sum suggests for the next. */
typedef struct ryi_window_hint {
    int top;
    bool holds; /* One window took every term. */
} ryi_window_hint;

/* One thread's view of the tile in hand. */
typedef struct ryi_tile {
    const ryi_program *program;
    const ryi_pass_arguments *arguments;
    int64_t first, origin; /* The first element of the tile, and of the thread's share. */
    int count;
    double **slots;
    double *scratch; /* RYI_LARGEST_TILE doubles. */
    int64_t *partial;
    ryi_window_hint hints[RYI_MOST_SUMS];
} ryi_tile;

typedef void ryi_step_function(ryi_tile *tile, const ryi_step *step);

/* Every kind of step, in one instruction set. */
typedef struct ryi_step_table {
    const char *name;
    ryi_step_function *run[RYI_STEP_KINDS];
} ryi_step_table;

/* Each is NULL on a processor that lacks its instructions. */
const ryi_step_table *ryi_steps_avx512(void);
const ryi_step_table *ryi_steps_avx2(void);
const ryi_step_table *ryi_steps_baseline(void);

/* Makes a host pass use `table` in place of the widest one. */
void ryi_pass_use_steps(ryi_pass *pass, const ryi_step_table *table);

#endif
