#include "backend/fft.h"

const ryi_fft_ops ryi_cuda_fft = {0};
