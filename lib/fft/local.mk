lib_libcore_la_SOURCES += lib/backend/fft.h lib/backend/cpu/fft.c
if HAVE_CUDA
lib_libcore_la_SOURCES += lib/backend/cuda/fft.c
endif
