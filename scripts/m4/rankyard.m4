# The checks for Rankyard's dependencies. An optional one that was asked for by name must be found.

# RY_TRY_LIBRARY(PREFIX, HEADER, FUNCTIONS, IF-NOT)
# Links the space-separated FUNCTIONS with PREFIX_CFLAGS and PREFIX_LIBS.
AC_DEFUN([RY_TRY_LIBRARY], [
  ry_saved_cppflags=$CPPFLAGS ry_saved_libs=$LIBS
  CPPFLAGS="$CPPFLAGS $$1_CFLAGS" LIBS="$$1_LIBS $OPENMP_CFLAGS $LIBS"
  AC_MSG_CHECKING([for $2 with $$1_LIBS])
  AC_LINK_IFELSE(
    [AC_LANG_PROGRAM([[#include <$2>]],
      [m4_foreach_w([name], [$3], [void (*volatile use_[]name)(void) = (void (*)(void))name;])])],
    [ry_linked=yes], [ry_linked=no])
  AC_MSG_RESULT([$ry_linked])
  CPPFLAGS=$ry_saved_cppflags LIBS=$ry_saved_libs
  AS_IF([test $ry_linked = no], [$4])
])

AC_DEFUN([RY_MPI], [
  AC_MSG_CHECKING([whether $CC builds MPI-3 programs])
  AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <mpi.h>]], [[
      MPI_Comm node;
      return MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);]])],
    [AC_MSG_RESULT([yes])],
    [AC_MSG_RESULT([no])
     AC_MSG_ERROR([$CC does not build MPI-3 programs; install an MPI, or name its wrapper with MPICC=])])
])

AC_DEFUN([RY_CBLAS], [
  PKG_CHECK_MODULES([CBLAS], [openblas], [], [CBLAS_LIBS=${CBLAS_LIBS:--lblas}])
  RY_TRY_LIBRARY([CBLAS], [cblas.h], [cblas_zgemm],
    [AC_MSG_ERROR([no CBLAS was found; install OpenBLAS, or set CBLAS_CFLAGS and CBLAS_LIBS])])
])

AC_DEFUN([RY_FFTW], [
  AC_ARG_WITH([fftw], [AS_HELP_STRING([--without-fftw], [leave out FFTW, which is GPL, and FFTs on the CPU])])
  ry_have_fftw=no ry_fftw_summary="no (--without-fftw)"
  AS_IF([test "$with_fftw" != no], [
    ry_fftw_given=$FFTW_LIBS
    PKG_CHECK_MODULES([FFTW], [fftw3 fftw3f], [], [FFTW_LIBS="-lfftw3 -lfftw3f"])
    FFTW_LIBS=${ry_fftw_given:-"-lfftw3_omp -lfftw3f_omp $FFTW_LIBS"}
    RY_TRY_LIBRARY([FFTW], [fftw3.h], [fftw_plan_with_nthreads fftwf_plan_with_nthreads],
      [AC_MSG_ERROR([FFTW with threads was not found in both precisions; install it,
set FFTW_CFLAGS and FFTW_LIBS, or configure --without-fftw])])
    AC_DEFINE([HAVE_FFTW], [1], [The CPU back end has FFTs.])
    ry_have_fftw=yes ry_fftw_summary=$FFTW_LIBS
  ], [FFTW_CFLAGS= FFTW_LIBS=])
  AM_CONDITIONAL([HAVE_FFTW], [test "$with_fftw" != no])
])

# FFTW-MPI is a peer in the benchmark.
AC_DEFUN([RY_FFTW_MPI], [
  AC_ARG_VAR([FFTW_MPI_LIBS], [linker flags for the benchmark's FFTW-MPI peer (default: -lfftw3_mpi; no leaves it out)])
  : "${FFTW_MPI_LIBS:=-lfftw3_mpi}"
  ry_have_fftw_mpi=no
  AS_IF([test "$with_fftw" != no && test "$FFTW_MPI_LIBS" != no], [
    ry_saved_cppflags=$CPPFLAGS ry_saved_libs=$LIBS
    CPPFLAGS="$CPPFLAGS $FFTW_CFLAGS" LIBS="$FFTW_MPI_LIBS $FFTW_LIBS $OPENMP_CFLAGS $LIBS"
    AC_MSG_CHECKING([for FFTW-MPI, built for this MPI])
    # One that was built for another MPI links too, and brings that MPI with it.
    AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <fftw3-mpi.h>]], [[MPI_Init(0, 0); fftw_mpi_init();]])],
      [test "$(ldd ./conftest$EXEEXT | grep -Ec 'libmpi(ch)?\.so')" -gt 1 || ry_have_fftw_mpi=yes])
    AC_MSG_RESULT([$ry_have_fftw_mpi])
    CPPFLAGS=$ry_saved_cppflags LIBS=$ry_saved_libs
  ])
  AS_IF([test $ry_have_fftw_mpi = yes], [AC_DEFINE([HAVE_FFTW_MPI], [1], [The benchmark has FFTW-MPI as a peer.])])
  AM_CONDITIONAL([HAVE_FFTW_MPI], [test $ry_have_fftw_mpi = yes])
])

# librankyard-scalapack itself builds without ScaLAPACK.
AC_DEFUN([RY_SCALAPACK], [
  AC_ARG_VAR([SCALAPACK_LIBS], [linker flags for the programs that test and time the drop-in (default: -lscalapack-openmpi)])
  : "${SCALAPACK_LIBS:=-lscalapack-openmpi}"
  ry_have_scalapack=no ry_saved_libs=$LIBS
  LIBS="$SCALAPACK_LIBS $LIBS"
  AC_MSG_CHECKING([for ScaLAPACK, built for this MPI])
  AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <mpi.h>
    void Cblacs_exit(int);]], [[MPI_Init(0, 0); Cblacs_exit(0);]])],
    [test "$(ldd ./conftest$EXEEXT | grep -Ec 'libmpi(ch)?\.so')" -gt 1 || ry_have_scalapack=yes])
  AC_MSG_RESULT([$ry_have_scalapack])
  LIBS=$ry_saved_libs
  AM_CONDITIONAL([HAVE_SCALAPACK], [test $ry_have_scalapack = yes])
])

# Only the toolkit's headers are needed: its libraries are opened at run time.
AC_DEFUN([RY_CUDA], [
  AC_ARG_WITH([cuda], [AS_HELP_STRING([--with-cuda@<:@=DIR@:>@],
    [the CUDA Toolkit (default: $CUDA_HOME, beside nvcc, or /usr/local/cuda, when found)])])
  AC_ARG_VAR([CUDA_HOME], [the CUDA Toolkit's directory])
  AC_PATH_PROG([ry_nvcc], [nvcc], [/usr/local/cuda/bin/nvcc])
  AS_CASE([$with_cuda], [yes | no | ""], [ry_cuda_dir=${CUDA_HOME:-${ry_nvcc%/bin/nvcc}}], [ry_cuda_dir=$with_cuda])
  ry_have_cuda=no
  ry_have_nccl=no
  ry_cuda_version=no
  ry_cuda_summary="no (--without-cuda)"
  AS_IF([test "$with_cuda" != no], [
    # Naming /usr/include again would upset the order of the compiler's own directories.
    AS_IF([test "$ry_cuda_dir" != /usr], [CUDA_CFLAGS="-isystem $ry_cuda_dir/include"])
    ry_saved_cppflags=$CPPFLAGS
    CPPFLAGS="$CPPFLAGS $CUDA_CFLAGS"
    AC_MSG_CHECKING([for the headers of CUDA 12 or newer in $ry_cuda_dir])
    AC_COMPILE_IFELSE([AC_LANG_PROGRAM([[
        #include <cuda.h>
        #include <cublasLt.h>
        #include <cufft.h>
        #include <nvrtc.h>
        #if CUDA_VERSION < 12000
        #error too old
        #endif]])], [test ! -f "$ry_cuda_dir/include/cuda.h" || ry_have_cuda=yes])
    AC_MSG_RESULT([$ry_have_cuda])
    AS_IF([test $ry_have_cuda = yes], [AC_CHECK_HEADER([nccl.h], [ry_have_nccl=yes])])
    AS_IF([test $ry_have_cuda = yes], [
      AC_COMPUTE_INT([ry_cuda_number], [CUDA_VERSION], [#include <cuda.h>])
      ry_cuda_version=$((ry_cuda_number / 1000)).$((ry_cuda_number % 1000 / 10))])
    AC_CHECK_DECL([cuGraphConditionalHandleCreate], [ry_have_branches=yes], [], [[#include <cuda.h>]])
    CPPFLAGS=$ry_saved_cppflags
    ry_cuda_summary="no (no CUDA 12 or newer in $ry_cuda_dir; see --with-cuda)"
    AS_IF([test $ry_have_cuda = no && test -n "$with_cuda"],
      [AC_MSG_ERROR([$ry_cuda_dir has no headers of CUDA 12 or newer with cuBLAS, cuFFT and NVRTC])])
  ])
  AS_IF([test $ry_have_cuda = yes], [
    AC_DEFINE([HAVE_CUDA], [1], [The CUDA back end is built.])
    ry_cuda_summary="yes ($ry_cuda_version in $ry_cuda_dir)"
  ], [CUDA_CFLAGS=])
  ry_cuda_libdir=$ry_cuda_dir/lib64
  test -d "$ry_cuda_libdir" || ry_cuda_libdir=$ry_cuda_dir/lib
  AC_DEFINE_UNQUOTED([CUDA_LIBRARY_DIR], ["$ry_cuda_libdir"], [Searched for CUDA's libraries last.])
  AC_SUBST([CUDA_CFLAGS])
  AM_CONDITIONAL([HAVE_NCCL], [test $ry_have_nccl = yes])
  AM_CONDITIONAL([HAVE_CUDA_BRANCHES], [test "$ry_have_branches" = yes])
  AM_CONDITIONAL([HAVE_CUDA], [test $ry_have_cuda = yes])
])

# nvcc compiles only the benchmark's peers: CUB, the steps of cuFFT's convolution, and VkFFT.
AC_DEFUN([RY_CUB], [
  AC_ARG_VAR([NVCC], [the compiler of the benchmark's GPU peers (default: the toolkit's nvcc; no leaves them out)])
  AC_ARG_VAR([NVCCFLAGS], [its flags (default: native code for sm_80 and sm_90)])
  : "${NVCC:=$ry_cuda_dir/bin/nvcc}"
  : "${NVCCFLAGS:=-O2 -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90}"
  ry_have_cub=no
  AS_IF([test $ry_have_cuda = yes && test "$NVCC" != no], [
    AC_MSG_CHECKING([for CUB with $NVCC])
    echo '#include <cub/version.cuh>' >conftest.cu
    AS_IF([$NVCC -E conftest.cu >/dev/null 2>&AS_MESSAGE_LOG_FD], [ry_have_cub=yes])
    AC_MSG_RESULT([$ry_have_cub])
  ])
  AM_CONDITIONAL([HAVE_CUB], [test $ry_have_cub = yes])
])

# Version 1.3 is left out: 1.3.4 misplaces a 3-D convolution's multiplier, and can crash as it plans.
AC_DEFUN([RY_VKFFT], [
  AC_ARG_VAR([VKFFT_CFLAGS], [flags that find vkFFT.h, a peer in the benchmark, such as -IDIR])
  ry_have_vkfft=no
  AS_IF([test $ry_have_cub = yes], [
    AC_MSG_CHECKING([for VkFFT 1.2])
    printf '%s\n' '#include <vkFFT.h>' '#ifdef VKFFT_MAX_FFT_DIMENSIONS' '#error 1.3' '#endif' >conftest.c
    AS_IF([$NVCC -E -DVKFFT_BACKEND=1 $VKFFT_CFLAGS conftest.c >/dev/null 2>&AS_MESSAGE_LOG_FD], [ry_have_vkfft=yes])
    AC_MSG_RESULT([$ry_have_vkfft])
  ])
  AM_CONDITIONAL([HAVE_VKFFT], [test $ry_have_vkfft = yes])
])

AC_DEFUN([RY_XSMM], [
  AC_ARG_WITH([libxsmm], [AS_HELP_STRING([--without-libxsmm], [do not use libxsmm 1.x for batches of small matrices])])
  ry_have_xsmm=no
  AS_IF([test "$with_libxsmm" != no],
    [PKG_CHECK_MODULES([XSMM], [libxsmm >= 1.16 libxsmm <= 1.17.0], [ry_have_xsmm=yes], [:])])
  AS_CASE([$ry_have_xsmm/$with_libxsmm],
    [yes/*], [AC_DEFINE([HAVE_XSMM], [1], [The benchmark has libxsmm as a peer.])],
    [no/yes], [AC_MSG_ERROR([libxsmm 1.16 or 1.17 was not found])])
  AM_CONDITIONAL([HAVE_XSMM], [test $ry_have_xsmm = yes])
])

AC_DEFUN([RY_CMOCKA], [
  AC_ARG_WITH([cmocka], [AS_HELP_STRING([--with-cmocka], [require cmocka and MPFR, which make check needs])])
  ry_have_cmocka=no
  AS_IF([test "$with_cmocka" != no], [PKG_CHECK_MODULES([CMOCKA], [cmocka mpfr], [ry_have_cmocka=yes], [:])])
  AS_CASE([$ry_have_cmocka/$with_cmocka],
    [yes/*], [ry_cmocka_summary=yes],
    [no/yes], [AC_MSG_ERROR([cmocka or MPFR was not found])],
    [ry_cmocka_summary="no (make check needs cmocka and MPFR)"])
  AM_CONDITIONAL([HAVE_CMOCKA], [test $ry_have_cmocka = yes])
])

# clang merges OpenMP reductions of long double, which the benchmark's checks use, through libatomic.
AC_DEFUN([RY_ATOMIC], [
  ry_saved_cflags=$CFLAGS
  CFLAGS="$CFLAGS $OPENMP_CFLAGS"
  AC_LINK_IFELSE([AC_LANG_PROGRAM([], [[
      long double sum = 0;
      #pragma omp parallel reduction(+ : sum)
      sum += 1;
      return sum < 1;]])], [], [ATOMIC_LIBS=-latomic])
  CFLAGS=$ry_saved_cflags
  AC_SUBST([ATOMIC_LIBS])
])
