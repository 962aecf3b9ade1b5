lib_libcore_la_SOURCES += lib/backend/gemm.h lib/backend/cpu/gemm.c
if HAVE_CUDA
lib_libcore_la_SOURCES += lib/backend/cuda/gemm.c
endif
