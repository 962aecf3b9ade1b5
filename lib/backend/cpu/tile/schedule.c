/* Orders a program's nodes into steps, and gives their values registers. */
#include "backend/cpu/tile/pattern.h"
#include "base/size.h"
#include "base/type.h"

#include <stdlib.h>

/* Leaves room for the steps that follow them. */
enum { MOST_LINEAR_STEPS = 64 };

typedef struct scheduler {
    const ryi_program *program;
    ryi_schedule *schedule;
    int uses_left[RYI_MOST_NODES];
    int idle[RYI_MOST_NODES], idle_count;
    ryi_value holds[RY_REDUCE_MOST_VECTORS]; /* What each vector's memory has after the steps so far. */
    ryi_value temporaries[RYI_MOST_TEMPORARIES];
    uint64_t saved; /* A bit for each vector whose old value is needed after its update. */
    bool in_place, failed;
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
    if (--s->uses_left[node] == 0 && slot >= RYI_FIRST_REGISTER &&
        ryi_graph_node_varies(&s->program->nodes[node]))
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
    const ryi_graph_node *node = &s->program->nodes[index];
    if (can_stay_in_place(s->program, index)) {
        s->schedule->slots[index] = node->index;
        return;
    }
    ryi_step *step = append(s, RYI_STEP_LOAD, node->index, NULL, 0);
    const int parts = ryi_type(s->program->vectors[node->index].type)->is_complex ? 2 : 1;
    for (int part = 0; part < parts; part++)
        step->out[part] = s->schedule->slots[index - node->part + part] = idle_register(s);
}

static int kind_of(ryi_opcode op)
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
        const ryi_graph_node *node = &s->program->nodes[nodes[i]];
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

static ryi_slot_format format_of(ry_type type, bool pairs)
{
    if (ryi_type(type)->real == RY_F32)
        return pairs ? RYI_FLOAT_PAIRS : RYI_FLOATS;
    return pairs ? RYI_DOUBLE_PAIRS : RYI_DOUBLES;
}

/* The packed floating-point vector or the temporary that has the value, or RYI_NO_SLOT. */
static int holder_of(const scheduler *s, ryi_value value)
{
    for (int v = 0; v < s->program->vector_count; v++) {
        const ryi_vector *vector = &s->program->vectors[v];
        if (value.re != RYI_NO_NODE && ryi_same_value(s->holds[v], value) && vector->stride == 1 &&
            ryi_type(vector->type)->steps == 0)
            return v;
    }
    for (int t = 0; t < s->schedule->temporaries; t++)
        if (ryi_same_value(s->temporaries[t], value))
            return RYI_FIRST_TEMPORARY + t;
    return RYI_NO_SLOT;
}

static ry_type type_in_doubles(ryi_value value)
{
    return value.im != RYI_NO_NODE ? RY_CF64 : RY_F64;
}

static ry_type type_in(const scheduler *s, int holder)
{
    return holder < RYI_NO_SLOT ? s->program->vectors[holder].type
                                : type_in_doubles(s->temporaries[holder - RYI_FIRST_TEMPORARY]);
}

/* Brings a value to slot `out`, by way of the scratch, which can hold one operand of each step. */
/* NOLINTNEXTLINE(misc-no-recursion): the graph is bounded. */
static void add_linear(scheduler *s, ryi_value value, int out, ry_type type)
{
    ryi_linear linear = {value, {RYI_NO_NODE, RYI_NO_NODE}, {RYI_NO_NODE, RYI_NO_NODE}, 1}, product;
    if (holder_of(s, value) == RYI_NO_SLOT && !ryi_linear_of(s->program, value, &linear)) {
        const ryi_graph_node *node = &s->program->nodes[value.re];
        s->saved |= node->op == RYI_OP_LOAD ? (uint64_t)1 << node->index : 0;
        s->failed = true;
    }
    if (linear.factor.re == RYI_NO_NODE && holder_of(s, linear.x) == RYI_NO_SLOT &&
        ryi_linear_of(s->program, linear.x, &product) && product.y.re == RYI_NO_NODE) {
        linear.x = product.x;
        linear.factor = product.factor;
    }
    const ryi_value operands[] = {linear.x, linear.y};
    int in[] = {holder_of(s, linear.x), holder_of(s, linear.y)};
    for (int i = RYI_X; i <= RYI_Y && operands[i].re != RYI_NO_NODE && !s->failed; i++) {
        s->failed = in[i] == RYI_NO_SLOT ? in[RYI_X] == RYI_SCRATCH_SLOT
                                         : in[i] < RYI_NO_SLOT && type_in(s, in[i]) != type;
        if (in[i] == RYI_NO_SLOT && !s->failed) {
            add_linear(s, operands[i], RYI_SCRATCH_SLOT, type);
            in[i] = RYI_SCRATCH_SLOT;
        }
    }
    s->failed |= s->schedule->step_count >= MOST_LINEAR_STEPS;
    if (s->failed)
        return;
    ryi_step *step = append(s, RYI_STEP_LINEAR, 0, NULL, 0);
    memcpy(step->in, in, sizeof in);
    step->out[0] = out;
    step->format = format_of(type, false);
    step->terms = ryi_type(type)->is_complex ? 2 : 1;
    step->factor = linear.factor;
    step->sign = linear.sign;
}

static void add_temporary(scheduler *s, ryi_value value, ry_type type)
{
    s->failed |= s->schedule->temporaries == RYI_MOST_TEMPORARIES;
    if (s->failed)
        return;
    add_linear(s, value, RYI_FIRST_TEMPORARY + s->schedule->temporaries, type);
    s->temporaries[s->schedule->temporaries++] = value;
}

/* The same as holder_of, but a schedule in place makes the value if nothing has it. */
static int find_or_make(scheduler *s, ryi_value value)
{
    if (s->in_place && value.re != RYI_NO_NODE && holder_of(s, value) == RYI_NO_SLOT)
        add_temporary(s, value, type_in_doubles(value));
    return holder_of(s, value);
}

static int holder_of_operand(scheduler *s, const ryi_pattern *terms, int which)
{
    return find_or_make(s, (ryi_value){terms->in[which], terms->in[RYI_X_IM + which]});
}

/* Operands that are whole vectors of one type are read where they are. A companion must be in a register. */
static ryi_step *take_terms(scheduler *s, ryi_step_kind kind, int index, const ryi_pattern *terms)
{
    const int x = holder_of_operand(s, terms, RYI_X), y = holder_of_operand(s, terms, RYI_Y);
    const bool in_memory =
        x != RYI_NO_SLOT &&
        (terms->in[RYI_Y] == RYI_NO_NODE ||
         (y != RYI_NO_SLOT && type_in(s, x) == type_in(s, y) && kind != RYI_STEP_MAXIMIZE));
    ryi_step *step = in_memory ? append(s, (int)kind, index, terms->in, RYI_STEP_INPUTS)
                               : consume(s, kind, index, terms->in, RYI_STEP_INPUTS);
    step->form = terms->form;
    s->failed |= s->in_place && !in_memory;
    if (in_memory) {
        step->format = format_of(type_in(s, x), terms->form >= RYI_FORM_ABS2);
        step->in[RYI_X] = x;
        step->in[RYI_Y] = y;
    }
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
    if (value.im != RYI_NO_NODE && find_or_make(s, value) != RYI_NO_SLOT) {
        flatten(take_terms(s, RYI_STEP_ADD_SQUARES, index, &both));
        return;
    }
    for (int i = RYI_X; i <= RYI_X_IM && both.in[i] != RYI_NO_NODE; i += RYI_X_IM) {
        const ryi_pattern part = {RYI_FORM_SQUARE, {both.in[i], RYI_NO_NODE, RYI_NO_NODE, RYI_NO_NODE}};
        take_terms(s, RYI_STEP_ADD_SQUARES, index, &part);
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
    ryi_step *step = take_terms(s, exact ? RYI_STEP_ADD_EXACT : RYI_STEP_ADD_FAST, index, &terms);
    if (!exact)
        flatten(step);
    for (int i = 0; i < RYI_STEP_INPUTS && terms.form == RYI_FORM_DOT; i++)
        use_up(s, terms.in[i]);
    return terms.form >= RYI_FORM_PARTS ? 2 : 1;
}

static void add_maximum(scheduler *s, int index)
{
    const ryi_pattern terms = ryi_pattern_of_maximum(s->program, index);
    take_terms(s, RYI_STEP_MAXIMIZE, index, &terms);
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

/* Storing a float narrows it. */
static int before_narrowing(const scheduler *s, int node, ry_type type)
{
    return node != RYI_NO_NODE && ryi_type(type)->real == RY_F32 ? s->program->nodes[node].inputs[0] : node;
}

/* In the order of their nodes, which is that of the statements. */
static void add_updates_in_place(scheduler *s)
{
    for (int node = 0; node < s->program->node_count; node++)
        for (int v = 0; v < s->program->vector_count; v++) {
            const ryi_vector *vector = &s->program->vectors[v];
            if (!vector->written || vector->stored.re != node)
                continue;
            s->failed |= vector->stride != 1 || ryi_type(vector->type)->steps != 0;
            if ((s->saved >> v & 1) != 0)
                add_temporary(s, s->holds[v], vector->type);
            add_linear(s,
                       (ryi_value){before_narrowing(s, node, vector->type),
                                   before_narrowing(s, vector->stored.im, vector->type)},
                       v, vector->type);
            s->holds[v] = vector->stored;
        }
}

static void add_graph(scheduler *s)
{
    const ryi_program *program = s->program;
    for (int v = 0; v < program->vector_count; v++)
        s->holds[v] = (ryi_value){RYI_NO_NODE, RYI_NO_NODE};
    for (int i = 0; i < program->node_count; i++) {
        const ryi_graph_node *node = &program->nodes[i];
        s->uses_left[i] = node->uses;
        s->schedule->slots[i] = RYI_NO_SLOT;
        if (node->op == RYI_OP_LOAD)
            *(node->part == 0 ? &s->holds[node->index].re : &s->holds[node->index].im) = i;
    }
    if (s->in_place)
        add_updates_in_place(s);
    for (int sum = 0; sum < program->layout.sums;)
        sum += add_sum(s, sum);
    for (int e = 0; e < program->layout.extremes; e++)
        add_maximum(s, e);
    if (!s->in_place)
        add_stores(s);
}

static void add_block_dot(scheduler *s)
{
    const ry_type type = s->program->vectors[0].type;
    ryi_step *step =
        append(s, s->program->layout.exact ? RYI_STEP_BLOCK_EXACT : RYI_STEP_BLOCK_FAST, 0, NULL, 0);
    step->form = ryi_type(type)->is_complex ? RYI_FORM_DOT : RYI_FORM_PRODUCT;
    step->format = format_of(type, ryi_type(type)->is_complex);
    /* A patch of one pair would wait for each addition. */
    if (step->kind == RYI_STEP_BLOCK_FAST && s->program->vector_count == 2) {
        step->kind = RYI_STEP_ADD_FAST;
        step->in[RYI_X] = 0;
        step->in[RYI_Y] = 1;
    }
}

/* Prefetches run only a page ahead, so tiles that several steps share are short. */
static int usual_tile(const ryi_program *program, const ryi_schedule *schedule)
{
    if (program->rows != 0)
        return program->vector_count <= 8 ? 1024 : 512;
    if (schedule->step_count == 1 && schedule->registers == 0)
        return RYI_MOST_TERMS / 2;
    if (schedule->registers == 0 && program->vector_count != 0)
        return (int)ryi_min(512, 2048 / ryi_type(program->vectors[0].type)->bytes);
    return schedule->registers <= 10 ? 256 : 128;
}

static int choose_tile(const ryi_program *program, const ryi_schedule *schedule, int percent)
{
    if (schedule->step_count == 1 && schedule->steps[0].kind == RYI_STEP_ADD_FAST && schedule->registers == 0)
        return 32768 * program->site;
    if (schedule->step_count == 1 && schedule->steps[0].kind == RYI_STEP_MAXIMIZE && schedule->registers == 0)
        return RYI_MAXIMUM_TILE_BYTES / ryi_type(program->vectors[schedule->steps[0].in[RYI_X]].type)->bytes /
               program->site * program->site;
    const int usual = usual_tile(program, schedule);
    const int tile = (int)ryi_min(usual * percent / 100, RYI_MOST_TERMS / 2), unit = 8 * program->site;
    return tile > unit ? tile / unit * unit : unit;
}

ry_status ryi_schedule_build(const ryi_program *program, bool in_place, int tile_percent,
                             ryi_schedule *schedule)
{
    scheduler *s;
    RYI_NEW(s, 1);
    /* An attempt that needs a value which it has overwritten fails, and the next one saves that value. */
    uint64_t saved;
    do {
        saved = s->saved;
        *s = (scheduler){program, schedule, .saved = saved, .in_place = in_place};
        if (program->rows != 0)
            add_block_dot(s);
        else
            add_graph(s);
        if (s->failed)
            schedule->step_count = schedule->registers = schedule->temporaries = 0;
    } while (s->saved != saved);
    schedule->tile = choose_tile(program, schedule, tile_percent);
    const bool fills_first_cache = schedule->registers != 0 || (program->rows != 0 && !program->layout.exact);
    schedule->cached_tile = choose_tile(program, schedule, (fills_first_cache ? 1 : 4) * tile_percent);
    free(s);
    return RY_OK;
}
