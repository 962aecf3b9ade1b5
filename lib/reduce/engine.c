/* A program that is parsed and ready on one device. */
#include "reduce/engine.h"

#include "base/size.h"

#include <stdlib.h>

ry_status ryi_engine_create(ryi_device *device, const ry_reduce_config *config, const ryi_block_size *block,
                            ryi_engine **made)
{
    RYI_NEW(*made, 1);
    ryi_engine *engine = *made;
    engine->device = device;
    engine->ops = block != NULL ? device->backend->block_dot : device->backend->reduce;
    return block != NULL ? ryi_program_of_block(config, *block, &engine->program, &engine->names)
                         : ryi_program_parse(config, &engine->program, &engine->names);
}

ry_status ryi_engine_compile(ryi_engine *engine, ryi_pass_options options)
{
    ryi_pass *pass = NULL;
    const ry_status status = engine->ops->create(engine->device, &engine->program, options, &pass);
    engine->ops->destroy(status == RY_OK ? engine->pass : pass);
    if (status == RY_OK) {
        engine->pass = pass;
        engine->options = options;
    }
    return status;
}

void ryi_engine_destroy(void *engine)
{
    if (engine != NULL)
        ((ryi_engine *)engine)->ops->destroy(((ryi_engine *)engine)->pass);
    free(engine);
}
