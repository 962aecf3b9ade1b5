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

static long double values_in(ry_type integer)
{
    return ldexpl(1, ry_type_bits(ry_type_real(integer)));
}

static long double least_in(ry_type integer)
{
    return ry_type_is_signed(integer) ? -values_in(integer) / 2 : 0;
}

/* What an accumulator holds of one part of a sum: integers wrap. */
static long double accumulated(ry_type type, long double part)
{
    if (ry_type_is_float(type))
        return part;
    return part - floorl((part - least_in(type)) / values_in(type)) * values_in(type);
}

/* What one part becomes in a result: integers saturate, and floats overflow and underflow. */
static double stored(ry_type type, long double part)
{
    if (ry_type_is_integer(type))
        return (double)fminl(fmaxl(rintl(part), least_in(type)), least_in(type) + values_in(type) - 1);
    unsigned char value[RY_VALUE_BYTES];
    double rounded[2];
    if (ry_value_from_double(type, (double)part, value) != RY_OK)
        return copysign(fabsl(part) > 1 ? INFINITY : 0, (double)part);
    RY_CHECK(ry_value_to_double(type, value, rounded));
    return rounded[0];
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
    const ry_type accumulator = problem->config.accumulator;
    sum = alpha * (accumulated(accumulator, creall(sum)) + accumulated(accumulator, cimagl(sum)) * I) + kept;
    sample->parts[0] = stored(type, creall(sum));
    sample->parts[1] = stored(type, cimagl(sum));
    if (ry_type_is_integer(type))
        return bench_square(sample->parts[0] + sample->parts[1] * I);
    return fmax(bench_square((double complex)sum), bench_square(alpha) * squares + bench_square(kept));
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
    for (int64_t i = 0; i < reference->count; i++) {
        const struct bench_sample *sample = &reference->samples[i];
        for (int part = 0; part < result->parts; part++) {
            const double found = bench_operand_read(result, copy, sample->index, part);
            squares += found == sample->parts[part] ? 0 : pow(found - sample->parts[part], 2);
        }
    }
    free(copy);
    return sqrt(squares) / reference->size;
}
