/* What the methods with their own kernels for the four BLAS types share. */
#include "backend/cuda/shaped.h"

#include "base/error.h"
#include "base/type.h"

ry_status ryi_shaped_check(const ryi_product *product, ry_split_k split)
{
    const ryi_matrix *const matrices[] = {&product->a, &product->b, &product->c, &product->d};
    const ry_type type = product->d.type;
    for (int i = 0; i < 4; i++)
        if (!ryi_matrix_is_plain(matrices[i]) || matrices[i]->type != type)
            return RYI_FAIL(RY_ERR_UNSUPPORTED, "it takes column- and row-major matrices, all of one type");
    if (product->accumulator != type || product->scalar != type)
        return RYI_FAIL(RY_ERR_UNSUPPORTED, "it takes an accumulator and scalars of the matrices' type");
    if (product->k == 0)
        return RYI_FAIL(RY_ERR_UNSUPPORTED, "k is 0");
    if ((product->split_k != RY_SPLIT_K_AUTO && product->split_k != split) || product->split_k_slices > 1)
        return RYI_FAIL(RY_ERR_UNSUPPORTED, "it cannot split k as asked");
    return RY_OK;
}

bool ryi_shaped_repays(const ryi_product *p)
{
    const double m = (double)p->m, n = (double)p->n, k = (double)p->k;
    return !p->hurried || (m * k + k * n + m * n) * ryi_type(p->d.type)->bytes >= 0x1p28;
}

ryi_gemm_launch ryi_shaped_launch(const ryi_product *product, const ryi_product_arguments *arguments)
{
    ryi_gemm_launch launch = {arguments->a,         arguments->b,
                              arguments->c,         arguments->d,
                              arguments->workspace, .on_device = {arguments->alpha, arguments->beta}};
    for (int i = 0; i < 2 && !product->device_scalars; i++)
        memcpy(launch.on_host[i], launch.on_device[i], (size_t)ryi_type(product->scalar)->bytes);
    return launch;
}
