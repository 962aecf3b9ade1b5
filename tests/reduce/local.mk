check_LTLIBRARIES += tests/reduce/liboracle.la
tests_reduce_liboracle_la_SOURCES = tests/reduce/oracle.c tests/reduce/oracle.h
reduce_test_libs = tests/reduce/liboracle.la $(LDADD)

check_PROGRAMS += tests/reduce/mpi_one_line tests/reduce/mpi_plans \
	tests/reduce/mpi_random_programs tests/reduce/test_catalogue tests/reduce/test_instruction_sets \
	tests/reduce/test_language tests/reduce/test_long_vectors
tests_reduce_mpi_random_programs_LDADD = $(reduce_test_libs)
tests_reduce_test_catalogue_LDADD = $(reduce_test_libs)
tests_reduce_test_instruction_sets_LDADD = $(reduce_test_libs)
tests_reduce_test_language_LDADD = $(reduce_test_libs)
tests_reduce_test_long_vectors_LDADD = $(reduce_test_libs)
tests_reduce_mpi_one_line_LDADD = $(reduce_test_libs)
tests_reduce_mpi_plans_LDADD = $(reduce_test_libs)
if HAVE_CUDA
check_PROGRAMS += tests/reduce/test_kernels
endif
check_PROGRAMS += tests/reduce/mpi_block_dot tests/reduce/test_tuning
tests_reduce_mpi_block_dot_LDADD = $(reduce_test_libs)
tests_reduce_test_tuning_LDADD = $(reduce_test_libs)
if HAVE_NCCL
check_PROGRAMS += tests/reduce/mpi_graphs
tests_reduce_mpi_graphs_LDADD = $(reduce_test_libs)
endif
