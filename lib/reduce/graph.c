/* Builds a program's graph. */
#include "reduce/graph.h"

#include "base/cache.h"
#include "base/size.h"

static const char SECOND_PASS[] = "a result of this pass cannot be used element by element in the same pass; "
                                  "give it to a second plan as a scalar";

void ryi_graph_refuse(ryi_graph *graph, const char *problem)
{
    if (graph->problem == NULL)
        graph->problem = problem;
}

static bool same_node(const ryi_graph_node *a, const ryi_graph_node *b)
{
    return a->op == b->op && a->scope == b->scope && memcmp(a->inputs, b->inputs, sizeof a->inputs) == 0 &&
           a->index == b->index && a->part == b->part && ryi_bits(a->constant) == ryi_bits(b->constant);
}

static int intern(ryi_graph *graph, ryi_graph_node node)
{
    ryi_program *program = graph->program;
    const int64_t parts[] = {node.op,        node.inputs[0], node.inputs[1],
                             node.inputs[2], node.index,     (int64_t)ryi_bits(node.constant)};
    ryi_key key = {0};
    ryi_key_add(&key, parts, sizeof parts);
    size_t slot = key.low % RYI_COUNT(graph->slots);
    for (; graph->slots[slot] != 0; slot = (slot + 1) % RYI_COUNT(graph->slots))
        if (same_node(&program->nodes[graph->slots[slot] - 1], &node))
            return graph->slots[slot] - 1;
    if (program->node_count == RYI_MOST_NODES) {
        ryi_graph_refuse(graph, "the program has more than 2048 real operations; split it");
        return 0;
    }
    program->nodes[program->node_count] = node;
    graph->slots[slot] = (uint16_t)(program->node_count + 1);
    return program->node_count++;
}

static ryi_graph_node node_of(ryi_opcode op, ryi_scope scope, int a, int b, int c)
{
    return (ryi_graph_node){.op = op, .scope = scope, .inputs = {a, b, c}};
}

int ryi_graph_constant(ryi_graph *graph, double constant)
{
    ryi_graph_node node = node_of(RYI_OP_CONSTANT, RYI_UNIFORM, RYI_NO_NODE, RYI_NO_NODE, RYI_NO_NODE);
    node.constant = constant;
    return intern(graph, node);
}

int ryi_graph_source(ryi_graph *graph, ryi_opcode op, int index, int part)
{
    static const ryi_scope scopes[] = {[RYI_OP_SCALAR] = RYI_UNIFORM,
                                       [RYI_OP_LOAD] = RYI_PER_ELEMENT,
                                       [RYI_OP_SCALE] = RYI_PER_SITE,
                                       [RYI_OP_TOTAL] = RYI_TOTAL};
    ryi_graph_node node = node_of(op, scopes[op], RYI_NO_NODE, RYI_NO_NODE, RYI_NO_NODE);
    node.index = index;
    node.part = part;
    return intern(graph, node);
}

static int apply(ryi_graph *graph, ryi_opcode op, int a, int b, int c)
{
    ryi_graph_node node = node_of(op, RYI_UNIFORM, a, b, c);
    bool varies = false;
    for (int i = 0; i < 3 && node.inputs[i] != RYI_NO_NODE; i++) {
        const ryi_graph_node *input = &graph->program->nodes[node.inputs[i]];
        varies |= ryi_graph_node_varies(input);
        node.scope = input->scope > node.scope ? input->scope : node.scope;
    }
    if (varies && node.scope == RYI_TOTAL)
        ryi_graph_refuse(graph, SECOND_PASS);
    return intern(graph, node);
}

int ryi_graph_spread(ryi_graph *graph, int node, ryi_scope scope)
{
    if (ryi_scope_of(graph, node) == RYI_TOTAL)
        ryi_graph_refuse(graph, SECOND_PASS);
    if (ryi_scope_of(graph, node) >= scope)
        return node;
    return intern(graph, node_of(RYI_OP_copy, scope, node, RYI_NO_NODE, RYI_NO_NODE));
}

/* What `node` is the negative of, or RYI_NO_NODE. */
static int negated(const ryi_graph *graph, int node)
{
    const ryi_graph_node *found = &graph->program->nodes[node];
    return found->op == RYI_OP_negate ? found->inputs[0] : RYI_NO_NODE;
}

int ryi_graph_unary(ryi_graph *graph, ryi_opcode op, int a)
{
    if (op == RYI_OP_negate && negated(graph, a) != RYI_NO_NODE)
        return negated(graph, a);
    if (op < RYI_OP_SITE_SUM)
        return apply(graph, op, a, RYI_NO_NODE, RYI_NO_NODE);
    const ryi_scope scope = op == RYI_OP_SITE_FIRST ? RYI_PER_ELEMENT : RYI_PER_SITE;
    const int input = ryi_graph_spread(graph, a, RYI_PER_SITE);
    return graph->program->site == 1 ? input
                                     : intern(graph, node_of(op, scope, input, RYI_NO_NODE, RYI_NO_NODE));
}

/* Signs move out of products and into sums, which changes no value and makes conj free. */
int ryi_graph_binary(ryi_graph *graph, ryi_opcode op, int a, int b)
{
    const int minus_a = negated(graph, a), minus_b = negated(graph, b);
    if (op == RYI_OP_multiply && (minus_a != RYI_NO_NODE) != (minus_b != RYI_NO_NODE)) {
        const int product = apply(graph, op, minus_a != RYI_NO_NODE ? minus_a : a,
                                  minus_b != RYI_NO_NODE ? minus_b : b, RYI_NO_NODE);
        return ryi_graph_unary(graph, RYI_OP_negate, product);
    }
    if ((op == RYI_OP_add || op == RYI_OP_subtract) && minus_b != RYI_NO_NODE)
        return apply(graph, op == RYI_OP_add ? RYI_OP_subtract : RYI_OP_add, a, minus_b, RYI_NO_NODE);
    return apply(graph, op, a, b, RYI_NO_NODE);
}

int ryi_graph_choose(ryi_graph *graph, int condition, int then, int otherwise)
{
    return apply(graph, RYI_OP_choose, condition, then, otherwise);
}

int ryi_graph_sum(ryi_graph *graph, ryi_sum_kind kind, ryi_value input)
{
    ryi_program *program = graph->program;
    const ryi_sum sum = {kind, input};
    int s = 0;
    while (s < program->layout.sums && memcmp(&program->sums[s], &sum, sizeof sum) != 0)
        s++;
    const int width = ryi_sum_is_of_squares(&sum) ? 2 : 1;
    if (s + width > RYI_MOST_SUMS) {
        ryi_graph_refuse(graph, "the program has more than 32 real sums, where a norm counts as two");
        return 0;
    }
    if (s == program->layout.sums) {
        program->sums[s + width - 1] = (ryi_sum){RYI_SUM_UNUSED, {RYI_NO_NODE, RYI_NO_NODE}};
        program->sums[s] = sum;
        program->layout.sums += width;
    }
    return ryi_graph_source(graph, RYI_OP_TOTAL, RYI_FIRST_SUM_TOTAL + s, 0);
}

static bool serves(const ryi_maximum *maximum, int input, int companion)
{
    return maximum->input == input &&
           (companion == RYI_NO_NODE || maximum->companion == RYI_NO_NODE || maximum->companion == companion);
}

int ryi_graph_maximum(ryi_graph *graph, int input, int companion, int which)
{
    ryi_program *program = graph->program;
    int e = 0;
    while (e < program->layout.extremes && !serves(&program->maxima[e], input, companion))
        e++;
    if (e == RYI_MOST_EXTREMES) {
        ryi_graph_refuse(graph, "the program has more than 8 minima and maxima");
        return 0;
    }
    if (e == program->layout.extremes)
        program->maxima[program->layout.extremes++] = (ryi_maximum){input, RYI_NO_NODE};
    if (companion != RYI_NO_NODE)
        program->maxima[e].companion = companion;
    return ryi_graph_source(graph, RYI_OP_TOTAL, RYI_FIRST_EXTREME_TOTAL + 3 * e + which, 0);
}

static void use(ryi_program *program, int node)
{
    if (node != RYI_NO_NODE)
        program->nodes[node].uses++;
}

static void use_value(ryi_program *program, ryi_value value)
{
    use(program, value.re);
    use(program, value.im);
}

static void use_outputs(ryi_program *program)
{
    for (int v = 0; v < program->vector_count; v++)
        if (program->vectors[v].written) {
            use_value(program, program->vectors[v].stored);
            use(program, program->vectors[v].stored_scale);
        }
    for (int s = 0; s < program->layout.sums; s++)
        use_value(program, program->sums[s].input);
    for (int e = 0; e < program->layout.extremes; e++)
        use_value(program, (ryi_value){program->maxima[e].input, program->maxima[e].companion});
    for (int r = 0; r < program->result_count; r++)
        use(program, program->results[r]);
}

static bool fold_product(ryi_program *program, ryi_graph_node *node, int which, ryi_opcode folded)
{
    ryi_graph_node *product = &program->nodes[node->inputs[which]];
    if (product->op != RYI_OP_multiply || product->uses != 1 || product->scope != node->scope)
        return false;
    node->op = folded;
    node->inputs[2] = node->inputs[1 - which];
    node->inputs[0] = product->inputs[0];
    node->inputs[1] = product->inputs[1];
    product->uses = 0;
    return true;
}

static void list_fixed(ryi_program *program, ryi_scope scope)
{
    for (int i = 0; i < program->node_count; i++)
        if (program->nodes[i].uses != 0 && program->nodes[i].scope == scope)
            program->fixed[program->fixed_count++] = i;
}

void ryi_graph_finish(ryi_graph *graph)
{
    ryi_program *program = graph->program;
    use_outputs(program);
    for (int i = program->node_count - 1; i >= 0; i--) {
        const ryi_graph_node *node = &program->nodes[i];
        for (int k = 0; k < 3 && node->uses != 0; k++)
            use(program, node->inputs[k]);
        if (node->uses != 0 && node->op == RYI_OP_LOAD)
            program->vectors[node->index].read = true;
    }
    for (ryi_graph_node *node = program->nodes; node < program->nodes + program->node_count; node++) {
        if (node->uses != 0 && node->op == RYI_OP_subtract)
            fold_product(program, node, 1, RYI_OP_subtract_product);
        if (node->uses != 0 && node->op == RYI_OP_add && !fold_product(program, node, 1, RYI_OP_add_product))
            fold_product(program, node, 0, RYI_OP_add_product);
    }
    list_fixed(program, RYI_UNIFORM);
    program->uniform_count = program->fixed_count;
    list_fixed(program, RYI_TOTAL);
}
