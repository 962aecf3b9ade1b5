check_PROGRAMS += tests/gemm/test_arguments tests/gemm/test_products
tests_gemm_test_products_SOURCES = tests/gemm/test_products.c tests/gemm/trial.c tests/gemm/trial.h
