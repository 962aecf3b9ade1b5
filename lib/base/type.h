/* What each element type is. */
#ifndef RYI_TYPE_H
#define RYI_TYPE_H

#include <rankyard/status.h>
#include <rankyard/types.h>

#include <stdbool.h>

typedef struct ryi_type_info {
    const char *name;
    int bytes;
    bool is_complex;
    ry_type real; /* The type of one part. */
} ryi_type_info;

/* Refuses a value that is no type, naming `argument`. */
ry_status ryi_type_check(ry_type type, const char *argument);

/* For a checked type. */
const ryi_type_info *ryi_type(ry_type type);

#endif
