bin_PROGRAMS += drivers/bench/rankyard-bench
drivers_bench_rankyard_bench_SOURCES = \
	drivers/bench/bench.h drivers/bench/data.c drivers/bench/data.h drivers/bench/floor.c \
	drivers/bench/main.c drivers/bench/report.c drivers/bench/timing.c drivers/bench/trial.c \
	drivers/bench/suite_fft.c drivers/bench/suite_gemm.c drivers/bench/suite_init.c \
	drivers/bench/suite_reduce.c \
	drivers/bench/vendor.h drivers/bench/vendor_cpu.c drivers/bench/vendor_gpu.c
if HAVE_FFTW
drivers_bench_rankyard_bench_SOURCES += drivers/bench/vendor_fftw.c
endif
drivers_bench_rankyard_bench_LDADD = lib/librankyard.la $(JANSSON_LIBS) $(CBLAS_LIBS) $(FFTW_LIBS)
