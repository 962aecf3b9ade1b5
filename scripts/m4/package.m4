# What an installation says about itself, to programs and to other builds.

# The text of ry_build_options. It has a header of its own, so that a new prefix recompiles one file.
AC_DEFUN([RY_BUILD_OPTIONS], [
  AC_SUBST([BUILD_OPTIONS], ["$(printf '%s\n' "cuda=$ry_cuda_version" "nccl=$ry_have_nccl" "fftw=$ry_have_fftw" \
    "libxsmm=$ry_have_xsmm" "compiler=$($CC --version 2>&1 | sed '/./q' | tail -n 1)" "configure=${ac_configure_args# }" |
    sed 's/@<:@\\"?@:>@/\\&/g; s/$/\\n/' | tr -d '\n')"])
  AM_SUBST_NOTMAKE([BUILD_OPTIONS])
  AC_CONFIG_FILES([lib/build_options.h:scripts/package/build_options.h.in])
])

AC_DEFUN([RY_PACKAGE_FILES], [
  AC_ARG_WITH([modulefilesdir],
    [AS_HELP_STRING([--with-modulefilesdir=DIR], [where the modulefile goes (default: DATADIR/modulefiles)])],
    [AS_CASE([$withval], [/*], [], [AC_MSG_ERROR([--with-modulefilesdir needs an absolute directory])])],
    [with_modulefilesdir='${datadir}/modulefiles'])
  AC_SUBST([modulefilesdir], [$with_modulefilesdir])
  AC_SUBST([PRIVATE_LIBS], ["$HWLOC_LIBS $XXHASH_LIBS $JANSSON_LIBS $XSMM_LIBS $CBLAS_LIBS $FFTW_LIBS $OPENMP_CFLAGS -pthread $LIBS"])
  AC_SUBST([enable_static])
  AC_SUBST([ry_have_fortran])
  AM_CONDITIONAL([BUILD_STATIC], [test "$enable_static" = yes])
  AC_CONFIG_FILES([rankyard.pc:scripts/package/rankyard.pc.in
    rankyard-static.pc:scripts/package/rankyard-static.pc.in
    RankyardConfig.cmake:scripts/package/RankyardConfig.cmake.in
    RankyardConfigVersion.cmake:scripts/package/RankyardConfigVersion.cmake.in
    modulefile/]AC_PACKAGE_VERSION[:scripts/package/modulefile.in])
])
