#include "backend/reduce.h"

const ryi_reduce_ops ryi_cpu_reduce = {0};
