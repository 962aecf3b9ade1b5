#include "backend/gemm.h"

const ryi_gemm_ops ryi_cpu_gemm = {0};
