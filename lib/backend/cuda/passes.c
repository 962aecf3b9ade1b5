/* What the passes before and after a call of cuBLAS share on the host. */
#include "backend/cuda/passes.h"

#include "backend/general/setup.h"
#include "base/size.h"

#include <stdio.h>

enum { BLOCKS_PER_MULTIPROCESSOR = 8 };

ryi_pass_prelude ryi_pass_specialise(const ryi_product *product, ry_type packed, ry_type sum)
{
    static const char *const names[] = {"A", "B", "C", "D", "ACCUMULATOR", "SCALAR", "PACKED", "SUM"};
    const ry_type types[] = {product->a.type,      product->b.type, product->c.type, product->d.type,
                             product->accumulator, product->scalar, packed,          sum};
    ryi_pass_prelude prelude;
    int used = snprintf(prelude.text, sizeof prelude.text, "#define PACKED_WORD uint%d_t\n",
                        ryi_format_of(packed).bits);
    for (size_t i = 0; i < RYI_COUNT(types); i++) {
        const ryi_format format = ryi_format_of(types[i]);
        used += snprintf(prelude.text + used, sizeof prelude.text - (size_t)used,
                         "#define FORMAT_%s (ryi_format{%d, %d, %d})\n", names[i], format.encoding,
                         format.bits, format.parts);
    }
    return prelude;
}

ry_status ryi_pass_describe(const ryi_product *product, ryi_general *g)
{
    if (product->split_k != RY_SPLIT_K_AUTO || product->split_k_slices != 0)
        return RYI_FAIL(RY_ERR_UNSUPPORTED, "cuBLAS makes its own choice of split_k");
    ryi_product whole = *product;
    whole.split_k = RY_SPLIT_K_NONE;
    return ryi_general_describe(&whole, 1, 1, 1, g);
}

unsigned ryi_pass_blocks(const ryi_cuda *cuda, int64_t m, int64_t n, int64_t batch)
{
    return (unsigned)ryi_min(ryi_ceil_div(m * ryi_ceil_div(n, RYI_PASS_COLUMNS) * batch, RYI_PASS_THREADS),
                             (int64_t)BLOCKS_PER_MULTIPROCESSOR * cuda->multiprocessors);
}
