/* Orders a program's nodes into steps, and gives their values registers. */
#include "backend/cpu/tile/pattern.h"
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

static void use_up(scheduler *s, int node)
{
    const int slot = s->schedule->slots[node];
    if (--s->uses_left[node] == 0 && slot >= RYI_FIRST_REGISTER && ryi_node_varies(&s->program->nodes[node]))
        s->idle[s->idle_count++] = slot;
}

/* Appends a step that uses up `inputs`, so its output may take one of their registers. */
static ryi_step *append(scheduler *s, int kind, int index, const int *inputs, int count)
{
    ryi_step *step = &s->schedule->steps[s->schedule->step_count++];
    *step = (ryi_step){kind,
                       index,
                       {RYI_NO_SLOT, RYI_NO_SLOT},
                       {RYI_NO_SLOT, RYI_NO_SLOT, RYI_NO_SLOT, RYI_NO_SLOT},
                       .terms = 1};
    for (int i = 0; i < count; i++) {
        if (inputs[i] == RYI_NO_NODE)
            continue;
        step->in[i] = s->schedule->slots[inputs[i]];
        use_up(s, inputs[i]);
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
        s->schedule->slots[index] = node->index;
        return;
    }
    ryi_step *step = append(s, RYI_STEP_LOAD, node->index, NULL, 0);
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
/* NOLINTNEXTLINE(misc-no-recursion): the graph is bounded. */
static void compute(scheduler *s, const int *nodes, int count)
{
    for (int i = 0; i < count; i++) {
        if (nodes[i] == RYI_NO_NODE)
            continue;
        const ryi_node *node = &s->program->nodes[nodes[i]];
        int *slot = &s->schedule->slots[nodes[i]];
        if (*slot != RYI_NO_SLOT)
            continue;
        if (node->scope == RYI_UNIFORM) {
            *slot = new_register(s);
        } else if (node->op == RYI_OP_LOAD) {
            load(s, nodes[i]);
        } else {
            compute(s, node->inputs, 3);
            ryi_step *step = append(s, kind_of(node->op), node->index, node->inputs, 3);
            step->out[0] = *slot = idle_register(s);
        }
    }
}

static ryi_step *consume(scheduler *s, ryi_step_kind kind, int index, const int *inputs, int count)
{
    compute(s, inputs, count);
    return append(s, (int)kind, index, inputs, count);
}

static ryi_format format_of(ry_type type, bool pairs)
{
    if (ryi_type(type)->real == RY_F32)
        return pairs ? RYI_FLOAT_PAIRS : RYI_FLOATS;
    return pairs ? RYI_DOUBLE_PAIRS : RYI_DOUBLES;
}

/* The type of the packed vectors that the operands are the whole of, or RY_TYPE_INVALID. */
static ry_type type_in_memory(const ryi_program *program, const ryi_pattern *terms)
{
    const ryi_node *x = &program->nodes[terms->in[RYI_X]];
    const ry_type type = x->op == RYI_OP_LOAD ? program->vectors[x->index].type : RY_TYPE_INVALID;
    bool whole = type != RY_TYPE_INVALID && ryi_type(type)->steps == 0 &&
                 ryi_type(type)->is_complex == (terms->form >= RYI_FORM_ABS2);
    for (int i = 0; i < RYI_STEP_INPUTS && whole; i++) {
        if (terms->in[i] == RYI_NO_NODE)
            continue;
        const ryi_node *node = &program->nodes[terms->in[i]];
        whole = node->op == RYI_OP_LOAD && node->part == i / 2 &&
                node->index == program->nodes[terms->in[i % 2]].index &&
                program->vectors[node->index].type == type && program->vectors[node->index].stride == 1;
    }
    return whole ? type : RY_TYPE_INVALID;
}

/* Stores come last, so operands that are vectors can be read where they are. */
static ryi_step *take_terms(scheduler *s, ryi_step_kind kind, int index, const ryi_pattern *terms,
                            bool from_memory)
{
    const ry_type type = from_memory ? type_in_memory(s->program, terms) : RY_TYPE_INVALID;
    ryi_step *step = type == RY_TYPE_INVALID ? consume(s, kind, index, terms->in, RYI_STEP_INPUTS)
                                             : append(s, (int)kind, index, terms->in, RYI_STEP_INPUTS);
    step->form = terms->form;
    if (type == RY_TYPE_INVALID)
        return step;
    step->format = format_of(type, terms->form >= RYI_FORM_ABS2);
    for (int i = RYI_X; i <= RYI_Y && terms->in[i] != RYI_NO_NODE; i++)
        step->in[i] = s->program->nodes[terms->in[i]].index;
    return step;
}

/* Where each product is a term of its own, pairs need not be taken apart. */
static void flatten(ryi_step *step)
{
    if (step->format < RYI_DOUBLE_PAIRS || (step->form != RYI_FORM_ABS2 && step->form != RYI_FORM_REAL_DOT))
        return;
    step->form = step->form == RYI_FORM_ABS2 ? RYI_FORM_SQUARE : RYI_FORM_PRODUCT;
    step->format = step->format == RYI_FLOAT_PAIRS ? RYI_FLOATS : RYI_DOUBLES;
    step->terms = 2;
}

static void add_squares(scheduler *s, int index)
{
    const ryi_value value = s->program->sums[index].input;
    const ryi_pattern both = {RYI_FORM_ABS2, {value.re, RYI_NO_NODE, value.im, RYI_NO_NODE}};
    if (value.im != RYI_NO_NODE && type_in_memory(s->program, &both) != RY_TYPE_INVALID) {
        flatten(take_terms(s, RYI_STEP_ADD_SQUARES, index, &both, true));
        return;
    }
    for (int i = RYI_X; i <= RYI_X_IM && both.in[i] != RYI_NO_NODE; i += RYI_X_IM) {
        const ryi_pattern part = {RYI_FORM_SQUARE, {both.in[i], RYI_NO_NODE, RYI_NO_NODE, RYI_NO_NODE}};
        take_terms(s, RYI_STEP_ADD_SQUARES, index, &part, true);
    }
}

/* Returns how many sums it has dealt with. */
static int add_sum(scheduler *s, int index)
{
    if (ryi_sum_is_of_squares(&s->program->sums[index])) {
        add_squares(s, index);
        return 2;
    }
    const bool exact = s->program->layout.exact;
    const ryi_pattern terms = ryi_pattern_of_sum(s->program, index);
    ryi_step *step = take_terms(s, exact ? RYI_STEP_ADD_EXACT : RYI_STEP_ADD_FAST, index, &terms, true);
    if (!exact)
        flatten(step);
    for (int i = 0; i < RYI_STEP_INPUTS && terms.form == RYI_FORM_DOT; i++)
        use_up(s, terms.in[i]);
    return terms.form >= RYI_FORM_PARTS ? 2 : 1;
}

static void add_maximum(scheduler *s, int index)
{
    const ryi_pattern terms = ryi_pattern_of_maximum(s->program, index);
    take_terms(s, RYI_STEP_MAXIMIZE, index, &terms, terms.in[RYI_Y] == RYI_NO_NODE);
}

/* Every vector is read before any is written, since two of them may be the same. */
static void add_stores(scheduler *s)
{
    const ryi_vector *vectors = s->program->vectors;
    for (int v = 0; v < s->program->vector_count; v++)
        if (vectors[v].written)
            compute(s, (const int[]){vectors[v].stored.re, vectors[v].stored.im}, 2);
    for (int v = 0; v < s->program->vector_count; v++) {
        if (vectors[v].written)
            consume(s, RYI_STEP_STORE, v, (const int[]){vectors[v].stored.re, vectors[v].stored.im}, 2);
        if (vectors[v].stored_scale != RYI_NO_NODE)
            consume(s, RYI_STEP_STORE_SCALES, v, &vectors[v].stored_scale, 1);
    }
}

static void add_graph(scheduler *s)
{
    const ryi_program *program = s->program;
    for (int i = 0; i < program->node_count; i++) {
        s->uses_left[i] = program->nodes[i].uses;
        s->schedule->slots[i] = RYI_NO_SLOT;
    }
    for (int sum = 0; sum < program->layout.sums;)
        sum += add_sum(s, sum);
    for (int e = 0; e < program->layout.extremes; e++)
        add_maximum(s, e);
    add_stores(s);
}

static void add_block_dot(scheduler *s)
{
    const ry_type type = s->program->vectors[0].type;
    const bool exact = s->program->layout.exact;
    const int parts = ryi_type(type)->is_complex ? 2 : 1;
    for (int v = 0; v < s->program->vector_count && !exact; v++) {
        s->schedule->slots[v * parts] = v;
        if (type == RY_F64)
            continue;
        ryi_step *step = append(s, RYI_STEP_LOAD, v, NULL, 0);
        for (int part = 0; part < parts; part++)
            step->out[part] = s->schedule->slots[v * parts + part] = new_register(s);
    }
    ryi_step *step = append(s, exact ? RYI_STEP_BLOCK_EXACT : RYI_STEP_BLOCK_FAST, 0, NULL, 0);
    step->form = parts == 2 ? RYI_FORM_DOT : RYI_FORM_PRODUCT;
    step->format = format_of(type, parts == 2);
}

/* The registers should fit in half of the first-level cache. */
static int choose_tile(const ryi_program *program, const ryi_schedule *schedule, int percent)
{
    const int registers = schedule->registers;
    if (program->rows == 0 && registers == 0 && !program->layout.exact && program->layout.extremes == 0 &&
        schedule->step_count == 1)
        return 8192 * program->site;
    const int usual = registers <= 4 || program->rows != 0 ? 512 : (registers <= 10 ? 256 : 128);
    const int tile = (int)ryi_min(usual * percent / 100, RYI_MOST_TERMS / 2), unit = 8 * program->site;
    return tile > unit ? tile / unit * unit : unit;
}

ry_status ryi_schedule_build(const ryi_program *program, int tile_percent, ryi_schedule *schedule)
{
    scheduler *s;
    RYI_NEW(s, 1);
    s->program = program;
    s->schedule = schedule;
    if (program->rows != 0)
        add_block_dot(s);
    else
        add_graph(s);
    schedule->tile = choose_tile(program, schedule, tile_percent);
    free(s);
    return RY_OK;
}
