/* Checks memory and reductions, on the numbers 1, 2, 3 and so on, laid end to end over the ranks. */
#include "drivers/info/check.h"

#include <math.h>

enum { LENGTH = 5000 };

typedef struct ramp {
    int rank;
    double slope;
} ramp;

static double complex ramp_element(const void *shape, int64_t index)
{
    const ramp *r = shape;
    return r->slope * (double)((int64_t)r->rank * LENGTH + index + 1);
}

static check_array ramp_array(const ramp *r)
{
    return (check_array){RY_F64, LENGTH, ramp_element, r};
}

void check_memory(check *c)
{
    const size_t bytes = LENGTH * sizeof(double);
    const ramp numbers = {c->rank, 1};
    const void *first = check_input(c, ramp_array(&numbers));
    void *last = check_output(c, ramp_array(&numbers)), *pinned = NULL, *scratch = NULL;
    ry_sync queue = RY_SYNC_INIT;
    const ry_sync host = RY_SYNC_INIT;
    CHECK_CALL(c, ry_sync_create(c->rt, &queue));
    CHECK_CALL(c, ry_alloc_pinned(c->rt, bytes, &pinned));
    CHECK_CALL(c, ry_pool_alloc(c->rt, bytes, queue.stream, &scratch));
    CHECK_CALL(c, ry_copy_async(c->rt, pinned, first, bytes, queue.stream));
    CHECK_CALL(c, ry_copy_async(c->rt, scratch, pinned, bytes, queue.stream));
    CHECK_CALL(c, ry_copy_async(c->rt, last, scratch, bytes, queue.stream));
    CHECK_CALL(c, ry_sync_wait(c->rt, &host, &queue));
    check_compare(c, "a copy through pinned memory and the pool", last, ramp_array(&numbers));
    check_status(c, ry_pool_free(c->rt, scratch, queue.stream));
    check_status(c, ry_free_pinned(c->rt, pinned));
    check_status(c, ry_sync_destroy(c->rt, &queue));
}

static void check_fused_pass(check *c, void *x, double n)
{
    const ramp before = {c->rank, 2}, after = {c->rank, 5};
    const double a = 3;
    double sum = NAN;
    void *const vectors[] = {x, check_input(c, ramp_array(&before))};
    ry_reduce_config config = RY_REDUCE_CONFIG_INIT;
    config.program = "y += a*x; total = sum(y)";
    config.vectors = "x, y";
    config.scalars = "a";
    config.type = RY_F64;
    config.n = LENGTH;
    ry_reduce_args args = RY_REDUCE_ARGS_INIT;
    args.vectors = vectors;
    args.scalars = (const double *const[]){&a};
    args.results = &sum;
    ry_reduce *plan = NULL;
    CHECK_CALL(c, ry_reduce_create(c->rt, &config, &plan));
    CHECK_CALL(c, ry_reduce_run(plan, &args));
    check_number(c, "a plan's sum", sum, after.slope * n * (n + 1) / 2);
    check_compare(c, "a plan's updated vector", vectors[1], ramp_array(&after));
    ry_reduce_destroy(plan);
}

void check_reductions(check *c)
{
    const ramp numbers = {c->rank, 1};
    const double n = (double)c->ranks * LENGTH;
    void *x = check_input(c, ramp_array(&numbers));
    double dot = NAN, largest = NAN;
    int64_t index = -1;
    CHECK_CALL(c, ry_dot(c->rt, RY_F64, LENGTH, x, x, &dot));
    check_number(c, "the dot product", dot, n * (n + 1) * (2 * n + 1) / 6);
    CHECK_CALL(c, ry_amax(c->rt, RY_F64, LENGTH, x, &largest, &index));
    check_number(c, "the largest element", largest, n);
    check_number(c, "the largest element's index", (double)index, n - 1);
    check_fused_pass(c, x, n);
}
