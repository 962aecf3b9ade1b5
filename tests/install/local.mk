dist_check_SCRIPTS += tests/install/test_clone tests/install/test_recipe
EXTRA_DIST += tests/install/installed tests/install/options.c tests/install/project/CMakeLists.txt \
	tests/install/recipe_arguments.py tests/install/version.f90

installcheck-local:
	$(AM_TESTS_ENVIRONMENT) prefix='$(prefix)' bindir='$(bindir)' libdir='$(libdir)' \
	pkgconfigdir='$(pkgconfigdir)' modulefilesdir='$(modulefilesdir)' version='$(PACKAGE_VERSION)' \
	static='$(enable_static)' CC='$(CC)' $(LOG_COMPILER) $(srcdir)/tests/install/installed
