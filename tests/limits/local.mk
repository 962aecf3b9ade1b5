dist_check_SCRIPTS += tests/limits/test_huge
test_helpers += tests/limits/huge
tests_limits_huge_SOURCES = tests/limits/huge.c tests/limits/huge.h tests/limits/huge_products.c \
	tests/limits/huge_reductions.c tests/limits/huge_transforms.c

dist_check_SCRIPTS += tests/limits/test_refusals
test_helpers += tests/limits/refusals
tests_limits_refusals_SOURCES = tests/limits/refusal_subjects.c tests/limits/refusals.c tests/limits/refusals.h

dist_check_SCRIPTS += tests/limits/test_growth
test_helpers += tests/limits/growth
tests_limits_growth_SOURCES = tests/limits/growth.c tests/limits/growth_gpu.h

if HAVE_CUDA
tests_limits_growth_SOURCES += tests/limits/growth_gpu.c
check_PROGRAMS += tests/limits/test_generations
tests_limits_test_generations_SOURCES = tests/limits/pretend_gpu.c tests/limits/pretend_gpu.h \
	tests/limits/test_generations.c
endif
