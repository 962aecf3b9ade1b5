/* ry_sum, ry_dot, ry_nrm2 and ry_amax, as cached programs. */
#include "base/size.h"
#include "base/type.h"
#include "reduce/engine.h"
#include "reduce/global.h"
#include "runtime/call.h"
#include "runtime/operands.h"

#include <inttypes.h>

typedef struct recipe {
    const char *program, *vectors;
    int vector_count;
    ryi_layout layout; /* The largest of any type, so that a rank with a bad type can still take part. */
} recipe;

enum { MOST_WORDS = RYI_HEADER_WORDS + 2 * RYI_EXACT_WORDS };

static const recipe SUM = {"s = sum(x)", "x", 1, {2, 0, true}};
static const recipe DOT = {"s = sum(conj(x) * y)", "x, y", 2, {2, 0, true}};
static const recipe NORM = {"s = norm(x)", "x", 1, {2, 0, true}};
static const recipe AMAX = {"m = max(max(abs(x)), 0); i = argmax(abs(x))", "x", 1, {0, 1, true}};

typedef struct request {
    const recipe *recipe;
    ry_type type;
    int64_t n;
    const void *x, *y;
    const char *missing; /* The name of an output that is NULL. */
    double *results;
} request;

typedef struct engine_key {
    const recipe *recipe;
    const ryi_device *device;
    int64_t type;
} engine_key;

/* With nothing to merge or to fetch, the pass itself writes the results. */
static ryi_delivery delivery_on(const ry_runtime *rt, const ryi_device *device)
{
    return rt->comm.size == 1 && device == rt->host ? RYI_RESULTS_ON_DEVICE : RYI_PARTIAL_TO_HOST;
}

static ry_status get_engine(ry_runtime *rt, const request *r, ryi_device *device, ryi_engine **engine)
{
    const engine_key key = {r->recipe, device, r->type};
    *engine = ryi_plan_take(&rt->plans, ryi_engine_destroy, &key, sizeof key);
    if (*engine != NULL)
        return RY_OK;
    const ry_reduce_config config = {
        .program = r->recipe->program, .vectors = r->recipe->vectors, .type = r->type};
    RYI_TRY(ryi_engine_create(device, &config, NULL, engine));
    return ryi_engine_compile(*engine, (ryi_pass_options){.delivery = delivery_on(rt, device)});
}

static ry_status run_engine(ry_runtime *rt, const request *r, const ryi_operands *operands,
                            ryi_engine **engine, int64_t *partial)
{
    RYI_TRY(get_engine(rt, r, operands->device, engine));
    void *const vectors[] = {operands->list[0].pointer, operands->list[1].pointer};
    const ryi_pass_arguments arguments = {
        .n = r->n, .vectors = vectors, .stream = operands->stream, .results = r->results};
    double no_scalars;
    RYI_COUNT_WORK(ryi_engine_work(*engine, r->n));
    RYI_TRY((*engine)->ops->start((*engine)->pass, &arguments));
    if ((*engine)->options.delivery != RYI_PARTIAL_TO_HOST)
        return RY_OK;
    return (*engine)->ops->collect((*engine)->pass, partial, &no_scalars);
}

static ry_status reduce_locally(ry_runtime *rt, const request *r, ryi_engine **engine, int64_t *partial)
{
    int64_t bytes;
    RYI_TRY(ryi_type_check(r->type, "type"));
    RYI_REQUIRE(r->n >= 0, "n is %" PRId64 "; it must not be negative", r->n);
    RYI_REQUIRE(r->missing == NULL, "%s is NULL", r->missing);
    RYI_TRY(ryi_size_multiply(r->n, ryi_type(r->type)->bytes, "n", &bytes));
    /* The engine needs only each part aligned. */
    const ry_type part = ryi_type(r->type)->real;
    ryi_operand list[] = {{.name = "x", .given = r->x, .bytes = (size_t)bytes, .read = true, .type = part},
                          {.name = "y", .given = r->y, .bytes = (size_t)bytes, .read = true, .type = part}};
    ryi_operands operands = {.list = list, .count = r->recipe->vector_count};
    ry_status status = ryi_operands_begin(rt, &operands);
    if (status == RY_OK)
        status = run_engine(rt, r, &operands, engine, partial);
    return ryi_operands_end(&operands, status);
}

static ry_status reduce(ry_runtime *rt, const request *r)
{
    RYI_TRY(ryi_collective_begin(rt));
    ryi_engine *engine = NULL;
    /* Ranks merge the recipe's words, of which an engine may fill only the first. */
    int64_t partial[MOST_WORDS];
    if (rt->comm.size > 1)
        memset(partial, 0, sizeof partial);
    const ry_status prepared = ryi_merge_prepare(&rt->comm, r->recipe->layout, &rt->amax_merger);
    ry_status status = prepared == RY_OK ? reduce_locally(rt, r, &engine, partial) : prepared;
    const bool reusable = status == RY_OK && engine != NULL;
    if (prepared == RY_OK)
        status = ryi_merge_ranks(&rt->comm, &rt->amax_merger, r->recipe->layout, status, partial);
    ryi_collective_end(rt);
    if (!reusable) {
        ryi_engine_destroy(engine);
        return status;
    }
    if (status == RY_OK && engine->options.delivery == RYI_PARTIAL_TO_HOST)
        ryi_program_finish(&engine->program, partial, NULL, r->results);
    const engine_key key = {r->recipe, engine->device, r->type};
    ryi_plan_put(&rt->plans, ryi_engine_destroy, &key, sizeof key, engine);
    return status;
}

ry_status ry_sum(ry_runtime *rt, ry_type type, int64_t n, const void *x, double *result)
{
    RYI_RETURN_CALL(reduce(rt, &(request){&SUM, type, n, x, NULL, result == NULL ? "result" : NULL, result}));
}

ry_status ry_dot(ry_runtime *rt, ry_type type, int64_t n, const void *x, const void *y, double *result)
{
    RYI_RETURN_CALL(reduce(rt, &(request){&DOT, type, n, x, y, result == NULL ? "result" : NULL, result}));
}

ry_status ry_nrm2(ry_runtime *rt, ry_type type, int64_t n, const void *x, double *result)
{
    RYI_RETURN_CALL(
        reduce(rt, &(request){&NORM, type, n, x, NULL, result == NULL ? "result" : NULL, result}));
}

static ry_status amax(ry_runtime *rt, ry_type type, int64_t n, const void *x, double *value, int64_t *index)
{
    const char *missing = value == NULL ? "value" : (index == NULL ? "index" : NULL);
    double results[2] = {0};
    RYI_TRY(reduce(rt, &(request){&AMAX, type, n, x, NULL, missing, results}));
    if (missing == NULL) {
        *value = results[0];
        *index = (int64_t)results[1];
    }
    return RY_OK;
}

ry_status ry_amax(ry_runtime *rt, ry_type type, int64_t n, const void *x, double *value, int64_t *index)
{
    RYI_RETURN_CALL(amax(rt, type, n, x, value, index));
}
