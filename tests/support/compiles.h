/* Checks a kernel with NVRTC alone, which needs no GPU. */
#ifndef TEST_COMPILES_H
#define TEST_COMPILES_H

#include "backend/cuda/compile.h"
#include "base/options.h"
#include "tests/support/support.h"

#include <cuda.h>
#include <stdlib.h>

static inline void assert_compiles(ryi_source source, int architecture)
{
    ry_options options;
    void *image;
    assert_ok(ryi_options_resolve(NULL, &options));
    assert_ok(ryi_compile(&options, &source, architecture, CUDA_VERSION, &image));
    assert_memory_equal(image, "\177ELF", 4);
    free(image);
    ryi_options_release(&options);
}

#endif
