/* Checks any GEMM configuration on random data. */
#include "tests/gemm/cases.h"

#include "tests/gemm/numbers.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { A, B, C, D, OPERANDS };

/* Bytes of all ones are a NaN in every floating-point type. */
enum { GUARD = 256, FILLER = 0xff };

typedef struct value {
    long double part[2];
} value;

typedef struct operand {
    ry_matrix m; /* With its defaults filled in. */
    const number_type *type;
    int parts;
    bool planar;
    int64_t rows, columns, entries; /* Of op(X). */
    value *values;                  /* [entry][column][row] of op(X), before conjugation. */
    size_t bytes, lead;             /* Of the whole block, and before the first element. */
    unsigned char *host;
    void *block, *addresses;
} operand;

typedef struct trial {
    const ry_gemm_config *config;
    gemm_case how;
    uint64_t random;
    int64_t batch;
    ry_type accumulator, scalar;
    value alpha, beta;
    operand x[OPERANDS];
    char text[512];
} trial;

static bool is_zero(value v)
{
    return v.part[0] == 0 && v.part[1] == 0;
}

static int64_t interleaving(ry_layout layout)
{
    if (layout == RY_COLUMN_INTERLEAVED_4 || layout == RY_ROW_INTERLEAVED_4)
        return 4;
    return layout == RY_COLUMN_INTERLEAVED_16 || layout == RY_ROW_INTERLEAVED_16 ? 16 : 1;
}

static bool by_rows(ry_layout layout)
{
    return layout == RY_ROW_MAJOR || layout == RY_NHWC || layout == RY_ROW_INTERLEAVED_4 ||
           layout == RY_ROW_INTERLEAVED_16;
}

/* In parts. */
static int64_t index_of(const operand *x, int64_t entry, int64_t i, int64_t j, int part)
{
    const int64_t r = x->m.transpose ? j : i, c = x->m.transpose ? i : j, ld = x->m.ld;
    const int64_t group = interleaving(x->m.layout), channels = x->m.transpose ? x->rows : x->columns;
    int64_t offset = entry * x->m.batch_stride;
    if (x->m.layout == RY_NCHW)
        offset += (r / ld * channels + c) * ld + r % ld;
    else
        offset += by_rows(x->m.layout) ? r / group * ld + c * group + r % group
                                       : c / group * ld + r * group + c % group;
    return x->planar ? offset + part * x->m.imaginary_stride : offset * x->parts + part;
}

static void lay_out(const trial *t, ry_matrix m, int64_t rows, int64_t columns, operand *x)
{
    const ry_gemm_kind kind = t->config->kind;
    m.type = m.type != RY_TYPE_INVALID ? m.type : t->config->type;
    *x = (operand){m,
                   number_type_of(m.type),
                   number_parts(m.type),
                   .rows = rows,
                   .columns = columns,
                   .entries = m.shared ? 1 : t->batch};
    x->planar = x->parts == 2 && (kind == RY_GEMM_PLANAR || kind == RY_GEMM_PLANAR_BATCHED);
    const bool swapped = m.transpose != by_rows(m.layout);
    const int64_t length = swapped ? columns : rows, lines = swapped ? rows : columns;
    const int64_t group = interleaving(m.layout);
    if (m.ld == 0)
        x->m.ld = length > 0 ? length * group : 1;
    int64_t storage = m.layout == RY_NCHW ? rows * columns : (lines + group - 1) / group * x->m.ld;
    if (x->planar && m.imaginary_stride == 0)
        x->m.imaginary_stride = storage;
    storage += x->planar ? x->m.imaginary_stride : 0;
    /* An array's entries begin on bytes, and otherwise as badly aligned as they may be. */
    if (kind == RY_GEMM_ARRAY)
        x->m.batch_stride = x->type->bits < 8 ? (storage + 7) / 8 * 8 : storage;
    else if (m.batch_stride == 0)
        x->m.batch_stride = storage;
    const bool empty = rows == 0 || columns == 0 || x->entries == 0;
    const int64_t parts = empty ? 0 : index_of(x, x->entries - 1, rows - 1, columns - 1, x->parts - 1) + 1;
    x->lead = GUARD + (t->how.misaligned ? (size_t)(x->type->bits + 7) / 8 : 0);
    x->bytes = x->lead + (size_t)(parts * x->type->bits + 7) / 8 + GUARD;
    x->host = memset(test_malloc(x->bytes), FILLER, x->bytes);
    x->values = test_calloc((size_t)(x->entries * rows * columns + 1), sizeof *x->values);
}

static value *value_at(const operand *x, int64_t entry, int64_t i, int64_t j)
{
    return &x->values[((x->m.shared ? 0 : entry) * x->columns + j) * x->rows + i];
}

/* Integers have the type's whole range, or else at most `bits` bits. */
static long double random_part(trial *t, const number_type *type, int bits)
{
    if (type->precision != 0)
        return number_round(type, test_random_real(&t->random));
    number_type narrow = *type;
    narrow.bits = bits < type->bits ? bits : type->bits;
    return number_wrap(&narrow, test_random(&t->random));
}

static void fill(trial *t, operand *x)
{
    const bool exact = number_type_of(t->accumulator)->precision == 0;
    const int bits = exact && t->how.seed % 2 == 0 ? 64 : 4;
    for (int64_t e = 0; e < x->entries; e++)
        for (int64_t j = 0; j < x->columns; j++)
            for (int64_t i = 0; i < x->rows; i++)
                for (int p = 0; p < x->parts; p++) {
                    const long double part = value_at(x, e, i, j)->part[p] = random_part(t, x->type, bits);
                    number_put(x->type, x->host + x->lead, index_of(x, e, i, j, p), part);
                }
}

static value choose_scalar(trial *t, const double fixed[2])
{
    const number_type *type = number_type_of(t->scalar);
    value v = {{0, 0}};
    do
        for (int p = 0; p < number_parts(t->scalar); p++)
            v.part[p] = t->how.fixed_scalars ? number_round(type, fixed[p]) : random_part(t, type, 3);
    while (!t->how.fixed_scalars && is_zero(v));
    return v;
}

/* The manual's table. */
static ry_type default_accumulator(const trial *t)
{
    const number_type *a = t->x[A].type, *b = t->x[B].type, *d = t->x[D].type;
    ry_type real;
    if (a->precision != 0 || b->precision != 0) {
        const bool fit = a->bits <= (a->precision != 0 ? 32 : 16) && b->bits <= (b->precision != 0 ? 32 : 16);
        real = fit && d->bits <= 32 ? RY_F32 : RY_F64;
    } else if (a->bits <= 8 && b->bits <= 8 && d->bits <= 32) {
        real = a->is_signed || b->is_signed || d->is_signed ? RY_S32 : RY_U32;
    } else {
        real = a->is_signed || b->is_signed || d->is_signed ? RY_S64 : RY_U64;
    }
    return t->x[D].parts == 2 ? number_type_of(real)->twin : real;
}

static bool is_zeroed(const ry_matrix *m)
{
    return m->type == RY_TYPE_INVALID && m->layout == RY_COLUMN_MAJOR && !m->shared && m->ld == 0 &&
           m->batch_stride == 0 && m->imaginary_stride == 0;
}

static void set_up(trial *t)
{
    const ry_gemm_config *c = t->config;
    t->batch = c->kind == RY_GEMM_PLAIN || c->kind == RY_GEMM_PLANAR ? 1 : c->batch;
    ry_matrix d = is_zeroed(&c->d) ? c->c : c->d;
    d.shared = false;
    lay_out(t, c->a, c->m, c->k, &t->x[A]);
    lay_out(t, c->b, c->k, c->n, &t->x[B]);
    lay_out(t, c->c, c->m, c->n, &t->x[C]);
    lay_out(t, d, c->m, c->n, &t->x[D]);
    t->accumulator = c->accumulator != RY_TYPE_INVALID ? c->accumulator : default_accumulator(t);
    t->scalar = c->scalar != RY_TYPE_INVALID ? c->scalar : t->accumulator;
    t->alpha = choose_scalar(t, t->how.alpha);
    t->beta = choose_scalar(t, t->how.beta);
    for (int i = A; i <= C; i++)
        if (!is_zero(i == C ? t->beta : t->alpha))
            fill(t, &t->x[i]);
    if (t->how.in_place)
        memcpy(t->x[D].host, t->x[C].host, t->x[D].bytes);
    snprintf(t->text, sizeof t->text,
             "seed %" PRIu64 ", kind %d, %" PRId64 " of %" PRId64 " x %" PRId64 " x %" PRId64
             ", types %d %d %d %d, accumulator %d, scalar %d, layouts %d %d %d %d, split %d in %d",
             t->how.seed, c->kind, t->batch, c->m, c->n, c->k, t->x[A].m.type, t->x[B].m.type, t->x[C].m.type,
             t->x[D].m.type, t->accumulator, t->scalar, c->a.layout, c->b.layout, c->c.layout, d.layout,
             c->split_k, c->split_k_slices);
}

/* A sum of complex products, both in long double and, for integers, modulo 2^64. */
typedef struct sum {
    value near;
    long double size; /* Of its terms' magnitudes. */
    uint64_t word[2];
} sum;

static void add_product(sum *s, value x, value y, bool integers)
{
    s->near.part[0] += x.part[0] * y.part[0] - x.part[1] * y.part[1];
    s->near.part[1] += x.part[0] * y.part[1] + x.part[1] * y.part[0];
    s->size += (fabsl(x.part[0]) + fabsl(x.part[1])) * (fabsl(y.part[0]) + fabsl(y.part[1]));
    if (!integers)
        return;
    const uint64_t xr = number_word(x.part[0]), xi = number_word(x.part[1]);
    const uint64_t yr = number_word(y.part[0]), yi = number_word(y.part[1]);
    s->word[0] += xr * yr - xi * yi;
    s->word[1] += xr * yi + xi * yr;
}

/* One element of op(A) op(B), and a bound on the accumulator's error in it. */
static value inner_product(const trial *t, int64_t entry, int64_t i, int64_t j, long double *error)
{
    const number_type *type = number_type_of(t->accumulator);
    const int64_t k = is_zero(t->alpha) ? 0 : t->config->k;
    sum s = {0};
    for (int64_t l = 0; l < k; l++) {
        value a = *value_at(&t->x[A], entry, i, l), b = *value_at(&t->x[B], entry, l, j);
        a.part[1] *= t->config->a.conjugate ? -1 : 1;
        b.part[1] *= t->config->b.conjugate ? -1 : 1;
        if (t->config->xor_form) {
            a.part[0] = a.part[0] != b.part[0];
            b.part[0] = 1;
        }
        add_product(&s, a, b, type->precision == 0);
    }
    /* Rounding errors on random data grow like a random walk. f16 also loses what is below 2^-24. */
    *error = type->precision != 0 ? ldexpl(s.size * (4 + 2 * sqrtl((long double)k)), -type->precision) : 0;
    *error += type->real == RY_F16 ? 0x1p-24L : 0;
    return type->precision != 0 ? s.near
                                : (value){{number_wrap(type, s.word[0]), number_wrap(type, s.word[1])}};
}

/* The least and the greatest that each part of an element of D may be. */
static void bound(const trial *t, int64_t entry, int64_t i, int64_t j, value *least, value *most)
{
    const number_type *accumulator = number_type_of(t->accumulator), *scalar = number_type_of(t->scalar);
    const number_type *d = t->x[D].type;
    const bool integers =
        accumulator->precision + scalar->precision + t->x[C].type->precision + d->precision == 0;
    long double error;
    sum s = {0};
    add_product(&s, t->alpha, inner_product(t, entry, i, j, &error), integers);
    add_product(&s, t->beta, *value_at(&t->x[C], entry, i, j), integers);
    const bool doubles = accumulator->real == RY_F64 || scalar->real == RY_F64 || d->real == RY_F64;
    const bool floats = accumulator->real == RY_F32 || scalar->real == RY_F32;
    error = error * (fabsl(t->alpha.part[0]) + fabsl(t->alpha.part[1])) +
            ldexpl(s.size, doubles && !floats ? -50 : -21);
    const number_type *wide = number_type_of(accumulator->real == RY_U64 ? RY_U64 : RY_S64);
    for (int p = 0; p < 2; p++) {
        least->part[p] = number_round(d, integers ? number_wrap(wide, s.word[p]) : s.near.part[p] - error);
        most->part[p] = integers ? least->part[p] : number_round(d, s.near.part[p] + error);
    }
}

/* Copies each element that is right into D's first contents, which must then equal `result`. */
static void verify(trial *t, const unsigned char *result)
{
    operand *d = &t->x[D];
    for (int64_t e = 0; e < t->batch; e++)
        for (int64_t j = 0; j < d->columns; j++)
            for (int64_t i = 0; i < d->rows; i++) {
                value least, most;
                bound(t, e, i, j, &least, &most);
                for (int p = 0; p < 2 && p < d->parts; p++) {
                    const int64_t index = index_of(d, e, i, j, p), bits = d->type->bits;
                    const long double found = number_get(d->type, result + d->lead, index);
                    if (!(found >= least.part[p] && found <= most.part[p]))
                        fail_msg("%s: part %d of (%" PRId64 ", %" PRId64 ") in entry %" PRId64
                                 " is %.20Lg, not from %.20Lg to %.20Lg",
                                 t->text, p, i, j, e, found, least.part[p], most.part[p]);
                    const size_t at = d->lead + (size_t)(index * bits / 8);
                    memcpy(d->host + at, result + at, (size_t)bits / 8);
                    if (bits < 8)
                        number_put(d->type, d->host + d->lead, index, found);
                }
            }
    if (memcmp(d->host, result, d->bytes) != 0)
        fail_msg("%s: a byte outside D's elements has changed", t->text);
}

/* Memory in the plan's space, aligned to 256 bytes. */
static void *place(const trial *t, const void *host, size_t bytes)
{
    if (t->config->space == RY_DEVICE)
        return test_upload(host, bytes);
    return memcpy(aligned_alloc(256, (bytes + 255) / 256 * 256), host, bytes);
}

static void release(const trial *t, void *block)
{
    if (t->config->space == RY_HOST)
        free(block);
    else if (block != NULL)
        assert_ok(ry_free(test_rt, block));
}

static void *place_operand(const trial *t, operand *x)
{
    x->block = place(t, x->host, x->bytes);
    char *start = (char *)x->block + x->lead;
    if (t->config->kind != RY_GEMM_ARRAY)
        return start;
    char **addresses = (char **)test_calloc((size_t)t->batch + 1, sizeof *addresses);
    for (int64_t e = 0; e < t->batch; e++)
        addresses[e] = start + e * x->m.batch_stride * x->parts * x->type->bits / 8;
    x->addresses = place(t, (void *)addresses, ((size_t)t->batch + 1) * sizeof *addresses);
    test_free((void *)addresses);
    return x->addresses;
}

static void run_twice(trial *t, ry_gemm_plan *plan, const ry_gemm_args *args)
{
    const operand *d = &t->x[D];
    unsigned char *results[2];
    for (int run = 0; run < 2; run++) {
        results[run] = test_malloc(d->bytes);
        assert_ok(ry_copy(test_rt, d->block, d->host, d->bytes));
        assert_ok(ry_gemm_run(plan, args));
        assert_ok(ry_copy(test_rt, results[run], d->block, d->bytes));
    }
    verify(t, results[0]);
    if (memcmp(results[0], results[1], d->bytes) != 0)
        fail_msg("%s: two runs differ", t->text);
    test_free(results[0]);
    test_free(results[1]);
}

/* The caller's workspace, followed by guard bytes. */
static void run_with_workspace(trial *t, ry_gemm_plan *plan, ry_gemm_args args)
{
    size_t bytes = 0;
    assert_ok(ry_gemm_workspace(test_rt, t->config, NULL, &bytes));
    assert_true(t->config->workspace_limit == 0 || bytes <= t->config->workspace_limit);
    unsigned char *filler = memset(test_malloc(bytes + GUARD), FILLER, bytes + GUARD), guard[GUARD];
    args.workspace = place(t, filler, bytes + GUARD);
    run_twice(t, plan, &args);
    assert_ok(ry_copy(test_rt, guard, (char *)args.workspace + bytes, GUARD));
    assert_memory_equal(guard, filler, GUARD);
    release(t, args.workspace);
    test_free(filler);
}

const char *gemm_check(const ry_gemm_config *config, gemm_case how)
{
    trial t = {.config = config, .how = how, .random = how.seed};
    set_up(&t);
    ry_gemm_plan *plan = NULL;
    ry_gemm_operation chosen = RY_GEMM_OPERATION_INIT;
    if (ry_gemm_create(test_rt, config, &plan) != RY_OK)
        fail_msg("%s: %s", t.text, ry_error_message());
    assert_ok(ry_gemm_chosen(plan, &chosen));
    snprintf(t.text + strlen(t.text), sizeof t.text - strlen(t.text), ", by %s", chosen.name);

    _Alignas(16) char scalars[2][32] = {{0}};
    const size_t skew = how.misaligned ? (size_t)(number_type_of(t.scalar)->bits + 7) / 8 : 0;
    for (int p = 0; p < number_parts(t.scalar); p++) {
        number_put(number_type_of(t.scalar), scalars[0] + skew, p, t.alpha.part[p]);
        number_put(number_type_of(t.scalar), scalars[1] + skew, p, t.beta.part[p]);
    }
    char *placed = config->device_scalars ? place(&t, scalars, sizeof scalars) : NULL;
    const bool omit = how.omit_unread && !config->device_scalars;
    ry_gemm_args args = RY_GEMM_ARGS_INIT;
    args.alpha = (placed != NULL ? placed : (char *)scalars) + skew;
    args.beta = (const char *)args.alpha + sizeof *scalars;
    if (!omit || (!is_zero(t.alpha) && config->k != 0)) {
        args.a = place_operand(&t, &t.x[A]);
        args.b = place_operand(&t, &t.x[B]);
    }
    args.d = place_operand(&t, &t.x[D]);
    if (!omit || !is_zero(t.beta))
        args.c = how.in_place ? args.d : place_operand(&t, &t.x[C]);
    if (config->own_workspace)
        run_with_workspace(&t, plan, args);
    else
        run_twice(&t, plan, &args);

    ry_gemm_destroy(plan);
    release(&t, placed);
    for (operand *x = t.x; x < t.x + OPERANDS; x++) {
        release(&t, x->block);
        release(&t, x->addresses);
        test_free(x->host);
        test_free(x->values);
    }
    return chosen.name;
}
