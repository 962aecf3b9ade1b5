/* Orders a program's nodes into steps, and gives their values registers. */
#include "backend/cpu/tile/steps.h"
#include "base/size.h"
#include "base/type.h"

#include <stdlib.h>

typedef struct scheduler {
    const ryi_program *program;
    ryi_schedule *schedule;
    int uses_left[RYI_MOST_NODES];
    int idle[RYI_MOST_NODES], idle_count;
} scheduler;

static int new_register(scheduler *s)
{
    return RYI_FIRST_REGISTER + s->schedule->registers++;
}

static int idle_register(scheduler *s)
{
    return s->idle_count != 0 ? s->idle[--s->idle_count] : new_register(s);
}

/* Appends a step that uses up `inputs`, so its output may take one of their registers. */
static ryi_step *append(scheduler *s, int kind, int index, const int inputs[3])
{
    ryi_step *step = &s->schedule->steps[s->schedule->step_count++];
    *step = (ryi_step){kind, index, {RYI_NO_SLOT, RYI_NO_SLOT}, {RYI_NO_SLOT, RYI_NO_SLOT, RYI_NO_SLOT}};
    for (int i = 0; i < 3 && inputs[i] != RYI_NO_NODE; i++) {
        step->in[i] = s->schedule->slots[inputs[i]];
        if (--s->uses_left[inputs[i]] == 0 && step->in[i] >= RYI_FIRST_REGISTER &&
            ryi_node_varies(&s->program->nodes[inputs[i]]))
            s->idle[s->idle_count++] = step->in[i];
    }
    return step;
}

/* Stores come last, so only a load that is itself stored could be overwritten before it is used. */
static bool can_stay_in_place(const ryi_program *program, int node)
{
    const ryi_vector *vector = &program->vectors[program->nodes[node].index];
    bool stored = false;
    for (const ryi_vector *other = program->vectors; other < program->vectors + program->vector_count;
         other++)
        stored |= other->written && (other->stored.re == node || other->stored.im == node);
    return vector->type == RY_F64 && vector->stride == 1 && !stored;
}

/* One step loads both parts of a complex vector, whose nodes are neighbours. */
static void load(scheduler *s, int index)
{
    const ryi_node *node = &s->program->nodes[index];
    if (can_stay_in_place(s->program, index)) {
        s->schedule->in_place |= 1U << node->index;
        s->schedule->slots[index] = node->index;
        return;
    }
    ryi_step *step = append(s, RYI_STEP_LOAD, node->index, node->inputs);
    const int parts = ryi_type(s->program->vectors[node->index].type)->is_complex ? 2 : 1;
    for (int part = 0; part < parts; part++)
        step->out[part] = s->schedule->slots[index - node->part + part] = idle_register(s);
}

static int kind_of(ryi_op op)
{
    static const ryi_step_kind kinds[] = {[RYI_OP_SCALE] = RYI_STEP_LOAD_SCALES,
                                          [RYI_OP_SITE_SUM] = RYI_STEP_SITE_SUM,
                                          [RYI_OP_SITE_MAX] = RYI_STEP_SITE_MAX,
                                          [RYI_OP_SITE_FIRST] = RYI_STEP_SITE_FIRST};
    return op < RYI_OPERATOR_COUNT ? (int)op : (int)kinds[op];
}

/* Depth first, so that a value is made just before it is needed and few registers are live. */
static void compute(scheduler *s, const int nodes[3]) /* NOLINT(misc-no-recursion): the graph is bounded. */
{
    for (int i = 0; i < 3 && nodes[i] != RYI_NO_NODE; i++) {
        const ryi_node *node = &s->program->nodes[nodes[i]];
        int *slot = &s->schedule->slots[nodes[i]];
        if (*slot != RYI_NO_SLOT)
            continue;
        if (node->scope == RYI_UNIFORM) {
            *slot = new_register(s);
        } else if (node->op == RYI_OP_LOAD) {
            load(s, nodes[i]);
        } else {
            compute(s, node->inputs);
            ryi_step *step = append(s, kind_of(node->op), node->index, node->inputs);
            step->out[0] = *slot = idle_register(s);
        }
    }
}

static void consume(scheduler *s, ryi_step_kind kind, int index, int first, int second)
{
    const int inputs[3] = {first, second, RYI_NO_NODE};
    compute(s, inputs);
    append(s, (int)kind, index, inputs);
}

static void add_sum(scheduler *s, int index)
{
    const ryi_sum *sum = &s->program->sums[index];
    if (ryi_sum_is_of_squares(sum)) {
        consume(s, RYI_STEP_ADD_SQUARES, index, sum->input.re, RYI_NO_NODE);
        if (sum->input.im != RYI_NO_NODE)
            consume(s, RYI_STEP_ADD_SQUARES, index, sum->input.im, RYI_NO_NODE);
        return;
    }
    const ryi_step_kind kind = s->program->layout.exact ? RYI_STEP_ADD_EXACT : RYI_STEP_ADD_FAST;
    const ryi_node *term = &s->program->nodes[sum->input.re];
    if (term->op == RYI_OP_multiply && term->uses == 1)
        consume(s, kind, index, term->inputs[0], term->inputs[1]);
    else
        consume(s, kind, index, sum->input.re, RYI_NO_NODE);
}

/* Every vector is read before any is written, since two of them may be the same. */
static void add_stores(scheduler *s)
{
    const ryi_vector *vectors = s->program->vectors;
    for (int v = 0; v < s->program->vector_count; v++)
        if (vectors[v].written)
            compute(s, (const int[]){vectors[v].stored.re, vectors[v].stored.im, RYI_NO_NODE});
    for (int v = 0; v < s->program->vector_count; v++) {
        if (vectors[v].written)
            consume(s, RYI_STEP_STORE, v, vectors[v].stored.re, vectors[v].stored.im);
        if (vectors[v].stored_scale != RYI_NO_NODE)
            consume(s, RYI_STEP_STORE_SCALES, v, vectors[v].stored_scale, RYI_NO_NODE);
    }
}

/* The registers should fit in half of the first-level cache; with none, only an exact sum limits the tile. */
static int choose_tile(const ryi_program *program, int registers)
{
    int tile = registers <= 4 ? RYI_LARGEST_TILE : (registers <= 10 ? 256 : 128);
    if (registers == 0 && !program->layout.exact)
        tile = 8192;
    const int unit = 8 * program->site;
    return tile > unit ? tile / unit * unit : unit;
}

ry_status ryi_schedule_build(const ryi_program *program, ryi_schedule *schedule)
{
    scheduler *s;
    RYI_NEW(s, 1);
    s->program = program;
    s->schedule = schedule;
    for (int i = 0; i < program->node_count; i++) {
        s->uses_left[i] = program->nodes[i].uses;
        schedule->slots[i] = RYI_NO_SLOT;
    }
    for (int sum = 0; sum < program->layout.sums; sum++)
        if (program->sums[sum].kind != RYI_SUM_UNUSED)
            add_sum(s, sum);
    for (int e = 0; e < program->layout.extremes; e++)
        consume(s, RYI_STEP_MAXIMIZE, e, program->maxima[e].input, program->maxima[e].companion);
    add_stores(s);
    schedule->tile = choose_tile(program, schedule->registers);
    free(s);
    return RY_OK;
}
