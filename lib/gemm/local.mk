lib_libcore_la_SOURCES += \
	lib/gemm/matrix.c lib/gemm/matrix.h lib/gemm/one_line.c \
	lib/backend/gemm.h lib/backend/product.h lib/backend/cpu/gemm.c lib/backend/cpu/gemm.h lib/backend/cpu/methods.c
if HAVE_CUDA
lib_libcore_la_SOURCES += lib/backend/cuda/gemm.c lib/backend/cuda/methods.c
endif
