AC_INIT([Rankyard], [0.1.0], [], [rankyard])
AC_CONFIG_AUX_DIR([scripts/aux])
AC_CONFIG_MACRO_DIR([scripts/m4])
AC_CONFIG_HEADERS([lib/config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects -Wall tar-ustar])
AM_SILENT_RULES([yes])
AC_PROG_CC([mpicc])
AC_USE_SYSTEM_EXTENSIONS
AM_PROG_AR
LT_INIT([disable-static])
AC_OPENMP
AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([sqrt], [m])
PKG_CHECK_MODULES([HWLOC], [hwloc >= 2.0])
PKG_CHECK_MODULES([XXHASH], [libxxhash >= 0.8])
PKG_CHECK_MODULES([JANSSON], [jansson])
PKG_CHECK_MODULES([CBLAS], [openblas])
PKG_CHECK_MODULES([FFTW], [fftw3 fftw3f])
FFTW_LIBS="-lfftw3_omp -lfftw3f_omp $FFTW_LIBS"
PKG_CHECK_MODULES([CMOCKA], [cmocka])
AC_DEFINE([HAVE_CUDA], [1], [The CUDA back end is built.])
AC_DEFINE([CUDA_LIBRARY_DIR], ["/usr/local/cuda/lib64"], [Where the toolkit's libraries were found.])
AC_SUBST([CUDA_CFLAGS], ["-isystem /usr/local/cuda/include"])
AC_SUBST([WARNING_CFLAGS], ["-Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Werror"])
AM_CONDITIONAL([HAVE_CUDA], [true])
AM_CONDITIONAL([HAVE_FFTW], [true])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
