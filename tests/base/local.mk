check_PROGRAMS += tests/base/test_cache tests/base/test_size tests/base/test_types
