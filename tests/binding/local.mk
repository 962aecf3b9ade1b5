check_PROGRAMS += \
	tests/binding/test_launch tests/binding/test_topo tests/binding/test_place tests/binding/test_init \
	tests/binding/mpi_init
dist_check_SCRIPTS += tests/binding/info.sh tests/binding/test_picture tests/binding/test_run tests/binding/test_warnings
EXTRA_DIST += tests/binding/crossed.xml

binding_helpers = tests/binding/helpers.c tests/binding/helpers.h
tests_binding_test_launch_SOURCES = tests/binding/test_launch.c $(binding_helpers)
tests_binding_test_topo_SOURCES = tests/binding/test_topo.c $(binding_helpers)
tests_binding_test_place_SOURCES = tests/binding/test_place.c $(binding_helpers)
tests_binding_test_init_SOURCES = tests/binding/test_init.c $(binding_helpers)
tests_binding_mpi_init_SOURCES = tests/binding/mpi_init.c $(binding_helpers)
