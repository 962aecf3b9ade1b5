/* Creates and destroys reduction plans. */
#include "reduce/plan.h"

#include "base/size.h"
#include "base/type.h"
#include "reduce/global.h"
#include "reduce/lexer.h"
#include "runtime/call.h"
#include "runtime/public_plan.h"
#include "runtime/team.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static ry_status check_length(const ry_reduce *plan)
{
    const ryi_program *program = &plan->engine->program;
    RYI_REQUIRE(plan->n >= 0, "config.n is %" PRId64 "; it must not be negative", plan->n);
    RYI_REQUIRE(plan->n % program->site == 0,
                "config.n is %" PRId64 ", which is not a whole number of sites of %d", plan->n,
                program->site);
    for (int v = 0; v < program->vector_count; v++) {
        const ryi_vector *vector = &program->vectors[v];
        int64_t pitch, bytes;
        RYI_TRY(ryi_size_multiply(vector->stride, ryi_type(vector->type)->bytes, "config.strides", &pitch));
        RYI_TRY(ryi_size_multiply(plan->n, pitch, "config.n", &bytes));
    }
    return RY_OK;
}

/* Spaces, comments and letter case do not count, nor does how a rank stores its vectors. */
static ry_status hash_meaning(const char *text, const ryi_program *program, ryi_key *key)
{
    const ryi_layout layout = program->layout;
    const int columns = program->rows != 0 ? program->vector_count - program->rows : 0;
    const int shape[] = {layout.sums,   layout.extremes, layout.exact, program->result_count,
                         program->site, program->rows,   columns};
    ryi_key_add(key, shape, sizeof shape);
    ryi_lexer lexer;
    RYI_TRY(ryi_lexer_start(&lexer, "config.program", text != NULL ? text : ""));
    while (lexer.token.kind != RYI_END) {
        const ryi_text token = ryi_lexer_take(&lexer).text;
        for (int i = 0; i < token.length && *token.start != ';'; i++)
            ryi_key_add(key, &(int){token.start[i] | 0x20}, sizeof(int));
    }
    return RY_OK;
}

static ry_status describe(ry_runtime *rt, const ry_reduce_config *config, const ryi_block_size *block,
                          ry_reduce **made)
{
    RYI_REQUIRE(config->space == RY_DEVICE || config->space == RY_HOST,
                "config.space is %d; use RY_DEVICE or RY_HOST", (int)config->space);
    RYI_NEW(*made, 1);
    ry_reduce *plan = *made;
    plan->rt = rt;
    plan->n = config->n;
    plan->device_results = config->device_results;
    RYI_TRY(ryi_engine_create(ryi_device_for(rt, config->space), config, block, &plan->engine));
    RYI_TRY(check_length(plan));
    const ryi_program *program = &plan->engine->program;
    RYI_NEW(plan->partial, ryi_partial_words(program->layout));
    RYI_NEW(plan->results, program->result_count + 1);
    return hash_meaning(config->program, program, &plan->meaning);
}

ry_status ryi_reduce_compile(ry_reduce *plan, ryi_pass_options options)
{
    const ryi_engine *engine = plan->engine;
    char pass[RYI_PASS_TEXT_BYTES];
    RYI_TRY(ryi_engine_compile(plan->engine, options));
    engine->ops->describe(engine->pass, pass);
    snprintf(plan->description, sizeof plan->description, "%s; %s; %s",
             engine->program.layout.exact ? "exact" : "fast", pass,
             options.team != NULL ? "merged by NCCL" : (plan->comm.size > 1 ? "merged by MPI" : "local"));
    return RY_OK;
}

static ry_status prepare(ry_reduce *plan, ryi_team *team)
{
    const ryi_tune_key key = ryi_reduce_tune_key(plan);
    ryi_pass_options options = {RYI_RESULTS_ON_DEVICE, team, ryi_tune_recall(plan->engine->device, &key)};
    const bool leaves_gpu = !plan->device_results && ryi_device_is_gpu(plan->engine->device);
    if (team != NULL)
        options.delivery = RYI_RESULTS_OF_TEAM;
    else if (plan->engine->program.result_count != 0 && (leaves_gpu || plan->comm.size > 1))
        options.delivery = RYI_PARTIAL_TO_HOST;
    return ryi_reduce_compile(plan, options);
}

static ry_status check_same_meaning(const ryi_comm *comm, ryi_key meaning)
{
    int64_t bounds[] = {(int64_t)meaning.low, ~(int64_t)meaning.low};
    RYI_TRY(RYI_TOGETHER(comm, MPI_Allreduce, MPI_IN_PLACE, bounds, 2, MPI_INT64_T, MPI_MAX));
    RYI_REQUIRE(bounds[0] == ~bounds[1],
                "the ranks' configurations differ in their program, results, site or mode; "
                "give every rank the same program");
    return RY_OK;
}

static ry_status prepare_together(ry_runtime *rt, ry_status status, ry_reduce *plan)
{
    const ry_status agreed = ryi_comm_agree(&rt->comm, status);
    if (agreed != RY_OK || status != RY_OK)
        return agreed;
    RYI_TRY(check_same_meaning(&rt->comm, plan->meaning));
    ryi_team *team = NULL;
    if (rt->comm.size > 1 && plan->engine->program.result_count != 0) {
        RYI_TRY(ryi_runtime_team(rt, plan->device_results && ryi_device_is_gpu(plan->engine->device), &team));
        if (team == NULL)
            RYI_TRY(ryi_comm_open(rt->comm.handle, &plan->comm));
        RYI_TRY(ryi_merge_prepare(&plan->comm, plan->engine->program.layout, &plan->merger));
    }
    return ryi_comm_agree(&rt->comm, prepare(plan, team));
}

static void release(void *made)
{
    ry_reduce *plan = made;
    ryi_reduce_abandon(plan);
    ryi_merger_close(&plan->merger);
    ryi_comm_close(&plan->comm);
    ryi_engine_destroy(plan->engine);
    free(plan->partial);
    free(plan->results);
    free(plan);
}

static ry_status create(ry_runtime *rt, const ry_reduce_config *given, const ryi_block_size *block,
                        ry_reduce **plan)
{
    ry_reduce_config config = {0};
    ry_reduce *made = NULL;
    ry_status status = ryi_struct_read(&config, sizeof config, given, "config");
    if (status == RY_OK)
        status =
            plan != NULL ? describe(rt, &config, block, &made) : RYI_FAIL(RY_ERR_ARGUMENT, "plan is NULL");
    /* A caller who forgot the initialiser must not wait here for ranks that never come. */
    if (config.local || (given != NULL && given->size == 0 && given->local)) {
        status = status == RY_OK ? prepare(made, NULL) : status;
    } else if (status == RY_OK || ryi_mpi_is_up()) {
        const ry_status begun = ryi_collective_begin(rt);
        status = begun == RY_OK ? prepare_together(rt, status, made) : begun;
        if (begun == RY_OK)
            ryi_collective_end(rt);
    }
    return ryi_plan_hand_over(rt, status, made, release, plan);
}

ry_status ry_reduce_create(ry_runtime *rt, const ry_reduce_config *config, ry_reduce **plan)
{
    RYI_RETURN_CALL(create(rt, config, NULL, plan));
}

ry_status ry_block_dot_create(ry_runtime *rt, const ry_reduce_config *config, int rows, int columns,
                              ry_reduce **plan)
{
    RYI_RETURN_CALL(create(rt, config, &(ryi_block_size){rows, columns}, plan));
}

int ry_reduce_result_count(const ry_reduce *plan)
{
    return plan != NULL ? plan->engine->program.result_count : 0;
}

const char *ry_reduce_describe(const ry_reduce *plan)
{
    return plan != NULL ? plan->description : "";
}

void ry_reduce_destroy(ry_reduce *plan)
{
    RYI_DESTROY_PLAN(plan, plan->rt, release);
}
