# A program named test_* runs once; one named mpi_* runs under mpirun on 1 to 4 ranks. Scripts run once.
TESTS = $(check_PROGRAMS) $(dist_check_SCRIPTS)
LOG_COMPILER = $(srcdir)/tests/run-one
AM_TESTS_ENVIRONMENT = export TEST_SOURCE_DIR='$(abs_srcdir)' TEST_BUILD_DIR='$(abs_builddir)';
EXTRA_DIST += tests/run-one

check_LTLIBRARIES = tests/libsupport.la
tests_libsupport_la_SOURCES = tests/support/support.c tests/support/support.h
# The default for programs that set no LDADD of their own, which are the tests.
LDADD = tests/libsupport.la lib/libcore.la $(CMOCKA_LIBS)

include tests/base/local.mk
include tests/binding/local.mk
include tests/memory/local.mk
include tests/fft/local.mk
include tests/gemm/local.mk
include tests/reduce/local.mk
include tests/programs/local.mk
