/*
 * The host runs a program as a list of steps, each a vector loop over one tile of elements. Values between
 * steps sit in tile-sized registers that stay in the first-level cache.
 */
#ifndef RYI_CPU_STEPS_H
#define RYI_CPU_STEPS_H

#include "backend/reduce.h"

/* The most terms that an exact sum takes at once. */
enum { RYI_MOST_TERMS = 2048 };

/* The most of a vector that a maximum takes at once. */
enum { RYI_MAXIMUM_TILE_BYTES = 64 << 10 };

typedef enum ryi_step_kind {
    /* Below these, a kind is an operator: out[0] from in[0], in[1] and in[2]. */
    RYI_STEP_LOAD = RYI_OPERATOR_COUNT, /* Vector `index` to out[0] and out[1]. */
    RYI_STEP_STORE,                     /* in[0] and in[1] to vector `index`. */
    RYI_STEP_LOAD_SCALES,
    RYI_STEP_STORE_SCALES,
    RYI_STEP_SITE_SUM,
    RYI_STEP_SITE_MAX,
    RYI_STEP_SITE_FIRST,
    RYI_STEP_ADD_FAST,  /* The terms to sum `index`, and their imaginary parts to the next sum. */
    RYI_STEP_ADD_EXACT, /* Likewise. */
    RYI_STEP_ADD_SQUARES,
    RYI_STEP_MAXIMIZE, /* The terms to maximum `index`, with y as their companion if there is one. */
    RYI_STEP_LINEAR,   /* out[0] = y + sign * factor * x, on whole values; y and the factor are optional. */
    RYI_STEP_BLOCK_FAST,
    RYI_STEP_BLOCK_EXACT,
    RYI_STEP_KINDS
} ryi_step_kind;

/* How a sum or a maximum makes its terms from the operands x and y. */
typedef enum ryi_form {
    RYI_FORM_VALUE,
    RYI_FORM_ABSOLUTE,
    RYI_FORM_SQUARE,
    RYI_FORM_PRODUCT,
    RYI_FORM_ABS2, /* From here on the operands are complex, */
    RYI_FORM_MODULUS,
    RYI_FORM_LARGER_PART,
    RYI_FORM_REAL_DOT,
    RYI_FORM_PARTS, /* and from here on the terms are too. */
    RYI_FORM_DOT
} ryi_form;

/* How those operands are held. Pairs are whole complex vectors; otherwise each part has its own slot. */
typedef enum ryi_slot_format { RYI_DOUBLES, RYI_FLOATS, RYI_DOUBLE_PAIRS, RYI_FLOAT_PAIRS } ryi_slot_format;

/*
 * Slots below RYI_NO_SLOT are the vectors themselves. A temporary is as large as the scratch, and like it
 * holds whole values as doubles.
 */
enum { RYI_MOST_TEMPORARIES = 4 };
enum {
    RYI_NO_SLOT = RY_BLOCK_DOT_MOST_VECTORS,
    RYI_SCRATCH_SLOT,
    RYI_FIRST_TEMPORARY,
    RYI_FIRST_REGISTER = RYI_FIRST_TEMPORARY + RYI_MOST_TEMPORARIES
};

/* The inputs of a step that has a form. */
enum { RYI_X, RYI_Y, RYI_X_IM, RYI_Y_IM, RYI_STEP_INPUTS };

typedef struct ryi_step {
    int kind, index;
    int out[2], in[RYI_STEP_INPUTS];
    ryi_form form;
    ryi_slot_format format;
    int terms; /* For each element: 2 where a complex vector is read as a real one of twice the length. */
    ryi_value factor; /* Uniform nodes. */
    double sign;
} ryi_step;

enum { RYI_MOST_STEPS = RYI_MOST_NODES + 256 };

typedef struct ryi_schedule {
    int step_count, registers, temporaries;
    int tile;                  /* In elements; a whole number of sites. */
    int cached_tile;           /* The same, for vectors that the second-level cache holds. */
    int slots[RYI_MOST_NODES]; /* Of each node. A uniform one keeps its register for the whole pass. */
    ryi_step steps[RYI_MOST_STEPS];
} ryi_schedule;

/*
 * The tile is `tile_percent` of the length that is usually best. A schedule `in_place` updates each vector
 * where it is and needs no registers, but is wrong if an updated vector has two names. It has no steps unless
 * every update, and every operand of a reduction, is a linear combination of packed vectors of one type.
 */
ry_status ryi_schedule_build(const ryi_program *program, bool in_place, int tile_percent,
                             ryi_schedule *schedule);

/* What the last tile of a sum suggests for the next. */
typedef struct ryi_window_hint {
    int top;
    bool holds;   /* One window took every term. */
    int patience; /* Otherwise, how many more tiles may start from `top` before it is found afresh. */
    int rest;     /* How many more tiles of floats are not worth trying to condense. */
} ryi_window_hint;

/* One thread's view of the tile in hand. */
typedef struct ryi_step_tile {
    const ryi_program *program;
    const double *uniforms; /* By node. */
    const ryi_pass_arguments *arguments;
    int64_t first, origin; /* The first element of the tile, and of the thread's share. */
    int count;
    void **slots;
    double *scratch; /* RYI_MOST_TERMS doubles. */
    int64_t *partial;
    ryi_window_hint *hints; /* For each sum. */
} ryi_step_tile;

typedef void ryi_step_function(ryi_step_tile *tile, const ryi_step *step);

/* Every kind of step, in one instruction set. */
typedef struct ryi_step_table {
    const char *name;
    ryi_step_function *run[RYI_STEP_KINDS];
} ryi_step_table;

/* Each is NULL on a processor that lacks its instructions. */
const ryi_step_table *ryi_steps_avx512(void);
const ryi_step_table *ryi_steps_avx2(void);
const ryi_step_table *ryi_steps_baseline(void);

#endif
