/* Runs a GEMM problem through Rankyard and through each peer that takes it. */
#include "product.h"
#include "cases.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

typedef struct multiplication {
    const bench_run *run;
    const bench_problem *problem;
    bench_operand operands[BENCH_OPERANDS];
    const bench_operand *result;
    bench_reference reference;
    ry_gemm_plan *plan;
    ry_gemm_args args;
    void *device_scalars;
    bench_batch batch, given; /* In the back end's memory, and where the operands are. */
} multiplication;

static ry_type result_type(const ry_gemm_config *config)
{
    return config->d.type != RY_TYPE_INVALID ? config->d.type : config->c.type;
}

static ry_type wide_enough_for(const ry_gemm_config *config)
{
    const ry_type types[] = {config->a.type, config->b.type, config->c.type, result_type(config)};
    bool is_complex = false, is_float = false, is_long = false;
    for (size_t i = 0; i < COUNT(types); i++) {
        const bool input = i <= BENCH_B;
        is_complex |= ry_type_is_complex(types[i]);
        is_float |= ry_type_is_float(types[i]);
        is_long |= ry_type_bits(ry_type_real(types[i])) > (input && ry_type_is_integer(types[i]) ? 8 : 32);
    }
    static const ry_type choices[2][2][2] = {{{RY_S32, RY_CS32}, {RY_S64, RY_CS64}},
                                             {{RY_F32, RY_CF32}, {RY_F64, RY_CF64}}};
    return choices[is_float][is_long][is_complex];
}

ry_status bench_problem_complete(bench_problem *problem, const char *alpha, const char *beta)
{
    ry_gemm_config *config = &problem->config;
    if (config->accumulator == RY_TYPE_INVALID)
        config->accumulator = wide_enough_for(config);
    if (config->scalar == RY_TYPE_INVALID)
        config->scalar = config->accumulator;
    const ry_status status = ry_value_from_text(config->scalar, alpha, problem->alpha);
    return status != RY_OK ? status : ry_value_from_text(config->scalar, beta, problem->beta);
}

double bench_problem_bytes(const bench_problem *problem)
{
    const ry_gemm_config *c = &problem->config;
    const double m = (double)c->m, n = (double)c->n, k = (double)c->k, entries = (double)bench_entries(c);
    double bits = m * n * entries * ry_type_bits(result_type(c));
    if (bench_scalar(problem, problem->alpha) != 0)
        bits += m * k * (c->a.shared ? 1 : entries) * ry_type_bits(c->a.type) +
                k * n * (c->b.shared ? 1 : entries) * ry_type_bits(c->b.type);
    if (bench_scalar(problem, problem->beta) != 0)
        bits += m * n * (c->c.shared ? 1 : entries) * ry_type_bits(c->c.type);
    return bits / 8 + (c->kind == RY_GEMM_ARRAY ? 3 * entries * sizeof(void *) : 0);
}

double bench_problem_flops(const bench_problem *problem)
{
    const ry_gemm_config *c = &problem->config;
    if (bench_scalar(problem, problem->alpha) == 0)
        return 0;
    return 2 * (double)c->m * (double)c->n * (double)c->k * (double)bench_entries(c) *
           (ry_type_is_complex(c->a.type) ? 2 : 1) * (ry_type_is_complex(c->b.type) ? 2 : 1);
}

static void run_plan(void *state)
{
    const multiplication *m = state;
    RY_CHECK(ry_gemm_run(m->plan, &m->args));
    if (m->problem->config.space == RY_DEVICE) /* A run on host operands has finished. */
        m->run->vendor->queue->wait();
}

static void run_one_line(void *state)
{
    const multiplication *m = state;
    const bench_batch *p = &m->given;
    RY_CHECK(ry_gemm(m->run->rt, p->type, p->op[0], p->op[1], p->m, p->n, p->k, p->alpha, p->data[0],
                     p->ld[0], p->data[1], p->ld[1], p->beta, p->data[2], p->ld[2]));
}

static void run_fortran(void *state)
{
    const multiplication *m = state;
    const bench_batch *p = &m->given;
    RY_CHECK(bench_fortran->gemm(m->run->rt, p->op, (int[]){p->m, p->n, p->k}, p->alpha, p->data[0],
                                 p->data[1], p->beta, p->data[2]));
}

static void run_cpu_peer(void *state)
{
    bench_cpu_vendor.batch(&((const multiplication *)state)->given);
}

static void run_peer(void *state)
{
    const multiplication *m = state;
    m->run->vendor->batch(&m->batch);
}

/* With a shared A, packed entries of B and of C are the columns of one wide matrix each. */
static bool is_one_product(const bench_batch *p)
{
    return p->count > 1 && !p->pointers && p->stride[0] == 0 && p->op[1] == 'N' &&
           p->stride[1] == (int64_t)p->ld[1] * p->n && p->stride[2] == (int64_t)p->ld[2] * p->n &&
           p->count <= INT_MAX / p->n;
}

static void run_peer_as_one_product(void *state)
{
    const multiplication *m = state;
    bench_batch wide = m->batch;
    wide.n *= wide.count;
    wide.count = 1;
    m->run->vendor->batch(&wide);
}

static void run_peer_between_copies(void *state)
{
    const multiplication *m = state;
    const int inputs = bench_scalar(m->problem, m->problem->beta) != 0 ? 3 : 2;
    for (int i = 0; i < inputs; i++)
        RY_CHECK(ry_copy(m->run->rt, m->operands[i].device, m->operands[i].data, m->operands[i].bytes));
    run_peer(state);
    RY_CHECK(ry_copy(m->run->rt, m->result->data, m->result->device, m->result->bytes));
}

static void run_small_peer(void *state)
{
    const multiplication *m = state;
    m->run->vendor->small->run(&m->batch);
}

static void spoil(void *state)
{
    const multiplication *m = state;
    bench_operand_spoil(m->result);
    if (bench_scalar(m->problem, m->problem->beta) != 0)
        bench_operand_fill(&m->operands[BENCH_C]);
}

static double error(void *state)
{
    const multiplication *m = state;
    return bench_reference_error(&m->reference, m->result);
}

static bool fits_int(int64_t count)
{
    return count > 0 && count <= INT_MAX;
}

/* Puts the problem in BLAS terms, if there are any: a row-major C turns it into that of C's transpose. */
static bool describe_for_peers(multiplication *m)
{
    const ry_gemm_config *c = &m->problem->config;
    const bool turned = c->c.layout == RY_ROW_MAJOR;
    bool possible = c->a.type == c->b.type && c->accumulator == c->scalar &&
                    m->result == &m->operands[BENCH_C] && fits_int(c->m) && fits_int(c->n) &&
                    fits_int(c->k) && fits_int(bench_entries(c));
    m->batch = (bench_batch){.type = c->a.type,
                             .result_type = c->c.type,
                             .scalar_type = c->scalar,
                             .m = (int)(turned ? c->n : c->m),
                             .n = (int)(turned ? c->m : c->n),
                             .k = (int)c->k,
                             .count = (int)bench_entries(c),
                             .pointers = c->kind == RY_GEMM_ARRAY,
                             .alpha = m->problem->alpha,
                             .beta = m->problem->beta};
    void *given[3];
    for (int i = BENCH_A; i <= BENCH_C; i++) {
        const bench_operand *x = &m->operands[turned && i != BENCH_C ? 1 - i : i];
        const bool transposed = (x->matrix.transpose != (x->matrix.layout == RY_ROW_MAJOR)) != turned;
        const bool conjugated = x->matrix.conjugate && x->parts == 2;
        possible &= x->matrix.layout <= RY_ROW_MAJOR && x->matrix.imaginary_stride == 0 &&
                    fits_int(x->matrix.ld) && (transposed || !conjugated) &&
                    (x->data == x->device || !m->batch.pointers);
        possible &= x->device != NULL;
        m->batch.op[i] = "NTC"[conjugated ? 2 : transposed];
        m->batch.ld[i] = (int)x->matrix.ld;
        m->batch.stride[i] = x->matrix.batch_stride;
        m->batch.data[i] = m->batch.pointers ? x->pointers : x->device;
        given[i] = x->data;
    }
    m->given = m->batch;
    memcpy(m->given.data, given, sizeof given);
    return possible && m->run->vendor->takes(&m->batch);
}

static void add_peers(multiplication *m, bench_trial *trial)
{
    bench_side *side = &trial->sides[1];
    const bench_vendor *vendor = m->run->vendor;
    if (!describe_for_peers(m))
        return;
    if (m->result->data != m->result->device) {
        *side = (bench_side){"copies and cuBLAS", run_peer_between_copies};
        /* Past this the CPU is far behind, and slow to time. */
        if (bench_cpu_vendor.takes(&m->given) && bench_problem_flops(m->problem) < 1e10)
            side[1] = (bench_side){bench_cpu_vendor.blas_name, run_cpu_peer};
        return;
    }
    *side++ =
        (bench_side){m->batch.count > 1 && !m->run->on_gpu ? "CBLAS loop" : vendor->blas_name, run_peer};
    if (is_one_product(&m->batch))
        *side++ = (bench_side){"one wide GEMM", run_peer_as_one_product};
    if (vendor->small != NULL && vendor->small->takes(&m->batch)) {
        *side = (bench_side){vendor->small->name, run_small_peer};
        trial->without_blas = 1U << (side - trial->sides);
    }
}

static void *argument(const bench_operand *operand)
{
    return operand->pointers != NULL ? operand->pointers : operand->data;
}

static void create_plan(multiplication *m)
{
    const bench_problem *problem = m->problem;
    ry_runtime *rt = m->run->rt;
    ry_gemm_config config = problem->config;
    ry_matrix *const matrices[] = {&config.a, &config.b, &config.c, &config.d};
    /* The strides of operands of less than a byte are rounded up from the packed ones. */
    for (int i = 0; i <= m->result - m->operands; i++)
        if (m->operands[i].part_bits < 8 && config.kind != RY_GEMM_ARRAY)
            *matrices[i] = m->operands[i].matrix;
    RY_CHECK(ry_gemm_create(rt, &config, &m->plan));
    m->args = (ry_gemm_args){.size = sizeof m->args,
                             .alpha = problem->alpha,
                             .beta = problem->beta,
                             .a = argument(&m->operands[BENCH_A]),
                             .b = argument(&m->operands[BENCH_B]),
                             .c = argument(&m->operands[BENCH_C]),
                             .d = argument(m->result)};
    if (config.device_scalars && config.space == RY_DEVICE) {
        RY_CHECK(ry_alloc(rt, sizeof problem->alpha + sizeof problem->beta, &m->device_scalars));
        void *beta = (char *)m->device_scalars + sizeof problem->alpha;
        RY_CHECK(ry_copy(rt, m->device_scalars, problem->alpha, sizeof problem->alpha));
        RY_CHECK(ry_copy(rt, beta, problem->beta, sizeof problem->beta));
        m->args.alpha = m->device_scalars;
        m->args.beta = beta;
    }
}

/* The GEMM rates behind the floor are those of native f32 and f64. */
static bool has_floor(const ry_gemm_config *config)
{
    const ry_type real = ry_type_real(config->a.type);
    return (real == RY_F32 || real == RY_F64) && config->space == RY_DEVICE && !config->emulate;
}

bench_row bench_measure_product(bench_run *run, const bench_problem *problem, const char *name)
{
    const ry_gemm_config *config = &problem->config;
    const int count = config->d.type != RY_TYPE_INVALID ? BENCH_OPERANDS : BENCH_OPERANDS - 1;
    multiplication *m = bench_allocate(sizeof *m);
    m->run = run;
    m->problem = problem;
    m->result = &m->operands[count - 1];
    for (int i = 0; i < count; i++)
        bench_operand_create(run, config, i, problem->data, &m->operands[i]);
    bench_operand_fill(&m->operands[BENCH_A]);
    bench_operand_fill(&m->operands[BENCH_B]);
    m->reference = bench_reference_create(problem, m->operands, m->result);

    static void (*const calls[])(void *) = {
        [BENCH_PLAN] = run_plan, [BENCH_ONE_LINE] = run_one_line, [BENCH_FORTRAN] = run_fortran};
    const bool floored = has_floor(config);
    bench_trial trial = {.type = floored ? config->a.type : RY_F64,
                         .state = m,
                         .sides = {{"Rankyard", calls[problem->call]}},
                         .spoil = spoil,
                         .error = error,
                         .tolerance = &m->reference.tolerance,
                         .bytes = floored ? bench_problem_bytes(problem) : 0,
                         .flops = floored ? bench_problem_flops(problem) : 0};
    add_peers(m, &trial);
    if (problem->call == BENCH_PLAN)
        create_plan(m);
    bench_row row = bench_measure(run, &trial, name);
    if (problem->call == BENCH_PLAN)
        RY_CHECK(ry_gemm_ran(m->plan, &row.operation));

    ry_gemm_destroy(m->plan);
    RY_CHECK(ry_free(run->rt, m->device_scalars));
    free(m->reference.samples);
    for (int i = 0; i < count; i++)
        bench_operand_destroy(&m->operands[i]);
    free(m);
    return row;
}
