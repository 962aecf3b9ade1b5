# shellcheck shell=bash
# Lets Open MPI run a few ranks on any one machine: as root, on fewer cores than ranks, and with no network.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
export OMPI_MCA_btl=self,vader OMPI_MCA_pml=ob1 OMPI_MCA_oob_tcp_if_include=lo
# Containers refuse the system call behind single-copy transfers.
export OMPI_MCA_btl_vader_single_copy_mechanism=none
