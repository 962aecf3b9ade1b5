/* This back end's methods for products, best first. */
#include "backend/product.h"

const ryi_method *const ryi_cuda_methods[] = {
    NULL,
};
