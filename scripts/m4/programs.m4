# The example in CUDA C++. nvcc finds mpi.h by taking MPI's wrapper for its host compiler.
AC_DEFUN([RY_CUDA_EXAMPLE], [
  ry_have_nvcc=no
  AC_SUBST([CUDART_LIBS], ["-L$ry_cuda_dir/lib64 -lcudart_static -lstdc++ -lrt"])
  AS_IF([test $ry_have_cuda = yes && test "$NVCC" != no], [
    AC_MSG_CHECKING([whether $NVCC builds MPI programs])
    echo '#include <mpi.h>' >conftest.cu
    ry_saved_libs=$LIBS
    LIBS="$CUDART_LIBS -pthread $LIBS"
    AS_IF([$NVCC -ccbin "$CC" -E conftest.cu >/dev/null 2>&AS_MESSAGE_LOG_FD],
      [AC_LINK_IFELSE([AC_LANG_CALL([], [cudaGetLastError])], [ry_have_nvcc=yes])])
    LIBS=$ry_saved_libs
    AC_MSG_RESULT([$ry_have_nvcc])
  ])
  AM_CONDITIONAL([HAVE_NVCC], [test $ry_have_nvcc = yes])
])

# A tarball carries the man pages. A clone makes them from --help, if it can run its programs.
AC_DEFUN([RY_MAN_PAGES], [
  AC_CHECK_PROG([HELP2MAN], [help2man], [help2man])
  AS_IF([test -f "$srcdir/drivers/info/rankyard-info.1" && test ! -e "$srcdir/.git"], [ry_man_pages=yes],
    [test -n "$HELP2MAN" && test "$cross_compiling" != yes], [ry_man_pages="yes (by help2man)"],
    [ry_man_pages="no (a clone needs help2man and a native build)"])
  AM_CONDITIONAL([HAVE_MAN_PAGES], [test "${ry_man_pages%% *}" = yes])
  AM_CONDITIONAL([MAKE_MAN_PAGES], [test "$ry_man_pages" = "yes (by help2man)"])
])
