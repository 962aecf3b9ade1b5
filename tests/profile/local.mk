check_PROGRAMS += tests/profile/mpi_profile
tests_profile_mpi_profile_LDADD = $(LDADD) $(JANSSON_LIBS)
dist_check_SCRIPTS += tests/profile/test_reports
test_helpers += tests/profile/scenes

if HAVE_CUDA
check_LTLIBRARIES += tests/profile/tool.la
tests_profile_tool_la_SOURCES = tests/profile/tool.c
tests_profile_tool_la_LDFLAGS = -module -rpath /nowhere -avoid-version
endif
