/* One product on random data, checked against a long double sum. */
#include "tests/gemm/trial.h"

#include <ctype.h>
#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Bytes of all ones are a NaN in every type. */
enum { GUARD_BYTES = 64, POISON = 0xff };

typedef struct matrix {
    int64_t height, columns, ld;
    size_t offset, bytes; /* Of the first element, and of the whole with its guards. */
    char *before, *after; /* Host images. */
    void *placed;
} matrix;

const ry_type TYPES[4] = {RY_F32, RY_F64, RY_CF32, RY_CF64};

static bool is_single(ry_type type)
{
    return type == RY_F32 || type == RY_CF32;
}

size_t element_bytes(ry_type type)
{
    return type == RY_F32 ? 4 : type == RY_CF64 ? 16 : 8;
}

void store(ry_type type, void *array, int64_t index, exact value)
{
    const float singles[] = {(float)creall(value), (float)cimagl(value)};
    const double doubles[] = {(double)creall(value), (double)cimagl(value)};
    memcpy((char *)array + (size_t)index * element_bytes(type),
           is_single(type) ? (const void *)singles : doubles, element_bytes(type));
}

exact load(ry_type type, const void *array, int64_t index)
{
    float singles[2] = {0};
    double doubles[2] = {0};
    memcpy(is_single(type) ? (void *)singles : doubles,
           (const char *)array + (size_t)index * element_bytes(type), element_bytes(type));
    return is_single(type) ? CMPLXL(singles[0], singles[1]) : CMPLXL(doubles[0], doubles[1]);
}

static exact random_value(uint64_t *state)
{
    const double real = test_random_real(state);
    return CMPLXL(real, test_random_real(state));
}

static exact random_scalar(uint64_t *state)
{
    const exact choices[] = {0, 1, I, 1 + I};
    const size_t choice = (size_t)test_random_below(state, 8);
    return choice < COUNT(choices) ? choices[choice] : random_value(state);
}

trial random_trial(uint64_t *state, int64_t most)
{
    trial made = {.seed = test_random(state)};
    made.type = TYPES[test_random_below(state, 4)];
    made.op_a = "NTCntc"[test_random_below(state, 6)];
    made.op_b = "NTCntc"[test_random_below(state, 6)];
    made.m = test_random_below(state, most + 1);
    made.n = test_random_below(state, most + 1);
    made.k = test_random_below(state, most + 1);
    made.alpha = random_scalar(state);
    made.beta = random_scalar(state);
    for (int i = A; i <= C; i++)
        made.padding[i] = test_random_below(state, 2) ? test_random_below(state, 9) : 0;
    return made;
}

static matrix make_matrix(const trial *what, int which, char op, int64_t rows, int64_t columns, bool is_read)
{
    const bool plain = toupper(op) == 'N';
    matrix made = {.height = plain ? rows : columns, .columns = plain ? columns : rows};
    made.ld = (made.height > 0 ? made.height : 1) + what->padding[which];
    made.offset = GUARD_BYTES + what->shift[which];
    made.bytes = made.offset + (size_t)(made.ld * made.columns) * element_bytes(what->type) + GUARD_BYTES;
    made.before = malloc(made.bytes);
    made.after = malloc(made.bytes);
    if (made.before == NULL || made.after == NULL)
        abort();
    memset(made.before, POISON, made.bytes);
    uint64_t state = what->seed + (uint64_t)which;
    for (int64_t j = 0; is_read && j < made.columns; j++)
        for (int64_t i = 0; i < made.height; i++)
            store(what->type, made.before + made.offset, i + j * made.ld, random_value(&state));
    return made;
}

static void put(ry_runtime *rt, place where, matrix *x)
{
    if (where == HOST)
        x->placed = x->after;
    else
        RY_CHECK(where == PINNED   ? ry_alloc_pinned(rt, x->bytes, &x->placed)
                 : where == DEVICE ? ry_alloc(rt, x->bytes, &x->placed)
                                   : ry_pool_alloc(rt, x->bytes, NULL, &x->placed));
    RY_CHECK(ry_copy(rt, x->placed, x->before, x->bytes));
}

/* Host memory is read at once, to show that the product had finished when the call returned. */
static void retrieve(ry_runtime *rt, place where, matrix *x)
{
    if (where == HOST)
        return;
    if (where == PINNED)
        memcpy(x->after, x->placed, x->bytes);
    else
        RY_CHECK(ry_copy(rt, x->after, x->placed, x->bytes));
    RY_CHECK(where == PINNED   ? ry_free_pinned(rt, x->placed)
             : where == DEVICE ? ry_free(rt, x->placed)
                               : ry_pool_free(rt, x->placed, NULL));
}

/* Room for a value of any type. */
typedef double complex scalar;

static void multiply(ry_runtime *rt, const trial *what, const scalar scalars[2], const matrix x[MATRICES])
{
    char *at[MATRICES];
    for (int i = A; i <= C; i++)
        at[i] = (char *)x[i].placed + x[i].offset;
    void *uploaded = NULL;
    if (what->scalars_on_device) {
        RY_CHECK(ry_alloc(rt, 2 * sizeof *scalars, &uploaded));
        RY_CHECK(ry_copy(rt, uploaded, scalars, 2 * sizeof *scalars));
        scalars = uploaded;
    }
    RY_CHECK(ry_gemm(rt, what->type, what->op_a, what->op_b, what->m, what->n, what->k, &scalars[0], at[A],
                     x[A].ld, at[B], x[B].ld, &scalars[1], at[C], x[C].ld));
    RY_CHECK(ry_free(rt, uploaded));
}

static exact element_of(ry_type type, const matrix *x, char op, int64_t i, int64_t j)
{
    const exact value = load(type, x->before + x->offset, toupper(op) == 'N' ? i + j * x->ld : j + i * x->ld);
    return toupper(op) == 'C' ? conjl(value) : value;
}

static long double size_of(exact value)
{
    return __builtin_fabsl(creall(value)) + __builtin_fabsl(cimagl(value));
}

static bool is_right(const trial *what, exact alpha, exact beta, const matrix x[MATRICES], int64_t i,
                     int64_t j)
{
    exact sum = beta != 0 ? beta * element_of(what->type, &x[C], 'N', i, j) : 0;
    long double scale = size_of(sum);
    for (int64_t h = 0; alpha != 0 && h < what->k; h++) {
        const exact term = alpha * element_of(what->type, &x[A], what->op_a, i, h) *
                           element_of(what->type, &x[B], what->op_b, h, j);
        sum += term;
        scale += size_of(term);
    }
    const exact found = load(what->type, x[C].after + x[C].offset, i + j * x[C].ld);
    return size_of(found - sum) <=
           (long double)(what->k + 8) * scale * (is_single(what->type) ? FLT_EPSILON : DBL_EPSILON);
}

static bool judge(const trial *what, exact alpha, exact beta, const matrix x[MATRICES])
{
    const size_t element = element_bytes(what->type);
    bool right = true;
    for (int64_t j = 0; j < what->n; j++) {
        for (int64_t i = 0; i < what->m; i++)
            right &= is_right(what, alpha, beta, x, i, j);
        const size_t column = x[C].offset + (size_t)(j * x[C].ld) * element;
        memcpy(x[C].after + column, x[C].before + column, (size_t)what->m * element);
    }
    for (int i = A; i <= C; i++)
        right &= memcmp(x[i].before, x[i].after, x[i].bytes) == 0;
    return right;
}

bool passes(ry_runtime *rt, const trial *what)
{
    scalar scalars[2];
    memset(scalars, POISON, sizeof scalars);
    store(what->type, &scalars[0], 0, what->alpha);
    store(what->type, &scalars[1], 0, what->beta);
    const exact alpha = load(what->type, &scalars[0], 0), beta = load(what->type, &scalars[1], 0);
    matrix x[] = {make_matrix(what, A, what->op_a, what->m, what->k, alpha != 0),
                  make_matrix(what, B, what->op_b, what->k, what->n, alpha != 0),
                  make_matrix(what, C, 'N', what->m, what->n, beta != 0)};
    for (int i = A; i <= C; i++)
        put(rt, what->places[i], &x[i]);
    multiply(rt, what, scalars, x);
    for (int i = C; i >= A; i--)
        retrieve(rt, what->places[i], &x[i]);
    const bool right = judge(what, alpha, beta, x);
    if (!right)
        fprintf(stderr,
                "wrong: type %d %c%c %" PRId64 " x %" PRId64 " x %" PRId64
                ", alpha %Lg%+Lgi, beta %Lg%+Lgi, places %d %d %d, shifts %zu %zu %zu, seed %" PRIu64 "\n",
                (int)what->type, what->op_a, what->op_b, what->m, what->n, what->k, creall(alpha),
                cimagl(alpha), creall(beta), cimagl(beta), (int)what->places[A], (int)what->places[B],
                (int)what->places[C], what->shift[A], what->shift[B], what->shift[C], what->seed);
    for (int i = A; i <= C; i++) {
        free(x[i].before);
        free(x[i].after);
    }
    return right;
}
