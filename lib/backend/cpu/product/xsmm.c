/*
 * Calls libxsmm's generator alone. Its usual entry points start its runtime, which sets OMP_PROC_BIND in the
 * program's environment.
 */
#include "backend/cpu/product/xsmm.h"

#include "backend/cpu/vectors.h"

#include <libxsmm_cpuid.h>
#include <libxsmm_generator.h>
#include <string.h>
#include <sys/mman.h>

/* The limits keep its 32-bit offsets far from overflowing. */
enum {
    KERNEL_BYTES = 1 << 17,
    PAGES_BYTES = 2 * KERNEL_BYTES,
    LONGEST_SIDE = 128,
    MOST_COLUMNS = 256,
    LONGEST_LD = 1 << 16
};

static ryi_xsmm_kernel *generate(const ryi_job *job, int bits, double beta, void *at)
{
    const ryi_product *p = &job->product;
    const bool b_by_columns = p->b.rows.stride == 1;
    const int64_t lda = p->a.columns.stride, ldd = p->d.columns.stride;
    const int64_t ldb = b_by_columns ? p->b.columns.stride : p->b.rows.stride;
    if (ryi_max(lda, ryi_max(ldb, ldd)) > LONGEST_LD || (!b_by_columns && p->b.columns.stride != 1))
        return NULL;
    /* An extent of 1 can come with a short stride, of which libxsmm would complain aloud. */
    if (lda < p->m || ldd < p->m || ldb < (b_by_columns ? p->k : p->n))
        return NULL;
    libxsmm_descriptor_blob blob;
    const libxsmm_gemm_descriptor *descriptor = libxsmm_gemm_descriptor_dinit(
        &blob, job->bytes == sizeof(float) ? LIBXSMM_GEMM_PRECISION_F32 : LIBXSMM_GEMM_PRECISION_F64,
        (int)p->m, (int)p->n, (int)p->k, (int)lda, (int)ldb, (int)ldd, 1, beta,
        b_by_columns ? LIBXSMM_GEMM_FLAG_NONE : LIBXSMM_GEMM_FLAG_TRANS_B, LIBXSMM_GEMM_PREFETCH_NONE);
    if (descriptor == NULL)
        return NULL;
    /* A load that overlaps the last column's wide store waits for it; but AVX2's masks are slow too. */
    const bool is_narrow = p->m * job->bytes <= 32 && ((p->m & (p->m - 1)) == 0 || (p->m == 3 && beta != 0));
    libxsmm_generated_code code = {.generated_code = at,
                                   .buffer_size = KERNEL_BYTES,
                                   .code_type = 2, /* Machine code, not text. */
                                   .arch = bits == 512 && !is_narrow ? LIBXSMM_X86_AVX512_CORE
                                                                     : LIBXSMM_X86_AVX2};
    libxsmm_generator_gemm_kernel(&code, descriptor);
    ryi_xsmm_kernel *kernel = NULL;
    if (code.last_error == 0 && code.code_size != 0)
        memcpy(&kernel, &at, sizeof kernel);
    return kernel;
}

void ryi_xsmm_create(const ryi_job *job, const ryi_device *device, ryi_xsmm *code)
{
    *code = (ryi_xsmm){0};
    const ryi_product *p = &job->product;
    const int bits = ryi_cpu_vector_bits(device);
    if (bits < 256 || job->parts != 1 || p->a.rows.stride != 1 || p->hurried ||
        ryi_max(p->m, p->k) > LONGEST_SIDE || p->n > MOST_COLUMNS)
        return;
    char *pages = mmap(NULL, PAGES_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return;
    *code = (ryi_xsmm){generate(job, bits, 0, pages), generate(job, bits, 1, pages + KERNEL_BYTES), pages};
    if (code->set == NULL || code->add == NULL || mprotect(pages, PAGES_BYTES, PROT_READ | PROT_EXEC) != 0)
        ryi_xsmm_destroy(code);
}

void ryi_xsmm_destroy(ryi_xsmm *code)
{
    if (code->pages != NULL)
        munmap(code->pages, PAGES_BYTES);
    *code = (ryi_xsmm){0};
}
