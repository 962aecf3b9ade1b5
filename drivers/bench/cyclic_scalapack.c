/* The peer of gemm-dist on the CPU: ScaLAPACK's p?gemm, found at run time. */
#include "cyclic.h"

#include <dlfcn.h>

#ifdef OPEN_MPI
#define SONAME_FOR_THIS_MPI "libscalapack-openmpi.so"
#else
#define SONAME_FOR_THIS_MPI "libscalapack-mpich.so"
#endif

static struct {
    void (*get)(int context, int what, int *value);
    void (*grid_init)(int *context, const char *order, int rows, int columns);
    void (*grid_exit)(int context);
    void (*gemm[RY_CF64 + 1])(const char *op_a, const char *op_b, const int *m, const int *n, const int *k,
                              const void *alpha, const void *a, const int *ia, const int *ja,
                              const int *desc_a, const void *b, const int *ib, const int *jb,
                              const int *desc_b, const void *beta, void *c, const int *ic, const int *jc,
                              const int *desc_c);
} scalapack;

static const bench_symbol symbols[] = {{"Cblacs_get", &scalapack.get},
                                       {"Cblacs_gridinit", &scalapack.grid_init},
                                       {"Cblacs_gridexit", &scalapack.grid_exit},
                                       {"psgemm_", &scalapack.gemm[RY_F32]},
                                       {"pdgemm_", &scalapack.gemm[RY_F64]},
                                       {"pcgemm_", &scalapack.gemm[RY_CF32]},
                                       {"pzgemm_", &scalapack.gemm[RY_CF64]},
                                       {0}};

static const void *library_of(const char *symbol)
{
    Dl_info info;
    return dladdr(dlsym(RTLD_DEFAULT, symbol), &info) != 0 ? info.dli_fbase : NULL;
}

const char *cyclic_scalapack_open(void)
{
    if (!bench_load(SONAME_FOR_THIS_MPI, symbols) && !bench_load("libscalapack.so", symbols))
        return "the peer, as neither " SONAME_FOR_THIS_MPI " nor libscalapack.so was found";
    /* The loader gives ScaLAPACK the program's BLAS before its own, so the two share code and threads. */
    if (library_of("dgemm_") != library_of("cblas_dgemm"))
        return "the peer, as ScaLAPACK would call another BLAS than Rankyard does";
    return NULL;
}

int cyclic_scalapack_begin(const int grid[2])
{
    int context;
    scalapack.get(-1, 0, &context);
    scalapack.grid_init(&context, "Row", grid[0], grid[1]);
    return context;
}

typedef struct descriptor {
    int entries[9];
} descriptor;

static descriptor describe(int context, const ry_dist_matrix *matrix, int64_t local_rows)
{
    return (descriptor){{1, context, (int)matrix->extents[0], (int)matrix->extents[1], (int)matrix->block[0],
                         (int)matrix->block[1], 0, 0, local_rows > 0 ? (int)local_rows : 1}};
}

void cyclic_scalapack_run(int context, const ry_dist_gemm_config *config, const cyclic_share *share)
{
    const bench_type *type = &bench_types[config->type];
    const int m = (int)config->m, n = (int)config->n, k = (int)config->k, first = 1;
    const descriptor a = describe(context, &config->a, share->extents[0][0]),
                     b = describe(context, &config->b, share->extents[1][0]),
                     c = describe(context, &config->c, share->extents[2][0]);
    scalapack.gemm[config->type](&config->op_a, &config->op_b, &m, &n, &k, type->one, share->data[0], &first,
                                 &first, a.entries, share->data[1], &first, &first, b.entries, type->zero,
                                 share->data[2], &first, &first, c.entries);
}

void cyclic_scalapack_end(int context)
{
    scalapack.grid_exit(context);
}
