/* The reference for products: the defining sum, for every element or for a sample. */
#include "product.h"

#include <math.h>
#include <stdlib.h>

enum { LEAST_SAMPLES = 32, MOST_SINGLE_FETCHES = 128, SMALL_RESULT_BYTES = 4 << 20 };

static double unit_roundoff(ry_type type)
{
    const ry_type real = ry_type_real(type);
    return real == RY_F64    ? 0x1p-53
           : real == RY_F32  ? 0x1p-24
           : real == RY_F16  ? 0x1p-11
           : real == RY_BF16 ? 0x1p-8
                             : 0;
}

/* What a part becomes in an integer result: the nearest value that there is. */
static double stored(ry_type type, long double part)
{
    if (ry_type_is_float(type))
        return (double)part;
    const bool is_signed = ry_type_is_signed(type);
    const double end = ldexp(1, ry_type_bits(ry_type_real(type)) - (is_signed ? 1 : 0));
    return fmin(fmax(rint((double)part), is_signed ? -end : 0), end - 1);
}

/* The terms of a sum repeat after this many. */
static int64_t distinct_terms(const bench_operand *operands, int64_t k)
{
    const int64_t a = bench_operand_period(&operands[BENCH_A]), b = bench_operand_period(&operands[BENCH_B]);
    const int64_t period = a > b ? a : b;
    return a > 0 && b > 0 && period < k ? period : k;
}

/* Gives the sample its value, and returns the square of its size, which cancellation does not shrink. */
static double evaluate(const bench_problem *problem, const bench_operand *operands, ry_type type,
                       struct bench_sample *sample)
{
    const bench_index at = sample->index;
    const int64_t k = problem->config.k, terms = distinct_terms(operands, k);
    long double complex sum = 0;
    double squares = 0;
    for (int64_t h = 0; h < terms; h++) {
        const int64_t repeats = (k - h + terms - 1) / terms;
        const long double complex a =
            bench_operand_filled(&operands[BENCH_A], (bench_index){at.entry, at.row, h});
        const long double complex term =
            a * bench_operand_filled(&operands[BENCH_B], (bench_index){at.entry, h, at.column});
        sum += term * (long double)repeats;
        squares += bench_square((double complex)term) * (double)repeats;
    }
    const double complex alpha = bench_scalar(problem, problem->alpha);
    const double complex kept =
        bench_scalar(problem, problem->beta) * bench_operand_filled(&operands[BENCH_C], at);
    sum = alpha * sum + kept;
    sample->value = stored(type, creall(sum)) + stored(type, cimagl(sum)) * I;
    return fmax(bench_square(sample->value), bench_square(alpha) * squares + bench_square(kept));
}

/* All of them if there is room; otherwise the first, the last, and others at random. */
static bench_index pick(const ry_gemm_config *config, int64_t total, int64_t count, int64_t i)
{
    const int64_t flat = count == total || i == 0 ? i
                         : i == 1                 ? total - 1
                                                  : (int64_t)(bench_random(0, i) * (double)total);
    return (bench_index){flat / (config->m * config->n), flat % config->m, flat / config->m % config->n};
}

bench_reference bench_reference_create(const bench_problem *problem, const bench_operand *operands,
                                       const bench_operand *result)
{
    const ry_gemm_config *config = &problem->config;
    const ry_type type = result->matrix.type;
    const int64_t total = config->m * config->n * result->entries;
    bench_reference reference = {.fetch_whole = problem->thorough || result->bytes <= SMALL_RESULT_BYTES};
    const int64_t affordable =
        (problem->thorough ? 1 << 24 : 1 << 16) / (distinct_terms(operands, config->k) + 16);
    reference.count = affordable < LEAST_SAMPLES ? LEAST_SAMPLES : affordable;
    if (!reference.fetch_whole && reference.count > MOST_SINGLE_FETCHES)
        reference.count = MOST_SINGLE_FETCHES;
    if (reference.count > total)
        reference.count = total;

    reference.samples = bench_allocate((size_t)reference.count * sizeof *reference.samples);
    for (int64_t i = 0; i < reference.count; i++) {
        reference.samples[i].index = pick(config, total, reference.count, i);
        reference.size += evaluate(problem, operands, type, &reference.samples[i]);
    }
    reference.size = reference.size > 0 ? sqrt(reference.size) : 1;
    reference.tolerance = 8 * (sqrt((double)config->k) + 4) * unit_roundoff(config->accumulator) +
                          4 * unit_roundoff(config->scalar) + 2 * unit_roundoff(type);
    /* After any rounding, a value may fall on the other side of a half. */
    if (ry_type_is_integer(type) && reference.tolerance > 0)
        reference.tolerance += sqrt((double)reference.count / 16 + 2) / reference.size;
    return reference;
}

double bench_reference_error(const bench_reference *reference, const bench_operand *result)
{
    void *copy = reference->fetch_whole ? bench_allocate(result->bytes) : NULL;
    if (copy != NULL)
        RY_CHECK(ry_copy(result->rt, copy, result->data, result->bytes));
    double squares = 0;
    for (int64_t i = 0; i < reference->count; i++)
        squares += bench_square(bench_operand_read(result, copy, reference->samples[i].index) -
                                reference->samples[i].value);
    free(copy);
    return sqrt(squares) / reference->size;
}
