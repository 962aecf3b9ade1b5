dist_check_SCRIPTS += tests/double/test_devices
EXTRA_DIST += tests/double/double.sh tests/double/machine.xml

if HAVE_CUDA
# Nothing links the double, so only a test that calls use_double finds it. -rpath makes libtool build it shared.
check_LTLIBRARIES += tests/double/libcuda.la
tests_double_libcuda_la_SOURCES = tests/double/double.h tests/double/driver.c tests/double/refusals.c \
	tests/double/streams.c
tests_double_libcuda_la_LDFLAGS = -rpath /nowhere -version-info 1

test_helpers += tests/double/probe
tests_double_probe_LDADD = lib/libcore.la
endif
