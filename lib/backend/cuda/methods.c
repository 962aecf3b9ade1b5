/* This back end's methods for products, best first. */
#include "backend/cuda/emulation.h"
#include "backend/cuda/passes.h"
#include "backend/cuda/shaped.h"
#include "backend/product.h"

extern const ryi_method ryi_cuda_general;

const ryi_method *const ryi_cuda_methods[] = {
    &ryi_cuda_small,    &ryi_cuda_panels,  &ryi_cuda_tall,
    &ryi_cuda_emulated, &ryi_cuda_direct,  &ryi_cuda_cublas,
    &ryi_cuda_packed,   &ryi_cuda_general, NULL,
};
