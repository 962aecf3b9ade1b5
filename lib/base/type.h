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
    int steps;    /* The largest integer of a fixed-point type; 0 for floating point. */
} ryi_type_info;

/* Refuses a value that is no floating-point type, naming `argument`. */
ry_status ryi_type_check(ry_type type, const char *argument);

/* The same, but fixed point passes too. */
ry_status ryi_storage_check(ry_type type, const char *argument);

/* For a checked type. */
const ryi_type_info *ryi_type(ry_type type);

#endif
