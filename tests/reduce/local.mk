check_LTLIBRARIES += tests/reduce/liboracle.la
tests_reduce_liboracle_la_SOURCES = tests/reduce/oracle.c tests/reduce/oracle.h
reduce_test_libs = tests/reduce/liboracle.la $(LDADD)

check_PROGRAMS += tests/reduce/mpi_one_line
tests_reduce_mpi_one_line_LDADD = $(reduce_test_libs)
if HAVE_CUDA
check_PROGRAMS += tests/reduce/test_kernels
endif
