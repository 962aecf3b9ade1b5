if HAVE_FORTRAN
check_PROGRAMS += tests/fortran/mpi_module
tests_fortran_mpi_module_SOURCES = tests/fortran/checks.f90 tests/fortran/services.f90 tests/fortran/transforms.f90 \
	tests/fortran/mpi_module.f90
tests_fortran_mpi_module_LDADD = lib/librankyard-fortran.la
tests/fortran/checks.$(OBJEXT): rankyard.mod
tests/fortran/services.$(OBJEXT) tests/fortran/transforms.$(OBJEXT): tests/fortran/checks.$(OBJEXT)
tests/fortran/mpi_module.$(OBJEXT): tests/fortran/services.$(OBJEXT) tests/fortran/transforms.$(OBJEXT)
CLEANFILES += checks.mod services.mod transforms.mod
dist_check_SCRIPTS += tests/fortran/test_fortran
endif
EXTRA_DIST += tests/fortran/layout.awk
