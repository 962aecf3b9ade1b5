#include "backend/fft.h"

const ryi_fft_ops ryi_cpu_fft = {0};
