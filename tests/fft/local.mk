check_LTLIBRARIES += tests/fft/liboracle.la
tests_fft_liboracle_la_SOURCES = tests/fft/oracle.c tests/fft/oracle.h
fft_test_libs = tests/fft/liboracle.la $(LDADD)

check_PROGRAMS += tests/fft/test_local tests/fft/test_route tests/fft/mpi_exchange tests/fft/mpi_distributed
tests_fft_test_local_LDADD = $(fft_test_libs)
tests_fft_test_route_LDADD = $(fft_test_libs)
tests_fft_mpi_exchange_LDADD = $(fft_test_libs)
tests_fft_mpi_distributed_SOURCES = tests/fft/mpi_distributed.c tests/fft/dist_check.c tests/fft/dist_check.h
tests_fft_mpi_distributed_LDADD = $(fft_test_libs)
tests_fft_liboracle_la_SOURCES += tests/fft/plan_check.c tests/fft/plan_check.h
check_PROGRAMS += tests/fft/test_plans
tests_fft_test_plans_LDADD = $(fft_test_libs)
tests_fft_liboracle_la_SOURCES += tests/fft/spectral_check.c tests/fft/spectral_check.h tests/fft/spectral_specs.c
check_PROGRAMS += tests/fft/test_spectral tests/fft/test_spectral_transforms tests/fft/test_spectral_convolutions \
	tests/fft/test_spectral_sizes
tests_fft_test_spectral_LDADD = $(fft_test_libs)
tests_fft_test_spectral_transforms_LDADD = $(fft_test_libs)
tests_fft_test_spectral_convolutions_LDADD = $(fft_test_libs)
tests_fft_test_spectral_sizes_LDADD = $(fft_test_libs)
tests_fft_liboracle_la_SOURCES += tests/fft/conv_cases.c tests/fft/conv_check.c tests/fft/conv_check.h \
	tests/fft/conv_refusals.c tests/fft/conv_values.h
check_PROGRAMS += tests/fft/test_conv tests/fft/mpi_conv
tests_fft_test_conv_LDADD = $(fft_test_libs)
tests_fft_mpi_conv_LDADD = $(fft_test_libs)
if HAVE_FFTW
check_PROGRAMS += tests/fft/test_fftw tests/fft/test_host_choice tests/fft/test_spectral_host
tests_fft_test_host_choice_LDADD = $(fft_test_libs)
tests_fft_test_spectral_host_LDADD = $(fft_test_libs)
tests_fft_test_fftw_LDADD = $(fft_test_libs)
endif
if HAVE_CUDA
check_PROGRAMS += tests/fft/test_pack_kernel tests/fft/test_plan_streams
tests_fft_test_plan_streams_LDADD = $(fft_test_libs)
check_PROGRAMS += tests/fft/test_ipc_lifetime tests/fft/test_spectral_source
tests_fft_test_spectral_source_LDADD = $(fft_test_libs)
endif
dist_check_SCRIPTS += tests/fft/test_examples tests/fft/test_poisson tests/fft/test_taylor_green
