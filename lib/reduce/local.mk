lib_libcore_la_SOURCES += lib/backend/reduce.h lib/backend/cpu/reduce.c
if HAVE_CUDA
lib_libcore_la_SOURCES += lib/backend/cuda/reduce.c
endif
