check_PROGRAMS += tests/memory/test_memory tests/memory/test_pool tests/memory/test_sync
if HAVE_CUDA
check_PROGRAMS += tests/memory/test_beside_cuda
endif
