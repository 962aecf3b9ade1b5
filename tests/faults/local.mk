check_PROGRAMS += tests/faults/mpi_faults
tests_faults_mpi_faults_SOURCES = tests/faults/mpi_faults.c tests/faults/injector.c tests/faults/injector.h \
	tests/faults/trial.c tests/faults/trial.h tests/faults/host.c tests/faults/mpi.c tests/faults/gpu.c \
	tests/faults/gpu.h tests/faults/runtime.c tests/faults/reduce.c tests/faults/gemm.c tests/faults/fft.c \
	tests/faults/gemm.h tests/faults/placed.c
if HAVE_CUDA
tests_faults_mpi_faults_SOURCES += tests/faults/dry.c
check_PROGRAMS += tests/faults/mpi_gpu_fault
tests_faults_mpi_gpu_fault_SOURCES = tests/faults/mpi_gpu_fault.c tests/faults/fault_kernel.h
test_helpers += tests/faults/nccl_scenes
endif
# It has a copy of the library, whose calls the linker diverts to every __wrap_ function that the test defines.
tests_faults_mpi_faults_LDADD = tests/libsupport.la lib/libcore.la $(CMOCKA_LIBS)
tests_faults_mpi_faults_LDFLAGS = -export-dynamic \
	$$($(NM) $(tests_faults_mpi_faults_OBJECTS) | $(SED) -n 's/.* T __wrap_/-Wl,--wrap=/p')
if HAVE_SCALAPACK
tests_faults_mpi_faults_SOURCES += tests/faults/dropin.c
tests_faults_mpi_faults_LDADD += $(SCALAPACK_LIBS)
else
tests_faults_mpi_faults_SOURCES += tests/faults/dropin_absent.c
endif

dist_check_SCRIPTS += tests/faults/test_dry tests/faults/test_lost_rank
test_helpers += tests/faults/pretend_team tests/faults/refused_mpi
