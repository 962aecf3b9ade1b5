lib_libcore_la_SOURCES += \
	lib/gemm/matrix.c lib/gemm/matrix.h lib/gemm/one_line.c \
	lib/backend/gemm.h lib/backend/product.h lib/backend/cpu/gemm.c lib/backend/cpu/gemm.h lib/backend/cpu/methods.c
if HAVE_CUDA
lib_libcore_la_SOURCES += lib/backend/cuda/gemm.c lib/backend/cuda/methods.c
endif

if HAVE_CUDA
lib_libcore_la_SOURCES += lib/backend/cuda/shaped.c lib/backend/cuda/shaped.h lib/backend/cuda/small.c \
	lib/backend/cuda/small_shape.c lib/backend/cuda/small_shape.h lib/backend/cuda/tall.c
endif
embedded_files += lib/backend/cuda/kernels/gemm_element.cu lib/backend/cuda/kernels/gemm_launch.h \
	lib/backend/cuda/kernels/gemm_small.cu lib/backend/cuda/kernels/gemm_tall.cu
