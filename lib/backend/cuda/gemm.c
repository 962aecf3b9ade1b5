#include "backend/gemm.h"

const ryi_gemm_ops ryi_cuda_gemm = {0};
