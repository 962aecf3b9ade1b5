# The Fortran module is built when MPI's wrapper has mpi_f08. Asked for by name, it must have.
AC_DEFUN([RY_FORTRAN_WRAPPER], [
  AC_ARG_ENABLE([fortran], [AS_HELP_STRING([--disable-fortran], [leave out the Fortran module])],
    [], [enable_fortran=auto])
  AC_ARG_VAR([MPIFC], [MPI's Fortran compiler wrapper; overrides FC])
  AS_IF([test -n "$MPIFC"], [FC=$MPIFC])
  AS_IF([test "$enable_fortran" = no], [FC=no])
])

AC_DEFUN([RY_FORTRAN], [
  ry_have_fortran=no
  AS_IF([test -n "$FC" && test "$FC" != no], [
    AC_LANG_PUSH([Fortran])
    AC_FC_SRCEXT([f90], [], [:])
    AC_MSG_CHECKING([whether $FC builds programs that use mpi_f08])
    AC_LINK_IFELSE([AC_LANG_PROGRAM([], [[
      use mpi_f08
      call MPI_Init()]])], [ry_have_fortran=yes])
    AC_MSG_RESULT([$ry_have_fortran])
    AC_LANG_POP([Fortran])])
  AS_IF([test "$enable_fortran,$ry_have_fortran" = yes,no],
    [AC_MSG_ERROR([--enable-fortran needs MPI's Fortran wrapper with the module mpi_f08; set MPIFC])])
  AM_CONDITIONAL([HAVE_FORTRAN], [test $ry_have_fortran = yes])

  AC_SUBST([WARNING_FCFLAGS])
  AS_IF([test "$ac_cv_fc_compiler_gnu" = yes], [
    WARNING_FCFLAGS="-std=f2008 -pedantic -Wall -Wextra -Wimplicit-interface -fimplicit-none"
    AS_IF([test "$enable_werror" = yes], [WARNING_FCFLAGS="$WARNING_FCFLAGS -Werror"])])
])
