dist_check_SCRIPTS += tests/programs/test_scripts
