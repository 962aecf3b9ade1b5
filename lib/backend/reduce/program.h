/* A checked reduction program: a graph of operations on doubles, in an order in which they can run. */
#ifndef RYI_PROGRAM_H
#define RYI_PROGRAM_H

#include "backend/reduce/operators.h"
#include "backend/reduce/partial.h"

#include <rankyard/reduce.h>

enum { RYI_MOST_NODES = 2048, RYI_NO_NODE = -1 };

#define RYI_OPERATOR_MEMBER(name, formula) RYI_OP_##name,
typedef enum ryi_opcode {
    RYI_OPERATORS(RYI_OPERATOR_MEMBER) RYI_OPERATOR_COUNT,
    RYI_OP_CONSTANT = RYI_OPERATOR_COUNT,
    RYI_OP_SCALAR,   /* Part `part` of scalar `index`. */
    RYI_OP_LOAD,     /* Part `part` of vector `index`, as stored before the pass. */
    RYI_OP_SCALE,    /* The site's scale in fixed-point vector `index`. */
    RYI_OP_TOTAL,    /* Total `index`. */
    RYI_OP_SITE_SUM, /* These two give each element of a site the same value. */
    RYI_OP_SITE_MAX,
    RYI_OP_SITE_FIRST /* The input at a site's first element, and 0 at the others. */
} ryi_opcode;

/* How often a value changes. An operation has the last scope of its inputs. */
typedef enum ryi_scope { RYI_UNIFORM, RYI_PER_SITE, RYI_PER_ELEMENT, RYI_TOTAL } ryi_scope;

typedef struct ryi_graph_node {
    ryi_opcode op;
    ryi_scope scope;
    int inputs[3]; /* Earlier nodes, then RYI_NO_NODE. */
    int index, part;
    double constant;
    int uses; /* By live nodes, stores, sums, extremes and results. A node with none is skipped. */
} ryi_graph_node;

/* A real has RYI_NO_NODE as its imaginary part. */
typedef struct ryi_value {
    int re, im;
} ryi_value;

typedef struct ryi_vector {
    ry_type type;
    int64_t stride;
    bool read, written;
    ryi_value stored; /* If written: what is stored, which the type holds exactly. */
    int stored_scale;
} ryi_vector;

typedef struct ryi_scalar {
    bool is_complex, on_device;
} ryi_scalar;

static inline size_t ryi_scalar_bytes(const ryi_scalar *scalar)
{
    return (scalar->is_complex ? 2 : 1) * sizeof(double);
}

typedef enum ryi_sum_kind {
    RYI_SUM_TERMS,
    RYI_SUM_SQUARES,        /* Of both parts. The next sum's words belong to this one. */
    RYI_SUM_MEDIUM_SQUARES, /* The same, of values that are known to be in the medium class or not finite. */
    RYI_SUM_UNUSED
} ryi_sum_kind;

typedef struct ryi_sum {
    ryi_sum_kind kind;
    ryi_value input;
} ryi_sum;

typedef struct ryi_maximum {
    int input, companion; /* The companion may be RYI_NO_NODE. */
} ryi_maximum;

/*
 * Stores, sums and maxima take only nodes that are per site or per element. A block dot has none of these:
 * its results are its sums, one for each part of each pair.
 */
typedef struct ryi_program {
    int site; /* Elements in a site; at least 1. */
    int rows; /* Of a block dot, whose other vectors are its columns; otherwise 0. */
    int vector_count, scalar_count, node_count, result_count;
    ryi_layout layout;
    ryi_vector vectors[RY_BLOCK_DOT_MOST_VECTORS];
    ryi_scalar scalars[RY_REDUCE_MOST_SCALARS];
    ryi_sum sums[RYI_MOST_SUMS];
    ryi_maximum maxima[RYI_MOST_EXTREMES];
    int results[RY_REDUCE_MOST_RESULTS];
    ryi_graph_node nodes[RYI_MOST_NODES];
    /* The live nodes that do not vary: the uniform ones, then the total ones. */
    int uniform_count, fixed_count;
    int fixed[RYI_MOST_NODES];
} ryi_program;

static inline bool ryi_program_updates(const ryi_program *program)
{
    bool updates = false;
    for (int v = 0; v < program->vector_count; v++)
        updates |= program->vectors[v].written;
    return updates;
}

static inline bool ryi_graph_node_varies(const ryi_graph_node *node)
{
    return node->scope == RYI_PER_SITE || node->scope == RYI_PER_ELEMENT;
}

static inline bool ryi_sum_is_of_squares(const ryi_sum *sum)
{
    return sum->kind == RYI_SUM_SQUARES || sum->kind == RYI_SUM_MEDIUM_SQUARES;
}

/* Gives every live uniform node its value. Scalar s has its parts at scalars[2s] and scalars[2s + 1]. */
void ryi_program_evaluate(const ryi_program *program, const double *scalars, double *values);

/* The results from a complete partial. `values` has the uniform nodes' values, and gets the total ones'. */
void ryi_program_conclude(const ryi_program *program, const int64_t *partial, double *values,
                          double *results);

/* Both of those, whatever the caller's floating-point modes. */
void ryi_program_finish(const ryi_program *program, const int64_t *partial, const double *scalars,
                        double *results);

#endif
