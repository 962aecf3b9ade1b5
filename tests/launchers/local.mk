dist_check_SCRIPTS += tests/launchers/test_slurm
