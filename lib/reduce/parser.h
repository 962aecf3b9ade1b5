/* Turns a configuration's texts into a checked program. */
#ifndef RYI_REDUCE_PARSER_H
#define RYI_REDUCE_PARSER_H

#include "backend/reduce/program.h"

enum { RYI_LONGEST_NAME = 63 };

/* The operands' names, for messages. They never reach a back end. */
typedef struct ryi_names {
    char vectors[RY_BLOCK_DOT_MOST_VECTORS][RYI_LONGEST_NAME + 1];
    char scalars[RY_REDUCE_MOST_SCALARS][RYI_LONGEST_NAME + 1];
} ryi_names;

/* `program` and `names` start zeroed. */
ry_status ryi_program_parse(const ry_reduce_config *config, ryi_program *program, ryi_names *names);

typedef struct ryi_block_size {
    int rows, columns;
} ryi_block_size;

/* The same for a block dot. */
ry_status ryi_program_of_block(const ry_reduce_config *config, ryi_block_size size, ryi_program *program,
                               ryi_names *names);

#endif
