lib_libcore_la_SOURCES += lib/backend/fft.h lib/fft/local.c lib/fft/local.h lib/fft/one_line.c
if HAVE_FFTW
lib_libcore_la_SOURCES += lib/backend/cpu/fft.c lib/backend/cpu/fft_piece.c lib/backend/cpu/fft_piece.h
else
lib_libcore_la_SOURCES += lib/backend/cpu/fft_absent.c
endif
if HAVE_CUDA
lib_libcore_la_SOURCES += lib/backend/cuda/fft.c
endif
