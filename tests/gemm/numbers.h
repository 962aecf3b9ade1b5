/* The tests' own reading of the element types. A long double holds every value of each. */
#ifndef TEST_GEMM_NUMBERS_H
#define TEST_GEMM_NUMBERS_H

#include "tests/support/support.h"

typedef struct number_type {
    ry_type real, twin; /* The complex twin, if any. */
    int bits;
    int precision; /* Of a floating-point type; 0 for an integer. */
    bool is_signed;
} number_type;

enum { NUMBER_TYPES = 15 };
extern const number_type number_types[NUMBER_TYPES];

/* For a real or a complex type. */
const number_type *number_type_of(ry_type type);
int number_parts(ry_type type);

/* `index` counts parts. */
long double number_get(const number_type *type, const void *start, int64_t index);

/* `value` must be one of the type's. */
void number_put(const number_type *type, void *start, int64_t index, long double value);

/* The type's nearest value: ties go to even, and integers saturate. */
long double number_round(const number_type *type, long double value);

/* An integer modulo 2^64, and the value of the type that has its low bits. */
uint64_t number_word(long double value);
long double number_wrap(const number_type *type, uint64_t word);

#endif
