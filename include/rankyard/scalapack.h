/* librankyard-scalapack: ScaLAPACK's p?gemm, under names that can stand beside ScaLAPACK's own. */
#ifndef RANKYARD_SCALAPACK_H
#define RANKYARD_SCALAPACK_H

#ifdef __cplusplus
extern "C" {
#endif

/**
 * The arguments of p?gemm, with host arrays. A bad one goes to PB_Cabort, and any other failure ends the job.
 * Collective over the BLACS grid, blocking; one thread per process, as in PBLAS.
 */
typedef void ry_pgemm(const char *op_a, const char *op_b, const int *m, const int *n, const int *k,
                      const void *alpha, const void *a, const int *ia, const int *ja, const int *desc_a,
                      const void *b, const int *ib, const int *jb, const int *desc_b, const void *beta,
                      void *c, const int *ic, const int *jc, const int *desc_c);

/** Rankyard computes these whatever their size. Fortran calls them without the last underscore. */
ry_pgemm ry_psgemm_, ry_pdgemm_, ry_pcgemm_, ry_pzgemm_;

#ifdef __cplusplus
}
#endif

#endif
