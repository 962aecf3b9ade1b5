/* The parts of a reduction program that run once, on the host. */
#include "backend/reduce/program.h"

#include "base/float_modes.h"

#define OPERATOR_ADDRESS(name, formula) ryi_op_##name,
static double (*const OPERATORS[])(double, double, double) = {RYI_OPERATORS(OPERATOR_ADDRESS)};

static double input(const ryi_graph_node *node, int which, const double *values)
{
    return node->inputs[which] != RYI_NO_NODE ? values[node->inputs[which]] : 0;
}

static inline double operate(const ryi_graph_node *node, const double *values)
{
    return OPERATORS[node->op](input(node, 0, values), input(node, 1, values), input(node, 2, values));
}

void ryi_program_evaluate(const ryi_program *program, const double *scalars, double *values)
{
    for (const int *i = program->fixed; i < program->fixed + program->uniform_count; i++) {
        const ryi_graph_node *node = &program->nodes[*i];
        if (node->op == RYI_OP_CONSTANT)
            values[*i] = node->constant;
        else
            values[*i] =
                node->op == RYI_OP_SCALAR ? scalars[2 * node->index + node->part] : operate(node, values);
    }
}

static bool four_are_zero(const int64_t *words)
{
    return ((words[0] | words[1]) | (words[2] | words[3])) == 0;
}

/* Few digits are in use, and most of the time goes to finding them. */
static double exact_sum(const int64_t *words, bool squares)
{
    _Static_assert(RYI_FIRST_DIGIT % 4 == 0 && RYI_EXACT_WORDS % 4 == 0, "digits are searched in fours");
    int low = RYI_FIRST_DIGIT, high = (squares ? 2 : 1) * RYI_EXACT_WORDS - 1;
    while (high > low + 3 && four_are_zero(&words[high - 3]))
        high -= 4;
    while (high > low + 3 && four_are_zero(&words[low]))
        low += 4;
    while (high > low && words[high] == 0)
        high--;
    while (low < high && words[low] == 0)
        low++;
    return ryi_exact_value(words, low, high, squares);
}

static inline double partial_sum(ryi_layout layout, const int64_t *partial, int sum, bool squares)
{
    const int64_t *words = partial + ryi_sum_word(layout, sum);
    return layout.exact ? exact_sum(words, squares) : ryi_word_double(*words);
}

static void conclude_graph(const ryi_program *program, const int64_t *partial, double *values,
                           double *results)
{
    double totals[RYI_MOST_TOTALS];
    ryi_partial_read_totals(program->layout, partial, totals);
    for (int s = 0; s < program->layout.sums; s++)
        if (program->sums[s].kind != RYI_SUM_UNUSED)
            totals[RYI_FIRST_SUM_TOTAL + s] =
                partial_sum(program->layout, partial, s, ryi_sum_is_of_squares(&program->sums[s]));
    for (const int *i = program->fixed + program->uniform_count; i < program->fixed + program->fixed_count;
         i++) {
        const ryi_graph_node *node = &program->nodes[*i];
        values[*i] = node->op == RYI_OP_TOTAL ? totals[node->index] : operate(node, values);
    }
    for (int r = 0; r < program->result_count; r++)
        results[r] = ryi_canonical(values[program->results[r]]);
}

void ryi_program_conclude(const ryi_program *program, const int64_t *partial, double *values, double *results)
{
    const ryi_layout layout = program->layout;
    if (program->rows == 0) {
        conclude_graph(program, partial, values, results);
    } else if (layout.exact) {
        for (int s = 0; s < layout.sums; s++)
            results[s] = exact_sum(partial + ryi_sum_word(layout, s), false);
    } else {
#pragma omp simd
        for (int s = 0; s < layout.sums; s++)
            results[s] = ryi_canonical(ryi_word_double(partial[RYI_HEADER_WORDS + s]));
    }
}

void ryi_program_finish(const ryi_program *program, const int64_t *partial, const double *scalars,
                        double *results)
{
    double values[RYI_MOST_NODES];
    const ryi_float_modes found = ryi_float_modes_reset();
    ryi_program_evaluate(program, scalars, values);
    ryi_program_conclude(program, partial, values, results);
    ryi_float_modes_restore(found);
}
