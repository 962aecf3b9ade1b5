lib_libcore_la_SOURCES += \
	lib/backend/fft.h lib/backend/fft_steps.h lib/backend/spectral.h lib/fft/spectral.h \
	lib/fft/local_way.c lib/fft/local_way.h lib/fft/spectral.c lib/fft/spectral_padded.c lib/fft/turns.c lib/fft/turns.h \
	lib/fft/local_config.c lib/fft/local_config.h lib/fft/local_plan.c lib/fft/transform.c lib/fft/transform.h \
	lib/fft/box.c lib/fft/distributed.h lib/fft/distributed_plan.c lib/fft/distributed_run.c \
	lib/fft/distributed_request.c lib/fft/distributed_request.h lib/fft/distributed_suggest.c \
	lib/fft/storage.c lib/fft/storage.h \
	lib/fft/distributed_stage.c lib/fft/distributed_stage.h lib/fft/distributed_survey.c lib/fft/distributed_survey.h \
	lib/fft/conv.h lib/fft/conv_multiplier.c lib/fft/conv_plan.c lib/fft/conv_source.c lib/fft/conv_source.h \
	lib/fft/detour.c lib/fft/detour.h lib/fft/local.c lib/fft/local.h lib/fft/one_line.c lib/fft/route.c lib/fft/route.h
if HAVE_FFTW
lib_libcore_la_SOURCES += \
	lib/backend/cpu/fft.c lib/backend/cpu/fft_piece.c lib/backend/cpu/fft_piece.h \
	lib/backend/cpu/fft_columns.c lib/backend/cpu/fft_columns.h lib/backend/cpu/fft_move.c lib/backend/cpu/fft_move.h lib/backend/cpu/fft_twiddle.c lib/backend/cpu/fft_twiddle.h \
	lib/backend/cpu/fft_twiddle.inc lib/backend/cpu/fft_lines.c lib/backend/cpu/fft_lines.h \
	lib/backend/cpu/fft_choice.c lib/backend/cpu/fft_choice.h lib/backend/cpu/fft_chirp.c lib/backend/cpu/fft_chirp.h \
	lib/backend/cpu/fft_butterfly.h lib/backend/cpu/fft_kernel.c lib/backend/cpu/fft_kernel.h \
	lib/backend/cpu/fft_rows.c lib/backend/cpu/fft_rows.h lib/backend/cpu/fft_tile.h \
	lib/backend/cpu/spectral.c lib/backend/cpu/spectral_choice.c lib/backend/cpu/spectral_choice.h \
	lib/backend/cpu/spectral_sweep.c lib/backend/cpu/spectral_sweep.h
else
lib_libcore_la_SOURCES += lib/backend/cpu/fft_absent.c
endif
if HAVE_CUDA
lib_libcore_la_SOURCES += lib/backend/cuda/fft.c
endif
embedded_files += lib/backend/cuda/kernels/fft.cu lib/backend/fft_steps.h

if HAVE_CUDA
lib_libcore_la_SOURCES += \
	lib/backend/cuda/spectral.c lib/backend/cuda/spectral_butterfly.c lib/backend/cuda/spectral_butterfly.h \
	lib/backend/cuda/spectral_schedule.c lib/backend/cuda/spectral_schedule.h lib/backend/cuda/spectral_source.c \
	lib/backend/cuda/spectral_tile.c lib/backend/cuda/spectral_twiddles.c
endif
embedded_files += \
	lib/backend/cuda/kernels/spectral.cu lib/backend/cuda/kernels/spectral_launch.h \
	lib/backend/cuda/kernels/spectral_values.cu
