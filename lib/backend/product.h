/* A checked product, and the methods that a back end has for products. */
#ifndef RYI_BACKEND_PRODUCT_H
#define RYI_BACKEND_PRODUCT_H

#include "backend/backend.h"
#include "base/size.h"

#include <rankyard/gemm_plan.h>

/* The set of the types that products take. */
#define RYI_GEMM_TYPES                                      \
    ((((uint64_t)2 << RY_CF64) - ((uint64_t)1 << RY_F32)) | \
     (((uint64_t)2 << RY_CBF16) - ((uint64_t)1 << RY_B1)))

/* Index i is at i / group * stride + i % group elements. Every layout is two of these. */
typedef struct ryi_axis {
    int64_t group, stride;
} ryi_axis;

/* op(X), with any transposition already in its axes. Planar strides count real parts. */
typedef struct ryi_matrix {
    ry_type type;
    ryi_axis rows, columns;
    int64_t batch_stride;     /* 0 when shared, or with one entry. */
    int64_t imaginary_stride; /* 0 unless planar. */
    bool conjugate;           /* Never set for a real type. */
} ryi_matrix;

/* m, n and batch are positive, and k may be 0. */
typedef struct ryi_product {
    int64_t m, n, k, batch;
    bool pointers; /* Each operand is an array of its entries' addresses. */
    ryi_matrix a, b, c, d;
    ry_type accumulator, scalar;
    bool device_scalars;
    bool hurried; /* For a one-line call: compile for its shape only if a few runs repay that. */
    ry_split_k split_k;
    int split_k_slices;
    size_t workspace_limit;
    bool xor_form; /* A and B are b1, and a term is their exclusive or. */
    bool emulate;  /* The GPU's "emulated" method may take it. */
} ryi_product;

/*
 * Matrices are aligned to their elements' parts, and no more. With a beta of 0, C is not read, and with an
 * alpha of 0, A and B are not; when the scalars are on the host, what is not read may be NULL.
 */
typedef struct ryi_product_arguments {
    const void *alpha, *beta; /* Of the scalar type, on the host unless device_scalars. */
    const void *a, *b, *c;
    void *d, *workspace;
    ry_stream stream;
} ryi_product_arguments;

/* What a method would do with a product. */
typedef struct ryi_offer {
    bool preferred;         /* The rule chooses the first method that takes it and sets this. */
    int variants;           /* For the tuner; at least 1, and 0 is the default. */
    size_t workspace_bytes; /* Enough for every variant, and within the limit. */
    size_t scratch_bytes;   /* What its state holds on the host, beyond a few fields. */
} ryi_offer;

typedef struct ryi_method {
    ry_gemm_operation about; /* The service has already checked a product's types and kind against it. */
    /* Compiles and allocates nothing. RY_ERR_UNSUPPORTED, with the reason, if it cannot do the product. */
    ry_status (*offer)(ryi_device *device, const ryi_product *product, ryi_offer *offer);
    /* `product` outlives the state. It fills in `chosen`'s tile. Destroy the state even if this fails. */
    ry_status (*create)(ryi_device *device, const ryi_product *product, int variant,
                        ry_gemm_operation *chosen, void **state);
    /* Queues the product: no allocation, no waiting, fit for capture in a graph. The host does it at once. */
    ry_status (*run)(void *state, const ryi_product_arguments *arguments);
    void (*destroy)(void *state);
    bool takes_xor_form; /* Otherwise it is never offered one. */
    /* NULL, or for a method that may hand a run to another: the one that did its last finished run. */
    const struct ryi_method *(*ran)(const void *state);
} ryi_method;

/* Each back end's methods, best first; the last is general. Each list ends with NULL. */
extern const ryi_method *const ryi_cpu_methods[], *const ryi_cuda_methods[];

/* Workspaces, and the parts that they are cut into, start on multiples of this. */
enum { RYI_WORKSPACE_ALIGNMENT = 256 };

static inline size_t ryi_workspace_round(size_t bytes)
{
    return ryi_align(bytes, RYI_WORKSPACE_ALIGNMENT);
}

static inline ryi_matrix ryi_matrix_transposed(ryi_matrix matrix)
{
    const ryi_axis rows = matrix.rows;
    matrix.rows = matrix.columns;
    matrix.columns = rows;
    return matrix;
}

/* The same product, as D^T = B^T A^T. */
static inline ryi_product ryi_product_transposed(const ryi_product *product)
{
    ryi_product turned = *product;
    turned.m = product->n;
    turned.n = product->m;
    turned.a = ryi_matrix_transposed(product->b);
    turned.b = ryi_matrix_transposed(product->a);
    turned.c = ryi_matrix_transposed(product->c);
    turned.d = ryi_matrix_transposed(product->d);
    return turned;
}

/* The arguments for a product that may have been transposed. */
static inline ryi_product_arguments ryi_arguments_turned(const ryi_product_arguments *given, bool transposed)
{
    ryi_product_arguments turned = *given;
    turned.a = transposed ? given->b : given->a;
    turned.b = transposed ? given->a : given->b;
    return turned;
}

/* Column- or row-major, and not planar. */
static inline bool ryi_matrix_is_plain(const ryi_matrix *matrix)
{
    return matrix->rows.group == 1 && matrix->columns.group == 1 && matrix->imaginary_stride == 0;
}

#endif
