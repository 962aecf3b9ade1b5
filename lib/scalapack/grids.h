/* The process's runtime, and the plans that each BLACS grid keeps. */
#ifndef RYI_SCALAPACK_GRIDS_H
#define RYI_SCALAPACK_GRIDS_H

#include <rankyard.h>

/*
 * Computes a product on the grid of `context`, whose communicator replaces config->comm. If no plan can be
 * made or the arguments are refused, every rank gets the error and C is as it was; any other failure ends
 * the job. Collective.
 */
ry_status ryi_grid_multiply(int context, const ry_dist_gemm_config *config, const ry_dist_gemm_args *args);

/* Counts a product that ScaLAPACK computes, for the summary at MPI_Finalize. */
void ryi_count_handed_back(void);

#endif
