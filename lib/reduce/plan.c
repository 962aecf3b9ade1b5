/* Creates and destroys reduction plans. */
#include "reduce/plan.h"

#include "base/cache.h"
#include "base/size.h"
#include "base/type.h"
#include "reduce/lexer.h"
#include "runtime/call.h"

#include <inttypes.h>
#include <stdlib.h>

static ry_status check_length(const ry_reduce *plan)
{
    const ryi_program *program = &plan->engine->program;
    RYI_REQUIRE(plan->n >= 0, "config.n is %" PRId64 "; it must not be negative", plan->n);
    RYI_REQUIRE(plan->n % program->site == 0,
                "config.n is %" PRId64 ", which is not a whole number of sites of %d", plan->n,
                program->site);
    for (const ryi_vector *vector = program->vectors; vector < program->vectors + program->vector_count;
         vector++) {
        int64_t pitch, bytes;
        RYI_TRY(ryi_size_multiply(vector->stride, ryi_type(vector->type)->bytes, "config.strides", &pitch));
        RYI_TRY(ryi_size_multiply(plan->n, pitch, "config.n", &bytes));
    }
    return RY_OK;
}

static ry_status build(ry_runtime *rt, const ry_reduce_config *config, int ranks, ry_reduce **made)
{
    RYI_REQUIRE(config->space == RY_DEVICE || config->space == RY_HOST,
                "config.space is %d; use RY_DEVICE or RY_HOST", (int)config->space);
    RYI_NEW(*made, 1);
    ry_reduce *plan = *made;
    plan->rt = rt;
    plan->n = config->n;
    plan->device_results = config->device_results;
    RYI_TRY(ryi_engine_create(ryi_device_for(rt, config->space), config, &plan->engine));
    RYI_TRY(check_length(plan));
    const ryi_program *program = &plan->engine->program;
    plan->needs_host = program->result_count != 0 && (!config->device_results || ranks > 1);
    RYI_NEW(plan->partial, ryi_partial_words(program->layout));
    return ryi_engine_compile(plan->engine, plan->needs_host ? RYI_PARTIAL_TO_HOST : RYI_RESULTS_ON_DEVICE);
}

/* Spaces, comments and letter case do not count. */
static ry_status add_tokens(ryi_key *key, const char *text)
{
    ryi_lexer lexer;
    RYI_TRY(ryi_lexer_start(&lexer, "config", text));
    while (lexer.token.kind != RYI_END) {
        const ryi_text token = ryi_lexer_take(&lexer).text;
        for (int i = 0; i < token.length && *token.start != ';'; i++)
            ryi_key_add(key, &(int){token.start[i] | 0x20}, sizeof(int));
    }
    return RY_OK;
}

/* Ranks may store their vectors differently, but their totals must mean the same. */
static ry_status check_same_totals(const ryi_comm *comm, const char *text, const ryi_program *program)
{
    const ryi_layout layout = program->layout;
    const int shape[] = {layout.sums, layout.extremes, layout.exact, program->result_count, program->site};
    ryi_key key = {0};
    ryi_key_add(&key, shape, sizeof shape);
    RYI_TRY(add_tokens(&key, text));
    int64_t bounds[] = {(int64_t)key.low, ~(int64_t)key.low};
    RYI_TRY(RYI_MPI(MPI_Allreduce, MPI_IN_PLACE, bounds, 2, MPI_INT64_T, MPI_MAX, comm->handle));
    RYI_REQUIRE(bounds[0] == ~bounds[1],
                "the ranks' configurations differ in their program, results, site or mode; "
                "give every rank the same program");
    return RY_OK;
}

static ry_status build_together(ry_runtime *rt, const ry_reduce_config *config, ry_status status,
                                ry_reduce **made)
{
    if (status == RY_OK)
        status = build(rt, config, rt->comm.size, made);
    const ry_status agreed = ryi_comm_agree(&rt->comm, status);
    if (agreed != RY_OK || status != RY_OK)
        return agreed;
    const ryi_program *program = &(*made)->engine->program;
    RYI_TRY(check_same_totals(&rt->comm, config->program, program));
    return rt->comm.size > 1 && program->result_count != 0 ? ryi_comm_open(rt->comm.handle, &(*made)->comm)
                                                           : RY_OK;
}

static void release(ry_reduce *plan)
{
    if (plan == NULL)
        return;
    ryi_reduce_abandon(plan);
    ryi_comm_close(&plan->comm);
    ryi_engine_destroy(plan->engine);
    free(plan->partial);
    free(plan);
}

static ry_status create(ry_runtime *rt, const ry_reduce_config *given, ry_reduce **plan)
{
    ry_reduce_config config = {0};
    ry_reduce *made = NULL;
    ry_status status = ryi_struct_read(&config, sizeof config, given, "config");
    if (status == RY_OK && plan == NULL)
        status = RYI_FAIL(RY_ERR_ARGUMENT, "plan is NULL");
    /* A caller who forgot the initialiser must not wait here for ranks that never come. */
    if (config.local || (given != NULL && given->size == 0 && given->local)) {
        status = status == RY_OK ? build(rt, &config, 1, &made) : status;
    } else if (status == RY_OK || ryi_mpi_is_up()) {
        RYI_TRY(ryi_collective_begin(rt));
        status = build_together(rt, &config, status, &made);
        ryi_collective_end(rt);
    }
    if (status != RY_OK || plan == NULL) {
        release(made);
        return status;
    }
    ryi_runtime_retain(rt);
    *plan = made;
    return RY_OK;
}

ry_status ry_reduce_create(ry_runtime *rt, const ry_reduce_config *config, ry_reduce **plan)
{
    RYI_RETURN_CALL(create(rt, config, plan));
}

int ry_reduce_result_count(const ry_reduce *plan)
{
    return plan != NULL ? plan->engine->program.result_count : 0;
}

void ry_reduce_destroy(ry_reduce *plan)
{
    if (plan == NULL)
        return;
    ry_runtime *rt = plan->rt;
    const ryi_call call = ryi_call_begin(rt, __func__);
    release(plan);
    ryi_call_end(&call, RY_OK);
    ryi_runtime_release(rt);
}
