/* Describes a block dot as a program: two sets of vectors, and a sum for each part of each pair. */
#include "base/error.h"
#include "base/type.h"
#include "reduce/parser.h"

#include <stdio.h>

ry_status ryi_program_of_block(const ry_reduce_config *config, ryi_block_size size, ryi_program *program,
                               ryi_names *names)
{
    RYI_TRY(ryi_type_check(config->type, "config.type"));
    RYI_REQUIRE(
        size.rows > 0 && size.columns > 0 && size.rows <= RY_BLOCK_DOT_MOST_VECTORS - size.columns &&
            size.rows * size.columns <= RY_BLOCK_DOT_MOST_PAIRS,
        "rows is %d and columns is %d; each is at least 1, their sum at most %d and their product at most %d",
        size.rows, size.columns, RY_BLOCK_DOT_MOST_VECTORS, RY_BLOCK_DOT_MOST_PAIRS);
    RYI_REQUIRE(config->program == NULL && config->vectors == NULL && config->scalars == NULL &&
                    config->types == NULL && config->strides == NULL && config->device_scalars == 0,
                "a block dot takes no config.program, vectors, scalars, types, strides or device_scalars");
    program->site = 1;
    program->rows = size.rows;
    program->vector_count = size.rows + size.columns;
    program->result_count = size.rows * size.columns * (ryi_type(config->type)->is_complex ? 2 : 1);
    program->layout = (ryi_layout){.sums = program->result_count, .exact = !config->fast};
    for (int v = 0; v < program->vector_count; v++) {
        program->vectors[v] = (ryi_vector){.type = config->type, .stride = 1, .read = true};
        snprintf(names->vectors[v], sizeof names->vectors[v], "%d", v);
    }
    return RY_OK;
}
