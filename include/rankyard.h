/* Rankyard: one call gives each MPI rank its GPU, its cores, and FFT, GEMM and reduction services. */
#ifndef RANKYARD_H
#define RANKYARD_H

#include "rankyard/box.h"
#include "rankyard/conv.h"
#include "rankyard/fft.h"
#include "rankyard/fft_plan.h"
#include "rankyard/gemm.h"
#include "rankyard/gemm_dist.h"
#include "rankyard/gemm_plan.h"
#include "rankyard/gemm_stripes.h"
#include "rankyard/memory.h"
#include "rankyard/options.h"
#include "rankyard/placement.h"
#include "rankyard/reduce.h"
#include "rankyard/runtime.h"
#include "rankyard/status.h"
#include "rankyard/sync.h"
#include "rankyard/type_utils.h"
#include "rankyard/types.h"
#include "rankyard/version.h"

#endif
