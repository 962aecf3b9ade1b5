bin_PROGRAMS += drivers/bench/rankyard-bench
drivers_bench_rankyard_bench_SOURCES = \
	drivers/bench/bench.h drivers/bench/data.c drivers/bench/data.h drivers/bench/floor.c \
	drivers/bench/main.c drivers/bench/progress.c drivers/bench/report.c drivers/bench/timing.c drivers/bench/trial.c \
	drivers/bench/suite_fft.c drivers/bench/suite_gemm.c drivers/bench/suite_init.c \
	drivers/bench/suite_emulated.c drivers/bench/suite_growth.c \
	drivers/bench/suite_reduce.c drivers/bench/suite_fused.c drivers/bench/fused.h \
	drivers/bench/fused_block.c drivers/bench/fused_catalogue.c drivers/bench/fused_cg.c \
	drivers/bench/fused_half.c \
	drivers/bench/suite_dist.c drivers/bench/dist.h drivers/bench/dist_data.c \
	drivers/bench/suite_cyclic.c drivers/bench/cyclic.h drivers/bench/cyclic_data.c \
	drivers/bench/cyclic_scalapack.c \
	drivers/bench/suite_conv.c drivers/bench/convolution.h drivers/bench/conv_data.c \
	drivers/bench/conv_vkfft.c drivers/bench/vkfft_module.h drivers/bench/outer.c drivers/bench/outer.h \
	drivers/bench/operand.c drivers/bench/operand.h drivers/bench/product.c drivers/bench/product.h \
	drivers/bench/reference.c drivers/bench/profiler.c drivers/bench/variants.c drivers/bench/variants.h \
	drivers/bench/vendor.h drivers/bench/vendor_cpu.c drivers/bench/vendor_gpu.c \
	drivers/bench/vendor_cufft.c drivers/bench/vendor_load.c drivers/bench/stripes.c \
	drivers/bench/cases.h drivers/bench/conv_host.c drivers/bench/ranking.c \
	drivers/bench/suite_sweep.c drivers/bench/sweep.h drivers/bench/sweep_draw.c drivers/bench/sweep_fft.c \
	drivers/bench/sweep_gemm.c drivers/bench/sweep_reduce.c
if HAVE_FFTW
drivers_bench_rankyard_bench_SOURCES += drivers/bench/vendor_fftw.c
endif
if HAVE_XSMM
drivers_bench_rankyard_bench_SOURCES += drivers/bench/vendor_xsmm.c
endif
drivers_bench_rankyard_bench_LDADD = lib/librankyard.la $(JANSSON_LIBS) $(XSMM_LIBS) $(CBLAS_LIBS) $(FFTW_LIBS) \
	$(ATOMIC_LIBS)
if HAVE_FFTW_MPI
drivers_bench_rankyard_bench_SOURCES += drivers/bench/dist_fftw.c drivers/bench/conv_fftw.c
drivers_bench_rankyard_bench_LDADD += $(FFTW_MPI_LIBS)
endif
if HAVE_FORTRAN
noinst_LTLIBRARIES += drivers/bench/libcalls.la
drivers_bench_libcalls_la_SOURCES = drivers/bench/calls.f90
drivers/bench/calls.lo: rankyard.mod
drivers_bench_rankyard_bench_LDADD += drivers/bench/libcalls.la lib/librankyard-fortran.la
drivers_bench_rankyard_bench_SOURCES += drivers/bench/fortran.c
else
drivers_bench_rankyard_bench_SOURCES += drivers/bench/fortran_absent.c
endif

# The peers that nvcc builds lie beside librankyard, here and when installed, so that the loader finds all alike.
EXTRA_DIST += drivers/bench/cub.cu drivers/bench/conv_steps.cu drivers/bench/vkfft_module.c
peerdir = $(libdir)
peer_DATA =
CLEANFILES += $(peer_DATA)
build_peer = $(AM_V_GEN)$(MKDIR_P) lib/.libs && $(NVCC) $(NVCCFLAGS) -shared -Xcompiler -fPIC -o $@
if HAVE_CUB
peer_DATA += lib/.libs/librankyard-bench-cub.so lib/.libs/librankyard-bench-steps.so
lib/.libs/librankyard-bench-cub.so: drivers/bench/cub.cu
	$(build_peer) -std=c++17 $(srcdir)/drivers/bench/cub.cu
lib/.libs/librankyard-bench-steps.so: drivers/bench/conv_steps.cu
	$(build_peer) -std=c++17 $(srcdir)/drivers/bench/conv_steps.cu
endif
if HAVE_VKFFT
peer_DATA += lib/.libs/librankyard-bench-vkfft.so
lib/.libs/librankyard-bench-vkfft.so: drivers/bench/vkfft_module.c drivers/bench/vkfft_module.h
	$(build_peer) $(VKFFT_CFLAGS) $(srcdir)/drivers/bench/vkfft_module.c
endif

# A ScaLAPACK program that knows nothing of Rankyard, to be timed with and without the drop-in.
if HAVE_SCALAPACK
noinst_PROGRAMS += drivers/bench/time-scalapack
drivers_bench_time_scalapack_SOURCES = drivers/bench/blacs.h drivers/bench/time_scalapack.c
drivers_bench_time_scalapack_LDADD = $(SCALAPACK_LIBS)
endif
