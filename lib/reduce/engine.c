/* A program that is parsed and ready on one device. */
#include "reduce/engine.h"

#include "base/size.h"

#include <stdlib.h>

ry_status ryi_engine_create(ryi_device *device, const ry_reduce_config *config, ryi_engine **engine)
{
    RYI_NEW(*engine, 1);
    (*engine)->device = device;
    (*engine)->ops = device->backend->reduce;
    return ryi_program_parse(config, &(*engine)->program, &(*engine)->names);
}

ry_status ryi_engine_compile(ryi_engine *engine, ryi_delivery delivery)
{
    return engine->ops->create(engine->device, &engine->program, delivery, &engine->pass);
}

void ryi_engine_destroy(void *engine)
{
    if (engine != NULL)
        ((ryi_engine *)engine)->ops->destroy(((ryi_engine *)engine)->pass);
    free(engine);
}
