dist_check_SCRIPTS += tests/scalapack/test_dropin
EXTRA_DIST += tests/scalapack/products.txt

if HAVE_SCALAPACK
test_helpers += tests/scalapack/grids tests/scalapack/opener
tests_scalapack_grids_SOURCES = tests/scalapack/grids.c
tests_scalapack_grids_LDADD = lib/librankyard-scalapack.la $(SCALAPACK_LIBS)
# The same program as a module, which brings ScaLAPACK in through dlopen.
check_LTLIBRARIES += tests/scalapack/grids_module.la
tests_scalapack_grids_module_la_SOURCES = tests/scalapack/grids.c
tests_scalapack_grids_module_la_CPPFLAGS = $(AM_CPPFLAGS)
tests_scalapack_grids_module_la_LIBADD = $(SCALAPACK_LIBS)
tests_scalapack_grids_module_la_LDFLAGS = -module -rpath /nowhere -avoid-version
tests_scalapack_opener_LDADD =
endif
