/* What each element type is. */
#ifndef RYI_TYPE_H
#define RYI_TYPE_H

#include <rankyard/status.h>
#include <rankyard/types.h>

#include <stdbool.h>

/* What one part of an element holds. */
typedef enum ryi_number_class {
    RYI_NO_NUMBER, /* Void and invalid. */
    RYI_UNSIGNED,  /* b1 too. */
    RYI_SIGNED,
    RYI_FLOAT,
    RYI_FIXED
} ryi_number_class;

typedef struct ryi_type_info {
    const char *name, *pretty_name;
    ryi_number_class number;
    int bits;  /* Of the whole element. */
    int bytes; /* bits / 8, so 0 for less than a byte. */
    bool is_complex;
    ry_type real; /* The type of one part. */
    int steps;    /* The largest integer of a fixed-point type; 0 for the others. */
} ryi_type_info;

enum { RYI_TYPE_COUNT = RY_CBF16 + 1 };

/* Refuses all but f32, f64, cf32 and cf64, naming `argument`. */
ry_status ryi_type_check(ry_type type, const char *argument);

/* The same, but fixed point passes too. */
ry_status ryi_storage_check(ry_type type, const char *argument);

extern const ryi_type_info ryi_types[RYI_TYPE_COUNT];

/* A value that is no member of ry_type gets RY_TYPE_INVALID's entry. */
static inline const ryi_type_info *ryi_type(ry_type type)
{
    return &ryi_types[(unsigned)type < RYI_TYPE_COUNT ? type : RY_TYPE_INVALID];
}

#endif
