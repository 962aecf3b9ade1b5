#include "backend/reduce.h"

const ryi_reduce_ops ryi_cuda_reduce = {0};
