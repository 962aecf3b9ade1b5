/* This back end's methods for products, best first. */
#include "backend/cpu/product/job.h"

const ryi_method *const ryi_cpu_methods[] = {
    &ryi_cpu_small, &ryi_cpu_tall, &ryi_cpu_tiles, &ryi_cpu_tall_dot, &ryi_cpu_blas, &ryi_cpu_general, NULL,
};
