/* This back end's methods for products, best first. */
#include "backend/product.h"

extern const ryi_method ryi_cpu_general;

const ryi_method *const ryi_cpu_methods[] = {
    &ryi_cpu_general,
    NULL,
};
