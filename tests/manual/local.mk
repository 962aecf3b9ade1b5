dist_check_SCRIPTS += tests/manual/test_charts tests/manual/test_code tests/manual/test_pages
EXTRA_DIST += tests/manual/pages tests/manual/fragments
